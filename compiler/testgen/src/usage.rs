//! Statistical testing: random uses of the system, drawn by the weights of its inputs.

use faultweave_model::Model;
use faultweave_model::interp::{Interpreter, Move, Trace};
use faultweave_model::suite::{Goal, GoalKind, Run, Shard, Status, Suite, Test};
use faultweave_search::Limits;

use crate::memory::STEP_BYTES;
use crate::random::RandomMoves;

/// How sure [`reliability`] is.
pub const CONFIDENCE: f64 = 0.95;

/// Which uses to draw.
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    /// The seed.
    pub seed: u64,
    /// How many uses.
    pub tests: u32,
    /// How many moves make one use, a wait counting once for each tick.
    pub moves: u32,
}

impl Default for Usage {
    fn default() -> Usage {
        Usage { seed: 0, tests: 300, moves: 50 }
    }
}

/// The least probability that a further use succeeds, at [`CONFIDENCE`], once `passed` independent uses have and none failed.
pub fn reliability(passed: usize) -> f64 {
    (1.0 - CONFIDENCE).powf(1.0 / passed as f64)
}

/// Adds the uses to `suite`. One ends early before a step that would end in a run-time error.
pub(crate) fn extend(suite: &mut Suite, model: &Model, usage: Usage, shard: Shard, limits: &Limits) {
    let interp = Interpreter::new(model);
    let mut random = RandomMoves::new(&interp, &[], usage.seed);
    let mut drawn = 0usize;
    for number in 1..=usage.tests {
        let id = GoalKind::Usage.id(number);
        let (mut trace, mut step) =
            (Trace::default(), Some((Move::Start, random.make(&interp, &interp.blank(), &Move::Start))));
        while let Some((action, outcome)) = step.filter(|_| trace.steps.len() <= usage.moves as usize) {
            drawn += 1;
            if let Err(doubt) = limits.check().and(limits.allow(drawn.saturating_mul(STEP_BYTES))) {
                let reason = format!("{doubt} before this use and those after it");
                return suite.goals.push(Goal::missed(id, Status::Unknown, reason));
            }
            let Ok(config) = &outcome.end else { break };
            step = random.roll(&interp, config);
            trace.steps.push((action, outcome.choices()));
        }
        if !shard.has_name(&id) {
            continue;
        }
        if trace.steps.is_empty() {
            suite.goals.push(Goal::missed(id, Status::Unknown, "its start ends in a run-time error"));
            continue;
        }
        suite.tests.push(Test {
            covers: vec![id.clone()],
            run: Run::record(&interp, &trace),
            ..Test::default()
        });
        suite.goals.push(Goal::covered(id));
    }
}
