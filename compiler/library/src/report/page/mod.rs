//! The report as one HTML page. It has no script, and loads nothing.

mod hazards;
mod runs;
mod tests;
mod worksheet;

use std::time::Instant;

use crate::verify::Verdict;
use faultweave_diagnostics::wording::counted;
use faultweave_diagram::Subject;
use faultweave_model::ir::{Span, show_millis};
use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::Result;
use crate::report::evidence::Evidence;
use crate::report::findings::{Finding, Weight};
use crate::report::traceability::standing;

/// A part of the page: its id, its heading and, unless the spec gives it nothing to say, its contents.
type Section = (&'static str, &'static str, Option<Markup>);

/// A word that says how something stands.
fn badge(word: &str, weight: Option<Weight>) -> Markup {
    let class = match weight {
        None => "good",
        Some(Weight::Wrong) => "bad",
        Some(Weight::Unknown | Weight::Exposed) => "doubt",
        Some(Weight::Gap) => "gap",
    };
    html! { span.badge.(class) { (word) } }
}

/// A message, with what it has between backticks set as code.
fn message(text: &str) -> Markup {
    let is_paired = text.matches('`').count().is_multiple_of(2);
    html! {
        @if is_paired {
            @for (at, part) in text.split('`').enumerate() {
                @if at % 2 == 1 { code { (part) } } @else { (part) }
            }
        } @else { (text) }
    }
}

/// A table with these headings, whose rows are `body`.
fn table(headings: &[&str], body: Markup) -> Markup {
    html! { .wide { table { thead { tr { @for heading in headings { th { (heading) } } } } tbody { (body) } } } }
}

/// A diagram that fits the page. A click shows it at its own size.
fn figure(svg: String) -> Markup {
    html! { figure { label title="Click for the full size" { input type="checkbox"; (PreEscaped(svg)) } } }
}

impl Evidence {
    /// The page, for this `version` of the tool.
    pub fn html(&self, version: &str) -> Result<String> {
        let name = &self.name;
        let sections: [Section; 9] = [
            ("findings", "Findings", Some(self.show_findings())),
            ("checks", "Checks", Some(self.show_checks())),
            ("causes", "Hazards and their causes", self.show_causes()),
            ("trees", "Fault trees", self.show_trees()),
            ("failures", "Failure modes", self.show_worksheet()),
            ("tests", "Tests", self.show_tests()),
            ("requirements", "Traceability", self.show_threads(self.traceability()?.as_bytes())),
            ("model", "Model", self.show_model()),
            ("limits", "Basis and limits", Some(self.show_basis(version))),
        ];
        let sections =
            Vec::from_iter(sections.into_iter().filter_map(|(id, heading, body)| Some((id, heading, body?))));
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    link rel="icon" href="data:,";
                    title { "Safety report: " (name) }
                    style { (PreEscaped(include_str!("page.css"))) }
                }
                body {
                    header {
                        h1 { "Safety report: " (name) }
                        p.faint { "Faultweave " (version) ", model " code { (self.model.hash()[..16]) } }
                        nav { @for (id, heading, _) in &sections { a href={ "#" (id) } { (heading) } } }
                    }
                    main { @for (id, heading, body) in &sections { section id=(id) { h2 { (heading) } (body) } } }
                }
            }
        };
        Ok(page.into_string() + "\n")
    }

    /// A run or a diagram, if there is still time for it.
    fn drawn(&self, draw: impl FnOnce() -> Markup) -> Markup {
        if self.deadline.is_some_and(|deadline| Instant::now() > deadline) {
            return html! { p.faint { "This is not drawn, as the time limit was reached." } };
        }
        draw()
    }

    fn show_diagram(&self, subject: Subject) -> Markup {
        self.drawn(|| figure(faultweave_diagram::svg(&self.model, subject)))
    }

    fn place(&self, span: Option<Span>) -> Markup {
        html! { @if let Some(span) = span { span.place { (self.model.place(span)) } } }
    }

    fn show_findings(&self) -> Markup {
        let findings = self.findings();
        let holding = self.verdicts.checks.iter().filter(|check| check.verdict == Verdict::Holds).count();
        let passed = self.testing.cases().filter(|case| case.outcome.is_some() && !case.has_failed()).count();
        html! {
            @if findings.is_empty() { p { (badge("none", None)) " Nothing is violated, failed, unknown or missing." } }
            ul.findings {
                @for Finding { weight, text, anchor } in &findings {
                    @let word = match weight {
                        Weight::Wrong => "wrong",
                        Weight::Unknown => "unknown",
                        Weight::Exposed => "single point",
                        Weight::Gap => "gap",
                    };
                    li { (badge(word, Some(*weight))) a href={ "#" (anchor) } { (message(text)) } }
                }
            }
            p.faint {
                "Proved: " (holding) " of " (counted(self.verdicts.checks.len(), "check")) ". "
                @let tests = counted(self.testing.suite.tests.len(), "test");
                @if self.testing.outcomes.is_some() { "Passed: " (passed) " of " (tests) "." } @else { "Not run: " (tests) "." }
            }
        }
    }

    fn show_checks(&self) -> Markup {
        let checks = || self.verdicts.checks.iter().enumerate();
        html! {
            (table(&["Verdict", "Check", "Claim", "Place"], html! {
                @for (at, check) in checks() {
                    @let (word, weight) = standing(check.verdict);
                    tr {
                        td { (badge(word, weight)) }
                        td { @if check.verdict == Verdict::Violated { a href={ "#check-" (at) } { code { (check.id) } } } @else { code { (check.id) } } }
                        td { (check.claim) " " span.faint { "(" (check.faults) ")" } }
                        td { (self.place(check.place.as_ref().map(|it| it.span))) }
                    }
                }
            }))
            @for (at, check) in checks() {
                @if check.verdict == Verdict::Violated {
                    h3 id={ "check-" (at) } { code { (check.id) } " " (badge("violated", Some(Weight::Wrong))) }
                    p { (message(check.why())) }
                    @if let Some(trace) = &check.trace { (self.show_run(&format!("check-{at}"), trace)) }
                }
            }
            @if !self.verdicts.warnings.is_empty() || !self.warnings.is_empty() {
                h3 #warnings { "Warnings" }
                ul {
                    @for warning in &self.warnings { li { (message(warning)) } }
                    @for warning in &self.verdicts.warnings { li { (message(&warning.message)) " " (self.place(Some(warning.place.span))) } }
                }
            }
        }
    }

    fn show_model(&self) -> Option<Markup> {
        let mut subjects = faultweave_diagram::subjects(&self.model);
        subjects.retain(|subject| !matches!(subject, Subject::Tree(_)));
        (!subjects.is_empty()).then(|| {
            html! {
                @for subject in subjects {
                    h3 { (subject.title(&self.model)) }
                    (self.show_diagram(subject))
                }
            }
        })
    }

    fn show_basis(&self, version: &str) -> Markup {
        let (model, limits) = (&self.model, [self.limits(), self.restrictions()].concat());
        html! {
            dl {
                dt { "Tool" } dd { "Faultweave " (version) }
                dt { "Hash of the model" } dd { code { (model.hash()) } }
                dt { "Files" } dd { @for file in &model.files { div { code { (file.name()) } } } }
                dt { "Tick" } dd { (model.show_ticks(1)) }
                @for (option, value) in &self.stated { dt { (option) } dd { (value) } }
                @if let Some(terms) = &self.testing.terms {
                    dt { "Adapter" } dd { @for adapter in &terms.adapters { div { code { (adapter) } } } }
                    dt { "Clock" } dd { (terms.slack_ms.map_or("virtual".into(), |ms| format!("real, with a slack of {}", show_millis(ms)))) }
                }
            }
            h3 { "What narrows these answers" }
            @if limits.is_empty() { p { "Nothing: no limit was hit." } }
            ul { @for limit in &limits { li { (message(limit)) } } }
            p.faint {
                "A check that holds is proved for every run of the model, at the resolution of its tick. "
                "Only the results of a run say anything about an implementation, and only for the steps of their tests."
            }
        }
    }
}
