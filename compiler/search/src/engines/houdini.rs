//! Facts about the states of a model, guessed from simulation and then proved (Flanagan and Leino, 2001).
//!
//! Each pair of simple conditions that no known state has together is a guess. The solver looks for a step from a
//! state that fits all guesses to one that does not; the guesses that it breaks go, with those that random runs
//! break from there. What is left when there is no such step is true of every reachable state.

use fastrand::Rng;
use rustc_hash::FxHashMap;

use super::simulation::Stimuli;
use crate::Limits;
use crate::circuit::{Conditions, Lanes, Solver, System};

/// The work after which it gives up, and the number of conditions beyond which it does not begin.
const MAX_WORK: u64 = 120_000_000;
const MAX_CONDITIONS: usize = 1200;

/// How many random moves follow each step that the solver finds.
const ONWARD: usize = 12;

struct Guesses {
    /// Each is followed by its opposite.
    conditions: Conditions,
    /// The pairs of those that no state has had together. One that is paired with itself has never been true.
    pairs: Vec<[usize; 2]>,
}

impl Guesses {
    fn new(system: &System<'_>, known: &[Vec<Lanes>]) -> Option<Guesses> {
        let (mut conditions, cells) = system.circuit.conditions(known);
        conditions.wires = conditions.wires.iter().flat_map(|&wire| [wire, !wire]).collect();
        let count = Some(conditions.wires.len()).filter(|&count| count <= MAX_CONDITIONS)?;
        // How the conditions of one cell go together is for its bits to say.
        let pairs = (0..count).flat_map(|a| (0..=a).map(move |b| [a, b]));
        Some(Guesses {
            conditions,
            pairs: pairs.filter(|&[a, b]| a == b || cells[a / 2] != cells[b / 2]).collect(),
        })
    }

    /// Drops the guesses that some of `states` break.
    fn see(&mut self, states: &[Lanes]) {
        let holds = self.conditions.lanes(states);
        self.pairs.retain(|&[a, b]| holds[a] & holds[b] == 0);
    }

    /// The pairs that do not follow from a condition that is never true.
    fn needed(&self) -> Vec<[usize; 2]> {
        let mut is_never = vec![false; self.conditions.wires.len()];
        self.pairs.iter().filter(|[a, b]| a == b).for_each(|&[a, _]| is_never[a] = true);
        self.pairs.iter().copied().filter(|&[a, b]| a == b || !is_never[a] && !is_never[b]).collect()
    }

    fn into_lemmas(self) -> Conditions {
        let (needed, Conditions { mut gates, wires }) = (self.needed(), self.conditions);
        let wires = needed.into_iter().map(|[a, b]| !gates.and(wires[a], wires[b])).collect();
        Conditions { gates, wires }
    }
}

/// What is true of every state that `system`, which has a latch for each bit, comes to from its roots; nothing if that
/// is too much work. `known` are words of such states.
pub fn lemmas(
    system: &System<'_>,
    stimuli: &Stimuli,
    known: &[Vec<Lanes>],
    limits: &Limits,
) -> Option<Conditions> {
    let mut guesses = Guesses::new(system, known)?;
    let everywhere = |bits: &[bool]| Vec::from_iter(bits.iter().map(|&bit| Lanes::from(bit).wrapping_neg()));
    system.roots.iter().for_each(|root| guesses.see(&everywhere(&root.state)));
    known.iter().for_each(|states| guesses.see(states));

    let (mut gates, mut solver, rng) = (system.gates.clone(), Solver::new(limits), &mut Rng::with_seed(0));
    system.facts.iter().chain([&system.settles]).for_each(|&fact| solver.assert(&gates, fact));
    let now = Vec::from_iter((0..system.next.len()).map(|latch| system.latch(latch)));
    let [before, after] = [&now, &system.next].map(|state| {
        let wires = guesses.conditions.at(&mut gates, state);
        Vec::from_iter(wires.into_iter().map(|wire| solver.literal(&gates, wire)))
    });
    system.next.iter().for_each(|&wire| _ = solver.literal(&gates, wire));
    let (mut values, mut breaks, mut work) = (vec![0; system.gates.len()], FxHashMap::default(), 0);
    loop {
        let (needed, round) = (guesses.needed(), solver.fresh());
        let mut any = vec![!round];
        for &[a, b] in &needed {
            solver.add([!round, !before[a], !before[b]]);
            any.push(*breaks.entry([a, b]).or_insert_with(|| solver.implying([after[a], after[b]])));
        }
        solver.add(any);
        work += (4 * needed.len() + ONWARD * (values.len() + guesses.pairs.len()) / 14) as u64;
        if !solver.solve(&[round], MAX_WORK.checked_sub(work + solver.work())?)? {
            return Some(guesses.into_lemmas());
        }
        let next = everywhere(&Vec::from_iter(system.next.iter().map(|&wire| solver.value(wire))));
        solver.add([!round]);
        values[system.latches()].copy_from_slice(&next);
        for _ in 0..ONWARD {
            guesses.see(&values[system.latches()]);
            values[1..=system.inputs].copy_from_slice(stimuli.set(Stimuli::pick(rng, false)));
            system.evaluate(&mut values);
            let settles = system.settles.read(&values);
            system.clock(&mut values, settles);
        }
    }
}
