//! Whether two specs have the same runs.
//!
//! A run is what a tester can do and see: moves, choices and outputs, all by name. The two behave the same if
//! every run of one is a run of the other. That is plain if the models differ in nothing but names and layout
//! (`skeleton`). Otherwise the engines `search` for a run of one that the other does not share.

mod divergence;
mod interface;
mod search;
mod skeleton;

pub use divergence::Divergence;
use faultweave_model::interp::Interpreter;
use faultweave_model::ir::{EventKind, FaultId, Model, Stmt, StmtKind};
use faultweave_search::{Limits, Prover, Query, Scope, Target, Unknown};
pub use interface::Port;

use self::search::Sides;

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
        if is_plainly_same(models) {
            return same;
        }
        // Observers and silent machines have no part in a run, unless they can end it with an error.
        let are_harmless = is_error_free();
        let strip = |model| skeleton::without_silent_machines(&skeleton::without_observers(model));
        let bare = are_harmless.then(|| models.map(strip));
        let sides = bare.as_ref().map_or(models, <[Model; 2]>::each_ref);
        if are_harmless && is_plainly_same(sides) {
            return same;
        }
        let faults = sides.map(|model| interface::faults(model, are_harmless));
        let comparison = Sides::new(sides.map(Interpreter::new), are_harmless, limits);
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

/// Whether the shapes of the two show that they have the same runs.
pub fn is_plainly_same(models: [&Model; 2]) -> bool {
    skeleton::of(models[0]) == skeleton::of(models[1])
}

/// Whether any statement sends an output. Without one, runs can differ only in which moves are possible.
pub fn has_outputs(model: &Model) -> bool {
    let mut sends = false;
    for (_, block) in model.blocks() {
        Stmt::walk(block, &mut |stmt| {
            sends |= matches!(stmt.kind, StmtKind::Send(it, _) if matches!(model.events[it].kind, EventKind::Output { .. }));
        });
    }
    sends
}

/// Whether it is proved that no run of either side ends in a run-time error.
pub fn is_error_free(models: [&Model; 2], limits: &Limits) -> bool {
    models.iter().all(|model| {
        let prover = Prover::new(model, vec![Target::Error], Scope::all(model), limits);
        prover.reach(&Query { any_run: true, ..Query::about([0]) })[0].is_unreachable()
    })
}
