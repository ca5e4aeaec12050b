//! Short tours of a graph that is known in full: the directed Chinese postman, with resets.
//!
//! Given one edge for each goal, a minimum-cost flow adds the fewest steps that balance every state, and an
//! Euler circuit orders them. A reset is a free arc back to the state before the start, whose edges cost a
//! step like any other. If those edges hang together, no tour through them is shorter. Where a goal has
//! several edges, seeded greedy walks propose which to take.

mod flow;

use fastrand::Rng;
use faultweave_search::{Doubt, Edge, Graph, Limits};
use rustc_hash::FxHashSet;

/// About how many edges are looked at in search of a shorter tour, and the most tours that are tried.
const WORK: usize = 4_000_000;
const ATTEMPTS: usize = 300;

/// An edge with its source and its goals.
struct TourEdge {
    from: usize,
    to: usize,
    edge: Edge,
    goals: Vec<usize>,
}

/// Tests, each as its edges.
type Walks = Vec<Vec<usize>>;

pub struct Postman {
    /// The edges, less those that do nothing that another between the same states does not.
    tour_edges: Vec<TourEdge>,
    out: Vec<Vec<usize>>,
    /// For each state, the length of a shortest way from before the start and its last edge.
    access: Vec<(usize, usize)>,
    /// For each goal, how many edges meet it.
    ways: Vec<usize>,
    /// How many edges a test should have at most.
    longest: usize,
    work: usize,
}

impl Postman {
    /// A postman for the first `goals` targets of the graph's prover.
    pub fn new(graph: &Graph<'_>, goals: usize, longest: usize) -> Postman {
        let states = graph.states() as usize;
        let mut tour_edges = Vec::new();
        let mut out = vec![Vec::new(); states];
        let mut ways = vec![0; goals];
        let mut access = vec![(0, 0); states];
        for from in 0..states {
            let mut seen = FxHashSet::default();
            for &edge in graph.edges(from as u32) {
                let (to, goals) = (edge.to as usize, Vec::from_iter(graph.targets(edge)));
                if (to != from || !goals.is_empty()) && seen.insert((to, goals.clone())) {
                    if access[to].0 == 0 {
                        access[to] = (access[from].0 + 1, tour_edges.len());
                    }
                    goals.iter().for_each(|&goal| ways[goal] += 1);
                    out[from].push(tour_edges.len());
                    tour_edges.push(TourEdge { from, to, edge, goals });
                }
            }
        }
        Postman { tour_edges, out, access, ways, longest, work: 0 }
    }

    /// Whether no goal has a choice of edges.
    pub fn is_exact(&self) -> bool {
        self.ways.iter().all(|&ways| ways <= 1)
    }

    /// Whether a tour is soon found. A greedy walk may search the whole graph for each goal.
    pub fn is_quick(&self) -> bool {
        self.is_exact() || self.ways.len() * self.tour_edges.len() <= 25 * WORK
    }

    /// Paths from before the start that together meet every goal that can be met.
    pub fn tour(&mut self, limits: &Limits) -> Result<Vec<Vec<Edge>>, Doubt> {
        let (mut rng, mut best) = (Rng::with_seed(0), None::<Walks>);
        let size = |walks: &Walks| (walks.iter().map(Vec::len).sum::<usize>(), walks.len());
        for _ in 0..ATTEMPTS {
            let proposal = if self.is_exact() {
                (0..self.tour_edges.len()).collect()
            } else {
                self.greedy_walk(&mut rng)
            };
            let mut stops = self.needed(proposal);
            let mut tours = if self.is_exact() { Vec::new() } else { vec![self.link(&stops)] };
            let mut bound = 0;
            for _ in 0..if self.is_exact() { 1 } else { 2 } {
                let circuit = self.circuit(&stops, &mut rng, limits)?;
                bound = circuit.len();
                stops = self.needed(circuit);
                tours.push(self.link(&stops));
            }
            best = best.into_iter().chain(tours).min_by_key(size);
            if self.work > WORK || self.is_exact() && best.as_ref().is_some_and(|best| size(best).0 <= bound)
            {
                break;
            }
        }
        let edges =
            |walk: Vec<usize>| walk.into_iter().map(|tour_edge| self.tour_edges[tour_edge].edge).collect();
        Ok(best.into_iter().flatten().map(edges).collect())
    }

    /// Those of `tour_edges` that meet a goal which no earlier one does.
    fn needed(&self, mut tour_edges: Vec<usize>) -> Vec<usize> {
        let mut met = vec![false; self.ways.len()];
        tour_edges.retain(|&tour_edge| self.meet(tour_edge, &mut met));
        tour_edges
    }

    /// Marks the goals of an edge, and says whether one was new.
    fn meet(&self, tour_edge: usize, met: &mut [bool]) -> bool {
        self.tour_edges[tour_edge]
            .goals
            .iter()
            .filter(|&&goal| !std::mem::replace(&mut met[goal], true))
            .count()
            > 0
    }

    /// A shortest path of at most `most` edges from `state` whose last is `wanted`.
    fn nearest(
        &mut self,
        state: usize,
        most: usize,
        wanted: impl Fn(usize, &TourEdge) -> bool,
    ) -> Option<Vec<usize>> {
        // Each entry is a state, its distance, and the entry and edge that lead to it.
        let mut queue = vec![(state, 0, 0, 0)];
        let mut seen = FxHashSet::from_iter([state]);
        let mut at = 0;
        while let Some(&(here, distance, ..)) = queue.get(at).filter(|entry| entry.1 < most) {
            self.work += self.out[here].len();
            for &tour_edge in &self.out[here] {
                if wanted(tour_edge, &self.tour_edges[tour_edge]) {
                    let mut path = vec![tour_edge];
                    while at > 0 {
                        path.push(queue[at].3);
                        at = queue[at].2;
                    }
                    path.reverse();
                    return Some(path);
                }
                if seen.insert(self.tour_edges[tour_edge].to) {
                    queue.push((self.tour_edges[tour_edge].to, distance + 1, at, tour_edge));
                }
            }
            at += 1;
        }
        None
    }

    /// Goes to the nearest open goal again and again, breaking ties by chance.
    fn greedy_walk(&mut self, rng: &mut Rng) -> Vec<usize> {
        self.out.iter_mut().for_each(|tour_edges| rng.shuffle(tour_edges));
        let mut met = vec![false; self.ways.len()];
        let mut walk = Vec::new();
        let mut state = 0;
        loop {
            match self
                .nearest(state, usize::MAX, |_, tour_edge| tour_edge.goals.iter().any(|&goal| !met[goal]))
            {
                Some(path) => {
                    for tour_edge in path {
                        self.meet(tour_edge, &mut met);
                        state = self.tour_edges[tour_edge].to;
                        walk.push(tour_edge);
                    }
                }
                None if state == 0 => return walk,
                None => state = 0,
            }
        }
    }

    /// The edges of a shortest set of circuits that holds `stops` and a start, circuit after circuit.
    fn circuit(&mut self, stops: &[usize], rng: &mut Rng, limits: &Limits) -> Result<Vec<usize>, Doubt> {
        let (states, tour_edges) = (self.out.len(), &self.tour_edges);
        let steps =
            tour_edges.iter().map(|tour_edge| flow::Arc { from: tour_edge.from, to: tour_edge.to, cost: 1 });
        let arcs = Vec::from_iter(steps.chain((1..states).map(|from| flow::Arc { from, to: 0, cost: 0 })));
        let mut required = stops.to_vec();
        if let Some(&first) = stops.first().filter(|_| stops.iter().all(|&stop| tour_edges[stop].from != 0)) {
            required.push(self.way_to(tour_edges[first].from)[0]);
        }
        let (mut surplus, mut exits) = (vec![0; states], vec![Vec::new(); states]);
        for &arc in &required {
            surplus[arcs[arc].to] += 1;
            surplus[arcs[arc].from] -= 1;
        }
        self.work += arcs.len() * (4 + surplus.iter().filter(|&&left| left > 0).count());
        let added = flow::balance(&arcs, surplus, limits)?.into_iter().enumerate();
        for arc in added.flat_map(|(arc, times)| std::iter::repeat_n(arc, times as usize)).chain(required) {
            exits[arcs[arc].from].push(arc);
        }
        exits.iter_mut().for_each(|exits| rng.shuffle(exits));

        // Hierholzer's algorithm, which gives each circuit backwards.
        let mut order = Vec::new();
        for first in 0..states {
            let (mut trail, begun) = (Vec::<usize>::new(), order.len());
            loop {
                match exits[trail.last().map_or(first, |&arc| arcs[arc].to)].pop() {
                    Some(arc) => trail.push(arc),
                    None if trail.is_empty() => break,
                    None => order.extend(trail.pop().filter(|&arc| arc < tour_edges.len())),
                }
            }
            order[begun..].reverse();
        }
        Ok(order)
    }

    fn way_to(&self, mut state: usize) -> Vec<usize> {
        let mut way = Vec::new();
        while state != 0 {
            way.push(self.access[state].1);
            state = self.tour_edges[self.access[state].1].from;
        }
        way.reverse();
        way
    }

    /// Tests that take `stops` in order, each by the shorter of going on and beginning anew.
    fn link(&mut self, stops: &[usize]) -> Walks {
        let (mut walks, mut met) = (Walks::new(), vec![false; self.ways.len()]);
        for &stop in stops {
            if self.tour_edges[stop].goals.iter().all(|&goal| met[goal]) {
                continue;
            }
            let from = self.tour_edges[stop].from;
            let onward = walks.last().and_then(|walk| {
                let most = self.longest.saturating_sub(walk.len()).min(self.access[from].0 + 1);
                self.nearest(self.tour_edges[*walk.last()?].to, most, |tour_edge, _| tour_edge == stop)
            });
            let mut walk = if onward.is_some() { walks.pop().unwrap_or_default() } else { Vec::new() };
            for tour_edge in onward.unwrap_or_else(|| self.begin(stop)) {
                self.meet(tour_edge, &mut met);
                walk.push(tour_edge);
            }
            walks.push(walk);
        }
        walks
    }

    /// A new test that ends with `stop`; or, if that is too long, with the nearest edge that does as much.
    fn begin(&mut self, stop: usize) -> Vec<usize> {
        let (way, goals) = (self.way_to(self.tour_edges[stop].from), self.tour_edges[stop].goals.clone());
        let does_as_much = |_, tour_edge: &TourEdge| goals.iter().all(|goal| tour_edge.goals.contains(goal));
        let nearer = (way.len() >= self.longest).then(|| self.nearest(0, way.len(), does_as_much));
        nearer.flatten().unwrap_or_else(|| [way, vec![stop]].concat())
    }
}
