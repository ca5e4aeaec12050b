//! Writes trees as a spec.

use std::fmt::Write;

use faultweave_diagnostics::wording::counted;
use faultweave_fta::{Forest, Gate, Kind, Law, Node, NodeId};
use faultweave_syntax::literal::spell_duration;

use super::sayable::{milliseconds, sayable};
use super::{Homes, Trees, some_names};
use crate::weave::{Names, comment, formatted, real, string};
use crate::{Error, Imported};

/// Formulas without a name are written inside each other up to this depth.
const MAX_INLINE: usize = 6;

/// The spec of `trees`, headed by its warnings. A law that a spec cannot state gives its value at `mission`.
pub fn to_spec(trees: &Trees, mission: f64) -> Result<Imported, Error> {
    let (mut forest, lost) = sayable(&trees.forest, mission);
    let mut warnings = [&trees.warnings[..], &lost].concat();
    let (homes, mut taken) = (Homes::new(&mut forest), Names::default());
    let is_unread = |&(id, node): &(NodeId, &Node)| {
        homes.of[id.index()].is_none() && !node.name.is_empty() && !matches!(node.kind, Kind::Constant(_))
    };
    let unread: Vec<_> = trees
        .forest
        .nodes
        .iter_enumerated()
        .filter(is_unread)
        .map(|(_, it)| &it.name[..])
        .filter(|name| trees.refused.iter().all(|it| it.0 != *name))
        .collect();
    warnings.extend(
        (!unread.is_empty()).then(|| format!("{}: left out, since no top reads it", some_names(&unread))),
    );
    let names = homes.names(&forest, |wanted| taken.fresh(wanted));
    let writer = Writer { is_inline: inline(&forest, &homes), forest: &forest, homes: &homes, names };

    let mut text: String = warnings.iter().map(|it| comment(it)).collect();
    text.extend(
        trees
            .refused
            .iter()
            .map(|(name, _)| comment(&format!("`{name}` is left out: its figure is in doubt"))),
    );
    (0..forest.tops.len()).for_each(|tree| text += &writer.tree(tree));
    for group in &forest.groups {
        let members = group.members.iter().filter(|it| homes.of[it.index()].is_some());
        let members = Vec::from_iter(members.map(|&it| writer.reference(it, None))).join(", ");
        if !members.is_empty() {
            let (name, title) = (taken.fresh(&group.name), title(&group.title));
            let _ = writeln!(text, "\ncommon {name}{title} beta {} = {members}", real(group.beta));
        }
    }
    let events = homes.members.iter().flatten().filter(|&&it| forest.nodes[it].gate().is_none()).count();
    let summary = format!("{} with {}", counted(forest.tops.len(), "tree"), counted(events, "event"));
    Ok(Imported { text: formatted(&text)?, summary, warnings })
}

/// For each node, whether it is written where it is read.
fn inline(forest: &Forest, homes: &Homes) -> Vec<bool> {
    let (mut uses, mut depths) = (vec![0; forest.nodes.len()], vec![0; forest.nodes.len()]);
    let all = || homes.members.iter().flatten().map(|&id| (id, forest.nodes[id].inputs()));
    all().flat_map(|(_, inputs)| inputs).for_each(|input| uses[input.index()] += 1);
    for (id, inputs) in all() {
        let depth = depths[id.index()] + 1;
        for &input in inputs.iter().filter(|it| uses[it.index()] == 1 && depth <= MAX_INLINE) {
            if forest.nodes[input].name.is_empty() && forest.nodes[input].gate().is_some() {
                depths[input.index()] = depth;
            }
        }
    }
    depths.into_iter().map(|depth| depth > 0).collect()
}

fn title(title: &Option<String>) -> String {
    title.as_ref().map_or(String::new(), |it| format!(" {}", string(it)))
}

fn data(law: &Law) -> String {
    match *law {
        Law::Unknown(_) => String::new(),
        Law::Probability(it) | Law::Initial(it) | Law::AtEnd(it) => format!(" probability {}", real(it)),
        Law::Rate(rate) => format!(" rate {}/h", real(rate)),
        Law::Tested { rate, interval, .. } => {
            format!(
                " rate {}/h tested {}",
                real(rate),
                spell_duration(milliseconds(interval).unwrap_or_default())
            )
        }
    }
}

struct Writer<'a> {
    forest: &'a Forest,
    homes: &'a Homes,
    names: Vec<String>,
    is_inline: Vec<bool>,
}

impl Writer<'_> {
    fn tree(&self, tree: usize) -> String {
        let (mut gates, mut events, top) = (String::new(), String::new(), self.forest.tops[tree].node);
        let head = |id: NodeId| format!("{}{}", self.names[id.index()], title(&self.forest.nodes[id].title));
        for &id in self.homes.members[tree][1..].iter().filter(|it| !self.is_inline[it.index()]) {
            let _ = match &self.forest.nodes[id].kind {
                Kind::Gate(..) => writeln!(gates, "gate {} = {}", head(id), self.formula(id, tree)),
                Kind::Event { law, .. } => writeln!(events, "event {}{}", head(id), data(law)),
                Kind::Constant(value) => {
                    writeln!(events, "event {} = {value} // allow(constant-condition)", head(id))
                }
            };
        }
        format!("\ntree {} {{\ntop = {}\n{gates}\n{events}}}\n", head(top), self.formula(top, tree))
    }

    fn formula(&self, id: NodeId, tree: usize) -> String {
        let input = |&it: &NodeId| {
            if self.is_inline[it.index()] { self.formula(it, tree) } else { self.reference(it, Some(tree)) }
        };
        let node = &self.forest.nodes[id];
        let inputs = Vec::from_iter(node.inputs().iter().map(input)).join(", ");
        match node.gate() {
            Some(Gate::Not) => format!("not({inputs})"),
            _ if node.inputs().len() == 1 => inputs,
            Some(Gate::Or) => format!("or({inputs})"),
            Some(Gate::Xor) => format!("xor({inputs})"),
            Some(Gate::AtLeast(needed)) => format!("atleast({needed}, {inputs})"),
            Some(Gate::Pand(_)) => format!("pand({inputs})"),
            _ => format!("and({inputs})"),
        }
    }

    /// How a node is named in the tree `from`, or outside all trees.
    fn reference(&self, id: NodeId, from: Option<usize>) -> String {
        let (name, home) = (&self.names[id.index()], self.homes.of[id.index()]);
        match home.map(|it| self.forest.tops[it].node) {
            Some(top) if home != from && top != id => format!("{}.{name}", self.names[top.index()]),
            _ => name.clone(),
        }
    }
}
