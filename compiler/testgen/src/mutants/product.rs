//! A spec and a mutant side by side in one model, so that the search engines can look for a difference.
//!
//! The two share inputs, ticks and faults, and nothing else. Each therefore settles as it would alone:
//! the step's queue keeps the order of each side's messages, and is empty for both before any `when`.
//! Which moves are possible is for the spec to say.

use faultweave_model::ir::*;
use faultweave_search::Target;

/// Whether the two sides can share all of the tester's moves. They cannot share a choice or a delivery,
/// nor an input whose fate under a fault depends on which side is asked.
pub fn exists(model: &Model) -> bool {
    let (mut shared, mut bare) = (model.channels.is_empty(), model.clone());
    bare.edit_expressions(&mut |expr| {
        shared &= !matches!(expr.kind, ExprKind::ChooseRange(..) | ExprKind::ChooseAmong(_))
    });
    for effect in model.faults.iter().flat_map(|fault| &fault.effects) {
        let EffectKind::Tamper(event, tamper) = &effect.kind else { continue };
        let exprs = match tamper {
            _ if !is_input(&model.events[*event]) => continue,
            Tamper::Drop(condition) => condition.as_slice(),
            Tamper::Corrupt(args) => args,
            Tamper::Duplicate | Tamper::Delay(_) => continue,
        };
        for expr in exprs {
            expr.walk(&mut |expr| {
                use ExprKind::*;
                shared &= !matches!(expr.kind, Var(_) | Signal(_) | InState(_) | Call(..));
            });
        }
    }
    shared
}

fn is_input(event: &Event) -> bool {
    matches!(event.kind, EventKind::Input { .. })
}

/// The product, and its steps in which the outputs differ. The spec's inputs and faults keep their ids.
pub fn product(spec: &Model, mutant: &Model) -> (Model, Target) {
    let (mut both, mut twin) = (spec.clone(), mutant.clone());
    // Each machine stands beside its twin, which keeps decision diagrams of "they agree" small.
    renumber_machines(&mut both, 0);
    renumber_machines(&mut twin, 1);
    let events: IndexVec<EventId, EventId> = (spec.events.iter_enumerated())
        .map(|(id, event)| if is_input(event) { id } else { both.events.push(event.clone()) })
        .collect();
    shift(&mut twin, spec, &events);

    both.machines =
        both.machines.into_iter().zip(twin.machines).flat_map(|(ours, theirs)| [ours, theirs]).collect();
    both.states.extend(twin.states);
    both.vars.extend(twin.vars);
    both.timers.extend(twin.timers);
    both.signals.extend(twin.signals);
    both.functions.extend(twin.functions);
    both.transitions.extend(twin.transitions);
    for (fault, theirs) in both.faults.iter_mut().zip(twin.faults) {
        fault.effects.extend(theirs.effects);
    }
    (both.mitigations, both.failures, both.tables) = Default::default();

    let outputs =
        spec.events.indices().filter(|&id| matches!(spec.events[id].kind, EventKind::Output { .. }));
    (both, Target::Discord(outputs.map(|id| [id, events[id]]).collect()))
}

fn renumber_machines(model: &mut Model, side: usize) {
    let renumber = |id: &mut MachineId| *id = MachineId::new(2 * id.index() + side);
    model.states.iter_mut().for_each(|state| renumber(&mut state.machine));
    model.vars.iter_mut().for_each(|var| renumber(&mut var.machine));
    model.timers.iter_mut().for_each(|timer| renumber(&mut timer.machine));
    model.signals.iter_mut().flat_map(|signal| &mut signal.machine).for_each(renumber);
    model.transitions.iter_mut().for_each(|transition| renumber(&mut transition.machine));
    for effect in model.faults.iter_mut().flat_map(|fault| &mut fault.effects) {
        if let EffectKind::Freeze(machine) = &mut effect.kind {
            renumber(machine);
        }
    }
}

/// Moves the ids of `twin` behind those of `spec`, and leaves it only the effects that are its own.
fn shift(twin: &mut Model, spec: &Model, events: &IndexVec<EventId, EventId>) {
    let (states, vars, timers) = (spec.states.len(), spec.vars.len(), spec.timers.len());
    let (signals, transitions) = (spec.signals.len(), spec.transitions.len());
    twin.edit_expressions(&mut |expr| match &mut expr.kind {
        ExprKind::Var(pick) => shift_pick(pick, vars),
        ExprKind::Signal(pick) => shift_pick(pick, signals),
        ExprKind::InState(pick) => shift_pick(pick, states),
        ExprKind::Call(function, _) => *function += spec.functions.len(),
        _ => {}
    });
    twin.edit_statements(&mut |stmt| {
        match &mut stmt.kind {
            StmtKind::Assign { var, .. } => *var += vars,
            StmtKind::Send(event, _) => *event = events[*event],
            StmtKind::Start(timer, _) | StmtKind::Stop(timer) => *timer += timers,
            StmtKind::Let(..) | StmtKind::If(..) | StmtKind::For(..) => {}
        }
        true
    });
    for machine in &mut twin.machines {
        machine.states.iter_mut().chain([&mut machine.initial]).for_each(|id| *id += states);
        machine.vars.iter_mut().for_each(|id| *id += vars);
        machine.timers.iter_mut().for_each(|id| *id += timers);
        machine.transitions.iter_mut().for_each(|id| *id += transitions);
    }
    for state in &mut twin.states {
        state.parent.iter_mut().chain(&mut state.initial).for_each(|id| *id += states);
        state.transitions.iter_mut().for_each(|id| *id += transitions);
    }
    for transition in &mut twin.transitions {
        transition.source.iter_mut().chain(&mut transition.target).for_each(|id| *id += states);
        match &mut transition.trigger {
            Trigger::On(Stimulus::Event(event)) => *event = events[*event],
            Trigger::On(Stimulus::Timer(timer)) => *timer += timers,
            _ => {}
        }
    }
    for fault in &mut twin.faults {
        fault.effects.retain_mut(|effect| {
            match &mut effect.kind {
                EffectKind::Triggers(_) => return false,
                EffectKind::Tamper(event, _) if is_input(&spec.events[*event]) => return false,
                EffectKind::Tamper(event, _) | EffectKind::Send(event, _) => *event = events[*event],
                EffectKind::Override(signal, _) | EffectKind::Hold(signal) => *signal += signals,
                EffectKind::Block(transition) | EffectKind::Extra(transition) => *transition += transitions,
                EffectKind::Freeze(_) => {}
            }
            true
        });
    }
}

fn shift_pick<Id: Copy + std::ops::Add<usize, Output = Id>>(pick: &mut Pick<Id>, by: usize) {
    match pick {
        Pick::One(id) => *id = *id + by,
        Pick::Indexed { options, .. } => *options = options.iter().map(|&id| id + by).collect(),
    }
}
