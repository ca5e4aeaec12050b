//! The ways in which an adapter can keep a test from having a verdict.

use std::fmt;
use std::process::ExitStatus;
use std::time::Duration;

use faultweave_rig::MAX_LINE_BYTES;

/// How many characters of an adapter's line a message quotes.
const EXCERPT_CHARS: usize = 200;

/// Why a test ended in `error`. Text from the adapter is already cut short and safe to print.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trouble {
    /// The command could not be started.
    CannotStart {
        /// The program.
        program: String,
        /// What the system said.
        reason: String,
    },
    /// No connection could be made.
    CannotConnect {
        /// The host and port.
        address: String,
        /// What the system said.
        reason: String,
    },
    /// In real time, a step was sent this much too late.
    Behind(Duration),
    /// It ended, or without a status, closed its stdout or its connection.
    Ended(Option<ExitStatus>),
    /// It aborted, or exited with a failure, when it had answered every request.
    FailedAtExit(ExitStatus),
    /// No whole line came in that time.
    Silent(Duration),
    /// A line that is no reply.
    Nonsense {
        /// The line.
        line: String,
        /// What is wrong with it, to follow "a line that".
        problem: String,
    },
    /// A line that nobody asked for, so that earlier replies may have been out of step.
    Unasked(String),
    /// It replied `{"error": ..}`.
    Reported(String),
    /// The test was not tried, because the adapter does not answer.
    GivenUp,
}

impl Trouble {
    pub(super) fn overlong(line: &[u8]) -> Trouble {
        Trouble::Nonsense {
            line: excerpt(line),
            problem: format!("is longer than {} MiB", MAX_LINE_BYTES >> 20),
        }
    }

    /// Whether a request has made the adapter end, hang or report an error. All replies before that stand.
    pub fn is_crash(&self) -> bool {
        matches!(self, Trouble::Ended(_) | Trouble::Silent(_) | Trouble::Reported(_))
    }

    /// What to try, for trouble at the start of a test or in a later step.
    pub fn hint(&self, at_start: bool) -> Option<&'static str> {
        Some(match self {
            Trouble::CannotStart { .. } => {
                "no shell reads the command: give the program and each argument as a word of its own after `--`"
            }
            Trouble::CannotConnect { .. } => "the rig must be listening there before the run begins",
            Trouble::Behind(_) => {
                "the delays of several steps have added up while a timer ran; give the spec a longer tick, or raise --slack"
            }
            Trouble::Silent(_) if at_start => {
                "end each reply with a newline and flush stdout; if starting takes longer, raise --reset-timeout"
            }
            Trouble::Silent(_) => {
                "every request needs a reply, even one with no outputs; if a step takes longer, raise --timeout"
            }
            Trouble::Nonsense { .. } => {
                "a reply is one line such as {\"outputs\": []}; anything else, such as logging, belongs on stderr"
            }
            Trouble::Unasked(_) => {
                "each request gets exactly one line, which holds all of the step's outputs"
            }
            Trouble::FailedAtExit(_) => {
                "the cause may lie in any test that this adapter ran; --filter runs one of them alone"
            }
            Trouble::Ended(_) | Trouble::Reported(_) | Trouble::GivenUp => return None,
        })
    }
}

impl fmt::Display for Trouble {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Trouble::CannotStart { program, reason } => write!(f, "cannot start `{program}`: {reason}"),
            Trouble::CannotConnect { address, reason } => write!(f, "cannot connect to {address}: {reason}"),
            Trouble::Behind(lag) => write!(f, "the test fell {lag:?} behind its schedule"),
            Trouble::Ended(Some(status)) => write!(f, "the adapter ended without a reply ({status})"),
            Trouble::Ended(None) => write!(f, "the adapter closed its stream without a reply"),
            Trouble::FailedAtExit(status) => write!(f, "the adapter failed after its last reply ({status})"),
            Trouble::Silent(waited) => write!(f, "the adapter did not reply within {waited:?}"),
            Trouble::Nonsense { line, problem } => {
                write!(f, "the adapter wrote a line that {problem}: {line}")
            }
            Trouble::Unasked(line) => write!(f, "the adapter wrote more lines than it got requests: {line}"),
            Trouble::Reported(message) => write!(f, "the adapter reported an error: {message}"),
            Trouble::GivenUp => write!(f, "not tried, because the adapter does not answer"),
        }
    }
}

/// The start of a line from the adapter, with control characters escaped so that it stays text.
pub fn excerpt(line: &[u8]) -> String {
    let text = String::from_utf8_lossy(line.trim_ascii_end());
    let mut shown = String::new();
    for (position, character) in text.chars().enumerate() {
        match character {
            _ if position == EXCERPT_CHARS => return shown + "...",
            _ if character.is_control() && character != '\t' => shown.extend(character.escape_default()),
            _ => shown.push(character),
        }
    }
    shown
}
