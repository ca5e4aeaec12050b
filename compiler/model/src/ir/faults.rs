//! Faults and their effects.

use serde::Serialize;

use super::*;

/// How likely a fault or a tree event is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Figure {
    /// A probability.
    Probability(f64),
    /// A constant rate, per hour.
    Rate(f64),
    /// A constant rate per hour, and the milliseconds between the proof tests that find the fault.
    Tested(f64, u64),
}

impl Figure {
    /// The rate per hour, if it has one.
    pub fn rate(self) -> Option<f64> {
        match self {
            Figure::Probability(_) => None,
            Figure::Rate(rate) | Figure::Tested(rate, _) => Some(rate),
        }
    }
}

/// A `common` declaration: faults that a common cause can bring about all at once. It changes only figures.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Group {
    /// Its name.
    pub name: String,
    /// Its title.
    pub title: Option<String>,
    /// The share of each member's figure that is due to the common cause.
    pub beta: f64,
    /// The faults, which are in no other group.
    pub members: Vec<FaultId>,
    /// Its name in the source.
    pub span: Span,
}

/// One fault instance.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Fault {
    /// Its name: `stuck`, `flat[1]`, `flat[Left]`, or `Tree.event` for a tree's event.
    pub name: String,
    /// Its title.
    pub title: Option<String>,
    /// Whether it can be cleared.
    pub transient: bool,
    /// Whether it stands for an external or unbound tree event; such a fault is transient and has no effects.
    pub external: bool,
    /// Its `while`.
    pub possible: Option<Expr>,
    /// Its effects, in the order written; one that names a whole array is here once for each instance.
    pub effects: Vec<Effect>,
    /// The figure that it states.
    pub figure: Option<Figure>,
    /// Its name in the source.
    pub span: Span,
}

/// One effect of a fault.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Effect {
    /// What it does.
    pub kind: EffectKind,
    /// The whole effect.
    pub span: Span,
}

/// What a fault can do.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum EffectKind {
    /// `override`.
    Override(SignalId, Expr),
    /// `hold`.
    Hold(SignalId),
    /// `drop`, `corrupt`, `duplicate` or `delay`.
    Tamper(EventId, Tamper),
    /// `block`.
    Block(TransitionId),
    /// `freeze`.
    Freeze(MachineId),
    /// One transition of an `in` block.
    Extra(TransitionId),
    /// `send`, of a message.
    Send(EventId, Vec<Expr>),
    /// One fault of a `triggers` list. No fault triggers itself, directly or not.
    Triggers(FaultId),
}

/// What a fault does to an event as it is sent. Expressions see its arguments as the first locals.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Tamper {
    /// It is lost, if the condition holds or there is none.
    Drop(Option<Expr>),
    /// Its arguments are replaced.
    Corrupt(Vec<Expr>),
    /// It arrives twice.
    Duplicate,
    /// The message arrives later.
    Delay(Duration),
}
