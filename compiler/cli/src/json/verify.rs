//! What `verify` writes.

use faultweave_model::interp::Interpreter;
use faultweave_model::ir::Place;
use faultweave_model::suite::{Run, Version};
use faultweave_safety::verify::{self, Report, Verdict};
use schemars::JsonSchema;
use serde::Serialize;

/// The verdicts on a model.
#[derive(Serialize, JsonSchema)]
pub struct Verdicts<'a> {
    format: Version,
    /// Whether every check was decided, with no limit on faults.
    complete: bool,
    checks: Vec<Check<'a>>,
    warnings: Vec<Warning<'a>>,
    /// With `--unspecified`, the events that can reach a state which says nothing of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    unspecified: Option<Vec<Pair<'a>>>,
}

#[derive(Serialize, JsonSchema)]
struct Check<'a> {
    id: &'a str,
    #[schemars(extend("enum" = ["holds", "violated", "unknown"]))]
    verdict: &'static str,
    /// Whether it was decided, with no limit on faults.
    complete: bool,
    /// What it says, in words.
    claim: &'a str,
    /// Which faults it covers, in words.
    #[serde(skip_serializing_if = "str::is_empty")]
    faults: &'a str,
    /// What goes wrong, or why the check is unknown or not complete.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(flatten)]
    place: Option<Place>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    requirements: Vec<&'a str>,
    /// A run that ends in the step that shows the violation.
    #[serde(skip_serializing_if = "Option::is_none")]
    trace: Option<Run>,
}

#[derive(Serialize, JsonSchema)]
struct Warning<'a> {
    id: &'a str,
    message: &'a str,
    #[serde(flatten)]
    place: Place,
}

#[derive(Serialize, JsonSchema)]
struct Pair<'a> {
    machine: &'a str,
    state: &'a str,
    event: &'a str,
    /// Whether the state has transitions for the event, whose guards can all be false.
    guarded: bool,
    trace: Run,
}

impl<'a> Verdicts<'a> {
    pub fn new(interp: &Interpreter<'a>, report: &'a Report, with_pairs: bool) -> Self {
        let model = interp.model;
        let checks: Vec<_> = report.checks.iter().map(|check| Check::new(interp, check)).collect();
        let warnings = report.warnings.iter().map(|it| Warning {
            id: &it.id,
            message: &it.message,
            place: model.place(it.span),
        });
        let pairs = report.unspecified.iter().map(|pair| Pair {
            machine: &model.machines[model.states[pair.state].machine].name,
            state: &model.states[pair.state].name,
            event: pair.event(model),
            guarded: pair.guarded,
            trace: Run::record(interp, &pair.trace),
        });
        let complete = checks.iter().all(|check| check.complete);
        Verdicts {
            format: Version,
            complete,
            checks,
            warnings: warnings.collect(),
            unspecified: with_pairs.then(|| pairs.collect()),
        }
    }
}

impl<'a> Check<'a> {
    fn new(interp: &Interpreter<'a>, check: &'a verify::Check) -> Self {
        let (verdict, complete, reason, trace) = match &check.verdict {
            Verdict::Holds => ("holds", true, None, None),
            Verdict::HoldsUpTo(most) => {
                ("holds", false, Some(format!("only runs within --max-faults {most} were checked")), None)
            }
            Verdict::Unknown(unknown) => ("unknown", false, Some(unknown.to_string()), None),
            Verdict::Violated(it) => (
                "violated",
                true,
                Some(it.summary.clone()),
                it.trace.as_ref().map(|trace| Run::record_endless(interp, trace, it.loop_start)),
            ),
        };
        let requirements =
            check.traces.iter().map(|&id| interp.model.requirements[id].name.as_str()).collect();
        let place = check.span.map(|span| interp.model.place(span));
        Check {
            id: &check.id,
            verdict,
            complete,
            claim: &check.claim,
            faults: &check.faults,
            reason,
            place,
            requirements,
            trace,
        }
    }
}
