//! Asking the engines for a run of one spec that the other does not share.
//!
//! There are two ways to ask, which take turns. The [`Product`] of the two settles both directions at once, and is
//! best for small specs. A [`Comparison`] for each direction also covers channels, choices and mitigations.

use faultweave_model::interp::{Interpreter, Move, Trace};
use faultweave_model::ir::{FailureId, FaultId};
use faultweave_model::product::{Lead, Product};
use faultweave_model::suite::Run;
use faultweave_search::{
    Answer, Comparison, Doubt, Equivalence, Follower, Leader, Limits, Prover, Query, Scope, Target, Unknown,
    in_rounds,
};

use super::{Divergence, Finding};
use crate::Side;

/// The work spent on looking for a shorter differing run, once one is known.
const SHORTER_RUN: u64 = 300_000;

/// The work spent on a search if there is neither a budget nor a time limit.
const MAX_WORK: u64 = 4_000_000_000;

/// The old spec and the new.
pub struct Sides<'a> {
    pub interps: [Interpreter<'a>; 2],
    product: Option<Product>,
    /// Whether the product has all that could make runs differ. It lacks the new side's observers.
    proves: bool,
    limits: &'a Limits,
}

/// The runs that a search is among. The faults have the old side's ids.
#[derive(Clone, Copy)]
struct Runs<'a> {
    faults: &'a [FaultId],
    max_faults: Option<u32>,
}

impl<'a> Sides<'a> {
    /// The two sides, whose observers may be known to be `harmless`.
    pub fn new(interps: [Interpreter<'a>; 2], harmless: bool, limits: &'a Limits) -> Self {
        Sides {
            product: Product::new(interps[0].model, interps[1].model, Lead::Both),
            interps,
            proves: harmless,
            limits,
        }
    }

    /// What is found once `faults` may be injected too, given what was found without.
    pub fn add_faults(
        &self,
        nominal: Finding,
        faults: &[FaultId],
        max_faults: Option<u32>,
        budget: Option<u64>,
    ) -> Finding {
        match nominal {
            _ if faults.is_empty() || max_faults == Some(0) => nominal,
            Ok(None) => self.search(faults, max_faults, budget),
            Ok(Some(known)) => Ok(Some(shorter(known, self.search(faults, max_faults, Some(SHORTER_RUN))))),
            Err(_) => nominal,
        }
    }

    /// A shortest differing run that injects only `faults`, which are the old side's ids.
    pub fn search(&self, faults: &[FaultId], max_faults: Option<u32>, budget: Option<u64>) -> Finding {
        let runs = Runs { faults, max_faults };
        let (mut finding, unlimited) =
            (Err(Doubt::Budget.into()), self.limits.deadline.is_none().then_some(MAX_WORK));
        let is_open =
            |finding: &Finding| finding.as_ref().is_err_and(|unknown| unknown.doubt == Doubt::Budget);
        let mut is_same = [false; 2];
        in_rounds(2, budget.or(unlimited), |way, budget| {
            let found = match &self.product {
                _ if finding.is_ok() => None,
                _ if way == 1 => Some(self.follow(runs, &mut is_same, budget)),
                Some(product) => self.search_product(product, runs, budget),
                None => None,
            };
            found.is_some_and(|found| {
                finding = found;
                is_open(&finding)
            })
        });
        finding
    }

    /// Has each side follow the other, but for those whose runs are known to be the other's too.
    fn follow(&self, runs: Runs<'_>, is_same: &mut [bool; 2], mut budget: Option<u64>) -> Finding {
        let (mut known, mut doubt) = (None::<Divergence>, None::<Unknown>);
        for side in [Side::New, Side::Old] {
            match if is_same[side.index()] { Ok(None) } else { self.departure(side, runs, budget) } {
                Ok(None) => is_same[side.index()] = true,
                Ok(Some(found)) => {
                    known = known.into_iter().chain([found]).min_by_key(|it| it.length);
                    budget = Some(10 * SHORTER_RUN);
                }
                Err(unknown) => doubt = doubt.filter(|it| it.doubt == Doubt::Budget).or(Some(unknown)),
            }
        }
        doubt.filter(|_| known.is_none()).map_or(Ok(known), Err)
    }

    /// A run of `side` that the other does not share, and that makes only moves which both have.
    fn departure(&self, side: Side, runs: Runs<'_>, budget: Option<u64>) -> Finding {
        let (own, old) = (&self.interps[side.index()], self.interps[0].model);
        let is_allowed =
            |&id: &FaultId| runs.faults.iter().any(|&it| old.faults[it].name == own.model.faults[id].name);
        let scope = Scope {
            max_faults: runs.max_faults,
            ..Scope::with_faults(own.model.faults.indices().filter(is_allowed))
        };
        let leader = Leader::new(own, scope, Equivalence::Runs, self.limits);
        match Comparison::new(&leader, self.follower(side))
            .departure(None, &Query { budget, ..Query::default() })
        {
            Answer::Reached(trace) => Ok(Some(
                Divergence::of(&self.interps, side, &Run::record(own, &trace)).ok_or(Doubt::Disagreement)?,
            )),
            Answer::Unreachable(_) => Ok(None),
            Answer::Unknown(unknown) => Err(unknown),
        }
    }

    fn follower(&self, leader: Side) -> Follower<'_> {
        Follower {
            leader: &self.interps[leader.index()],
            interp: &self.interps[leader.other().index()],
            equivalence: Equivalence::Runs,
            difference: None,
        }
    }

    /// A search of the product, unless a run-time error, of which it cannot tell the side, leaves the matter open.
    fn search_product(&self, product: &Product, runs: Runs<'_>, budget: Option<u64>) -> Option<Finding> {
        let disputed = product.disputed.iter().filter(|(_, fault)| runs.faults.contains(fault));
        let (targets, last): (Vec<_>, Vec<_>) =
            [(Target::OutputMismatch(product.outputs.clone()), None), (Target::Error, None)]
                .into_iter()
                .chain(disputed.map(|&(node, fault)| (Target::Node(node), Some(Move::Inject(fault)))))
                .unzip();
        let scope = Scope { max_faults: runs.max_faults, ..Scope::with_faults(runs.faults.iter().copied()) };
        let mut prover = Prover::new(&product.model, targets, scope, self.limits);
        let answers = prover.reach(&Query { first: true, budget, ..Query::about(0..last.len()) });

        let (mut found, mut doubt, mut is_open) = (Vec::new(), None, !self.proves);
        for (target, (answer, last)) in answers.into_iter().zip(last).enumerate() {
            match answer {
                Answer::Reached(mut trace) => {
                    prover.tighten(target, None, &mut trace);
                    trace.steps.extend(last.map(|action| (action, Vec::new())));
                    found.extend(self.divergence(&trace));
                    is_open = true;
                }
                Answer::Unknown(unknown) if unknown.doubt != Doubt::Preempted => doubt = Some(unknown),
                Answer::Unknown(_) => is_open = true,
                Answer::Unreachable(_) => {}
            }
        }
        match (found.into_iter().min_by_key(|run| run.length), doubt) {
            (Some(run), _) if self.proves => Some(Ok(Some(run))),
            // An error of the new side's observers could come sooner.
            (Some(run), _) => {
                Some(Ok(Some(shorter(run, self.follow(runs, &mut [false; 2], Some(SHORTER_RUN))))))
            }
            (None, Some(unknown)) => Some(Err(unknown)),
            (None, None) => (!is_open).then_some(Ok(None)),
        }
    }

    /// The difference that the moves of `trace`, which has the old side's ids and no choices, end in.
    fn divergence(&self, trace: &Trace) -> Option<Divergence> {
        let (mut other, follower) = (Trace::default(), self.follower(Side::Old));
        for ((action, _), times) in trace.steps.runs() {
            other.steps.repeat((follower.translate(action)?, Vec::new()), times);
        }
        Divergence::between(&self.interps, [Some(trace), Some(&other)])
    }

    /// A differing run among those that the mitigation of `failure`, a row of the old side, gives a meaning.
    pub fn search_mitigation(&self, failure: FailureId) -> Finding {
        let row = &self.interps[0].model.failures[failure];
        let Some(new) = self.interps[1].for_test(Some(&row.name)).ok().filter(|_| row.mitigation.is_some())
        else {
            return Ok(None);
        };
        let interps = [self.interps[0].for_failure(Some(failure)), new];
        Sides { interps, product: None, proves: false, limits: self.limits }.search(&[row.fault], None, None)
    }
}

fn shorter(known: Divergence, other: Finding) -> Divergence {
    other.ok().flatten().filter(|it| it.length < known.length).unwrap_or(known)
}
