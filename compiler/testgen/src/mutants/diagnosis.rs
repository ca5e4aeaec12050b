//! Mutants as explanations of failed tests: two failures have one cause if one small mistake gives just what the
//! implementation sent in both.

use faultweave_model::interp::{Interpreter, Move, Trace};
use faultweave_model::ir::Model;
use faultweave_model::suite::{Output, Response, Suite, Test};
use faultweave_search::{Ending, Equivalence, Follower, Limits, Script};
use rayon::prelude::*;

use super::mutant::Mutant;
use super::rig_check::{killed_by, tested_difference, tested_model};
use crate::options::Options;

/// How many ticks of one wait a mutant makes one at a time.
const MAX_MADE: usize = 100_000;

/// A test that fails in its last step, ready to be played.
struct Evidence<'a> {
    script: Script,
    /// The position of the first move of that step.
    last_step: usize,
    actual: &'a [Output],
}

/// Each mutant that explains some of the `failed` tests, with their positions. Each fails in its last step, in which
/// the implementation has sent those outputs. A mutant explains nothing if it would fail a test of `passed`.
pub fn explanations(
    model: &Model,
    options: &Options,
    failed: &[(&Test, &[Output])],
    passed: &Suite,
    limits: &Limits,
) -> Vec<(Mutant, Vec<usize>)> {
    let tested = Interpreter::new(options.tested(model));
    let evidence = Vec::from_iter(failed.iter().map(|&(test, actual)| Evidence::new(&tested, test, actual)));
    let explained = |mutant: Mutant| {
        limits.check().ok()?;
        let part = options.part.as_ref();
        let (own, difference) =
            (tested_model(&mutant, model, part), tested_difference(&mutant, &tested, part));
        let follower = Follower {
            leader: &tested,
            interp: &Interpreter::new(&own),
            equivalence: Equivalence::Outputs,
            difference: Some(&difference),
        };
        let fits = |at: &usize| evidence[*at].as_ref().is_some_and(|it| it.is_explained_by(&follower));
        let positions = Vec::from_iter((0..evidence.len()).filter(fits));
        (!positions.is_empty()).then_some((mutant, positions))
    };
    let is_tested = |mutant: &Mutant| options.part.as_ref().is_none_or(|part| mutant.is_in(part, model));
    let all = Vec::from_iter(super::mutations(model).filter(is_tested));
    let mut found: Vec<_> = all.into_par_iter().filter_map(explained).collect();
    let mut refuted =
        killed_by(passed, &Vec::from_iter(found.iter().map(|it| &it.0)), model, options).into_iter();
    found.retain(|_| refuted.next() == Some(false));
    found
}

impl<'a> Evidence<'a> {
    fn new(tested: &Interpreter<'_>, test: &Test, actual: &'a [Output]) -> Option<Self> {
        let trace = test.run.replay(tested).ok()?.trace;
        let moves = test.run.steps.last().map_or(Ok(1), |it| it.action.resolve(tested.model).map(|it| it.1));
        let last_step = trace.steps.len() - moves.ok()? as usize;
        Some(Evidence { script: Script::new(tested, trace)?, last_step, actual })
    }

    fn is_explained_by(&self, mutant: &Follower<'_>) -> bool {
        matches!(self.script.play(mutant, &mut 0), Ending::Departs(moves) if moves > self.last_step)
            && sent_from(mutant.interp, &self.script.trace, self.last_step).as_deref() == Some(self.actual)
    }
}

/// What a mutant that is made to follow `trace` sends from the move at position `first` on.
fn sent_from(mutant: &Interpreter<'_>, trace: &Trace, first: usize) -> Option<Vec<Output>> {
    let (mut config, mut sent, mut at) = (mutant.blank(), Vec::new(), 0);
    for _ in 0..MAX_MADE {
        let Some(((action, choices), end)) = trace.steps.run_at(at) else { return Some(sent) };
        let mut outcome = Follower::follow(mutant, &config, action, choices);
        if at >= first {
            sent.extend(Response::of(mutant.model, &outcome.record).outputs);
        }
        at += 1;
        if *action == Move::Tick {
            at += mutant.idle(&config, &mut outcome, (end - at) as u64) as usize;
        }
        config = outcome.end.unwrap_or(config);
    }
    None
}
