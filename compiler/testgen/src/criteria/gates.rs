//! Each gate of each tree is true and false, and each of its inputs decides it both ways.

use faultweave_model::ir::*;
use faultweave_model::suite::GoalKind;
use faultweave_search::Target;

use super::listing::{MAX_GOALS, too_many};
use crate::goal::Goal;

pub fn goals(model: &mut Model) -> Vec<Goal> {
    let (names, mut goals) = (model.node_names(), Vec::new());
    for (id, node) in model
        .nodes
        .clone()
        .iter_enumerated()
        .filter(|(_, node)| node.tree.is_some() && !node.gate.inputs().is_empty())
    {
        let inputs = node.gate.inputs();
        let place = model.place(node.span);
        let has = |node, value| if value { Expr::node(node) } else { Expr::node(node).negated() };
        for value in [true, false] {
            let target = Target::Node(model.watch(has(id, value)));
            goals.push(Goal::unless(
                GoalKind::Gate.id(format_args!("{}:{value}", names[id])),
                target,
                &format!("it is never {value} ({place})"),
            ));
            // The goal of each input reads all the others.
            if inputs.len() > MAX_GOALS {
                goals.push(too_many(&GoalKind::Gate.id(format_args!("{}:{value}", names[id]))));
                continue;
            }
            let is_first = |&(at, input): &(usize, &NodeId)| !inputs[..at].contains(input);
            for (at, &input) in inputs.iter().enumerate().filter(|_| inputs.len() > 1).filter(is_first) {
                let others = Vec::from_iter(
                    inputs.iter().enumerate().filter(|&(other, _)| other != at).map(|(_, &other)| other),
                );
                let decisive = match node.gate {
                    Gate::Or(_) => Expr::node(model.observe(Gate::Or(others))).negated(),
                    Gate::Xor(..) => Expr::truth(true),
                    Gate::AtLeast(least, _) => {
                        let [nearly, already] = [least - 1, least]
                            .map(|least| model.observe(Gate::AtLeast(least, others.clone())));
                        Expr::node(nearly).and(has(already, false))
                    }
                    _ => Expr::node(model.observe(Gate::And(others))),
                };
                // Either input of an `xor` always decides it, so there the case that tells them apart is asked for.
                let (input_has, claim) = match node.gate {
                    Gate::Xor(..) => (has(input, true), "true while the gate is"),
                    _ => (has(input, value), "what makes it"),
                };
                let target = Target::Node(model.watch(decisive.and(input_has).and(has(id, value))));
                let explanation = format!("`{}` is never {claim} {value} ({place})", names[input]);
                goals.push(Goal::unless(
                    GoalKind::Gate.id(format_args!("{}:{value}:{}", names[id], names[input])),
                    target,
                    &explanation,
                ));
            }
        }
    }
    goals
}
