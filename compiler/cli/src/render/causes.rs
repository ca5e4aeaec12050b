//! The causes of hazards.

use std::fmt::{self, Display, Formatter};

use faultweave_diagnostics::wording::counted;
use faultweave_model::interp::{Interpreter, Stop};
use faultweave_model::ir::{FaultId, Model};
use faultweave_safety::causes::{Cause, Hazard, Report};
use faultweave_safety::trees::implied::{HazardOdds, Odds};
use faultweave_safety::trees::significant;

use super::story::Story;
use crate::output::style::{BAD, DOUBT, GOOD, STRONG};

/// The causes of each hazard, and with `runs` the run of each.
pub struct CauseList<'a> {
    /// The model's interpreter.
    pub interp: &'a Interpreter<'a>,
    /// What was found.
    pub report: &'a Report,
    /// The faults that were given.
    pub given: &'a [FaultId],
    /// Whether to tell the runs.
    pub runs: bool,
    /// The figures, if any fault has one.
    pub odds: Option<&'a Odds>,
}

/// A set of faults: `a + b`.
pub fn show_set(model: &Model, faults: &[FaultId]) -> String {
    if faults.is_empty() { "no fault".into() } else { model.fault_names(faults).join(" + ") }
}

impl CauseList<'_> {
    fn write_cause(&self, f: &mut Formatter<'_>, cause: &Cause, remark: &str) -> fmt::Result {
        writeln!(f, "  {STRONG}{}{STRONG:#}{remark}", show_set(self.interp.model, &cause.faults))?;
        if self.runs { write!(f, "{}", Story::of(&self.interp.story(&cause.trace, None))) } else { Ok(()) }
    }

    fn write_hazard(&self, f: &mut Formatter<'_>, hazard: &Hazard, odds: Option<&HazardOdds>) -> fmt::Result {
        let (claim, found, caveat) = (&hazard.claim, &hazard.causes.found, self.report.caveat(hazard));
        write!(
            f,
            "{STRONG}{}{STRONG:#}{}: ",
            claim.name,
            claim.title.as_ref().map_or(String::new(), |title| format!(" ({title})"))
        )?;
        match (found.len(), &caveat) {
            (0, None) => writeln!(f, "{GOOD}cannot be reached{GOOD:#}, whichever faults are injected")?,
            (0, Some(_)) => writeln!(f, "{DOUBT}no cause found{DOUBT:#}")?,
            (n, None) => writeln!(f, "{}", counted(n, "cause"))?,
            (n, Some(_)) => writeln!(f, "at least {}", counted(n, "cause"))?,
        }
        let within =
            self.odds.and_then(|it| it.mission).map_or(String::new(), |hours| format!(" within {hours} h"));
        match odds.filter(|_| !found.is_empty()).map(|it| &it.bound) {
            Some(Ok(bound)) => writeln!(f, "  probability{within}: at most {}", significant(bound.worst))?,
            Some(Err(reason)) => writeln!(f, "  {DOUBT}no bound on its probability{DOUBT:#}: {reason}")?,
            None => {}
        }
        for (at, cause) in found.iter().enumerate() {
            let figure = odds.and_then(|it| it.causes[at]).filter(|_| !cause.faults.is_empty());
            let figure =
                figure.map_or(String::new(), |it| format!("  probability {}", significant(it.worst)));
            let remark = match (cause.faults.len(), self.given.is_empty()) {
                (0, true) => format!("  {BAD}the design itself is unsafe{BAD:#}"),
                (0, false) => format!("  {BAD}no further fault is needed{BAD:#}"),
                (1, true) => format!("  {DOUBT}single point of failure{DOUBT:#}"),
                _ => String::new(),
            };
            self.write_cause(f, cause, &(figure + &remark))?;
        }
        caveat.iter().try_for_each(|caveat| writeln!(f, "  {DOUBT}incomplete{DOUBT:#}: {caveat}"))?;
        if let Some(missed) = &hazard.missed {
            if !missed.found.is_empty() {
                writeln!(
                    f,
                    "{STRONG}{}{STRONG:#} {BAD}misses{BAD:#} {}{} of the hazard that it explains",
                    claim.name,
                    if self.report.are_all(missed) { "" } else { "at least " },
                    counted(missed.found.len(), "cause")
                )?;
            }
            missed.found.iter().try_for_each(|cause| self.write_cause(f, cause, ""))?;
            missed.unknown.iter().try_for_each(|unknown| {
                writeln!(f, "  {DOUBT}the tree may miss further causes{DOUBT:#}: {unknown}")
            })?;
        }
        Ok(())
    }
}

impl Display for CauseList<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (model, Report { hazards, errors, .. }) = (self.interp.model, self.report);
        if !self.given.is_empty() {
            writeln!(
                f,
                "These faults are fatal together with {}, whenever those come.\n",
                show_set(model, self.given)
            )?;
        }
        if hazards.is_empty() {
            writeln!(f, "The spec has no hazard and no tree.")?;
        }
        for (at, hazard) in hazards.iter().enumerate() {
            write!(f, "{}", if at > 0 { "\n" } else { "" })?;
            self.write_hazard(f, hazard, self.odds.map(|it| &it.hazards[at]))?;
        }
        if !errors.found.is_empty() {
            writeln!(
                f,
                "\n{BAD}Run-time errors{BAD:#} end some runs, and may hide causes. Mend them first; they come with:"
            )?;
        }
        for cause in &errors.found {
            let Some(Err(Stop::Error(error))) =
                self.interp.last_outcome(&cause.trace).map(|outcome| outcome.end)
            else {
                continue;
            };
            self.write_cause(f, cause, &format!("  {error} ({})", model.place(error.span)))?;
        }
        errors.unknown.iter().try_for_each(|unknown| {
            writeln!(
                f,
                "\n{DOUBT}Run-time errors may hide causes{DOUBT:#}, and not all were looked for: {unknown}"
            )
        })
    }
}
