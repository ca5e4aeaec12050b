//! One failure at one position: whether it can strike there, and the tests that come of it.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use faultweave_model::interp::{Config, Interpreter, Move, Output, Phase};
use faultweave_model::ir::*;
use faultweave_model::suite::{Action, Goal, Run, Status, Suite, Test};
use faultweave_search::Doubt;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::paths::is_over;
use super::positions::{Attempt, FailureInjector, Pair, Path, Position, Step, Strike};
use super::select::Selection;
use crate::memory::STEP_BYTES;

/// How much memory the waypoints may take, unless the behavioural tests take more.
const WAYPOINT_BYTES: usize = 64 << 20;

/// A test under construction.
#[derive(Clone)]
struct PartialTest<'d> {
    interp: &'d Interpreter<'d>,
    config: Config,
    run: Run,
}

impl PartialTest<'_> {
    /// Makes a step, unless it is not possible.
    fn make(&mut self, (action, choices): &Step) -> Option<()> {
        let outcome = self.interp.step_with(&self.config, action, choices);
        self.config = outcome.end.ok()?;
        self.run.push(self.interp.model, action, &outcome.record, true);
        Some(())
    }

    /// This test after the lead-in of `strike` and `path`, if they bring the mitigation to its end.
    fn struck(&self, strike: &Strike, path: &Path) -> Option<Self> {
        let mut partial = self.clone();
        let along = path.steps.iter();
        strike.lead_in.iter().chain(along).try_for_each(|step| partial.make(step))?;
        (self.interp.mitigated().is_none() || is_over(&partial.config)).then_some(partial)
    }
}

impl<'a> FailureInjector<'a> {
    /// The position that the failure's rule needs, if there is one; `position` itself if it needs none.
    fn target(&self, (failure, position): Pair) -> Option<usize> {
        let same_test = |other: &&Position| other.test == position.test;
        let found = match self.rule(failure) {
            Some(Rule::Retry(_)) => return position.at.checked_sub(1),
            Some(Rule::Rollback { to, .. }) => {
                self.resting[to][..self.resting[to].partition_point(|&it| it <= position)].last()
            }
            Some(Rule::Rollforward(to) | Rule::Deferred(to)) => {
                self.resting[to].get(self.resting[to].partition_point(|&it| it < position))
            }
            _ => Some(&position),
        };
        found.filter(same_test).map(|it| it.at)
    }

    /// The positions in `state` at which the fault's `while` holds and the rule has a target.
    pub(super) fn candidates(&self, failure: FailureId, state: StateId) -> impl Iterator<Item = Position> {
        let possible = &self.model.faults[self.model.failures[failure].fault].possible;
        self.resting[state].iter().copied().filter(move |&position| {
            let holds = |condition| self.plain.evaluate(self.config(position), condition) == Ok(true.into());
            self.tests[position.test].only_for.is_none_or(|only| only == failure)
                && self.target((failure, position)).is_some()
                && possible.as_ref().is_none_or(holds)
        })
    }

    /// The configuration at a pair's position, as the failure's own interpreter would have come to it.
    pub(super) fn before(&self, pair @ (failure, position): Pair) -> Config {
        let goes_back = matches!(self.rule(failure), Some(Rule::Rollback { .. } | Rule::Retry(_)));
        let saved =
            self.target(pair).filter(|_| goes_back).map(|at| self.config(Position { at, ..position }));
        Config { checkpoint: saved.cloned(), ..Config::clone(self.config(position)) }
    }

    /// Tries a pair with the failure's own interpreter, once.
    pub(super) fn attempt(&mut self, interp: &Interpreter<'_>, pair: Pair) -> Arc<Attempt> {
        if let Some(known) = self.tried.get(&pair) {
            return Arc::clone(known);
        }
        let is_latent = interp.mitigated().is_some_and(|(failure, _)| failure.detected.is_some());
        let is_noticed =
            self.limits.check().and_then(|()| Ok(!is_latent || self.follow(interp, pair, true)?));
        let attempt = match is_noticed {
            Err(doubt) => Attempt::Unknown(doubt),
            Ok(false) => Attempt::Inapplicable,
            Ok(true) => self.strike(interp, pair, self.before(pair)),
        };
        Arc::clone(self.tried.entry(pair).or_insert(attempt.into()))
    }

    fn strike(
        &self,
        interp: &Interpreter<'_>,
        pair @ (failure, position): Pair,
        mut config: Config,
    ) -> Attempt {
        let mut step = (Move::Inject(self.model.failures[failure].fault), Vec::new());
        let (mut lead_in, mut at) = (Vec::new(), position.at);
        loop {
            let mut sample = self.sampler.outcomes(interp, &config, &step.0, &step.1);
            let Some(outcome) = sample.items.drain(..).next() else {
                return match (sample.is_whole, lead_in.is_empty()) {
                    (false, _) => Attempt::Unknown(Doubt::TooWide),
                    (true, true) => Attempt::NoPath,
                    (true, false) => Attempt::Inapplicable,
                };
            };
            let made = (step.0.clone(), outcome.choices());
            match outcome.end {
                Ok(next) if matches!(next.phase, Phase::Undetected | Phase::Deferred) => config = next,
                _ if interp.mitigated().is_some() => break,
                _ => {
                    return Attempt::Woven(Strike {
                        lead_in: vec![made],
                        paths: vec![Path::default()],
                        onward: at,
                    });
                }
            }
            lead_in.push(made);
            at += 1;
            let Some(next) = self.tests[position.test].steps.get(at) else { return Attempt::Inapplicable };
            step = next.clone();
        }
        let onward = match self.rule(failure) {
            Some(Rule::Rollback { .. } | Rule::Retry(_)) => self.target(pair),
            Some(Rule::Rollforward(_)) => self.target((failure, Position { at, ..position })),
            _ => Some(at),
        };
        let Some(onward) = onward else { return Attempt::Inapplicable };
        match self.paths(interp, &config, &step) {
            Ok(paths) if paths.is_empty() => Attempt::NoPath,
            Ok(paths) => Attempt::Woven(Strike { lead_in, paths, onward }),
            Err(doubt) => Attempt::Unknown(doubt),
        }
    }

    /// Whether the fault, with its effects on, changes an output of a behavioural test from some position of its entries.
    pub fn shows(&mut self, failure: FailureId) -> bool {
        let states = self.entries.iter().filter(|entry| entry.failure == failure);
        let positions: indexmap::IndexSet<_> =
            states.flat_map(|entry| self.candidates(failure, entry.state)).collect();
        let plain = self.plain.clone();
        positions.into_iter().any(|position| self.changes_an_output(&plain, (failure, position)))
    }

    /// Whether the fault is seen to change an output of the behavioural test from the pair's position on.
    pub(super) fn changes_an_output(&mut self, interp: &Interpreter<'_>, pair: Pair) -> bool {
        self.follow(interp, pair, false) == Ok(true)
    }

    /// Follows the behavioural test with the fault injected, until it is `detected` or else changes an output.
    ///
    /// A dormant fault gives the same run from one position as from the next, so runs that were followed are remembered.
    fn follow(
        &mut self,
        interp: &Interpreter<'_>,
        pair @ (failure, position): Pair,
        detected: bool,
    ) -> Result<bool, Doubt> {
        if self.followed.len() > self.positions().max(WAYPOINT_BYTES / self.position_bytes) {
            self.followed.clear();
        }
        let test = &self.tests[position.test];
        let inject = (Move::Inject(self.model.failures[failure].fault), Vec::new());
        let nominal = test.steps.iter().zip(&test.records).map(|(step, record)| (step, &record.outputs[..]));
        let steps = [(&inject, &[][..])].into_iter().chain(nominal.skip(position.at + 1));
        let mut config = self.before(pair);
        let mut trail = Vec::new();
        let mut found = false;
        for (at, ((action, choices), expected)) in (position.at..).zip(steps) {
            self.limits.check()?;
            let sample = self.sampler.outcomes(interp, &config, action, choices);
            let outcome = match sample.items.into_iter().next() {
                Some(outcome) => outcome,
                None if sample.is_whole => break,
                None => return Err(Doubt::TooWide),
            };
            let Ok(next) = outcome.end else { break };
            let same = |(a, b): (&Output, &Output)| (a.event, &a.args) == (b.event, &b.args);
            let outputs = &outcome.record.outputs;
            let differs = outputs.len() != expected.len() || !outputs.iter().zip(expected).all(same);
            found = if detected { next.phase != Phase::Undetected } else { differs };
            config = Config { checkpoint: None, ..next };
            let waypoint = ((failure, Position { at, ..position }), detected, config.clone());
            let known = self.followed.get(&waypoint).copied();
            if found || known.is_some() {
                found |= known == Some(true);
                break;
            }
            trail.push(waypoint);
        }
        self.followed.extend(trail.into_iter().map(|waypoint| (waypoint, found)));
        Ok(found)
    }

    /// How many tests a pair has.
    pub(super) fn test_count(&self, failure: FailureId, strike: &Strike) -> usize {
        strike.paths.len() * self.rounds(failure)
    }

    fn rounds(&self, failure: FailureId) -> usize {
        if let Some(Rule::Retry(times)) = self.rule(failure) { times as usize } else { 1 }
    }

    /// Adds the tests of the selected pairs. A goal whose tests cannot all be made becomes unknown.
    pub(super) fn weave_all(&self, selection: &Selection, suite: &mut Suite) {
        let (chosen, woven) = (Vec::from_iter(&selection.chosen), AtomicUsize::new(0));
        // Whether the tests may have so many more steps.
        let admit = &|steps: usize| {
            let total = woven.fetch_add(steps, Ordering::Relaxed) + steps;
            self.limits.check().and(self.limits.allow(total.saturating_mul(STEP_BYTES)))
        };
        let runs = chosen.par_chunk_by(|a, b| a.pair.0 == b.pair.0).flat_map_iter(|group| {
            let interp = self.plain.for_failure(Some(group[0].pair.0));
            group.iter().map(move |choice| self.weave(&interp, choice.pair, admit))
        });
        let mut lacking = FxHashSet::default();
        for (choice, runs) in chosen.iter().zip(runs.collect::<Vec<_>>()) {
            let mut covers = choice.goals.clone();
            if runs.len() < choice.tests.len() {
                lacking.extend(std::mem::take(&mut covers));
            }
            let failure = Some(self.model.failures[choice.pair.0].name.clone());
            let test =
                |(id, run)| Test { id, failure: failure.clone(), covers: covers.clone(), run, origin: None };
            suite.tests.extend(choice.tests.iter().cloned().zip(runs).map(test));
        }
        let why = admit(0).map_or_else(
            |doubt| doubt.to_string(),
            |()| "the failure could not be made to strike again after a retry".into(),
        );
        for goal in suite.goals.iter_mut().filter(|goal| lacking.contains(&goal.id)) {
            *goal = Goal::missed(goal.id.clone(), Status::Unknown, &*why);
        }
    }

    fn weave(
        &self,
        interp: &Interpreter<'_>,
        pair @ (failure, position): Pair,
        admit: &impl Fn(usize) -> Result<(), Doubt>,
    ) -> Vec<Run> {
        let (Attempt::Woven(strike), Ok(())) = (&*self.tried[&pair], admit(0)) else { return Vec::new() };
        let test = &self.tests[position.test];
        let mut start = PartialTest { interp, config: self.before(pair), run: Run::default() };
        for ((action, _), record) in test.steps.iter().zip(&test.records).take(position.at + 1) {
            start.run.push(self.model, action, record, true);
        }
        let mut runs = Vec::new();
        for (number, path) in strike.paths.iter().enumerate() {
            let mut struck = start.struck(strike, path);
            for round in 1..=self.rounds(failure) {
                let Some(mut partial) = struck.take() else { break };
                if self.go_on(&mut partial, failure).is_some() {
                    for (at, step) in test.steps.iter().enumerate().skip(strike.onward + 1) {
                        if partial.make(step).is_none() {
                            break;
                        }
                        if at == position.at && round < self.rounds(failure) {
                            struck = partial
                                .struck(strike, path)
                                .or_else(|| self.strike_anew(&partial, pair, number));
                        }
                    }
                }
                if admit(partial.run.steps.len()).is_err() {
                    return runs;
                }
                runs.push(self.finish(partial.run));
            }
        }
        runs
    }

    /// Time has gone on since the first round of a retry, so that its path may no longer fit.
    fn strike_anew<'d>(&self, partial: &PartialTest<'d>, pair: Pair, path: usize) -> Option<PartialTest<'d>> {
        let Attempt::Woven(strike) = self.strike(partial.interp, pair, partial.config.clone()) else {
            return None;
        };
        partial.struck(&strike, strike.paths.get(path).or(strike.paths.last())?)
    }

    /// Repairs the failure if its rule says so. `None` means that the test ends.
    fn go_on(&self, partial: &mut PartialTest<'_>, failure: FailureId) -> Option<()> {
        if partial.config.phase != Phase::Over {
            return Some(());
        }
        let clear = Move::Clear(self.model.failures[failure].fault);
        let choices =
            self.sampler.outcomes(partial.interp, &partial.config, &clear, &[]).items.first()?.choices();
        partial.make(&(clear, choices))
    }

    /// Makes the last tick a step of its own, as in every other run.
    fn finish(&self, mut run: Run) -> Run {
        let tick = self.model.tick_ms;
        if let Some(last) = run.steps.last_mut()
            && let Action::Wait { wait_ms } = &mut last.action
            && *wait_ms > tick
        {
            *wait_ms -= tick;
            let response = last.response.clone();
            run.steps
                .push(faultweave_model::suite::Step { action: Action::Wait { wait_ms: tick }, response });
        }
        run
    }
}
