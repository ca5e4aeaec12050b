//! Mutants on the rig: whether `run` would really fail an implementation that has the mistake.
//!
//! The search compares the outputs of the whole system step by step. A rig that tests a part sends its stimuli
//! one at a time, and one with tolerances forgives an output that is a little late. So there, each kill is
//! tried again on the finished tests, and judged as `run` judges it.

use faultweave_model::Model;
use faultweave_model::interp::{Config, Interpreter, Move, Stop, Trace};
use faultweave_model::ir::Value;
use faultweave_model::part::Part;
use faultweave_model::suite::{
    Continuation, GoalId, Judge, Output, Response, Status, Suite, Tolerances, Window,
};
use faultweave_search::{Difference, Ending, Equivalence, Follower, Script};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::mutant::{Kind, Mutant, Verdict};
use super::mutations;
use crate::options::Options;
use crate::withheld::is_mitigated;

const UNSEEN: &str = "in the runs that were tried, the rig does not see it: it is within a tolerance, or shows only in the whole system";
const NOT_AT_THE_EDGE: &str =
    "no run of the whole system shows it in what the machines under test send (--sut)";

/// The most ticks of a test, and of the time after it, that are judged with tolerances.
const MAX_JUDGED: usize = 1_000_000;

pub struct RigCheck<'a> {
    model: &'a Model,
    part: Option<&'a Part>,
    tested: Interpreter<'a>,
    tolerances: Tolerances,
    /// The tests that count, each with its position in the suite and its id.
    scripts: Vec<(usize, String, Script)>,
}

impl<'a> RigCheck<'a> {
    /// The check for `suite`; `None` if the rig sees all that the search does.
    pub fn new(model: &'a Model, options: &'a Options, suite: &Suite) -> Option<Self> {
        let sees_less = options.part.is_some() || !options.tested(model).tolerances().is_empty();
        sees_less.then(|| RigCheck::of_any_rig(model, options, suite))
    }

    fn of_any_rig(model: &'a Model, options: &'a Options, suite: &Suite) -> Self {
        let (part, tested) = (options.part.as_ref(), Interpreter::new(options.tested(model)));
        let tolerances = tested.model.tolerances();
        let plain = suite.tests.iter().enumerate().filter(|(_, test)| !is_mitigated(model, test));
        let scripts = plain.filter_map(|(at, test)| {
            Some((at, test.id.clone(), Script::new(&tested, test.run.replay(&tested).ok()?.trace)?))
        });
        RigCheck { model, part, scripts: scripts.collect(), tested, tolerances }
    }

    fn model_of(&self, mutant: &Mutant) -> Model {
        tested_model(mutant, self.model, self.part)
    }

    fn difference(&self, mutant: &Mutant) -> Difference {
        tested_difference(mutant, &self.tested, self.part)
    }

    /// The position and the id of the first test that `mutant` fails.
    fn killer(&self, mutant: &Mutant, model: &Interpreter<'_>) -> Option<(usize, &str)> {
        let difference = self.difference(mutant);
        let found = self.scripts.iter().find(|(.., script)| self.fails((model, &difference), script));
        found.map(|(at, id, _)| (*at, id.as_str()))
    }

    /// What becomes of the search's verdict on the rig.
    pub fn review(&self, mutant: &Mutant, verdict: Verdict) -> Verdict {
        let model = self.model_of(mutant);
        let interp = Interpreter::new(&model);
        let would_kill = |trace: &Trace| {
            let trace = self.part.map_or_else(|| trace.clone(), |part| part.project(None, trace).trace);
            Script::new(&self.tested, trace)
                .is_some_and(|script| self.fails((&interp, &self.difference(mutant)), &script))
        };
        match (self.killer(mutant, &interp), verdict) {
            (Some((_, test)), _) => Verdict::Killed(test.into()),
            (None, Verdict::Survived(trace)) if would_kill(&trace) => Verdict::Survived(trace),
            (None, Verdict::Survived(_) | Verdict::Killed(_)) => Verdict::Excluded(UNSEEN.into()),
            (None, Verdict::Equivalent) if self.part.is_some() => Verdict::Excluded(NOT_AT_THE_EDGE.into()),
            (None, verdict) => verdict,
        }
    }

    fn fails(&self, (mutant, difference): (&Interpreter<'_>, &Difference), script: &Script) -> bool {
        let difference = Some(difference);
        let follower =
            Follower { leader: &self.tested, interp: mutant, equivalence: Equivalence::Outputs, difference };
        matches!(script.play(&follower, &mut 0), Ending::Departs(_))
            && (self.tolerances.is_empty() || self.fails_with_tolerances(mutant, &script.trace))
    }

    fn fails_with_tolerances(&self, mutant: &Interpreter<'_>, trace: &Trace) -> bool {
        let (tick, mut judge) = (self.model.tick_ms, Judge::new(&self.tolerances));
        let (mut config, mut now) = (mutant.blank(), 0);
        for ((action, choices), expected) in
            trace.steps.iter().zip(self.tested.replay(trace)).take(MAX_JUDGED)
        {
            now += if *action == Move::Tick { tick } else { 0 };
            let expected = Response::of(self.tested.model, &expected.record).outputs;
            let Some(actual) = outputs(mutant, &mut config, action, choices) else { return true };
            if judge.reach(now).and_then(|()| judge.reply(0, &expected, &actual, now)).is_err() {
                return true;
            }
        }
        let end = judge.deadline().and_then(|_| self.tested.last_outcome(trace)?.end.ok());
        let mut continuation = Continuation::new(self.tested.clone(), end);
        for now in (1..=MAX_JUDGED as u64).map(|ticks| now + ticks * tick) {
            if judge.deadline().is_none() || trace.steps.len() > MAX_JUDGED {
                break;
            }
            continuation.allow_tick(&mut judge, Window::at(now), true);
            let Some(actual) = outputs(mutant, &mut config, &Move::Tick, &[]) else { return true };
            if judge.reach(now).is_err() || actual.iter().any(|it| judge.observe_after_end(it, now).is_err())
            {
                return true;
            }
        }
        false
    }
}

/// What a rig has of `mutant`: the whole of it, or the `part` alone.
pub fn tested_model(mutant: &Mutant, spec: &Model, part: Option<&Part>) -> Model {
    match part {
        Some(part) => part.alone_of(mutant.model(spec)),
        None => mutant.model(spec),
    }
}

/// The steps of the `tested` model in which that can do otherwise.
pub fn tested_difference(mutant: &Mutant, tested: &Interpreter<'_>, part: Option<&Part>) -> Difference {
    // A part alone has variables after those of a bug, so the two models do not line up.
    if part.is_some() && mutant.kind == Kind::Bug {
        Difference::anywhere()
    } else {
        mutant.difference(tested)
    }
}

/// For each of `mutants`, whether it fails a test of `suite` on the rig.
pub(crate) fn killed_by(suite: &Suite, mutants: &[&Mutant], model: &Model, options: &Options) -> Vec<bool> {
    let rig_check = RigCheck::of_any_rig(model, options, suite);
    let is_killed =
        |mutant: &&Mutant| rig_check.killer(mutant, &Interpreter::new(&rig_check.model_of(mutant))).is_some();
    mutants.par_iter().map(is_killed).collect()
}

/// The outputs of a mutant that is made to follow a move; `None` if it has a run-time error.
fn outputs(
    mutant: &Interpreter<'_>,
    config: &mut Config,
    action: &Move,
    choices: &[Value],
) -> Option<Vec<Output>> {
    let outcome = Follower::follow(mutant, config, action, choices);
    match outcome.end {
        Ok(next) => *config = next,
        Err(Stop::Error(_)) => return None,
        Err(_) => {}
    }
    Some(Response::of(mutant.model, &outcome.record).outputs)
}

/// Lets a mutant's goal in `suite` be covered only if the rig would fail it.
pub(crate) fn confirm(suite: &mut Suite, model: &Model, options: &Options) {
    let is_mutant = |goal: &GoalId| goal.kind().is_mutation();
    let has_mutants = suite.goals.iter().any(|goal| is_mutant(&goal.id));
    let Some(rig_check) = has_mutants.then(|| RigCheck::new(model, options, suite)).flatten() else { return };
    let all = FxHashMap::from_iter(mutations(model).map(|mutant| (mutant.id.clone(), mutant)));
    let killers = suite.goals.par_iter_mut().filter(|goal| is_mutant(&goal.id)).filter_map(|goal| {
        let why_not = match goal.status {
            Status::Covered => UNSEEN,
            Status::Infeasible if rig_check.part.is_some() => NOT_AT_THE_EDGE,
            _ => return None,
        };
        let mutant = &all[&goal.id];
        let killer = rig_check.killer(mutant, &Interpreter::new(&rig_check.model_of(mutant)));
        goal.status = if killer.is_some() { Status::Covered } else { Status::Excluded };
        goal.reason = killer.is_none().then(|| why_not.into());
        Some((killer?.0, goal.id.clone()))
    });
    let killers: Vec<_> = killers.collect();
    suite.tests.iter_mut().for_each(|test| test.covers.retain(|goal| !is_mutant(goal)));
    killers.into_iter().for_each(|(test, goal)| suite.tests[test].covers.push(goal));
    // A kept test has an id by now, and stays.
    suite.tests.retain(|test| !test.covers.is_empty() || !test.id.is_empty());
}
