//! Diagnostics and verdicts as findings for a build service.

use std::ops::Range;

use faultweave_diagnostics::{Diagnostic, Source};
use faultweave_formats::annotations::{self, Annotation, Location};
use faultweave_model::hash::digest;
use faultweave_model::ir::{Model, Span};
use faultweave_model::story_table;

use super::{Check, Verdict, Verdicts};

/// How many steps of a run a finding lists; the last ones are kept.
const MAX_STEPS: usize = 200;

const CHECK_HELP: &str = "`faultweave verify` searches the runs of the spec for one that breaks this check.

If the check is violated, the message says how, and lists the steps of such a run where there is one. \
Correct the spec, or the check if it asks too much.

If the check is unknown, it is neither proved nor refuted, and the message says why. Do not take that for a pass.";

const WARNING_HELP: &str = "`faultweave verify` has found something suspect that breaks no check.

A part of the spec that has no effect is often a mistake, and a check that rests on it may hold for the wrong reason. \
Correct that part, or remove it.";

/// One for each diagnostic.
pub fn of_diagnostics(diagnostics: &[Diagnostic], sources: &[Source]) -> Vec<Annotation> {
    let annotation = |it: &Diagnostic| {
        let source = &sources[it.place.file];
        let line = &source.text()[source.line_range(source.line(it.place.start))];
        Annotation {
            rule: it.code.name().into(),
            summary: it.code.summary().into(),
            help: it.code.page().into(),
            fingerprint: fingerprint(&[it.code.name(), source.name().trim_start_matches("./"), line]),
            is_error: it.is_error(),
            message: it
                .help
                .iter()
                .fold(it.message.clone(), |message, help| format!("{message}\nhelp: {help}")),
            location: stretch(source, it.place.range()),
            steps: Vec::new(),
        }
    };
    diagnostics.iter().map(annotation).collect()
}

impl Verdicts {
    /// The checks that are not proved in full, and the warnings, as a SARIF log.
    pub fn sarif(&self) -> String {
        annotations::sarif(&self.annotations(), env!("CARGO_PKG_VERSION"))
    }

    /// The same as annotations for GitHub Actions.
    pub fn github(&self) -> String {
        annotations::github(&self.annotations())
    }

    fn annotations(&self) -> Vec<Annotation> {
        let model = &self.spec.model;
        let warnings = self.warnings.iter().map(|it| Annotation {
            rule: it.id.to_string(),
            summary: it.message.clone(),
            help: WARNING_HELP.into(),
            fingerprint: fingerprint(&[&it.id.to_string()]),
            is_error: false,
            message: it.message.clone(),
            location: location(model, Some(it.place.span)),
            steps: Vec::new(),
        });
        self.checks.iter().filter_map(|check| of_check(model, check)).chain(warnings).collect()
    }
}

fn of_check(model: &Model, check: &Check) -> Option<Annotation> {
    let id = check.id.to_string();
    let mut message = match check.verdict {
        Verdict::Holds => return None,
        Verdict::HoldsUpTo(most) => format!("{id} was checked only for runs within --max-faults {most}"),
        Verdict::Unknown => format!("{id} is unknown: {}", check.why()),
        Verdict::Violated => format!("{id} is violated: {}", check.why()),
    };
    let place = check.place.clone().or_else(|| Some(check.trace.as_ref()?.error()?.1));
    let (span, mut steps) = (place.map(|it| it.span), Vec::new());
    if let Some(trace) = &check.trace {
        let story = trace.story();
        let first = story.len().saturating_sub(MAX_STEPS);
        message += "\n\n";
        message += &story_table::table(&story[first..], first, trace.loop_start, |_, text| text.into());
        for scene in &story[first..] {
            let place = scene.events.iter().map(|event| event.span).find(|&span| span != Span::NONE);
            let events = String::from_iter(scene.events.iter().map(|event| format!("; {}", event.text)));
            steps.push((location(model, place.or(span)), format!("{}{events}", scene.action)));
        }
    }
    Some(Annotation {
        fingerprint: fingerprint(&[&id]),
        rule: id,
        summary: check.claim.clone(),
        help: CHECK_HELP.into(),
        is_error: check.verdict == Verdict::Violated,
        message,
        location: location(model, span),
        steps,
    })
}

/// What is stated nowhere, such as that there is no deadlock, is put on the first line of the entry file.
fn location(model: &Model, span: Option<Span>) -> Location {
    let source = &model.files[span.map_or(model.files.last_idx(), |span| span.file)];
    let first_line = || 0..source.text()[source.line_range(1)].trim_end().len();
    stretch(source, span.map_or_else(first_line, |span| span.start as usize..span.end as usize))
}

fn stretch(source: &Source, Range { start, end }: Range<usize>) -> Location {
    Location { file: source.name().into(), start: source.position(start), end: source.position(end) }
}

/// A hash of some texts, whatever their layout.
fn fingerprint(texts: &[&str]) -> String {
    digest(&Vec::from_iter(texts.iter().map(|text| String::from_iter(text.split_whitespace()))))[..16].into()
}
