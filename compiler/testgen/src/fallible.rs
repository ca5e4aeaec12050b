//! Which of a spec's expressions an observer may read at any time.
//!
//! An observer that fails ends the step with a run-time error. One that the tool adds would so cut off runs of
//! the spec, and their goals would seem infeasible.

use faultweave_model::interp::Interpreter;
use faultweave_model::ir::*;

/// Whether `expr` is sure to have a value in any configuration.
pub fn cannot_fail(interp: &Interpreter<'_>, expr: &Expr) -> bool {
    let model = interp.model;
    let is_small = |(lo, hi): (i64, i64)| lo > -(1 << 24) && hi < 1 << 24;
    let is_own_part_safe = match &expr.kind {
        ExprKind::Literal(value) => value.cells().into_iter().all(|n| is_small((n, n))),
        ExprKind::Var(Pick::One(var)) => is_small(model.vars[*var].ty.bounds()),
        ExprKind::Signal(Pick::One(id)) => {
            let Signal { ty, value, .. } = &model.signals[*id];
            let mut values = interp.wiring.override_values(*id).map(|(_, value)| value).chain([value]);
            is_small(ty.bounds()) && values.all(|value| is_plainly_within(model, value, ty))
        }
        ExprKind::Index(array, index) => match (&array.ty, &index.kind) {
            (Type::Array { len, .. }, ExprKind::Literal(at)) => (0..i64::from(*len)).contains(&at.scalar()),
            _ => false,
        },
        ExprKind::Binary(BinaryOp::Mul, a, b) => a.operands().is_empty() && b.operands().is_empty(),
        ExprKind::Binary(op, ..) => {
            !matches!(op, BinaryOp::Div | BinaryOp::Rem | BinaryOp::Shl | BinaryOp::Shr)
        }
        ExprKind::InState(Pick::One(_))
        | ExprKind::Active(Pick::One(_))
        | ExprKind::Logic(..)
        | ExprKind::Unary(..) => true,
        _ => false,
    };
    is_own_part_safe && expr.operands().into_iter().all(|operand| cannot_fail(interp, operand))
}

/// Whether `value`, of a signal of type `ty` or of an override of it, is a constant or a copy that fits that type.
fn is_plainly_within(model: &Model, value: &Expr, ty: &Type) -> bool {
    match &value.kind {
        ExprKind::Literal(value) => ty.admits(value),
        ExprKind::Var(Pick::One(var)) => model.vars[*var].ty == *ty,
        ExprKind::Nominal => true,
        ExprKind::Unary(UnaryOp::Not, inner) => is_plainly_within(model, inner, ty),
        _ => false,
    }
}
