//! Each scenario is played.

use faultweave_model::Model;
use faultweave_model::suite::GoalKind;
use faultweave_search::Target;

use crate::goal::{Explanation, Goal};

pub fn goals(model: &mut Model) -> Vec<Goal> {
    let mut goals = Vec::new();
    for scenario in model.scenarios.clone() {
        let played = model.played(&scenario);
        let place = model.place(scenario.claim.span);
        let explanation = format!(
            "no run that injects only the faults it names meets its conditions one after the other ({place})"
        );
        let goal = Goal::new(
            GoalKind::Scenario.id(&scenario.claim.name),
            Target::Node(played),
            Explanation::Because(explanation),
        );
        goals.push(Goal { faults: Some(model.faults_named_by(&scenario)), ..goal });
    }
    goals
}
