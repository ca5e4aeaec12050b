//! What a stored suite covers, once its spec has changed or tests have been taken out of it.

use faultweave_model::ir::Model;
use faultweave_model::suite::{GoalId, GoalKind, Status, Suite};
use faultweave_search::Limits;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::criteria::Criterion;
use crate::generate::generate;
use crate::options::Options;

/// Gives `suite` the goals that `model` has for its criteria, and gives the ids of those that it misses.
/// They are unknown, since its tests say nothing of them. One that its options had ruled out stays so.
pub fn audit(suite: &mut Suite, model: &Model, options: &Options, limits: &Limits) -> Vec<GoalId> {
    let stored = std::mem::take(&mut suite.goals);
    // Random uses are no goals of the spec.
    let (uses, stored): (Vec<_>, Vec<_>) =
        stored.into_iter().partition(|goal| goal.id.kind() == GoalKind::Usage);
    let named = |criterion: &Criterion| match &suite.criteria {
        Some(names) if names.is_empty() => Criterion::DEFAULT.contains(criterion),
        Some(names) => names.iter().any(|name| name == criterion.describe().0),
        None => stored.iter().any(|goal| criterion.kinds().contains(&goal.id.kind())),
    };
    let mut criteria =
        Vec::from_iter(Criterion::ALL.iter().copied().filter(|it| *it != Criterion::Usage).filter(named));
    let kinds = FxHashSet::from_iter(criteria.iter().flat_map(|criterion| criterion.kinds()).copied());
    if criteria.is_empty() {
        suite.goals = [stored, uses].concat();
        return Vec::new();
    }
    // The default suite also keeps clear of the faults that have mitigations. One of 0.1.0 does not say that it is one.
    let seems_default = kinds.contains(&GoalKind::Transition)
        && kinds.contains(&GoalKind::Mutant)
        && criteria.iter().all(|it| Criterion::DEFAULT.contains(it));
    if suite.criteria.as_ref().map_or(seems_default, Vec::is_empty) {
        criteria.clear();
    }
    let shard = suite.shard.as_ref().map(|stamp| stamp.shard).unwrap_or_default();
    let options = Options { criteria, shard, keep: suite.tests.clone(), max_steps: None, ..options.clone() };
    let renewed = generate(model, &options, limits);

    let mut covers =
        FxHashMap::from_iter(renewed.tests.into_iter().map(|test| ((test.digest(), test.id), test.covers)));
    for test in &mut suite.tests {
        test.covers.retain(|id| uses.iter().any(|goal| goal.id == *id));
        test.covers.extend(covers.remove(&(test.digest(), test.id.clone())).unwrap_or_default());
    }
    let covered = FxHashSet::from_iter(suite.tests.iter().flat_map(|test| &test.covers));
    let excluded = stored.iter().filter(|goal| goal.status == Status::Excluded);
    let excluded = FxHashMap::from_iter(excluded.map(|goal| (&goal.id, goal)));
    let mut missed = Vec::new();
    for mut goal in renewed.goals.into_iter().filter(|goal| kinds.contains(&goal.id.kind())) {
        let is_missed = goal.status == Status::Covered && !covered.contains(&goal.id);
        if let Some(&earlier) = excluded.get(&goal.id).filter(|_| is_missed) {
            goal = earlier.clone();
        } else if is_missed {
            goal.status = Status::Unknown;
            goal.reason =
                Some("the spec or the suite has changed since that was made, and no test covers this".into());
            missed.push(goal.id.clone());
        }
        suite.goals.push(goal);
    }
    suite.goals.extend(uses);
    missed
}
