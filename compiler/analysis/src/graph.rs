//! Finds cycles and long chains among things that are defined by one another. Nothing here recurses.
//!
//! Cycles show in the strongly connected components of the graph of what reads what. Those come in an order in
//! which each follows all that it reads, so one pass also adds up the depth and the cost of each definition.

use std::collections::VecDeque;
use std::hash::Hash;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::limits::MAX_EXPANSION;

/// What evaluating one definition costs, apart from what it reads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Cost {
    pub depth: u64,
    pub operations: u64,
    /// Whether it evaluates only one of the things that it reads.
    pub picks_one: bool,
}

/// What is wrong with a definition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Flaw<K> {
    /// It depends on itself, through these others in order.
    Cycle(Vec<K>),
    TooDeep,
    TooLarge,
    /// It depends on one that has a flaw.
    Inherited,
}

/// Definitions, each known by a key, and what they read.
pub(crate) struct Dependencies<K> {
    graph: DiGraph<(K, Cost), ()>,
    nodes: FxHashMap<K, NodeIndex>,
}

impl<K: Clone + Eq + Hash> Dependencies<K> {
    pub fn new() -> Self {
        Self { graph: DiGraph::new(), nodes: FxHashMap::default() }
    }

    fn node(&mut self, key: K) -> NodeIndex {
        *self.nodes.entry(key).or_insert_with_key(|key| self.graph.add_node((key.clone(), Cost::default())))
    }

    /// Notes that `key` reads these, and gives its cost to add to.
    pub fn define(&mut self, key: K, reads: impl IntoIterator<Item = K>) -> &mut Cost {
        let node = self.node(key);
        for read in reads {
            let read = self.node(read);
            self.graph.add_edge(node, read, ());
        }
        &mut self.graph[node].1
    }

    /// The definitions, each after those that it reads unless they form a cycle.
    pub fn in_order(&self) -> Vec<K> {
        kosaraju_scc(&self.graph).into_iter().flatten().map(|node| self.graph[node].0.clone()).collect()
    }

    /// The definitions that have a flaw. Of each cycle, the one that was met first gets the blame.
    pub fn flaws(&self, max_depth: u64) -> Vec<(K, Flaw<K>)> {
        let graph = &self.graph;
        let mut flaws = Vec::new();
        // The depth and operations of each sound definition. Components come after those that they read.
        let mut totals: Vec<Option<(u64, u64)>> = vec![None; graph.node_count()];
        for mut component in kosaraju_scc(graph) {
            component.sort_by_key(|&node| (graph[node].1.picks_one, node));
            let node = component[0];
            let (key, cost) = &graph[node];
            let combine = if cost.picks_one { u64::max } else { u64::saturating_add };
            let below = graph.neighbors(node).try_fold((0, 0), |(depth, operations): (u64, u64), read| {
                totals[read.index()].map(|read| (depth.max(read.0), combine(operations, read.1)))
            });
            let flaw =
                match below.map(|(depth, operations)| (depth + cost.depth, operations + cost.operations)) {
                    Some((depth, _)) if depth > max_depth => Flaw::TooDeep,
                    Some((_, operations)) if operations > MAX_EXPANSION => Flaw::TooLarge,
                    None => self.shortest_cycle(&component).map_or(Flaw::Inherited, Flaw::Cycle),
                    sound => {
                        totals[node.index()] = sound;
                        continue;
                    }
                };
            flaws.push((key.clone(), flaw));
            flaws.extend(component[1..].iter().map(|&other| (graph[other].0.clone(), Flaw::Inherited)));
        }
        flaws
    }

    /// The others on a shortest way from the first node of a component back to it.
    fn shortest_cycle(&self, component: &[NodeIndex]) -> Option<Vec<K>> {
        let start = component[0];
        let mut unseen: FxHashSet<_> = component[1..].iter().copied().collect();
        let mut came_from = FxHashMap::default();
        let mut queue = VecDeque::from([start]);
        while let Some(node) = queue.pop_front() {
            for next in self.graph.neighbors(node) {
                if next == start {
                    let back = std::iter::successors(Some(node), |it| came_from.get(it).copied());
                    let mut way: Vec<_> =
                        back.take_while(|&it| it != start).map(|it| self.graph[it].0.clone()).collect();
                    way.reverse();
                    return Some(way);
                }
                if unseen.remove(&next) {
                    came_from.insert(next, node);
                    queue.push_back(next);
                }
            }
        }
        None
    }
}
