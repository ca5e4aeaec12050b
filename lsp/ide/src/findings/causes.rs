//! Whether each hazard and tree can be reached, and with which faults.

use std::fmt::Write;

use faultweave_diagnostics::wording::counted;
use faultweave_model::Model;
use faultweave_model::interp::Interpreter;
use faultweave_safety::causes::{Cause, Options, causes};

use super::{Pass, Report};

/// How many causes a lens names, how many hover does, and how many runs a report tells.
const IN_LENS: usize = 3;
const IN_HOVER: usize = 12;
const IN_REPORT: usize = 50;

pub(super) fn find(pass: &mut Pass<'_>) {
    let model = pass.model;
    if model.all_hazards().next().is_none() {
        return;
    }
    let options = Options { budget: Some(pass.options.budget), ..Options::default() };
    let report = causes(model, &options, &pass.limits, &mut |_, _| {});
    for hazard in &report.hazards {
        let (name, found, caveat) = (&hazard.claim.name, &hazard.causes.found[..], report.caveat(hazard));
        let title = |most| title(model, found, caveat.is_some(), most);
        let mut text = format!("{name}: {}\n", title(IN_LENS));
        if let Some(caveat) = &caveat {
            let _ = writeln!(text, "\nThe answer is not complete: {caveat}. `faultweave causes` tells more.");
        }
        for cause in found.iter().take(IN_REPORT) {
            let _ = write!(
                text,
                "\nWith {}:\n{}",
                faults(model, cause),
                Interpreter::new(model).tell(&cause.trace, None)
            );
        }
        if found.len() > IN_REPORT {
            text += "\n`faultweave causes` lists the rest.\n";
        }
        let report = (!found.is_empty() || caveat.is_some()).then(|| Report { name: name.clone(), text });
        pass.lens(hazard.claim.span, title(IN_LENS), report);
        pass.note(hazard.claim.span, title(IN_HOVER));
    }
}

/// "Unreachable" is said only with a proof, and a list that may lack causes says so.
fn title(model: &Model, found: &[Cause], may_lack_some: bool, most: usize) -> String {
    match found {
        [] if may_lack_some => "unknown whether it can be reached".into(),
        [] => "unreachable, whichever faults occur".into(),
        [only] if only.faults.is_empty() => "reachable with no fault".into(),
        _ => {
            let mut named: Vec<_> = found.iter().take(most).map(|it| faults(model, it)).collect();
            named.extend((found.len() > most).then(|| "…".into()));
            let bound = if may_lack_some { "at least " } else { "" };
            format!("reachable, {bound}{}: {}", counted(found.len(), "cause"), named.join(", "))
        }
    }
}

fn faults(model: &Model, cause: &Cause) -> String {
    if cause.faults.is_empty() { "no fault".into() } else { model.fault_names(&cause.faults).join(" + ") }
}
