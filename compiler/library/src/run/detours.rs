//! Trying the goals that lie behind a failure by other ways, so that one bug does not hide the next.
//!
//! Each round generates tests for the goals that are not confirmed, which keep clear of the most suspect step of each
//! cause. A round that shows nothing new is followed by one that suspects other steps. The last keeps clear of nothing,
//! and gives each goal a shortest test of its own, which passes by all that the goal does not need.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Instant;

use faultweave_model::interp::{Interpreter, Steps};
use faultweave_model::suite::{Deviation, GoalId, GoalKind, Test};
use faultweave_runner::Settings;
use faultweave_testgen::detour::{detours, has_other_ways};

use super::campaign::Campaign;
use super::grouping::by_symptoms;
use super::trial::{Origin, Trial};
use crate::Result;

/// How many rounds there are at most, and how many of them may keep clear of suspects and show nothing new.
const MAX_ROUNDS: usize = 10;
const IDLE_ROUNDS: usize = 3;

/// How many tests a round has at most.
const MAX_TESTS: usize = 200;

/// The work that a round spends on mutants, in the units of --mutant-work.
const MUTANT_WORK: u64 = 3;

impl Campaign<'_> {
    /// Runs detours until all goals are confirmed, nothing more is learnt, or their time is up.
    pub fn take_detours(&mut self) -> Result<()> {
        let (mut time_left, mut idle) = (self.options.detour_time, 0);
        for _ in 0..MAX_ROUNDS {
            let (began, goals) = (Instant::now(), self.hidden_goals());
            if goals.is_empty() || idle > IDLE_ROUNDS || time_left.is_zero() || (self.rigs[0].interrupted)() {
                break;
            }
            let causes = by_symptoms(&self.suite.subject, &self.trials);
            let is_last = idle == IDLE_ROUNDS;
            let suspects = if is_last { Vec::new() } else { self.suspects(&causes) };
            let avoid = suspects.into_iter().filter_map(|it| it.ranked.into_iter().cycle().nth(idle));
            // The tests must have time to run too.
            let tests = self.detours(&goals, avoid.collect(), is_last, began.checked_add(time_left / 2))?;
            self.run_until(tests, began.checked_add(time_left))?;
            time_left = time_left.saturating_sub(began.elapsed());
            self.shrink();
            let has_news = by_symptoms(&self.suite.subject, &self.trials).len() > causes.len();
            idle = if has_news { 0 } else { idle + 1 };
        }
        Ok(())
    }

    /// The goals of the tests that have failed, unless they are confirmed or no other test could stand in.
    fn hidden_goals(&self) -> Vec<GoalId> {
        let mut goals = BTreeSet::new();
        for trial in self.trials.iter().filter(|it| it.origin == Origin::Suite) {
            let Some(step) = trial.failed_step().filter(|&step| step > 0) else { continue };
            // Once a failure has struck, it is its own test that has failed.
            let has_struck = trial.test.run.steps[..step].iter().any(|it| it.action.injected().is_some());
            let is_open = |goal: &&GoalId| {
                has_other_ways(goal)
                    && !self.confirmed.contains(*goal)
                    && !(has_struck && goal.kind() == GoalKind::Failure)
            };
            goals.extend(trial.test.covers.iter().filter(is_open).cloned());
        }
        goals.into_iter().collect()
    }

    /// Tests for `goals`, without those that begin as one that has failed.
    fn detours(
        &self,
        goals: &[GoalId],
        mut avoid: Vec<Deviation>,
        one_by_one: bool,
        deadline: Option<Instant>,
    ) -> Result<Vec<Test>> {
        avoid.extend(self.generation.deviations.iter().cloned());
        let mut options = self.generation.clone();
        (options.is_hurried, options.mutant_work) = (true, Some(MUTANT_WORK));
        options.max_length = if one_by_one { Some(1) } else { options.max_length };
        let found =
            self.search(deadline, |limits| detours(&self.suite.spec.model, &options, goals, &avoid, limits))?;

        let interp = Interpreter::new(self.suite.subject.tested());
        let moves = |test: &Test| Some(test.replay(&interp).ok()?.trace.steps);
        let failed = |it: &Trial| Some(super::trial::beginning(&it.test, it.failed_step()?));
        let doomed = self.trials.iter().flat_map(|it| [failed(it), it.evidence().map(|it| it.0)]).flatten();
        let doomed = Vec::from_iter(doomed.filter_map(|test| Some((moves(&test)?, test.failure))));
        let is_doomed = |test: &Test, own: Steps| {
            doomed
                .iter()
                .any(|(steps, failure)| *failure == test.failure && own.slice(..steps.len()) == *steps)
        };
        let (mut tests, mut left_out) = (Vec::new(), BTreeSet::new());
        for test in found.tests {
            if tests.len() < MAX_TESTS && moves(&test).is_some_and(|own| !is_doomed(&test, own)) {
                tests.push(Test { id: self.next_id("detour", &tests), ..test });
            } else {
                left_out.extend(test.covers);
            }
        }
        // A goal that several tests list needs them all.
        tests.iter_mut().for_each(|test| test.covers.retain(|goal| !left_out.contains(goal)));
        Ok(tests)
    }

    /// Runs as many of `tests` as the `deadline` allows, and forgets the others.
    fn run_until(&mut self, tests: Vec<Test>, deadline: Option<Instant>) -> Result<()> {
        let hurried = |rig: &Settings| {
            let interrupted = Arc::clone(&rig.interrupted);
            let is_over = move || interrupted() || deadline.is_some_and(|it| Instant::now() >= it);
            Settings { interrupted: Arc::new(is_over), ..rig.clone() }
        };
        let rigs = Vec::from_iter(self.rigs.iter().map(hurried));
        self.run(tests, Origin::Detour, &rigs)?;
        self.trials.retain(|it| it.origin == Origin::Suite || it.outcome.is_some());
        Ok(())
    }
}
