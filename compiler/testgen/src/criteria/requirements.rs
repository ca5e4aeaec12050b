//! Each transition that traces to a requirement is taken.

use faultweave_model::Model;
use faultweave_model::suite::{GoalKind, Status};

use crate::goal::Goal;

pub fn goals(model: &Model) -> Vec<Goal> {
    let (transitions, mut goals) = (model.transitions_by_id(), Vec::new());
    for (id, requirement) in model.requirements.iter_enumerated() {
        let mut tracing = transitions
            .iter()
            .filter(|(_, copies)| model.transitions[copies[0]].traces.contains(&id))
            .peekable();
        if tracing.peek().is_none() {
            let reason = format!("no transition traces to it ({})", model.place(requirement.span));
            goals.push(Goal::settled(GoalKind::Requirement.id(&requirement.name), Status::Excluded, reason));
        }
        goals.extend(tracing.map(|(name, copies)| {
            Goal::taking(
                model,
                GoalKind::Requirement.id(format_args!("{}:{name}", requirement.name)),
                copies.clone(),
            )
        }));
    }
    goals
}
