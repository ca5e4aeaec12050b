//! The coverage criteria. Each is a function from a model to goals, and may add observers to the model.

mod causes;
mod hazards;
mod scenarios;
mod transitions;

use faultweave_model::Model;
use faultweave_search::Limits;

use crate::Options;
use crate::goal::Goal;

/// Something that a suite can cover.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Criterion {
    Transitions,
    Hazards,
    Causes,
    Scenarios,
    Failures,
    Mutants,
    Complete,
}

impl Criterion {
    /// Every criterion.
    pub const ALL: &[Criterion] = &[
        Criterion::Transitions,
        Criterion::Hazards,
        Criterion::Causes,
        Criterion::Scenarios,
        Criterion::Failures,
        Criterion::Mutants,
        Criterion::Complete,
    ];

    /// The criteria of the default suite.
    pub const DEFAULT: &[Criterion] =
        &[Criterion::Transitions, Criterion::Hazards, Criterion::Scenarios, Criterion::Failures];

    /// Its name on the command line, and what it covers.
    pub fn describe(self) -> (&'static str, &'static str) {
        match self {
            Criterion::Transitions => ("transitions", "each transition of the machines and faults is taken"),
            Criterion::Hazards => ("hazards", "each hazard and the top of each tree is reached"),
            Criterion::Causes => ("causes", "each hazard and tree is reached by each of its causes"),
            Criterion::Scenarios => ("scenarios", "each scenario is played"),
            Criterion::Failures => ("failures", "each failure of the tables strikes, as --criterion says"),
            Criterion::Mutants => ("mutants", "each small mistake that outputs can reveal is caught"),
            Criterion::Complete => {
                ("complete", "every wrong implementation with at most --extra-states more states fails")
            }
        }
    }

    pub(crate) fn goals(self, model: &mut Model, options: &Options, limits: &Limits) -> Vec<Goal> {
        match self {
            Criterion::Transitions => transitions::goals(model),
            Criterion::Hazards => hazards::goals(model),
            Criterion::Causes => causes::goals(model, options.max_faults, limits),
            Criterion::Scenarios => scenarios::goals(model),
            // Its tests are woven, not searched for: see `crate::failures`.
            Criterion::Failures => Vec::new(),
            // Each has a model of its own: see `crate::mutants`.
            Criterion::Mutants => Vec::new(),
            // Its tests are built on the unfolded model: see `crate::complete`.
            Criterion::Complete => Vec::new(),
        }
    }
}
