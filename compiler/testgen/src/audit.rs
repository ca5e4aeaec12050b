//! What a stored suite covers, once its spec has changed or tests have been taken out of it.

use faultweave_model::ir::Model;
use faultweave_model::suite::{Goal, GoalId, GoalKind, Status, Suite};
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
    let criteria = criteria_of(suite.criteria.as_deref(), &stored);
    let kinds = FxHashSet::from_iter(criteria.iter().flat_map(|criterion| criterion.kinds()).copied());
    if criteria.is_empty() {
        suite.goals = [stored, uses].concat();
        return Vec::new();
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

/// The criteria, other than random uses, of a suite that `names` them or else has those `goals`.
fn criteria_of(names: Option<&[String]>, goals: &[Goal]) -> Vec<Criterion> {
    let has = |criterion: Criterion| goals.iter().any(|goal| criterion.kinds().contains(&goal.id.kind()));
    let all = Criterion::ALL.iter().copied().filter(|it| *it != Criterion::Usage);
    match names {
        Some([]) if has(Criterion::Bugs) => Criterion::DEFAULT.to_vec(),
        Some([]) => vec![Criterion::Basic],
        Some(names) => all.filter(|it| names.iter().any(|name| name == it.describe().0)).collect(),
        None => {
            let found = Vec::from_iter(all.filter(|&it| it != Criterion::Basic && has(it)));
            // A default suite of 0.1.0 does not say that it is one.
            let seems_default = has(Criterion::Transitions)
                && has(Criterion::Mutants)
                && found.iter().all(|it| Criterion::BASIC.contains(it));
            if seems_default { vec![Criterion::Basic] } else { found }
        }
    }
}
