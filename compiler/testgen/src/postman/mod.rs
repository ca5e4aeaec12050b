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
struct Street {
    from: usize,
    to: usize,
    edge: Edge,
    goals: Vec<usize>,
}

/// Tests, each as its streets.
type Walks = Vec<Vec<usize>>;

pub struct Postman {
    /// The edges, less those that do nothing that another between the same states does not.
    streets: Vec<Street>,
    out: Vec<Vec<usize>>,
    /// For each state, the length of a shortest way from before the start and its last street.
    access: Vec<(usize, usize)>,
    /// For each goal, how many streets meet it.
    ways: Vec<usize>,
    /// How many edges a test should have at most.
    longest: usize,
    work: usize,
}

impl Postman {
    /// A postman for the first `goals` targets of the graph's prover.
    pub fn new(graph: &Graph<'_>, goals: usize, longest: usize) -> Postman {
        let states = graph.states() as usize;
        let (mut streets, mut out, mut ways) = (Vec::new(), vec![Vec::new(); states], vec![0; goals]);
        let mut access = vec![(0, 0); states];
        for from in 0..states {
            let mut seen = FxHashSet::default();
            for &edge in graph.edges(from as u32) {
                let (to, goals) = (edge.to as usize, Vec::from_iter(graph.targets(edge)));
                if (to != from || !goals.is_empty()) && seen.insert((to, goals.clone())) {
                    if access[to].0 == 0 {
                        access[to] = (access[from].0 + 1, streets.len());
                    }
                    goals.iter().for_each(|&goal| ways[goal] += 1);
                    out[from].push(streets.len());
                    streets.push(Street { from, to, edge, goals });
                }
            }
        }
        Postman { streets, out, access, ways, longest, work: 0 }
    }

    /// Whether no goal has a choice of edges.
    pub fn is_exact(&self) -> bool {
        self.ways.iter().all(|&ways| ways <= 1)
    }

    /// Whether a tour is soon found. A greedy walk may search the whole graph for each goal.
    pub fn is_quick(&self) -> bool {
        self.is_exact() || self.ways.len() * self.streets.len() <= 25 * WORK
    }

    /// Paths from before the start that together meet every goal that can be met.
    pub fn tour(&mut self, limits: &Limits) -> Result<Vec<Vec<Edge>>, Doubt> {
        let (mut rng, mut best) = (Rng::with_seed(0), None::<Walks>);
        let size = |walks: &Walks| (walks.iter().map(Vec::len).sum::<usize>(), walks.len());
        for _ in 0..ATTEMPTS {
            let proposal =
                if self.is_exact() { (0..self.streets.len()).collect() } else { self.wander(&mut rng) };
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
        let edges = |walk: Vec<usize>| walk.into_iter().map(|street| self.streets[street].edge).collect();
        Ok(best.into_iter().flatten().map(edges).collect())
    }

    /// Those of `streets` that meet a goal which no earlier one does.
    fn needed(&self, mut streets: Vec<usize>) -> Vec<usize> {
        let mut met = vec![false; self.ways.len()];
        streets.retain(|&street| self.meet(street, &mut met));
        streets
    }

    /// Marks the goals of a street, and says whether one was new.
    fn meet(&self, street: usize, met: &mut [bool]) -> bool {
        self.streets[street].goals.iter().filter(|&&goal| !std::mem::replace(&mut met[goal], true)).count()
            > 0
    }

    /// A shortest path of at most `most` streets from `state` whose last is `wanted`.
    fn nearest(
        &mut self,
        state: usize,
        most: usize,
        wanted: impl Fn(usize, &Street) -> bool,
    ) -> Option<Vec<usize>> {
        // Each entry is a state, its distance, and the entry and street that lead to it.
        let (mut queue, mut seen, mut at) = (vec![(state, 0, 0, 0)], FxHashSet::from_iter([state]), 0);
        while let Some(&(here, distance, ..)) = queue.get(at).filter(|entry| entry.1 < most) {
            self.work += self.out[here].len();
            for &street in &self.out[here] {
                if wanted(street, &self.streets[street]) {
                    let mut path = vec![street];
                    while at > 0 {
                        path.push(queue[at].3);
                        at = queue[at].2;
                    }
                    path.reverse();
                    return Some(path);
                }
                if seen.insert(self.streets[street].to) {
                    queue.push((self.streets[street].to, distance + 1, at, street));
                }
            }
            at += 1;
        }
        None
    }

    /// Goes to the nearest open goal again and again, breaking ties by chance.
    fn wander(&mut self, rng: &mut Rng) -> Vec<usize> {
        self.out.iter_mut().for_each(|streets| rng.shuffle(streets));
        let (mut met, mut walk, mut state) = (vec![false; self.ways.len()], Vec::new(), 0);
        loop {
            match self.nearest(state, usize::MAX, |_, street| street.goals.iter().any(|&goal| !met[goal])) {
                Some(path) => {
                    for street in path {
                        self.meet(street, &mut met);
                        state = self.streets[street].to;
                        walk.push(street);
                    }
                }
                None if state == 0 => return walk,
                None => state = 0,
            }
        }
    }

    /// The streets of a shortest set of circuits that holds `stops` and a start, circuit after circuit.
    fn circuit(&mut self, stops: &[usize], rng: &mut Rng, limits: &Limits) -> Result<Vec<usize>, Doubt> {
        let (states, streets) = (self.out.len(), &self.streets);
        let steps = streets.iter().map(|street| flow::Arc { from: street.from, to: street.to, cost: 1 });
        let arcs = Vec::from_iter(steps.chain((1..states).map(|from| flow::Arc { from, to: 0, cost: 0 })));
        let mut required = stops.to_vec();
        if let Some(&first) = stops.first().filter(|_| stops.iter().all(|&stop| streets[stop].from != 0)) {
            required.push(self.way_to(streets[first].from)[0]);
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
                    None => order.extend(trail.pop().filter(|&arc| arc < streets.len())),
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
            state = self.streets[self.access[state].1].from;
        }
        way.reverse();
        way
    }

    /// Tests that take `stops` in order, each by the shorter of going on and beginning anew.
    fn link(&mut self, stops: &[usize]) -> Walks {
        let (mut walks, mut met) = (Walks::new(), vec![false; self.ways.len()]);
        for &stop in stops {
            if self.streets[stop].goals.iter().all(|&goal| met[goal]) {
                continue;
            }
            let from = self.streets[stop].from;
            let onward = walks.last().and_then(|walk| {
                let most = self.longest.saturating_sub(walk.len()).min(self.access[from].0 + 1);
                self.nearest(self.streets[*walk.last()?].to, most, |street, _| street == stop)
            });
            let mut walk = if onward.is_some() { walks.pop().unwrap_or_default() } else { Vec::new() };
            for street in onward.unwrap_or_else(|| self.begin(stop)) {
                self.meet(street, &mut met);
                walk.push(street);
            }
            walks.push(walk);
        }
        walks
    }

    /// A new test that ends with `stop`; or, if that is too long, with the nearest street that does as much.
    fn begin(&mut self, stop: usize) -> Vec<usize> {
        let (way, goals) = (self.way_to(self.streets[stop].from), self.streets[stop].goals.clone());
        let does_as_much = |_, street: &Street| goals.iter().all(|goal| street.goals.contains(goal));
        let nearer = (way.len() >= self.longest).then(|| self.nearest(0, way.len(), does_as_much));
        nearer.flatten().unwrap_or_else(|| [way, vec![stop]].concat())
    }
}
