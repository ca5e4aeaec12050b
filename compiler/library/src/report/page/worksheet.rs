//! The failure modes, and their criticality matrix.

use faultweave_diagnostics::wording::counted;
use faultweave_model::ir::{Failure, Severity};
use faultweave_safety::fmeca::{criticality, item_rate};
use faultweave_safety::trees::significant;
use maud::{Markup, html};

use super::{badge, table};
use crate::report::evidence::Evidence;
use crate::report::findings::Weight;
use crate::report::testing::Case;

/// The columns of the matrix, from the mildest to the worst.
const SEVERITIES: [Severity; 4] =
    [Severity::Negligible, Severity::Marginal, Severity::Critical, Severity::Catastrophic];

/// The rows of the matrix, from the top, each with the least criticality that it holds.
const LEVELS: [(&str, f64); 6] = [
    ("0.1 or more", 0.1),
    ("0.01 to 0.1", 1e-2),
    ("0.001 to 0.01", 1e-3),
    ("1e-4 to 0.001", 1e-4),
    ("1e-6 to 1e-4", 1e-6),
    ("below 1e-6", 0.0),
];

fn severity_name(severity: Option<Severity>) -> &'static str {
    severity.map_or("unclassified", Severity::name)
}

impl Evidence {
    pub(super) fn show_worksheet(&self) -> Option<Markup> {
        let headings = [
            "Failure",
            "Mode and effect",
            "Severity",
            "Rate per hour",
            "Criticality",
            "Hazards",
            "Mitigation",
            "Tests",
        ];
        (!self.model.failures.is_empty()).then(|| html! {
            (self.show_matrix())
            p.faint { "Criticality is rate × mission time × mode ratio × probability of loss." }
            (table(&headings, html! { @for failure in &self.model.failures { (self.show_failure(failure)) } }))
        })
    }

    fn show_matrix(&self) -> Markup {
        let failures = &self.model.failures;
        // The shown figure decides the row, so that rounding cannot put 0.01 below 0.01.
        let shown = |value: f64| significant(value).parse().unwrap_or(value);
        let level = |it: &Failure| {
            criticality(&self.model, it)
                .and_then(|value| LEVELS.iter().position(|level| shown(value) >= level.1))
        };
        let unclassified = failures.iter().any(|it| it.severity.is_none()).then_some(None);
        let columns = Vec::from_iter(unclassified.into_iter().chain(SEVERITIES.map(Some)));
        let rows =
            (0..LEVELS.len()).map(Some).chain(failures.iter().any(|it| level(it).is_none()).then_some(None));
        html! {
            .wide { table.matrix {
                thead { tr { th { "Criticality" } @for &severity in &columns { th { (severity_name(severity)) } } } }
                tbody { @for row in rows { tr {
                    th { (row.map_or("no figure", |row| LEVELS[row].0)) }
                    @for &severity in &columns {
                        @let heat = row.zip(SEVERITIES.iter().position(|&it| Some(it) == severity)).map_or(0, |(row, worse)| (LEVELS.len() - row) * (worse + 1));
                        td style={ "--heat: " (2 * heat) "%" } {
                            @for failure in failures.iter().filter(|it| it.severity == severity && level(it) == row) { code { (failure.name) } " " }
                        }
                    }
                } } }
            } }
        }
    }

    fn show_failure(&self, failure: &Failure) -> Markup {
        let (fault, part) = (&self.model.faults[failure.fault], &self.consequences.parts[failure.fault]);
        let cases = Vec::from_iter(
            self.testing.cases().filter(|case| case.test.failure.as_ref() == Some(&failure.name)),
        );
        let texts = [
            ("Item", &failure.item),
            ("Cause", &failure.cause),
            ("Effect", &failure.effect),
            ("Note", &failure.note),
        ];
        html! {
            tr {
                td { code { (failure.name) } }
                td {
                    @if let Some(title) = failure.title.as_ref().or(fault.title.as_ref()) { div { (title) } }
                    code { (fault.name) }
                    @for (label, text) in texts { @if let Some(text) = text { div.faint { (label) ": " (text) } } }
                }
                td { (severity_name(failure.severity)) }
                @for value in [item_rate(&self.model, failure), criticality(&self.model, failure)] { td { (value.map_or("no figure".into(), significant)) } }
                td {
                    @for hazard in &part.alone { div { code { (hazard) } " alone" } }
                    @for hazard in part.with_others.keys() { div { code { (hazard) } " with others" } }
                }
                td {
                    @match failure.mitigation {
                        Some(id) => code { (self.model.mitigations[id].name) },
                        None => (badge("none", Some(if part.alone.is_empty() { Weight::Gap } else { Weight::Exposed }))),
                    }
                }
                td {
                    @if cases.is_empty() { (badge("no test", Some(Weight::Gap))) } @else { (counted(cases.len(), "test")) }
                    @if cases.iter().any(Case::has_failed) { " " (badge("fail", Some(Weight::Wrong))) }
                }
            }
        }
    }
}
