//! Questions and their proofs as circuits, so that another tool can check them.
//!
//! A certificate has two outputs: that a step meets the target, and that a state lacks an invariant. Neither is true at
//! first, and if neither is true in one frame then neither is in the next. The invariant comes from a search of
//! its own, in which only the engines that give lemmas take part. Lemmas that the proof can do without are left out:
//! one about a multiplier can keep the checker busy for hours.

use std::sync::Arc;

use faultweave_model::ir::Model;

use crate::circuit::{Count, Gates, Solver, System, View, Wire};
use crate::engines::Finding;
use crate::engines::bdd::Mode;
use crate::prover::EngineFactory;
use crate::space::Space;
use crate::{Assertion, Doubt, Limits, Scope, Target, Unknown, isolate};

/// The work after which the search for an invariant is given up, if there is no time limit.
const MAX_WORK: u64 = 4_000_000_000;

/// The work that goes into leaving lemmas out.
const PRUNING_WORK: u64 = 100_000_000;

const NO_CIRCUIT: &str = "its step is too large for a circuit, or it has no way or too many ways to start";

/// The model as an AIGER file, with an output for each of `assertions` that is true in a step that breaks it.
pub fn aiger(model: &Model, assertions: &[Assertion], limits: &Limits) -> Result<Vec<u8>, String> {
    let targets = assertions.iter().map(|it| it.target.clone()).collect();
    let space = Space::new(model, targets, Scope { free_faults: false, ..Scope::all(model) }, limits);
    let (origin, count) = (Arc::new(space.origin(None, limits)), Count { given: Vec::new(), most: None });
    let factory = EngineFactory::counting(&space, origin, (None, Some(count)), limits);
    let system = factory.system(View::Proofs).ok_or(NO_CIRCUIT)?;
    let (mut gates, used) = (system.gates.clone(), Vec::from_iter(system.counted.iter().map(|it| it.1)));
    let bounds = assertions.iter().map(|it| it.faults as usize).filter(|&most| most < used.len());
    let exceeds = gates.exceeds(system.after(&used), bounds.max().map_or(0, |most| most + 1));
    let output = |(at, assertion): (usize, &Assertion)| {
        let is_allowed = exceeds.get(assertion.faults as usize).map_or(Wire::TRUE, |&too_many| !too_many);
        let is_at_start = factory.origin.hits.iter().any(|hit| hit.0 == at);
        (assertion.id.clone(), if is_at_start { Wire::TRUE } else { gates.and(system.bad[at], is_allowed) })
    };
    let outputs = Vec::from_iter(assertions.iter().enumerate().map(output));
    Ok(system.aiger(&gates, &outputs))
}

/// An AIGER file that shows by induction that no run of `scope` breaks the assertion with this `id` and `target`.
pub fn certificate(
    model: &Model,
    (id, target): (&str, &Target),
    scope: &Scope,
    limits: &Limits,
) -> Result<Vec<u8>, Unknown> {
    let scope = Scope { free_faults: false, ..scope.clone() };
    let within = |part: &Model, scope| {
        certify(&Space::new(part, vec![target.clone()], scope, limits).with_claims_of(model), id, limits)
    };
    match isolate(model, std::slice::from_ref(target), &scope).map(|(slice, scope)| within(&slice, scope)) {
        // A slice may have runs that the whole lacks.
        None | Some(Err(Unknown { doubt: Doubt::Disagreement, .. })) => within(model, scope),
        Some(result) => result,
    }
}

fn certify(space: &Space<'_>, id: &str, limits: &Limits) -> Result<Vec<u8>, Unknown> {
    let factory = EngineFactory::new(space, None, None, limits);
    let system = factory.system(View::Lemmas).ok_or_else(|| limits.check().err().unwrap_or(Doubt::GaveUp))?;
    let mut schedule = factory.schedule(Mode::Invariant, None, |_| vec![0]);
    let work = if limits.deadline.is_some() { u64::MAX } else { MAX_WORK };
    let (_, findings) = schedule.next(&[0], work, 0).map_err(|doubt| space.unknown(doubt))?;
    if !matches!(findings[..], [(_, Finding::Proof(_))]) || !factory.origin.hits.is_empty() {
        return Err(Doubt::Disagreement.into());
    }
    let (mut gates, state) = (system.gates.clone(), Vec::from_iter(system.latches().map(Wire::of)));
    let lemmas =
        Vec::from_iter(schedule.shared.lemmas.iter().flat_map(|it| it.about(&system, &mut gates, &state)));
    let all = [&system.facts[..], &lemmas].concat();
    let invariant = needed(&system, gates.clone(), all.clone(), limits).unwrap_or(all);
    let invariant = gates.all(invariant);
    Ok(system.aiger(&gates, &[(id.into(), system.bad[0]), ("outside_the_invariant".into(), !invariant)]))
}

/// Those of `lemmas` that prove the first target by induction: as long as the step fails, the one with the fewest gates
/// that rules out the state from which it does is added. Nothing if that takes long.
fn needed(
    system: &System<'_>,
    mut gates: Gates,
    mut lemmas: Vec<Wire>,
    limits: &Limits,
) -> Option<Vec<Wire>> {
    lemmas.sort_by_cached_key(|&lemma| {
        let mut cone = vec![false; gates.len()];
        gates.extend_cone(&mut cone, [lemma], |_| None);
        cone.into_iter().filter(|&is_in| is_in).count()
    });
    let (before, mut values) = (gates.clone(), vec![0; gates.len()]);
    let next = |_: &mut Gates, _: &_, node| {
        system.latch_at(Wire::of(node)).map_or(Wire::of(node), |at| system.next[at])
    };
    let after = gates.import(&before, |_| true, next);
    let (mut solver, mut needed, mut to_rule_out) = (Solver::new(limits), Vec::new(), vec![system.bad[0]]);
    while let Some(&step) = to_rule_out.last() {
        let step = solver.literal(&gates, step);
        if !solver.solve(&[step], PRUNING_WORK.checked_sub(solver.work())?)? {
            to_rule_out.pop();
            continue;
        }
        system.latches().for_each(|node| values[node] = solver.value(Wire::of(node)).into());
        before.evaluate(system.latches().end, &mut values);
        let lemma = lemmas.remove(lemmas.iter().position(|lemma| lemma.read(&values) & 1 == 0)?);
        solver.assert(&gates, lemma);
        to_rule_out.push(gates.and(system.settles, !after.of(lemma)));
        needed.push(lemma);
    }
    Some(needed)
}
