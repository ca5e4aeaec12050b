//! Classification trees: each argument of an input is cut into classes at the constants that the spec
//! compares it with, and the classes of each two arguments are combined.

use std::collections::BTreeSet;

use faultweave_model::interp::Interpreter;
use faultweave_model::ir::*;
use faultweave_model::suite::GoalKind;
use faultweave_search::Target;

use super::listing::{Listing, MAX_GOALS, too_many};
use super::stimuli::inputs;
use crate::goal::Goal;

/// A range of one scalar of an input's arguments.
struct Class {
    name: String,
    holds: Expr,
}

/// The value of a scalar expression that is the same everywhere, such as `-5` or `LIMIT + 1`.
fn constant(interp: &Interpreter<'_>, expr: &Expr) -> Option<i64> {
    use ExprKind::*;
    let mut varies = expr.chooses();
    expr.walk(&mut |it| varies |= matches!(it.kind, Local(_)));
    interp.model.walk_deep(expr, &mut |it| {
        varies |= matches!(it.kind, Var(_) | Signal(_) | InState(_) | Active(_) | Len(_) | Nominal);
    });
    let value = match &expr.kind {
        Literal(value) => value.clone(),
        _ if varies => return None,
        _ => interp.evaluate(&interp.blank(), expr).ok()?,
    };
    if let Value::Scalar(n) = value { Some(n) } else { None }
}

/// The least value of each class but the first, from the comparisons in `expr` of `subject` with a constant.
fn cuts_in(
    interp: &Interpreter<'_>,
    expr: &Expr,
    subject: &impl Fn(&Expr) -> bool,
    cuts: &mut BTreeSet<i64>,
) {
    expr.walk(&mut |expr| {
        let ExprKind::Binary(op, a, b) = &expr.kind else { return };
        let against = |own, other| subject(own).then(|| constant(interp, other))?;
        let bound = against(a, b);
        let is_on_left = bound.is_some();
        let Some(constant) = bound.or(against(b, a)) else { return };
        match (op, is_on_left) {
            (BinaryOp::Lt | BinaryOp::Ge, true) | (BinaryOp::Gt | BinaryOp::Le, false) => {
                cuts.extend([constant])
            }
            (BinaryOp::Lt | BinaryOp::Ge | BinaryOp::Gt | BinaryOp::Le, _) => {
                cuts.extend(constant.checked_add(1))
            }
            (BinaryOp::Eq | BinaryOp::Ne, _) => cuts.extend([constant, constant.saturating_add(1)]),
            _ => {}
        }
    });
}

/// The cuts of one parameter: where it is compared itself, and where a variable or signal that copies it is.
fn cuts(interp: &Interpreter<'_>, input: EventId, param: Local) -> BTreeSet<i64> {
    let model = interp.model;
    let mut cuts = BTreeSet::new();
    let mut copies = Vec::new();
    let is_param = |expr: &Expr| whole(expr).kind == ExprKind::Local(param);
    if let EventKind::Input { possible: Some(possible), .. } = &model.events[input].kind {
        cuts_in(interp, possible, &is_param, &mut cuts);
    }
    for transition in model.transitions.iter().filter(|t| t.trigger == Trigger::On(Stimulus::Event(input))) {
        transition.conditions().for_each(|condition| cuts_in(interp, condition, &is_param, &mut cuts));
        Stmt::walk(&transition.body, &mut |stmt| {
            stmt.operands().into_iter().for_each(|operand| cuts_in(interp, operand, &is_param, &mut cuts));
            copies.extend(if let StmtKind::Assign { var, op: None, value, .. } = &stmt.kind {
                is_param(value).then_some(*var)
            } else {
                None
            });
        });
    }
    let mut conditions: Vec<&Expr> = model.transitions.iter().flat_map(Transition::conditions).collect();
    conditions.extend(model.signals.iter().map(|signal| &signal.value));
    model.blocks().for_each(|(_, block)| Stmt::walk(block, &mut |stmt| conditions.extend(stmt.operands())));
    conditions
        .into_iter()
        .for_each(|condition| cuts_in(interp, condition, &|expr| is_copy(model, &copies, expr), &mut cuts));
    cuts
}

/// The array that `expr` is an element of, or else `expr` itself.
fn whole(expr: &Expr) -> &Expr {
    if let ExprKind::Index(array, _) = &expr.kind { whole(array) } else { expr }
}

fn is_copy(model: &Model, copies: &[VarId], expr: &Expr) -> bool {
    match &whole(expr).kind {
        ExprKind::Var(pick) => pick.options().iter().any(|var| copies.contains(var)),
        ExprKind::Signal(pick) => {
            pick.options().iter().any(|&signal| is_copy(model, copies, &model.signals[signal].value))
        }
        ExprKind::Binary(BinaryOp::Min | BinaryOp::Max, a, b) => {
            is_copy(model, copies, a) || is_copy(model, copies, b)
        }
        _ => false,
    }
}

/// Adds the classes of each scalar within `value`, until more than [`MAX_GOALS`] scalars have theirs.
fn classify(model: &Model, name: &str, value: Expr, cuts: &BTreeSet<i64>, factors: &mut Vec<Vec<Class>>) {
    let (lo, hi) = value.ty.bounds();
    let firsts: Vec<i64> = match &value.ty {
        Type::Array { element, len, .. } => {
            for at in 0..*len {
                if factors.len() > MAX_GOALS {
                    break;
                }
                let kind = ExprKind::Index(value.clone().into(), Expr::integer(at.into()).into());
                classify(
                    model,
                    &format!("{name}[{at}]"),
                    Expr { kind, ty: (**element).clone(), span: Span::NONE },
                    cuts,
                    factors,
                );
            }
            return;
        }
        Type::Int { .. } => {
            [lo].into_iter().chain(cuts.iter().copied().filter(|cut| lo < *cut && *cut <= hi)).collect()
        }
        Type::Bool | Type::Enum { .. } => (lo..=hi).collect(),
    };
    let lasts = firsts.iter().skip(1).map(|next| next - 1).chain([hi]);
    let class = |(&first, last): (&i64, i64)| {
        let range = if first == last {
            model.show_value(&value.ty, &Value::Scalar(first))
        } else {
            format!("{first}..{last}")
        };
        let [from, to] = [(BinaryOp::Ge, first), (BinaryOp::Le, last)]
            .map(|(op, end)| Expr::binary(op, value.clone(), Expr::integer(end)));
        Class { name: format!("{name}={range}"), holds: from.and(to) }
    };
    factors.push(firsts.iter().zip(lasts).map(class).collect());
}

/// The classes of each scalar among the arguments of `input`.
fn factors(interp: &Interpreter<'_>, input: EventId) -> Vec<Vec<Class>> {
    let mut factors = Vec::new();
    for (local, Param { name, ty }) in (0..).map(Local::new).zip(&interp.model.events[input].params) {
        let value = Expr { kind: ExprKind::Local(local), ty: ty.clone(), span: Span::NONE };
        classify(interp.model, name, value, &cuts(interp, input, local), &mut factors);
    }
    factors
}

pub fn goals(model: &mut Model) -> Vec<Goal> {
    let (mut listing, interp) = (Listing::default(), Interpreter::new(model));
    let classified = Vec::from_iter(inputs(model).into_iter().map(|input| (input, factors(&interp, input))));
    for (input, factors) in classified {
        let name = model.events[input].name.clone();
        let combinations: Box<dyn Iterator<Item = Vec<&Class>>> =
            match &factors[..] {
                [] => Box::new([Vec::new()].into_iter()),
                [only] => Box::new(only.iter().map(|class| vec![class])),
                all => {
                    let firsts =
                        all.iter().enumerate().flat_map(|(at, factor)| factor.iter().map(move |it| (at, it)));
                    Box::new(firsts.flat_map(|(at, first)| {
                        all[at + 1..].iter().flatten().map(move |it| vec![first, it])
                    }))
                }
            };
        let goal = |classes: Vec<&Class>| {
            let id = GoalKind::Class.id(format_args!(
                "{name}({})",
                Vec::from_iter(classes.iter().map(|it| &it.name[..])).join(",")
            ));
            let filter = classes.iter().map(|class| class.holds.clone()).reduce(Expr::and);
            let arrives = ExprKind::Sent(input, filter.map(|all| (Local::new(0), all.into())));
            let explanation =
                "the input never arrives with such arguments in a step that ends without an error";
            Goal::unless(id, Target::Node(model.watch(Expr::condition(arrives))), explanation)
        };
        let prefix = GoalKind::Class.id(&name);
        if factors.len() > MAX_GOALS {
            listing.goals.push(too_many(&prefix));
        } else {
            listing.extend(&prefix, 0, combinations.map(goal));
        }
    }
    listing.goals
}
