//! Cheap ways to add evidence: which test to lengthen, and with which word.
//!
//! Nothing here bears on the guarantee. Any choices give a complete suite, and good ones a short suite.

use fastrand::Rng;
use faultweave_search::Limits;

use super::catalogue::{Catalogue, States};
use super::evidence::{Evidence, NodeId};
use super::machine::{Comparison, Label, Machine, State, UNSTARTED, Word};
use super::refusal::{Refusal, check_size};
use super::separators::Separators;

/// How many words are weighed in full for each choice, and how many arcs for the next to confirm.
const SHORTLIST: usize = 10;
const WINDOW: usize = 1024;

/// The weights of the choices, in steps. Which are best depends on the machine.
#[derive(Clone, Copy)]
pub struct Weights {
    /// The share of a state's access word that a test is worth for ending in that state.
    end_state_gain: f32,
    /// The cost of a step that a rival must make too. It may serve again later.
    rival_cost: f32,
    /// The gain of passing an arc that is not confirmed, whose own check then overlaps this one.
    overlap: f32,
    /// The gain of ending in a state that has arcs left to confirm.
    landing: f32,
    /// The gain of turning next to an arc under which a test ends.
    momentum: f32,
    /// The cost of turning to an arc for each step to its source, and of one that leads to a dead end.
    depth: f32,
    finality: f32,
    noise: f32,
}

impl Default for Weights {
    fn default() -> Weights {
        Weights {
            end_state_gain: 0.2,
            rival_cost: 0.6,
            overlap: 0.3,
            landing: 0.5,
            momentum: 1.0,
            depth: 0.1,
            finality: 1.0,
            noise: 0.1,
        }
    }
}

impl Weights {
    /// These weights, some of them drawn afresh.
    pub fn varied(mut self, rng: &mut Rng) -> Weights {
        let ranges = [
            (&mut self.end_state_gain, 0.0, 1.0),
            (&mut self.rival_cost, 0.0, 1.5),
            (&mut self.overlap, -0.7, 1.0),
            (&mut self.landing, 0.0, 2.0),
            (&mut self.momentum, -1.0, 4.0),
            (&mut self.depth, -1.0, 1.5),
            (&mut self.finality, -4.0, 6.0),
            (&mut self.noise, 0.0, 0.8),
        ];
        for (weight, least, most) in ranges {
            if rng.u8(..3) == 0 {
                *weight = least + (most - least) * rng.f32();
            }
        }
        self
    }
}

/// What all attempts at one suite share.
pub struct Problem<'a> {
    pub separators: &'a Separators<'a>,
    pub catalogue: Catalogue,
    /// How many steps a test should have at most, counting its start.
    pub longest: usize,
    pub limits: &'a Limits,
}

/// A way to a node: the test to lengthen, if any, and the word to add.
struct Route {
    cost: f32,
    end: Option<(NodeId, usize)>,
    word: Word,
}

/// One attempt at a suite.
pub struct Planner<'a> {
    pub problem: &'a Problem<'a>,
    pub machine: &'a Machine,
    pub evidence: Evidence<'a>,
    /// About how many pairs of steps it has compared.
    pub work: usize,
    weights: Weights,
    rng: Rng,
    /// The arcs that are not confirmed, the nearest to the start last; and how many leave each state.
    open: Vec<(State, Label)>,
    open_from: Vec<usize>,
    /// Whether no arc leads out of each state.
    dead_end: Vec<bool>,
}

impl<'a> Planner<'a> {
    pub fn new(problem: &'a Problem<'a>, weights: Weights, rng: Rng) -> Self {
        let machine = problem.separators.machine;
        let evidence = Evidence::new(machine);
        let rows = || machine.arcs.iter().enumerate();
        let mut open =
            Vec::from_iter(rows().flat_map(|(at, arcs)| arcs.iter().map(move |arc| (at, arc.label))));
        open.retain(|&(state, label)| !evidence.is_confirmed(state, label));
        open.reverse();
        let mut open_from = vec![0; machine.size()];
        open.iter().for_each(|&(state, _)| open_from[state] += 1);
        let dead_end = rows().map(|(state, arcs)| arcs.iter().all(|arc| arc.to == state)).collect();
        Planner { problem, machine, evidence, work: 0, weights, rng, open, open_from, dead_end }
    }

    /// What it is worth that a test ends in `state`.
    fn worth(&self, state: State) -> f32 {
        if self.dead_end[state] {
            0.0
        } else {
            self.weights.end_state_gain * self.machine.access[state].len() as f32
        }
    }

    /// A test that ends at `node` and has room for `more` steps.
    fn end(&self, node: NodeId, more: usize) -> Option<(NodeId, usize)> {
        let has_room = |&&test: &&usize| self.evidence.tests[test].len() + more <= self.problem.longest;
        self.evidence.nodes[node].ends.iter().rev().find(has_room).map(|&test| (node, test))
    }

    /// The cheapest way to `node` that leaves room for `more` steps. It uses only confirmed arcs on its way
    /// to the settled node above, or it would prove nothing about that.
    fn route(&mut self, node: NodeId, more: usize) -> Route {
        let (state, below) = self.evidence.place(node);
        let access = &self.machine.access[state];
        let (mut cost, mut best) = (access.len() as f32, None);
        // Each entry is a state, its distance, and the entry and label that lead on from it.
        let (mut queue, mut seen) = (vec![(state, 0, 0, 0)], vec![false; self.machine.size()]);
        let mut at = 0;
        while let Some(&(here, distance, ..)) = queue.get(at).filter(|entry| (entry.1 as f32) < cost) {
            let price = distance as f32 + self.worth(here);
            if let Some(end) = self.end(here, distance + below.len() + more).filter(|_| price < cost) {
                (cost, best) = (price, Some((end, at)));
            }
            if ((distance + 1) as f32) < cost {
                for &(source, label) in &self.evidence.sources[here] {
                    if !std::mem::replace(&mut seen[source], true) {
                        queue.push((source, distance + 1, at, label));
                    }
                }
            }
            at += 1;
        }
        self.work += 4 * queue.len() + 20;
        let mut word = if best.is_some() { Word::new() } else { access.clone() };
        let mut at = best.map_or(0, |best| best.1);
        while at > 0 {
            word.push(queue[at].3);
            at = queue[at].2;
        }
        word.extend(&below);
        let fresh = Route { cost: cost + below.len() as f32, end: best.map(|best| best.0), word };
        self.shortcut(state, &below, more).filter(|route| route.cost <= fresh.cost).unwrap_or(fresh)
    }

    /// The way along `word` for the test that has come farthest along it from `node`.
    fn shortcut(&self, mut node: NodeId, word: &[Label], more: usize) -> Option<Route> {
        let mut best = None;
        for (at, &label) in word.iter().enumerate() {
            let Some(child) = self.evidence.child(node, label) else { break };
            node = child;
            best = self.end(node, word.len() - at - 1 + more).map(|end| (end, at + 1)).or(best);
        }
        let (end, done) = best?;
        let cost = (word.len() - done) as f32 + self.worth(self.evidence.nodes[end.0].state);
        Some(Route { cost, end: Some(end), word: word[done..].to_vec() })
    }

    /// Makes the outputs of `word` from `node` known, and gives the node that it leads to.
    pub fn run(&mut self, mut node: NodeId, mut word: &[Label]) -> Result<NodeId, Refusal> {
        if let Some(known) = self.evidence.find(node, word) {
            return Ok(known);
        }
        while let Some(next) = self.evidence.child(node, word[0]) {
            (node, word) = (next, &word[1..]);
        }
        let route = self.route(node, word.len());
        check_size(self.evidence.steps, self.problem.limits)?;
        Ok(self.evidence.extend(route.end, &[&route.word, word].concat()))
    }

    /// Makes `node` apart from each of `rivals`, whose states must differ from its own.
    pub fn separate(&mut self, node: NodeId, mut rivals: Vec<NodeId>) -> Result<(), Refusal> {
        let state = self.evidence.nodes[node].state;
        let mut scratch = Vec::new();
        let mut last = None;
        loop {
            let before = rivals.len();
            self.work += 4 * before;
            rivals.retain(|&rival| !self.evidence.are_apart(node, rival, &mut scratch));
            if rivals.is_empty() {
                return Ok(());
            }
            // Rivals are made to run a word only if it tells none of them for free.
            match last.take().filter(|_| rivals.len() == before) {
                None => {
                    let word: Word = self.choose(node, &rivals);
                    self.run(node, &word)?;
                    last = Some(word);
                }
                Some(word) => {
                    for &rival in &rivals {
                        let steps = self.machine.split(state, self.evidence.nodes[rival].state, &word);
                        self.run(rival, &word[..steps.unwrap_or(0)])?;
                    }
                }
            }
        }
    }

    /// The word that promises to tell `node` from `rivals` in the fewest steps. It tells at least one.
    fn choose(&mut self, node: NodeId, rivals: &[NodeId]) -> Word {
        let (Problem { separators, catalogue, .. }, machine) = (self.problem, self.machine);
        let state = self.evidence.nodes[node].state;
        let others = Vec::from_iter(rivals.iter().map(|&rival| self.evidence.nodes[rival].state));
        let all = States::new(machine.size(), others.iter().copied());
        let visit = self.route(node, 1).cost;
        let revisit = self.revisit(node);
        let rest = |left: States| {
            let (words, steps) = catalogue.estimate(state, left);
            words as f32 * revisit + steps as f32
        };

        let useful = catalogue.entries[state].iter().filter(|entry| entry.tells.common(&all) > 0);
        let mut ranked = Vec::from_iter(useful.map(|entry| {
            (entry.word.len() as f32 + rest(all.without(&entry.tells)) + self.rng.f32(), &entry.word)
        }));
        self.work += 12 * ranked.len();
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        let shortlist = (1000 / rivals.len()).clamp(2, SHORTLIST);
        let mut words = Vec::from_iter(ranked.into_iter().take(shortlist).map(|(_, word)| word.clone()));
        words.push(separators.shortest(state, others[0]));
        words.extend(self.continuations(node, &others));

        let mut best = (f32::INFINITY, Word::new());
        for mut word in words {
            self.work += rivals.len() * (1 + word.len()) + 20;
            let mut needed = 0;
            let mut left = Vec::new();
            let mut rival_cost = 0.0;
            for (&rival, &other) in rivals.iter().zip(&others) {
                let Some(steps) = machine.split(state, other, &word) else {
                    left.push(other);
                    continue;
                };
                needed = needed.max(steps);
                if self.evidence.find(rival, &word[..steps]).is_none() {
                    rival_cost += self.weights.rival_cost * (steps + 2) as f32;
                }
            }
            if needed == 0 {
                continue;
            }
            word.truncate(needed);
            let mut cost =
                rival_cost + rest(States::new(machine.size(), left)) + self.weights.noise * self.rng.f32();
            if self.evidence.find(node, &word).is_none() {
                let direct = visit + word.len() as f32;
                cost += self.shortcut(node, &word, 0).map_or(direct, |route| route.cost.min(direct));
                cost -= self.gain(state, &word);
            }
            if cost < best.0 {
                best = (cost, word);
            }
        }
        best.1
    }

    /// About what it costs to come to `node` once more.
    fn revisit(&self, node: NodeId) -> f32 {
        let (state, below) = self.evidence.place(node);
        below.len() as f32 + 0.7 * self.machine.access[state].len() as f32
    }

    /// What running `word` from `state` does for later checks.
    fn gain(&self, state: State, word: &[Label]) -> f32 {
        let sources = [state].into_iter().chain(self.machine.walk(state, word));
        let fresh = sources.zip(word).filter(|&(source, &label)| !self.evidence.is_confirmed(source, label));
        let end = self.machine.after(state, word);
        let landing = if self.open_from[end] > 0 { self.weights.landing } else { 0.0 };
        self.weights.overlap * fresh.count().min(3) as f32 + landing + self.worth(end)
    }

    /// Words that go on from where tests end under `node`, to tell it from the `others` still alike there.
    fn continuations(&mut self, node: NodeId, others: &[State]) -> Vec<Word> {
        let state = self.evidence.nodes[node].state;
        let depth = self.evidence.place(node).1.len();
        let mut words = Vec::new();
        for end in self.evidence.ends_below(node).filter(|&end| end != node).take(4) {
            let done = &self.evidence.place(end).1[depth..];
            let here = self.evidence.nodes[end].state;
            let alike = others.iter().filter_map(|&other| match self.machine.compare(state, other, done) {
                Comparison::Alike(other) => Some(other),
                _ => None,
            });
            let alike = States::new(self.machine.size(), alike);
            let entries = self.problem.catalogue.entries[here].iter();
            let mut ranked = Vec::from_iter(entries.map(|entry| (entry.tells.common(&alike), &entry.word)));
            self.work += 2 * ranked.len() + others.len();
            ranked.retain(|&(told, _)| told > 0);
            ranked.sort_by_key(|&(told, _)| std::cmp::Reverse(told));
            words.extend(ranked.into_iter().take(4).map(|(_, more)| [done, more].concat()));
        }
        words
    }

    /// The arc to confirm next: one that some test is at, or near.
    pub fn next_arc(&mut self) -> Option<(State, Label)> {
        let evidence = &self.evidence;
        let mut distance = Vec::from_iter(self.machine.access.iter().map(Vec::len));
        let mut queue = Vec::from_iter(self.machine.states().filter(|&state| self.end(state, 2).is_some()));
        queue.iter().for_each(|&state| distance[state] = 0);
        distance[UNSTARTED] = 0;
        let mut at = 0;
        while let Some(&state) = queue.get(at) {
            for &target in &evidence.targets[state] {
                if distance[state] + 1 < distance[target] {
                    distance[target] = distance[state] + 1;
                    queue.push(target);
                }
            }
            at += 1;
        }
        let first = self.open.len().saturating_sub(WINDOW);
        self.work += 2 * (self.open.len() - first + distance.len());
        let Weights { momentum, depth, finality, noise, .. } = self.weights;
        let costs = self.open.iter().enumerate().skip(first).map(|(at, &(state, label))| {
            let waits =
                evidence.child(state, label).is_some_and(|it| evidence.ends_below(it).next().is_some());
            let is_final = self.dead_end[self.machine.after(state, &[label])] && !self.dead_end[state];
            let cost = if waits { -momentum } else { distance[state] as f32 }
                + depth * self.machine.access[state].len() as f32
                + if is_final { finality } else { 0.0 };
            (cost + noise * self.rng.f32(), at)
        });
        let (state, label) = self.open.remove(costs.min_by(|a, b| a.0.total_cmp(&b.0))?.1);
        self.open_from[state] -= 1;
        Some((state, label))
    }
}
