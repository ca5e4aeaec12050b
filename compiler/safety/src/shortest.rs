//! Shortest runs, where the search that found a run did not count all its steps.

use faultweave_model::interp::Trace;
use faultweave_model::ir::{FaultId, Model};
use faultweave_search::{Limits, Query, Scope, Searcher, Target};

/// The work spent on shortening one run.
const BUDGET: u64 = 2_000_000;

/// Searches again with every fault in the stored state, so that injecting and clearing count as steps.
pub struct Shortener<'a>(Option<Searcher<'a>>);

impl<'a> Shortener<'a> {
    /// A shortener for the runs of `searcher`, which was made from the other arguments.
    pub fn new(
        searcher: &Searcher<'_>,
        model: &'a Model,
        targets: &[Target],
        scope: &Scope,
        limits: &'a Limits,
    ) -> Self {
        let exact = Scope { free_faults: false, ..scope.clone() };
        Shortener(searcher.has_free_faults().then(|| Searcher::new(model, targets.to_vec(), exact, limits)))
    }

    /// `trace`, or a shorter run to the same target that injects only `faults`.
    pub fn shorten(&mut self, target: usize, faults: Option<&[FaultId]>, trace: Trace) -> Trace {
        let Some(searcher) = self.0.as_mut().filter(|_| !trace.faults().is_empty()) else { return trace };
        let shorter = searcher
            .reach(&Query { faults, budget: Some(BUDGET), ..Query::about([target]) })
            .remove(0)
            .into_trace();
        shorter.filter(|shorter| shorter.steps.len() < trace.steps.len()).unwrap_or(trace)
    }
}
