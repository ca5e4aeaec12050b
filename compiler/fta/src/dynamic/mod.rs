//! The parts of a tree in which order matters, each solved as a Markov chain.
//!
//! A [`Cluster`] is a dynamic gate with all that can affect it. The rest of the tree reads some of its nodes, the
//! exits, and only at the end of the mission. So the chain need only give the joint distribution of the exits, and the
//! rest stays a decision diagram, even if it shares events with the dynamic gate.

mod chain;
pub(crate) mod ever;
mod transient;
mod unit;

use index_vec::{IndexVec, index_vec};
use indexmap::IndexMap;
use petgraph::unionfind::UnionFind;

use crate::{Doubt, Forest, Gate, Kind, Limits, Node, NodeId};

/// Nodes whose histories depend on each other, and on nothing else.
#[derive(Default)]
pub(crate) struct Cluster {
    /// Each after its inputs.
    pub nodes: Vec<NodeId>,
    /// Those that the rest of the tree reads.
    pub exits: Vec<NodeId>,
    /// Those that are read outside any spare gate.
    in_plain_use: Vec<NodeId>,
}

/// What is known of a cluster at the end of the mission.
pub(crate) enum Solution {
    /// Each possible set of values of the exits, with its probability.
    Joint(Vec<(Vec<bool>, f64)>),
    /// The probability of the only exit lies between these, depending on an order that is left open.
    Between(f64, f64),
}

/// Why a cluster has no solution.
pub(crate) enum Unsolved {
    /// It is no Markov chain, or none that can be solved.
    Because(String),
    Halted(Doubt),
}

impl From<Doubt> for Unsolved {
    fn from(halt: Doubt) -> Unsolved {
        Unsolved::Halted(halt)
    }
}

impl Cluster {
    pub fn solve(&self, forest: &Forest, mission: f64, limits: &Limits) -> Result<Solution, Unsolved> {
        let unit = unit::Unit::new(forest, self)?;
        transient::solve(&chain::Chain::explore(&unit, limits)?, mission, limits)
    }
}

/// All that can bear on `top`, each node after its inputs.
pub(crate) fn bearing_on(forest: &Forest, top: NodeId) -> Vec<NodeId> {
    let coupled = forest.dependencies.iter().flat_map(|it| it.dependents.iter().chain([&it.trigger]));
    let restricted = forest.restrictions.iter().flat_map(|it| &it.members);
    forest.cone([top].into_iter().chain(coupled.chain(restricted).copied()).chain(forest.spares()))
}

/// For each node, whether `top` reads it, without looking into any that `is_closed`.
pub(crate) fn read_by(
    forest: &Forest,
    top: NodeId,
    is_closed: impl Fn(NodeId) -> bool,
) -> IndexVec<NodeId, bool> {
    let triggers = forest.triggers();
    let mut is_read = index_vec![false; forest.nodes.len()];
    let mut pending = vec![top];
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut is_read[id], true) && !is_closed(id) {
            pending.extend(forest.nodes[id].inputs().iter().chain(&triggers[id]));
        }
    }
    is_read
}

/// The clusters that `top` reads. Gates are regrouped, to the same effect, so that each has few exits.
pub(crate) fn clusters(forest: &mut Forest, top: NodeId) -> Vec<Cluster> {
    let order = bearing_on(forest, top);
    let mut owner = owners(forest, &order);
    // A chain can stop following what no longer matters to an exit, so it takes in the gates right above it.
    for id in order {
        let Kind::Gate(gate @ (Gate::And | Gate::Or | Gate::AtLeast(_)), inputs) =
            forest.nodes[id].kind.clone()
        else {
            continue;
        };
        if inputs.iter().all(|&it| owner[it] == owner[inputs[0]]) {
            owner[id] = owner[inputs[0]];
        } else if matches!(gate, Gate::And | Gate::Or) {
            let mut groups = IndexMap::<_, Vec<_>>::new();
            inputs.into_iter().for_each(|input| groups.entry(owner[input]).or_default().push(input));
            for (&cluster, members) in
                groups.iter_mut().filter(|(cluster, it)| cluster.is_some() && it.len() > 1)
            {
                *members = vec![forest.formula(gate, std::mem::take(members))];
                owner.push(cluster);
            }
            forest.nodes[id].kind = Kind::Gate(gate, groups.into_values().flatten().collect());
        }
    }
    let (is_read, mut clusters) = (read_by(forest, top, |id| owner[id].is_some()), IndexMap::new());
    let is_in_plain_use = in_plain_use(forest, top);
    for id in bearing_on(forest, top).into_iter().filter(|&id| owner[id].is_some()) {
        let cluster: &mut Cluster = clusters.entry(owner[id]).or_default();
        cluster.nodes.push(id);
        cluster.exits.extend(is_read[id].then_some(id));
        cluster.in_plain_use.extend(is_in_plain_use[id].then_some(id));
    }
    clusters.into_values().filter(|it| !it.exits.is_empty()).collect()
}

/// For each node, whether a way that passes no spare gate leads to it from `top`, or from a gate that nothing reads.
fn in_plain_use(forest: &Forest, top: NodeId) -> IndexVec<NodeId, bool> {
    let mut is_stray: IndexVec<NodeId, _> = index_vec![true; forest.nodes.len()];
    let triggers = forest.dependencies.iter().map(|it| &it.trigger);
    let members = forest.restrictions.iter().flat_map(|it| &it.members);
    forest
        .nodes
        .iter()
        .flat_map(Node::inputs)
        .chain(triggers)
        .chain(members)
        .for_each(|&id| is_stray[id] = false);
    let mut pending: Vec<_> = forest.nodes.indices().filter(|&id| id == top || is_stray[id]).collect();
    let mut is_used: IndexVec<NodeId, _> = index_vec![false; forest.nodes.len()];
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut is_used[id], true) && forest.nodes[id].gate() != Some(Gate::Spare) {
            pending.extend(forest.nodes[id].inputs());
        }
    }
    is_used
}

/// A number for each node that a dynamic gate or a restriction watches, the same for those that affect each other.
fn owners(forest: &Forest, order: &[NodeId]) -> IndexVec<NodeId, Option<usize>> {
    let (mut sets, triggers) = (UnionFind::new(forest.nodes.len()), forest.triggers());
    let is_dynamic = |id: &NodeId| forest.nodes[*id].gate().is_some_and(Gate::is_dynamic);
    let mut pending: Vec<_> = order.iter().copied().filter(is_dynamic).collect();
    for members in forest.restrictions.iter().map(|it| &it.members) {
        members.iter().for_each(|member| _ = sets.union(member.index(), members[0].index()));
        pending.extend(members);
    }
    let mut is_watched: IndexVec<NodeId, _> = index_vec![false; forest.nodes.len()];
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut is_watched[id], true) {
            for &next in forest.nodes[id].inputs().iter().chain(&triggers[id]) {
                sets.union(id.index(), next.index());
                pending.push(next);
            }
        }
    }
    is_watched
        .iter_enumerated()
        .map(|(id, is_watched)| is_watched.then(|| sets.find_mut(id.index())))
        .collect()
}
