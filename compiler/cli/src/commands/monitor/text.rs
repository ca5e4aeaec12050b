//! What a recorded run showed.

use std::fmt::{self, Display, Formatter};

use faultweave_diagnostics::wording::counted;
use faultweave_model::ir::show_millis;
use faultweave_model::suite::Output;
use faultweave_rig::monitor::{Departure, Findings, Position};

use faultweave::internal::style::{BAD, DOUBT, FAINT, GOOD};
use faultweave_runner::excerpt;

/// How many of the transitions that a log missed are named.
const NAMED: usize = 20;

/// The findings in the log with that name.
pub struct LogReport<'a> {
    pub name: &'a str,
    pub findings: &'a Findings,
}

impl Display for LogReport<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Findings { runs, steps, departure, hazards, open_outputs, covered, missed, .. } = self.findings;
        let place = |at: &Position| {
            format!("{}:{}, step {}, {} into its run", self.name, at.line, at.step, show_millis(at.time_ms))
        };
        for hazard in hazards.iter().flatten() {
            writeln!(f, "{BAD}hazard{BAD:#} {} is reached at {}", hazard.name, place(&hazard.at))?;
        }
        if let Some(Departure { at, action, message, expected, actual }) = departure {
            writeln!(f, "{BAD}departs{BAD:#} from the spec at {}", place(at))?;
            writeln!(f, "  {}: {}", excerpt(action.as_bytes()), excerpt(message.as_bytes()))?;
            if expected != actual {
                writeln!(f, "  expected  {}\n  actual    {}", list(expected), list(actual))?;
            }
        }
        let style = if self.findings.is_wrong() { BAD } else { GOOD };
        let before = if departure.is_some() { " before that" } else { "" };
        let (steps, runs) = (counted(*steps as usize, "step"), counted(*runs as usize, "run"));
        writeln!(f, "{style}{steps} in {runs} agreed with the spec{before}{style:#}")?;
        if hazards.is_none() {
            writeln!(
                f,
                "  {DOUBT}hazards are not watched: the log of a part does not show the whole system{DOUBT:#}"
            )?;
        }
        if *open_outputs > 0 {
            writeln!(
                f,
                "  {DOUBT}{} still had time to come when the log or its run ended{DOUBT:#}",
                counted(*open_outputs, "output")
            )?;
        }
        writeln!(f, "  transition  {} of {} covered", covered.len(), covered.len() + missed.len())?;
        missed.iter().take(NAMED).try_for_each(|goal| writeln!(f, "    {FAINT}missed {goal}{FAINT:#}"))?;
        match missed.len().saturating_sub(NAMED) {
            0 => Ok(()),
            more => writeln!(f, "    {FAINT}and {more} more, which --format json lists{FAINT:#}"),
        }
    }
}

fn list(outputs: &[Output]) -> String {
    let shown = Vec::from_iter(outputs.iter().map(Output::to_string)).join(", ");
    if outputs.is_empty() { "nothing".into() } else { excerpt(shown.as_bytes()) }
}
