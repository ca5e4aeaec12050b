//! Inputs and messages that should be ignored, and are obeyed, remembered, or clear a variable.

use std::collections::BTreeSet;

use faultweave_model::ir::*;

use super::editor::{
    all, arguments, assignment, crash, guarded, has_portable_guard, literal, on_ignoring, replace_argument,
};
use super::{Bugs, MAX_PARTNERS, Site, acts, spread};

/// An input with no more argument lists than this is sent with each.
const FEW_LISTS: usize = 5;

/// In a spec with no more inputs than this, each is sent in each state, even of a machine that it does not concern.
const FEW_INPUTS: usize = 16;

/// An event that arrives, perhaps with certain arguments.
#[derive(Clone)]
pub struct Arrival {
    pub name: String,
    pub event: EventId,
    /// What its arguments meet.
    pub condition: Expr,
}

impl<'m> Bugs<'m> {
    pub(super) fn of_inputs(&mut self, machine: MachineId) {
        let (model, concerning) = (self.model, self.concerning(machine));
        let inputs = Vec::from_iter(model.events.indices().filter(|&event| self.is_input(event)));
        let is_first = model.behaviour().next().is_some_and(|(first, _)| first == machine);
        let is_unheard = |event| model.transitions.iter().all(|it| it.trigger != on(event));
        let mut arrivals = Vec::new();
        for &event in &inputs {
            if concerning.contains(&event) {
                arrivals.extend(self.arrivals(event));
            } else if inputs.len() <= FEW_INPUTS || is_first && is_unheard(event) {
                arrivals.push(self.any_arrival(event));
            }
        }
        for state in model.leaves(machine) {
            for arrival in
                Vec::from_iter(arrivals.iter().filter(|it| self.may_ignore(machine, Some(state), it)))
            {
                let (name, Arrival { event, condition, .. }) = (&arrival.name, arrival.clone());
                let name = format!("reaction:{}:{name}", model.state_name(state));
                self.add(name, Site::Reception(machine, event), move |editor| {
                    editor.act(on_ignoring((machine, Some(state)), event, condition.clone(), vec![crash()]));
                });
            }
            let elsewhere = self.transitions(machine).into_iter().filter_map(|(id, transition)| {
                let Trigger::On(Stimulus::Event(event)) = transition.trigger else { return None };
                let may_ignore = self.may_ignore(machine, Some(state), &self.any_arrival(event));
                (acts(transition) && may_ignore && !self.applies(transition, state)).then_some((id, event))
            });
            for (id, event) in spread(elsewhere, MAX_PARTNERS) {
                self.obeyed(state, id, event);
                self.remembered(state, id, event);
            }
        }
        for (id, transition) in self.transitions(machine).into_iter().filter(|(_, it)| acts(it)) {
            // A guard on arguments alone never comes true later.
            let mut reads_state = false;
            transition.guard.iter().for_each(|guard| {
                model.walk_deep(guard, &mut |it| {
                    reads_state |= matches!(it.kind, ExprKind::Var(_) | ExprKind::InState(_))
                });
            });
            if let (Trigger::On(Stimulus::Event(event)), Some(state)) =
                (&transition.trigger, transition.source)
                && reads_state
                && self.is_input(*event)
                && self.may_ignore(machine, Some(state), &self.any_arrival(*event))
            {
                self.remembered(state, id, *event);
            }
        }
        self.cleared(machine);
    }

    /// The transition of another state is taken in `state` too. Where it can come first, that happens only once it
    /// has been taken, as if by a flag that was never cleared.
    fn obeyed(&mut self, state: StateId, id: TransitionId, event: EventId) {
        let (model, transition) = (self.model, &self.model.transitions[id]);
        let (machine, handlers) = (transition.machine, self.handlers(transition.machine, Some(state), event));
        if !handlers.iter().all(|it| has_portable_guard(model, it)) {
            return;
        }
        let is_ignored = all(handlers.iter().filter_map(|it| Some(it.guard.clone()?.negated())));
        let can_precede = transition.target.or(transition.source).is_some_and(|it| self.leads(it, state));
        let name = format!("obeyed:{}:{}", model.state_name(state), transition.id);
        self.add(name, Site::Reception(machine, event), move |editor| {
            let copy = Transition { source: Some(state), ..editor.model().transitions[id].clone() };
            let mut copy = guarded(copy, is_ignored.clone());
            if can_precede {
                let was_taken = editor.flag(machine);
                editor.on_taking(id, [was_taken.set(true)]);
                copy = guarded(copy, was_taken.read());
            }
            editor.act(copy);
        });
    }

    /// An event that `state` ignores is kept, and sets the transition off as soon as that could be taken.
    fn remembered(&mut self, state: StateId, id: TransitionId, event: EventId) {
        let (model, transition) = (self.model, &self.model.transitions[id]);
        if !transition.source.is_some_and(|source| self.leads(state, source)) {
            return;
        }
        let machine = transition.machine;
        // What the state itself does with other arguments leaves it pending.
        let forgets = |(other, it): &(_, &Transition)| {
            it.trigger == on(event) && (*other == id || !self.applies(it, state))
        };
        let listeners = self.transitions(machine).into_iter().filter(forgets);
        let listeners = Vec::from_iter(listeners.map(|(id, _)| id));
        let name = format!("remembered:{}:{}", model.state_name(state), transition.id);
        self.add(name, Site::Reception(machine, event), move |editor| {
            let is_pending = editor.flag(machine);
            listeners.iter().for_each(|&it| editor.on_taking(it, [is_pending.set(false)]));
            let mut late = Transition {
                trigger: Trigger::When(is_pending.read()),
                ..editor.model().transitions[id].clone()
            };
            let mut keep = vec![is_pending.set(true)];
            for (position, argument) in arguments(&editor.model().events[event].clone()).enumerate() {
                let kept = editor.variable(machine, argument.ty.clone());
                replace_argument(&mut late, position, &kept.read());
                keep.push(kept.write(argument));
            }
            editor.act(late);
            editor.note(on_ignoring((machine, Some(state)), event, Expr::truth(true), keep));
        });
    }

    /// An event that the machine ignores sets one of its variables back to the initial value.
    fn cleared(&mut self, machine: MachineId) {
        let model = self.model;
        let heard = self.heard(machine);
        for arrival in self.ignorable(machine, None).into_iter().filter(|it| heard.contains(&it.event)) {
            for var in spread(model.machines[machine].vars.iter().copied(), MAX_PARTNERS / 2) {
                let reset = assignment(var, literal(&model.vars[var].ty, model.vars[var].initial.clone()));
                let Arrival { name, event, condition } = arrival.clone();
                let name = format!("cleared:{}:{name}", model.var_name(var));
                self.add(name, Site::Reception(machine, event), move |editor| {
                    editor.act(on_ignoring((machine, None), event, condition.clone(), vec![reset.clone()]));
                });
            }
        }
    }

    /// What concerns `machine`, and may do nothing to it somewhere in `state`. `None` stands for the whole machine.
    pub(super) fn ignorable(&self, machine: MachineId, state: Option<StateId>) -> Vec<Arrival> {
        let leaves = Vec::from_iter(self.model.leaves(machine).filter(|&it| self.overlap(Some(it), state)));
        let arrivals = self.concerning(machine).into_iter().flat_map(|event| self.arrivals(event));
        arrivals.filter(|it| leaves.iter().any(|&leaf| self.may_ignore(machine, Some(leaf), it))).collect()
    }

    /// What concerns `machine`, and may leave it where it is somewhere in `state`.
    pub(super) fn harmless(&self, machine: MachineId, state: Option<StateId>) -> Vec<Arrival> {
        let leaves = Vec::from_iter(self.model.leaves(machine).filter(|&it| self.overlap(Some(it), state)));
        let may_stay = |event, leaf| {
            self.handlers(machine, Some(leaf), event)
                .iter()
                .all(|it| it.guard.is_some() || it.target.is_none())
        };
        let events =
            self.concerning(machine).into_iter().filter(|&it| leaves.iter().any(|&leaf| may_stay(it, leaf)));
        events.flat_map(|event| self.arrivals(event)).collect()
    }

    /// The levels that do not concern `machine`, but are read together with its state.
    pub(super) fn beside(&self, machine: MachineId) -> Vec<Arrival> {
        let levels = self.levels.iter().filter(|it| it.neighbours.contains(&machine));
        let events = &BTreeSet::from_iter(levels.map(|it| it.event)) - &self.concerning(machine);
        events.into_iter().flat_map(|event| self.arrivals(event)).collect()
    }

    /// Whether it is not plain that `machine` takes a transition for `arrival` in `state`.
    fn may_ignore(&self, machine: MachineId, state: Option<StateId>, arrival: &Arrival) -> bool {
        self.handlers(machine, state, arrival.event).iter().all(|it| it.guard.is_some())
    }

    fn handlers(&self, machine: MachineId, state: Option<StateId>, event: EventId) -> Vec<&'m Transition> {
        let applies = |it: &&Transition| state.is_some_and(|state| self.applies(it, state));
        let all = self.wiring.tried[machine].iter().map(|&id| &self.model.transitions[id]);
        all.filter(|it| it.trigger == on(event) && it.fault.is_none()).filter(applies).collect()
    }

    /// The events that `machine` has a transition for, or ignores by name.
    fn heard(&self, machine: MachineId) -> BTreeSet<EventId> {
        let (model, own) = (self.model, &self.model.machines[machine]);
        let triggers = self.transitions(machine).into_iter().filter_map(|(_, it)| match it.trigger {
            Trigger::On(stimulus) => Some(stimulus),
            _ => None,
        });
        let ignored = own.states.iter().flat_map(|&state| &model.states[state].ignores).chain(&own.ignores);
        let event = |stimulus| if let Stimulus::Event(event) = stimulus { Some(event) } else { None };
        triggers.chain(ignored.copied()).filter_map(event).collect()
    }

    /// Those, and the inputs on which another machine changes something that its conditions read.
    fn concerning(&self, machine: MachineId) -> BTreeSet<EventId> {
        let (model, mut events) = (self.model, self.heard(machine));
        let (mut vars, mut machines) = (BTreeSet::new(), BTreeSet::new());
        for condition in self.transitions(machine).into_iter().flat_map(|(_, it)| it.conditions()) {
            model.walk_deep(condition, &mut |expr| match &expr.kind {
                ExprKind::Var(pick) => vars.extend(pick.options().iter().copied()),
                ExprKind::InState(pick) => {
                    machines.extend(pick.options().iter().map(|&it| model.states[it].machine))
                }
                _ => {}
            });
        }
        for (_, transition) in model.behaviour_transitions() {
            let Trigger::On(Stimulus::Event(event)) = transition.trigger else { continue };
            let mut matters = transition.target.is_some() && machines.contains(&transition.machine);
            Stmt::walk(&transition.body, &mut |stmt| {
                matters |= matches!(stmt.kind, StmtKind::Assign { var, .. } if vars.contains(&var));
            });
            events.extend((matters && self.is_input(event)).then_some(event));
        }
        events
    }

    /// An input with each of its argument lists, if those are few; and otherwise the event with any.
    fn arrivals(&self, event: EventId) -> Vec<Arrival> {
        let declared = &self.model.events[event];
        let lists = Vec::from_iter(declared.argument_lists().take(FEW_LISTS + 1));
        if lists.len() > FEW_LISTS || !self.is_input(event) {
            return vec![self.any_arrival(event)];
        }
        let equal = |(argument, value): (Expr, &Value)| {
            let value = literal(&argument.ty, value.clone());
            Expr::binary(BinaryOp::Eq, argument, value)
        };
        let arrival = |list: Vec<Value>| Arrival {
            name: self.model.show_event(event, &list).replace(' ', ""),
            event,
            condition: all(arguments(declared).zip(&list).map(equal)),
        };
        lists.into_iter().map(arrival).collect()
    }

    fn any_arrival(&self, event: EventId) -> Arrival {
        Arrival { name: self.model.events[event].name.clone(), event, condition: Expr::truth(true) }
    }

    pub(super) fn is_input(&self, event: EventId) -> bool {
        matches!(self.model.events[event].kind, EventKind::Input { .. })
    }
}

pub fn on(event: EventId) -> Trigger {
    Trigger::On(Stimulus::Event(event))
}
