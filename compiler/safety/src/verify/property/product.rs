//! A fair, endless run in a graph of states that the negated formula accepts.
//!
//! Such a run goes round a strongly connected part of the product of the graph and the formula's
//! [`Tableau`], in which time passes, each channel is served, and each `until` is at some point not put off.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, VecDeque};

use faultweave_model::interp::Move;
use faultweave_model::ir::ChannelId;
use faultweave_search::{Doubt, Edge, Graph, Limits};
use indexmap::IndexSet;
use petgraph::graph::{DiGraph, EdgeIndex, NodeIndex};
use petgraph::visit::EdgeRef;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::tableau::{Tableau, Way};

/// Something that an accepted run does again and again.
#[derive(Clone, Copy)]
enum Duty {
    Tick,
    /// The channel is empty, or delivers.
    Serve(ChannelId),
    /// This `until` is not put off.
    Keep(usize),
}

/// A step of the product: the model's edge, and the `until` formulas put off, as one of [`Product::sets`].
type Arc = (Edge, usize);

pub struct Product<'a> {
    graph: &'a Graph<'a>,
    /// The model's state and what is owed, for each node.
    nodes: IndexSet<(u32, usize), FxBuildHasher>,
    sets: IndexSet<BTreeSet<usize>>,
    arcs: DiGraph<(), Arc>,
}

impl<'a> Product<'a> {
    /// The runs that may yet satisfy `formula`.
    pub fn new(
        graph: &'a Graph<'a>,
        tableau: &Tableau,
        formula: usize,
        limits: &Limits,
    ) -> Result<Self, Doubt> {
        let (mut nodes, mut sets, mut arcs) =
            (IndexSet::default(), IndexSet::from([BTreeSet::from([formula])]), DiGraph::new());
        let mut known = FxHashMap::<(usize, Vec<bool>), Vec<(usize, usize)>>::default();
        nodes.insert((0, 0));
        arcs.add_node(());
        let mut next = 0;
        while let Some(&(state, owed)) = nodes.get_index(next) {
            for &edge in graph.edges(state) {
                let atoms = (0..tableau.atoms.len()).map(|atom| graph.meets(edge, atom)).collect();
                let ways = match known.entry((owed, atoms)) {
                    Entry::Occupied(ways) => ways.into_mut(),
                    Entry::Vacant(room) => {
                        limits.check()?;
                        let ways = tableau.ways(&sets[owed], &room.key().1)?.into_iter();
                        let number =
                            |way: Way| (sets.insert_full(way.owed).0, sets.insert_full(way.put_off).0);
                        room.insert(ways.map(number).collect())
                    }
                };
                for &(owed, put_off) in &*ways {
                    let (to, new) = nodes.insert_full((edge.to, owed));
                    if new {
                        arcs.add_node(());
                    }
                    arcs.add_edge(NodeIndex::new(next), NodeIndex::new(to), (edge, put_off));
                    if arcs.edge_count().is_multiple_of(1024) {
                        limits.check()?;
                        limits.allow(
                            graph.bytes() + nodes.len() * 128 + sets.len() * 256 + arcs.edge_count() * 96,
                        )?;
                    }
                }
            }
            next += 1;
        }
        Ok(Product { graph, nodes, sets, arcs })
    }

    fn does(&self, arc: EdgeIndex, duty: Duty) -> bool {
        let (edge, put_off) = self.arcs[arc];
        match duty {
            Duty::Tick => *self.graph.action(edge) == Move::Tick,
            Duty::Serve(channel) => {
                *self.graph.action(edge) == Move::Deliver(channel) || self.graph.queued(edge.to, channel) == 0
            }
            Duty::Keep(promise) => !self.sets[put_off].contains(&promise),
        }
    }

    /// The strongly connected parts, and the position among them of each node's.
    fn parts(&self) -> (Vec<Vec<NodeIndex>>, Vec<usize>) {
        let (parts, mut part) = (petgraph::algo::kosaraju_scc(&self.arcs), vec![0; self.nodes.len()]);
        parts
            .iter()
            .enumerate()
            .for_each(|(at, nodes)| nodes.iter().for_each(|node| part[node.index()] = at));
        (parts, part)
    }

    /// The arcs out of `nodes`, which are one part, each with whether it stays there.
    fn arcs_of(&self, nodes: &[NodeIndex], part: &[usize]) -> impl Iterator<Item = (EdgeIndex, bool)> {
        let arcs = nodes.iter().flat_map(|&node| self.arcs.edges(node));
        arcs.map(|arc| (arc.id(), part[arc.target().index()] == part[arc.source().index()]))
    }

    /// Whether a run can do all `duties` within `nodes`, which are one part.
    fn is_fair(&self, nodes: &[NodeIndex], part: &[usize], duties: &[Duty]) -> bool {
        duties.iter().all(|&duty| self.arcs_of(nodes, part).any(|(arc, stays)| stays && self.does(arc, duty)))
    }

    /// A path to a cycle that is fair and accepted, and that cycle.
    pub fn lasso(&self, tableau: &Tableau) -> Option<(Vec<Edge>, Vec<Edge>)> {
        let channels = self.graph.interpreter().model.channels.indices().map(Duty::Serve);
        let promises = tableau.promises().into_iter().map(Duty::Keep);
        let duties = &Vec::from_iter([Duty::Tick].into_iter().chain(channels).chain(promises));
        let (parts, part) = self.parts();
        let is_fair = |nodes: &&Vec<NodeIndex>| self.is_fair(nodes, &part, duties);
        // Nodes are numbered breadth first, so the least is a nearest.
        let entry = *parts.iter().filter(is_fair).flatten().min()?;
        let inside = |node: NodeIndex| part[node.index()] == part[entry.index()];
        let stem = self.path(NodeIndex::new(0), |_| true, |arc| self.end(arc) == entry)?;
        let (mut cycle, mut here) = (Vec::new(), entry);
        for &duty in duties {
            if !cycle.iter().any(|&arc| self.does(arc, duty)) {
                cycle.extend(self.path(here, inside, |arc| self.does(arc, duty))?);
                here = self.end(*cycle.last()?);
            }
        }
        if here != entry {
            cycle.extend(self.path(here, inside, |arc| self.end(arc) == entry)?);
        }
        let edges = |arcs: Vec<EdgeIndex>| arcs.into_iter().map(|arc| self.arcs[arc].0).collect();
        Some((edges(stem), edges(cycle)))
    }

    fn end(&self, arc: EdgeIndex) -> NodeIndex {
        self.arcs.raw_edges()[arc.index()].target()
    }

    /// A shortest path through `inside` nodes whose last arc is `wanted`.
    fn path(
        &self,
        from: NodeIndex,
        inside: impl Fn(NodeIndex) -> bool,
        wanted: impl Fn(EdgeIndex) -> bool,
    ) -> Option<Vec<EdgeIndex>> {
        let (mut came_by, mut queue) = (FxHashMap::<NodeIndex, EdgeIndex>::default(), VecDeque::from([from]));
        while let Some(node) = queue.pop_front() {
            let mut arcs: Vec<_> =
                self.arcs.edges(node).filter(|arc| inside(arc.target())).map(|arc| arc.id()).collect();
            arcs.sort_unstable();
            for arc in arcs {
                if wanted(arc) {
                    let earlier =
                        |arc: &EdgeIndex| came_by.get(&self.arcs.raw_edges()[arc.index()].source()).copied();
                    let mut path: Vec<_> = std::iter::successors(Some(arc), earlier).collect();
                    path.reverse();
                    return Some(path);
                }
                if self.end(arc) != from && *came_by.entry(self.end(arc)).or_insert(arc) == arc {
                    queue.push_back(self.end(arc));
                }
            }
        }
        None
    }
}
