//! Whether two specs have the same runs.
//!
//! A run is what a tester can do and see: moves, choices and outputs, all by name. The two behave the same if
//! every run of one is a run of the other. There are three ways to know, each tried only if those before
//! fail: the models differ in nothing but names and layout (`skeleton`), the engines search their
//! [`Product`], or the interpreter walks through both together (`lockstep`).

mod divergence;
mod interface;
mod lockstep;
mod skeleton;

pub use divergence::Divergence;
use faultweave_model::interp::{Interpreter, Move, Trace};
use faultweave_model::ir::{FaultId, Model};
use faultweave_model::product::{Lead, Product};
use faultweave_search::{Answer, Doubt, Limits, Query, Scope, Searcher, Target, Unknown};
pub use interface::Port;

use self::lockstep::Lockstep;

/// The work spent on looking for a shorter differing run with faults, once one without is known.
const SHORTER_RUN: u64 = 300_000;

/// The work spent on each search where a change of interface has settled the verdict already.
const BESIDE_INTERFACE: u64 = 1_500_000;

/// Whether the runs of two specs are the same.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// It is proved that they are.
    Same,
    /// It is proved only for runs with at most so many faults.
    SameUpTo(u32),
    /// They are not. Only a change of interface can come without a run.
    Differs(Option<Box<Divergence>>),
    /// Neither is known, for this reason.
    Unknown(String),
}

/// What a change does to behaviour.
#[derive(Clone, Debug, PartialEq)]
pub struct Behaviour {
    /// Whether all runs are the same.
    pub verdict: Verdict,
    /// The inputs, outputs and so on that are not the same on both sides.
    pub interface: Vec<Port>,
    /// Whether it is proved that the runs without faults are the same.
    pub same_without_faults: bool,
}

/// What one search for a differing run comes to.
type Finding = Result<Option<Divergence>, Unknown>;

impl Behaviour {
    /// Compares the old spec with the new, over runs that inject at most `max_faults` different faults.
    pub fn compare(models: [&Model; 2], max_faults: Option<u32>, limits: &Limits) -> Behaviour {
        Behaviour::of(models, || is_error_free(models, limits), max_faults, limits)
    }

    /// As [`Behaviour::compare`], for a caller that may know already what [`is_error_free`] would say.
    pub(crate) fn of(
        models: [&Model; 2],
        is_error_free: impl FnOnce() -> bool,
        max_faults: Option<u32>,
        limits: &Limits,
    ) -> Behaviour {
        let same = Behaviour { verdict: Verdict::Same, interface: Vec::new(), same_without_faults: true };
        if skeleton::of(models[0]) == skeleton::of(models[1]) {
            return same;
        }
        // Observers have no part in a run, unless they can end it with an error.
        let are_harmless = is_error_free();
        let bare = are_harmless.then(|| models.map(skeleton::without_observers));
        let sides = bare.as_ref().map_or(models, <[Model; 2]>::each_ref);
        if are_harmless && skeleton::of(sides[0]) == skeleton::of(sides[1]) {
            return same;
        }
        let faults = sides.map(|model| interface::faults(model, are_harmless));
        let comparison = Comparison {
            interps: sides.map(Interpreter::new),
            product: Product::new(sides[0], sides[1], Lead::Both),
            proves: are_harmless,
            limits,
        };
        let interface = interface::changes(sides, &faults);
        let is_shared =
            |&id: &FaultId| faults[1].iter().any(|&it| sides[1].faults[it].name == sides[0].faults[id].name);
        let shared = Vec::from_iter(faults[0].iter().copied().filter(is_shared));
        let max_faults = max_faults.filter(|&most| (most as usize) < shared.len());

        let budget = (!interface.is_empty()).then_some(BESIDE_INTERFACE);
        let nominal = comparison.search(&[], None, budget);
        let only_faults = interface.iter().all(|port| ["fault", "mitigated failure"].contains(&port.kind));
        let same_without_faults = only_faults && nominal == Ok(None);
        let mut finding = comparison.add_faults(nominal, &shared, max_faults, budget);
        if !matches!(finding, Ok(Some(_))) && !interface.is_empty() {
            let run = interface.iter().find_map(|port| port.divergence(&comparison.interps, limits));
            return Behaviour {
                verdict: Verdict::Differs(run.map(Box::new)),
                interface,
                same_without_faults,
            };
        }
        let mut subject = String::new();
        for failure in sides[0].failures.indices() {
            if finding == Ok(None) {
                finding = comparison.search_mitigation(failure);
                subject = format!(
                    "ordinary runs are the same, but in the tests of `{}`, ",
                    sides[0].failures[failure].name
                );
            }
        }
        let verdict = match finding {
            Ok(Some(divergence)) => Verdict::Differs(Some(divergence.into())),
            Ok(None) => max_faults.map_or(Verdict::Same, Verdict::SameUpTo),
            Err(unknown) => Verdict::Unknown(format!("{subject}{unknown}")),
        };
        Behaviour { verdict, interface, same_without_faults }
    }
}

/// Whether it is proved that no run of either side ends in a run-time error.
pub fn is_error_free(models: [&Model; 2], limits: &Limits) -> bool {
    models.iter().all(|model| {
        let mut searcher = Searcher::new(model, vec![Target::Error], Scope::all(model), limits);
        searcher.reach(&Query::about([0])) == [Answer::Unreachable]
    })
}

/// Two specs, and the means to search both.
struct Comparison<'a> {
    interps: [Interpreter<'a>; 2],
    product: Option<Product>,
    /// Whether the product has all that could make runs differ. It lacks the new side's observers.
    proves: bool,
    limits: &'a Limits,
}

impl Comparison<'_> {
    /// What is found once `faults` may be injected too, given what was found without.
    fn add_faults(
        &self,
        nominal: Finding,
        faults: &[FaultId],
        max_faults: Option<u32>,
        budget: Option<u64>,
    ) -> Finding {
        match nominal {
            _ if faults.is_empty() || max_faults == Some(0) => nominal,
            Ok(None) => self.search(faults, max_faults, budget),
            Ok(Some(known)) => {
                let shorter = self.search(faults, max_faults, Some(SHORTER_RUN)).ok().flatten();
                Ok(Some(shorter.filter(|it| it.length < known.length).unwrap_or(known)))
            }
            Err(_) => nominal,
        }
    }

    /// A shortest differing run that injects only `faults`, which are the old side's ids.
    fn search(&self, faults: &[FaultId], max_faults: Option<u32>, budget: Option<u64>) -> Finding {
        self.product
            .as_ref()
            .and_then(|product| self.search_product(product, faults, max_faults, budget))
            .unwrap_or_else(|| {
                Lockstep { interps: &self.interps, faults, max_faults, limits: self.limits }.search(budget)
            })
    }

    /// The same on the product, unless a run-time error, of which it cannot tell the side, leaves the matter open.
    fn search_product(
        &self,
        product: &Product,
        faults: &[FaultId],
        max_faults: Option<u32>,
        budget: Option<u64>,
    ) -> Option<Finding> {
        let disputed = product.disputed.iter().filter(|(_, fault)| faults.contains(fault));
        let (targets, last): (Vec<_>, Vec<_>) =
            [(Target::Discord(product.outputs.clone()), None), (Target::Error, None)]
                .into_iter()
                .chain(disputed.map(|&(node, fault)| (Target::Node(node), Some(Move::Inject(fault)))))
                .unzip();
        let scope = Scope { max_faults, ..Scope::with_faults(faults.iter().copied()) };
        let mut searcher = Searcher::new(&product.model, targets, scope, self.limits);
        let answers = searcher.reach(&Query { first: true, budget, ..Query::about(0..last.len()) });

        let (mut runs, mut doubt, mut is_open) = (Vec::new(), None, !self.proves);
        for (target, (answer, last)) in answers.into_iter().zip(last).enumerate() {
            match answer {
                Answer::Reached(mut trace) => {
                    searcher.tighten(target, None, &mut trace);
                    trace.steps.extend(last.map(|action| (action, Vec::new())));
                    runs.extend(self.divergence(&trace));
                    is_open = true;
                }
                Answer::Unknown(unknown) if unknown.doubt != Doubt::Preempted => doubt = Some(unknown),
                Answer::Unknown(_) => is_open = true,
                Answer::Unreachable => {}
            }
        }
        match (runs.into_iter().min_by_key(|run| run.length), doubt) {
            // An error of the new side's observers could come sooner, which only the interpreter would see.
            (Some(run), _) if self.proves => Some(Ok(Some(run))),
            (Some(run), _) => {
                let lockstep = Lockstep { interps: &self.interps, faults, max_faults, limits: self.limits };
                Some(Ok(lockstep.search(Some(SHORTER_RUN)).ok().flatten().or(Some(run))))
            }
            (None, Some(unknown)) => Some(Err(unknown)),
            (None, None) => (!is_open).then_some(Ok(None)),
        }
    }

    /// The difference that the moves of `trace`, which has the old side's ids and no choices, end in.
    fn divergence(&self, trace: &Trace) -> Option<Divergence> {
        let mut other = Trace::default();
        for ((action, _), times) in trace.steps.runs() {
            let models = self.interps.each_ref().map(|interp| interp.model);
            other.steps.repeat((lockstep::translate(action, models)?, Vec::new()), times);
        }
        Divergence::between(&self.interps, [Some(trace), Some(&other)])
    }

    /// A differing run among those that the mitigation of `failure`, a row of the old side, gives a meaning.
    fn search_mitigation(&self, failure: faultweave_model::ir::FailureId) -> Finding {
        let row = &self.interps[0].model.failures[failure];
        let Ok(new) = self.interps[1].for_test(Some(&row.name)) else { return Ok(None) };
        if row.mitigation.is_none() {
            return Ok(None);
        }
        let interps = [self.interps[0].for_failure(Some(failure)), new];
        Lockstep { interps: &interps, faults: &[row.fault], max_faults: None, limits: self.limits }
            .search(None)
    }
}
