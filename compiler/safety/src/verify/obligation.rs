//! Checks that come down to whether some run reaches a target, and the searches that they share.

use faultweave_model::ir::{FaultId, Model};
use faultweave_search::{Answer, Doubt, Prover, Query, Scope, Target};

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
    /// Only a warning, so it is not worth a long search.
    Advisory,
}

impl Obligation {
    /// A question about runs with at most `bound` of the model's faults.
    pub fn new(model: &Model, target: Target, bound: u32, role: Role) -> Obligation {
        Obligation { target, faults: model.faults.indices().collect(), bound, role }
    }

    pub fn scope(&self) -> Scope {
        let bound = self.bound.min(self.faults.len() as u32);
        Scope {
            max_faults: Some(bound),
            ..Scope::with_faults(self.faults.iter().copied().filter(|_| bound > 0))
        }
    }
}

impl Verification<'_> {
    /// Answers each of `obligations`, which are about `model`.
    pub(super) fn answer(&mut self, model: &Model, obligations: &[Obligation]) -> Vec<Answer> {
        let mut answers = vec![Answer::Unknown(Doubt::Preempted.into()); obligations.len()];
        let (optional, needed): (Vec<_>, Vec<_>) =
            (0..obligations.len()).partition(|&at| obligations[at].role == Role::Advisory);
        let is_forbidden = |&at: &usize| obligations[at].role == Role::Forbidden;
        let mut prover = Prover::with_scopes(
            model,
            obligations.iter().map(|it| (it.target.clone(), it.scope())),
            self.limits,
        );
        // With --fail-fast any run ends a query, so those that are no violation come after the others.
        let (first, rest): (Vec<_>, Vec<_>) =
            needed.into_iter().partition(|at| self.options.fail_fast && is_forbidden(at));
        let queries =
            [Query { first: true, ..Query::about(first) }, Query { optional, ..Query::about(rest) }];
        let mut stop = self.preempted().is_some();
        for query in queries.map(|query| Query { budget: self.budget, ..query }) {
            let found = if stop { Vec::new() } else { self.masking.reach(&prover, &query) };
            for (&at, mut answer) in query.targets.iter().chain(&query.optional).zip(found) {
                if let (Answer::Reached(trace), true) = (&mut answer, is_forbidden(&at)) {
                    stop = self.options.fail_fast;
                    prover.tighten(at, None, trace);
                }
                answers[at] = answer;
            }
        }
        answers
    }
}
