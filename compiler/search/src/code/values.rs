//! Arithmetic at compile time: constants are folded, and intervals decide which checks are needed.

use faultweave_model::ir::{BinaryOp, SHIFTS, Type};

use super::builder::Builder;
use super::{Alu, Op, Operand, Status};
use crate::bits::width;

/// A scalar, and bounds that it is known to lie within.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Val {
    pub at: Operand,
    pub lo: i64,
    pub hi: i64,
}

impl From<i64> for Val {
    fn from(n: i64) -> Val {
        Val { at: Operand::Const(n), lo: n, hi: n }
    }
}

impl Val {
    pub const FALSE: Val = Val { at: Operand::Const(0), lo: 0, hi: 0 };
    pub const TRUE: Val = Val { at: Operand::Const(1), lo: 1, hi: 1 };

    pub fn constant(self) -> Option<i64> {
        (self.lo == self.hi).then_some(self.lo)
    }

    /// The same value, where control only arrives if it lies within `lo..=hi`.
    pub fn known_within(self, (lo, hi): (i64, i64)) -> Val {
        let (lo, hi) = (self.lo.clamp(lo, hi), self.hi.clamp(lo, hi));
        if lo == hi { lo.into() } else { Val { lo, hi, ..self } }
    }

    fn is_boolean(self) -> bool {
        self.lo >= 0 && self.hi <= 1
    }

    fn may_be(self, n: i64) -> bool {
        (self.lo..=self.hi).contains(&n)
    }
}

/// Bounds on the mathematical result of `op`.
fn interval(op: Alu, a: (i64, i64), b: (i64, i64)) -> (i128, i128) {
    let [al, ah, bl, bh] = [a.0, a.1, b.0, b.1].map(i128::from);
    let decided = |always: bool, never: bool| (i128::from(always), i128::from(!never));
    let (disjoint, same) = (ah < bl || bh < al, al == bh && ah == bl);
    let all_bits = || (1i128 << (width(a.0.min(b.0), a.1.max(b.1)) - 1)) - 1;
    match op {
        Alu::Add => (al + bl, ah + bh),
        Alu::Sub => (al - bh, ah - bl),
        Alu::Mul => [al * bl, al * bh, ah * bl, ah * bh]
            .into_iter()
            .fold((i128::MAX, i128::MIN), |r, n| (r.0.min(n), r.1.max(n))),
        Alu::Div if bl >= 0 => {
            let (least, most) = (bl.max(1), bh.max(1));
            ((al / least).min(al / most), (ah / least).max(ah / most))
        }
        Alu::Div => (-al.abs().max(ah.abs()), al.abs().max(ah.abs())),
        Alu::Rem => {
            let most = (bl.abs().max(bh.abs()) - 1).max(0);
            (al.clamp(-most, 0), ah.clamp(0, most))
        }
        Alu::Min => (al.min(bl), ah.min(bh)),
        Alu::Max => (al.max(bl), ah.max(bh)),
        Alu::Eq => decided(same, disjoint),
        Alu::Ne => decided(disjoint, same),
        Alu::Lt => decided(ah < bl, al >= bh),
        Alu::Le => decided(ah <= bl, al > bh),
        Alu::And if al >= 0 && bl >= 0 => (0, ah.min(bh)),
        Alu::And if al >= 0 || bl >= 0 => (0, if al >= 0 { ah } else { bh }),
        Alu::Or if al >= 0 && bl >= 0 => (al.max(bl), all_bits()),
        Alu::And | Alu::Or | Alu::Xor => (if al.min(bl) < 0 { !all_bits() } else { 0 }, all_bits()),
        Alu::Shl | Alu::Shr => {
            let shift = |n: i128, by: i128| if op == Alu::Shl { n << by } else { n >> by };
            let [least, most] = [b.0, b.1].map(|by| i128::from(by.clamp(*SHIFTS.start(), *SHIFTS.end())));
            (shift(al, least).min(shift(al, most)), shift(ah, least).max(shift(ah, most)))
        }
    }
}

fn saturate(n: i128) -> i64 {
    n.clamp(i64::MIN.into(), i64::MAX.into()) as i64
}

impl Alu {
    /// Bounds on the result where it does not overflow, given bounds on the operands.
    pub fn bounds(self, a: (i64, i64), b: (i64, i64)) -> (i64, i64) {
        let (lo, hi) = interval(self, a, b);
        (saturate(lo), saturate(hi))
    }
}

impl Builder<'_> {
    /// An operation that cannot fail on these operands.
    pub fn compute(&mut self, op: Alu, a: Val, b: Val) -> Val {
        match (op, a.constant(), b.constant()) {
            (_, Some(a), Some(b)) => return op.apply(a, b).into(),
            (Alu::Add | Alu::Sub | Alu::Or, _, Some(0)) | (Alu::Mul | Alu::Div, _, Some(1)) => return a,
            (Alu::Add | Alu::Or, Some(0), _) | (Alu::Mul, Some(1), _) => return b,
            (Alu::And | Alu::Eq, _, Some(1)) | (Alu::Ne, _, Some(0)) if a.is_boolean() => return a,
            (Alu::And, Some(1), _) if b.is_boolean() => return b,
            (Alu::Min, ..) if a.hi <= b.lo => return a,
            (Alu::Max, ..) if a.lo >= b.hi => return a,
            (Alu::Rem, ..) if a.lo >= 0 && a.hi < b.lo => return a,
            _ => {}
        }
        let (lo, hi) = op.bounds((a.lo, a.hi), (b.lo, b.hi));
        if lo == hi { lo.into() } else { self.define(lo, hi, |reg| Op::Compute(reg, op, a.at, b.at)) }
    }

    /// An operator of the language, with its run-time errors.
    pub fn arithmetic(&mut self, op: BinaryOp, a: Val, b: Val) -> Val {
        match op {
            BinaryOp::Add => self.checked(Alu::Add, a, b),
            BinaryOp::Sub => self.checked(Alu::Sub, a, b),
            BinaryOp::Mul => self.checked(Alu::Mul, a, b),
            BinaryOp::Div => self.divide(Alu::Div, a, b),
            BinaryOp::Rem => self.divide(Alu::Rem, a, b),
            BinaryOp::Min => self.compute(Alu::Min, a, b),
            BinaryOp::Max => self.compute(Alu::Max, a, b),
            BinaryOp::BitAnd => self.compute(Alu::And, a, b),
            BinaryOp::BitOr => self.compute(Alu::Or, a, b),
            BinaryOp::BitXor => self.compute(Alu::Xor, a, b),
            BinaryOp::Shl => {
                let by = self.check(b, SHIFTS.into_inner());
                let factor = self.compute(Alu::Shl, 1.into(), by);
                self.checked(Alu::Mul, a, factor)
            }
            BinaryOp::Shr => {
                let by = self.check(b, SHIFTS.into_inner());
                self.compute(Alu::Shr, a, by)
            }
            BinaryOp::Eq => self.compute(Alu::Eq, a, b),
            BinaryOp::Ne => self.compute(Alu::Ne, a, b),
            BinaryOp::Lt => self.compute(Alu::Lt, a, b),
            BinaryOp::Le => self.compute(Alu::Le, a, b),
            BinaryOp::Gt => self.compute(Alu::Lt, b, a),
            BinaryOp::Ge => self.compute(Alu::Le, b, a),
        }
    }

    fn checked(&mut self, op: Alu, a: Val, b: Val) -> Val {
        let (lo, hi) = interval(op, (a.lo, a.hi), (b.lo, b.hi));
        if i64::try_from(lo).is_ok() && i64::try_from(hi).is_ok() {
            return self.compute(op, a, b);
        }
        let (lo, hi) = (saturate(lo), saturate(hi));
        self.define(lo, hi, |reg| Op::Checked(reg, op, a.at, b.at)).known_within((lo, hi))
    }

    fn divide(&mut self, op: Alu, a: Val, mut b: Val) -> Val {
        let by_zero = self.equal(b, 0.into());
        self.exit_if(by_zero, Status::Error);
        if a.may_be(i64::MIN) && b.may_be(-1) {
            let least = self.equal(a, i64::MIN.into());
            let minus_one = self.equal(b, (-1).into());
            let overflows = self.and(least, minus_one);
            match op {
                Alu::Div => self.exit_if(overflows, Status::Error),
                _ => b = self.select(overflows, 1.into(), b),
            }
        }
        if b.constant() == Some(0) { 0.into() } else { self.compute(op, a, b) }
    }

    pub fn equal(&mut self, a: Val, b: Val) -> Val {
        self.compute(Alu::Eq, a, b)
    }

    pub fn all_equal(&mut self, a: &[Val], b: &[Val]) -> Val {
        a.iter().zip(b).fold(Val::TRUE, |all, (&a, &b)| {
            let same = self.equal(a, b);
            self.and(all, same)
        })
    }

    pub fn not(&mut self, a: Val) -> Val {
        self.equal(a, Val::FALSE)
    }

    pub fn and(&mut self, a: Val, b: Val) -> Val {
        self.compute(Alu::And, a, b)
    }

    pub fn or(&mut self, a: Val, b: Val) -> Val {
        self.compute(Alu::Or, a, b)
    }

    pub fn select(&mut self, condition: Val, a: Val, b: Val) -> Val {
        let boolean = a.is_boolean() && b.is_boolean();
        match (condition.constant(), a.constant(), b.constant()) {
            (Some(0), ..) => b,
            (Some(_), ..) => a,
            _ if a == b => a,
            (_, _, Some(0)) if boolean => self.and(condition, a),
            (_, Some(1), _) if boolean => self.or(condition, b),
            _ => self.define(a.lo.min(b.lo), a.hi.max(b.hi), |reg| Op::Select(reg, condition.at, a.at, b.at)),
        }
    }

    pub fn is_within(&mut self, value: Val, (lo, hi): (i64, i64)) -> Val {
        if lo == hi {
            return self.equal(value, lo.into());
        }
        let above = self.compute(Alu::Le, lo.into(), value);
        let below = self.compute(Alu::Le, value, hi.into());
        self.and(above, below)
    }

    /// Ends the step with an error unless `value` is within `bounds`.
    pub fn check(&mut self, value: Val, bounds: (i64, i64)) -> Val {
        let fits = self.is_within(value, bounds);
        self.exit_unless(fits, Status::Error);
        value.known_within(bounds)
    }

    pub fn check_all(&mut self, values: Vec<Val>, ty: &Type) -> Vec<Val> {
        values.into_iter().map(|value| self.check(value, ty.bounds())).collect()
    }

    pub fn clamp(&mut self, value: Val, (lo, hi): (i64, i64)) -> Val {
        let raised = self.compute(Alu::Max, value, lo.into());
        self.compute(Alu::Min, raised, hi.into())
    }

    pub fn wrap(&mut self, value: Val, (lo, hi): (i64, i64)) -> Val {
        if value.lo >= lo && value.hi <= hi {
            return value;
        }
        let size = hi.checked_sub(lo).and_then(|span| span.checked_add(1));
        let (Some(size), Some(_), Some(_)) = (size, value.lo.checked_sub(lo), value.hi.checked_sub(lo))
        else {
            let fits = self.is_within(value, (lo, hi));
            self.exit_unless(fits, Status::Bail);
            return value.known_within((lo, hi));
        };
        let offset = self.compute(Alu::Sub, value, lo.into());
        let rest = self.compute(Alu::Rem, offset, size.into());
        let negative = self.compute(Alu::Lt, rest, 0.into());
        let correction = self.select(negative, size.into(), 0.into());
        let offset = self.compute(Alu::Add, rest, correction).known_within((0, size - 1));
        self.compute(Alu::Add, offset, lo.into())
    }
}
