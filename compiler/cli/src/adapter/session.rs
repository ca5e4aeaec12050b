//! One start of an adapter, or one connection to it.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use faultweave_model::suite::{Miss, Output, Test};

use super::link::{Link, Received};
use super::peer::Peer;
use super::trouble::{Trouble, excerpt};
use super::{Clock, Settings, Verdict, protocol, real_time, virtual_time};
use crate::output;

/// How often a wait looks up to see whether the adapter has died or the user wants to stop.
const POLL: Duration = Duration::from_millis(20);

/// How long an adapter has to end by itself once its stdin or stdout has closed.
pub const TIME_TO_EXIT: Duration = Duration::from_secs(1);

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
    pub last_stderr: String,
}

impl<'a> Session<'a> {
    pub fn open(settings: &'a Settings) -> Result<Self, Trouble> {
        let (peer, link) = Peer::open(&settings.endpoint, settings.reset_timeout, settings.verbose)?;
        Ok(Session { settings, link, peer, has_answered: false, step: 0, last_stderr: String::new() })
    }

    /// The verdict on a test; `None` if the user asked to stop.
    pub fn test(&mut self, test: &Test) -> Option<Verdict> {
        self.last_stderr.clear();
        self.step = 0;
        let ending = match self.settings.clock {
            Clock::Virtual => virtual_time::lead(self, test),
            Clock::Real { slack } => real_time::lead(self, test, slack),
        };
        match ending {
            Ok(()) => Some(Verdict::Pass),
            Err(Halt::Wrong(miss, actual)) => Some(Verdict::Fail { step: self.step, actual, miss: *miss }),
            Err(Halt::Trouble(trouble)) => Some(Verdict::Error { step: self.step, trouble }),
            Err(Halt::Stopped) => None,
        }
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
        while !self.settings.stop.load(Ordering::Relaxed) {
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

    /// A line that comes within that time although no request is open. In real time any line may.
    pub fn stray(&mut self, patience: Duration) -> Option<Trouble> {
        match self.link.receive(patience)? {
            Received::Line(line) | Received::Overlong(line) => {
                self.show("<-", &line);
                (self.settings.clock == Clock::Virtual).then(|| Trouble::Unasked(excerpt(&line)))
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
    pub fn end(self) -> String {
        let Session { link, mut peer, .. } = self;
        drop(link);
        peer.stop();
        peer.take_stderr()
    }
}
