//! What the suite covers, how its tests fared, and the requirements that they serve.

use faultweave_diagnostics::wording::counted;
use faultweave_model::suite::{Goal, Reason, Status};
use indexmap::IndexMap;
use maud::{Markup, html};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};

use super::{badge, message, table};
use crate::report::evidence::Evidence;
use crate::report::findings::Weight;
use crate::report::testing::Case;
use crate::report::traceability::{Link, Thread};
use crate::run::exploration;

const STATUSES: [(Status, &str); 4] = [
    (Status::Covered, "covered"),
    (Status::Infeasible, "infeasible"),
    (Status::Excluded, "excluded"),
    (Status::Unknown, "unknown"),
];

/// A list of at most so many rows is shown open.
const FEW: usize = 15;

/// How many tests of a transition or failure are named.
const MAX_NAMED: usize = 3;

impl Evidence {
    pub(super) fn show_tests(&self) -> Option<Markup> {
        let suite = &self.testing.suite;
        let mut kinds = IndexMap::<&str, Vec<&Goal>>::new();
        suite.goals.iter().for_each(|goal| kinds.entry(goal.id.kind().word()).or_default().push(goal));
        let mut cases = Vec::from_iter(self.testing.cases());
        cases.sort_by_key(|case| (!case.has_failed(), case.outcome.is_some()));
        let (failed, others) = cases.split_at(cases.iter().filter(|case| case.has_failed()).count());
        (!suite.goals.is_empty() || !cases.is_empty()).then(|| html! {
            @if !failed.is_empty() { h3 { "Tests that did not pass" } (show_cases(failed)) }
            @if let Some((confirmed, planned)) = self.testing.confirmed {
                p { "The results confirm " (confirmed) " of " (counted(planned, "goal")) "." }
            }
            @if let Some(explored) = &self.testing.explored { p { (exploration(explored)) } }
            h3 { "Coverage" }
            (table(&["Goals", "Covered", "Infeasible", "Excluded", "Unknown"], html! {
                @for (kind, goals) in &kinds {
                    tr { td { (kind) } @for (status, _) in STATUSES { td { (goals.iter().filter(|it| it.status == status).count()) } } }
                }
            }))
            p.faint { "An infeasible goal is proved to have no run. An excluded one is ruled out by an option, the rig, a mitigation or a known deviation." }
            @for (kind, goals) in &kinds {
                @let left = Vec::from_iter(goals.iter().filter(|goal| goal.status != Status::Covered));
                @if !left.is_empty() {
                    details open[left.len() <= FEW] {
                        summary { "Why no test covers " (counted(left.len(), &format!("{kind} goal"))) }
                        (table(&["Goal", "Status", "Reason"], html! { @for goal in left { (show_goal(goal)) } }))
                    }
                }
            }
            @if !others.is_empty() {
                h3 { @if failed.is_empty() { "The suite" } @else { "The other tests" } }
                details open[others.len() <= FEW] { summary { (counted(others.len(), "test")) } (show_cases(others)) }
            }
        })
    }

    /// `csv` is the same as a table, which the page holds for the reader to save.
    pub(super) fn show_threads(&self, csv: &[u8]) -> Option<Markup> {
        let threads = self.threads();
        (!threads.is_empty()).then(|| html! {
            p.screen { a download="traceability.csv" href={ "data:text/csv;charset=utf-8," (percent_encode(csv, NON_ALPHANUMERIC)) } { "Save as CSV" } }
            (table(&["Traced by", "Place", "Tests", "Result"], html! {
                @for (at, thread) in threads.iter().enumerate() { (self.show_thread(at, thread)) }
            }))
        })
    }

    fn show_thread(&self, at: usize, thread: &Thread<'_>) -> Markup {
        let (gaps, requirement) = (thread.gaps(true), thread.requirement);
        html! {
            tr.requirement id={ "requirement-" (at) } {
                th colspan="3" { code { (requirement.name) } " " (requirement.text) }
                th {
                    @match gaps.iter().map(|gap| gap.0).min() {
                        Some(Weight::Wrong) => (badge("not met", Some(Weight::Wrong))),
                        Some(weight) => (badge("gap", Some(weight))),
                        None => (badge("no gap", None)),
                    }
                }
            }
            @if thread.links.iter().all(|link| link.kind == "check") { tr { td.faint colspan="4" { (gaps[0].1) } } }
            @for Link { kind, name, span, cases, result, weight } in &thread.links {
                @let (failed, passed): (Vec<_>, Vec<_>) = cases.iter().partition(|case| case.has_failed());
                tr {
                    td { (kind) " " code { (name) } }
                    td { (self.place(*span)) }
                    td {
                        @for case in failed.iter().chain(&passed).take(MAX_NAMED) { div { code.error[case.has_failed()] { (case.test.id) } } }
                        @if cases.len() > MAX_NAMED { span.faint { "and " (cases.len() - MAX_NAMED) " more" } }
                    }
                    td { (badge(result, *weight)) }
                }
            }
        }
    }
}

fn show_goal(goal: &Goal) -> Markup {
    let word = STATUSES.iter().find(|(status, _)| *status == goal.status).map_or("", |(_, word)| word);
    html! { tr { td { code { (goal.id) } } td { (word) } td { (message(goal.reason.as_ref().map_or("", Reason::as_str))) @if let Some(reason) = &goal.accepted { div { "Accepted: " (reason) } } } } }
}

fn show_cases(cases: &[Case<'_>]) -> Markup {
    table(
        &["Result", "Test", "Steps", "Goals", "Remark"],
        html! {
            @for case in cases {
                @let weight = if case.has_failed() { Some(Weight::Wrong) } else { case.outcome.is_none().then_some(Weight::Gap) };
                tr {
                    td { (badge(case.result(), weight)) }
                    td { code { (case.test.id) } }
                    td { (case.test.run.steps.len()) }
                    td { (case.test.covers.len()) }
                    td {
                        @if let Some(failure) = &case.test.failure { div.faint { "with failure " code { (failure) } } }
                        @if let Some(stoppage) = case.outcome.and_then(|it| it.stoppage.as_ref()) {
                            "Step " (stoppage.step) ": " (message(&stoppage.message))
                        }
                        @if let Some(cause) = case.outcome.and_then(|it| it.cause.as_ref()) { div.faint { "Cause: " (message(cause)) } }
                    }
                }
            }
        },
    )
}
