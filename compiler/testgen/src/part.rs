//! Tests for a rig that has only a part of the system.
//!
//! Tests are made on the whole system, so that their stimuli are realistic, and then projected on the part.

use faultweave_model::interp::{Interpreter, Steps, Trace};
use faultweave_model::ir::{Gate, Model, Site, TransitionId};
use faultweave_model::part::{Part, Projection};
use faultweave_model::suite::{GoalId, GoalKind, Run, Status, Suite, Test};
use faultweave_search::Target;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::goal::Goal;

const OUTSIDE: &str = "it is about machines that are not under test (--sut)";
const UNFAITHFUL: &str = "in the runs that reach it, several things happen to the machines under test in one step, and they act otherwise when a rig sends those one at a time (--sut)";

/// Settles the goals that concern only machines outside `part`.
pub fn exclude_outside(goals: &mut [Goal], observed: &Model, part: &Part) {
    let takes = |transition: TransitionId| part.contains(observed.transitions[transition].machine);
    let passes = |site| match site {
        Site::Tried(transition) | Site::Watched(transition) | Site::Taken(transition) => takes(transition),
        Site::Statement(machine, _) => part.contains(machine),
    };
    let sequence_beneath = |node| {
        let mut gates = observed.cone([node]).into_iter().map(|it| &observed.nodes[it].gate);
        gates.find_map(|gate| if let Gate::Sequence(sequence) = gate { Some(sequence) } else { None })
    };
    for goal in goals.iter_mut().filter(|goal| goal.settled.is_none()) {
        let is_inside = match &goal.target {
            Target::Took(any) if !any.is_empty() => any.iter().copied().any(takes),
            Target::Node(node) if let Some(sequence) = sequence_beneath(*node) => {
                sequence.stages.iter().flatten().any(|visit| passes(visit.site))
            }
            _ => goal.required_state.is_none_or(|state| part.contains(observed.states[state].machine)),
        };
        goal.settled = (!is_inside).then(|| (Status::Excluded, OUTSIDE.into()));
    }
}

/// Turns the tests of `suite` into tests of `part`. A goal that is lost on the way gets another test from `again`.
pub fn project(
    suite: &mut Suite,
    observed: &Model,
    part: &Part,
    goals: &[Goal],
    again: impl FnOnce(Vec<Goal>) -> Vec<Test>,
) {
    let targets = goals.iter().map(|goal| (&goal.id, &goal.target)).collect();
    let projector =
        Projector { whole: Interpreter::new(observed), alone: Interpreter::new(&part.alone), part, targets };
    let mut lost = projector.project_all(&mut suite.tests);
    let mut retried = again(goals.iter().filter(|goal| lost.contains(&goal.id)).cloned().collect());
    projector.project_all(&mut retried);
    for goal in retried.iter().flat_map(|test| &test.covers) {
        lost.remove(goal);
    }
    suite.tests.extend(retried);
    for goal in suite.goals.iter_mut().filter(|goal| lost.contains(&goal.id)) {
        (goal.status, goal.reason) = (Status::Excluded, Some(UNFAITHFUL.into()));
    }
    // With its stimuli one at a time, the part may take a transition that the whole system never does.
    for goal in suite.goals.iter_mut().filter(|goal| goal.status == Status::Infeasible) {
        let Some(Target::Took(any)) = projector.targets.get(&goal.id) else { continue };
        if let Some(test) = suite.tests.iter_mut().find(|test| projector.takes(test, any)) {
            test.covers.push(goal.id.clone());
            (goal.status, goal.reason) = (Status::Covered, None);
        }
    }
    (suite.sut, suite.tolerances_ms) = (part.names.clone(), part.alone.tolerances());
}

struct Projector<'a> {
    whole: Interpreter<'a>,
    alone: Interpreter<'a>,
    part: &'a Part,
    targets: FxHashMap<&'a GoalId, &'a Target>,
}

impl Projector<'_> {
    /// Projects each test, and gives the goals that this loses. A new test that has lost all of its goals is dropped.
    fn project_all(&self, tests: &mut Vec<Test>) -> FxHashSet<GoalId> {
        let lost = FxHashSet::from_iter(
            tests.par_iter_mut().flat_map_iter(|test| self.project(test)).collect::<Vec<_>>(),
        );
        tests.retain_mut(|test| {
            let had_goals = !test.covers.is_empty();
            test.covers.retain(|goal| !lost.contains(goal));
            let is_of_use = !had_goals || !test.covers.is_empty() || !test.id.is_empty();
            test.origin.is_some() && is_of_use
        });
        lost
    }

    fn project(&self, test: &mut Test) -> Vec<GoalId> {
        let whole = self.whole.for_test(test.failure.as_deref()).expect("a test names a failure of its spec");
        let trace = test.run.replay(&whole).map(|it| it.trace).unwrap_or_default();
        let projection = self.part.project(whole.failure, &trace);
        if projection.trace.steps.is_empty() {
            return test.covers.clone();
        }
        let alone = self.alone.for_failure(whole.failure);
        test.origin = Some(std::mem::replace(&mut test.run, Run::record(&alone, &projection.trace)));
        let is_lost = |goal: &&GoalId| {
            projection.faithful < trace.steps.len() && !self.survives(goal, &trace, &projection, &alone)
        };
        test.covers.iter().filter(is_lost).cloned().collect()
    }

    /// Whether a projected test takes `any` of these transitions.
    fn takes(&self, test: &Test, any: &[TransitionId]) -> bool {
        let replayed =
            self.alone.for_test(test.failure.as_deref()).ok().and_then(|it| test.run.replay(&it).ok());
        replayed.iter().flat_map(|it| &it.records).flat_map(|it| &it.taken).any(|it| any.contains(it))
    }

    /// Whether a test still covers `goal` although the part alone departs from `trace` at some point.
    fn survives(
        &self,
        goal: &GoalId,
        trace: &Trace,
        projection: &Projection,
        alone: &Interpreter<'_>,
    ) -> bool {
        let meets = |interp: &Interpreter<'_>, steps: &Steps, target: &Target| {
            interp.stretches(interp.blank(), steps, None).any(|(_, outcome)| target.is_met(&outcome))
        };
        match self.targets.get(goal) {
            Some(target) => {
                meets(&self.whole, &trace.steps.slice(..projection.faithful), target)
                    || matches!(target, Target::Took(_)) && meets(alone, &projection.trace.steps, target)
            }
            // Mutants are confirmed on the finished tests, and a random use stays one.
            None => goal.kind().is_mutation() || goal.kind() == GoalKind::Usage,
        }
    }
}
