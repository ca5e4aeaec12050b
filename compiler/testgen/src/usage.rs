//! Statistical testing: random uses of the system, drawn by the weights of its inputs.

use faultweave_model::Model;
use faultweave_model::interp::{Interpreter, MAX_TICKS};
use faultweave_model::suite::{Goal, GoalKind, Run, Status, Suite, Test};
use faultweave_search::Limits;

use crate::fence::fenced;
use crate::memory::STEP_BYTES;
use crate::options::Options;
use crate::random::{RandomMoves, Walk};

/// How sure [`reliability`] is.
pub const CONFIDENCE: f64 = 0.95;

/// No use waits for more ticks than this, so that it can be replayed.
const MOST_TICKS: u64 = MAX_TICKS / 2;

/// Which uses to draw.
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    /// The seed.
    pub seed: u64,
    /// How many uses.
    pub tests: u32,
    /// How many moves make one use, a wait of any length counting as one.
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

/// Adds the uses to `suite`. None has a step that ends in a run-time error, or one that is a known deviation.
pub(crate) fn extend(suite: &mut Suite, model: &Model, options: &Options, limits: &Limits) {
    let Ok(model) = fenced(model, &options.deviations) else { return };
    let (interp, usage) = (Interpreter::new(&model), options.usage);
    let mut random = RandomMoves::new(&interp, &[], usage.seed);
    let mut drawn = 0usize;
    for number in 1..=usage.tests {
        let id = GoalKind::Usage.id(number);
        let Some(mut walk) = Walk::start(&interp, &mut random) else {
            let goal = Goal::missed(id, Status::Unknown, "its start ends in a run-time error");
            suite.goals.extend(options.wants(&goal.id).then_some(goal));
            continue;
        };
        for moves in 0.. {
            let bytes = (drawn + walk.steps + 1).saturating_mul(STEP_BYTES);
            if let Err(doubt) = limits.check().and(limits.allow(bytes)) {
                let reason = format!("{doubt} before this use and those after it");
                return suite.goals.push(Goal::missed(id, Status::Unknown, reason));
            }
            let stride = (moves < usage.moves).then(|| walk.draw(&mut random, MOST_TICKS - walk.ticks));
            let Some(stride) = stride.flatten() else { break };
            walk.take(stride);
        }
        drawn += walk.steps + 1;
        if options.wants(&id) {
            let run = Run::record(&interp, &walk.trace);
            suite.tests.push(Test { covers: vec![id.clone()], run, ..Test::default() });
            suite.goals.push(Goal::covered(id));
        }
    }
}
