//! Warnings of states that no run enters and transitions that none takes.

use faultweave_model::ir::TransitionId;
use faultweave_search::{Answer, Target};
use rustc_hash::FxHashSet;

use super::obligation::{Obligation, Role};
use super::{ANY_FAULTS, CheckId, Verdict, Verification, Warning, WarningId};

impl Verification<'_> {
    /// Two questions for each transition: whether it is taken without faults, which is cheap to see, and at all.
    pub(super) fn reachability(&self) -> Vec<Obligation> {
        let bounds = [0, self.fault_bound(ANY_FAULTS).0];
        let ask = |copies: Vec<_>| {
            bounds
                .map(|bound| Obligation::new(self.model, Target::Took(copies.clone()), bound, Role::Advisory))
        };
        self.model.transitions_by_id().into_values().flat_map(ask).collect()
    }

    /// Turns the answers to [`Verification::reachability`] into warnings.
    pub(super) fn warn_of_unreached(&mut self, answers: Vec<Answer>) {
        let model = self.model;
        let mut limit = match self.fault_bound(ANY_FAULTS) {
            (most, Verdict::HoldsUpTo(_)) => format!(" within --max-faults {most}"),
            _ => String::new(),
        };
        if self.report.checks.iter().any(|check| check.id == CheckId::Errors && check.is_violated()) {
            limit += " without a run-time error";
        }
        if model.machines.iter().any(|machine| machine.mitigation.is_some()) {
            limit += " outside a mitigation test";
        }
        let mut dead = model.transitions_by_id();
        let mut with_faults = answers.iter().skip(1).step_by(2);
        dead.retain(|_, _| with_faults.next().is_some_and(Answer::is_unreachable));
        let never: FxHashSet<TransitionId> = dead.values().flatten().copied().collect();

        let mut warn = |id, message, span| self.warn(Warning { id, message, span });
        for &state in model.behaviour().flat_map(|(_, machine)| &machine.states) {
            if model.entering(state).is_some_and(|ways| ways.iter().all(|way| never.contains(way))) {
                let name = model.state_name(state);
                warn(
                    WarningId::UnreachedState(name.clone()),
                    format!("no run enters the state {name}{limit}"),
                    model.states[state].span,
                );
            }
        }
        for (id, copies) in dead {
            warn(
                WarningId::UnreachedTransition(id.into()),
                format!("no run takes the transition {id}{limit}"),
                model.transitions[copies[0]].span,
            );
        }
    }
}
