//! Each transition of the machines and faults is taken.

use faultweave_model::Model;
use faultweave_model::suite::GoalKind;

use crate::goal::Goal;

pub fn goals(model: &Model) -> Vec<Goal> {
    model
        .transitions_by_id()
        .into_iter()
        .map(|(id, copies)| Goal::taking(model, GoalKind::Transition.id(id), copies))
        .collect()
}
