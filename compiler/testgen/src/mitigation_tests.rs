//! The mitigation tests of a suite, played to a changed model or watched for targets.

use faultweave_model::interp::{Interpreter, Trace};
use faultweave_model::ir::Model;
use faultweave_model::suite::{Suite, Test};
use faultweave_search::{Limits, Target};
use rustc_hash::FxHashMap;

use crate::failures;
use crate::options::Options;
use crate::withheld::is_mitigated;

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

    /// Whether a mutant fails one of them. Its model is made only if there are any.
    pub fn kill(&self, mutate: impl FnOnce(&Model) -> Model) -> bool {
        !self.tests.is_empty() && {
            let changed = mutate(self.model);
            let interp = Interpreter::new(&changed);
            self.tests.iter().any(|test| test.replay(&interp).is_err())
        }
    }

    /// For each of `targets` that one of them meets, by its position, the id of the first. `observed` has their observers.
    pub fn meeting(&self, observed: &Model, targets: &[&Target]) -> FxHashMap<usize, &str> {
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
