//! Fault trees as `.weave` text, and what the readers and writers of trees have in common.

mod sayable;
mod spec;

use faultweave_fta::{Forest, Gate, NodeId};
pub use spec::to_spec;

/// How many names a message lists.
const MAX_NAMED: usize = 10;

/// The trees of another tool's file.
#[derive(Clone, Debug)]
pub struct Trees {
    /// The trees.
    pub forest: Forest,
    /// What was assumed or left out.
    pub warnings: Vec<String>,
    /// The tops that have no figure and are not in the forest, each with the reason.
    pub refused: Vec<(String, crate::Error)>,
}

/// `names` in backticks, or the first few of many.
pub(crate) fn some_names(names: &[&str]) -> String {
    let shown = Vec::from_iter(names.iter().take(MAX_NAMED).map(|it| format!("`{it}`"))).join(", ");
    if names.len() > MAX_NAMED { format!("{shown} and {} more", names.len() - MAX_NAMED) } else { shown }
}

/// Names the gates of a [`Forest::cycle`].
pub(crate) fn cycle_message(forest: &Forest, cycle: &[NodeId]) -> String {
    let names: Vec<_> =
        cycle.iter().map(|&id| &forest.nodes[id].name[..]).filter(|it| !it.is_empty()).collect();
    format!("a gate cannot be its own input, but there is a cycle through {}", some_names(&names))
}

/// The tree in which each node is written: its own if it is a top, else the first that reads it.
pub(crate) struct Homes {
    /// The nodes of each tree: its top, and then each after a gate that reads it.
    pub members: Vec<Vec<NodeId>>,
    /// The tree of each node that any reads.
    pub of: Vec<Option<usize>>,
}

impl Homes {
    /// Gives each tree of `forest` a gate of its own as its top, with its name and title.
    pub fn new(forest: &mut Forest) -> Homes {
        let mut of = vec![None; forest.nodes.len() + forest.tops.len()];
        for (tree, top) in forest.tops.clone().into_iter().enumerate() {
            let is_free = forest.nodes[top.node].gate().is_some() && of[top.node.index()].is_none();
            let node = if is_free { top.node } else { forest.formula(Gate::Or, vec![top.node]) };
            (forest.nodes[node].name, forest.nodes[node].title) = (top.name, top.title);
            (forest.tops[tree].node, of[node.index()]) = (node, Some(tree));
        }
        let mut members = vec![Vec::new(); forest.tops.len()];
        for (tree, top) in forest.tops.iter().enumerate() {
            let mut pending = vec![top.node];
            while let Some(id) = pending.pop() {
                members[tree].push(id);
                let first = pending.len();
                for input in forest.nodes[id].inputs() {
                    if of[input.index()].is_none() {
                        of[input.index()] = Some(tree);
                        pending.push(*input);
                    }
                }
                pending[first..].reverse();
            }
        }
        Homes { members, of }
    }

    /// A name for each node that has a home. Tops have the first choice, and formulas without a name the last.
    pub fn names(&self, forest: &Forest, mut fresh: impl FnMut(&str) -> String) -> Vec<String> {
        let mut all: Vec<_> = self.members.iter().flat_map(|it| it.iter().copied().enumerate()).collect();
        all.sort_by_key(|&(position, id)| (position > 0, forest.nodes[id].name.is_empty()));
        let mut names = vec![String::new(); forest.nodes.len()];
        for (_, id) in all {
            let name = &forest.nodes[id].name;
            names[id.index()] =
                if name.is_empty() { fresh(&format!("part_{}", id.index())) } else { fresh(name) };
        }
        names
    }
}
