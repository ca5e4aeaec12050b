//! Facts about the states of a system, guessed from simulation and then proved (Flanagan and Leino, 2001).
//!
//! Each pair of simple conditions that no known state has together is a guess. The solver looks for a step from a
//! state that fits all guesses to one that does not; the guesses that it breaks go, with those that random runs
//! break from there. What is left when there is no such step is true of every reachable state, and a target that no
//! step from such a state meets is unreachable. It finds no runs.

use std::sync::Arc;

use fastrand::Rng;
use rustc_hash::FxHashMap;

use super::simulation::Stimuli;
use super::{Engine, Findings, Method, Proof, Turn};
use crate::circuit::{Conditions, Gates, Guesses, Lanes, Literal, Solver, System, everywhere};
use crate::{Doubt, Limits};

/// The work after which it gives up.
const MAX_WORK: u64 = 120_000_000;

/// How many random moves follow each step that the solver finds.
const ONWARD: usize = 12;

pub struct Houdini<'a> {
    system: Arc<System<'a>>,
    stimuli: Arc<Stimuli>,
    guesses: Guesses,
    gates: Gates,
    solver: Solver,
    /// Each condition before and after a step, and for a pair that both hold after it.
    before: Vec<Literal>,
    after: Vec<Literal>,
    breaks: FxHashMap<[usize; 2], Literal>,
    /// What makes the state before a step fit the present guesses, and what makes the step break one.
    round: Option<[Literal; 2]>,
    is_inductive: bool,
    /// The targets that the lemmas do not rule out.
    failed: Vec<usize>,
    rng: Rng,
    work: u64,
}

impl<'a> Houdini<'a> {
    /// `system` has a latch for each bit that `guesses` are about.
    pub fn new(
        system: Arc<System<'a>>,
        stimuli: Arc<Stimuli>,
        mut guesses: Guesses,
        limits: &Limits,
    ) -> Self {
        let work = 8 * guesses.conditions().wires.len().pow(2) as u64 / 64;
        system
            .roots
            .iter()
            .for_each(|root| guesses.see(&system.spread(&everywhere(&root.state), guesses.bits)));
        let (mut gates, mut solver) = (system.gates.clone(), Solver::new(limits));
        system.facts.iter().for_each(|&fact| solver.assert(&gates, fact));
        let now = Vec::from_iter((0..system.next.len()).map(|latch| system.latch(latch)));
        let [before, after] = [&now, &system.next].map(|latches| {
            let wires = guesses.conditions().at(&mut gates, &system.spread(latches, guesses.bits));
            Vec::from_iter(wires.into_iter().map(|wire| solver.literal(&gates, wire)))
        });
        system.next.iter().for_each(|&wire| _ = solver.literal(&gates, wire));
        let rng = Rng::with_seed(0);
        Houdini {
            system,
            stimuli,
            guesses,
            gates,
            solver,
            before,
            after,
            breaks: Default::default(),
            round: Default::default(),
            is_inductive: Default::default(),
            failed: Default::default(),
            rng,
            work,
        }
    }

    /// What is true of every state that a run comes to; nothing if that is too much work.
    pub fn lemmas(mut self) -> Option<Conditions> {
        while !self.is_inductive {
            self.weaken(MAX_WORK.checked_sub(self.work())?)?;
        }
        Some(self.guesses.into_lemmas())
    }

    fn begin_round(&mut self) -> [Literal; 2] {
        let Houdini { solver, before, after, .. } = self;
        let needed = self.guesses.needed();
        let fits = solver.fresh();
        let breaks_one = solver.fresh();
        let mut any = vec![!breaks_one];
        for &[a, b] in &needed {
            solver.add([!fits, !before[a], !before[b]]);
            any.push(*self.breaks.entry([a, b]).or_insert_with(|| solver.implying([after[a], after[b]])));
        }
        solver.add(any);
        // Where there is only one target, a run is of no interest once it has met that.
        let misses = if let [bad] = self.system.bad[..] { Some(!bad) } else { None };
        for wire in misses.into_iter().chain([self.system.settles]) {
            let holds = solver.literal(&self.gates, wire);
            solver.add([!breaks_one, holds]);
        }
        self.work += 4 * needed.len() as u64;
        [fits, breaks_one]
    }

    /// Drops some guesses, or finds that no step breaks any; nothing if about `work` does not tell.
    fn weaken(&mut self, work: u64) -> Option<()> {
        let round = self.round.unwrap_or_else(|| self.begin_round());
        self.round = Some(round);
        self.is_inductive = !self.solver.solve(&round, work)?;
        if self.is_inductive {
            return Some(());
        }
        let (system, mut values) = (&self.system, vec![0; self.system.gates.len()]);
        let next = Vec::from_iter(system.next.iter().map(|&wire| self.solver.value(wire)));
        values[system.latches()].copy_from_slice(&everywhere(&next));
        self.round.take().into_iter().flatten().for_each(|literal| self.solver.add([!literal]));
        for _ in 0..ONWARD {
            self.guesses.see(&system.spread(&values[system.latches()], self.guesses.bits));
            values[1..=system.inputs].copy_from_slice(self.stimuli.set(Stimuli::pick(&mut self.rng, false)));
            system.evaluate(&mut values);
            let meets: Lanes = if let [bad] = system.bad[..] { bad.read(&values) } else { 0 };
            let moves = system.settles.read(&values) & !meets;
            system.clock(&mut values, moves);
        }
        self.work += (ONWARD * (values.len() + self.guesses.len()) / 14) as u64;
        Some(())
    }
}

impl Engine for Houdini<'_> {
    fn advance(&mut self, wanted: &[usize], turn: Turn) -> Result<Findings, Doubt> {
        turn.allows(self.bytes())?;
        let work = turn.until.saturating_sub(self.work());
        let open = wanted.iter().copied().find(|target| !self.failed.contains(target));
        let target = open.filter(|_| self.work() < MAX_WORK).ok_or(Doubt::Budget)?;
        let Some([fits, _]) = self.round.filter(|_| self.is_inductive) else {
            self.weaken(work);
            return Ok(Vec::new());
        };
        let bad = self.solver.literal(&self.gates, self.system.bad[target]);
        let is_met = self.solver.solve(&[fits, bad], work);
        self.failed.extend((is_met == Some(true)).then_some(target));
        Ok(Vec::from_iter((is_met == Some(false)).then(|| (target, Proof::by(Method::Houdini)))))
    }

    fn work(&self) -> u64 {
        self.work + self.solver.work()
    }

    fn bytes(&self) -> usize {
        self.solver.bytes() + 16 * self.guesses.len()
    }
}
