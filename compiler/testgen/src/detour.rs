//! Other ways to the goals of a suite: round a known deviation, or round a step in which a test has failed.
//!
//! The goals are generated for once more, on a [fenced](crate::fence) copy of the model.

use faultweave_diagnostics::wording::listed;
use faultweave_model::interp::Interpreter;
use faultweave_model::ir::Model;
use faultweave_model::part::Part;
use faultweave_model::suite::{Deviation, Goal, GoalId, GoalKind, Status, Suite, Test};
use faultweave_search::Limits;
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::criteria::Criterion;
use crate::fence::{crossings, fenced};
use crate::generate::generate;
use crate::naming::name_tests;
use crate::options::Options;

/// Whether a goal is just as well met by another test. A random use is not, and nor is a complete suite.
pub fn has_other_ways(goal: &GoalId) -> bool {
    ![GoalKind::Usage, GoalKind::Complete, GoalKind::Other].contains(&goal.kind())
}

/// A suite for `goals` alone, which are among those that `options` ask for. Its tests make no step of a kind in
/// `avoid`, and have no ids. A goal that it calls infeasible may well be reached through such a step.
pub fn detours(
    model: &Model,
    options: &Options,
    goals: &[GoalId],
    avoid: &[Deviation],
    limits: &Limits,
) -> Suite {
    let wanted = FxHashSet::from_iter(goals.iter().filter(|goal| has_other_ways(goal)).cloned());
    // Those of the default suite also say which faults to leave out.
    let is_wanted = |it: &Criterion| {
        Criterion::DEFAULT.contains(it) || wanted.iter().any(|goal| it.kinds().contains(&goal.kind()))
    };
    let criteria = Vec::from_iter(options.criteria.iter().copied().filter(is_wanted));
    let is_needless = wanted.is_empty() || criteria.is_empty() && !options.criteria.is_empty();
    let Some(copy) = fenced(model, avoid).ok().filter(|_| !is_needless) else { return Suite::new(model) };
    let part = options.part.as_ref().and_then(|part| {
        Part::cut(&copy, &Vec::from_iter(model.behaviour().map(|it| it.0).filter(|&it| part.contains(it))))
    });
    let narrowed = Options {
        criteria,
        part,
        only: Some(wanted.clone()),
        deviations: Vec::new(),
        keep: Vec::new(),
        max_steps: None,
        shard: Default::default(),
        ..options.clone()
    };
    let mut suite = generate(&copy, &narrowed, limits);
    let tested = Interpreter::new(options.tested(model));
    for test in &mut suite.tests {
        test.covers.retain(|goal| wanted.contains(goal));
        test.id.clear();
    }
    // The model itself has the last word on what is a test of it.
    suite.tests.retain(|test| !test.covers.is_empty() && test.replay(&tested).is_ok());
    let listed = FxHashSet::from_iter(suite.tests.iter().flat_map(|test| &test.covers));
    suite.goals.retain(|goal| goal.status != Status::Covered || listed.contains(&goal.id));
    suite
}

/// Replaces each test of `suite` that runs into a deviation of `options` by tests that go round it.
///
/// A goal that has no way round is excluded, and one for which that is not decided is unknown.
pub fn go_round(suite: &mut Suite, model: &Model, options: &Options, limits: &Limits) {
    let deviations = &options.deviations;
    take_back_lapsed(suite, deviations);
    let (mut lost, mut bare) = (IndexMap::<GoalId, &Deviation>::new(), Vec::new());
    for deviation in deviations {
        let mut crosses = crossings(model, options, deviation, &suite.tests).into_iter();
        for test in suite.tests.extract_if(.., |_| crosses.next() == Some(true)) {
            bare.extend(test.covers.is_empty().then_some(test.id));
            test.covers.into_iter().for_each(|goal| _ = lost.entry(goal).or_insert(deviation));
        }
    }
    if !bare.is_empty() {
        suite.warnings.push(format!("known deviations rule out the tests {}", listed(&bare, "and")));
    }
    if lost.is_empty() {
        return;
    }
    // A goal that several tests list needs them all.
    suite.tests.iter_mut().for_each(|test| test.covers.retain(|goal| !lost.contains_key(goal)));
    let Suite { tests, goals, .. } =
        detours(model, options, &Vec::from_iter(lost.keys().cloned()), deviations, limits);
    let mut fates = FxHashMap::from_iter(goals.into_iter().map(|goal| (goal.id.clone(), goal)));
    for goal in &mut suite.goals {
        if let Some(deviation) = lost.get(&goal.id) {
            *goal = fate(&goal.id, fates.remove(&goal.id), deviation);
        }
    }
    suite.tests.extend(tests);
    name_tests(suite);
}

/// What becomes of a goal that has lost its test to `deviation`, given what the search for a detour has `found`.
fn fate(id: &GoalId, found: Option<Goal>, deviation: &Deviation) -> Goal {
    let undecided = |why: &str| {
        let reason = format!("no way round {deviation}, which is a known deviation, was found: {why}");
        Goal::missed(id.clone(), Status::Unknown, reason)
    };
    match found {
        Some(goal) if goal.status == Status::Covered => goal,
        Some(Goal { status: Status::Unknown, reason, .. }) => {
            undecided(reason.as_ref().map_or("the search has ended", |it| it.as_str()))
        }
        None if has_other_ways(id) => undecided("the options do not ask for this goal"),
        _ => Goal::missed(id.clone(), Status::Excluded, deviation.exclusion()),
    }
}

/// Notes `deviations` in `suite`. What it has left out for the sake of any others becomes unknown.
fn take_back_lapsed(suite: &mut Suite, deviations: &[Deviation]) {
    let bare = |it: &Deviation| Deviation { reason: String::new(), ..it.clone() };
    for earlier in std::mem::replace(&mut suite.deviations, deviations.to_vec()) {
        let (now, reason) = (deviations.iter().find(|it| bare(it) == bare(&earlier)), earlier.exclusion());
        for goal in suite.goals.iter_mut().filter(|goal| goal.reason.as_ref() == Some(&reason)) {
            *goal = match now {
                Some(it) => Goal::missed(goal.id.clone(), Status::Excluded, it.exclusion()),
                None => {
                    let reason =
                        format!("the suite goes round {earlier}, which is no longer a known deviation");
                    Goal::missed(goal.id.clone(), Status::Unknown, reason)
                }
            };
        }
        if now.is_none() {
            suite.warnings.push(format!(
                "the suite goes round {earlier}, which is no longer a known deviation; `faultweave tests --keep` renews it"
            ));
        }
    }
}

/// The options under which further tests for `suite`, which was read from a file, ask no more of the rig than its
/// own do. Faults that `options` name stand.
pub fn options_of(suite: &Suite, model: &Model, options: &Options) -> Options {
    let kinds = FxHashSet::from_iter(suite.tests.iter().flat_map(|test| &test.covers).map(GoalId::kind));
    let is_its_own = |criterion: &Criterion| match &suite.criteria {
        Some(names) => names.iter().any(|name| name == criterion.describe().0),
        None => criterion.kinds().iter().any(|kind| kinds.contains(kind)),
    };
    let criteria = Vec::from_iter(Criterion::ALL.iter().copied().filter(is_its_own));
    let injected = Vec::from_iter(suite.tests.iter().map(injected_by));
    let is_injected = |name: &str| injected.iter().any(|names| names.contains(name));
    let own = || model.faults.indices().filter(|&it| is_injected(&model.faults[it].name)).collect();
    let most = injected.iter().map(|names| names.len() as u32).max().unwrap_or(0);
    Options {
        criteria,
        faults: Some(options.faults.clone().unwrap_or_else(own)),
        max_faults: options.max_faults.or(options.faults.is_none().then_some(most)),
        ..options.clone()
    }
}

fn injected_by(test: &Test) -> FxHashSet<&str> {
    let steps = &test.origin.as_ref().unwrap_or(&test.run).steps;
    steps.iter().filter_map(|step| step.action.injected()).collect()
}
