//! Giving the parts of one side the ids that they have in a product.

use std::ops::Add;

use crate::ir::*;

/// The new id of each machine, event and fault, and how far the ids of the other parts move.
pub struct Renumbering {
    pub machines: IndexVec<MachineId, MachineId>,
    events: IndexVec<EventId, EventId>,
    pub faults: IndexVec<FaultId, FaultId>,
    states: usize,
    vars: usize,
    timers: usize,
    signals: usize,
    functions: usize,
    transitions: usize,
}

impl Renumbering {
    /// For a side whose parts come after those of `earlier`.
    pub fn behind(
        earlier: &Model,
        machines: IndexVec<MachineId, MachineId>,
        events: IndexVec<EventId, EventId>,
        faults: IndexVec<FaultId, FaultId>,
    ) -> Renumbering {
        Renumbering {
            machines,
            events,
            faults,
            states: earlier.states.len(),
            vars: earlier.vars.len(),
            timers: earlier.timers.len(),
            signals: earlier.signals.len(),
            functions: earlier.functions.len(),
            transitions: earlier.transitions.len(),
        }
    }

    /// Changes the ids that the parts of `side` have for each other. The parts stay where they are.
    pub fn apply(&self, side: &mut Model) {
        side.edit_expressions(&mut |expr| self.expression(expr));
        side.conditions_mut().for_each(|condition| condition.edit(&mut |expr| self.expression(expr)));
        side.edit_statements(&mut |stmt| {
            match &mut stmt.kind {
                StmtKind::Assign { var, .. } => *var += self.vars,
                StmtKind::Send(event, _) => *event = self.events[*event],
                StmtKind::Start(timer, _) | StmtKind::Stop(timer) => *timer += self.timers,
                StmtKind::Let(..) | StmtKind::If(..) | StmtKind::For(..) => {}
            }
            true
        });
        let owner = |id: &mut MachineId| *id = self.machines[*id];
        side.vars.iter_mut().for_each(|var| owner(&mut var.machine));
        side.timers.iter_mut().for_each(|timer| owner(&mut timer.machine));
        side.signals.iter_mut().flat_map(|signal| &mut signal.machine).for_each(owner);
        for machine in &mut side.machines {
            machine.states.iter_mut().chain([&mut machine.initial]).for_each(|id| *id += self.states);
            machine.vars.iter_mut().for_each(|id| *id += self.vars);
            machine.timers.iter_mut().for_each(|id| *id += self.timers);
            machine.transitions.iter_mut().for_each(|id| *id += self.transitions);
        }
        for state in &mut side.states {
            owner(&mut state.machine);
            state.parent.iter_mut().chain(&mut state.initial).for_each(|id| *id += self.states);
            state.transitions.iter_mut().for_each(|id| *id += self.transitions);
        }
        for transition in &mut side.transitions {
            owner(&mut transition.machine);
            transition.source.iter_mut().chain(&mut transition.target).for_each(|id| *id += self.states);
            transition.fault = transition.fault.map(|fault| self.faults[fault]);
            match &mut transition.trigger {
                Trigger::On(Stimulus::Event(event)) => *event = self.events[*event],
                Trigger::On(Stimulus::Timer(timer)) => *timer += self.timers,
                Trigger::After(_) | Trigger::Every(_) | Trigger::When(_) | Trigger::Debounce(..) => {}
            }
        }
        for effect in side.faults.iter_mut().flat_map(|fault| &mut fault.effects) {
            match &mut effect.kind {
                EffectKind::Triggers(fault) => *fault = self.faults[*fault],
                EffectKind::Tamper(event, _) | EffectKind::Send(event, _) => *event = self.events[*event],
                EffectKind::Override(signal, _) | EffectKind::Hold(signal) => *signal += self.signals,
                EffectKind::Block(transition) | EffectKind::Extra(transition) => {
                    *transition += self.transitions
                }
                EffectKind::Freeze(machine) => owner(machine),
            }
        }
    }

    fn expression(&self, expr: &mut Expr) {
        match &mut expr.kind {
            ExprKind::Var(pick) => shift(pick, self.vars),
            ExprKind::Signal(pick) => shift(pick, self.signals),
            ExprKind::InState(pick) => shift(pick, self.states),
            ExprKind::Active(pick) => map(pick, |fault| self.faults[fault]),
            ExprKind::Sent(event, _) => *event = self.events[*event],
            ExprKind::Call(function, _) => *function += self.functions,
            _ => {}
        }
    }
}

fn shift<Id: Copy + Add<usize, Output = Id>>(pick: &mut Pick<Id>, by: usize) {
    map(pick, |id| id + by);
}

fn map<Id: Copy>(pick: &mut Pick<Id>, change: impl Fn(Id) -> Id) {
    match pick {
        Pick::One(id) => *id = change(*id),
        Pick::Indexed { options, .. } => *options = options.iter().map(|&id| change(id)).collect(),
    }
}
