//! From each requirement to what traces to it, the tests of that, and their results.

use crate::verify::Verdict;
use faultweave_formats::table::{self, Cell, Table};
use faultweave_model::ir::{Requirement, RequirementId, Span};
use faultweave_model::suite::GoalKind;

use crate::report::evidence::Evidence;
use crate::report::findings::Weight;
use crate::report::testing::Case;
use crate::{Error, Result};

const NOT_RUN: &str = "not run";

/// A requirement and all that traces to it.
pub struct Thread<'a> {
    pub requirement: &'a Requirement,
    pub links: Vec<Link<'a>>,
}

/// A transition, failure or check that traces to a requirement.
pub struct Link<'a> {
    pub kind: &'static str,
    pub name: String,
    pub span: Option<Span>,
    /// The tests that take the transition or weave the failure in.
    pub cases: Vec<Case<'a>>,
    /// What the evidence comes to, in a word or two.
    pub result: &'static str,
    /// How much is wrong with that, if anything is.
    pub weight: Option<Weight>,
}

impl<'a> Link<'a> {
    fn tested(
        (kind, name, span): (&'static str, &str, Span),
        cases: Vec<Case<'a>>,
        is_shown: bool,
        is_to_blame: impl Fn(&Case<'a>) -> bool,
    ) -> Self {
        let (result, weight) = match () {
            () if cases.is_empty() => ("no test", Some(Weight::Gap)),
            () if cases.iter().any(is_to_blame) => ("fail", Some(Weight::Wrong)),
            () if cases.iter().any(Case::has_failed) => ("a test fails in another step", Some(Weight::Gap)),
            () if !is_shown => ("its tests would pass without it", Some(Weight::Gap)),
            () if cases.iter().any(|case| case.outcome.is_none()) => (NOT_RUN, Some(Weight::Gap)),
            () => ("pass", None),
        };
        Link { kind, name: name.into(), span: Some(span), cases, result, weight }
    }
}

impl Thread<'_> {
    /// What is wrong or missing, each with its weight. That a test was not run counts only if others were.
    pub fn gaps(&self, any_was_run: bool) -> Vec<(Weight, String)> {
        let each = self
            .links
            .iter()
            .filter(|it| any_was_run || it.result != NOT_RUN)
            .filter_map(|it| Some((it.weight?, format!("{} `{}`: {}", it.kind, it.name, it.result))));
        let whole = match () {
            () if self.links.is_empty() => Some("nothing traces to it"),
            () if self.links.iter().all(|link| link.kind == "check") => {
                Some("it is checked in the model, and no test traces to it")
            }
            () => None,
        };
        whole.map(|words| (Weight::Gap, words.into())).into_iter().chain(each).collect()
    }
}

impl Evidence {
    pub(super) fn threads(&self) -> Vec<Thread<'_>> {
        let thread = |(id, requirement)| Thread { requirement, links: self.links(id) };
        self.model.requirements.iter_enumerated().map(thread).collect()
    }

    fn links(&self, requirement: RequirementId) -> Vec<Link<'_>> {
        let (model, mut links) = (&self.model, Vec::new());
        // A fault's transitions in several instances share an id.
        let mut transitions = indexmap::IndexMap::<&str, Vec<_>>::new();
        for (id, it) in model.transitions.iter_enumerated().filter(|(_, it)| it.traces.contains(&requirement))
        {
            transitions.entry(&it.id).or_default().push(id);
        }
        for (name, copies) in transitions {
            let cases = self.testing.cases().filter(|case| copies.iter().any(|&id| case.takes(id)));
            let is_shown = !self.testing.unshown.contains(&GoalKind::Effect.id(name));
            let subject = ("transition", name, model.transitions[copies[0]].span);
            let is_to_blame = |case: &Case<'_>| copies.iter().any(|&id| case.fails_at(id));
            links.push(Link::tested(subject, cases.collect(), is_shown, is_to_blame));
        }
        for row in model.failures.iter().filter(|row| row.traces.contains(&requirement)) {
            let cases = self.testing.cases().filter(|case| case.test.failure.as_ref() == Some(&row.name));
            let cases = Vec::from_iter(cases);
            let is_shown = cases.iter().any(|case| !case.is_blind);
            links.push(Link::tested(("failure", &row.name, row.span), cases, is_shown, Case::has_failed));
        }
        for check in self
            .verdicts
            .checks
            .iter()
            .filter(|check| check.requirements.contains(&model.requirements[requirement].name))
        {
            let (result, weight) = standing(check.verdict);
            links.push(Link {
                kind: "check",
                name: check.id.to_string(),
                span: check.place.as_ref().map(|it| it.span),
                cases: Vec::new(),
                result,
                weight,
            });
        }
        links
    }

    /// The traceability as CSV, with a row for each thing that traces to a requirement.
    pub fn traceability(&self) -> Result<String> {
        let mut rows = vec![
            ["Requirement", "Text", "Kind", "Traced by", "Place", "Tests", "Failed tests", "Result", "Gap"]
                .map(String::from),
        ];
        for thread in self.threads() {
            let row = |rest: [String; 7]| {
                let mut cells = [thread.requirement.name.clone(), thread.requirement.text.clone()]
                    .into_iter()
                    .chain(rest);
                std::array::from_fn(|_| cells.next().unwrap_or_default())
            };
            for Link { kind, name, span, cases, result, weight } in &thread.links {
                let ids = |failed: bool| {
                    Vec::from_iter(
                        cases.iter().filter(|it| !failed || it.has_failed()).map(|it| &*it.test.id),
                    )
                    .join(", ")
                };
                let place = span.map(|span| self.model.place(span).to_string()).unwrap_or_default();
                let gap = if weight.is_some() { "yes" } else { "" };
                rows.push(row([
                    (*kind).into(),
                    name.clone(),
                    place,
                    ids(false),
                    ids(true),
                    (*result).into(),
                    gap.into(),
                ]));
            }
            if thread.links.iter().all(|link| link.kind == "check") {
                rows.push(row(["", "", "", "", "", &thread.gaps(true)[0].1, "yes"].map(String::from)));
            }
        }
        let rows = rows.into_iter().map(|row| row.map(Cell::Text).into()).collect();
        table::csv(&Table { name: "Traceability", rows }).map_err(Error::usage)
    }
}

/// A verdict in a word or two, and how much is wrong with it.
pub fn standing(verdict: Verdict) -> (&'static str, Option<Weight>) {
    match verdict {
        Verdict::Holds => ("holds", None),
        Verdict::HoldsUpTo(_) => ("holds within --max-faults", Some(Weight::Gap)),
        Verdict::Violated => ("violated", Some(Weight::Wrong)),
        Verdict::Unknown => ("unknown", Some(Weight::Unknown)),
    }
}
