//! A suite, what each of its tests exercises, and how each fared against the implementation.

use std::collections::BTreeSet;

use faultweave_diagnostics::wording::counted;
use faultweave_model::interp::Interpreter;
use faultweave_model::ir::{Failure, TransitionId};
use faultweave_model::suite::results::{Explored, Results, Terms, TestResult, Verdict};
use faultweave_model::suite::{Action, GoalId, Status, Suite, Test};
use faultweave_testgen::effects_unshown;

use crate::tests::Tests;

/// One test with all that is known of it.
pub struct Case<'a> {
    pub test: &'a Test,
    /// Each transition that it takes, with the number of the step.
    takes: &'a BTreeSet<(TransitionId, usize)>,
    /// Whether it injects a failure that has no mitigation, and has the same outputs without.
    pub is_blind: bool,
    /// Nothing if it was not run.
    pub outcome: Option<&'a TestResult>,
}

/// The tests of a report.
#[derive(Debug)]
pub struct Testing {
    pub(super) suite: Suite,
    takes: Vec<BTreeSet<(TransitionId, usize)>>,
    blind: Vec<bool>,
    /// The `effect` goals of the traced transitions that no test shows in an output.
    pub(super) unshown: BTreeSet<GoalId>,
    /// The terms of the results, if any were given.
    pub(super) terms: Option<Terms>,
    /// How many goals those confirm, and of how many; and what was explored.
    pub(super) confirmed: Option<(usize, usize)>,
    pub(super) explored: Option<Explored>,
    /// For each test, its outcome if it has one; nothing if no results were given.
    pub(super) outcomes: Option<Vec<Option<TestResult>>>,
}

impl Case<'_> {
    /// Whether it was run and did not pass.
    pub fn has_failed(&self) -> bool {
        self.outcome.is_some_and(|outcome| outcome.verdict != Verdict::Pass)
    }

    pub fn takes(&self, transition: TransitionId) -> bool {
        self.takes.range((transition, 0)..=(transition, usize::MAX)).next().is_some()
    }

    /// Whether it failed in a step that takes `transition`, or in no known step.
    pub fn fails_at(&self, transition: TransitionId) -> bool {
        let step = self.outcome.and_then(|outcome| Some(outcome.stoppage.as_ref()?.step));
        self.has_failed() && step.is_none_or(|step| self.takes.contains(&(transition, step)))
    }

    pub fn result(&self) -> &'static str {
        match self.outcome.map(|outcome| outcome.verdict) {
            Some(Verdict::Pass) => "pass",
            Some(Verdict::Fail) => "fail",
            Some(Verdict::Error) => "error",
            None => "not run",
        }
    }
}

impl Testing {
    /// Joins a suite with the results of running it. A result of any other test is refused, since it would be taken
    /// for evidence about this spec.
    pub fn new(tests: &Tests, results: Option<Results>) -> Result<Testing, String> {
        let (tested, mut suite) = (tests.subject.tested(), Suite::clone(tests));
        // Its tests are replayed, but nothing shows that what it says of its goals is still so.
        if suite.model_hash != Some(tests.spec.model.hash()) {
            let reason =
                "the suite was not made from the spec as it is now; `faultweave tests --keep` renews it";
            for goal in &mut suite.goals {
                (goal.status, goal.reason) = (Status::Unknown, Some(reason.into()));
            }
        }
        suite.warnings.extend(suite.shard.iter().map(|it| format!("the suite is only shard {}", it.shard)));
        // They are replayed like the others. What they list was the suite's to cover.
        let extra = results.iter().flat_map(|it| &it.extra_tests);
        suite.tests.extend(extra.map(|test| Test { covers: Vec::new(), ..test.clone() }));
        let plain = Interpreter::new(tested);
        let takes = suite.tests.iter().map(|test| {
            let disagrees = |problem| format!("the spec disagrees with test `{}` {problem}", test.id);
            let records = test.replay(&plain).map_err(disagrees)?.records;
            Ok(records
                .iter()
                .enumerate()
                .flat_map(|(step, it)| it.taken.iter().map(move |&id| (id, step)))
                .collect())
        });
        let takes = takes.collect::<Result<_, String>>()?;
        let blind = suite.tests.iter().map(|test| is_blind(&plain, test)).collect();
        let generation = tests.generation().map_err(|error| error.to_string())?;
        let unshown = effects_unshown(&tests.spec.model, &generation, &suite);
        let terms = results.as_ref().map(|it| it.terms.clone());
        if terms.as_ref().is_some_and(|it| it.tolerances_ms != tested.tolerances()) {
            return Err("the results were judged by other tolerances than the spec has".into());
        }
        let confirmed = results.as_ref().and_then(|it| it.confirmed_goals.zip(it.planned_goals));
        let explored = results.as_ref().and_then(|it| it.explored);
        let outcomes = results.map(|results| join(&suite, results)).transpose()?;
        Ok(Testing { suite, takes, blind, unshown, terms, confirmed, explored, outcomes })
    }

    pub(super) fn cases(&self) -> impl Iterator<Item = Case<'_>> {
        let outcome = |at: usize| self.outcomes.as_ref().and_then(|all| all[at].as_ref());
        self.suite.tests.iter().zip(&self.takes).enumerate().map(move |(at, (test, takes))| Case {
            test,
            takes,
            is_blind: self.blind[at],
            outcome: outcome(at),
        })
    }
}

fn is_blind(plain: &Interpreter<'_>, test: &Test) -> bool {
    let is_unmitigated = |it: &Failure| test.failure.as_ref() == Some(&it.name) && it.mitigation.is_none();
    plain.model.failures.iter().any(is_unmitigated) && {
        let mut run = test.run.clone();
        run.steps.retain(|it| !matches!(it.action, Action::Inject { .. }) || !it.response.outputs.is_empty());
        run.steps.iter().all(|it| !matches!(it.action, Action::Inject { .. })) && run.replay(plain).is_ok()
    }
}

fn join(suite: &Suite, Results { results, .. }: Results) -> Result<Vec<Option<TestResult>>, String> {
    let tests =
        indexmap::IndexMap::<_, _>::from_iter(suite.tests.iter().map(|test| (&test.id, test.digest())));
    let (mut outcomes, mut strangers) = (vec![None::<TestResult>; suite.tests.len()], Vec::new());
    for outcome in results {
        match tests.get_full(&outcome.id) {
            // Of two results for one test, the worse stands.
            Some((at, _, digest)) if outcome.digest == *digest => {
                if outcomes[at].as_ref().is_none_or(|earlier| earlier.verdict == Verdict::Pass) {
                    outcomes[at] = Some(outcome);
                }
            }
            _ => strangers.push(outcome.id),
        }
    }
    match strangers.first() {
        Some(first) => Err(format!(
            "the suite has no test with the steps of {}, such as `{first}`",
            counted(strangers.len(), "result")
        )),
        None => Ok(outcomes),
    }
}
