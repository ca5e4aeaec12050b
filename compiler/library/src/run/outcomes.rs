//! The verdicts of a run, for programs and for build servers.

use std::collections::BTreeSet;
use std::time::Duration;

use faultweave_diagnostics::wording::counted;
use faultweave_model::ir::Requirement;
use faultweave_model::suite::results::{self, Difference, Results, Shrunk, Stoppage, Terms, TestResult};
use faultweave_model::suite::{Status, Suite, Test, Version};
use faultweave_rig::Subject;
use faultweave_rig::junit::{Case, Ending, Kind};
use faultweave_runner::{Outcome, Verdict};

use super::grouping::Cause;
use super::listing::exploration;
use super::story::{Teller, message, position};
use super::trial::{Origin, Trial};

/// What a run found.
#[derive(Debug)]
pub struct Record {
    pub subject: Subject,
    pub trials: Vec<Trial>,
    pub causes: Vec<Cause>,
}

impl Record {
    /// The record of `trials`. An explored run is of no use beyond its failure, so its shortest form replaces it.
    pub fn new(subject: Subject, mut trials: Vec<Trial>, causes: Vec<Cause>) -> Record {
        for trial in trials.iter_mut().filter(|it| it.origin == Origin::Exploration) {
            let evidence = trial.evidence().map(|(test, verdict)| (test, verdict.clone()));
            if let Some(((test, verdict), outcome)) = evidence.zip(trial.outcome.as_mut()) {
                (trial.test, outcome.verdict, outcome.shrunk) = (test, verdict, None);
            }
        }
        Record { subject, trials, causes }
    }

    pub fn teller(&self) -> Teller<'_> {
        Teller::new(&self.subject)
    }

    fn count(&self, wanted: impl Fn(&Verdict) -> bool) -> usize {
        self.trials.iter().filter_map(Trial::verdict).filter(|verdict| wanted(verdict)).count()
    }

    /// The requirements and the failures that have a failed test.
    pub fn blamed(&self) -> (Vec<&Requirement>, BTreeSet<&str>) {
        let (mut requirements, mut failures) = (BTreeSet::new(), BTreeSet::new());
        for trial @ Trial { test, .. } in &self.trials {
            if let Some(Verdict::Fail { step, miss, .. }) = trial.verdict() {
                requirements.extend(self.teller().requirements(test, miss.step.unwrap_or(*step)));
                failures.extend(test.failure.as_deref());
            }
        }
        (requirements.into_iter().map(|id| &self.subject.tested().requirements[id]).collect(), failures)
    }

    /// The verdicts on the tests of `suite` as they are stored, with nothing said yet of what they confirm.
    pub fn stored(&self, terms: Terms, suite: &Suite) -> Results {
        let (requirements, failures) = self.blamed();
        let unobeyed = self.trials.iter().filter(|it| it.unobeyed.is_some()).map(|it| it.test.covers.len());
        let extra = self.trials.iter().filter(|it| it.origin != Origin::Suite);
        Results {
            format: Version,
            passed: self.count(|verdict| *verdict == Verdict::Pass),
            failed: self.count(|verdict| *verdict != Verdict::Pass),
            errors: self.count(|verdict| matches!(verdict, Verdict::Error { .. })),
            not_run: self.trials.len() - self.count(|_| true),
            unknown_goals: suite.goals.iter().filter(|goal| goal.status == Status::Unknown).count()
                + unobeyed.sum::<usize>(),
            accepted_goals: suite.goals.iter().filter(|goal| goal.accepted.is_some()).count().try_into().ok(),
            planned_goals: None,
            confirmed_goals: None,
            unconfirmed_goals: Vec::new(),
            deviations: suite.deviations.clone(),
            failed_requirements: requirements.iter().map(|it| it.name.clone()).collect(),
            failed_failures: failures.into_iter().map(String::from).collect(),
            terms,
            results: (0..self.trials.len()).filter_map(|at| self.result(at)).collect(),
            extra_tests: extra.map(|it| it.test.clone()).collect(),
            explored: None,
            shard: None,
        }
    }

    fn cause_of(&self, at: usize) -> Option<&str> {
        self.causes.iter().find(|cause| cause.members.binary_search(&at).is_ok()).map(|cause| &*cause.name)
    }

    fn result(&self, at: usize) -> Option<TestResult> {
        let (test, Outcome { verdict, stderr, shrunk, .. }) =
            (&self.trials[at].test, self.trials[at].outcome.as_ref()?);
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
                };
                (results::Verdict::Fail, stoppage(step, message(miss, step)), Some(difference))
            }
        };
        let shrunk = shrunk.as_deref().cloned().map(|(test, verdict)| Shrunk {
            test,
            actual: if let Verdict::Fail { actual, .. } = verdict { actual } else { Vec::new() },
        });
        let (id, cause) = (test.id.clone(), self.cause_of(at).map(String::from));
        Some(TestResult { id, verdict, digest: test.digest(), stoppage, difference, shrunk, cause })
    }

    /// The shortest test that is known to show each cause.
    pub fn examples(&self) -> Vec<Test> {
        let example = |cause: &Cause| {
            let trial = &self.trials[cause.example];
            trial.evidence().map_or_else(|| Test { covers: Vec::new(), ..trial.test.clone() }, |it| it.0)
        };
        self.causes.iter().map(example).collect()
    }

    /// Each test as a case of a JUnit report, and further cases for what else the `results` have.
    pub fn cases(&self, results: &Results) -> Vec<Case> {
        let case = |(at, trial): (usize, &Trial)| {
            let Trial { test, outcome, .. } = trial;
            let ending = match trial.verdict() {
                Some(Verdict::Pass) => None,
                Some(Verdict::Fail { step, miss, .. }) => {
                    Some((Kind::Failure, format!("{}: {}", position(test, *step), message(miss, *step))))
                }
                Some(Verdict::Error { trouble, .. }) => Some((Kind::Error, trouble.to_string())),
                None if trial.unobeyed.is_some() => {
                    Some((Kind::Skipped, "the adapter cannot deliver from an empty channel".into()))
                }
                None => Some((Kind::Skipped, "the run was interrupted".into())),
            };
            let mut story = String::new();
            outcome.iter().for_each(|outcome| _ = self.teller().details(&mut story, test, outcome));
            story.extend(self.cause_of(at).map(|cause| format!("\n  Cause: {cause}\n")));
            let details = anstream::adapter::strip_str(story.trim_start()).to_string();
            let (time, stderr) = outcome.as_ref().map(|it| (it.took, it.stderr.clone())).unwrap_or_default();
            let ending = ending.map(|(kind, message)| Ending { kind, message, details });
            Case { name: test.id.clone(), time, stderr, ending }
        };
        let mut cases = Vec::from_iter(self.trials.iter().enumerate().map(case));
        if results.unknown_goals > 0 {
            let message =
                format!("the suite has no test for {}", counted(results.unknown_goals, "undecided goal"));
            cases.push(remark("undecided goals".into(), Some(message)));
        }
        // An explored run that has failed is a case of its own.
        for explored in results.explored.iter().filter(|it| it.failed_runs == 0) {
            cases.push(remark("exploration".into(), explored.cut_short.then(|| exploration(explored))));
        }
        let deviations = results.deviations.iter();
        cases.extend(deviations.map(|it| remark(format!("known deviation: {it}"), Some(it.reason.clone()))));
        cases
    }
}

/// A case that is no test. With a `message` it is skipped.
fn remark(name: String, message: Option<String>) -> Case {
    let ending = message.map(|message| Ending { kind: Kind::Skipped, message, details: String::new() });
    Case { name, time: Duration::ZERO, stderr: String::new(), ending }
}
