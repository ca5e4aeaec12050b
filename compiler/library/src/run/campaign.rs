//! All that one run does with an implementation: the tests so far, and the goals that they have confirmed.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use faultweave_model::suite::{GoalId, Suite, Test};
use faultweave_runner::{self as runner, Settings};
use faultweave_search::Limits;
use faultweave_testgen::{self as testgen, goals_met};

use super::Options;
use super::trial::{Origin, Trial, beginning};
use crate::Result;
use crate::tests::Tests;

/// How many tests that look alike are shrunk. One bug often fails hundreds in the same way.
const SHRUNK_ALIKE: usize = 10;

pub struct Campaign<'a> {
    pub suite: &'a Tests,
    pub options: &'a Options,
    /// What further tests may do.
    pub generation: testgen::Options,
    pub rigs: Vec<Settings>,
    pub trials: Vec<Trial>,
    pub confirmed: BTreeSet<GoalId>,
    /// What is left of the time for shrinking.
    pub shrink_time: Duration,
}

impl Campaign<'_> {
    /// Does `work` on the threads for searching. It ends at Ctrl-C or at the `deadline`, but not at --max-time,
    /// which may well be used up by making the suite.
    pub fn search<T: Send>(
        &self,
        deadline: Option<Instant>,
        work: impl FnOnce(&Limits) -> T + Send,
    ) -> Result<T> {
        self.suite.spec.context.search(|limits| work(&Limits { deadline, ..limits.clone() }))
    }

    /// Runs `tests`, and notes the goals that they confirm.
    pub fn run(&mut self, tests: Vec<Test>, origin: Origin, rigs: &[Settings]) -> Result<()> {
        let outcomes = runner::run_side_by_side(&tests, &rigs[..rigs.len().min(tests.len().max(1))])
            .map_err(|cause| format!("cannot start the threads; try a smaller --jobs: {cause}"))?;
        let trial = |(test, outcome)| Trial::new(&self.suite.subject, test, origin, outcome);
        let trials = Vec::from_iter(tests.into_iter().zip(outcomes).map(trial));
        self.confirmed.extend(self.confirmed_by(&trials)?);
        self.trials.extend(trials);
        Ok(())
    }

    /// The goals that each of `trials` that lists them has met in the steps that it passed.
    fn confirmed_by(&self, trials: &[Trial]) -> Result<BTreeSet<GoalId>> {
        let unpassed = || trials.iter().filter(|it| !it.has_passed() && !it.test.covers.is_empty());
        let begun =
            Vec::from_iter(unpassed().filter_map(|it| Some((&it.test, it.passed_steps(&self.rigs[0])?))));
        let met = match begun.is_empty() {
            true => Vec::new(),
            false => self
                .search(None, |limits| goals_met(&self.suite.spec.model, &self.generation, &begun, limits))?,
        };
        let mut goals = BTreeSet::from_iter(trials.iter().flat_map(|it| &it.test.covers).cloned());
        for Trial { test, .. } in unpassed() {
            let own = begun.iter().zip(&met).find(|((other, _), _)| other.id == test.id).map(|it| it.1);
            let own = BTreeSet::from_iter(own.into_iter().flatten());
            test.covers.iter().filter(|goal| !own.contains(goal)).for_each(|goal| _ = goals.remove(goal));
        }
        Ok(goals)
    }

    /// The steps that the implementation has passed, as tests.
    pub fn passed(&self) -> Suite {
        let passed = |it: &Trial| Some(beginning(&it.test, it.passed_steps(&self.rigs[0])?));
        Suite { tests: self.trials.iter().filter_map(passed).collect(), ..Suite::new(&self.suite.spec.model) }
    }

    /// Shrinks the failures that are new, first one of each symptom, for as long as there is time.
    pub fn shrink(&mut self) {
        let (subject, began) = (&self.suite.subject, Instant::now());
        let mut order =
            Vec::from_iter((0..self.trials.len()).filter(|&at| self.trials[at].failed_step().is_some()));
        order.sort_by_key(|&at| !self.trials[at].is_examined);
        let mut turns = vec![None; self.trials.len()];
        for (place, &at) in order.iter().enumerate() {
            let resembles = |other: &&usize| {
                let pair = self.trials[at].symptom.as_ref().zip(self.trials[**other].symptom.as_ref());
                pair.is_some_and(|(ours, theirs)| ours.resembles(theirs, subject.tested()))
            };
            let alike = order[..place].iter().filter(resembles).take(SHRUNK_ALIKE).count();
            turns[at] = (alike < SHRUNK_ALIKE && !self.trials[at].is_examined).then_some(alike);
        }
        let mut chosen = Vec::from_iter(self.trials.iter_mut().zip(turns).filter(|(_, turn)| turn.is_some()));
        if chosen.is_empty() || self.shrink_time.is_zero() {
            return;
        }
        chosen.sort_by_key(|(trial, turn)| (*turn, trial.failed_step()));
        let failures = chosen.iter_mut().filter_map(|(it, _)| Some((&it.test, it.outcome.as_mut()?)));
        let examined = runner::shrink_failures(subject, failures, &self.rigs[0], self.shrink_time);
        chosen.iter_mut().take(examined).for_each(|(trial, _)| trial.is_examined = true);
        self.shrink_time = self.shrink_time.saturating_sub(began.elapsed());
    }

    /// The id of the next test of this `kind`, which no other shard has.
    pub fn next_id(&self, kind: &str, besides: &[Test]) -> String {
        let stem = self.options.shard.map_or(format!("{kind}-"), |shard| format!("{kind}-{}.", shard.index));
        let tests = self.suite.tests.iter().chain(self.trials.iter().map(|it| &it.test)).chain(besides);
        let last = tests.filter_map(|test| test.id.strip_prefix(&stem)?.parse::<u32>().ok()).max();
        format!("{stem}{}", last.map_or(1, |last| u64::from(last) + 1))
    }
}
