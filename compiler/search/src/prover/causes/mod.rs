//! Minimal critical sets: the least sets of faults with which a target can be reached.

mod search;
mod sets;

use faultweave_model::interp::Trace;
use faultweave_model::ir::{FaultId, Model};

use self::search::CauseSearch;
use super::Prover;
use crate::masking::hidden_causes;
use crate::{Target, Unknown, in_rounds};

/// A question about the causes of one target, among the faults in scope.
#[derive(Clone, Debug, Default)]
pub struct CausesQuery {
    /// The target, as a position among the prover's.
    pub target: usize,
    /// Faults that may be injected without counting.
    pub given: Vec<FaultId>,
    /// The size of the largest causes to look for.
    pub max_size: Option<u32>,
}

/// A set of faults that is proved both critical and minimal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cause {
    /// The faults, in declaration order and without the given ones.
    pub faults: Vec<FaultId>,
    /// A run that reaches the target with them.
    pub trace: Trace,
}

/// The causes of a target.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Causes {
    /// The causes, in the order found.
    pub found: Vec<Cause>,
    /// Why there may be others within the size asked for, if there may.
    pub unknown: Option<Unknown>,
}

impl Causes {
    /// Orders the causes by size, then by the names of their faults.
    pub fn sort(&mut self, model: &Model) {
        self.found.sort_by_cached_key(|cause| (cause.faults.len(), model.fault_names(&cause.faults)));
    }
}

impl Prover<'_> {
    /// Finds the causes for each of `queries`, with at most `budget` of work for each, and tells `on_cause` of each
    /// cause as soon as it is known. The queries take turns, so a hard one starves no other.
    ///
    /// If one is about run-time errors, no other's causes are taken to be all where those may hide further ones.
    pub fn causes(
        &self,
        queries: &[CausesQuery],
        budget: Option<u64>,
        on_cause: &mut dyn FnMut(usize, &Cause),
    ) -> Vec<Causes> {
        let mut all = self.causes_with_errors(queries, budget, on_cause);
        let is_error = |query: &CausesQuery| self.targets[query.target].0 == Target::Error;
        let Some(errors) = queries.iter().position(is_error).map(|at| all[at].clone()) else { return all };
        for (query, causes) in queries.iter().zip(&mut all).filter(|(query, _)| !is_error(query)) {
            causes.unknown =
                causes.unknown.take().or_else(|| hidden_causes(self, query, (causes, &errors), budget));
        }
        all
    }

    /// The causes of the model as it is, with its run-time errors.
    pub(crate) fn causes_with_errors(
        &self,
        queries: &[CausesQuery],
        budget: Option<u64>,
        on_cause: &mut dyn FnMut(usize, &Cause),
    ) -> Vec<Causes> {
        let mut searches = Vec::from_iter(queries.iter().map(|query| CauseSearch::new(self, query)));
        let mut error_free = Vec::new();
        in_rounds(searches.len(), budget, |at, budget| {
            let elsewhere = searches.iter().map(CauseSearch::bytes).sum::<usize>() - searches[at].bytes();
            searches[at].advance(budget, elsewhere, &mut error_free, &mut |cause| on_cause(at, cause))
        });
        searches.iter_mut().for_each(|search| search.shorten(budget));
        searches.into_iter().map(|search| search.causes).collect()
    }
}
