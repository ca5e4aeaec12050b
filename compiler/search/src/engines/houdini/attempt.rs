//! Dropping guesses until those that are left are inductive together.
//!
//! The solver looks for a step from a state that fits all guesses to one that does not. The guesses that it breaks go,
//! with those that random runs break from there. Where the solver takes too long, the guesses are asked about in
//! halves, and one that takes too long by itself goes as well.

use std::sync::Arc;

use fastrand::Rng;
use rustc_hash::FxHashMap;

use crate::Limits;
use crate::circuit::{Case, Conditions, Gates, Guesses, Lanes, Literal, Solver, System, Wire, everywhere};
use crate::engines::simulation::Stimuli;

/// How many random moves follow each step that the solver finds.
const ONWARD: usize = 12;

type Pair = [usize; 2];

pub struct Attempt<'a> {
    system: Arc<System<'a>>,
    stimuli: Arc<Stimuli>,
    guesses: Guesses,
    gates: Gates,
    solver: Solver,
    /// Each condition before a step; and each case of a step, with the conditions after it.
    before: Vec<Wire>,
    cases: Vec<(Case, Vec<Wire>)>,
    /// For two conditions, that both hold.
    breaks: FxHashMap<[Wire; 2], Literal>,
    /// What makes the state before a step fit the present guesses.
    fits: Option<Literal>,
    /// The case and the least guess of each batch, in order; whose turn it is; and how many in a row are unbroken.
    batches: Vec<(usize, Pair)>,
    turn: usize,
    unbroken: usize,
    /// What makes the step break a guess of that batch, and those guesses.
    question: Option<(Literal, Vec<Pair>)>,
    /// Whether a run is of no interest once it has met the only target. The guesses are then no lemmas for others.
    ends_at_target: bool,
    /// The work that a question may take, and how much the present one has.
    patience: u64,
    waited: u64,
    rng: Rng,
    work: u64,
}

impl<'a> Attempt<'a> {
    pub fn new(
        (system, stimuli): (Arc<System<'a>>, Arc<Stimuli>),
        mut guesses: Guesses,
        lemmas: &[Arc<Conditions>],
        patience: u64,
        limits: &Limits,
    ) -> Self {
        let work = 8 * guesses.conditions().wires.len().pow(2) as u64 / 64;
        for root in &system.roots {
            guesses.see(&system.spread(&everywhere(&root.state), guesses.bits));
        }
        let (mut gates, mut solver) = (system.gates.clone(), Solver::new(limits));
        let now = Vec::from_iter(system.latches().map(Wire::of));
        let lemmas = Vec::from_iter(lemmas.iter().flat_map(|it| it.about(&system, &mut gates, &now)));
        system.facts.iter().chain(&lemmas).for_each(|&fact| solver.assert(&gates, fact));
        let cases = if patience == u64::MAX { vec![system.whole_step()] } else { system.cases(&mut gates) };
        let mut conditions =
            |latches| guesses.conditions().at(&mut gates, &system.spread(latches, guesses.bits));
        let before = conditions(&now);
        let after = Vec::from_iter(cases.iter().map(|case| conditions(&case.next)));
        let batches =
            (0..cases.len()).flat_map(|case| guesses.groups.iter().map(move |&first| (case, first)));
        let (batches, work) = (batches.collect(), work + (gates.work - system.gates.work) / 2);
        Attempt {
            ends_at_target: patience == u64::MAX && system.bad.len() == 1,
            system,
            stimuli,
            guesses,
            gates,
            solver,
            before,
            cases: cases.into_iter().zip(after).collect(),
            breaks: FxHashMap::default(),
            fits: None,
            batches,
            turn: 0,
            unbroken: 0,
            question: None,
            patience,
            waited: 0,
            rng: Rng::with_seed(0),
            work,
        }
    }

    pub fn work(&self) -> u64 {
        self.work + self.solver.work()
    }

    pub fn bytes(&self) -> usize {
        self.solver.bytes() + 16 * self.guesses.len()
    }

    /// Whether no step breaks the guesses that are left.
    pub fn is_inductive(&self) -> bool {
        self.unbroken == self.batches.len()
    }

    pub fn lemmas(&self) -> Conditions {
        self.guesses.lemmas()
    }

    /// Whether the guesses are found to allow no step that meets `target`; nothing if `work` does not tell yet.
    /// It may be the very condition of a `claim`.
    pub fn rules_out(&mut self, (target, claim): (usize, Option<usize>), work: u64) -> Option<bool> {
        // If its claim is among them, all that is left are the steps that the circuit cannot follow.
        let is_claimed = claim.is_some_and(|claim| self.guesses.has_claim(claim));
        let each = |(case, _): &(Case, _)| {
            self.gates.and(case.bad[target], if is_claimed { !case.settles } else { Wire::TRUE })
        };
        let each = Vec::from_iter(self.cases.iter().map(each));
        let bad = self.gates.any(each);
        let bad = self.solver.literal(&self.gates, bad);
        Some(self.ask(bad, work)? == Some(false))
    }

    /// Drops some guesses, or finds that no step breaks those of one batch, unless that takes more than `work`.
    pub fn weaken(&mut self, work: u64) {
        let (breaks_one, batch) = self.question.take().unwrap_or_else(|| self.next_question());
        let Some(answer) = (if batch.is_empty() { Some(Some(false)) } else { self.ask(breaks_one, work) })
        else {
            self.question = Some((breaks_one, batch));
            return;
        };
        match (answer, &batch[..]) {
            (Some(true), _) => self.follow_step(),
            (None, &[guess]) => self.guesses.give_up(guess),
            (None, [_, _, ..]) => {
                self.batches.insert(self.turn + 1, (self.batches[self.turn].0, batch[batch.len() / 2]))
            }
            (Some(false), _) | (None, []) => {
                (self.turn, self.unbroken) = ((self.turn + 1) % self.batches.len(), self.unbroken + 1);
            }
        }
        self.solver.add([!breaks_one]);
        if answer == Some(true) || answer.is_none() && batch.len() == 1 {
            self.fits.take().into_iter().for_each(|fits| self.solver.add([!fits]));
            self.unbroken = 0;
        }
    }

    /// Whether `literal` can be true in a step from a state that fits the guesses. The inner answer is missing if its
    /// patience is at an end, and the outer if `work` is.
    fn ask(&mut self, literal: Literal, work: u64) -> Option<Option<bool>> {
        let (fits, before) = (self.fits(), self.solver.work());
        let answer = self.solver.solve(&[fits, literal], work.min(self.patience - self.waited));
        self.waited += self.solver.work() - before;
        (answer.is_some() || self.waited >= self.patience).then(|| {
            self.waited = 0;
            answer
        })
    }

    fn fits(&mut self) -> Literal {
        let Attempt { solver, gates, before, guesses, work, .. } = self;
        *self.fits.get_or_insert_with(|| {
            let fits = solver.fresh();
            for pair in guesses.needed() {
                let [a, b] = pair.map(|it| solver.literal(gates, before[it]));
                solver.add([!fits, !a, !b]);
                *work += 4;
            }
            fits
        })
    }

    fn next_question(&mut self) -> (Literal, Vec<Pair>) {
        let Attempt { solver, gates, before, cases, batches, turn, .. } = self;
        let (number, first) = batches[*turn];
        let ((case, after), next) = (&cases[number], batches.get(*turn + 1));
        let mut batch = self.guesses.needed();
        batch.retain(|&pair| first <= pair && next.is_none_or(|&next| (number, pair) < next));
        batch.retain(|pair| {
            pair.iter().any(|&it| after[it] != before[it]) && pair.iter().all(|&it| after[it] != Wire::FALSE)
        });
        let breaks_one = solver.fresh();
        self.work += self.guesses.len() as u64 / 8;
        if batch.is_empty() {
            return (breaks_one, batch);
        }
        let mut any = vec![!breaks_one];
        for wires in batch.iter().map(|pair| pair.map(|it| after[it])) {
            let both = wires.map(|wire| solver.literal(gates, wire));
            any.push(*self.breaks.entry(wires).or_insert_with(|| solver.implying(both)));
        }
        solver.add(any);
        let misses = self.ends_at_target.then(|| !case.bad[0]);
        for wire in misses.into_iter().chain([case.settles]) {
            let holds = solver.literal(gates, wire);
            solver.add([!breaks_one, holds]);
        }
        (breaks_one, batch)
    }

    /// Drops the guesses that the step of the last solution breaks, and random runs from there.
    fn follow_step(&mut self) {
        let (system, mut values) = (&self.system, vec![0; self.system.gates.len()]);
        // The solver knows only the gates that its questions have needed, so the others are worked out from its inputs.
        let mut step =
            Vec::from_iter((0..system.latches().end).map(|node| self.solver.value(Wire::of(node)).into()));
        step.resize(self.gates.len(), 0);
        self.gates.evaluate(system.latches().end, &mut step);
        let case = &self.cases[self.batches[self.turn].0].0;
        let next = Vec::from_iter(case.next.iter().map(|wire| wire.read(&step) & 1 == 1));
        values[system.latches()].copy_from_slice(&everywhere(&next));
        for _ in 0..ONWARD {
            self.guesses.see(&system.spread(&values[system.latches()], self.guesses.bits));
            values[1..=system.inputs].copy_from_slice(self.stimuli.set(Stimuli::pick(&mut self.rng, false)));
            system.evaluate(&mut values);
            let meets: Lanes = if self.ends_at_target { system.bad[0].read(&values) } else { 0 };
            let moves = system.settles.read(&values) & !meets;
            system.clock(&mut values, moves);
        }
        self.work += ((step.len() + ONWARD * (values.len() + self.guesses.len())) / 14) as u64;
    }
}
