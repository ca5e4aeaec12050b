//! What `diff` writes.

use faultweave_diff::{Declaration, Diff, Measure, Outcome, Requirement, Side, Standing, Verdict};
use faultweave_model::Model;
use faultweave_model::interp::Interpreter;
use faultweave_model::suite::{Output, Run};
use faultweave_safety::verify;
use schemars::JsonSchema;
use serde::Serialize;

use super::FiguresVersion;

/// What a change to a spec does.
#[derive(Serialize, JsonSchema)]
pub struct Change<'a> {
    format: FiguresVersion,
    /// Whether the two specs have the same runs; `null` if that is not known.
    equivalent: Option<bool>,
    /// Whether either spec sends an output. If not, the same runs say nothing of what it does.
    has_outputs: bool,
    /// Whether every part of the comparison was decided.
    complete: bool,
    /// Why it is not known.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    /// Whether the runs that inject no fault are proved the same.
    same_without_faults: bool,
    #[serde(flatten)]
    divergence: Option<Divergence<'a>>,
    /// The inputs, outputs, channels and faults that differ.
    interface: Vec<Port<'a>>,
    hazards: Vec<Hazard<'a>>,
    /// The causes of run-time errors.
    errors: Hazard<'a>,
    /// The checks whose verdict has changed or is unknown.
    checks: Vec<Check<'a>>,
    /// The claims of the old spec that are removed or weakened, or may be.
    claims: Vec<Claim<'a>>,
    /// The figures that have moved.
    figures: Vec<Figure<'a>>,
    requirements: &'a [Requirement],
    #[serde(skip_serializing_if = "Option::is_none")]
    tests: Option<Tests<'a>>,
    declarations: &'a [Declaration],
}

#[derive(Serialize, JsonSchema)]
struct Divergence<'a> {
    /// A run of one side that the other does not share.
    trace: &'a Run,
    /// Which side has it.
    trace_of: Side,
    /// The failure whose mitigation it goes through.
    #[serde(skip_serializing_if = "Option::is_none")]
    failure: Option<&'a str>,
    other_side: OtherSide<'a>,
}

/// What the other side does in the last step.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum OtherSide<'a> {
    /// It gives these.
    Outputs(&'a [Output]),
    /// It cannot make the step, for this reason.
    Refusal(&'a str),
}

#[derive(Serialize, JsonSchema)]
struct Port<'a> {
    kind: &'a str,
    name: &'a str,
    old: Option<&'a str>,
    new: Option<&'a str>,
}

#[derive(Serialize, JsonSchema)]
struct Hazard<'a> {
    name: &'a str,
    /// Whether the causes of both sides are all known.
    complete: bool,
    /// The minimal sets of faults that it has gained.
    added: Vec<&'a [String]>,
    /// Those that it has lost.
    removed: &'a [Vec<String>],
    /// A run of the new spec for each added set.
    traces: Vec<Run>,
}

#[derive(Serialize, JsonSchema)]
struct Check<'a> {
    id: &'a str,
    old: Standing,
    new: Standing,
    /// A run of the new spec that violates it.
    #[serde(skip_serializing_if = "Option::is_none")]
    trace: Option<Run>,
}

#[derive(Serialize, JsonSchema)]
struct Claim<'a> {
    /// The id of its check.
    id: &'a str,
    change: Loss,
    /// Its old and its new `tolerates`, if that has fallen.
    #[serde(skip_serializing_if = "Option::is_none")]
    tolerates: Option<[u32; 2]>,
    /// What its old text comes to on the new model.
    old_text: OldText,
    /// Why it is violated, cannot be checked or is unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
    /// A cause of the old text on the new model, which the hazard has on neither side.
    #[serde(skip_serializing_if = "Option::is_none")]
    cause: Option<&'a [String]>,
    /// A run of the new model that violates the old text.
    #[serde(skip_serializing_if = "Option::is_none")]
    trace: Option<Run>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Loss {
    Removed,
    Weakened,
    Unknown,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum OldText {
    Holds,
    Violated,
    NewCause,
    Uncheckable,
    Unknown,
}

#[derive(Serialize, JsonSchema)]
struct Figure<'a> {
    measure: Measure,
    name: &'a str,
    old: Option<f64>,
    new: Option<f64>,
}

#[derive(Serialize, JsonSchema)]
struct Tests<'a> {
    total: usize,
    /// How many of them a limit left untried.
    untried: usize,
    /// The tests of the old spec that the new one disagrees with.
    broken: Vec<Broken<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Broken<'a> {
    id: &'a str,
    reason: &'a str,
}

impl<'a> Change<'a> {
    pub fn new(new: &Model, diff: &'a Diff) -> Self {
        let (new, behaviour) = (Interpreter::new(new), &diff.behaviour);
        let (equivalent, reason, divergence) = match &behaviour.verdict {
            Verdict::Same => (Some(true), None, None),
            Verdict::SameUpTo(most) => {
                let why =
                    format!("runs within --max-faults {most} are the same, and no others were compared");
                (None, Some(why), None)
            }
            Verdict::Differs(run) => (Some(false), None, run.as_deref()),
            Verdict::Unknown(why) => (None, Some(why.clone()), None),
        };
        let divergence = divergence.map(|it| Divergence {
            trace: &it.run,
            trace_of: it.side,
            failure: it.failure.as_deref(),
            other_side: match &it.other {
                Ok(outputs) => OtherSide::Outputs(outputs),
                Err(why) => OtherSide::Refusal(why),
            },
        });
        let interface = behaviour.interface.iter().map(|it| Port {
            kind: it.kind,
            name: &it.name,
            old: it.shapes[0].as_deref(),
            new: it.shapes[1].as_deref(),
        });
        let figures = diff.figures.iter().map(|it| Figure {
            measure: it.measure,
            name: &it.name,
            old: it.values[0],
            new: it.values[1],
        });
        let tests = diff.tests.as_ref().map(|tests| Tests {
            total: tests.total,
            untried: tests.untried,
            broken: tests.broken.iter().map(|(id, reason)| Broken { id, reason }).collect(),
        });
        let with_old_claims = Interpreter::new(&diff.with_old_claims);
        Change {
            format: FiguresVersion,
            equivalent,
            has_outputs: diff.has_outputs,
            complete: equivalent.is_some() && !diff.is_open(),
            reason,
            same_without_faults: behaviour.same_without_faults,
            divergence,
            interface: interface.collect(),
            hazards: diff.hazards.iter().map(|it| Hazard::new(&new, it)).collect(),
            errors: Hazard::new(&new, &diff.errors),
            checks: diff.checks.iter().map(|it| Check::new(&new, it)).collect(),
            claims: diff.claims.iter().map(|it| Claim::new(&with_old_claims, it)).collect(),
            figures: figures.collect(),
            requirements: &diff.requirements,
            tests,
            declarations: &diff.declarations,
        }
    }
}

impl<'a> Hazard<'a> {
    fn new(new: &Interpreter<'_>, hazard: &'a faultweave_diff::Hazard) -> Self {
        Hazard {
            name: &hazard.name,
            complete: hazard.caveat.is_none(),
            added: hazard.added.iter().map(|cause| &cause.faults[..]).collect(),
            removed: &hazard.removed,
            traces: hazard.added.iter().map(|cause| Run::record(new, &cause.trace)).collect(),
        }
    }
}

impl<'a> Claim<'a> {
    fn new(interp: &Interpreter<'_>, claim: &'a faultweave_diff::Claim) -> Self {
        let (old_text, reason, trace) = match &claim.old_text {
            Outcome::Holds => (OldText::Holds, None, None),
            Outcome::Violated(it) => {
                let run = it.trace.as_ref().map(|trace| Run::record_endless(interp, trace, it.loop_start));
                (OldText::Violated, Some(it.summary.as_str()), run)
            }
            Outcome::NewCause(_) => (OldText::NewCause, None, None),
            Outcome::Uncheckable(why) => (OldText::Uncheckable, Some(why.as_str()), None),
            Outcome::Unknown(why) => (OldText::Unknown, Some(why.as_str()), None),
        };
        let change = match (claim.is_removed, claim.is_lost()) {
            (true, _) => Loss::Removed,
            (false, true) => Loss::Weakened,
            (false, false) => Loss::Unknown,
        };
        let cause = if let Outcome::NewCause(faults) = &claim.old_text { Some(&faults[..]) } else { None };
        Claim { id: &claim.id, change, tolerates: claim.tolerates, old_text, reason, cause, trace }
    }
}

impl<'a> Check<'a> {
    fn new(interp: &Interpreter<'_>, check: &'a faultweave_diff::Check) -> Self {
        let trace = match check.sides[1].as_ref().map(|it| &it.verdict) {
            Some(verify::Verdict::Violated(it)) => {
                it.trace.as_ref().map(|trace| Run::record_endless(interp, trace, it.loop_start))
            }
            _ => None,
        };
        let [old, new] = check.standings();
        Check { id: &check.id, old, new, trace }
    }
}
