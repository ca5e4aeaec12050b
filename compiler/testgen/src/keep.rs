//! Keeping the tests of an earlier suite, so that a change of the spec changes its suite as little as it can.
//!
//! A test is kept if the spec still gives its outputs. What it claimed to cover is never taken on trust.

use std::collections::BTreeSet;

use faultweave_model::hash::digest;
use faultweave_model::interp::{Interpreter, Move, Phase, Trace};
use faultweave_model::ir::{Model, TransitionId};
use faultweave_model::suite::{GoalId, GoalKind, Run, Status, Suite, Test};
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::goal::Goal;
use crate::options::Options;
use crate::withheld::{Withheld, is_mitigated};

/// How many of the dropped tests a warning names.
const NAMED: usize = 5;

/// The tests of the earlier suite, sorted out.
#[derive(Default)]
pub struct Kept<'a> {
    /// The valid tests that have a run of the whole system, each with its moves.
    whole: Vec<(&'a Test, Trace)>,
    /// The valid tests of a part that have none.
    of_part: Vec<&'a Test>,
    dropped: Vec<&'a Test>,
}

impl<'a> Kept<'a> {
    pub fn new(model: &Model, options: &'a Options, withheld: &Withheld) -> Self {
        let (whole, tested) = (Interpreter::new(model), Interpreter::new(options.tested(model)));
        let mut kept = Kept::default();
        for test in &options.keep {
            let moves = |interp: &Interpreter<'_>, run: &Run| {
                let trace = run.replay(&interp.for_test(test.failure.as_deref()).ok()?).ok()?.trace;
                let is_ruled_out = |fault| {
                    if is_mitigated(model, test) {
                        withheld.is_lacking(fault)
                    } else {
                        withheld.contains(&fault)
                    }
                };
                let faults = trace.faults();
                let is_too_many = options.max_faults.is_some_and(|most| faults.len() > most as usize);
                (!is_too_many && !faults.into_iter().any(is_ruled_out)).then_some(trace)
            };
            match (moves(&tested, &test.run), &options.part) {
                (None, _) => kept.dropped.push(test),
                (Some(trace), None) => kept.whole.push((test, trace)),
                (Some(own), Some(part)) => {
                    let failure = model.failures.position(|it| Some(&it.name) == test.failure.as_ref());
                    let origin = test.origin.as_ref().map(|origin| moves(&whole, origin));
                    match origin {
                        None => kept.of_part.push(test),
                        Some(Some(trace)) if part.project(failure, &trace).trace == own => {
                            kept.whole.push((test, trace))
                        }
                        // Its stimuli are no longer those of any known run.
                        Some(_) => kept.dropped.push(test),
                    }
                }
            }
        }
        kept
    }

    /// The kept tests as runs of the whole system, with the goals that they meet; and `goals` with those settled.
    ///
    /// A test that injects a fault keeps only goals that it had, since a new one may need no fault.
    pub fn credit(&self, observed: &Model, goals: &[Goal]) -> (Vec<Test>, Vec<Goal>) {
        let interp = Interpreter::new(observed);
        let mut goals = goals.to_vec();
        let mut tests = Vec::from_iter(self.whole.iter().map(|(test, _)| Test {
            covers: Vec::new(),
            run: test.origin.as_ref().unwrap_or(&test.run).clone(),
            origin: None,
            ..(*test).clone()
        }));
        for is_first_round in [true, false] {
            for (test, (earlier, trace)) in
                tests.iter_mut().zip(&self.whole).filter(|(it, _)| it.failure.is_none())
            {
                let (faults, listed) = (trace.faults(), FxHashSet::from_iter(&earlier.covers));
                let is_eligible = |goal: &&mut Goal| {
                    goal.settled.is_none()
                        && (listed.contains(&goal.id) || !is_first_round && faults.is_empty())
                        && goal
                            .faults
                            .as_ref()
                            .is_none_or(|allowed| faults.iter().all(|it| allowed.contains(it)))
                };
                let mut open = Vec::from_iter(goals.iter_mut().filter(is_eligible));
                for (_, outcome) in interp.stretches(interp.blank(), &trace.steps, None) {
                    for goal in open.extract_if(.., |goal| goal.target.is_met(&outcome)) {
                        goal.settled = Some((Status::Covered, String::new()));
                        test.covers.push(goal.id.clone());
                    }
                }
            }
        }
        (tests, goals)
    }

    /// Hands each goal of a failure in a state back to the kept tests that had it, if they do all that its new tests do.
    pub fn credit_failures(&self, suite: &mut Suite, model: &Model) {
        if self.whole.is_empty() {
            return;
        }
        let interp = Interpreter::new(model);
        let strikes = Vec::from_iter(suite.tests.iter().map(|test| Strike::of(&interp, test)));
        let mut by_goal = IndexMap::<GoalId, [Vec<usize>; 2]>::new();
        let earlier = self.whole.iter().map(|(test, _)| &test.covers).enumerate().map(|it| (0, it));
        let fresh =
            suite.tests.iter().map(|test| &test.covers).enumerate().skip(self.whole.len()).map(|it| (1, it));
        for (side, (at, covers)) in earlier.chain(fresh) {
            covers.iter().for_each(|goal| by_goal.entry(goal.clone()).or_default()[side].push(at));
        }
        for (goal, [earlier, fresh]) in by_goal {
            let taken =
                |tests: &[usize]| BTreeSet::from_iter(tests.iter().flat_map(|&at| &strikes[at].taken));
            if !fresh.is_empty()
                && earlier.len() >= fresh.len()
                && earlier.iter().all(|&at| strikes[at].goals.contains(&goal))
                && taken(&earlier).is_superset(&taken(&fresh))
            {
                earlier.iter().for_each(|&at| suite.tests[at].covers.push(goal.clone()));
                fresh.iter().for_each(|&at| suite.tests[at].covers.retain(|other| *other != goal));
            }
        }
        let fresh = suite.tests.split_off(self.whole.len());
        suite
            .tests
            .extend(fresh.into_iter().filter(|test| test.failure.is_none() || !test.covers.is_empty()));
    }

    /// Puts all kept tests first, and drops each new test that repeats one. With `any_twins`, also one that
    /// repeats another new test.
    pub fn finish(&self, suite: &mut Suite, any_twins: bool) {
        let (first, kept) = (self.whole.len(), self.whole.len() + self.of_part.len());
        suite.tests.splice(
            first..first,
            self.of_part.iter().map(|&test| Test { covers: Vec::new(), ..test.clone() }),
        );
        if kept > 0 || any_twins {
            let mut seen = FxHashMap::<String, usize>::default();
            for (at, test) in std::mem::take(&mut suite.tests).into_iter().enumerate() {
                let key = digest(&(&test.failure, &test.run));
                match seen.get(&key).map(|&twin| &mut suite.tests[twin].covers) {
                    Some(covers) if at >= kept => {
                        let further =
                            Vec::from_iter(test.covers.into_iter().filter(|goal| !covers.contains(goal)));
                        covers.extend(further);
                    }
                    _ => {
                        // Equal uses are still separate draws.
                        let is_use = test.covers.iter().any(|goal| goal.kind() == GoalKind::Usage);
                        if at < kept || any_twins && !is_use {
                            seen.insert(key, suite.tests.len());
                        }
                        suite.tests.push(test);
                    }
                }
            }
        }
        if !self.dropped.is_empty() {
            let ids = Vec::from_iter(self.dropped.iter().take(NAMED).map(|test| test.id.as_str())).join(", ");
            suite.warnings.push(format!(
                "{} of the {} earlier tests no longer fit the spec or the options, and were dropped: {ids}{}",
                self.dropped.len(),
                self.dropped.len() + kept,
                if self.dropped.len() > NAMED { ", ..." } else { "" }
            ));
        }
    }
}

/// What a test of a failure does.
#[derive(Default)]
struct Strike {
    /// The goals of the states in which it strikes, if its mitigation comes to an end.
    goals: Vec<GoalId>,
    /// The transitions of the mitigation that it takes.
    taken: BTreeSet<TransitionId>,
}

impl Strike {
    fn of(interp: &Interpreter<'_>, test: &Test) -> Strike {
        let (model, mut strike) = (interp.model, Strike::default());
        let (Some(name), Ok(interp)) = (&test.failure, interp.for_test(test.failure.as_deref())) else {
            return strike;
        };
        let trace = test.run.replay(&interp).map(|it| it.trace).unwrap_or_default();
        let (mut before, mut has_ended) = (interp.blank(), interp.mitigated().is_none());
        for (stretch, outcome) in interp.stretches(interp.blank(), &trace.steps, None) {
            let is_own = |fault| interp.failure.is_some_and(|it| model.failures[it].fault == fault);
            if matches!(trace.steps[stretch.start].0, Move::Inject(fault) if is_own(fault))
                && strike.goals.is_empty()
            {
                let states = model.states.indices().filter(|&state| interp.is_in(&before, state));
                strike.goals = states
                    .map(|state| GoalKind::Failure.id(format_args!("{name}@{}", model.state_name(state))))
                    .collect();
            }
            let is_mitigating =
                |id: &TransitionId| model.machines[model.transitions[*id].machine].mitigation.is_some();
            strike.taken.extend(outcome.record.taken.into_iter().filter(is_mitigating));
            let Ok(config) = outcome.end else { break };
            has_ended |= matches!(config.phase, Phase::Over | Phase::Masked);
            before = config;
        }
        if has_ended { strike } else { Strike::default() }
    }
}
