//! Catching a bug in two parts: a run to where it acts, and then a way on from there to an output.
//!
//! The first part is a question about the spec alone, and about a slice of it at that. So it finds the long, exact
//! sequences that a search of both models side by side does not, and proves cheaply that a bug never acts.

use faultweave_model::interp::{Config, Interpreter, Trace};
use faultweave_model::ir::{FaultId, Model};
use faultweave_search::{Answer, Comparison, Prover, Query, Scope, Script, Target, is_never_met};

use super::MutationAnalysis;
use crate::mutants::change::Change;

/// The spec with transitions that are taken where a bug would act.
pub struct Probe {
    model: Model,
    acts: Target,
}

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
        let (model, markers) = bug.probe(self.model)?;
        Some(Probe { model, acts: Target::Took(markers) })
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
        let from = match after.map(|script| end_of(&probe.model, script)) {
            Some(None) => return Probed::Nothing,
            end => end.flatten(),
        };
        let prover = Prover::new(&probe.model, vec![probe.acts.clone()], scope.clone(), self.limits);
        let query = Query { from: from.as_ref(), budget: Some(budget), any_run: true, ..Query::about([0]) };
        let answer = prover.reach(&query).remove(0);
        *work += prover.work() + self.copying_work();
        let way = match answer {
            Answer::Reached(way) => after.map(|script| script.trace.clone()).unwrap_or_default().then(&way),
            Answer::Unreachable(_) if after.is_none() => {
                let (is_proved, spent) =
                    is_never_met(&probe.model, (&probe.acts, &scope), Some(budget), self.limits);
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

fn end_of(model: &Model, script: &Script) -> Option<Config> {
    Interpreter::new(model).last_outcome(&script.trace)?.end.ok()
}
