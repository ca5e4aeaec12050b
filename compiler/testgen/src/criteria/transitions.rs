//! Each transition of the machines and faults is taken.

use faultweave_model::ir::{Model, TransitionId};
use faultweave_search::Target;

use crate::goal::{Excuse, Goal};

pub fn goals(model: &Model) -> Vec<Goal> {
    let goal = |(id, copies): (&str, Vec<TransitionId>)| Goal {
        home: model.transitions[copies[0]].source.filter(|_| copies.len() == 1),
        ..Goal::new(format!("transition:{id}"), Target::Took(copies.clone()), Excuse::Transition(copies[0]))
    };
    model.transitions_by_id().into_iter().map(goal).collect()
}
