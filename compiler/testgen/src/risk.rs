//! Keeping the tests that matter most, when there is room for only so many steps.
//!
//! This is a knapsack, filled greedily: tests are ranked by the risk that they cover for each step, and each is
//! kept if it still fits. That need not be the best choice.

use faultweave_model::ir::{Failure, Model, RequirementId, Severity};
use faultweave_model::suite::{GoalId, GoalKind, Status, Suite, Test};
use rustc_hash::{FxHashMap, FxHashSet};

/// What a goal is worth if it concerns a hazard, a requirement, or neither.
const HAZARD: f64 = 1000.0;
const REQUIRED: f64 = 3.0;
const PLAIN: f64 = 1.0;

/// Ten times as much for each class of severity; within a class, up to twice as much for the likelier failure.
fn of_failure(model: &Model, failure: &Failure) -> f64 {
    let rate = |it: &Failure| it.rate.unwrap_or(0.0) * it.ratio.unwrap_or(1.0) * it.loss.unwrap_or(1.0);
    let highest = model.failures.iter().map(rate).fold(f64::MIN_POSITIVE, f64::max);
    let severity = match failure.severity {
        Some(Severity::Catastrophic) => 10_000.0,
        Some(Severity::Critical) | None => 1000.0,
        Some(Severity::Marginal) => 100.0,
        Some(Severity::Negligible) => 10.0,
    };
    severity * (1.0 + rate(failure) / highest)
}

/// A requirement is worth as much as the worst failure or hazard that traces to it.
fn of_requirement(model: &Model, requirement: RequirementId) -> f64 {
    let failures =
        model.failures.iter().filter(|it| it.traces.contains(&requirement)).map(|it| of_failure(model, it));
    let hazards =
        model.all_hazards().filter(|(claim, _)| claim.traces.contains(&requirement)).map(|_| HAZARD);
    failures.chain(hazards).fold(REQUIRED, f64::max)
}

/// Orders the tests by the risk that they cover for each step, and keeps those that fit in `max_steps`.
///
/// A test's reset counts as a step. The goals of the other tests become excluded.
pub fn keep_within(suite: &mut Suite, model: &Model, max_steps: usize) {
    let traced = model
        .transitions
        .iter()
        .map(|t| (&t.id[..], t.traces.iter().map(|&it| of_requirement(model, it)).fold(PLAIN, f64::max)));
    let of_transition: FxHashMap<_, _> = traced.collect();
    let of_goal = |id: &GoalId| match id.kind() {
        GoalKind::Hazard | GoalKind::Cause | GoalKind::Gate => HAZARD,
        _ => id.split([':', '>']).filter_map(|part| of_transition.get(part)).fold(PLAIN, |a, &b| a.max(b)),
    };
    let steps = |test: &Test| test.run.steps.len() + 1;
    let density = |test: &Test| {
        let failure = model.failures.iter().find(|it| Some(&it.name) == test.failure.as_ref());
        failure.map_or_else(|| test.covers.iter().map(of_goal).sum(), |it| of_failure(model, it))
            / steps(test) as f64
    };
    let mut ranked: Vec<_> = suite.tests.drain(..).map(|test| (density(&test), test)).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut room = max_steps;
    let fits = |test: &Test| room.checked_sub(steps(test)).map(|left| room = left).is_some();
    let (kept, dropped): (Vec<Test>, Vec<Test>) = ranked.into_iter().map(|(_, test)| test).partition(fits);

    // Where several tests list a goal, such as a complete suite or the paths of a mitigation, it needs them all.
    let lost: FxHashSet<_> = dropped.iter().flat_map(|test| &test.covers).collect();
    suite.tests = kept;
    suite.tests.iter_mut().for_each(|test| test.covers.retain(|goal| !lost.contains(goal)));
    for goal in
        suite.goals.iter_mut().filter(|goal| goal.status == Status::Covered && lost.contains(&goal.id))
    {
        (goal.status, goal.reason) = (
            Status::Excluded,
            Some(format!("a test that it needs did not fit in --max-steps {max_steps}").into()),
        );
    }
}
