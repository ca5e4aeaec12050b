//! What a change does, for programs.

use faultweave_diff::{Check, Diff, Hazard, Verdict};
use faultweave_model::Model;
use faultweave_model::interp::Interpreter;
use faultweave_model::suite::Run;
use faultweave_safety::verify;
use serde_json::{Value as Json, json};

/// The whole comparison.
pub fn json(models: [&Model; 2], diff: &Diff) -> Json {
    let (new, behaviour) = (Interpreter::new(models[1]), &diff.behaviour);
    let (equivalent, reason, divergence) = match &behaviour.verdict {
        Verdict::Same => (Some(true), None, None),
        Verdict::SameUpTo(most) => (
            None,
            Some(format!("runs within --max-faults {most} are the same, and no others were compared")),
            None,
        ),
        Verdict::Differs(run) => (Some(false), None, run.as_deref()),
        Verdict::Unknown(why) => (None, Some(why.clone()), None),
    };
    let interface = behaviour
        .interface
        .iter()
        .map(|it| json!({"kind": it.kind, "name": it.name, "old": it.shapes[0], "new": it.shapes[1]}));
    let figures = diff
        .figures
        .iter()
        .map(|it| json!({"measure": it.measure, "name": it.name, "old": it.values[0], "new": it.values[1]}));
    let tests = diff.tests.as_ref().map(|tests| {
        let broken = tests.broken.iter().map(|(id, reason)| json!({"id": id, "reason": reason}));
        json!({"total": tests.total, "broken": Vec::from_iter(broken)})
    });
    let mut whole = json!({
        "equivalent": equivalent,
        "complete": equivalent.is_some() && !diff.is_open(),
        "reason": reason,
        "same_without_faults": behaviour.same_without_faults,
        "trace": divergence.map(|it| &it.run),
        "trace_of": divergence.map(|it| it.side),
        "failure": divergence.and_then(|it| it.failure.as_ref()),
        "other_side": divergence.map(|it| match &it.other {
            Ok(outputs) => json!({"outputs": outputs}),
            Err(why) => json!({"refusal": why}),
        }),
        "interface": Vec::from_iter(interface),
        "hazards": Vec::from_iter(diff.hazards.iter().map(|it| hazard(&new, it))),
        "errors": hazard(&new, &diff.errors),
        "checks": Vec::from_iter(diff.checks.iter().map(|it| check(&new, it))),
        "figures": Vec::from_iter(figures),
        "requirements": diff.requirements,
        "tests": tests,
        "declarations": diff.declarations,
    });
    if let Some(fields) = whole.as_object_mut() {
        fields.retain(|key, value| key == "equivalent" || !value.is_null());
    }
    whole
}

fn hazard(new: &Interpreter<'_>, hazard: &Hazard) -> Json {
    json!({
        "name": hazard.name,
        "complete": hazard.caveat.is_none(),
        "added": Vec::from_iter(hazard.added.iter().map(|cause| &cause.faults)),
        "removed": hazard.removed,
        "traces": Vec::from_iter(hazard.added.iter().map(|cause| Run::record(new, &cause.trace))),
    })
}

fn check(new: &Interpreter<'_>, check: &Check) -> Json {
    let [before, after] = check.standings();
    let mut object = json!({"id": check.id, "old": before, "new": after});
    if let Some(verify::Verdict::Violated(it)) = check.sides[1].as_ref().map(|it| &it.verdict)
        && let Some(trace) = &it.trace
    {
        object["trace"] = json!(Run::record_endless(new, trace, it.loop_start));
    }
    object
}
