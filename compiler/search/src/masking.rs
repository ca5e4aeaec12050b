//! Whether a run-time error may hide what a proof has ruled out.
//!
//! An error ends a run, so a proof says nothing of what would follow once the error is mended. It stands if no run
//! in its scope has an error. It also stands if it is true of the target's slice, and that slice has no error: the
//! slice has every run of the whole, however the rest is mended. Otherwise the answer is unknown.

use std::collections::BTreeMap;

use faultweave_model::interp::{Interpreter, RunError, Stop, Trace};
use faultweave_model::ir::Model;

use crate::prover::{Cause, Causes, CausesQuery};
use crate::slice::isolate;
use crate::{Answer, Doubt, Limits, Prover, Query, Scope, Target, Unknown, in_rounds};

/// The least work that goes into a proof as soon as it is found, before the search goes on with other targets.
const FIRST_LOOK: u64 = 4_000_000;

/// What is known of the run-time errors of one model.
pub struct Masking<'m> {
    model: &'m Model,
    limits: &'m Limits,
    error_free: Vec<Scope>,
    /// The other scopes that were searched, each with the budget that it had.
    doubted: Vec<(Scope, Option<u64>, Unknown)>,
}

impl<'m> Masking<'m> {
    /// Nothing is known yet.
    pub fn new(model: &'m Model, limits: &'m Limits) -> Self {
        Masking { model, limits, error_free: Vec::new(), doubted: Vec::new() }
    }

    /// Why the runs of `scope` are not known to be free of errors; `None` if they are.
    pub fn doubt(&mut self, scope: &Scope, budget: Option<u64>) -> Option<Unknown> {
        if self.model.is_fenced || self.error_free.iter().any(|known| known.includes(scope)) {
            return None;
        }
        let is_final = |(known, spent, why): &&(Scope, Option<u64>, Unknown)| {
            known == scope && (why.doubt != Doubt::Budget || budget.is_some() && budget <= *spent)
        };
        if let Some((.., why)) = self.doubted.iter().find(is_final) {
            return Some(why.clone());
        }
        let prover = Prover::new(self.model, vec![Target::Error], scope.clone(), self.limits);
        let why = match prover.reach(&Query { budget, any_run: true, ..Query::about([0]) }).remove(0) {
            Answer::Unreachable(_) => {
                self.error_free.push(scope.clone());
                return None;
            }
            Answer::Reached(trace) => masked_by(prover.interpreter(), &trace),
            Answer::Unknown(why) => not_ruled_out(why),
        };
        self.doubted.push((scope.clone(), budget, why.clone()));
        Some(why)
    }

    /// Why the proof that no run of `scope` reaches `target` does not stand; `None` if it does. `observed` is the
    /// model with the target's observers, which cannot fail.
    pub fn review(
        &mut self,
        observed: &Model,
        (target, scope): (&Target, &Scope),
        budget: Option<u64>,
    ) -> Option<Unknown> {
        let (mut doubt, mut stands) = (None, *target == Target::Error);
        let mut slice_needs_work = false;
        in_rounds(2, budget, |task, budget| match task {
            _ if stands => false,
            0 => {
                doubt = self.doubt(scope, budget);
                stands = doubt.is_none();
                doubt.as_ref().is_some_and(|why| why.doubt == Doubt::Budget)
            }
            _ => {
                if self.limits.check().is_err() {
                    return false;
                }
                let Some((slice, scope)) = isolate(observed, std::slice::from_ref(target), scope) else {
                    return false;
                };
                let (answers, _) = target_or_error(&slice, (target, scope), budget, self.limits);
                stands = answers.iter().all(Answer::is_unreachable);
                slice_needs_work = answers.iter().all(|it| it.is_unreachable() || it.needs_work()) && !stands;
                slice_needs_work
            }
        });
        if slice_needs_work && !stands { Some(Doubt::Budget.into()) } else { doubt.filter(|_| !stands) }
    }

    /// The answers of `prover` to a query from the start, in which each proof about a needed target is reviewed.
    pub fn reach(&mut self, prover: &Prover<'_>, query: &Query<'_>) -> Vec<Answer> {
        let (observed, mut doubts) = (prover.interpreter().model, BTreeMap::new());
        // A limit may end the search, so no proof waits for that.
        let mut answers = prover.reach_reporting_proofs(query, &mut |proved, work| {
            let questions = proved.iter().map(|&at| (at, prover.question(at)));
            let errors = questions.clone().filter(|(_, (target, _))| **target == Target::Error);
            self.error_free.extend(errors.map(|(_, (_, scope))| scope.clone()));
            for (at, question) in questions.filter(|(at, _)| query.targets.contains(at)) {
                let budget = work.max(FIRST_LOOK).next_power_of_two().min(query.budget.unwrap_or(u64::MAX));
                doubts.extend(self.review(observed, question, Some(budget)).map(|why| (at, why)));
            }
        });
        for (&at, answer) in query.targets.iter().zip(&mut answers) {
            if doubts.contains_key(&at)
                && let Some(why) = self.review(observed, prover.question(at), query.budget)
            {
                *answer = Answer::Unknown(why);
            }
        }
        answers
    }
}

/// Whether it is proved that no run of `scope` meets `target`, even in a step that then fails; and the work done.
pub fn is_never_met(
    model: &Model,
    (target, scope): (&Target, &Scope),
    budget: Option<u64>,
    limits: &Limits,
) -> (bool, u64) {
    let slice = isolate(model, std::slice::from_ref(target), scope);
    let (model, scope) = slice.as_ref().map_or((model, scope), |(slice, scope)| (slice, scope));
    let (answers, work) = target_or_error(model, (target, scope.clone()), budget, limits);
    (answers.iter().all(Answer::is_unreachable), work)
}

/// The answers about `target` and about run-time errors, until one of them is reached; and the work done.
fn target_or_error(
    model: &Model,
    (target, scope): (&Target, Scope),
    budget: Option<u64>,
    limits: &Limits,
) -> (Vec<Answer>, u64) {
    let prover = Prover::new(model, vec![target.clone(), Target::Error], scope, limits);
    (prover.reach(&Query { first: true, any_run: true, budget, ..Query::about(0..2) }), prover.work())
}

/// Why `causes`, which are all that `prover` has for `query`, may not be all once `errors` are mended.
pub(crate) fn hidden_causes(
    prover: &Prover<'_>,
    query: &CausesQuery,
    (causes, errors): (&Causes, &Causes),
    budget: Option<u64>,
) -> Option<Unknown> {
    // What lies behind an error that needs a whole cause is no minimal set.
    let doubt = |interp: &Interpreter<'_>, errors: &Causes| {
        if causes.found.iter().any(|cause| cause.faults.is_empty()) {
            return None;
        }
        let is_harmless =
            |faults: &[_]| causes.found.iter().any(|it| it.faults.iter().all(|fault| faults.contains(fault)));
        let harmful = errors.found.iter().find(|error| !is_harmless(&error.faults));
        harmful.map(|error| masked_by(interp, &error.trace)).or(errors.unknown.clone().map(not_ruled_out))
    };
    let why = doubt(prover.interpreter(), errors)?;
    if prover.limits().check().is_err() {
        return Some(why);
    }
    let (target, scope) = prover.question(query.target);
    let Some((slice, scope)) = isolate(prover.interpreter().model, std::slice::from_ref(target), scope)
    else {
        return Some(why);
    };
    let given = Vec::from_iter(query.given.iter().copied().filter(|fault| scope.faults.contains(fault)));
    let prover = Prover::new(&slice, vec![target.clone(), Target::Error], scope, prover.limits());
    let queries = [0, 1].map(|target| CausesQuery { target, given: given.clone(), max_size: query.max_size });
    let found = prover.causes_with_errors(&queries, budget, &mut |_, _| {});
    let is_known = |new: &Cause| causes.found.iter().any(|cause| cause.faults == new.faults);
    let stands = found[0].unknown.is_none()
        && found[0].found.iter().all(is_known)
        && doubt(prover.interpreter(), &found[1]).is_none();
    (!stands).then_some(why)
}

/// The doubt that the error at the end of `trace` casts.
fn masked_by(interp: &Interpreter<'_>, trace: &Trace) -> Unknown {
    match interp.last_outcome(trace).map(|outcome| outcome.end) {
        Some(Err(Stop::Error(error))) => doubt_from(interp.model, &error).into(),
        _ => Doubt::Disagreement.into(),
    }
}

fn not_ruled_out(why: Unknown) -> Unknown {
    match why.doubt {
        Doubt::Budget => Unknown { depth: 0, ..why },
        _ => Doubt::MaybeMasked(why.to_string()).into(),
    }
}

/// The doubt that this run-time error casts on an answer.
pub(crate) fn doubt_from(model: &Model, error: &RunError) -> Doubt {
    Doubt::Masked(format!("{error} ({})", model.place(error.span)))
}
