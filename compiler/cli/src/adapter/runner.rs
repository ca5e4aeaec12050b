//! Leads an adapter through tests, and compares its outputs with the expected ones.

use std::ffi::OsString;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use faultweave_model::suite::{Output, Test};

use super::link::{Link, Received};
use super::process::Process;
use super::protocol;
use super::trouble::{Trouble, excerpt};
use crate::output;

/// How often a wait looks up to see whether the adapter has died or the user wants to stop.
const POLL: Duration = Duration::from_millis(20);

/// How long an adapter has to end by itself once its stdin or stdout has closed.
const TIME_TO_EXIT: Duration = Duration::from_secs(1);

/// How long to listen after a wrong reply. A further line shows that the replies are out of step,
/// which is the adapter's fault and not the implementation's.
const TIME_FOR_STRAYS: Duration = Duration::from_millis(5);

/// How many restarts in a row may bring no answer, from an adapter that has answered before.
const MUTE_RESTARTS: usize = 3;

/// How to start an adapter, and how long to wait for it.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The program and its arguments.
    pub command: Vec<OsString>,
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
}

/// The user asked to stop.
struct Stopped;

/// Runs the tests in order, calling `progress` with the number done before each.
///
/// There is one outcome for each test, or fewer if the run was stopped. No process outlives the call.
pub fn run(tests: &[Test], settings: &Settings, mut progress: impl FnMut(usize)) -> Vec<Outcome> {
    let mut runner = Runner { settings, session: None, outcomes: Vec::new(), starts_left: 1 };
    for test in tests {
        progress(runner.outcomes.len());
        if runner.test(test).is_err() {
            return runner.outcomes;
        }
    }
    runner.finish();
    runner.outcomes
}

struct Runner<'a> {
    settings: &'a Settings,
    session: Option<Session<'a>>,
    outcomes: Vec<Outcome>,
    /// How many more times the adapter is started unless it answers.
    starts_left: usize,
}

impl<'a> Runner<'a> {
    fn test(&mut self, test: &Test) -> Result<(), Stopped> {
        if let Some(stray) = self.session.as_ref().and_then(|session| session.stray(Duration::ZERO)) {
            self.retract(stray);
        }
        let mut session = match self.session.take().map_or_else(|| self.start(), Ok) {
            Ok(session) => session,
            Err(trouble) => {
                self.outcomes
                    .push(Outcome { verdict: Verdict::Error { step: 0, trouble }, stderr: String::new() });
                return Ok(());
            }
        };
        let verdict = session.test(test)?;
        if session.has_answered {
            self.starts_left = MUTE_RESTARTS;
        }
        let stderr = match verdict {
            Verdict::Error { .. } => session.end(),
            Verdict::Fail { .. } => self.session.insert(session).process.take_stderr(),
            Verdict::Pass => {
                // Kept with the session, in case the pass is retracted.
                session.last_stderr = session.process.take_stderr();
                self.session = Some(session);
                String::new()
            }
        };
        self.outcomes.push(Outcome { verdict, stderr });
        Ok(())
    }

    fn start(&mut self) -> Result<Session<'a>, Trouble> {
        self.starts_left = self.starts_left.checked_sub(1).ok_or(Trouble::GivenUp)?;
        let settings = self.settings;
        let (process, link) = Process::start(&settings.command, settings.verbose).map_err(|error| {
            let program = settings.command.first().map(|program| excerpt(program.as_encoded_bytes()));
            Trouble::CannotStart { program: program.unwrap_or_default(), reason: error.to_string() }
        })?;
        Ok(Session { settings, link, process, has_answered: false, step: 0, last_stderr: String::new() })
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
    fn finish(&mut self) {
        let Some(session) = &mut self.session else { return };
        session.link.hang_up();
        if let Some(stray) = session.stray(TIME_TO_EXIT) {
            return self.retract(stray);
        }
        if let Some(status) = session.process.exit_status(TIME_TO_EXIT / 2).filter(|status| !status.success())
        {
            session.process.stop();
            output::warning(format_args!("after the last test, the adapter ended with {status}"));
            for line in session.process.take_stderr().lines() {
                output::stderr(format_args!("  | {}\n", excerpt(line.as_bytes())));
            }
        }
    }
}

/// One start of the adapter.
struct Session<'a> {
    settings: &'a Settings,
    // Declared before the process, so that a dropped session closes stdin before it sends signals.
    link: Link,
    process: Process,
    has_answered: bool,
    /// The step of the latest request.
    step: usize,
    last_stderr: String,
}

impl Session<'_> {
    fn test(&mut self, test: &Test) -> Result<Verdict, Stopped> {
        self.last_stderr.clear();
        let start = (protocol::reset(test), &test.run.start, self.settings.reset_timeout);
        let timeout = self.settings.step_timeout;
        let steps = test.run.steps.iter().map(|step| (protocol::step(step), &step.response, timeout));
        for (step, (request, expected, timeout)) in std::iter::once(start).chain(steps).enumerate() {
            self.step = step;
            let actual = match self.ask(request, timeout)? {
                Ok(actual) => actual,
                Err(trouble) => return Ok(Verdict::Error { step, trouble }),
            };
            self.has_answered = true;
            let is_right = actual == expected.outputs;
            if let Some(trouble) = self.stray(if is_right { Duration::ZERO } else { TIME_FOR_STRAYS }) {
                return Ok(Verdict::Error { step, trouble });
            }
            if !is_right {
                return Ok(Verdict::Fail { step, actual });
            }
        }
        Ok(Verdict::Pass)
    }

    fn ask(&mut self, request: String, timeout: Duration) -> Result<Result<Vec<Output>, Trouble>, Stopped> {
        self.show("->", request.as_bytes());
        self.link.send(request);
        let asked = Instant::now();
        let mut ended = None;
        while !self.settings.stop.load(Ordering::Relaxed) {
            return Ok(match self.link.receive(POLL) {
                Some(Received::Line(line)) => {
                    self.show("<-", &line);
                    let reply = protocol::outputs(&line);
                    self.has_answered |= matches!(reply, Err(Trouble::Reported(_)));
                    reply
                }
                Some(Received::Overlong(line)) => Err(Trouble::overlong(&line)),
                Some(Received::Closed) => Err(Trouble::Ended(self.process.exit_status(TIME_TO_EXIT))),
                None if ended.is_some() => Err(Trouble::Ended(ended)),
                None if asked.elapsed() >= timeout => Err(Trouble::Silent(timeout)),
                None => {
                    // Its children may hold stdout open after it. One more round reads its last words.
                    ended = self.process.exit_status(Duration::ZERO);
                    continue;
                }
            });
        }
        Err(Stopped)
    }

    /// A line that comes within that time although no request is open.
    fn stray(&self, patience: Duration) -> Option<Trouble> {
        match self.link.receive(patience)? {
            Received::Line(line) | Received::Overlong(line) => {
                self.show("<-", &line);
                Some(Trouble::Unasked(excerpt(&line)))
            }
            Received::Closed => None,
        }
    }

    fn show(&self, direction: &str, line: &[u8]) {
        if self.settings.verbose {
            output::stderr(format_args!("{direction} {}\n", excerpt(line)));
        }
    }

    /// Ends the adapter, and gives the last of its stderr.
    fn end(self) -> String {
        let Session { link, mut process, .. } = self;
        drop(link);
        process.stop();
        process.take_stderr()
    }
}
