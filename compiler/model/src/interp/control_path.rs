//! The control path of a step: all that decided which way it went.
//!
//! Take configurations that lie on a line, each the same distance from the one before. If a step from the
//! first and a step from the last have the same control path, then every number that the step computes lies on a
//! line too. Two lines cross at most once, so each comparison comes out alike all the way between, and the
//! step does the same from each of them. That lets a long wait be made in one go though a counter runs.

use super::step::Step;
use super::*;

impl Step<'_, '_> {
    /// Notes that the control path depends on the value of `n`.
    pub fn depend_on(&mut self, n: i64) {
        if let Some(control_path) = &mut self.control_path {
            control_path.push(n);
        }
    }

    /// Notes what must stay as it is for `a op b` to move along a line with its operands.
    ///
    /// `a_is_fixed` says that `a` is the same wherever the step starts.
    #[inline]
    pub fn note_operation(&mut self, op: BinaryOp, a: i64, b: i64, a_is_fixed: bool) {
        use BinaryOp::*;
        let Some(control_path) = &mut self.control_path else { return };
        match op {
            Add | Sub => {}
            Mul if a_is_fixed => {}
            Mul | Shl => control_path.push(b),
            Shr => control_path.extend([b, op.apply(a, b).unwrap_or(i64::MAX)]),
            BitAnd | BitOr | BitXor => control_path.extend([a, b]),
            // By a fixed divisor, a quotient that is the same at both ends is the same between them.
            Div | Rem => control_path.extend([b, a.checked_div(b).unwrap_or(i64::MAX)]),
            Min | Max | Eq | Ne | Lt | Le | Gt | Ge => control_path.push(a.cmp(&b) as i64),
        }
    }

    /// Notes how `value` is brought within the bounds of `var`.
    pub fn note_overflow(&mut self, var: &Var, value: &Value) {
        let Some(control_path) = &mut self.control_path else { return };
        let (lo, hi) = var.ty.bounds();
        let (lo, size) = (i128::from(lo), i128::from(hi) - i128::from(lo) + 1);
        // How many whole ranges it is off by. For `clamp`, only the direction matters.
        for laps in value.cells().into_iter().map(|n| (i128::from(n) - lo).div_euclid(size)) {
            let laps = if var.overflow == Overflow::Wrap { laps } else { laps.signum() };
            control_path.extend([laps as i64, (laps >> 64) as i64]);
        }
    }
}

impl Interpreter<'_> {
    /// A tick from `config` in which nothing is chosen, with its control path.
    pub(super) fn tick_with_control_path(&self, config: Config) -> (Outcome, Vec<i64>) {
        let mut chooser = Recorded(&[]);
        let mut step = Step::new(self, config, &mut chooser);
        step.control_path = Some(Vec::new());
        let result = step.make(&Move::Tick);
        (
            Outcome { record: step.record, work: step.work, end: result.map(|()| step.config) },
            step.control_path.unwrap_or_default(),
        )
    }
}
