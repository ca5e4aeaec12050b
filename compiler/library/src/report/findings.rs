//! What is wrong, what is unknown and what is missing.

use crate::verify::Verdict;
use faultweave_diagnostics::wording::{counted, listed};
use faultweave_model::interp::Interpreter;
use faultweave_model::ir::show_millis;
use faultweave_model::suite::Status;
use faultweave_safety::fmeca::without_row;
use serde::Serialize;

use crate::report::evidence::Evidence;

/// How much a finding weighs, most first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Weight {
    /// A check is violated, or a test has failed.
    Wrong,
    /// A limit of time, memory or work came before the answer.
    Unknown,
    /// One fault is enough for a hazard, and nothing mitigates it.
    Exposed,
    /// Some evidence is missing or is narrower than it might be.
    Gap,
}

/// One thing that a reader must know.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// How much it weighs.
    pub weight: Weight,
    /// What it is.
    pub text: String,
    /// The id of the part of the page that has more.
    pub anchor: String,
}

impl Evidence {
    /// All findings, the weightiest first.
    pub fn findings(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        let mut add =
            |weight, anchor: &str, text| findings.push(Finding { weight, text, anchor: anchor.into() });
        self.of_the_model(&mut add);
        self.of_the_tests(&mut add);
        for text in self.limits() {
            add(Weight::Unknown, "limits", text);
        }
        for text in self.restrictions() {
            add(Weight::Gap, "limits", text);
        }
        findings.sort_by_key(|finding| finding.weight);
        findings
    }

    /// The findings in numbers.
    pub fn summary(&self, findings: &[Finding]) -> String {
        let count = |weight| findings.iter().filter(|finding| finding.weight == weight).count();
        let at_least = if self.consequences.caveats.is_empty() { "" } else { "at least " };
        format!(
            "{} wrong, {} unknown, {at_least}{} of failure ({at_least}{} without a mitigation), {}",
            count(Weight::Wrong),
            count(Weight::Unknown),
            counted(self.consequences.single_points(), "single point"),
            count(Weight::Exposed),
            counted(count(Weight::Gap), "gap"),
        )
    }

    fn of_the_model(&self, add: &mut impl FnMut(Weight, &str, String)) {
        let model = &self.model;
        for (at, check) in self.verdicts.checks.iter().enumerate() {
            if check.verdict == Verdict::Violated {
                add(
                    Weight::Wrong,
                    &format!("check-{at}"),
                    format!("`{}` is violated: {}", check.id, check.why()),
                );
            }
        }
        for fault in self.consequences.unmitigated(model) {
            let (name, hazards) =
                (&model.faults[fault].name, listed(&self.consequences.parts[fault].alone, "and"));
            add(Weight::Exposed, "causes", format!("`{name}` alone causes {hazards}, and has no mitigation"));
        }
        let rowless = without_row(model);
        if !rowless.is_empty() && !model.tables.is_empty() {
            add(
                Weight::Gap,
                "failures",
                format!("no failure table has a row for {}", listed(model.fault_names(&rowless), "or")),
            );
        }
        let warnings = self.verdicts.warnings.len() + self.warnings.len();
        if warnings > 0 {
            add(Weight::Gap, "warnings", format!("the spec has {}", counted(warnings, "warning")));
        }
    }

    fn of_the_tests(&self, add: &mut impl FnMut(Weight, &str, String)) {
        let (total, ids) = (counted(self.testing.suite.tests.len(), "test"), |failed: bool| {
            let cases =
                self.testing.cases().filter(|it| if failed { it.has_failed() } else { it.outcome.is_none() });
            Vec::from_iter(cases.map(|case| &case.test.id))
        });
        let (failed, unrun) = (ids(true), ids(false));
        if !failed.is_empty() {
            add(
                Weight::Wrong,
                "tests",
                format!("the implementation fails {} of {total}: {}", failed.len(), listed(failed, "and")),
            );
        }
        if let Some((confirmed, planned)) = self.testing.confirmed.filter(|(some, all)| some < all) {
            add(
                Weight::Gap,
                "tests",
                format!("the results confirm only {confirmed} of {}", counted(planned, "goal")),
            );
        }
        if self.testing.explored.is_some_and(|it| it.cut_short) {
            add(Weight::Unknown, "tests", "the exploration after the suite was cut short".into());
        }
        if self.testing.outcomes.is_none() && !unrun.is_empty() {
            add(
                Weight::Gap,
                "tests",
                "no results of a run were given, so this report says nothing about an implementation".into(),
            );
        } else if !unrun.is_empty() {
            add(Weight::Gap, "tests", format!("the results leave out {} of {total}", unrun.len()));
        }
        for (at, thread) in self.threads().into_iter().enumerate() {
            // That nothing was run is said once, above.
            let gaps = thread.gaps(self.testing.outcomes.is_some());
            if let Some((weight, words)) = gaps.into_iter().min_by_key(|(weight, _)| *weight) {
                add(
                    weight,
                    &format!("requirement-{at}"),
                    format!("requirement `{}`: {words}", thread.requirement.name),
                );
            }
        }
    }

    /// Each limit of time, memory or work that was hit.
    pub(super) fn limits(&self) -> Vec<String> {
        let checks = self.verdicts.checks.iter().filter(|check| check.verdict == Verdict::Unknown);
        let checks = checks.map(|check| format!("`{}` is unknown: {}", check.id, check.why()));
        let causes = self.causes.report.hazards.iter().filter_map(|hazard| {
            let why = hazard
                .causes
                .unknown
                .as_ref()
                .or(hazard.missed.as_ref().and_then(|it| it.unknown.as_ref()))?;
            Some(format!("`{}` may have further causes: {why}", hazard.claim.name))
        });
        let errors = self
            .causes
            .report
            .errors
            .unknown
            .iter()
            .map(|why| format!("the causes of run-time errors are not all known: {why}"));
        let trees = self.trees.trees.iter().filter_map(|tree| {
            Some(format!("the figures of `{}` are not all known: {}", tree.name, tree.limit.as_ref()?))
        });
        let odds = self.causes.odds.iter().flat_map(|it| &it.hazards).zip(&self.causes.report.hazards);
        let odds = odds.filter(|(_, hazard)| hazard.causes.unknown.is_none()).filter_map(|(odds, hazard)| {
            let (name, why) = (&hazard.claim.name, odds.limit.as_ref()?);
            Some(format!("the probabilities of the causes of `{name}` are not all known: {why}"))
        });
        let open = self.testing.suite.goals.iter().filter(|goal| goal.is_open()).count();
        let goals = (open > 0)
            .then(|| format!("it is not known what becomes of {} of the suite", counted(open, "goal")));
        checks.chain(causes).chain(errors).chain(odds).chain(trees).chain(goals).collect()
    }

    /// What else makes an answer narrower than it seems.
    pub(super) fn restrictions(&self) -> Vec<String> {
        let faults = self.causes.max_faults.map(|most| {
            format!("only runs with at most {} were considered", counted(most as usize, "fault"))
        });
        let hidden = (!self.causes.report.errors.found.is_empty())
            .then(|| "run-time errors end some runs, and may hide violations and causes".into());
        let undecided = self
            .testing
            .suite
            .goals
            .iter()
            .filter(|goal| goal.is_undecided() && goal.status == Status::Excluded)
            .count();
        let mutants = (undecided > 0)
            .then(|| format!("the work allowed left {} undecided", counted(undecided, "mutant")));
        let accepted = self.testing.suite.goals.iter().filter_map(|goal| {
            Some(format!(
                "`{}` is unknown, and the project accepts that: {}",
                goal.id,
                goal.accepted.as_ref()?
            ))
        });
        let deviations = self.testing.suite.deviations.iter();
        let deviations =
            deviations.map(|it| format!("no test makes {it}, which is a known deviation: {}", it.reason));
        let slack = self.testing.terms.as_ref().and_then(|it| it.slack_ms);
        let slack = slack
            .filter(|&ms| Interpreter::new(&self.model).is_timed() && ms > self.model.tick_ms / 3)
            .map(|ms| {
                format!("with a slack of {}, an output that is a tick off may have passed", show_millis(ms))
            });
        faults
            .into_iter()
            .chain(slack)
            .chain(hidden)
            .chain(mutants)
            .chain(accepted)
            .chain(deviations)
            .chain(self.testing.suite.warnings.iter().cloned())
            .collect()
    }
}
