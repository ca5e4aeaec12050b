//! Catching a bug in two parts: a run to where it acts, and then a way on from there to an output.
//!
//! The first part is a question about the spec alone, and about a slice of it at that. So it finds the long, exact
//! sequences that a search of both models side by side does not, and proves cheaply that a bug never acts.

use faultweave_model::interp::Trace;
use faultweave_model::ir::FaultId;
use faultweave_search::{Answer, Comparison, Doubt, Prover, Query, Scope, Script, is_never_met};

use super::MutationAnalysis;
use crate::mutants::bugs::Probe;
use crate::mutants::change::Change;

/// What a probe has come to.
pub enum Probed {
    /// The bug departs in the last step of this run.
    Caught(Trace),
    NeverActs,
    Nothing,
}

impl Probed {
    pub fn run(self) -> Option<Trace> {
        if let Probed::Caught(trace) = self { Some(trace) } else { None }
    }
}

impl MutationAnalysis<'_> {
    pub(super) fn probe(&self, at: usize) -> Option<Probe> {
        let Change::Plant(bug) = &self.mutants[at].change else { return None };
        bug.probe(self.model)
    }

    /// Looks for a run with only `faults` that catches the bug of `probe`, and that begins with `after`.
    pub(super) fn catch(
        &self,
        (probe, comparison): (&Probe, &Comparison<'_>),
        after: Option<&Script>,
        faults: &[FaultId],
        (budget, work): (u64, &mut u64),
    ) -> Probed {
        let scope = Scope { max_faults: self.rules.max_faults, ..Scope::with_faults(faults.iter().copied()) };
        let prover = Prover::new(&probe.model, probe.targets.clone(), scope.clone(), self.limits);
        let so_far = after.map(|script| script.trace.clone()).unwrap_or_default();
        let acts = probe.targets.len() - 1;
        let answer = match lead_on(&prover, so_far.clone(), acts, budget) {
            Answer::Unknown(unknown) if acts > 0 => (0..=acts)
                .try_fold(so_far, |way, target| lead_on(&prover, way, target, budget).into_trace())
                .map_or(Answer::Unknown(unknown), Answer::Reached),
            answer => answer,
        };
        *work += prover.work() + self.copying_work();
        let way = match answer {
            Answer::Reached(way) => way,
            Answer::Unreachable(_) if after.is_none() => {
                let (is_proved, spent) =
                    is_never_met(&probe.model, (&probe.targets[acts], &scope), Some(budget), self.limits);
                *work += spent;
                return if is_proved { Probed::NeverActs } else { Probed::Nothing };
            }
            _ => return Probed::Nothing,
        };
        let onward = Query { faults: Some(faults), budget: Some(budget), any_run: true, ..Query::default() };
        let caught = Script::new(self.spec, way)
            .and_then(|way| comparison.departure(Some(&way), &onward).into_trace());
        caught.map_or(Probed::Nothing, Probed::Caught)
    }
}

/// A run that begins with `way`, and goes on to one of the prover's targets.
fn lead_on(prover: &Prover<'_>, way: Trace, target: usize, budget: u64) -> Answer {
    let from = match prover.interpreter().last_outcome(&way).map(|outcome| outcome.end) {
        Some(Ok(config)) => Some(config),
        _ if way.steps.is_empty() => None,
        _ => return Answer::Unknown(Doubt::Preempted.into()),
    };
    let query = Query { from: from.as_ref(), budget: Some(budget), any_run: true, ..Query::about([target]) };
    match prover.reach(&query).remove(0) {
        Answer::Reached(rest) => Answer::Reached(way.then(&rest)),
        other => other,
    }
}
