//! Goals: what a criterion asks for.

use faultweave_model::ir::{FaultId, StateId, TransitionId};
use faultweave_search::Target;

/// Something that a test should do.
#[derive(Clone, Debug)]
pub struct Goal {
    /// Its id in the suite.
    pub id: String,
    /// The step that does it.
    pub target: Target,
    /// The only faults that a test of it may inject; otherwise it gets as few as it needs.
    pub faults: Option<Vec<FaultId>>,
    /// The state that it must be done in, if there is one. A test does such goals before it leaves them behind.
    pub home: Option<StateId>,
    /// What to say if no run can do it.
    pub excuse: Excuse,
    /// Why the criterion itself could not make this goal precise, if it could not. It is then unknown.
    pub unknown: Option<String>,
}

/// How to explain that a goal is infeasible.
#[derive(Clone, Debug)]
pub enum Excuse {
    /// In these words.
    Because(String),
    /// By finding out what keeps this transition from being taken.
    Transition(TransitionId),
}

impl Goal {
    /// A goal that may use any faults and has no home.
    pub fn new(id: String, target: Target, excuse: Excuse) -> Goal {
        Goal { id, target, faults: None, home: None, excuse, unknown: None }
    }
}
