//! The minimal sets of faults that bring each hazard about.
#![allow(missing_docs, reason = "a comment on a field is its description in the schema, and some need none")]

mod family;
mod text;

use faultweave_formats::trees::{Trees, to_spec};
use faultweave_formats::weave::comment;
use faultweave_model::ir::{FaultId, Figure};
use faultweave_rig::named;
use faultweave_safety::causes::{self, Causes, Report};
use faultweave_safety::trees::Mission;
use faultweave_safety::trees::implied::{self, HazardOdds, Odds};
use faultweave_search::Limits;
use schemars::JsonSchema;
use serde::Serialize;

use self::text::show_set;
use crate::format::FiguresVersion;
use crate::{Error, Location, Notice, Result, Spec, Status, Trace};

/// Which causes to look for.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The names of the hazards and trees; none means all.
    pub hazards: Vec<String>,
    /// Faults that the system already has. The causes are then the further faults.
    pub given: Vec<String>,
    /// The most faults of a cause.
    pub max_faults: Option<u32>,
    /// For how many hours rates act, if not for those of the spec's failure tables, or else a year.
    pub mission: Option<f64>,
    /// Whether to leave the probabilities out.
    pub no_figures: bool,
    /// The work to spend on each hazard at most.
    pub budget: Option<u64>,
}

/// The minimal sets of faults that bring each hazard about.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Hazards {
    format: FiguresVersion,
    /// The faults that the system was taken to have already.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub given: Vec<String>,
    /// How many different faults a run could inject.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_faults: Option<u32>,
    /// The mission that the probabilities are for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mission_hours: Option<f64>,
    pub hazards: Vec<Hazard>,
    /// The minimal sets of faults that lead to a run-time error.
    pub errors: Vec<Cause>,
    /// Whether those are all.
    pub errors_complete: bool,
    #[serde(skip)]
    spec: Spec,
    #[serde(skip)]
    mission: Mission,
    // The same by the numbers of the faults, as further analyses take them.
    #[serde(skip)]
    pub(crate) report: Report,
    #[serde(skip)]
    given_faults: Vec<FaultId>,
    #[serde(skip)]
    pub(crate) odds: Option<Odds>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Hazard {
    pub name: String,
    /// Whether it is proved to have no other causes.
    pub complete: bool,
    /// Why it is not complete.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// If it is not complete: the number of faults up to which it is proved to have no other causes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub complete_up_to: Option<u32>,
    /// If faults have figures: no less than the probability that it is reached within a mission, even the worst.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upper_bound: Option<f64>,
    /// The same for the first mission.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at_end: Option<f64>,
    /// Why it has no such bound.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub no_bound_reason: Option<String>,
    pub causes: Vec<Cause>,
    /// For a tree that explains a hazard, the causes of that hazard which it does not foresee.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missed: Option<Vec<Cause>>,
    /// Whether those are all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missed_complete: Option<bool>,
    /// Where it is declared.
    #[serde(skip)]
    pub place: Location,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Cause {
    pub faults: Vec<String>,
    /// That all of them occur, each within the mission or the time between its proof tests, whichever is longer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub probability: Option<f64>,
    /// That all of them occur within the first mission.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at_end: Option<f64>,
    /// A run that injects only these faults, and ends where it is reached.
    pub trace: Trace,
}

impl Spec {
    /// Finds the causes of each hazard, with their probabilities if faults have figures.
    pub fn causes(&self, options: &Options) -> Result<Hazards> {
        self.context.search(|limits| Hazards::of(self, options, [limits; 2], |it| self.context.tell(it)))?
    }
}

impl Hazards {
    /// Searches within the first limits, and works out the probabilities within the second.
    pub(crate) fn of(
        spec: &Spec,
        options: &Options,
        [searching, weighing]: [&Limits; 2],
        tell: impl Fn(Notice<'_>),
    ) -> Result<Hazards> {
        let model = &spec.model;
        let hazards = model.all_hazards().map(|(it, _)| (&it.name, it.name.as_str()));
        let faults = model.faults.iter_enumerated().map(|(id, it)| (id, it.name.as_str()));
        let wanted = causes::Options {
            hazards: named(&options.hazards, "hazard or tree", hazards)?.into_iter().cloned().collect(),
            given: named(&options.given, "fault", faults)?,
            max_faults: options.max_faults,
            budget: options.budget,
        };
        let report = causes::causes(model, &wanted, searching, &mut |hazard, cause| {
            let faults = show_set(&spec.fault_names(&cause.faults));
            tell(Notice::Found(&format!("found a cause of {}: {faults}", hazard.name)));
        });
        let mission = Mission::of(Some(model), options.mission);
        let odds = match options.no_figures {
            true => None,
            false => implied::odds(model, &report, &wanted.given, mission.hours, weighing),
        };
        let mission_hours = odds.as_ref().and_then(|it| it.mission);
        mission.warning(mission_hours.is_some()).iter().for_each(|it| tell(Notice::Warning(it)));
        let hazards = report.hazards.iter().enumerate();
        let hazards =
            hazards.map(|(at, it)| Hazard::new(spec, &report, it, odds.as_ref().map(|it| &it.hazards[at])));
        Ok(Hazards {
            format: FiguresVersion,
            given: spec.fault_names(&wanted.given),
            max_faults: report.max_faults,
            mission_hours,
            hazards: hazards.collect(),
            errors: Cause::all(spec, &report.errors),
            errors_complete: report.errors.unknown.is_none() && report.max_faults.is_none(),
            spec: spec.clone(),
            mission,
            report,
            given_faults: wanted.given,
            odds,
        })
    }

    /// A hazard that needs no fault is a finding, and so is a run-time error. A cause alone is none.
    pub fn status(&self) -> Status {
        let Report { hazards, errors, .. } = &self.report;
        let needs_no_fault = hazards.iter().flat_map(|it| &it.causes.found).any(|it| it.faults.is_empty());
        let mut searches =
            hazards.iter().flat_map(|it| [&it.causes].into_iter().chain(&it.missed)).chain([errors]);
        let lacks_figures = self.odds.iter().flat_map(|it| &it.hazards).any(|it| it.limit.is_some());
        Status::of(
            needs_no_fault || !errors.found.is_empty(),
            lacks_figures || searches.any(|it| it.unknown.is_some()),
        )
    }

    /// A spec with a fault tree for each hazard, whose minimal cut sets are its causes.
    pub fn implied_trees(&self) -> Result<String> {
        let (model, mission) = (&self.spec.model, self.mission.hours);
        let doubt =
            |it: &Hazard| Some(format!("`{}` may have other causes: {}", it.name, it.reason.as_ref()?));
        let entanglement = implied::entanglement(model, &self.given_faults);
        let entanglement = entanglement.map(|why| format!("{why}, so they have no figure here"));
        let warnings = Vec::from_iter(self.hazards.iter().filter_map(doubt).chain(entanglement));
        warnings.iter().for_each(|it| self.spec.context.warn(it));
        let mut heading =
            comment("Each tree says which faults must have occurred for its hazard to be reached.");
        heading +=
            &comment("Order and timing are left out, so its probability is an upper bound on the hazard's.");
        if model.faults.iter().any(|it| matches!(it.figure, Some(Figure::Tested(..)))) {
            heading +=
                &comment(&format!("Its proof tests are those that matter to a mission of {mission} h."));
        }
        if !self.given.is_empty() {
            heading += &comment(&format!("These are given: {}.", show_set(&self.given)));
        }
        let forest = implied::forest(model, &self.report, &self.given_faults, mission);
        let trees =
            to_spec(&Trees { forest, warnings, refused: Vec::new() }, mission).map_err(Error::usage)?;
        Ok(format!("{heading}\n{}", trees.text))
    }
}

impl Hazard {
    fn new(spec: &Spec, report: &Report, hazard: &causes::Hazard, odds: Option<&HazardOdds>) -> Hazard {
        let (reason, missed) = (report.caveat(hazard), hazard.missed.as_ref());
        let mut causes = Cause::all(spec, &hazard.causes);
        for (cause, probability) in causes.iter_mut().zip(odds.into_iter().flat_map(|it| &it.causes)) {
            cause.probability = probability.map(|it| it.worst);
            cause.at_end = probability.and_then(|it| it.at_end);
        }
        let bound = odds.and_then(|it| it.bound.as_ref().ok());
        Hazard {
            name: hazard.claim.name.clone(),
            complete: reason.is_none(),
            complete_up_to: report.complete_up_to(hazard),
            reason,
            upper_bound: bound.map(|it| it.worst),
            at_end: bound.and_then(|it| it.at_end),
            no_bound_reason: odds.and_then(|it| it.bound.clone().err()),
            causes,
            missed: missed.map(|it| Cause::all(spec, it)),
            missed_complete: missed.map(|it| report.are_all(it)),
            place: Location::new(&spec.model, hazard.claim.span),
        }
    }
}

impl Cause {
    fn all(spec: &Spec, causes: &Causes) -> Vec<Cause> {
        let cause = |it: &causes::Cause| Cause {
            faults: spec.fault_names(&it.faults),
            probability: None,
            at_end: None,
            trace: Trace::new(&spec.model, &it.trace),
        };
        causes.found.iter().map(cause).collect()
    }
}
