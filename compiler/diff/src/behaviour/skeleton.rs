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
