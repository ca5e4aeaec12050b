//! Takes out of the runs that were found the steps that none of their kills needs.
//!
//! A window slides over each run. Its moves are cut out if the test gets shorter and still kills the same mutants,
//! and the widest window is tried first. The work is bounded, so a run need not end up minimal.

use faultweave_model::interp::{Interpreter, Trace};
use faultweave_model::suite::Run;
use faultweave_search::{Ending, Script};

use super::{Fate, MutationAnalysis};
use crate::mutants::polling::has_polls;

/// The work that goes into all runs together, and what a step of the spec counts for.
const TRIMMING: u64 = 1_000_000;
const STEP_WORK: u64 = 20;

/// The most moves that are taken out at once. A wait is one.
const WIDEST_CUT: usize = 6;

impl MutationAnalysis<'_> {
    /// Shortens the runs that were found, as far as a little work allows.
    pub fn trim(&mut self) {
        let mut work = 0;
        for script in self.given..self.scripts.len() {
            let is_kill =
                |&at: &usize| matches!(self.fates[at], Fate::Killed { script: it, .. } if it == script);
            let kills = Vec::from_iter((0..self.fates.len()).filter(is_kill));
            if work < TRIMMING && !kills.is_empty() && !has_polls(&self.scripts[script].trace) {
                self.trim_one(script, &kills, &mut work);
            }
        }
    }

    fn trim_one(&mut self, script: usize, kills: &[usize], work: &mut u64) {
        let models = Vec::from_iter(kills.iter().map(|&at| self.model_of(at)));
        let mutants = Vec::from_iter(models.iter().map(Interpreter::new));
        // Without one input, many more ticks may have outputs, and each of those is a step of a test.
        let spec = self.spec;
        let length = |trace: &Trace| Run::record(spec, trace).steps.len();
        // The first move is the start.
        let mut first = 1;
        while first < self.scripts[script].trace.steps.runs().count() && *work < TRIMMING {
            let shorter = (1..=WIDEST_CUT).rev().find_map(|width| {
                let trace = without(&self.scripts[script].trace, first..first + width);
                *work += STEP_WORK * trace.steps.runs().count() as u64;
                let shorter = Script::new(self.spec, trace)?;
                let kill = |(&at, mutant)| match shorter.play(&self.follower(at, mutant), work) {
                    Ending::Departs(steps) => Some((at, Fate::Killed { script, steps })),
                    Ending::Alike(_) | Ending::Unclear => None,
                };
                let fates = kills.iter().zip(&mutants).map(kill).collect::<Option<Vec<_>>>()?;
                (length(&shorter.trace) < length(&self.scripts[script].trace)).then_some((shorter, fates))
            });
            let Some((shorter, fates)) = shorter else {
                first += 1;
                continue;
            };
            self.scripts[script] = shorter;
            fates.into_iter().for_each(|(at, fate)| self.fates[at] = fate);
        }
    }
}

/// `trace` without the moves at those positions, where equal steps in a row are one move.
fn without(trace: &Trace, cut: std::ops::Range<usize>) -> Trace {
    let mut rest = Trace::default();
    for (_, (step, times)) in trace.steps.runs().enumerate().filter(|(at, _)| !cut.contains(at)) {
        rest.steps.repeat(step.clone(), times);
    }
    rest
}
