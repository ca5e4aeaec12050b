//! What `causes` writes.

use faultweave_model::interp::Interpreter;
use faultweave_model::suite::Run;
use faultweave_safety::causes::{Causes, Options, Report};
use faultweave_safety::trees::implied::Odds;
use schemars::JsonSchema;
use serde::Serialize;

use super::FiguresVersion;

/// The minimal sets of faults that bring each hazard about.
#[derive(Serialize, JsonSchema)]
pub struct Hazards<'a> {
    format: FiguresVersion,
    /// The faults that the system was taken to have already.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    given: Vec<&'a str>,
    /// How many different faults a run could inject.
    #[serde(skip_serializing_if = "Option::is_none")]
    max_faults: Option<u32>,
    /// The mission that the probabilities are for.
    #[serde(skip_serializing_if = "Option::is_none")]
    mission_hours: Option<f64>,
    hazards: Vec<Hazard<'a>>,
    /// The minimal sets of faults that lead to a run-time error.
    errors: Vec<Cause<'a>>,
    /// Whether those are all.
    errors_complete: bool,
}

#[derive(Serialize, JsonSchema)]
struct Hazard<'a> {
    name: &'a str,
    /// Whether it is proved to have no other causes.
    complete: bool,
    /// Why it is not complete.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    /// If faults have figures: no less than the probability that it is reached within a mission, even the worst.
    #[serde(skip_serializing_if = "Option::is_none")]
    upper_bound: Option<f64>,
    /// The same for the first mission.
    #[serde(skip_serializing_if = "Option::is_none")]
    at_end: Option<f64>,
    /// Why it has no such bound.
    #[serde(skip_serializing_if = "Option::is_none")]
    no_bound_reason: Option<String>,
    causes: Vec<Cause<'a>>,
    /// For a tree that explains a hazard, the causes of that hazard which it does not foresee.
    #[serde(skip_serializing_if = "Option::is_none")]
    missed: Option<Vec<Cause<'a>>>,
    /// Whether those are all.
    #[serde(skip_serializing_if = "Option::is_none")]
    missed_complete: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
struct Cause<'a> {
    faults: Vec<&'a str>,
    /// That all of them occur, each within the mission or the time between its proof tests, whichever is longer.
    #[serde(skip_serializing_if = "Option::is_none")]
    probability: Option<f64>,
    /// That all of them occur within the first mission.
    #[serde(skip_serializing_if = "Option::is_none")]
    at_end: Option<f64>,
    /// A run that injects only these faults, and ends where it is reached.
    trace: Run,
}

impl<'a> Hazards<'a> {
    pub fn new(interp: &Interpreter<'a>, report: &'a Report, options: &Options, odds: Option<&Odds>) -> Self {
        let model = interp.model;
        let list = |causes: &Causes| -> Vec<_> {
            causes
                .found
                .iter()
                .map(|it| Cause {
                    faults: model.fault_names(&it.faults),
                    probability: None,
                    at_end: None,
                    trace: Run::record(interp, &it.trace),
                })
                .collect()
        };
        let hazards = report.hazards.iter().enumerate().map(|(at, hazard)| {
            let (reason, missed) = (report.caveat(hazard), hazard.missed.as_ref());
            let (name, mut causes) = (&hazard.claim.name, list(&hazard.causes));
            let odds = odds.map(|it| &it.hazards[at]);
            for (cause, probability) in causes.iter_mut().zip(odds.into_iter().flat_map(|it| &it.causes)) {
                cause.probability = probability.map(|it| it.worst);
                cause.at_end = probability.and_then(|it| it.at_end);
            }
            let bound = odds.and_then(|it| it.bound.as_ref().ok());
            Hazard {
                name,
                complete: reason.is_none(),
                reason,
                upper_bound: bound.map(|it| it.worst),
                at_end: bound.and_then(|it| it.at_end),
                no_bound_reason: odds.and_then(|it| it.bound.clone().err()),
                causes,
                missed: missed.map(list),
                missed_complete: missed.map(|it| report.are_all(it)),
            }
        });
        Hazards {
            format: FiguresVersion,
            given: model.fault_names(&options.given),
            max_faults: report.max_faults,
            mission_hours: odds.and_then(|it| it.mission),
            hazards: hazards.collect(),
            errors: list(&report.errors),
            errors_complete: report.errors.unknown.is_none() && report.max_faults.is_none(),
        }
    }
}
