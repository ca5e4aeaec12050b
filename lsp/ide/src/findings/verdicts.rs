//! The checks of `faultweave verify`.

use faultweave_model::interp::{Interpreter, Stop, Trace};
use faultweave_model::ir::Span;
use faultweave_safety::verify::{Check, Options, Verdict, Violation, verify};

use super::{Pass, Report, dead, missing};
use crate::diagnostics::Level;

pub(super) fn find(pass: &mut Pass<'_>) {
    let options = Options {
        unspecified: pass.options.missing_requirements,
        budget: Some(pass.options.budget),
        ..Options::default()
    };
    let report = verify(pass.model, &options, &pass.limits);
    report.checks.iter().filter(|it| it.id != "unspecified").for_each(|it| show(pass, it));
    let (unreached, others): (Vec<_>, Vec<_>) =
        report.warnings.iter().partition(|it| it.id.starts_with("unreached:"));
    for warning in others {
        pass.remark(warning.span, Level::Warning, &warning.id, warning.message.clone());
    }
    dead::show(pass, &unreached);
    missing::show(pass, &report.unspecified);
}

fn show(pass: &mut Pass<'_>, check: &Check) {
    let kind = check.id.split(':').next().unwrap_or_default();
    // A hazard has several checks, so their lenses say which is meant. Its causes tell of the first.
    let (has_lens, subject) = match kind {
        "hazard" => (false, String::new()),
        "tolerates" | "explains" | "safe" => (true, format!("{kind}: ")),
        _ => (true, String::new()),
    };
    let (span, title, report) = match &check.verdict {
        Verdict::Holds if pass.model.faults.is_empty() => (check.span, "holds".into(), None),
        Verdict::Holds | Verdict::HoldsUpTo(_) => (check.span, format!("holds {}", check.faults), None),
        Verdict::Unknown(why) => {
            let text =
                format!("{} is unknown: {why}.\n\n`faultweave verify` searches for longer.\n", check.id);
            (check.span, "unknown".into(), Some(Report { name: check.id.clone(), text }))
        }
        Verdict::Violated(Violation { summary, trace, loop_start }) => {
            let span = check.span.or_else(|| culprit(pass, trace.as_ref()?)).unwrap_or(Span::NONE);
            let (message, title) = match kind {
                "deadlock" => (format!("deadlock: {summary}"), "deadlock"),
                "errors" => (format!("run-time error: {summary}"), "run-time error"),
                _ => (format!("{} is violated: {summary}", check.id), "violated"),
            };
            let report = trace.as_ref().map(|trace| {
                let run = Interpreter::new(pass.model).tell(trace, *loop_start);
                Report { name: check.id.clone(), text: format!("{message}\n\n{run}") }
            });
            pass.remark(span, Level::Error, &check.id, message);
            (
                Some(span),
                if report.is_some() { format!("{title}: show the run") } else { title.into() },
                report,
            )
        }
    };
    if let Some(span) = span.filter(|_| has_lens) {
        pass.lens(span, subject + &title, report);
    }
}

/// Where a run goes wrong: at its error, or in the first state that it is stuck in.
fn culprit(pass: &Pass<'_>, trace: &Trace) -> Option<Span> {
    let model = pass.model;
    match Interpreter::new(model).last_outcome(trace)?.end {
        Err(Stop::Error(error)) => Some(error.span),
        Err(_) => None,
        Ok(config) => {
            let mut states = model.behaviour().map(|(machine, _)| config.states[machine]);
            states.find(|&it| !model.is_final(it)).map(|it| model.states[it].span)
        }
    }
}
