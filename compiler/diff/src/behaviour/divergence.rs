//! A run of one side that the other does not share.

use faultweave_model::interp::{Interpreter, Stop, Trace};
use faultweave_model::suite::{Output, Run};

use crate::Side;

/// A run that the interpreter has confirmed on one side, and refused on the other in its last step.
#[derive(Clone, Debug, PartialEq)]
pub struct Divergence {
    /// The side whose run it is.
    pub side: Side,
    /// The run.
    pub run: Run,
    /// The failure whose mitigation it goes through, if it does.
    pub failure: Option<String>,
    /// The other side's outputs in the last step, or why it cannot make that step.
    pub other: Result<Vec<Output>, String>,
    /// How many steps it has, a wait counting once for each tick.
    pub length: usize,
}

impl Divergence {
    /// The difference that one of `traces`, the old side's or the new, ends in.
    pub fn between(interps: &[Interpreter<'_>; 2], traces: [Option<&Trace>; 2]) -> Option<Divergence> {
        [Side::New, Side::Old].into_iter().find_map(|side| {
            Divergence::of(interps, side, &Run::record(&interps[side.index()], traces[side.index()]?))
        })
    }

    /// The beginning of `run`, which is one of `side`, up to the first step that the other side does not share.
    pub fn of(interps: &[Interpreter<'_>; 2], side: Side, run: &Run) -> Option<Divergence> {
        let (own, other) = (&interps[side.index()], &interps[side.other().index()]);
        let refusal = run.replay(other).err().filter(|it| it.stop != Some(Stop::TooMuchWork))?;
        let run = Run { steps: run.steps[..refusal.step].to_vec(), ..run.clone() };
        let length = run.replay(own).ok()?.trace.steps.len();
        let failure = own.failure.map(|id| own.model.failures[id].name.clone());
        let problem = match refusal.stop {
            Some(Stop::Error(error)) => format!("run-time error: {error}"),
            _ => refusal.problem,
        };
        Some(Divergence { side, run, failure, other: refusal.given.ok_or(problem), length })
    }
}
