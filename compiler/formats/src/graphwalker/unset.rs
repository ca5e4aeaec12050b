//! Variables that a walk can read before any action has given them a value. The test code sets those, or nothing does.

use std::ops::ControlFlow;

use indexmap::IndexSet;
use itertools::Itertools;

use super::graph::{Graph, Part};
use super::scope;
use super::script::{self, Expr};

/// What a guard or an assignment does with a variable.
enum Use {
    Reads(String),
    Sets(String),
    /// An action that is not understood, which the user must write anyway.
    Unknown,
}

fn uses((model, part): Part<'_>) -> Vec<Use> {
    let reads = |expr: &Expr, uses: &mut Vec<Use>| {
        expr.walk(&mut |it| {
            if let Expr::Var(name) = it {
                uses.push(Use::Reads(name.clone()));
            }
        });
    };
    let mut uses = Vec::new();
    if let Some(guard) = script::guard(&part.guard, &scope(model)) {
        reads(&guard, &mut uses);
    }
    for action in &part.actions {
        let Some(assignments) = script::action(action, &scope(model)) else {
            uses.push(Use::Unknown);
            continue;
        };
        for assignment in assignments {
            reads(&assignment.value, &mut uses);
            uses.push(Use::Sets(assignment.name));
        }
    }
    uses
}

/// Those of `variables` that some walk from the start reads first, whatever its guards say.
pub fn read_first(graph: &Graph<'_>, variables: Vec<String>) -> Vec<String> {
    let of_vertices =
        Vec::from_iter(graph.places.iter().map(|it| Vec::from_iter(it.iter().map(|&it| uses(it)))));
    let of_edges = Vec::from_iter(graph.links.iter().map(|link| uses(link.edge)));
    let onward = graph.links.iter().enumerate().map(|(at, link)| (link.from, at)).into_group_map();
    let is_read_first = |name: &String| {
        // A walk ends at the first use, with whether that reads the variable.
        let pass = |uses: &[Use]| {
            uses.iter().try_for_each(|it| match it {
                Use::Reads(other) | Use::Sets(other) if other != name => ControlFlow::Continue(()),
                _ => ControlFlow::Break(matches!(it, Use::Reads(_))),
            })
        };
        let visit =
            |place: usize, vertex: usize| pass(of_vertices[place].get(vertex).map_or(&[], Vec::as_slice));
        let mut left = IndexSet::new();
        let mut pending = match (visit(graph.initial, graph.initial_vertex), graph.first) {
            (ControlFlow::Break(is_read), _) => return is_read,
            (_, Some(first)) => vec![first],
            (_, None) => onward.get(&graph.initial).cloned().unwrap_or_default(),
        };
        while let Some(at) = pending.pop() {
            let link = &graph.links[at];
            let take = || {
                visit(link.from, link.source)?;
                pass(&of_edges[at])?;
                visit(link.to, link.target)
            };
            match take() {
                ControlFlow::Break(true) => return true,
                ControlFlow::Continue(()) if left.insert(link.to) => {
                    pending.extend(onward.get(&link.to).into_iter().flatten())
                }
                _ => {}
            }
        }
        false
    };
    variables.into_iter().filter(is_read_first).collect()
}
