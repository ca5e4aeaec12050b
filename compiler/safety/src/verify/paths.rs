//! Ways through an explored graph, forwards and backwards.

use faultweave_search::{Edge, Graph};

/// A graph's edges reversed.
pub struct Paths<'a> {
    graph: &'a Graph<'a>,
    /// Where the predecessors of each state begin in `sources`, and where the last ones end.
    first: Vec<usize>,
    /// The predecessors of each state, in breadth-first order.
    sources: Vec<u32>,
}

impl<'a> Paths<'a> {
    pub fn new(graph: &'a Graph<'a>) -> Self {
        let edges = || {
            (0..graph.states())
                .flat_map(|from| graph.edges(from).iter().map(move |edge| (from, edge.to as usize)))
        };
        let mut first = vec![0; graph.states() as usize + 2];
        edges().for_each(|(_, to)| first[to + 2] += 1);
        (2..first.len()).for_each(|at| first[at] += first[at - 1]);
        let mut sources = vec![0; first[first.len() - 1]];
        for (from, to) in edges() {
            sources[first[to + 1]] = from;
            first[to + 1] += 1;
        }
        Paths { graph, first, sources }
    }

    fn sources(&self, state: u32) -> &[u32] {
        &self.sources[self.first[state as usize]..self.first[state as usize + 1]]
    }

    /// For each state, whether it leads to one that `is_goal` picks, or is one.
    pub fn leading_to(&self, is_goal: impl Fn(u32) -> bool) -> Vec<bool> {
        let mut leads: Vec<bool> = (0..self.graph.states()).map(is_goal).collect();
        let mut pending: Vec<u32> = (0..self.graph.states()).filter(|&state| leads[state as usize]).collect();
        while let Some(state) = pending.pop() {
            pending.extend(
                self.sources(state)
                    .iter()
                    .filter(|&&source| !std::mem::replace(&mut leads[source as usize], true)),
            );
        }
        leads
    }

    /// A shortest path from before the start to `state`.
    pub fn shortest_to(&self, mut state: u32) -> Vec<Edge> {
        let mut path = Vec::new();
        while let Some(&source) = self.sources(state).first() {
            path.extend(self.graph.edges(source).iter().find(|edge| edge.to == state));
            state = source;
        }
        path.reverse();
        path
    }
}
