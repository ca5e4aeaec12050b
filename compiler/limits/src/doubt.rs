//! The reasons for the lack of an answer.

use std::fmt;

use crate::{MAX_STEP_BYTES, MAX_STEP_WORK};

/// Why a search or an analysis ended without an answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// The time limit.
    Time,
    /// The memory limit.
    Memory,
    /// The caller asked it to stop.
    Interrupted,
    /// The query's budget.
    Budget,
    /// Every engine has done what it can.
    GaveUp,
    /// Another target was reached first.
    Preempted,
    /// A state has too many steps out of it to try them all.
    TooWide,
    /// One step is too much work for the interpreter.
    TooMuchWork,
    /// A run exists, but is too long to write out.
    TooLong,
    /// There are more than so many of these things.
    TooMany(usize, &'static str),
    /// It is proved for runs with so many faults, and claimed for so many more.
    FewerFaults(u32, usize),
    /// This run-time error, or another, ends some of the runs that the answer depends on.
    Masked(String),
    /// Such errors were not ruled out, for this reason.
    MaybeMasked(String),
    /// An engine's run did not replay on the interpreter. That is a fault of the tool.
    Disagreement,
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Doubt::Time => write!(f, "the time limit was reached"),
            Doubt::Memory => write!(f, "the memory limit was reached"),
            Doubt::Interrupted => write!(f, "the search was interrupted"),
            Doubt::Budget => write!(f, "the work set aside for it was used up"),
            Doubt::GaveUp => write!(f, "no engine could settle it"),
            Doubt::Preempted => write!(f, "the search stopped at the first finding"),
            Doubt::TooWide => write!(f, "a step has too many arguments or choices to try them all"),
            Doubt::TooMuchWork => {
                write!(
                    f,
                    "one step needs more than {MAX_STEP_WORK} operations or {} MB",
                    MAX_STEP_BYTES >> 20
                )
            }
            Doubt::TooMany(most, things) => write!(f, "there are more than {most} {things}"),
            Doubt::FewerFaults(most, claimed) => {
                write!(f, "it `tolerates {claimed}`, and is proved only within --max-faults {most}")
            }
            Doubt::Masked(error) => {
                write!(f, "a run-time error may hide the answer, so mend that first: {error}")
            }
            Doubt::MaybeMasked(why) => {
                write!(f, "run-time errors, which may hide the answer, were not ruled out: {why}")
            }
            Doubt::TooLong => write!(
                f,
                "a run seems to exist, but waits too many ticks to be confirmed; a longer `tick` would help"
            ),
            Doubt::Disagreement => write!(
                f,
                "a run that was found did not replay, which is a fault in Faultweave; please report it"
            ),
        }
    }
}
