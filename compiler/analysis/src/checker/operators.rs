//! Unary and binary operators.

use faultweave_diagnostics::Code;
use faultweave_model::interp::RunErrorKind;
use faultweave_model::ir::{BinaryOp, ExprKind, LogicOp, SHIFTS, UnaryOp};
use faultweave_syntax::ast::{AstNode, Expr};

use super::expr::Typed;
use super::names::Found;
use super::{Checker, Context, quote};
use crate::{Kind, Ty, members};

pub(super) fn logic_op(expr: &Expr) -> Option<LogicOp> {
    match expr.keyword() {
        "&&" => Some(LogicOp::And),
        "||" => Some(LogicOp::Or),
        "=>" => Some(LogicOp::Implies),
        _ => None,
    }
}

pub(super) fn binary_op(expr: &Expr) -> Option<BinaryOp> {
    Some(match expr.keyword() {
        "+" => BinaryOp::Add,
        "-" => BinaryOp::Sub,
        "*" => BinaryOp::Mul,
        "/" => BinaryOp::Div,
        "%" => BinaryOp::Rem,
        "&" => BinaryOp::BitAnd,
        "|" => BinaryOp::BitOr,
        "^" => BinaryOp::BitXor,
        "<<" => BinaryOp::Shl,
        ">>" => BinaryOp::Shr,
        "==" => BinaryOp::Eq,
        "!=" => BinaryOp::Ne,
        "<" => BinaryOp::Lt,
        "<=" => BinaryOp::Le,
        ">" => BinaryOp::Gt,
        ">=" => BinaryOp::Ge,
        _ => return None,
    })
}

fn is_comparison(expr: &Expr) -> bool {
    matches!(expr, Expr::Is(_)) || binary_op(expr).is_some_and(BinaryOp::is_comparison)
}

/// The least and greatest value of an integer.
fn bounds(typed: &Typed) -> Option<(i64, i64)> {
    let Ty::Int(lo, hi) = typed.ty else { return None };
    Some(typed.known.map_or((lo, hi), |value| (value, value)))
}

/// The result of a comparison, if the bounds of its operands settle it.
fn settled(op: BinaryOp, (a, b): (i64, i64), (c, d): (i64, i64)) -> Option<i64> {
    match op {
        BinaryOp::Eq | BinaryOp::Ne => (b < c || d < a).then_some((op == BinaryOp::Ne).into()),
        _ => op.apply(a, d).filter(|&one_end| Some(one_end) == op.apply(b, c)),
    }
}

/// The range of the result, for an operator that has its extremes where its operands have theirs.
fn spanned(op: BinaryOp, (a, b): (i64, i64), (c, d): (i64, i64)) -> Option<Ty> {
    let corners = [op.apply(a, c)?, op.apply(a, d)?, op.apply(b, c)?, op.apply(b, d)?];
    let applies = !matches!(op, BinaryOp::Div | BinaryOp::Rem) && !op.is_bitwise();
    applies.then_some(Ty::Int(*corners.iter().min()?, *corners.iter().max()?))
}

impl Checker<'_> {
    pub(super) fn unary(&mut self, expr: &Expr) -> Option<Typed> {
        if expr.keyword() == "!" {
            let operand = self.expect(expr.child(), &Ty::Bool);
            return Some(apply_unary(UnaryOp::Not, operand));
        }
        let operand = self.quantity(expr.child());
        Some(apply_unary(UnaryOp::Neg, operand))
    }

    /// An integer or a duration.
    pub(super) fn quantity(&mut self, expr: Option<Expr>) -> Typed {
        let typed = self.expr(expr.clone());
        match expr {
            Some(expr) if !matches!(typed.ty, Ty::Int(..) | Ty::Duration | Ty::Error) => {
                let error = self.report(
                    Code::TypeMismatch,
                    &expr,
                    format!("expected an integer, found {}", typed.ty.described()),
                );
                error.help = matches!(typed.ty, Ty::Enum(_) | Ty::Array(..))
                    .then(|| "enums and arrays have only `==` and `!=`".into());
                Typed::error()
            }
            _ => typed,
        }
    }

    /// Reports a comparison whose left operand is one too, and says whether it did.
    pub(super) fn chained(&mut self, expr: &Expr) -> bool {
        let (Some(inner), last) = expr.operands() else { return false };
        if !is_comparison(&inner) {
            return false;
        }
        let error = self.report(Code::NeedsBrackets, expr, "comparisons do not chain");
        match (inner.operands().1, &last) {
            // In `a < b & c < d`, the `&` binds tighter.
            (Some(middle), _)
                if let (Some(operator), "&" | "|") = (middle.tokens().next(), middle.keyword()) =>
            {
                error.suggest(operator.text_range().into(), &operator.text().repeat(2))
            }
            (Some(middle), Some(last)) if !matches!(expr.keyword(), "==" | "!=") => {
                let meant =
                    format!("{} && {} {} {}", inner.syntax(), middle.syntax(), expr.keyword(), last.syntax());
                error.suggest(expr.range().into(), &meant)
            }
            _ => error.help("join them with `&&`, or put one in brackets to compare its result"),
        };
        self.skim([inner].into_iter().chain(last));
        true
    }

    /// Reports `Machine == State`, and says whether it did.
    fn compares_state(&mut self, op: BinaryOp, expr: &Expr) -> bool {
        let (Some(left), Some(right)) = expr.operands() else { return false };
        let Some((machine, state)) = left.as_name().zip(right.as_name()) else { return false };
        let Some(Found::Item(found)) = self.find(machine.text(), |_| true) else { return false };
        if members(self.db, found.item).get(state.text(), &[Kind::State]).is_none() {
            return false;
        }
        let test = format!("{} is {}", machine.syntax(), state.syntax());
        let meant = if op == BinaryOp::Ne { format!("!({test})") } else { test };
        self.report(Code::WrongKind, expr, "a machine's state is tested with `is`")
            .suggest(expr.range().into(), &meant);
        true
    }

    pub(super) fn binary(&mut self, expr: &Expr) -> Option<Typed> {
        let (left, right) = expr.operands();
        if let Some(op) = logic_op(expr) {
            return Some(self.logic(op, left, right));
        }
        let Some(op) = binary_op(expr) else {
            self.skim(expr.children());
            return None;
        };
        if op.is_comparison() && (self.chained(expr) || self.compares_state(op, expr)) {
            return None;
        }
        if op.is_bitwise() { self.bitwise(op, expr) } else { self.operation(op, left, right, expr) }
    }

    /// Reports the `&`, `|` or `^` of `expr`, where the operator of logic is meant.
    pub(super) fn refuse_bits_of_conditions(&mut self, expr: &Expr) {
        let Some(operator) = expr.tokens().next() else { return };
        let (written, place) = (operator.text(), operator.text_range());
        let meant = if written == "^" { "!=".into() } else { written.repeat(2) };
        let message = format!("`{written}` works on the bits of integers, and not on conditions");
        self.finding(Code::TypeMismatch, place, message).diagnostic.suggest(place.into(), &meant);
    }

    fn bitwise(&mut self, op: BinaryOp, expr: &Expr) -> Option<Typed> {
        let (findings, (left, right)) = (self.facts.findings.len(), expr.operands());
        let [a, b] = [&left, &right].map(|operand| self.expr(operand.clone()));
        if !matches!(op, BinaryOp::Shl | BinaryOp::Shr) && (a.ty == Ty::Bool || b.ty == Ty::Bool) {
            self.facts.findings.truncate(findings);
            self.refuse_bits_of_conditions(expr);
            return None;
        }
        for (operand, typed) in
            [(left, &a), (right, &b)].into_iter().filter(|(_, it)| it.ty.join(&Ty::INT).is_none())
        {
            self.report(
                Code::TypeMismatch,
                &operand?,
                format!("expected an integer, found {}", typed.ty.described()),
            );
        }
        matches!((&a.ty, &b.ty), (Ty::Int(..), Ty::Int(..))).then_some(())?;
        if let Some(by) =
            b.known.filter(|by| matches!(op, BinaryOp::Shl | BinaryOp::Shr) && !SHIFTS.contains(by))
        {
            self.always_fails(expr, RunErrorKind::Shift(by).to_string());
        }
        let known = a.known.zip(b.known).and_then(|(a, b)| op.apply(a, b));
        Some(Typed::new(ExprKind::Binary(op, a.boxed(), b.boxed()), Ty::INT).knowing(known))
    }

    fn logic(&mut self, op: LogicOp, left: Option<Expr>, right: Option<Expr>) -> Typed {
        // The value of the left operand that makes the right one needless, and the result then.
        let (enough, result) = match op {
            LogicOp::And => (0, 0),
            LogicOp::Or => (1, 1),
            LogicOp::Implies => (0, 1),
        };
        let a = self.expect(left, &Ty::Bool);
        let b = self.dead_if(a.known == Some(enough), |this| this.expect(right, &Ty::Bool));
        let known = if a.known == Some(enough) || b.known == Some(result) {
            Some(result)
        } else {
            a.known.and(b.known)
        };
        Typed::new(ExprKind::Logic(op, a.boxed(), b.boxed()), Ty::Bool).knowing(known)
    }

    /// An operator that evaluates both operands, or `min` or `max`.
    pub(super) fn operation(
        &mut self,
        op: BinaryOp,
        left: Option<Expr>,
        right: Option<Expr>,
        whole: &Expr,
    ) -> Option<Typed> {
        let a = if matches!(op, BinaryOp::Eq | BinaryOp::Ne) {
            self.expr(left.clone())
        } else {
            self.quantity(left.clone())
        };
        let b = match op {
            BinaryOp::Mul if a.ty != Ty::Duration => self.quantity(right.clone()),
            BinaryOp::Mul | BinaryOp::Div | BinaryOp::Rem => self.expect(right.clone(), &Ty::INT),
            _ => self.expect(right.clone(), &a.ty),
        };
        if a.ty.is_error() || b.ty.is_error() {
            return None;
        }
        if op == BinaryOp::Rem && a.ty == Ty::Duration {
            self.report(Code::TypeMismatch, whole, "a duration has no `%`");
            return None;
        }
        if matches!(op, BinaryOp::Div | BinaryOp::Rem) && b.known == Some(0) {
            self.always_fails(whole, "the divisor is 0".into());
        }
        let mut known = a.known.zip(b.known).and_then(|(a, b)| op.apply(a, b));
        if op.is_comparison() && known.is_none() {
            known = bounds(&a).zip(bounds(&b)).and_then(|(a, b)| settled(op, a, b));
            let (operand, ty) = if a.known.is_none() { (left, &a.ty) } else { (right, &b.ty) };
            // A bound that cannot be passed is a harmless precaution; a value that cannot be reached is not.
            let suspect = known == Some(0) || known.is_some() && op == BinaryOp::Ne;
            if suspect && !self.dead && !matches!(self.context, Context::Constant { .. }) {
                let how = if known == Some(0) { "never" } else { "always" };
                let message =
                    format!("`{}` is {how} true, since `{}` is within {ty}", quote(whole), quote(&operand?));
                self.report(Code::ConstantCondition, whole, message);
            }
        }
        let timed = a.ty == Ty::Duration || b.ty == Ty::Duration;
        let ty = if op.is_comparison() {
            Ty::Bool
        } else if timed {
            Ty::Duration
        } else {
            bounds(&a)
                .zip(bounds(&b))
                .filter(|_| known.is_none())
                .and_then(|(a, b)| spanned(op, a, b))
                .unwrap_or(Ty::INT)
        };
        Some(Typed::new(ExprKind::Binary(op, a.boxed(), b.boxed()), ty).knowing(known))
    }
}

pub(super) fn apply_unary(op: UnaryOp, operand: Typed) -> Typed {
    let (ty, known) = (operand.ty.widened(), operand.known.and_then(|it| op.apply(it)));
    Typed::new(ExprKind::Unary(op, operand.boxed()), ty).knowing(known)
}
