//! Checks that come down to whether some run reaches a target, and the searches that they share.

use faultweave_model::interp::Trace;
use faultweave_model::ir::{FaultId, Model, NodeId};
use faultweave_search::{Answer, Doubt, Query, Scope, Searcher, Target};
use indexmap::IndexMap;

use super::Verification;

/// A question for the search engines.
#[derive(Clone)]
pub struct Obligation {
    pub target: Target,
    /// The faults that a run may inject, and how many of them.
    pub faults: Vec<FaultId>,
    pub bound: u32,
    pub role: Role,
}

/// What hangs on the answer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A run is a violation.
    Forbidden,
    /// A check needs the answer, but a run is no violation.
    Needed,
    /// Only a warning, so it is not worth a long search. It is dropped if the same target was reached without faults.
    Advisory,
}

impl Obligation {
    /// A question about runs with at most `bound` of the model's faults.
    pub fn new(model: &Model, target: Target, bound: u32, role: Role) -> Obligation {
        Obligation { target, faults: model.faults.indices().collect(), bound, role }
    }

    /// What it must have in common with others to share a search.
    fn search(&self, model: &Model) -> (u32, Vec<FaultId>, Vec<NodeId>) {
        let bound = self.bound.min(self.faults.len() as u32);
        let memory = self.target.memory(model);
        (bound, if bound == 0 { Vec::new() } else { self.faults.clone() }, memory)
    }
}

impl Verification<'_> {
    /// Answers each of `obligations`, which are about `model`, with the searches that allow fewest faults first.
    pub(super) fn answer(&self, model: &Model, obligations: &[Obligation]) -> Vec<Answer> {
        let mut searches = IndexMap::<_, Vec<usize>>::new();
        obligations
            .iter()
            .enumerate()
            .for_each(|(at, obligation)| searches.entry(obligation.search(model)).or_default().push(at));
        searches.sort_by(|a, _, b, _| a.0.cmp(&b.0));

        let mut answers = vec![Answer::Unknown(Doubt::Preempted.into()); obligations.len()];
        let mut without_faults = IndexMap::<&Target, Trace>::new();
        let mut stop = self.preempted().is_some();
        for ((bound, faults, _), mut members) in searches {
            members.retain(|&at| match without_faults.get(&obligations[at].target) {
                Some(trace) if obligations[at].role == Role::Advisory => {
                    answers[at] = Answer::Reached(trace.clone());
                    false
                }
                _ => true,
            });
            if stop || members.is_empty() {
                continue;
            }
            members.sort_by_key(|&at| obligations[at].role == Role::Advisory);
            let needed = members.iter().filter(|&&at| obligations[at].role != Role::Advisory).count();
            let forbidden = |at: usize| obligations[at].role == Role::Forbidden;
            let query = Query {
                optional: (needed..members.len()).collect(),
                first: self.options.fail_fast && members[..needed].iter().all(|&at| forbidden(at)),
                budget: self.options.budget,
                ..Query::about(0..needed)
            };
            let targets: Vec<_> = members.iter().map(|&at| obligations[at].target.clone()).collect();
            let scope = Scope { max_faults: Some(bound), ..Scope::with_faults(faults) };
            let mut searcher = Searcher::new(model, targets, scope, self.limits);
            for (position, (answer, at)) in searcher.reach(&query).into_iter().zip(members).enumerate() {
                answers[at] = match answer {
                    Answer::Reached(mut trace) if forbidden(at) => {
                        stop = self.options.fail_fast;
                        searcher.tighten(position, None, &mut trace);
                        Answer::Reached(trace)
                    }
                    Answer::Reached(trace) if bound == 0 => {
                        without_faults.insert(&obligations[at].target, trace.clone());
                        Answer::Reached(trace)
                    }
                    other => other,
                };
            }
        }
        answers
    }
}
