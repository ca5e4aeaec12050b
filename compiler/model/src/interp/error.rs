//! Why a step may not settle.

use crate::ir::Span;

/// Why a move leads to no configuration.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stop {
    /// The move cannot be made here.
    #[error("the move is not possible there")]
    Impossible,
    /// The choices given are too few, too many, or not among the options.
    #[error("the choices do not fit what `choose` asks")]
    BadChoice,
    /// A run-time error of the model.
    #[error(transparent)]
    Error(Box<RunError>),
    /// The step needs more than [`faultweave_limits::MAX_STEP_WORK`] or its share of memory. This says nothing
    /// about the model.
    #[error("{}", faultweave_limits::Doubt::TooMuchWork)]
    TooMuchWork,
}

/// A run-time error, and the place that caused it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{kind}")]
pub struct RunError {
    /// What went wrong.
    pub kind: RunErrorKind,
    /// The expression, statement or transition.
    pub span: Span,
}

/// The run-time errors.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
pub enum RunErrorKind {
    #[error("{value} is outside the type of {receiver}, {lo}..{hi}")]
    OutOfRange { value: i64, receiver: String, lo: i64, hi: i64 },
    #[error("division by zero")]
    DivisionByZero,
    #[error("the result does not fit in 64 bits")]
    Overflow,
    #[error("a shift is by 0 to 62 bits, not by {0}")]
    Shift(i64),
    #[error("the index {index} is outside {lo}..{hi}")]
    OutOfBounds { index: i64, lo: i64, hi: i64 },
    #[error("`choose` has nothing to pick from {lo}..{hi}")]
    NothingToChoose { lo: i64, hi: i64 },
    #[error("the channel `{channel}` is full")]
    ChannelFull { channel: String },
    #[error("livelock: the step does not settle within {} transitions", super::MAX_TRANSITIONS)]
    TooManyTransitions,
    #[error("livelock: with these choices the step comes back to where it was, and can do so for ever")]
    Loop,
}

impl RunErrorKind {
    /// This error, at `span`.
    pub(super) fn at(self, span: Span) -> Stop {
        Stop::Error(RunError { kind: self, span }.into())
    }
}
