//! Goals: what a criterion asks for.

use faultweave_model::ir::{FaultId, Gate, Model, Sequence, StateId, TransitionId};
use faultweave_model::suite::{GoalId, Status};
use faultweave_search::Target;
use indexmap::IndexMap;

/// Something that a test should do.
#[derive(Clone, Debug)]
pub struct Goal {
    /// Its id in the suite.
    pub id: GoalId,
    /// The step that does it.
    pub target: Target,
    /// The only faults that a test of it may inject; otherwise it gets as few as it needs.
    pub faults: Option<Vec<FaultId>>,
    /// The state that it must be done in, if there is one. A test does such goals before it leaves them behind.
    pub required_state: Option<StateId>,
    /// What to say if no run can do it.
    pub explanation: Explanation,
    /// Its status and the reason, if the criterion has settled it and there is nothing to search for.
    pub settled: Option<(Status, String)>,
}

/// How to explain that a goal is infeasible.
#[derive(Clone, Debug)]
pub enum Explanation {
    /// In these words.
    Because(String),
    /// By finding out what keeps this transition from being taken.
    Transition(TransitionId),
    /// It is not, but unknown: the target may lack some of the steps that meet the goal, for this reason.
    Unsure(&'static str),
}

impl Goal {
    /// A goal that may use any faults and needs no particular state.
    pub fn new(id: GoalId, target: Target, explanation: Explanation) -> Goal {
        Goal { id, target, faults: None, required_state: None, explanation, settled: None }
    }

    /// A goal that is infeasible, if it is, for the given reason.
    pub fn unless(id: GoalId, target: Target, explanation: &str) -> Goal {
        Goal::new(id, target, Explanation::Because(explanation.into()))
    }

    /// The goal of taking one of `copies`, which are one transition as the user wrote it.
    pub fn taking(model: &Model, id: GoalId, copies: Vec<TransitionId>) -> Goal {
        let (required_state, explanation) = (
            model.transitions[copies[0]].source.filter(|_| copies.len() == 1),
            Explanation::Transition(copies[0]),
        );
        Goal { required_state, ..Goal::new(id, Target::Took(copies), explanation) }
    }

    /// The goal of going through `sequence`, which is added to the model.
    pub fn following(model: &mut Model, id: GoalId, sequence: Sequence, explanation: &str) -> Goal {
        Goal::unless(id, Target::Node(model.observe(Gate::Sequence(sequence))), explanation)
    }

    /// A goal that is not searched for.
    pub fn settled(id: GoalId, status: Status, reason: String) -> Goal {
        Goal { settled: Some((status, reason)), ..Goal::unless(id, Target::Took(Vec::new()), "") }
    }
}

/// Splits `which` of the goals into those that are searched for together.
///
/// Observers that remember the past multiply the states, so goals share a search only if they share those.
pub fn groups(model: &Model, goals: &[Goal], which: &[usize]) -> Vec<Vec<usize>> {
    let mut groups = IndexMap::<_, Vec<usize>>::new();
    for &goal in which {
        groups.entry(goals[goal].target.memory(model)).or_default().push(goal);
    }
    groups.into_values().collect()
}
