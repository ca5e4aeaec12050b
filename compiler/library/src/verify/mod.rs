//! Verdicts on a model: its invariants, hazards, responses and properties, deadlock and run-time errors.
#![allow(missing_docs, reason = "a comment on a field is its description in the schema, and some need none")]

pub(crate) mod annotations;
mod certificates;
mod text;

use std::sync::Arc;

use faultweave_diagnostics::wording::counted;
use faultweave_model::Model;
use faultweave_model::ir::Place;
use faultweave_model::suite::Version;
use faultweave_safety::verify::{self, Violation};
pub use faultweave_safety::verify::{CheckId, Options, WarningId};
use faultweave_search::Limits;
use schemars::JsonSchema;
use serde::{Serialize, Serializer};

pub use self::certificates::Certificate;
use crate::format::spelled;
use crate::{Location, Result, Spec, Status, Trace};

/// The verdicts on a model.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Verdicts {
    format: Version,
    /// Whether every check was decided, with no limit on faults.
    pub complete: bool,
    pub checks: Vec<Check>,
    pub warnings: Vec<Warning>,
    /// With `--unspecified`, the events that can reach a state which says nothing of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unspecified: Option<Vec<Pair>>,
    #[serde(skip)]
    spec: Spec,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Check {
    #[serde(serialize_with = "spelled")]
    #[schemars(with = "String")]
    pub id: CheckId,
    #[schemars(with = "String", extend("enum" = ["holds", "violated", "unknown"]))]
    pub verdict: Verdict,
    /// Whether it was decided, with no limit on faults.
    pub complete: bool,
    /// What it says, in words.
    pub claim: String,
    /// Which faults it covers, in words.
    #[serde(skip_serializing_if = "str::is_empty")]
    pub faults: String,
    /// What goes wrong, or why the check is unknown or not complete.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(flatten)]
    #[schemars(with = "Option<Place>")]
    pub place: Option<Location>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub requirements: Vec<String>,
    /// A run that ends in the step that shows the violation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace: Option<Trace>,
}

/// Whether a check is true.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It is proved.
    Holds,
    /// It is proved only for runs with at most so many faults, as [`Options::max_faults`] asked.
    HoldsUpTo(u32),
    /// It is false.
    Violated,
    /// Neither is known.
    Unknown,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Warning {
    #[serde(serialize_with = "spelled")]
    #[schemars(with = "String")]
    pub id: WarningId,
    pub message: String,
    #[serde(flatten)]
    #[schemars(with = "Place")]
    pub place: Location,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Pair {
    pub machine: String,
    pub state: String,
    pub event: String,
    /// Whether the state has transitions for the event, whose guards can all be false.
    pub guarded: bool,
    pub trace: Trace,
    /// The same in a sentence.
    #[serde(skip)]
    pub message: String,
    /// Where the state is declared.
    #[serde(skip)]
    pub place: Location,
}

impl Spec {
    /// Checks the model. At a limit, the checks that are still open are unknown.
    pub fn verify(&self, options: &Options) -> Result<Verdicts> {
        self.context.search(|limits| Verdicts::of(self, options, limits))
    }

    /// The same for someone who is waiting: `on_news` is given the checks that are settled so far, time and again.
    pub fn verify_gradually(
        &self,
        options: &Options,
        mut on_news: impl FnMut(Verdicts) + Send,
    ) -> Result<Verdicts> {
        self.context.search(|limits| {
            let tell =
                &mut |news| on_news(Verdicts { complete: false, ..Verdicts::new(self, options, news) });
            Verdicts::new(self, options, verify::verify_gradually(&self.model, options, limits, tell))
        })
    }
}

impl Verdicts {
    pub(crate) fn of(spec: &Spec, options: &Options, limits: &Limits) -> Verdicts {
        Verdicts::new(spec, options, verify::verify(&spec.model, options, limits))
    }

    fn new(spec: &Spec, options: &Options, report: verify::Report) -> Verdicts {
        let model = &spec.model;
        let checks = Vec::from_iter(report.checks.into_iter().map(|check| Check::new(model, check)));
        let warnings = report.warnings.into_iter().map(|verify::Warning { id, message, span }| Warning {
            id,
            message,
            place: Location::new(model, span),
        });
        let pairs = report.unspecified.iter().map(|pair| {
            let state = &model.states[pair.state];
            Pair {
                machine: model.machines[state.machine].name.clone(),
                state: state.name.clone(),
                event: pair.event(model).into(),
                guarded: pair.guarded,
                trace: Trace::new(model, &pair.trace),
                message: pair.describe(model),
                place: Location::new(model, state.span),
            }
        });
        Verdicts {
            format: Version,
            complete: checks.iter().all(|check| check.complete),
            checks,
            warnings: warnings.collect(),
            unspecified: options.unspecified.then(|| pairs.collect()),
            spec: spec.clone(),
        }
    }

    /// All is well if no check is violated or unknown.
    pub fn status(&self) -> Status {
        let has = |verdict| self.checks.iter().any(|check| check.verdict == verdict);
        Status::of(has(Verdict::Violated), has(Verdict::Unknown))
    }
}

impl Check {
    fn new(model: &Arc<Model>, check: verify::Check) -> Check {
        let mut trace = None;
        let (verdict, reason) = match check.verdict {
            verify::Verdict::Holds => (Verdict::Holds, None),
            verify::Verdict::HoldsUpTo(most) => {
                (Verdict::HoldsUpTo(most), Some(format!("only runs within --max-faults {most} were checked")))
            }
            verify::Verdict::Unknown(why) if why.depth == 0 => (Verdict::Unknown, Some(why.to_string())),
            verify::Verdict::Unknown(why) => {
                let moves = counted(why.depth as usize, "move");
                (Verdict::Unknown, Some(format!("{why}; no run of up to {moves} violates it")))
            }
            verify::Verdict::Violated(violation) => {
                trace = Trace::of_violation(model, &violation);
                (Verdict::Violated, Some(violation.summary))
            }
        };
        Check {
            id: check.id,
            verdict,
            complete: matches!(verdict, Verdict::Holds | Verdict::Violated),
            claim: check.claim,
            faults: check.faults,
            reason,
            place: check.span.map(|span| Location::new(model, span)),
            requirements: check.traces.iter().map(|&id| model.requirements[id].name.clone()).collect(),
            trace,
        }
    }

    /// Its reason, which is empty if it holds.
    pub fn why(&self) -> &str {
        self.reason.as_deref().unwrap_or_default()
    }
}

impl Trace {
    pub(crate) fn of_violation(model: &Arc<Model>, violation: &Violation) -> Option<Trace> {
        Some(Trace { loop_start: violation.loop_start, ..Trace::new(model, violation.trace.as_ref()?) })
    }
}

impl Verdict {
    fn word(self) -> &'static str {
        match self {
            Verdict::Holds | Verdict::HoldsUpTo(_) => "holds",
            Verdict::Violated => "violated",
            Verdict::Unknown => "unknown",
        }
    }
}

impl Serialize for Verdict {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(self.word())
    }
}
