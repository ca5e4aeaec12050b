//! Minimal critical sets: the least sets of faults with which a target can be reached.

mod order;
mod search;
mod sets;
mod variants;

use faultweave_model::interp::Trace;
use faultweave_model::ir::{FaultId, Model};

use rayon::prelude::*;

use self::search::CauseSearch;
use super::Prover;
use crate::masking::hidden_causes;
use crate::schedule::budgets;
use crate::{Limits, Method, Target, Unknown};

/// With more faults than this, going order by order comes first and gets most of the work.
const MANY_FAULTS: usize = 60;

/// How many times as much work trying sets gets where faults are few. With many, it gets the square of that less.
const FAVOUR: u64 = 12;

/// Once trying sets has come to an end, there is no further round after one with more work than this.
const MAX_ORDER_WORK: u64 = 500_000_000;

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
    /// If there may: the size up to which it is proved that there are none, if that is so of any size.
    pub complete_up_to: Option<u32>,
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
            if causes.unknown.is_none() {
                causes.unknown = hidden_causes(self, query, (causes, &errors), budget);
                causes.complete_up_to = Some(query.max_size.unwrap_or(u32::MAX));
            }
            let sizes = errors.found.iter().map(|error| (error.faults.len() as u32).checked_sub(1));
            let searched = errors.unknown.as_ref().map(|_| errors.complete_up_to);
            causes.complete_up_to = sizes.chain(searched).fold(causes.complete_up_to, Ord::min);
            causes.complete_up_to.take_if(|_| causes.unknown.is_none());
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
        let has_many = self.interp.model.faults.len() > MANY_FAULTS
            && searches.iter().any(|it| it.faults() > MANY_FAULTS)
            || self.groups.iter().any(|group| group.scope.engine == Some(Method::Ic3));
        for (number, round) in budgets(budget).enumerate() {
            let for_orders = if has_many { round.saturating_mul(FAVOUR * FAVOUR) } else { round / FAVOUR };
            // Trying sets settles most specs with few faults in its first round, and nearly all in its second.
            let orders = if has_many { u32::MAX } else { [0, 2].get(number).copied().unwrap_or(u32::MAX) };
            self.go_by_orders(&mut searches, (orders, for_orders.min(budget.unwrap_or(u64::MAX))), on_cause);
            for at in 0..searches.len() {
                let elsewhere = searches.iter().map(CauseSearch::bytes).sum::<usize>() - searches[at].bytes();
                if searches[at].tries_sets {
                    searches[at]
                        .advance(Some(round), elsewhere, &mut error_free, &mut |cause| on_cause(at, cause));
                }
            }
            if searches.iter().all(|it| !it.tries_sets && (!it.tries_orders || round > MAX_ORDER_WORK)) {
                break;
            }
        }
        searches.iter_mut().for_each(|search| search.shorten(budget));
        searches.into_iter().map(|search| search.causes).collect()
    }

    /// Takes all `searches` on together through the lowest `orders`, until each has one that takes more than `work`.
    fn go_by_orders(
        &self,
        searches: &mut [CauseSearch<'_, '_>],
        (orders, work): (u32, u64),
        on_cause: &mut dyn FnMut(usize, &Cause),
    ) {
        let mut open = Vec::from_iter(0..searches.len());
        loop {
            open.retain(|&at| searches[at].tries_orders && searches[at].order() < orders);
            let Some(order) = open.iter().map(|&at| searches[at].order()).min() else { return };
            let mut due = Vec::from_iter(open.extract_if(.., |at| searches[*at].order() == order));
            // The hardest begins first, so that the other threads are done by the time that it is.
            due.sort_by_key(|&at| std::cmp::Reverse(searches[at].last_order_work));
            let held = searches.iter().map(CauseSearch::bytes).sum();
            let limits = Limits { bytes: self.limits.less(held).bytes / due.len(), ..self.limits.clone() };
            let tasks = Vec::from_iter(due.iter().map(|&at| searches[at].next_order(limits.clone())));
            let ended = tasks.into_iter().zip(due).par_bridge().map(|(task, at)| {
                let (most, mut found, mut spent) = (task.count.most, Vec::new(), 0);
                // A proof for any number of faults is only tried in passing.
                let verdict =
                    task.run(if most.is_some() { work } else { work / FAVOUR }, (&mut found, &mut spent));
                (at, most, found, spent, verdict)
            });
            let mut ended = ended.collect::<Vec<_>>();
            ended.sort_by_key(|it| it.0);
            for (at, most, found, spent, verdict) in ended {
                searches[at].last_order_work = spent;
                found.iter().for_each(|cause| on_cause(at, cause));
                open.extend(searches[at].note(most, found, verdict).then_some(at));
            }
        }
    }
}
