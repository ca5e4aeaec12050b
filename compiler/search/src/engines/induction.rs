//! k-induction (Sheeran, Singh and Stålmarck, 2000): a target is unreachable if the first k steps do not meet it,
//! and from any state at all, k steps that do not are followed by another.
//!
//! With k = 0 that is one question to the solver, which settles most mutants that are equivalent.

use std::sync::Arc;

use super::{Engine, Finding, Findings, Method, Proof, Shared, Turn};
use crate::circuit::{System, Unrolling};
use crate::{Doubt, Limits};

/// The greatest k. A move that changes nothing is nearly always possible, so more seldom helps.
const MAX_K: usize = 4;

/// How far a target has come.
#[derive(Clone, Copy, Default)]
struct Attempt {
    k: usize,
    /// Whether the inductive step has failed for this k, so that the next base case is due.
    has_failed: bool,
    work: u64,
}

pub struct Induction<'a> {
    system: Arc<System<'a>>,
    base: Unrolling,
    step: Unrolling,
    attempts: Vec<Attempt>,
    gives_runs: bool,
}

impl<'a> Induction<'a> {
    pub fn new(system: Arc<System<'a>>, limits: &Limits) -> Self {
        let (base, step) =
            (Unrolling::from_roots(&system, limits), Unrolling::from_anywhere(&system, limits));
        Induction {
            attempts: vec![Attempt::default(); system.bad.len()],
            system,
            base,
            step,
            gives_runs: true,
        }
    }

    /// The same for a system whose bad steps need not meet their targets. It gives up at one.
    pub fn without_runs(self) -> Self {
        Induction { gives_runs: false, ..self }
    }

    /// Asks the solver the next question about `target`, with about that much `work`.
    fn ask(&mut self, target: usize, work: u64) -> Option<Finding> {
        let (system, attempt) = (&*self.system, &mut self.attempts[target]);
        if attempt.has_failed {
            let bad = self.base.bad(system, attempt.k, target);
            if self.base.solve(&[bad], self.base.work() + work)? {
                return Some(Finding::Run {
                    raw_steps: system.raw_steps(&self.base.run(attempt.k)),
                    is_shortest: true,
                });
            }
            (attempt.k, attempt.has_failed) = (attempt.k + 1, false);
            return None;
        }
        let steps =
            (0..=attempt.k).map(|depth| self.step.bad(system, depth, target).inverted_if(depth < attempt.k));
        let steps = Vec::from_iter(steps);
        attempt.has_failed = self.step.solve(&steps, self.step.work() + work)?;
        (!attempt.has_failed).then(|| Proof::by(Method::Induction))
    }
}

impl Engine for Induction<'_> {
    fn catch_up(&mut self, shared: &Shared) {
        self.step.lemmas.extend_from_slice(&shared.lemmas[self.step.lemmas.len()..]);
    }

    fn advance(&mut self, wanted: &[usize], turn: Turn) -> Result<Findings, Doubt> {
        turn.allows(self.bytes())?;
        let open = Vec::from_iter(wanted.iter().copied().filter(|&target| self.attempts[target].k <= MAX_K));
        let target = open.iter().copied().min_by_key(|&it| self.attempts[it].work).ok_or(Doubt::Budget)?;
        let before = self.work();
        let finding = self.ask(target, turn.until.saturating_sub(before) / open.len() as u64);
        self.attempts[target].work += self.work() - before;
        if !self.gives_runs && matches!(finding, Some(Finding::Run { .. })) {
            return Err(Doubt::Budget);
        }
        Ok(Vec::from_iter(finding.map(|finding| (target, finding))))
    }

    fn work(&self) -> u64 {
        self.base.work() + self.step.work()
    }

    fn bytes(&self) -> usize {
        self.base.bytes() + self.step.bytes()
    }
}
