//! Whether each hazard and tree can be reached, and with which faults.

use std::fmt::Write;

use faultweave::causes::{Cause, Hazard, Options};
use faultweave_diagnostics::wording::counted;

use super::{Pass, Report};

/// How many causes a lens names, how many hover does, and how many runs a report tells.
const IN_LENS: usize = 3;
const IN_HOVER: usize = 12;
const IN_REPORT: usize = 50;

pub(super) fn find(pass: &mut Pass<'_>) -> faultweave::Result<()> {
    if pass.model.all_hazards().next().is_none() {
        return Ok(());
    }
    let options = Options { budget: Some(pass.options.budget), no_figures: true, ..Options::default() };
    for Hazard { name, causes: found, reason: caveat, place, .. } in &pass.spec.causes(&options)?.hazards {
        let title = |most| title(found, caveat.is_some(), most);
        let mut text = format!("{name}: {}\n", title(IN_LENS));
        if let Some(caveat) = &caveat {
            let _ = writeln!(text, "\nThe answer is not complete: {caveat}. `faultweave causes` tells more.");
        }
        for cause in found.iter().take(IN_REPORT) {
            let _ = write!(text, "\nWith {}:\n{}", faults(cause), cause.trace);
        }
        if found.len() > IN_REPORT {
            text += "\n`faultweave causes` lists the rest.\n";
        }
        let report = (!found.is_empty() || caveat.is_some()).then(|| Report { name: name.clone(), text });
        pass.lens((place.span, name), title(IN_LENS), report);
        pass.note((place.span, name), title(IN_HOVER));
    }
    Ok(())
}

/// "Unreachable" is said only with a proof, and a list that may lack causes says so.
fn title(found: &[Cause], may_lack_some: bool, most: usize) -> String {
    match found {
        [] if may_lack_some => "unknown whether it can be reached".into(),
        [] => "unreachable, whichever faults occur".into(),
        [only] if only.faults.is_empty() => "reachable with no fault".into(),
        _ => {
            let mut named: Vec<_> = found.iter().take(most).map(faults).collect();
            named.extend((found.len() > most).then(|| "…".into()));
            let bound = if may_lack_some { "at least " } else { "" };
            format!("reachable, {bound}{}: {}", counted(found.len(), "cause"), named.join(", "))
        }
    }
}

fn faults(cause: &Cause) -> String {
    if cause.faults.is_empty() { "no fault".into() } else { cause.faults.join(" + ") }
}
