//! A system's steps in a row, as one formula.

use std::sync::Arc;

use super::Conditions;
use super::gates::{Gates, Image, Wire};
use super::sat::Solver;
use super::system::{Run, System};
use crate::Limits;

/// One copy of the step.
struct Frame {
    inputs: Vec<Wire>,
    /// Where all steps before it settle, and it meets each target.
    bad: Vec<Wire>,
}

pub struct Unrolling {
    gates: Gates,
    solver: Solver,
    /// Where it begins in each root; nothing if it begins anywhere.
    roots: Vec<Wire>,
    frames: Vec<Frame>,
    /// The state after the last frame, and where all frames settle.
    state: Vec<Wire>,
    settles: Wire,
    /// What the frames that are yet to be made take to be true of the states that they begin in.
    pub lemmas: Vec<Arc<Conditions>>,
}

impl Unrolling {
    fn new(gates: Gates, roots: Vec<Wire>, state: Vec<Wire>, limits: &Limits) -> Self {
        Unrolling {
            gates,
            solver: Solver::new(limits),
            roots,
            frames: Vec::new(),
            state,
            settles: Wire::TRUE,
            lemmas: Vec::new(),
        }
    }

    /// The runs from the roots. What the first steps cannot change is folded away.
    pub fn from_roots(system: &System<'_>, limits: &Limits) -> Self {
        Unrolling::from_states(&Vec::from_iter(system.roots.iter().map(|root| root.state.clone())), limits)
    }

    /// The runs from `states`, of which there is at least one.
    pub fn from_states(states: &[Vec<bool>], limits: &Limits) -> Self {
        let mut gates = Gates::default();
        let mut roots = Vec::new();
        let mut others = Wire::TRUE;
        for left in (0..states.len()).rev() {
            let picked = if left == 0 { Wire::TRUE } else { gates.input() };
            roots.push(gates.and(others, picked));
            others = gates.and(others, !picked);
        }
        let bit = |latch: usize| {
            let values = states.iter().zip(&roots).rev();
            let last = states.last().is_some_and(|state| state[latch]);
            values.fold(last.into(), |other, (state, &picked)| gates.ite(picked, state[latch].into(), other))
        };
        let state = (0..states[0].len()).map(bit).collect();
        Unrolling::new(gates, roots, state, limits)
    }

    /// The runs from any state of which the system's facts are true.
    pub fn from_anywhere(system: &System<'_>, limits: &Limits) -> Self {
        let mut gates = Gates::default();
        let state = gates.inputs(system.next.len());
        Unrolling::new(gates, Vec::new(), state, limits)
    }

    pub fn work(&self) -> u64 {
        self.gates.work + self.solver.work()
    }

    pub fn bytes(&self) -> usize {
        self.gates.bytes() + self.solver.bytes()
    }

    /// Where the step after so many others meets `target`.
    pub fn bad(&mut self, system: &System<'_>, depth: usize, target: usize) -> Wire {
        while self.frames.len() <= depth {
            let inputs = self.gates.inputs(system.inputs);
            let bind = |_: &mut Gates, _: &Image, node: usize| {
                inputs.get(node - 1).copied().unwrap_or_else(|| self.state[node - 1 - inputs.len()])
            };
            let image = self.gates.import(&system.gates, |_| true, bind);
            let facts = system.facts.iter().map(|&fact| image.of(fact)).filter(|_| self.roots.is_empty());
            let lemmas = self.lemmas.iter().flat_map(|it| it.about(system, &mut self.gates, &self.state));
            let known = Vec::from_iter(facts.chain(lemmas));
            let before = self.gates.all(known.into_iter().chain([self.settles]));
            let bad = system.bad.iter().map(|&bad| self.gates.and(before, image.of(bad))).collect();
            self.settles = self.gates.and(before, image.of(system.settles));
            self.state = system.next.iter().map(|&next| image.of(next)).collect();
            self.frames.push(Frame { inputs, bad });
        }
        self.frames[depth].bad[target]
    }

    /// Where one of `wires` is true. A solution then says which.
    pub fn any(&mut self, wires: &[Wire]) -> Wire {
        wires.iter().for_each(|&wire| _ = self.solver.literal(&self.gates, wire));
        self.gates.any(wires.iter().copied())
    }

    /// Whether all of `wires` can be true; nothing if that is not known by the time that its work is `until`.
    pub fn solve(&mut self, wires: &[Wire], until: u64) -> Option<bool> {
        if wires.contains(&Wire::FALSE) {
            return Some(false);
        }
        let literals = Vec::from_iter(wires.iter().map(|&wire| self.solver.literal(&self.gates, wire)));
        self.solver.solve(&literals, until.saturating_sub(self.work()))
    }

    /// Whether the last solution makes `wire` true.
    pub fn holds(&self, wire: Wire) -> bool {
        self.solver.value(wire)
    }

    /// The run of the last solution, up to the step after `depth` others.
    pub fn run(&self, depth: usize) -> Run {
        let inputs = |frame: &Frame| frame.inputs.iter().map(|&wire| self.solver.value(wire)).collect();
        // An input that had no part in the solution is false, and that picks a later root.
        let is_picked = |&root: &Wire| self.gates.holds(root, &|input| self.solver.value(input));
        Run {
            root: self.roots.iter().position(is_picked).unwrap_or(0),
            steps: self.frames[..=depth].iter().map(inputs).collect(),
        }
    }
}
