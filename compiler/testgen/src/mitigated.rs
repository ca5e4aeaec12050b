//! What only a mitigation brings about.
//!
//! The engines search runs in which no mitigation runs. A mitigation can command a machine to do what it never does
//! in those, so whatever they have ruled out is tried on the mitigation tests as well.

use faultweave_model::ir::Model;
use faultweave_model::suite::{Status, Suite};
use faultweave_search::Limits;
use rustc_hash::FxHashMap;

use crate::goal::Goal;
use crate::mitigation_tests::{MitigationTests, ONLY_MITIGATED};
use crate::mutants::mutations;
use crate::options::Options;

/// Takes back each `infeasible` of `suite` that a mitigation test refutes. `goals` are those that were searched for.
pub fn review(
    suite: &mut Suite,
    [model, observed]: [&Model; 2],
    goals: &[Goal],
    options: &Options,
    limits: &Limits,
) {
    if model.mitigations.is_empty() || suite.goals.iter().all(|goal| goal.status != Status::Infeasible) {
        return;
    }
    let tests = MitigationTests::new(model, suite, options, limits);
    let mut infeasible = FxHashMap::from_iter(
        suite
            .goals
            .iter_mut()
            .filter(|goal| goal.status == Status::Infeasible)
            .map(|goal| (goal.id.clone(), goal)),
    );
    if infeasible.keys().any(|id| id.kind().is_mutation()) {
        for mutant in mutations(model) {
            if let Some(goal) =
                infeasible.get_mut(&mutant.id).filter(|_| tests.kill(|spec| mutant.whole_model(spec)))
            {
                goal.status = Status::Excluded;
                goal.reason = Some(ONLY_MITIGATED.into());
            }
        }
    }
    let searched = Vec::from_iter(goals.iter().filter(|goal| infeasible.contains_key(&goal.id)));
    let met = tests.meeting(observed, &Vec::from_iter(searched.iter().map(|goal| &goal.target)));
    for (at, Goal { id, .. }) in searched.into_iter().enumerate() {
        let (Some(test), Some(goal)) = (met.get(&at), infeasible.get_mut(id)) else { continue };
        match suite.tests.iter_mut().find(|it| it.id == *test && it.failure.is_some()) {
            Some(test) => {
                test.covers.push(id.clone());
                goal.status = Status::Covered;
                goal.reason = None;
            }
            None => {
                goal.status = Status::Excluded;
                goal.reason = Some("only a mitigation brings it about; --cover failures tests it".into());
            }
        }
    }
}
