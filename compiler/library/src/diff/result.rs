//! What a change does, as a result.
#![allow(missing_docs, reason = "a comment on a field is its description in the schema, and some need none")]

use std::fmt;
use std::sync::Arc;

use faultweave_diff::{Declaration, Diff, Measure, Outcome, Requirement, Side, Standing, Verdict};
use faultweave_model::Model;
use faultweave_model::suite::{Output, Run};
use faultweave_safety::verify::{self, CheckId};
use schemars::JsonSchema;
use serde::Serialize;

use super::Gate;
use super::text::document;
use crate::context::with_stack;
use crate::format::{FiguresVersion, spelled};
use crate::text::show;
use crate::{Status, Trace};

/// What a change to a spec does.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Change {
    format: FiguresVersion,
    /// Whether the two specs have the same runs; `null` if that is not known.
    pub equivalent: Option<bool>,
    /// Whether either spec sends an output. If not, the same runs say nothing of what it does.
    pub has_outputs: bool,
    /// Whether every part of the comparison was decided.
    pub complete: bool,
    /// Why it is not known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Whether the runs that inject no fault are proved the same.
    pub same_without_faults: bool,
    #[serde(flatten)]
    pub divergence: Option<Divergence>,
    /// The inputs, outputs, channels and faults that differ.
    pub interface: Vec<Port>,
    pub hazards: Vec<Hazard>,
    /// The causes of run-time errors.
    pub errors: Hazard,
    /// The checks whose verdict has changed or is unknown.
    pub checks: Vec<Check>,
    /// The claims of the old spec that are removed or weakened, or may be.
    pub claims: Vec<Claim>,
    /// The figures that have moved.
    pub figures: Vec<Figure>,
    pub requirements: Vec<Requirement>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tests: Option<Tests>,
    pub declarations: Vec<Declaration>,
    #[serde(skip)]
    new: Arc<Model>,
    #[serde(skip)]
    diff: Diff,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Divergence {
    /// A run of one side that the other does not share.
    pub trace: Run,
    /// Which side has it.
    pub trace_of: Side,
    /// The failure whose mitigation it goes through.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
    pub other_side: OtherSide,
}

/// What the other side does in the last step.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum OtherSide {
    /// It gives these.
    Outputs(Vec<Output>),
    /// It cannot make the step, for this reason.
    Refusal(String),
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Port {
    pub kind: String,
    pub name: String,
    pub old: Option<String>,
    pub new: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Hazard {
    pub name: String,
    /// Whether the causes of both sides are all known.
    pub complete: bool,
    /// The minimal sets of faults that it has gained.
    pub added: Vec<Vec<String>>,
    /// Those that it has lost.
    pub removed: Vec<Vec<String>>,
    /// A run of the new spec for each added set.
    pub traces: Vec<Trace>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Check {
    #[serde(serialize_with = "spelled")]
    #[schemars(with = "String")]
    pub id: CheckId,
    pub old: Standing,
    pub new: Standing,
    /// A run of the new spec that violates it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace: Option<Trace>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Claim {
    /// The id of its check.
    #[serde(serialize_with = "spelled")]
    #[schemars(with = "String")]
    pub id: CheckId,
    pub change: Loss,
    /// Its old and its new `tolerates`, if that has fallen.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tolerates: Option<[u32; 2]>,
    /// What its old text comes to on the new model.
    pub old_text: OldText,
    /// Why it is violated, cannot be checked or is unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// A cause of the old text on the new model, which the hazard has on neither side.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<Vec<String>>,
    /// A run of the new model that violates the old text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace: Option<Trace>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Loss {
    Removed,
    Weakened,
    Unknown,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum OldText {
    Holds,
    Violated,
    NewCause,
    Uncheckable,
    Unknown,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Figure {
    pub measure: Measure,
    pub name: String,
    pub old: Option<f64>,
    pub new: Option<f64>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Tests {
    pub total: usize,
    /// How many of them a limit left untried.
    pub untried: usize,
    /// The tests of the old spec that the new one disagrees with.
    pub broken: Vec<Broken>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Broken {
    pub id: String,
    pub reason: String,
}

impl Change {
    pub(super) fn new(new: &Arc<Model>, diff: Diff) -> Change {
        let behaviour = &diff.behaviour;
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
            trace: it.run.clone(),
            trace_of: it.side,
            failure: it.failure.clone(),
            other_side: match &it.other {
                Ok(outputs) => OtherSide::Outputs(outputs.clone()),
                Err(why) => OtherSide::Refusal(why.clone()),
            },
        });
        let interface = behaviour.interface.iter().map(|it| Port {
            kind: it.kind.into(),
            name: it.name.clone(),
            old: it.shapes[0].clone(),
            new: it.shapes[1].clone(),
        });
        let figures = diff.figures.iter().map(|it| Figure {
            measure: it.measure,
            name: it.name.clone(),
            old: it.values[0],
            new: it.values[1],
        });
        let tests = diff.tests.as_ref().map(|tests| Tests {
            total: tests.total,
            untried: tests.untried,
            broken: tests.broken.iter().cloned().map(|(id, reason)| Broken { id, reason }).collect(),
        });
        let with_old_claims = Arc::new(diff.with_old_claims.clone());
        Change {
            format: FiguresVersion,
            equivalent,
            has_outputs: diff.has_outputs,
            complete: equivalent.is_some() && !diff.is_open(),
            reason,
            same_without_faults: behaviour.same_without_faults,
            divergence,
            interface: interface.collect(),
            hazards: diff.hazards.iter().map(|it| Hazard::new(new, it)).collect(),
            errors: Hazard::new(new, &diff.errors),
            checks: diff.checks.iter().map(|it| Check::new(new, it)).collect(),
            claims: diff.claims.iter().map(|it| Claim::new(&with_old_claims, it)).collect(),
            figures: figures.collect(),
            requirements: diff.requirements.clone(),
            tests,
            declarations: diff.declarations.clone(),
            new: Arc::clone(new),
            diff,
        }
    }

    /// A finding if there is a change of one of these kinds, and a limit if there may be.
    pub fn status(&self, fail_on: &[Gate]) -> Status {
        fail_on.iter().map(|gate| gate.status(&self.diff)).fold(Status::Ok, Status::worst)
    }

    /// As a comment on a pull request.
    pub fn markdown(&self) -> String {
        with_stack(|| document(&self.new, &self.diff).markdown())
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        show(f, |f| f.write_str(&document(&self.new, &self.diff).text()))
    }
}

impl Hazard {
    fn new(new: &Arc<Model>, hazard: &faultweave_diff::Hazard) -> Self {
        Hazard {
            name: hazard.name.clone(),
            complete: hazard.caveat.is_none(),
            added: hazard.added.iter().map(|cause| cause.faults.clone()).collect(),
            removed: hazard.removed.clone(),
            traces: hazard.added.iter().map(|cause| Trace::new(new, &cause.trace)).collect(),
        }
    }
}

impl Claim {
    fn new(model: &Arc<Model>, claim: &faultweave_diff::Claim) -> Self {
        let (old_text, reason, trace) = match &claim.old_text {
            Outcome::Holds => (OldText::Holds, None, None),
            Outcome::Violated(it) => {
                (OldText::Violated, Some(it.summary.clone()), Trace::of_violation(model, it))
            }
            Outcome::NewCause(_) => (OldText::NewCause, None, None),
            Outcome::Uncheckable(why) => (OldText::Uncheckable, Some(why.clone()), None),
            Outcome::Unknown(why) => (OldText::Unknown, Some(why.clone()), None),
        };
        let change = match (claim.is_removed, claim.is_lost()) {
            (true, _) => Loss::Removed,
            (false, true) => Loss::Weakened,
            (false, false) => Loss::Unknown,
        };
        let cause = if let Outcome::NewCause(faults) = &claim.old_text { Some(faults.clone()) } else { None };
        Claim { id: claim.id.clone(), change, tolerates: claim.tolerates, old_text, reason, cause, trace }
    }
}

impl Check {
    fn new(model: &Arc<Model>, check: &faultweave_diff::Check) -> Self {
        let trace = match check.sides[1].as_ref().map(|it| &it.verdict) {
            Some(verify::Verdict::Violated(it)) => Trace::of_violation(model, it),
            _ => None,
        };
        let [old, new] = check.standings();
        Check { id: check.id.clone(), old, new, trace }
    }
}
