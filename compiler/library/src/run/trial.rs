//! One test with what became of it.

use faultweave_model::suite::{Action, Test};
use faultweave_rig::Subject;
use faultweave_runner::{Clock, Outcome, Settings, Symptom, Trouble, Verdict};

/// Why a test was run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Suite,
    /// It tries goals that lie behind a failure.
    Detour,
    Exploration,
}

#[derive(Debug)]
pub struct Trial {
    pub test: Test,
    pub origin: Origin,
    /// Nothing if it was not run, or if the adapter could not obey it.
    pub outcome: Option<Outcome>,
    /// What the adapter did, if it came to grief where it was asked for a delivery that the spec does not have.
    pub unobeyed: Option<Trouble>,
    /// Nothing unless it has run and not passed.
    pub symptom: Option<Symptom>,
    /// Whether a shorter run has been looked for.
    pub is_examined: bool,
}

impl Trial {
    pub fn new(subject: &Subject, test: Test, origin: Origin, outcome: Option<Outcome>) -> Trial {
        let unobeyed = outcome.as_ref().and_then(|outcome| unobeyed(&test, outcome));
        let outcome = outcome.filter(|_| unobeyed.is_none());
        let symptom = outcome.as_ref().and_then(|it| Symptom::of(subject, &test, &it.verdict));
        Trial { test, origin, outcome, unobeyed, symptom, is_examined: false }
    }

    pub fn verdict(&self) -> Option<&Verdict> {
        self.outcome.as_ref().map(|outcome| &outcome.verdict)
    }

    pub fn has_passed(&self) -> bool {
        self.verdict() == Some(&Verdict::Pass)
    }

    /// The step in which the implementation has sent wrong outputs or crashed, if it has.
    pub fn failed_step(&self) -> Option<usize> {
        self.verdict()?.failed_step()
    }

    /// The shortest run that is known to go wrong as it does, which ends there, with its verdict.
    pub fn evidence(&self) -> Option<(Test, &Verdict)> {
        let outcome = self.outcome.as_ref()?;
        let (test, verdict) =
            outcome.shrunk.as_deref().map_or((&self.test, &outcome.verdict), |it| (&it.0, &it.1));
        Some((beginning(test, verdict.failed_step()?), verdict))
    }

    /// How many of its steps the implementation is known to have passed; `None` if not even the start.
    pub fn passed_steps(&self, rig: &Settings) -> Option<usize> {
        let steps = &self.test.run.steps;
        let failed = match self.verdict()? {
            Verdict::Pass => return Some(steps.len()),
            // In real time a step has passed only once its control run has, and those come last.
            _ if rig.clock != Clock::Virtual => return None,
            Verdict::Fail { step, miss, .. } => miss.step.unwrap_or(*step).min(*step),
            error => error.failed_step()?,
        };
        // An output that was still within its tolerance had yet to be judged.
        let (mut passed, mut elapsed) = (failed.checked_sub(1), 0u64);
        for step in (0..failed).rev() {
            let tolerances =
                self.test.run.response(step).outputs.iter().filter_map(|it| rig.tolerances.get(&it.name));
            if tolerances.max().is_some_and(|&tolerance| elapsed <= tolerance) {
                passed = step.checked_sub(1);
            }
            elapsed = elapsed.saturating_add(step.checked_sub(1).map_or(0, |at| steps[at].action.wait_ms()));
        }
        passed
    }
}

/// The first so many steps of `test`, as a test that lists no goals.
pub fn beginning(test: &Test, steps: usize) -> Test {
    Test {
        id: test.id.clone(),
        failure: test.failure.clone(),
        run: test.run.beginning(steps),
        ..Test::default()
    }
}

fn unobeyed(test: &Test, outcome: &Outcome) -> Option<Trouble> {
    let Verdict::Error { step, trouble } = &outcome.verdict else { return None };
    let action = &test.run.steps.get(step.checked_sub(1)?)?.action;
    (trouble.is_crash() && matches!(action, Action::Deliver { empty: true, .. })).then(|| trouble.clone())
}
