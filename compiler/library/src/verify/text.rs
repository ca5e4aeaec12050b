//! The verdicts for people: each violation with its run, then the warnings, then a line for each check.

use std::fmt::{self, Display, Formatter};

use faultweave_diagnostics::wording::counted;

use super::{Check, CheckId, Verdict, Verdicts};
use crate::text::style::{BAD, DOUBT, FAINT, GOOD, STRONG};
use crate::text::{column, show};

impl Display for Verdicts {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        show(f, |f| {
            self.write_violations(f)?;
            self.write_warnings(f)?;
            self.write_checks(f)?;
            write!(f, "\n{}", self.tally())
        })
    }
}

impl Verdicts {
    fn write_violations(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let is_told = |it: &&Check| it.verdict == Verdict::Violated && it.id != CheckId::Unspecified;
        for check in self.checks.iter().filter(is_told) {
            let place = check.place.as_ref().map_or(String::new(), |place| format!(" ({place})"));
            writeln!(f, "{BAD}violated{BAD:#} {STRONG}{}{STRONG:#}{place}\n  {}", check.id, check.why())?;
            check.trace.iter().try_for_each(|trace| write!(f, "{trace:#}"))?;
            writeln!(f)?;
        }
        let pairs = self.unspecified.as_deref().unwrap_or_default();
        for pair in pairs {
            let word = if pair.guarded { "gap in guards" } else { "unspecified" };
            writeln!(f, "{BAD}{word}{BAD:#} {} ({})\n{:#}", pair.message, pair.place, pair.trace)?;
        }
        if pairs.is_empty() {
            return Ok(());
        }
        writeln!(
            f,
            "Settle each with a transition, or with `ignore NAME` in the state if nothing should happen.\n"
        )
    }

    fn write_warnings(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for warning in &self.warnings {
            writeln!(f, "{DOUBT}warning{DOUBT:#}: {} ({})", warning.message, warning.place)?;
        }
        if self.warnings.is_empty() { Ok(()) } else { writeln!(f) }
    }

    fn write_checks(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let width = column(self.checks.iter().map(|check| check.id.to_string()), 44);
        for check @ Check { id, verdict, claim, faults, .. } in &self.checks {
            let (style, words) = match verdict {
                Verdict::Holds => (GOOD, claim.clone()),
                Verdict::HoldsUpTo(most) => (DOUBT, format!("only within --max-faults {most}: {claim}")),
                Verdict::Violated => (BAD, format!("not so: {claim}")),
                Verdict::Unknown => (DOUBT, check.why().into()),
            };
            let (word, id) = (verdict.word(), id.to_string());
            writeln!(f, "{style}{word:8}{style:#}  {id:width$}  {FAINT}{words} ({faults}){FAINT:#}")?;
        }
        Ok(())
    }

    /// How many checks have each verdict, on a line.
    pub fn tally(&self) -> String {
        let with = |verdict| self.checks.iter().filter(|it| it.verdict == verdict).count();
        let bounded =
            match self.checks.iter().filter(|it| matches!(it.verdict, Verdict::HoldsUpTo(_))).count() {
                0 => String::new(),
                count => format!(", {count} only within --max-faults"),
            };
        format!(
            "{}: {} hold{bounded}, {} violated, {} unknown\n",
            counted(self.checks.len(), "check"),
            with(Verdict::Holds),
            with(Verdict::Violated),
            with(Verdict::Unknown),
        )
    }
}
