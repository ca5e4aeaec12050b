//! One start of an adapter, or one connection to it.

use std::time::{Duration, Instant};

use faultweave_model::suite::{Action, Miss, Output, Test, Wrong};

use crate::aftermath::Aftermath;
use crate::link::{Link, Received};
use crate::peer::Peer;
use crate::settings::{Clock, Remark, Settings};
use crate::trouble::{Trouble, excerpt};
use crate::{protocol, real_time, virtual_time};

/// How often a wait looks up to see whether the adapter has died or the user wants to stop.
const POLL: Duration = Duration::from_millis(20);

/// How long an adapter has to end by itself once its stdout has closed, and a stream once its peer has ended or
/// was hung up on.
const TIME_TO_EXIT: Duration = Duration::from_secs(1);

/// How many lines after a test are judged before the next reset is sent.
const MAX_LEFT_OVER: usize = 10_000;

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
    /// The adapter did not keep to the protocol or ended badly, so nothing is known about the implementation.
    Error {
        /// The step.
        step: usize,
        /// What went wrong.
        trouble: Trouble,
    },
}

impl Verdict {
    /// The step in which the implementation has sent wrong outputs or [crashed](Trouble::is_crash), if it has.
    pub fn failed_step(&self) -> Option<usize> {
        match self {
            Verdict::Fail { step, .. } => Some(*step),
            Verdict::Error { step: step @ 1.., trouble } if trouble.is_crash() => Some(*step),
            _ => None,
        }
    }
}

/// Why a test does not come to its end.
pub enum Halt {
    /// The outputs are wrong. These are the ones that came in the step.
    Wrong(Box<Miss>, Vec<Output>),
    Trouble(Trouble),
    /// The user asked to stop.
    Stopped,
}

impl From<Trouble> for Halt {
    fn from(trouble: Trouble) -> Halt {
        Halt::Trouble(trouble)
    }
}

pub struct Session<'a> {
    pub settings: &'a Settings,
    // Declared before the peer, so that a dropped session closes stdin before it sends signals.
    pub link: Link,
    pub peer: Peer,
    pub has_answered: bool,
    /// The step of the latest request.
    pub step: usize,
    /// In a control run, the step that is left out, and its number.
    pub left_out: Option<(usize, Action)>,
    /// In real time, after a run that passed: what may still come.
    pub aftermath: Option<Aftermath<'a>>,
}

impl<'a> Session<'a> {
    pub fn open(settings: &'a Settings) -> Result<Self, Trouble> {
        let listener = settings.verbose.then(|| settings.listener.clone());
        let echo = move |text: &str| listener.iter().for_each(|listener| listener(Remark::Log(text)));
        let (peer, link) = Peer::open(&settings.endpoint, settings.reset_timeout, echo)?;
        Ok(Session { settings, link, peer, has_answered: false, step: 0, left_out: None, aftermath: None })
    }

    /// The verdict on a test; `None` if the user asked to stop.
    pub fn test(&mut self, test: &Test) -> Option<Verdict> {
        self.left_out = None;
        self.step = 0;
        let ending = match self.settings.clock {
            Clock::Virtual => virtual_time::lead(self, test),
            Clock::Real { slack } => real_time::lead(self, test, slack),
        };
        self.verdict(ending)
    }

    /// The verdict on the latest test, if it comes to this `ending`; `None` if the user asked to stop.
    pub fn verdict(&self, ending: Result<(), Halt>) -> Option<Verdict> {
        let step = self.left_out.as_ref().map_or(self.step, |(step, _)| *step);
        Some(match ending {
            Ok(()) => Verdict::Pass,
            Err(Halt::Wrong(miss, actual)) => {
                let miss = match &self.left_out {
                    Some((_, action)) => {
                        Miss { step: None, wrong: Wrong::Without(action.clone(), miss.wrong.into()) }
                    }
                    None => *miss,
                };
                Verdict::Fail { step, actual, miss }
            }
            Err(Halt::Trouble(trouble)) => Verdict::Error { step, trouble },
            Err(Halt::Stopped) => return None,
        })
    }

    pub fn tell(&mut self, request: String) {
        self.show("->", request.as_bytes());
        self.link.send(request);
    }

    /// Sends a request, and gives the outputs in the next line.
    pub fn ask(&mut self, request: String, timeout: Duration) -> Result<Vec<Output>, Halt> {
        self.tell(request);
        self.listen(timeout)?.ok_or(Trouble::Silent(timeout).into())
    }

    /// The outputs in the next line, if one comes within that time.
    pub fn listen(&mut self, patience: Duration) -> Result<Option<Vec<Output>>, Halt> {
        let (began, mut left, mut ended) = (Instant::now(), patience, None);
        while !(self.settings.interrupted)() {
            let trouble = match self.link.receive(if ended.is_some() { POLL } else { left.min(POLL) }) {
                Some(Received::Line(line)) => {
                    self.show("<-", &line);
                    let reply = protocol::outputs(&line);
                    self.has_answered |= matches!(reply, Ok(_) | Err(Trouble::Reported(_)));
                    return Ok(Some(reply?));
                }
                Some(Received::Overlong(line)) => Trouble::overlong(&line),
                Some(Received::Closed) => Trouble::Ended(self.peer.exit_status(TIME_TO_EXIT)),
                None if ended.is_some() => Trouble::Ended(ended),
                None => {
                    // Its children may hold stdout open after it. One more round reads its last words.
                    (ended, left) =
                        (self.peer.exit_status(Duration::ZERO), patience.saturating_sub(began.elapsed()));
                    if left.is_zero() && ended.is_none() {
                        return Ok(None);
                    }
                    continue;
                }
            };
            return Err(trouble.into());
        }
        Err(Halt::Stopped)
    }

    /// Judges a line that comes within that time although no request is open. Says whether one came.
    pub fn stray(&mut self, patience: Duration) -> Result<bool, Halt> {
        self.link.receive(patience).map_or(Ok(false), |received| self.judge_stray(received))
    }

    /// In virtual time no such line may come. In real time it may have what the spec, left running, would send.
    fn judge_stray(&mut self, received: Received) -> Result<bool, Halt> {
        let line = match received {
            Received::Line(line) => line,
            Received::Overlong(line) => return Err(Trouble::overlong(&line).into()),
            Received::Closed => return Ok(false),
        };
        self.show("<-", &line);
        let aftermath = self.aftermath.as_mut().ok_or_else(|| Trouble::Unasked(excerpt(&line)))?;
        let outputs = protocol::outputs(&line)?;
        aftermath.take(&outputs).map_err(|miss| Halt::Wrong(Box::new(miss), outputs))?;
        Ok(true)
    }

    /// Judges the lines that have come since the end of the latest run.
    pub fn hear_left_over(&mut self) -> Result<(), Halt> {
        for _ in 0..MAX_LEFT_OVER {
            if !self.stray(Duration::ZERO)? {
                break;
            }
        }
        Ok(())
    }

    /// Closes the adapter's stdin, and judges its last lines and how it ends.
    ///
    /// A process has the time of a step to end, since a sanitizer does its work then.
    pub fn hear_out(&mut self) -> Result<(), Halt> {
        self.link.hang_up();
        let (began, is_process) = (Instant::now(), matches!(self.peer, Peer::Process(_)));
        let patience = if is_process { self.settings.step_timeout.max(TIME_TO_EXIT) } else { TIME_TO_EXIT };
        let mut is_closed = false;
        loop {
            if (self.settings.interrupted)() {
                return Err(Halt::Stopped);
            }
            let status = self.peer.exit_status(if is_closed { POLL } else { Duration::ZERO });
            let mut has_come = false;
            match self.link.receive(POLL) {
                Some(Received::Closed) => is_closed = true,
                Some(line) => has_come = self.judge_stray(line)?,
                None => {}
            }
            // Its children may hold stdout open after it.
            let is_quiet = is_closed || !has_come && began.elapsed() >= TIME_TO_EXIT;
            if is_quiet && (status.is_some() || !is_process) || began.elapsed() >= patience {
                return match self.peer.exit_status(Duration::ZERO) {
                    Some(status) if !status.success() => Err(Trouble::FailedAtExit(status).into()),
                    None if is_process => {
                        self.settings.warn(&format!(
                            "the adapter was stopped, since it did not exit within {patience:?} of the end of its stdin; if it needs longer, raise --timeout"
                        ));
                        Ok(())
                    }
                    _ => Ok(()),
                };
            }
        }
    }

    fn show(&self, direction: &str, line: &[u8]) {
        if self.settings.verbose {
            self.settings.log(&format!("{direction} {}\n", excerpt(line)));
        }
    }

    /// Ends the adapter, and gives the last of its stderr.
    pub fn end(self) -> String {
        let Session { link, mut peer, .. } = self;
        drop(link);
        peer.stop();
        peer.take_stderr()
    }
}
