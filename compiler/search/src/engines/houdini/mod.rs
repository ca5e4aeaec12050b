//! Facts about the states of a system, guessed from simulation and then proved (Flanagan and Leino, 2001).
//!
//! Each pair of simple conditions that no known state has together is a guess. An `attempt` keeps those that are
//! inductive together. They are true of every reachable state, so they are lemmas for the other engines, and a target
//! that no step from such a state meets is unreachable. It finds no runs.
//!
//! One guess that is hard to prove must not hold up the others. So an attempt gives it up, and a later one has more
//! patience, more lemmas and more simulated states.

mod attempt;

use std::sync::Arc;

use self::attempt::Attempt;
use super::simulation::{SharedCorpus, Stimuli};
use super::{Engine, Finding, Findings, Method, Proof, Shared, Turn};
use crate::circuit::{Conditions, Guesses, Lanes, System};
use crate::{Doubt, Limits};

/// The work after which it gives up, if it makes only one attempt.
const MAX_WORK: u64 = 120_000_000;

/// The work for one question in each attempt, if it makes several.
const PATIENCE: [u64; 4] = [1_000_000, 8_000_000, 60_000_000, 500_000_000];

pub struct Houdini<'a> {
    system: Arc<System<'a>>,
    stimuli: Arc<Stimuli>,
    limits: &'a Limits,
    attempt: Option<Attempt<'a>>,
    /// The targets that the lemmas of this attempt are not found to rule out.
    failed: Vec<usize>,
    /// What further attempts are made from, if any are.
    source: Option<Source>,
    /// How many attempts are over, and their work.
    attempts: usize,
    earlier: u64,
}

struct Source {
    corpus: SharedCorpus,
    /// Its states, from when an attempt is due until that is made.
    states: Option<Vec<Vec<Lanes>>>,
    shared: Shared,
    /// For each target, the position of the claim that forbids just that, if one does.
    claims: Vec<Option<usize>>,
}

impl<'a> Houdini<'a> {
    /// The engine that makes one attempt at `guesses`. `system` has a latch for each bit that they are about.
    pub fn new(system: Arc<System<'a>>, stimuli: Arc<Stimuli>, guesses: Guesses, limits: &'a Limits) -> Self {
        let attempt = Some(Attempt::new((system.clone(), stimuli.clone()), guesses, &[], u64::MAX, limits));
        Houdini {
            system,
            stimuli,
            limits,
            attempt,
            failed: Vec::new(),
            source: None,
            attempts: 0,
            earlier: 0,
        }
    }

    /// The engine that makes its own guesses, from the states of `corpus`. `system` has a latch for each bit.
    pub fn guessing(
        system: Arc<System<'a>>,
        stimuli: Arc<Stimuli>,
        (corpus, claims): (SharedCorpus, Vec<Option<usize>>),
        limits: &'a Limits,
    ) -> Self {
        let source = Some(Source { corpus, states: None, shared: Shared::default(), claims });
        Houdini {
            system,
            stimuli,
            limits,
            attempt: None,
            failed: Vec::new(),
            source,
            attempts: 0,
            earlier: 0,
        }
    }

    /// What is true of every state that a run comes to; nothing if that is too much work.
    pub fn lemmas(self) -> Option<Conditions> {
        let mut attempt = self.attempt?;
        while !attempt.is_inductive() {
            self.limits.check().ok()?;
            attempt.weaken(MAX_WORK.checked_sub(attempt.work())?);
        }
        Some(attempt.lemmas())
    }

    fn next_attempt(&mut self) -> Result<Attempt<'a>, Doubt> {
        let (source, &patience) =
            self.source.as_mut().zip(PATIENCE.get(self.attempts)).ok_or(Doubt::Budget)?;
        let guesses = self.system.circuit.bold_guesses(&source.states.take().unwrap_or_default());
        let parts = (self.system.clone(), self.stimuli.clone());
        Ok(Attempt::new(parts, guesses, &source.shared.lemmas, patience, self.limits))
    }
}

impl Engine for Houdini<'_> {
    fn catch_up(&mut self, shared: &Shared) {
        if let (Some(source), None) = (&mut self.source, &self.attempt) {
            source.states = Some(source.corpus.read().words());
            source.shared.catch_up(shared);
        }
    }

    fn advance(&mut self, wanted: &[usize], turn: Turn) -> Result<Findings, Doubt> {
        turn.allows(self.bytes())?;
        let work = turn.until.saturating_sub(self.work());
        let is_spent = self.source.is_none() && self.work() >= MAX_WORK;
        let Some(attempt) = self.attempt.as_mut().filter(|_| !is_spent) else {
            self.attempt = Some(self.next_attempt()?);
            return Ok(Vec::new());
        };
        if !attempt.is_inductive() {
            attempt.weaken(work);
            let is_news = attempt.is_inductive() && self.source.is_some();
            return Ok(Vec::from_iter(
                is_news.then(|| (wanted[0], Finding::Lemmas(attempt.lemmas().into()))),
            ));
        }
        let Some(target) = wanted.iter().copied().find(|target| !self.failed.contains(target)) else {
            self.earlier = self.work();
            (self.attempt, self.attempts) = (None, self.attempts + 1);
            self.failed.clear();
            // Its turn must end, so that it can catch up.
            self.earlier = self.earlier.max(turn.until);
            return Ok(Vec::new());
        };
        let is_ruled_out =
            attempt.rules_out((target, self.source.as_ref().and_then(|it| it.claims[target])), work);
        self.failed.extend((is_ruled_out == Some(false)).then_some(target));
        Ok(Vec::from_iter((is_ruled_out == Some(true)).then(|| (target, Proof::by(Method::Houdini)))))
    }

    fn work(&self) -> u64 {
        self.earlier + self.attempt.as_ref().map_or(0, Attempt::work)
    }

    fn bytes(&self) -> usize {
        self.attempt.as_ref().map_or(0, Attempt::bytes)
    }
}
