//! The causes for people.

use std::fmt::{self, Display, Formatter};

use faultweave_diagnostics::wording::counted;
use faultweave_safety::causes;
use faultweave_safety::trees::significant;

use super::family::{Family, families};
use super::{Cause, Hazard, Hazards};
use crate::text::show;
use crate::text::style::{BAD, DOUBT, GOOD, STRONG};

/// With more lines of causes than this, the text shows their runs only on request.
const MAX_TOLD: usize = 12;

/// A set of faults: `a + b`.
pub fn show_set(faults: &[String]) -> String {
    if faults.is_empty() { "no fault".into() } else { faults.join(" + ") }
}

impl Display for Hazards {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let lines = self.hazards.iter().map(|it| families(&it.causes).len()).sum::<usize>();
        let runs = lines <= MAX_TOLD;
        show(f, |f| Listing { all: self, runs, is_grouped: true }.write(f))?;
        let is_whole = runs && lines == self.hazards.iter().map(|it| it.causes.len()).sum::<usize>();
        f.write_str(if is_whole { "" } else { "\nFor the run of each cause, add --runs.\n" })
    }
}

impl Hazards {
    /// Its text with the run of each cause, however many there are.
    pub fn with_runs(&self) -> impl Display {
        fmt::from_fn(|f| show(f, |f| Listing { all: self, runs: true, is_grouped: false }.write(f)))
    }
}

struct Listing<'a> {
    all: &'a Hazards,
    runs: bool,
    /// Whether causes that differ only in their indices share a line, and a run.
    is_grouped: bool,
}

impl Listing<'_> {
    fn write(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Hazards { given, hazards, errors, report, .. } = self.all;
        if !given.is_empty() {
            writeln!(f, "These faults are fatal together with {}, whenever those come.\n", show_set(given))?;
        }
        if hazards.is_empty() {
            writeln!(f, "The spec has no hazard and no tree.")?;
        }
        for (at, (hazard, found)) in hazards.iter().zip(&report.hazards).enumerate() {
            write!(f, "{}", if at > 0 { "\n" } else { "" })?;
            self.write_hazard(f, hazard, found)?;
        }
        if !errors.is_empty() {
            writeln!(
                f,
                "\n{BAD}Run-time errors{BAD:#} end some runs, and may hide causes. Mend them first; they come with:"
            )?;
        }
        for cause in errors {
            let Some((error, place)) = cause.trace.error() else { continue };
            self.write_family(f, &Family(vec![cause]), &format!("  {error} ({place})"))?;
        }
        report.errors.unknown.iter().try_for_each(|why| {
            writeln!(
                f,
                "\n{DOUBT}Run-time errors may hide causes{DOUBT:#}, and not all were looked for: {why}"
            )
        })
    }

    fn write_hazard(&self, f: &mut Formatter<'_>, hazard: &Hazard, found: &causes::Hazard) -> fmt::Result {
        let Hazard { name, causes, .. } = hazard;
        let title = found.claim.title.as_ref().map_or(String::new(), |title| format!(" ({title})"));
        write!(f, "{STRONG}{name}{STRONG:#}{title}: ")?;
        match (causes.len(), hazard.complete) {
            (0, true) => writeln!(f, "{GOOD}cannot be reached{GOOD:#}, whichever faults are injected")?,
            (0, false) => writeln!(f, "{DOUBT}no cause found{DOUBT:#}")?,
            (n, true) => writeln!(f, "{}", counted(n, "cause"))?,
            (n, false) => writeln!(f, "at least {}", counted(n, "cause"))?,
        }
        let within = self.all.mission_hours.map_or(String::new(), |hours| format!(" within {hours} h"));
        match (hazard.upper_bound, &hazard.no_bound_reason) {
            _ if causes.is_empty() => {}
            (Some(bound), _) => writeln!(f, "  probability{within}: at most {}", significant(bound))?,
            (None, Some(reason)) => writeln!(f, "  {DOUBT}no bound on its probability{DOUBT:#}: {reason}")?,
            (None, None) => {}
        }
        for family in self.lines(causes) {
            let (cause, each) = (family.0[0], if family.0.len() > 1 { " each" } else { "" });
            let figure = cause.probability.filter(|_| !cause.faults.is_empty());
            let figure =
                figure.map_or(String::new(), |it| format!("  probability {}{each}", significant(it)));
            let remark = match (cause.faults.len(), self.all.given.is_empty()) {
                (0, true) => format!("  {BAD}the design itself is unsafe{BAD:#}"),
                (0, false) => format!("  {BAD}no further fault is needed{BAD:#}"),
                (1, true) => format!("  {DOUBT}single point of failure{DOUBT:#}"),
                _ => String::new(),
            };
            self.write_family(f, &family, &(figure + &remark))?;
        }
        hazard.reason.iter().try_for_each(|why| writeln!(f, "  {DOUBT}incomplete{DOUBT:#}: {why}"))?;
        let missed = hazard.missed.as_deref().unwrap_or_default();
        if !missed.is_empty() {
            let at_least = if hazard.missed_complete == Some(true) { "" } else { "at least " };
            let count = counted(missed.len(), "cause");
            writeln!(
                f,
                "{STRONG}{name}{STRONG:#} {BAD}misses{BAD:#} {at_least}{count} of the hazard that it explains"
            )?;
        }
        self.lines(missed).iter().try_for_each(|family| self.write_family(f, family, ""))?;
        let mut doubts = found.missed.iter().flat_map(|it| &it.unknown);
        doubts.try_for_each(|why| writeln!(f, "  {DOUBT}the tree may miss further causes{DOUBT:#}: {why}"))
    }

    fn lines<'c>(&self, causes: &'c [Cause]) -> Vec<Family<'c>> {
        if self.is_grouped { families(causes) } else { causes.iter().map(|it| Family(vec![it])).collect() }
    }

    fn write_family(&self, f: &mut Formatter<'_>, family: &Family<'_>, remark: &str) -> fmt::Result {
        let (faults, count) = family.describe();
        writeln!(f, "  {STRONG}{faults}{STRONG:#}{count}{remark}")?;
        if self.runs { write!(f, "{:#}", family.0[0].trace) } else { Ok(()) }
    }
}
