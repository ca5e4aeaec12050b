//! Each hazard is reached by each of its causes.

use faultweave_model::Model;
use faultweave_model::suite::{GoalKind, Status};
use faultweave_search::{CausesQuery, Limits, Prover, Scope, Target};

use crate::goal::{Explanation, Goal};

pub fn goals(model: &Model, max_faults: Option<u32>, limits: &Limits) -> Vec<Goal> {
    let targets =
        Vec::from_iter(model.all_hazards().map(|(_, node)| Target::Node(node)).chain([Target::Error]));
    let query = |target| CausesQuery { target, given: Vec::new(), max_size: max_faults };
    let queries = Vec::from_iter((0..targets.len()).map(query));
    let all = Prover::new(model, targets, Scope::all(model), limits).causes(&queries, None, &mut |_, _| {});
    let mut goals = Vec::new();
    for ((claim, node), mut causes) in model.all_hazards().zip(all) {
        let goal = |set: &str| {
            let explanation = Explanation::Because("no run reaches the hazard with these faults".into());
            Goal::new(
                GoalKind::Cause.id(format_args!("{}:{set}", claim.name)),
                Target::Node(node),
                explanation,
            )
        };
        causes.sort(model);
        let is_certain = causes.found.iter().any(|cause| cause.faults.is_empty());
        for cause in causes.found {
            goals.push(Goal {
                faults: Some(cause.faults.clone()),
                ..goal(&model.fault_names(&cause.faults).join("+"))
            });
        }
        let further = match (causes.unknown, max_faults) {
            (Some(unknown), _) => (Status::Unknown, format!("there may be further causes: {unknown}")),
            (None, Some(most)) if !is_certain && (most as usize) < model.faults.len() => {
                (Status::Excluded, format!("there may be causes of more faults than --max-faults {most}"))
            }
            _ => continue,
        };
        goals.push(Goal::settled(goal("?").id, further.0, further.1));
    }
    goals
}
