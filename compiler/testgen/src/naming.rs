//! Ids for the goals and the tests of a suite, each different from the others.

use faultweave_model::suite::{Names, Suite};
use rustc_hash::FxHashMap;

use crate::goal::Goal;

/// Tells apart goals that read alike. Quoted names can make them, as `a>b` then `c` does with `a` then `b>c`.
pub fn name_goals(goals: &mut [Goal]) {
    let mut ids = Names::default();
    goals.iter_mut().for_each(|goal| goal.id = ids.claim(&goal.id).into());
}

/// Names each test that has no id after the first of its goals, in the order of the spec.
///
/// Kept tests stand first, so none of them loses its id to a new one.
pub fn name_tests(suite: &mut Suite) {
    let order: FxHashMap<_, _> = suite.goals.iter().enumerate().map(|(at, goal)| (&goal.id, at)).collect();
    let mut names = Names::default();
    for test in &mut suite.tests {
        test.id = match test.covers.iter().min_by_key(|goal| order.get(goal)) {
            Some(goal) if test.id.is_empty() => names.after(goal),
            _ => names.claim(&test.id),
        };
    }
}
