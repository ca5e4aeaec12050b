//! Mitigation tests: behavioural tests with a failure woven in.
//!
//! A [`FailureInjector`] holds the `positions` of the behavioural tests. `entries` finds the states in which each
//! failure can strike and `reach` adds runs for those that the tests miss. `select` picks the pairs of
//! position and failure, `paths` leads a mitigation to its end, and `weave` makes the tests.
//! What a step of such a test does is the interpreter's business alone.

mod entries;
mod paths;
mod positions;
mod reach;
mod select;
mod weave;

use faultweave_model::ir::Model;
use faultweave_model::suite::{GoalId, GoalKind, Suite};
use faultweave_search::Limits;
use rustc_hash::{FxHashMap, FxHashSet};

pub use entries::Entry;
pub use positions::{FailureInjector, Pair, Position};
pub use select::{Choice, Selection};

use crate::cover::Cover;
use crate::criteria;
use crate::naming::{name_goals, name_tests};
use crate::options::Options;
pub use crate::pair_criterion::Criterion;
use crate::withheld::Withheld;

impl<'a> FailureInjector<'a> {
    /// An injector with the fault-free tests of the criterion `transitions`, for a suite with those `options`.
    pub fn new(model: &'a Model, options: &Options, limits: &'a Limits) -> Self {
        FailureInjector::with_tests(model, &transition_tests(model, limits), options, limits)
    }

    /// An injector with the tests of `suite` that the model agrees with and that inject nothing.
    pub fn with_tests(model: &'a Model, suite: &Suite, options: &Options, limits: &'a Limits) -> Self {
        let mut injector = FailureInjector::replaying(model, suite, options, limits);
        injector.serve_entries();
        injector
    }

    /// The tests of a selection, with its goals and the warnings about them.
    pub fn suite(&self, selection: &Selection) -> Suite {
        let mut suite = Suite::new(self.model);
        suite.goals.clone_from(&selection.goals);
        suite.warnings.clone_from(&selection.warnings);
        self.weave_all(selection, &mut suite);
        suite
    }
}

/// Tests that take each transition that needs no fault.
fn transition_tests(model: &Model, limits: &Limits) -> Suite {
    let options = Options { max_faults: Some(0), ..Options::default() };
    let withheld = Withheld::new(model, &options, false);
    let mut observed = model.clone();
    let mut goals = criteria::Criterion::Transitions.goals(&mut observed, options.max_faults, limits);
    name_goals(&mut goals);
    let (mut suite, hard) = Cover::new(&observed, goals, &withheld, &options, limits).first_pass();
    if !hard.is_empty() {
        Cover::new(&observed, hard, &withheld, &options, limits).second_pass(&mut suite);
    }
    name_tests(&mut suite);
    suite
}

/// The mitigation tests and their goals.
pub(crate) fn suite(model: &Model, options: &Options, limits: &Limits) -> Suite {
    let wants_none = |only: &FxHashSet<GoalId>| only.iter().all(|goal| goal.kind() != GoalKind::Failure);
    if model.failures.is_empty() || options.only.as_ref().is_some_and(wants_none) {
        return Suite::new(model);
    }
    let mut injector = FailureInjector::new(model, options, limits);
    let withheld = injector.withheld.clone();
    for (id, failure) in model.failures.iter_enumerated() {
        if options.max_faults == Some(0) {
            injector.exclude(id, "its tests inject a fault (--max-faults)");
        } else if let Some(obstacle) = options.part.as_ref().and_then(|part| part.obstacle(id)) {
            injector.exclude(id, obstacle);
        } else if withheld.is_lacking(failure.fault) {
            injector.exclude(
                id,
                &format!("the rig cannot inject `{}` (--faults)", model.faults[failure.fault].name),
            );
        } else if failure.mitigation.is_none() && withheld.contains(&failure.fault) {
            injector.exclude(
                id,
                "another failure mitigates the effects that it expects; --cover failures tests it",
            );
        }
    }
    // The criteria choose among all pairs at once, so each shard makes the whole choice and weaves its share.
    let mut selection = injector.select(options.pairs);
    let (own, others): (Vec<_>, Vec<_>) =
        selection.chosen.drain(..).partition(|choice| options.shard.has_name(&choice.goals[0]));
    let is_own: FxHashMap<&GoalId, bool> = [(&own, true), (&others, false)]
        .into_iter()
        .flat_map(|(choices, is_own)| choices.iter().flat_map(|it| &it.goals).map(move |goal| (goal, is_own)))
        .collect();
    selection
        .goals
        .retain(|goal| is_own.get(&goal.id).copied().unwrap_or_else(|| options.shard.has_name(&goal.id)));
    selection.chosen = own;
    injector.suite(&selection)
}
