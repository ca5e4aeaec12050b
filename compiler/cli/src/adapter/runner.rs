//! Leads an adapter through tests, and starts it again when it must.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use faultweave_model::Model;
use faultweave_model::suite::{Miss, Output, Test, Tolerances};

use super::Endpoint;
use super::session::{Session, TIME_TO_EXIT};
use super::trouble::{Trouble, excerpt};
use crate::output;

/// How many restarts in a row may bring no answer, from an adapter that has answered before.
const MUTE_RESTARTS: usize = 3;

/// Whose time a test runs in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clock {
    /// The adapter advances the implementation's clock when it is told to.
    Virtual,
    /// A wait takes its time.
    Real {
        /// How early or late any output may be.
        slack: Duration,
    },
}

/// How to start an adapter, and how long to wait for it.
#[derive(Clone, Debug)]
pub struct Settings {
    /// Where it is found.
    pub endpoint: Endpoint,
    /// The clock.
    pub clock: Clock,
    /// The spec's tick.
    pub tick_ms: u64,
    /// The spec's tolerances.
    pub tolerances: Tolerances,
    /// The model that the tests are runs of, if time does anything in it.
    pub timed: Option<Arc<Model>>,
    /// The time for the reply to a step.
    pub step_timeout: Duration,
    /// The time for the reply to a reset, which includes starting the program.
    pub reset_timeout: Duration,
    /// Whether the dialogue and the adapter's stderr are shown on stderr as they happen.
    pub verbose: bool,
    /// Ends the run when it is set.
    pub stop: Arc<AtomicBool>,
}

/// How a test ended. Steps count from 1, and 0 is the start.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// Every step gave the expected outputs.
    Pass,
    /// A step gave others.
    Fail {
        /// The step.
        step: usize,
        /// What the implementation sent.
        actual: Vec<Output>,
        /// The first thing that is wrong with it.
        miss: Miss,
    },
    /// The adapter did not keep to the protocol, so nothing is known about the implementation.
    Error {
        /// The step.
        step: usize,
        /// What went wrong.
        trouble: Trouble,
    },
}

/// The result of one test.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    /// How it ended.
    pub verdict: Verdict,
    /// Unless it passed, the end of what the adapter wrote to stderr meanwhile.
    pub stderr: String,
    /// How long it took.
    pub took: Duration,
    /// A shorter test that fails too, with its verdict.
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
    runner.finish();
    runner.outcomes
}

pub struct Runner<'a> {
    settings: &'a Settings,
    session: Option<Session<'a>>,
    outcomes: Vec<Outcome>,
    /// How many more times the adapter is started unless it answers.
    starts_left: usize,
}

impl<'a> Runner<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        Runner { settings, session: None, outcomes: Vec::new(), starts_left: 1 }
    }

    /// Runs a test; `None` if the user asked to stop.
    pub fn attempt(&mut self, test: &Test) -> Option<Verdict> {
        if let Some(stray) = self.session.as_mut().and_then(|session| session.stray(Duration::ZERO)) {
            self.retract(stray);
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
                // Kept with the session, in case the pass is retracted.
                session.last_stderr = session.peer.take_stderr();
                self.session = Some(session);
                String::new()
            }
        };
        Some((verdict, stderr))
    }

    fn start(&mut self) -> Result<Session<'a>, Trouble> {
        self.starts_left = self.starts_left.checked_sub(1).ok_or(Trouble::GivenUp)?;
        Session::open(self.settings)
    }

    /// Turns the latest verdict into an error, because of a line that came after its last reply.
    fn retract(&mut self, trouble: Trouble) {
        if let (Some(mut session), Some(outcome)) = (self.session.take(), self.outcomes.last_mut()) {
            outcome.verdict = Verdict::Error { step: session.step, trouble };
            outcome.stderr += &std::mem::take(&mut session.last_stderr);
            outcome.stderr += &session.end();
        }
    }

    /// Closes the adapter's stdin and hears it out: only then is it sure that no line was left over.
    pub fn finish(&mut self) {
        let Some(session) = &mut self.session else { return };
        session.link.hang_up();
        if let Some(stray) = session.stray(TIME_TO_EXIT) {
            return self.retract(stray);
        }
        if let Some(status) = session.peer.exit_status(TIME_TO_EXIT / 2).filter(|status| !status.success()) {
            session.peer.stop();
            output::warning(format_args!("after the last test, the adapter ended with {status}"));
            for line in session.peer.take_stderr().lines() {
                output::stderr(format_args!("  | {}\n", excerpt(line.as_bytes())));
            }
        }
    }
}
