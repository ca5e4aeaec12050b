//! What tests really show: the goals that the first steps of one meet, and the transitions whose effect none shows.

use std::collections::BTreeSet;

use faultweave_model::interp::{Interpreter, Trace};
use faultweave_model::ir::Model;
use faultweave_model::suite::{GoalId, GoalKind, Run, Suite, Test};
use faultweave_search::Limits;
use rustc_hash::FxHashSet;

use crate::criteria::Criterion;
use crate::mutants;
use crate::naming::name_goals;
use crate::options::Options;

/// For each test with a number of steps, those of the goals that it lists which these steps meet or show.
///
/// It leaves out what cannot be told so: a failure, a random use and a complete suite need their whole tests.
pub fn goals_met(
    model: &Model,
    options: &Options,
    beginnings: &[(&Test, usize)],
    limits: &Limits,
) -> Vec<Vec<GoalId>> {
    let listed = FxHashSet::from_iter(beginnings.iter().flat_map(|(test, _)| &test.covers).cloned());
    let kinds = FxHashSet::from_iter(listed.iter().map(GoalId::kind));
    let (mut observed, mut goals) = (model.clone(), Vec::new());
    for criterion in Criterion::ALL.iter().filter(|it| it.kinds().iter().any(|kind| kinds.contains(kind))) {
        goals.extend(criterion.goals(&mut observed, options.max_faults, limits));
    }
    name_goals(&mut goals);
    let options = Options { only: Some(listed), shard: Default::default(), ..options.clone() };
    let (whole, candidates) =
        (Interpreter::new(&observed), mutants::chosen(mutants::mutations(model).collect(), model, &options));
    let met = |&(test, steps): &(&Test, usize)| {
        let passed = Test { run: test.run.beginning(steps), origin: None, ..test.clone() };
        let listed = FxHashSet::from_iter(&test.covers);
        let mut open = Vec::from_iter(goals.iter().filter(|goal| listed.contains(&goal.id)));
        let mut met = Vec::new();
        if let Ok(interp) = whole.for_test(test.failure.as_deref())
            && let Some(trace) = whole_run(&interp, &options, test, &passed.run)
        {
            for (_, outcome) in interp.stretches(interp.blank(), &trace.steps, None) {
                met.extend(
                    open.extract_if(.., |goal| goal.target.is_met(&outcome)).map(|goal| goal.id.clone()),
                );
            }
        }
        let own = Vec::from_iter(candidates.iter().filter(|mutant| listed.contains(&mutant.id)));
        let suite = Suite { tests: vec![passed], ..Suite::new(model) };
        let killed = mutants::killed_by(&suite, &own, model, &options);
        met.extend(own.iter().zip(killed).filter(|it| it.1).map(|(mutant, _)| mutant.id.clone()));
        met
    };
    beginnings.iter().map(met).collect()
}

/// The `effect` goal of each transition that traces to a requirement, and without which all of `suite` would pass.
pub fn effects_unshown(model: &Model, options: &Options, suite: &Suite) -> BTreeSet<GoalId> {
    let traced = model.transitions.iter().filter(|it| !it.traces.is_empty());
    let only = Some(traced.map(|it| GoalKind::Effect.id(&it.id)).collect());
    let options = Options { only, shard: Default::default(), ..options.clone() };
    let omissions = mutants::chosen(mutants::bugs(model), model, &options);
    let killed = mutants::killed_by(suite, &Vec::from_iter(&omissions), model, &options);
    omissions.into_iter().zip(killed).filter(|it| !it.1).map(|(bug, _)| bug.id).collect()
}

/// The moves of the whole system that the `passed` steps of `test` stand for.
fn whole_run(whole: &Interpreter<'_>, options: &Options, test: &Test, passed: &Run) -> Option<Trace> {
    let Some(part) = &options.part else { return Some(passed.replay(whole).ok()?.trace) };
    let origin = test.origin.as_ref()?.replay(whole).ok()?.trace;
    let sent = passed.replay(&Interpreter::new(&part.alone).for_failure(whole.failure)).ok()?.trace.steps;
    let beginning = |moves: usize| Trace { steps: origin.steps.slice(..moves) };
    let is_within = |moves: usize| {
        let projection = part.project(whole.failure, &beginning(moves));
        projection.faithful == moves && projection.trace.steps == sent.slice(..projection.trace.steps.len())
    };
    let (mut within, mut beyond) = (0, origin.steps.len() + 1);
    while beyond - within > 1 {
        let middle = within.midpoint(beyond);
        *(if is_within(middle) { &mut within } else { &mut beyond }) = middle;
    }
    Some(beginning(within))
}
