//! What checks and warnings are called. Each displays as the id that users see.

use std::fmt;

/// Which check is meant. A name is that of the declaration which states it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CheckId {
    /// An invariant is always true.
    Invariant(String),
    /// A hazard or tree is not reached without faults.
    Hazard(String),
    /// It is not reached with as few faults as it tolerates.
    Tolerates(String),
    /// A tree foresees every way to the hazard that it explains.
    Explains(String),
    /// A response comes in time.
    Response(String),
    /// A temporal property is true.
    Property(String),
    /// Some run plays a scenario.
    Scenario(String),
    /// A failure leads to its safe state in time.
    Safe(String),
    /// No run comes to a halt outside final states.
    Deadlock,
    /// No run ends in a run-time error.
    Errors,
    /// This machine never gets stuck.
    Stuck(String),
    /// The system can always get back to its start.
    Reversible,
    /// No event reaches a state that says nothing of it.
    Unspecified,
}

impl CheckId {
    /// Where its kind stands in a report.
    pub(super) fn rank(&self) -> u8 {
        match self {
            CheckId::Invariant(_) => 0,
            CheckId::Hazard(_) => 1,
            CheckId::Tolerates(_) => 2,
            CheckId::Explains(_) => 3,
            CheckId::Response(_) => 4,
            CheckId::Property(_) => 5,
            CheckId::Scenario(_) => 6,
            CheckId::Safe(_) => 7,
            CheckId::Deadlock => 8,
            CheckId::Errors => 9,
            CheckId::Stuck(_) | CheckId::Reversible | CheckId::Unspecified => 10,
        }
    }
}

impl fmt::Display for CheckId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            CheckId::Invariant(name) => write!(f, "invariant:{name}"),
            CheckId::Hazard(name) => write!(f, "hazard:{name}"),
            CheckId::Tolerates(name) => write!(f, "tolerates:{name}"),
            CheckId::Explains(name) => write!(f, "explains:{name}"),
            CheckId::Response(name) => write!(f, "response:{name}"),
            CheckId::Property(name) => write!(f, "property:{name}"),
            CheckId::Scenario(name) => write!(f, "scenario:{name}"),
            CheckId::Safe(name) => write!(f, "safe:{name}"),
            CheckId::Stuck(name) => write!(f, "stuck:{name}"),
            CheckId::Deadlock => f.write_str("deadlock"),
            CheckId::Errors => f.write_str("errors"),
            CheckId::Reversible => f.write_str("reversible"),
            CheckId::Unspecified => f.write_str("unspecified"),
        }
    }
}

/// Which warning is meant.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WarningId {
    /// No run enters this state.
    UnreachedState(String),
    /// No run takes this transition.
    UnreachedTransition(String),
    /// The premise of this claim is never true.
    Vacuous(String),
    /// This fault can never be injected.
    NotInjectable(String),
    /// This machine can be stuck for ever while others move.
    Stuck(String),
}

impl fmt::Display for WarningId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            WarningId::UnreachedState(name) => write!(f, "unreached:state:{name}"),
            WarningId::UnreachedTransition(name) => write!(f, "unreached:transition:{name}"),
            WarningId::Vacuous(name) => write!(f, "vacuous:{name}"),
            WarningId::NotInjectable(name) => write!(f, "not-injectable:{name}"),
            WarningId::Stuck(name) => write!(f, "stuck:{name}"),
        }
    }
}
