//! What each operator gives, and how it fails.
//!
//! The interpreter and the compiler's constants both use these, so an expression means the same in either.

use super::RunErrorKind;
use crate::ir::{BinaryOp, LogicOp, Quantifier, SHIFTS, UnaryOp, Value};

/// `op a`.
#[inline]
pub fn unary(op: UnaryOp, a: i64) -> Result<i64, RunErrorKind> {
    op.apply(a).ok_or(RunErrorKind::Overflow)
}

/// `a op b`, of two scalars.
#[inline]
pub fn binary(op: BinaryOp, a: i64, b: i64) -> Result<i64, RunErrorKind> {
    match op.apply(a, b) {
        Some(result) => Ok(result),
        None if b == 0 && matches!(op, BinaryOp::Div | BinaryOp::Rem) => Err(RunErrorKind::DivisionByZero),
        None if op.is_bitwise() && !SHIFTS.contains(&b) => Err(RunErrorKind::Shift(b)),
        None => Err(RunErrorKind::Overflow),
    }
}

/// `a == b` or `a != b`, the only operators of two arrays.
pub fn equality(op: BinaryOp, a: &Value, b: &Value) -> bool {
    (a == b) == (op == BinaryOp::Eq)
}

/// `a op b`. The second operand is evaluated only if the first does not decide.
#[inline]
pub fn logic<E>(op: LogicOp, a: bool, b: impl FnOnce() -> Result<bool, E>) -> Result<bool, E> {
    Ok(match op {
        LogicOp::And => a && b()?,
        LogicOp::Or => a || b()?,
        LogicOp::Implies => !a || b()?,
    })
}

/// `any`, `all` or `count` of some truth values, of which no more are drawn than it takes.
#[inline]
pub fn quantify<E>(kind: Quantifier, truths: impl Iterator<Item = Result<bool, E>>) -> Result<Value, E> {
    let mut count = 0;
    for truth in truths {
        match (kind, truth?) {
            (Quantifier::Any, true) => return Ok(true.into()),
            (Quantifier::All, false) => return Ok(false.into()),
            (_, holds) => count += i64::from(holds),
        }
    }
    Ok(if kind == Quantifier::Count { Value::Scalar(count) } else { (kind == Quantifier::All).into() })
}

/// Where `index` lies among `len` things numbered from `first`.
#[inline]
pub fn position(index: i64, first: i64, len: usize) -> Result<usize, RunErrorKind> {
    let at = index.checked_sub(first).and_then(|at| usize::try_from(at).ok()).filter(|&at| at < len);
    at.ok_or_else(|| RunErrorKind::OutOfBounds { index, lo: first, hi: first + (len as i64 - 1) })
}
