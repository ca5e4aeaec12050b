//! What only a mitigation brings about.
//!
//! The engines search runs in which no mitigation runs. A mitigation can command a machine to do what it never does
//! in those, so whatever they have ruled out is tried on the mitigation tests as well.

use faultweave_model::interp::{Interpreter, Trace};
use faultweave_model::ir::Model;
use faultweave_model::suite::{Status, Suite, Test};
use faultweave_search::{Limits, Target};
use rustc_hash::FxHashMap;

use crate::goal::Goal;
use crate::mutants::{Mutant, PREFIX, mutants};
use crate::rig::is_mitigated;
use crate::{Options, failures};

/// Why a mutant is excluded that only such a test shows.
pub const ONLY_MITIGATED: &str =
    "it shows only in a mitigation test, and those do not count towards the score";

/// The mitigation tests of a model, as runs of the whole system.
pub struct MitigationTests<'a> {
    model: &'a Model,
    tests: Vec<Test>,
}

impl<'a> MitigationTests<'a> {
    /// Those of `suite`; or if it has none, those that a suite with `options` could have.
    pub fn new(model: &'a Model, suite: &Suite, options: &Options, limits: &Limits) -> Self {
        let mitigated =
            |suite: &Suite| {
                let tests = suite.tests.iter().filter(|test| is_mitigated(model, test));
                Vec::from_iter(tests.map(|test| Test {
                    run: test.origin.as_ref().unwrap_or(&test.run).clone(),
                    ..test.clone()
                }))
            };
        let mut tests = mitigated(suite);
        if tests.is_empty() && !model.mitigations.is_empty() && options.max_faults != Some(0) {
            tests = mitigated(&failures::suite(model, &Options::default(), limits));
        }
        MitigationTests { model, tests }
    }

    /// Whether `mutant` fails one of them.
    pub fn show(&self, mutant: &Mutant) -> bool {
        !self.tests.is_empty() && {
            let changed = mutant.whole_model(self.model);
            let interp = Interpreter::new(&changed);
            self.tests.iter().any(|test| test.replay(&interp).is_err())
        }
    }

    /// For each of `targets` that one of them meets, by its position, the id of the first. `observed` has their observers.
    fn meeting(&self, observed: &Model, targets: &[&Target]) -> FxHashMap<usize, &str> {
        let (plain, mut met) = (Interpreter::new(observed), FxHashMap::default());
        for test in self.tests.iter().filter(|_| !targets.is_empty()) {
            let Ok(interp) = plain.for_test(test.failure.as_deref()) else { continue };
            let trace = test.run.replay(&interp).map_or(Trace::default(), |it| it.trace);
            for (_, outcome) in interp.stretches(interp.blank(), &trace.steps, None) {
                for (at, _) in targets.iter().enumerate().filter(|(_, target)| target.is_met(&outcome)) {
                    met.entry(at).or_insert(test.id.as_str());
                }
            }
        }
        met
    }
}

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
    if infeasible.keys().any(|id| id.starts_with(PREFIX)) {
        for mutant in mutants(model) {
            if let Some(goal) = infeasible.get_mut(&mutant.id).filter(|_| tests.show(&mutant)) {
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
