//! What a spec claims of each state. The engines take that for a guess, and use what they prove of it as a lemma.
//!
//! So a user can help a proof along with an invariant, and one that is false or is about other runs does no harm.

use faultweave_model::ir::{Expr, ExprKind, Gate, Model, NodeId};

use crate::Target;

/// How many claims are looked at.
const MAX_CLAIMS: usize = 64;

/// The conditions on a state that the invariants and the hazards of `model` say are never true.
pub fn forbidden(model: &Model) -> Vec<Expr> {
    let broken = model.invariants.iter().filter_map(|it| Some(condition(model, it.node)?.negated()));
    let hazards = model.all_hazards().filter_map(|(_, node)| condition(model, node));
    broken.chain(hazards).take(MAX_CLAIMS).collect()
}

/// The position among `claims` of the one that is true just where `target` is met.
pub fn position(claims: &[Expr], model: &Model, target: &Target) -> Option<usize> {
    let &Target::Node(node) = target else { return None };
    let own = condition(model, node)?;
    claims.iter().position(|claim| *claim == own)
}

/// The value of an observer, if the state alone decides it.
fn condition(model: &Model, node: NodeId) -> Option<Expr> {
    match &model.nodes[node].gate {
        Gate::Not(input) => Some(condition(model, *input)?.negated()),
        Gate::Condition(expr) => {
            let mut is_of_state = !expr.chooses();
            expr.walk(&mut |it| {
                use ExprKind::{Node, Previously, Sent, Ticked, Took};
                is_of_state &= !matches!(it.kind, Sent(..) | Node(_) | Previously(_) | Took(_) | Ticked);
            });
            is_of_state.then(|| expr.clone())
        }
        _ => None,
    }
}
