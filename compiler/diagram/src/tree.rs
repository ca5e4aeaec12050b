//! A fault tree as a graph, with all that it takes from other trees.

use std::collections::HashMap;

use faultweave_model::ir::*;
use indexmap::IndexSet;

use crate::graph::{Graph, Shape, Stroke, Symbol};
use crate::text::{Line, code, duration};

/// The nodes of a tree. The top is the first, and those that it does not depend on are the last.
pub fn graph(model: &Model, id: TreeId) -> Graph {
    let tree = &model.trees[id];
    let mut graph = Graph { caption: claims(model, tree), ..Graph::default() };
    let groups: HashMap<FaultId, &Group> = model
        .groups
        .iter()
        .flat_map(|group| group.members.iter().map(move |&fault| (fault, group)))
        .collect();
    let own = model.nodes.iter_enumerated().filter(|(_, node)| node.tree == Some(id) && node.name.is_some());
    let mut found = IndexSet::new();
    for root in [tree.top].into_iter().chain(own.map(|(id, _)| id)) {
        found.insert(root);
        while let Some(&next) = found.get_index(graph.nodes.len()) {
            let node = &model.nodes[next];
            let gate =
                graph.add(Shape::Event(symbol(model, &node.gate)), label(model, id, next, &groups), None);
            for (position, input) in node.gate.inputs().into_iter().enumerate() {
                let role = match node.gate {
                    Gate::Pand(_) => Some((position + 1).to_string()),
                    Gate::Inhibit(..) if position == 1 => Some("condition".into()),
                    _ => None,
                };
                graph.connect(
                    gate,
                    found.insert_full(input).0,
                    Stroke::Plain,
                    Vec::from_iter(role.map(Line::faint)),
                );
            }
        }
    }
    graph
}

fn claims(model: &Model, tree: &Tree) -> Vec<Line> {
    let explained = model.all_hazards().filter(|&(_, node)| Some(node) == tree.explains);
    let explains =
        explained.map(|(claim, _)| Line::faint(format!("declared to explain {}", claim.name)).at(claim.span));
    let tolerates =
        tree.claim.tolerates.map(|most| Line::faint(format!("required to tolerate faults: {most}")));
    explains.chain(tolerates).collect()
}

fn symbol(model: &Model, gate: &Gate) -> Symbol {
    match gate {
        Gate::Condition(_) | Gate::Basic(_) | Gate::Sequence(_) => Symbol::Basic,
        Gate::Same(_) => Symbol::Same,
        Gate::And(_) => Symbol::And,
        Gate::Or(_) => Symbol::Or,
        Gate::Not(_) => Symbol::Not,
        Gate::Xor(..) => Symbol::Xor,
        Gate::AtLeast(least, inputs) => Symbol::Vote(*least, inputs.len()),
        Gate::Inhibit(..) => Symbol::Inhibit,
        Gate::Pand(_) => Symbol::PriorityAnd,
        Gate::Held(time, _) | Gate::Within(time, _) | Gate::Total(time, _) => {
            Symbol::Timed(format!("{} {}", gate.keyword(), duration(model, *time)))
        }
        Gate::Latched(_) => Symbol::Timed(gate.keyword().into()),
    }
}

/// The text of a node as it shows in the tree `shown`. A formula within another has none.
fn label(model: &Model, shown: TreeId, id: NodeId, groups: &HashMap<FaultId, &Group>) -> Vec<Line> {
    let node = &model.nodes[id];
    let (name, title) = match (node.tree.map(|tree| &model.trees[tree]), &node.name) {
        (Some(tree), _) if tree.top == id => (Some(tree.claim.name.clone()), &tree.claim.title),
        (Some(tree), Some(name)) if node.tree != Some(shown) => {
            (Some(format!("{}.{name}", tree.claim.name)), &node.title)
        }
        _ => (node.name.clone(), &node.title),
    };
    let mut lines = Vec::from_iter(name.iter().map(Line::name).chain(title.iter().map(Line::plain)));
    let fault = match &node.gate {
        Gate::Basic(fault) => Some(*fault),
        Gate::Condition(condition) => {
            lines.push(Line::faint(format!("= {}", code(model, condition.span))));
            if let ExprKind::Active(Pick::One(fault)) = condition.kind { Some(fault) } else { None }
        }
        _ => None,
    };
    lines.extend(node.figure.or_else(|| model.faults[fault?].figure).map(|it| Line::faint(figure(it))));
    let mut lines = Vec::from_iter(lines.into_iter().map(|line| line.at(node.span)));
    let group = fault.and_then(|fault| groups.get(&fault));
    lines.extend(
        group.map(|it| Line::faint(format!("common cause {}, beta {}", it.name, it.beta)).at(it.span)),
    );
    lines
}

fn figure(figure: Figure) -> String {
    match figure {
        Figure::Probability(p) if p == 0.0 || p >= 0.01 => format!("probability {p}"),
        Figure::Probability(p) => format!("probability {p:e}"),
        Figure::Rate(rate) => format!("rate {rate:e}/h"),
        Figure::Tested(rate, ms) => format!("rate {rate:e}/h, tested {}", show_millis(ms)),
    }
}
