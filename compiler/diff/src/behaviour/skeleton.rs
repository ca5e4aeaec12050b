//! A model without what cannot change its runs.

use std::collections::BTreeSet;

use faultweave_model::hash::forget_places;
use faultweave_model::ir::*;
use serde_json::Value as Json;

/// All of `model` that a run can depend on. Two models with the same skeleton have the same runs.
pub fn of(model: &Model) -> Json {
    let mut model = model.clone();
    let internal = model.events.iter_mut().filter(|event| matches!(event.kind, EventKind::Message { .. }));
    (internal.map(|it| &mut it.name))
        .chain(model.enums.iter_mut().map(|it| &mut it.name))
        .chain(model.signals.iter_mut().map(|it| &mut it.name))
        .chain(model.machines.iter_mut().map(|it| &mut it.name))
        .chain(model.states.iter_mut().map(|it| &mut it.name))
        .chain(model.vars.iter_mut().map(|it| &mut it.name))
        .chain(model.timers.iter_mut().map(|it| &mut it.name))
        .chain(model.transitions.iter_mut().map(|it| &mut it.id))
        .chain(model.mitigations.iter_mut().map(|it| &mut it.name))
        .for_each(String::clear);
    model.functions.iter_mut().for_each(|function| function.name.clear());
    (model.machines.iter_mut().map(|it| &mut it.title))
        .chain(model.states.iter_mut().map(|it| &mut it.title))
        .chain(model.mitigations.iter_mut().map(|it| &mut it.title))
        .for_each(|title| *title = None);
    model.transitions.iter_mut().for_each(|transition| transition.traces.clear());
    let params = model
        .events
        .iter_mut()
        .map(|it| &mut it.params)
        .chain(model.functions.iter_mut().map(|it| &mut it.params));
    params.flatten().for_each(|param| param.name.clear());

    let faults = model.faults.iter().map(|it| (&it.name, it.transient, &it.possible, &it.effects));
    let mitigated = model.failures.iter().filter(|row| row.mitigation.is_some());
    let rows = mitigated.map(|it| (&it.name, it.fault, &it.applies, it.mitigation, it.detected));
    let mut skeleton = serde_json::json!([
        [model.tick_ms, model.enums, model.events, model.channels, model.functions, model.signals],
        [model.machines, model.states, model.vars, model.timers, model.transitions, model.mitigations],
        [Vec::from_iter(faults), Vec::from_iter(rows), Vec::from_iter(model.nodes.iter().map(|it| &it.gate))],
    ]);
    forget_places(&mut skeleton);
    skeleton
}

/// The faults that something besides an observer names.
pub fn named_faults(model: &Model) -> BTreeSet<FaultId> {
    let (mut model, mut named) =
        (model.clone(), BTreeSet::from_iter(model.failures.iter().map(|it| it.fault)));
    model.nodes.raw.clear();
    let mut note = |expr: &mut Expr| {
        named.extend(if let ExprKind::Active(pick) = &expr.kind { pick.options() } else { &[] })
    };
    model.edit_expressions(&mut note);
    model.conditions_mut().for_each(|condition| condition.edit(&mut note));
    for effect in model.faults.iter().flat_map(|fault| &fault.effects) {
        named.extend(if let EffectKind::Triggers(fault) = effect.kind { Some(fault) } else { None });
    }
    named
}

/// `model` without the observers, but for those that say when a mitigation starts.
pub fn without_observers(model: &Model) -> Model {
    let needed = model
        .cone(model.failures.iter().filter(|row| row.mitigation.is_some()).filter_map(|row| row.detected));
    let mut bare = model.clone();
    bare.nodes.truncate(needed.last().map_or(0, |last| last.index() + 1));
    for (_, node) in bare.nodes.iter_mut_enumerated().filter(|(id, _)| !needed.contains(id)) {
        node.gate = Gate::And(Vec::new());
    }
    (bare.trees, bare.hazards, bare.invariants, bare.responses, bare.properties, bare.scenarios) =
        Default::default();
    for row in &mut bare.failures {
        (row.detected, row.safe) = (row.detected.filter(|_| row.mitigation.is_some()), None);
    }
    // The external events of trees come last unless a fault is declared after a tree.
    let named = named_faults(&bare);
    while bare.nodes.is_empty()
        && bare.faults.last().is_some_and(|it| it.external)
        && !named.contains(&bare.faults.last_idx())
    {
        bare.faults.pop();
    }
    bare
}

/// `model` without the machines that cannot show: they send nothing, choose nothing, and nothing that stays names them.
/// They must be known to have no run-time error.
pub fn without_silent_machines(model: &Model) -> Model {
    let mut stays: IndexVec<MachineId, bool> =
        model.machines.iter().map(|it| it.mitigation.is_some()).collect();
    for (machine, block) in model.blocks() {
        Stmt::walk(block, &mut |stmt| {
            stays[machine] |=
                matches!(stmt.kind, StmtKind::Send(..)) || stmt.operands().into_iter().any(Expr::chooses);
        });
    }
    let owner = |kind, id: usize| match kind {
        IdKind::Machine => Some(MachineId::new(id)),
        IdKind::State => Some(model.states[id].machine),
        IdKind::Var => Some(model.vars[id].machine),
        IdKind::Timer => Some(model.timers[id].machine),
        IdKind::Signal => model.signals[id].machine,
        IdKind::Transition => Some(model.transitions[id].machine),
        _ => None,
    };
    loop {
        let mut rest = model.clone();
        let mut kept_ids: [Vec<usize>; IdKind::COUNT] = Default::default();
        let mut keeps = |kind: IdKind| {
            let is_kept = |id| owner(kind, id).is_none_or(|machine| stays[machine]);
            let kept = Vec::from_iter((0..model.lengths()[kind as usize]).filter(|&id| is_kept(id)));
            kept_ids[kind as usize].clone_from(&kept);
            kept
        };
        rest.machines = only(&model.machines.raw, keeps(IdKind::Machine));
        rest.states = only(&model.states.raw, keeps(IdKind::State));
        rest.vars = only(&model.vars.raw, keeps(IdKind::Var));
        rest.timers = only(&model.timers.raw, keeps(IdKind::Timer));
        rest.signals = only(&model.signals.raw, keeps(IdKind::Signal));
        rest.transitions = only(&model.transitions.raw, keeps(IdKind::Transition));
        let mut is_closed = true;
        rest.renumber(&mut |kind: IdKind, id| {
            let kept = &kept_ids[kind as usize];
            match (kept.binary_search(&id), owner(kind, id)) {
                (Ok(new), _) => new,
                (Err(_), None) => id,
                (Err(_), Some(machine)) => {
                    (stays[machine], is_closed) = (true, false);
                    id
                }
            }
        });
        if is_closed {
            return rest;
        }
    }
}

fn only<T: Clone, Table: FromIterator<T>>(table: &[T], positions: Vec<usize>) -> Table {
    positions.into_iter().map(|at| table[at].clone()).collect()
}
