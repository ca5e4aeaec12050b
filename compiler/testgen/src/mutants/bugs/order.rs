//! Ties that are settled the other way, and edges that are waited for where a level is enough.

use faultweave_model::ir::*;

use super::editor::{all, has_portable_guard, reaction};
use super::inputs::on;
use super::{Bugs, MAX_PARTNERS, Site, spread};

impl Bugs<'_> {
    pub(super) fn of_order(&mut self, machine: MachineId) {
        let (transitions, waits) = (self.transitions(machine), self.waits(machine));
        // A tick comes to the machines in turn.
        let later =
            self.model.behaviour().map(|it| it.0).filter(|&other| other > machine && !waits.is_empty());
        let later = later.filter(|&other| self.reads(machine, other) || self.reads(other, machine));
        let neighbours = Vec::from_iter(later.take(MAX_PARTNERS).flat_map(|other| self.waits(other)));
        for (at, &(id, first)) in transitions.iter().enumerate() {
            let rivals = transitions[at + 1..].iter().filter(|(_, second)| self.are_rivals(first, second));
            for (_, second) in spread(rivals, MAX_PARTNERS) {
                let conditions = second.conditions().cloned();
                let is_enabled = all(second.source.map(Expr::in_state).into_iter().chain(conditions));
                self.add(
                    format_args!("tie:{}:{}", first.id, second.id),
                    Site::Machine(machine),
                    move |editor| {
                        editor.withhold(id, is_enabled.clone());
                    },
                );
            }
            let later = waits.iter().filter(|wait| {
                let second = &self.model.transitions[wait.transitions[0]];
                first.target.is_some()
                    && self.overlap(first.source, wait.source)
                    && self.is_due_sooner(id, second)
            });
            let elsewhere = neighbours
                .iter()
                .filter(|_| matches!(first.trigger, Trigger::After(_) | Trigger::Debounce(..)));
            for wait in
                [spread(later.cloned(), MAX_PARTNERS), spread(elsewhere.cloned(), MAX_PARTNERS)].concat()
            {
                self.add(format!("tie:{}:{}", first.id, wait.name), Site::Machine(machine), move |editor| {
                    let is_due = wait.lasted(editor, wait.ticks - 1, Vec::new());
                    let within = wait.source.map(Expr::in_state);
                    editor.withhold(id, all(within.into_iter().chain([is_due.read()])));
                });
            }
            self.edge(id, first);
        }
    }

    /// In a chain of `? :`, a later case wins over one reason for the `first`.
    pub(super) fn cases(&mut self, owner: &str, first: &Expr, rest: &Expr) {
        let (mut reasons, mut pending) = (Vec::new(), vec![first]);
        while let Some(condition) = pending.pop() {
            match &condition.kind {
                ExprKind::Logic(LogicOp::Or, a, b) => pending.extend([&**b, a]),
                _ => reasons.push(condition.span),
            }
        }
        let ExprKind::If(second, ..) = &rest.kind else { return };
        for place in
            spread(reasons, MAX_PARTNERS).into_iter().filter(|&it| it != Span::NONE && !second.chooses())
        {
            let second = (**second).clone();
            self.rewrite(format!("tie:{owner}"), place, move |reason| {
                *reason = reason.clone().and(second.clone().negated());
            });
        }
    }

    /// Whether a transition of `machine` is set off by a state of `other` or by one of its messages.
    fn reads(&self, machine: MachineId, other: MachineId) -> bool {
        let (model, mut reads) = (self.model, false);
        for (_, transition) in self.transitions(machine).into_iter().filter(|(_, it)| it.target.is_some()) {
            for condition in transition.conditions() {
                model.walk_deep(condition, &mut |expr| {
                    reads |= matches!(&expr.kind, ExprKind::InState(it) if model.states[it.options()[0]].machine == other);
                });
            }
            for (_, sender) in self.transitions(other) {
                Stmt::walk(&sender.body, &mut |stmt| {
                    reads |= matches!(stmt.kind, StmtKind::Send(event, _) if transition.trigger == on(event));
                });
            }
        }
        reads
    }

    /// Whether one offer may find both enabled, and it matters which is taken.
    fn are_rivals(&self, first: &Transition, second: &Transition) -> bool {
        let is_one_offer = match (&first.trigger, &second.trigger) {
            (Trigger::When(_), Trigger::When(_)) => first.target.or(second.target).is_some(),
            (Trigger::On(a), Trigger::On(b)) => a == b,
            _ => false,
        };
        is_one_offer && self.overlap(first.source, second.source) && has_portable_guard(self.model, second)
    }

    /// Whether `first` is offered before the wait of `second`, if both fall due in one tick.
    fn is_due_sooner(&self, first: TransitionId, second: &Transition) -> bool {
        let (model, own) = (self.model, &self.model.transitions[first]);
        match (&own.trigger, &second.trigger) {
            (Trigger::After(_), Trigger::After(_)) => {
                own.source != second.source
                    && own.source.zip(second.source).is_some_and(|(a, b)| model.is_within(a, b))
            }
            (
                Trigger::After(_) | Trigger::Every(_) | Trigger::On(Stimulus::Timer(_)),
                Trigger::Debounce(..),
            ) => true,
            (Trigger::Debounce(..), Trigger::Debounce(..)) => {
                let mut tried = self.wiring.tried[own.machine].iter().skip_while(|&&id| id != first).skip(1);
                tried.any(|&id| model.transitions[id] == *second)
            }
            _ => false,
        }
    }

    /// A condition that is true already when its state is entered counts only once it has been false.
    fn edge(&mut self, id: TransitionId, transition: &Transition) {
        let (Some(state), Trigger::When(condition) | Trigger::Debounce(condition, _)) =
            (transition.source, transition.trigger.clone())
        else {
            return;
        };
        let machine = transition.machine;
        let enters = |it: &Transition| {
            it.target.is_some_and(|to| self.model.is_within(self.model.initial_leaf(to), state))
        };
        if !self.transitions(machine).into_iter().any(|(_, it)| enters(it)) {
            return;
        }
        self.add(format_args!("edge:{}", transition.id), Site::Machine(machine), move |editor| {
            let is_old = editor.flag(machine);
            editor.on_entry(state, [is_old.write(condition.clone())]);
            let has_fallen = Trigger::When(is_old.read().and(condition.clone().negated()));
            editor.note(reaction(machine, Some(state), has_fallen, vec![is_old.set(false)]));
            editor.withhold(id, is_old.read());
        });
    }
}
