//! The verdicts of `verify`.

use std::fmt::{self, Display, Formatter};

use faultweave_diagnostics::wording::counted;
use faultweave_model::interp::Interpreter;
use faultweave_safety::verify::{Check, Report, Verdict, Violation};

use super::column;
use super::story::Story;
use crate::output::style::{BAD, DOUBT, FAINT, GOOD, STRONG};

/// Each violation with its run, then the warnings, then a line for each check.
pub struct Verdicts<'a>(pub &'a Interpreter<'a>, pub &'a Report);

impl Display for Verdicts<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Verdicts(interp, Report { checks, warnings, unspecified }) = self;
        let model = interp.model;
        for check in checks.iter().filter(|check| check.id != "unspecified") {
            let Verdict::Violated(Violation { summary, trace, loop_start }) = &check.verdict else {
                continue;
            };
            let place = check.span.map_or(String::new(), |span| format!(" ({})", model.place(span)));
            writeln!(f, "{BAD}violated{BAD:#} {STRONG}{}{STRONG:#}{place}\n  {summary}", check.id)?;
            if let Some(trace) = trace {
                write!(
                    f,
                    "{}",
                    Story { loop_start: *loop_start, ..Story::of(&interp.story(trace, *loop_start)) }
                )?;
            }
            writeln!(f)?;
        }
        for pair in unspecified {
            let (word, place) = (
                if pair.guarded { "gap in guards" } else { "unspecified" },
                model.place(model.states[pair.state].span),
            );
            writeln!(
                f,
                "{BAD}{word}{BAD:#} {} ({place})\n{}",
                pair.describe(model),
                Story::of(&interp.story(&pair.trace, None))
            )?;
        }
        if !unspecified.is_empty() {
            writeln!(
                f,
                "Settle each with a transition, or with `ignore NAME` in the state if nothing should happen.\n"
            )?;
        }
        for warning in warnings {
            writeln!(f, "{DOUBT}warning{DOUBT:#}: {} ({})", warning.message, model.place(warning.span))?;
        }
        if !warnings.is_empty() {
            writeln!(f)?;
        }

        let width = column(checks.iter().map(|check| &check.id), 44);
        for check in checks {
            let (word, style, words) = match &check.verdict {
                Verdict::Holds => ("holds", GOOD, check.claim.clone()),
                Verdict::HoldsUpTo(most) => {
                    ("holds", DOUBT, format!("only within --max-faults {most}: {}", check.claim))
                }
                Verdict::Violated(_) => ("violated", BAD, format!("not so: {}", check.claim)),
                Verdict::Unknown(unknown) => ("unknown", DOUBT, unknown.to_string()),
            };
            writeln!(
                f,
                "{style}{word:8}{style:#}  {:width$}  {FAINT}{words} ({}){FAINT:#}",
                check.id, check.faults
            )?;
        }
        write!(f, "\n{}", tally(checks))
    }
}

/// How many checks have each verdict, on a line.
pub fn tally(checks: &[Check]) -> String {
    let with = |is_meant: fn(&Verdict) -> bool| checks.iter().filter(|it| is_meant(&it.verdict)).count();
    let bounded = match with(|it| matches!(it, Verdict::HoldsUpTo(_))) {
        0 => String::new(),
        count => format!(", {count} only within --max-faults"),
    };
    format!(
        "{}: {} hold{bounded}, {} violated, {} unknown\n",
        counted(checks.len(), "check"),
        with(|it| *it == Verdict::Holds),
        with(|it| matches!(it, Verdict::Violated(_))),
        with(|it| matches!(it, Verdict::Unknown(_))),
    )
}
