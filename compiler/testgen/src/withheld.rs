//! The faults that tests leave out: the rig cannot inject them, or a right implementation hides their effects.

use faultweave_model::interp::Trace;
use faultweave_model::ir::{FaultId, Model};
use faultweave_model::suite::Test;
use faultweave_model::wiring::Wiring;

use crate::options::Options;

/// The faults that no test injects.
#[derive(Clone, Debug)]
pub struct Withheld {
    /// The rig cannot inject these.
    lacking: Vec<FaultId>,
    /// A right implementation does not show the effects of these, since it mitigates them.
    mitigated: Vec<FaultId>,
}

impl Withheld {
    pub fn new(model: &Model, options: &Options, withhold_mitigated: bool) -> Withheld {
        let wiring = Wiring::new(model);
        let needs_injecting = |fault| options.part.as_ref().is_none_or(|part| part.injects(fault));
        let is_lacking = |fault: &FaultId| {
            needs_injecting(*fault) && options.faults.as_ref().is_some_and(|faults| !faults.contains(fault))
        };
        let mitigated =
            model.failures.iter().filter(|failure| withhold_mitigated && failure.mitigation.is_some());
        Withheld {
            lacking: model.faults.indices().filter(is_lacking).collect(),
            mitigated: mitigated
                .flat_map(|failure| wiring.activators[failure.fault].iter().copied())
                .collect(),
        }
    }

    pub fn contains(&self, fault: &FaultId) -> bool {
        self.lacking.contains(fault) || self.mitigated.contains(fault)
    }

    pub fn is_lacking(&self, fault: FaultId) -> bool {
        self.lacking.contains(&fault)
    }

    /// Words for the withheld fault that `trace` injects, and whether only its mitigation withholds it.
    pub fn blame(&self, model: &Model, trace: &Trace) -> (String, bool) {
        let faults = trace.faults();
        let such_as = |fault: &FaultId| format!("a fault such as `{}`", model.faults[*fault].name);
        match faults.iter().find(|fault| self.lacking.contains(fault)) {
            Some(fault) => (such_as(fault) + ", which the rig cannot inject (--faults)", false),
            None => {
                let fault =
                    faults.iter().find(|fault| self.contains(fault)).map_or("a fault".into(), such_as);
                (fault + ", whose effects a right implementation mitigates", true)
            }
        }
    }
}

/// Whether `test` expects a mitigation, and not the effects of its fault.
pub fn is_mitigated(model: &Model, test: &Test) -> bool {
    model.failures.iter().any(|it| Some(&it.name) == test.failure.as_ref() && it.mitigation.is_some())
}
