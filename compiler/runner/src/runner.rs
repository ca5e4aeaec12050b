//! Leads an adapter through tests, and starts it again when it must.

use std::time::{Duration, Instant};

use faultweave_model::suite::Test;

use crate::session::{Halt, Session, Verdict};
use crate::settings::{Clock, Settings};
use crate::trouble::Trouble;

/// How many restarts in a row may bring no answer, from an adapter that has answered before.
const MUTE_RESTARTS: usize = 3;

/// The result of one test.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    /// How it ended.
    pub verdict: Verdict,
    /// Unless it passed, the end of what the adapter wrote to stderr meanwhile.
    pub stderr: String,
    /// How long it took.
    pub took: Duration,
    /// A shorter test that goes wrong in the same way, with its verdict.
    pub shrunk: Option<Box<(Test, Verdict)>>,
}

/// Runs the tests in order, calling `progress` with the number done before each.
///
/// There is one outcome for each test, or fewer if the run was stopped. No process outlives the call.
pub fn run<'t>(
    tests: impl IntoIterator<Item = &'t Test>,
    settings: &Settings,
    mut progress: impl FnMut(usize),
) -> Vec<Outcome> {
    let mut runner = Runner::new(settings);
    for test in tests {
        progress(runner.outcomes.len());
        if runner.attempt(test).is_none() {
            return runner.outcomes;
        }
    }
    runner.finish()
}

pub struct Runner<'a> {
    settings: &'a Settings,
    session: Option<Session<'a>>,
    outcomes: Vec<Outcome>,
    /// How many more times the adapter is started unless it answers.
    starts_left: usize,
    /// The latest test that has passed in this session.
    latest_pass: Option<Pass>,
}

/// What is needed to take a pass back.
struct Pass {
    /// The position of its outcome.
    position: usize,
    steps: usize,
    stderr: String,
}

impl<'a> Runner<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        Runner { settings, session: None, outcomes: Vec::new(), starts_left: 1, latest_pass: None }
    }

    /// The outcomes so far. The latest, and the latest pass, may yet be taken back.
    pub fn outcomes(&self) -> &[Outcome] {
        &self.outcomes
    }

    /// Runs a test; `None` if the user asked to stop.
    pub fn attempt(&mut self, test: &Test) -> Option<Verdict> {
        if let Some(Err(halt)) = self.session.as_mut().map(Session::hear_left_over) {
            self.retract(halt);
        }
        let began = Instant::now();
        let (verdict, stderr) = match self.session.take().map_or_else(|| self.start(), Ok) {
            Ok(session) => self.test(session, test)?,
            Err(trouble) => (Verdict::Error { step: 0, trouble }, String::new()),
        };
        self.outcomes.push(Outcome { verdict: verdict.clone(), stderr, took: began.elapsed(), shrunk: None });
        Some(verdict)
    }

    fn test(&mut self, mut session: Session<'a>, test: &Test) -> Option<(Verdict, String)> {
        let verdict = session.test(test)?;
        if session.has_answered {
            self.starts_left = MUTE_RESTARTS;
        }
        let stderr = match verdict {
            Verdict::Error { .. } => session.end(),
            // In real time the rest of what went wrong is still on its way, and would fail the next test too.
            Verdict::Fail { .. } if self.settings.clock != Clock::Virtual => session.end(),
            Verdict::Fail { .. } => self.session.insert(session).peer.take_stderr(),
            Verdict::Pass => {
                self.latest_pass = Some(Pass {
                    position: self.outcomes.len(),
                    steps: test.run.steps.len(),
                    stderr: session.peer.take_stderr(),
                });
                self.session = Some(session);
                String::new()
            }
        };
        Some((verdict, stderr))
    }

    fn start(&mut self) -> Result<Session<'a>, Trouble> {
        self.starts_left = self.starts_left.checked_sub(1).ok_or(Trouble::GivenUp)?;
        self.latest_pass = None;
        Session::open(self.settings)
    }

    /// Ends the session, and takes a verdict back because of what came after the last reply.
    fn retract(&mut self, halt: Halt) {
        let (Some(session), Some(last)) = (self.session.take(), self.outcomes.len().checked_sub(1)) else {
            return;
        };
        // The latest test has not passed until the adapter is heard out.
        let Some(mut verdict) = session.verdict(Err(halt)) else {
            self.outcomes.pop_if(|outcome| outcome.verdict == Verdict::Pass);
            return;
        };
        let (mut blamed, mut stderr) = (last, session.end());
        // A bad exit casts doubt on the passes, and none on a failure.
        if let Verdict::Error { step, trouble: trouble @ Trouble::FailedAtExit(_) } = &mut verdict {
            let Some(pass) = &self.latest_pass else {
                self.outcomes[last].stderr += &format!("{stderr}{trouble}\n");
                return;
            };
            blamed = pass.position;
            *step = pass.steps;
        }
        if let Some(pass) = self.latest_pass.take().filter(|pass| pass.position == blamed) {
            stderr.insert_str(0, &pass.stderr);
        }
        self.outcomes[blamed].verdict = verdict;
        self.outcomes[blamed].stderr += &stderr;
    }

    /// Hears the adapter out, and gives the outcomes. Only then is it sure that no line was left over, and that
    /// the adapter ends well.
    pub fn finish(mut self) -> Vec<Outcome> {
        if let Some(Err(halt)) = self.session.as_mut().map(Session::hear_out) {
            self.retract(halt);
        }
        self.outcomes
    }
}
