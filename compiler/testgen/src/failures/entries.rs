//! The applicability matrix: each failure with each state in which it can strike.

use std::collections::BTreeSet;

use faultweave_model::ir::*;
use faultweave_model::suite::{GoalId, GoalKind, Reason, Status};
use faultweave_model::wiring::Wiring;

/// A failure, and one state of its `applies`.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The failure.
    pub failure: FailureId,
    /// The state.
    pub state: StateId,
    /// Why no position serves it, if none does.
    pub unserved: Option<(Status, Reason)>,
}

impl Entry {
    /// The id of its goal.
    pub fn id(&self, model: &Model) -> GoalId {
        GoalKind::Failure.id(format_args!(
            "{}@{}",
            model.failures[self.failure].name,
            model.state_name(self.state)
        ))
    }
}

/// The entries of all failures. Without `applies`, they are all states of the machines that the fault touches.
pub fn of(model: &Model) -> Vec<Entry> {
    let users = Users::new(model);
    let entries = model.failures.iter_enumerated().flat_map(|(failure, row)| {
        let touched = || users.touched_by(row.fault).into_iter().flat_map(|it| model.leaves(it)).collect();
        let states: Vec<_> = row.applies.clone().unwrap_or_else(touched);
        states.into_iter().map(move |state| Entry { failure, state, unserved: None })
    });
    entries.collect()
}

/// The machines that read each signal, and that send or handle each event.
struct Users<'m> {
    model: &'m Model,
    wiring: Wiring<'m>,
    signals: IndexVec<SignalId, BTreeSet<MachineId>>,
    events: IndexVec<EventId, BTreeSet<MachineId>>,
}

impl<'m> Users<'m> {
    fn new(model: &'m Model) -> Self {
        let mut signals: IndexVec<SignalId, _> = model.signals.iter().map(|_| BTreeSet::new()).collect();
        let mut events: IndexVec<EventId, _> = model.events.iter().map(|_| BTreeSet::new()).collect();
        let mut read = |machine, expr| {
            model.walk_deep(expr, &mut |expr| {
                if let ExprKind::Signal(pick) = &expr.kind {
                    pick.options().iter().for_each(|&signal| _ = signals[signal].insert(machine));
                }
            })
        };
        for transition in &model.transitions {
            transition.conditions().for_each(|condition| read(transition.machine, condition));
            if let Trigger::On(Stimulus::Event(event)) = transition.trigger {
                events[event].insert(transition.machine);
            }
        }
        for (machine, block) in model.blocks() {
            Stmt::walk(block, &mut |stmt| {
                stmt.operands().into_iter().for_each(|operand| read(machine, operand));
                if let StmtKind::Send(event, _) = stmt.kind {
                    events[event].insert(machine);
                }
            });
        }
        Users { model, wiring: Wiring::new(model), signals, events }
    }

    fn touched_by(&self, fault: FaultId) -> BTreeSet<MachineId> {
        let (model, mut touched) = (self.model, BTreeSet::new());
        let mut exprs = Vec::from_iter(&model.faults[fault].possible);
        for effect in self.wiring.activates[fault].iter().flat_map(|&it| &model.faults[it].effects) {
            match &effect.kind {
                EffectKind::Override(signal, _) | EffectKind::Hold(signal) => {
                    touched.extend(self.signals[*signal].iter().chain(&model.signals[*signal].machine))
                }
                EffectKind::Tamper(event, _) | EffectKind::Send(event, _) => {
                    touched.extend(&self.events[*event])
                }
                EffectKind::Block(id) | EffectKind::Extra(id) => {
                    touched.extend([model.transitions[*id].machine])
                }
                EffectKind::Freeze(machine) => touched.extend([*machine]),
                EffectKind::Triggers(_) => {}
            }
            match &effect.kind {
                EffectKind::Override(_, expr) | EffectKind::Tamper(_, Tamper::Drop(Some(expr))) => {
                    exprs.push(expr)
                }
                EffectKind::Send(_, args) | EffectKind::Tamper(_, Tamper::Corrupt(args)) => {
                    exprs.extend(args)
                }
                EffectKind::Extra(id) => exprs.extend(model.transitions[*id].conditions()),
                _ => {}
            }
        }
        for expr in exprs {
            model.walk_deep(expr, &mut |expr| match &expr.kind {
                ExprKind::Var(pick) => {
                    touched.extend(pick.options().iter().map(|&it| model.vars[it].machine))
                }
                ExprKind::InState(pick) => {
                    touched.extend(pick.options().iter().map(|&it| model.states[it].machine))
                }
                ExprKind::Signal(pick) => {
                    touched.extend(pick.options().iter().filter_map(|&it| model.signals[it].machine))
                }
                _ => {}
            });
        }
        touched.retain(|&machine| model.machines[machine].mitigation.is_none());
        if touched.is_empty() { model.behaviour().map(|(machine, _)| machine).collect() } else { touched }
    }
}
