//! The verdicts of a run, for people, for programs and for build servers.

use std::collections::BTreeSet;
use std::fmt::{self, Write};
use std::time::Duration;

use faultweave_diagnostics::wording::counted;
use faultweave_model::ir::Requirement;
use faultweave_model::suite::results::{self, Difference, Results, Shrunk, Stoppage, Terms, TestResult};
use faultweave_model::suite::{Action, Goal, Stamp, Status, Test, Version};
use faultweave_rig::Subject;
use faultweave_rig::junit::{Case, Ending, Kind};
use faultweave_runner::{DETAILED_TESTS, Outcome, Trouble, Verdict};

use super::story::{Teller, message, position};

use crate::text::style::{BAD, DOUBT, FAINT, GOOD};

/// What a run found. It displays as styled text.
#[derive(Debug)]
pub struct Record {
    subject: Subject,
    tests: Vec<Test>,
    outcomes: Vec<Option<Outcome>>,
    /// The positions of the tests that have no outcome since the adapter could not obey them, each with what it did.
    unobeyed: Vec<(usize, Trouble)>,
}

/// What the adapter did, if it came to grief where it was asked for a delivery that the spec does not have.
fn unobeyed(test: &Test, outcome: &Outcome) -> Option<Trouble> {
    let Verdict::Error {
        step,
        trouble: trouble @ (Trouble::Reported(_) | Trouble::Ended(_) | Trouble::Silent(_)),
    } = &outcome.verdict
    else {
        return None;
    };
    matches!(test.run.steps.get(step.checked_sub(1)?)?.action, Action::Deliver { empty: true, .. })
        .then(|| trouble.clone())
}

impl Record {
    /// The record of `tests`, each of which has an outcome unless it was not run.
    pub fn new(subject: Subject, tests: Vec<Test>, mut outcomes: Vec<Option<Outcome>>) -> Record {
        let take = |(at, outcome): (usize, &mut Option<Outcome>)| {
            let trouble = unobeyed(&tests[at], outcome.as_ref()?)?;
            *outcome = None;
            Some((at, trouble))
        };
        let unobeyed = outcomes.iter_mut().enumerate().filter_map(take).collect();
        Record { subject, tests, outcomes, unobeyed }
    }

    fn teller(&self) -> Teller<'_> {
        Teller::new(&self.subject)
    }

    /// What to add to an adapter that could not obey some tests.
    pub fn advice(&self) -> Option<String> {
        let (at, trouble) = self.unobeyed.first()?;
        Some(format!(
            "the goals of {} stay unknown. In `{}`, a delivery is asked of a channel on which nothing should be queued, and {trouble}. Where the implementation has queued nothing, make the adapter do nothing and reply with no outputs",
            counted(self.unobeyed.len(), "test"),
            self.tests[*at].id
        ))
    }

    fn count(&self, wanted: impl Fn(&Verdict) -> bool) -> usize {
        self.results().filter(|(_, outcome)| wanted(&outcome.verdict)).count()
    }

    fn passed(&self) -> usize {
        self.count(|verdict| *verdict == Verdict::Pass)
    }

    fn unpassed(&self) -> usize {
        self.count(|verdict| *verdict != Verdict::Pass)
    }

    fn errors(&self) -> usize {
        self.count(|verdict| matches!(verdict, Verdict::Error { .. }))
    }

    fn not_run(&self) -> usize {
        self.tests.len() - self.results().count()
    }

    fn results(&self) -> impl Iterator<Item = (&Test, &Outcome)> {
        self.tests.iter().zip(&self.outcomes).filter_map(|(test, outcome)| Some((test, outcome.as_ref()?)))
    }

    /// The requirements and the failures that have a failed test.
    fn blamed(&self) -> (Vec<&Requirement>, BTreeSet<&str>) {
        let (mut requirements, mut failures) = (BTreeSet::new(), BTreeSet::new());
        for (test, outcome) in self.results() {
            if let Verdict::Fail { step, miss, .. } = &outcome.verdict {
                requirements.extend(self.teller().requirements(test, miss.step.unwrap_or(*step)));
                failures.extend(test.failure.as_deref());
            }
        }
        (requirements.into_iter().map(|id| &self.subject.tested().requirements[id]).collect(), failures)
    }

    /// The verdicts as they are stored, for a suite with these `goals`.
    pub fn stored(&self, terms: Terms, goals: &[Goal], shard: Option<Stamp>) -> Results {
        let (requirements, failures) = self.blamed();
        Results {
            format: Version,
            passed: self.passed(),
            failed: self.unpassed(),
            errors: self.errors(),
            not_run: self.not_run(),
            unknown_goals: goals.iter().filter(|goal| goal.status == Status::Unknown).count()
                + self.unobeyed.iter().map(|&(at, _)| self.tests[at].covers.len()).sum::<usize>(),
            accepted_goals: goals.iter().filter(|goal| goal.accepted.is_some()).count().try_into().ok(),
            failed_requirements: requirements.iter().map(|it| it.name.clone()).collect(),
            failed_failures: failures.into_iter().map(String::from).collect(),
            terms,
            results: self.results().map(|(test, outcome)| self.result(test, outcome)).collect(),
            shard,
        }
    }

    fn result(&self, test: &Test, Outcome { verdict, stderr, shrunk, .. }: &Outcome) -> TestResult {
        let stoppage = |step: usize, message| Some(Stoppage { step, message, stderr: stderr.clone() });
        let (verdict, stoppage, difference) = match *verdict {
            Verdict::Pass => (results::Verdict::Pass, None, None),
            Verdict::Error { step, ref trouble } => {
                (results::Verdict::Error, stoppage(step, trouble.to_string()), None)
            }
            Verdict::Fail { step, ref actual, ref miss } => {
                let sources = self.teller().sources(test, miss.step.unwrap_or(step));
                let difference = Difference {
                    expected: test.run.response(step).outputs.clone(),
                    actual: actual.clone(),
                    sources: sources.into_iter().map(|span| self.subject.tested().place(span)).collect(),
                    shrunk: match shrunk.as_deref().cloned() {
                        Some((test, Verdict::Fail { actual, .. })) => Some(Shrunk { test, actual }),
                        _ => None,
                    },
                };
                (results::Verdict::Fail, stoppage(step, message(miss, step)), Some(difference))
            }
        };
        TestResult { id: test.id.clone(), verdict, digest: test.digest(), stoppage, difference }
    }

    /// Each test as a case of a JUnit report, and a skipped one if the suite has `unknown_goals`.
    pub fn cases(&self, unknown_goals: usize) -> Vec<Case> {
        let case = |(test, outcome): (&Test, &Option<Outcome>)| {
            let ending = match outcome.as_ref().map(|outcome| &outcome.verdict) {
                Some(Verdict::Pass) => None,
                Some(Verdict::Fail { step, miss, .. }) => {
                    Some((Kind::Failure, format!("{}: {}", position(test, *step), message(miss, *step))))
                }
                Some(Verdict::Error { trouble, .. }) => Some((Kind::Error, trouble.to_string())),
                None if self.unobeyed.iter().any(|it| self.tests[it.0].id == test.id) => {
                    Some((Kind::Skipped, "the adapter cannot deliver from an empty channel".into()))
                }
                None => Some((Kind::Skipped, "the run was interrupted".into())),
            };
            let mut story = String::new();
            outcome.iter().for_each(|outcome| _ = self.teller().details(&mut story, test, outcome));
            let details = anstream::adapter::strip_str(story.trim_start()).to_string();
            let (time, stderr) = outcome.as_ref().map(|it| (it.took, it.stderr.clone())).unwrap_or_default();
            Case {
                name: test.id.clone(),
                time,
                stderr,
                ending: ending.map(|(kind, message)| Ending { kind, message, details }),
            }
        };
        let untested = (unknown_goals > 0).then(|| Case {
            name: "undecided goals".into(),
            time: Duration::ZERO,
            stderr: String::new(),
            ending: Some(Ending {
                kind: Kind::Skipped,
                message: format!("the suite has no test for {}", counted(unknown_goals, "undecided goal")),
                details: String::new(),
            }),
        });
        self.tests.iter().zip(&self.outcomes).map(case).chain(untested).collect()
    }

    fn summary(&self, f: &mut impl Write) -> fmt::Result {
        let (requirements, failures) = self.blamed();
        if !requirements.is_empty() {
            writeln!(f, "\nRequirements with a failed test:")?;
        }
        requirements.iter().try_for_each(|it| writeln!(f, "  {}  {FAINT}{}{FAINT:#}", it.name, it.text))?;
        if !failures.is_empty() {
            writeln!(f, "\nFailures with a failed test: {}", Vec::from_iter(failures).join(", "))?;
        }
        write!(f, "\n{}", self.tally())
    }

    /// How many tests passed and how many did not, on a line.
    pub fn tally(&self) -> String {
        let (passed, errors) = (self.passed(), self.errors());
        let style = if passed == self.tests.len() { GOOD } else { BAD };
        let mut line = format!("{passed} passed, {} failed", self.unpassed() - errors);
        line.extend((errors > 0).then(|| format!(", {}", counted(errors, "error"))));
        let rest = (self.not_run() > 0).then(|| {
            let why = if self.not_run() > self.unobeyed.len() { "interrupted with " } else { "" };
            format!("; {DOUBT}{why}{} not run{DOUBT:#}", counted(self.not_run(), "test"))
        });
        format!("{style}{line}{style:#}{}\n", rest.unwrap_or_default())
    }
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let was_tried =
            |verdict: &Verdict| !matches!(verdict, Verdict::Error { trouble: Trouble::GivenUp, .. });
        let tried = || self.results().filter(|(_, outcome)| was_tried(&outcome.verdict));
        for (test, outcome) in tried() {
            let (style, word, remark) = match &outcome.verdict {
                Verdict::Pass => (GOOD, "pass", counted(test.run.steps.len(), "step")),
                Verdict::Fail { step, .. } => (BAD, "fail", position(test, *step)),
                Verdict::Error { step, .. } => (BAD, "error", position(test, *step)),
            };
            writeln!(f, "{style}{word:5}{style:#}  {}  {FAINT}{remark}{FAINT:#}", test.id)?;
        }
        let untried = self.count(|verdict| !was_tried(verdict));
        if untried > 0 {
            writeln!(f, "{BAD}error{BAD:#}  {}: {}", counted(untried, "more test"), Trouble::GivenUp)?;
        }
        let mut unpassed = tried().filter(|(_, outcome)| outcome.verdict != Verdict::Pass);
        for (test, outcome) in unpassed.by_ref().take(DETAILED_TESTS) {
            self.teller().details(f, test, outcome)?;
        }
        if let more @ 1.. = unpassed.count() {
            writeln!(f, "\nFor the details of {}, use --format json.", counted(more, "more test"))?;
        }
        self.summary(f)
    }
}
