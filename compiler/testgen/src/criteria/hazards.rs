//! Each hazard and the top of each tree is reached.

use faultweave_model::ir::{Claim, Model, NodeId};
use faultweave_model::suite::GoalKind;
use faultweave_search::Target;

use crate::goal::{Explanation, Goal};

pub fn goals(model: &Model) -> Vec<Goal> {
    let goal = |(claim, node): (&Claim, NodeId)| {
        let explanation = format!(
            "no run reaches it, whichever faults are injected; if it should be possible, a fault is missing, the condition at {} is too narrow, or a run-time error ends the run first (`faultweave verify` shows those)",
            model.place(claim.span)
        );
        Goal::new(GoalKind::Hazard.id(&claim.name), Target::Node(node), Explanation::Because(explanation))
    };
    model.all_hazards().map(goal).collect()
}
