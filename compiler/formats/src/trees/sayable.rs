//! Rewrites trees into the gates and figures that the language has.
//!
//! Where no rewriting is exact, an event without a figure stands for what is lost. So the spec gives bounds that hold
//! of the original, and never a figure that passes for exact and is not.

use std::collections::HashMap;

use faultweave_fta::{Forest, Gate, Kind, Law, NodeId, Ties};
use indexmap::IndexMap;
use itertools::Itertools;

use super::some_names;

/// How near to a whole number of milliseconds an interval must be.
const WHOLE: f64 = 1e-6;

/// `hours` in milliseconds, if it is a whole number of them.
pub(super) fn milliseconds(hours: f64) -> Option<i64> {
    let ms = hours * 3.6e6;
    ((1.0..1e15).contains(&ms) && (ms - ms.round()).abs() < WHOLE).then_some(ms.round() as i64)
}

struct Rewriter {
    forest: Forest,
    /// Each remark, and the names that it is about.
    remarks: IndexMap<String, Vec<String>>,
}

/// The same trees, or bounds of them, and a warning for each kind of thing that the language cannot say.
pub(super) fn sayable(original: &Forest, mission: f64) -> (Forest, Vec<String>) {
    let mut rewriter = Rewriter { forest: original.clone(), remarks: IndexMap::new() };
    let spares: Vec<_> = original.spares().collect();
    let users =
        spares.iter().flat_map(|&gate| original.nodes[gate].inputs().iter().unique()).copied().counts();
    let ordered =
        original.nodes.indices().filter(|&id| original.nodes[id].gate().is_some_and(Gate::is_dynamic));
    let mut is_ordered = vec![false; original.nodes.len()];
    let restricted = original.restrictions.iter().flat_map(|it| it.members.iter().copied());
    original.cone(ordered.chain(restricted)).into_iter().for_each(|id| is_ordered[id.index()] = true);

    for (id, node) in original.nodes.iter_enumerated() {
        match &node.kind {
            Kind::Event { law, .. } => rewriter.law(id, law, mission, is_ordered[id.index()]),
            Kind::Gate(Gate::Spare, _) => rewriter.spare(original, id, &users),
            Kind::Gate(gate, inputs) => rewriter.gate(id, *gate, inputs),
            Kind::Constant(_) => {}
        }
    }
    rewriter.held_back(original, &spares);
    rewriter.dependencies(&is_ordered);
    let warning = |(remark, names): (String, Vec<String>)| {
        format!("{}: {remark}", some_names(&Vec::from_iter(names.iter().map(String::as_str))))
    };
    (rewriter.forest, rewriter.remarks.into_iter().map(warning).collect())
}

impl Rewriter {
    fn remark(&mut self, name: &str, remark: String) {
        let names = self.remarks.entry(remark).or_default();
        names.extend((names.last().is_none_or(|last| last != name)).then(|| name.to_owned()));
    }

    /// An event without a figure, which stands for `what` the element `name` has and the language lacks.
    fn stand_in(&mut self, name: &str, suffix: &str, what: &str) -> NodeId {
        self.remark(
            name,
            format!("the language has no {what}; an event without a figure stands in, so `fta` gives bounds"),
        );
        let id = self.forest.add(format!("{name}_{suffix}"), Kind::event(Law::missing()));
        self.forest.nodes[id].title = Some(format!("Stands for the {what} of {name}"));
        id
    }

    fn law(&mut self, id: NodeId, law: &Law, mission: f64, is_ordered: bool) {
        let name = self.forest.nodes[id].name.clone();
        match *law {
            Law::Tested { first, interval, .. }
                if (first == 0.0 || first == interval) && milliseconds(interval).is_some() => {}
            Law::Tested { .. } | Law::AtEnd(_) => {
                self.forest.nodes[id].kind =
                    Kind::event(law.at(mission).map_or_else(Law::missing, Law::Probability));
                self.remark(&name, format!("the language has no such law of time; the probability written is that after {mission} h"));
            }
            Law::Initial(_) if is_ordered => {
                self.remark(&name, "a `probability` does not say that the event is there from the start, so `fta` gives bounds".into());
            }
            _ => {}
        }
    }

    fn gate(&mut self, id: NodeId, gate: Gate, inputs: &[NodeId]) {
        let (name, forest) = (self.forest.nodes[id].name.clone(), &mut self.forest);
        let mut all = match (gate, inputs) {
            (Gate::Xor, [_]) => inputs.to_vec(),
            (Gate::Xor, [first, rest @ ..]) if rest.len() > 1 => {
                vec![rest.iter().fold(*first, |so_far, &next| forest.formula(Gate::Xor, vec![so_far, next]))]
            }
            (Gate::Pand(Ties::OutOfOrder), _) => {
                vec![forest.formula(Gate::Pand(Ties::InOrder), inputs.to_vec())]
            }
            (Gate::Por(_), &[first, ref others @ ..]) => {
                let not_before = |&other: &NodeId| {
                    let ways = [(Gate::Not, vec![other]), (Gate::Pand(Ties::InOrder), vec![first, other])];
                    let ways = ways.map(|(gate, inputs)| forest.formula(gate, inputs));
                    forest.formula(Gate::Or, ways.into())
                };
                [first].into_iter().chain(others.iter().map(not_before)).collect()
            }
            _ => return,
        };
        if let Gate::Por(_) = gate {
            self.remark(&name, "the language has no `por`; it is written with `pand` and `not`".into());
        }
        if matches!(gate, Gate::Pand(Ties::OutOfOrder) | Gate::Por(Ties::OutOfOrder)) {
            all.push(self.stand_in(&name, "untied", "exclusive order"));
        }
        self.forest.nodes[id].kind = Kind::Gate(Gate::And, all);
    }

    /// A spare gate fails when each input has failed, or has gone to another gate. `users` counts the gates of each.
    fn spare(&mut self, original: &Forest, id: NodeId, users: &HashMap<NodeId, usize>) {
        let (name, mut inputs) = (&original.nodes[id].name, original.nodes[id].inputs().to_vec());
        self.remark(name, "the language has no spare gate; it is written as `and`".into());
        for input in &mut inputs[1..] {
            if users[input] > 1 {
                let taken = self.stand_in(name, "outrun", "shared spare");
                *input = self.forest.formula(Gate::Or, vec![*input, taken]);
            }
        }
        self.forest.nodes[id].kind = Kind::Gate(Gate::And, inputs);
    }

    /// Events that can be dormant or forbidden occur at most as often as at their highest rate.
    fn held_back(&mut self, original: &Forest, spares: &[NodeId]) {
        let idle = spares.iter().flat_map(|&gate| original.nodes[gate].inputs()[1..].iter().copied());
        let mut held = IndexMap::new();
        for id in original.cone(idle) {
            if let Kind::Event { law: Law::Rate(rate), dormancy } = original.nodes[id].kind
                && dormancy != 1.0
            {
                self.forest.nodes[id].kind = Kind::event(Law::Rate(rate * dormancy.max(1.0)));
                held.insert(id, "dormancy");
            }
        }
        let restricted =
            original.cone(original.restrictions.iter().flat_map(|it| it.members.iter().copied()));
        held.extend(
            restricted
                .into_iter()
                .filter(|&id| original.nodes[id].law().is_some())
                .map(|id| (id, "`seq` or `mutex`")),
        );
        for (id, what) in held {
            let allowed = self.stand_in(&original.nodes[id].name, "allowed", what);
            self.forest.wrap(id, Gate::And, &[allowed]);
        }
        self.forest.restrictions.clear();
    }

    /// A dependent is its own event or its trigger. That has them fail in one instant, so it is exact only where no
    /// order matters.
    fn dependencies(&mut self, is_ordered: &[bool]) {
        for dependency in std::mem::take(&mut self.forest.dependencies) {
            for dependent in dependency.dependents {
                let is_circular = self.forest.cone([dependency.trigger]).contains(&dependent);
                let mut cause = Vec::from_iter((!is_circular).then_some(dependency.trigger));
                if is_circular || is_ordered[dependent.index()] {
                    cause.push(self.stand_in(&dependency.name, "spreads", "ordered or circular dependency"));
                }
                let cause = if let [only] = cause[..] { only } else { self.forest.formula(Gate::And, cause) };
                self.forest.wrap(dependent, Gate::Or, &[cause]);
                self.remark(
                    &dependency.name,
                    "the language has no dependency; each dependent is written as an `or` with the trigger"
                        .into(),
                );
            }
        }
    }
}
