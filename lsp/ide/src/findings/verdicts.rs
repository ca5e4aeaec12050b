//! The checks of `faultweave verify`.

use faultweave::verify::{Check, CheckId, Options, Verdict, Verdicts, WarningId};
use faultweave_model::ir::Span;

use super::{Pass, Report, dead, missing};
use crate::diagnostics::Level;

pub(super) fn find(pass: &mut Pass<'_>) -> faultweave::Result<()> {
    let options = Options {
        unspecified: pass.options.missing_requirements,
        budget: Some(pass.options.budget),
        ..Options::default()
    };
    let (before, mut known) = (pass.findings.clone(), (0, 0));
    let verdicts = pass.spec.verify_gradually(&options, |news| {
        let counts = (news.checks.len(), news.warnings.len());
        if std::mem::replace(&mut known, counts) != counts {
            show_all(pass, &news);
            (pass.report)(std::mem::replace(pass.findings, before.clone()));
        }
    })?;
    show_all(pass, &verdicts);
    Ok(())
}

fn show_all(pass: &mut Pass<'_>, verdicts: &Verdicts) {
    verdicts.checks.iter().filter(|it| it.id != CheckId::Unspecified).for_each(|it| show(pass, it));
    let (unreached, others): (Vec<_>, Vec<_>) = (verdicts.warnings.iter())
        .partition(|it| matches!(it.id, WarningId::UnreachedState(_) | WarningId::UnreachedTransition(_)));
    for warning in others {
        pass.remark(warning.place.span, Level::Warning, &warning.id.to_string(), warning.message.clone());
    }
    dead::show(pass, &unreached);
    missing::show(pass, verdicts.unspecified.as_deref().unwrap_or_default());
}

fn show(pass: &mut Pass<'_>, check: &Check) {
    let (id, why, mut span) = (check.id.to_string(), check.why(), check.place.as_ref().map(|it| it.span));
    let (title, text) = match check.verdict {
        Verdict::Holds if pass.model.faults.is_empty() => ("holds".into(), None),
        Verdict::Holds | Verdict::HoldsUpTo(_) => (format!("holds {}", check.faults), None),
        Verdict::Unknown => (
            "unknown".into(),
            Some(format!("{id} is unknown: {why}.\n\n`faultweave verify` searches for longer.\n")),
        ),
        Verdict::Violated => {
            let culprit = || Some(check.trace.as_ref()?.culprit()?.span);
            let span = *span.get_or_insert_with(|| culprit().unwrap_or(Span::NONE));
            let (message, title) = match check.id {
                CheckId::Deadlock => (format!("deadlock: {why}"), "deadlock"),
                CheckId::Errors => (format!("run-time error: {why}"), "run-time error"),
                _ => (format!("{id} is violated: {why}"), "violated"),
            };
            let text = check.trace.as_ref().map(|trace| format!("{message}\n\n{trace}"));
            pass.remark(span, Level::Error, &id, message);
            (if text.is_some() { format!("{title}: show the run") } else { title.into() }, text)
        }
    };
    // A hazard has several checks, so their lenses say which is meant. Its causes tell of the first.
    let subject = match check.id {
        CheckId::Hazard(_) => return,
        CheckId::Tolerates(_) => "tolerates: ",
        CheckId::Explains(_) => "explains: ",
        CheckId::Safe(_) => "safe: ",
        _ => "",
    };
    if let Some(span) = span {
        let name = id.split_once(':').map_or("", |(_, name)| name);
        pass.lens(
            (span, name),
            format!("{subject}{title}"),
            text.map(|text| Report { name: id.clone(), text }),
        );
    }
}
