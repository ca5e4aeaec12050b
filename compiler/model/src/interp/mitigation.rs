//! The steps of a mitigation test, in which a failure strikes and its mitigation runs.

use std::sync::Arc;

use super::step::{Step, require};
use super::*;

/// How far a mitigation test has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Phase {
    /// The failure has not struck, or was repaired. Every other run stays here.
    #[default]
    Sound,
    /// The fault's effects are on, until `detected` holds.
    Undetected,
    /// The mitigation waits for the state of its `deferred`.
    Deferred,
    /// The mitigation runs.
    Running,
    /// The mitigation has ended. The only move is `clear`, if the rule lets the test go on.
    Over,
    /// The mitigation has ended under `internal`, and the system goes on with the fault masked.
    Masked,
}

impl<'m> Interpreter<'m> {
    /// The interpreter for the tests of `failure`. Without a mitigation, their steps are ordinary ones.
    pub fn for_failure(&self, failure: Option<FailureId>) -> Self {
        Interpreter { failure, ..self.clone() }
    }

    /// As [`Interpreter::for_failure`], for the name that a stored test gives.
    pub fn for_test(&self, failure: Option<&str>) -> Result<Self, String> {
        let find = |name| {
            self.model
                .failures
                .position(|it| it.name == name)
                .ok_or(format!("the spec has no failure `{name}`"))
        };
        Ok(self.for_failure(failure.map(find).transpose()?))
    }

    /// The failure under test and its mitigation, if it has one.
    pub fn mitigated(&self) -> Option<(&'m Failure, &'m Mitigation)> {
        let failure = &self.model.failures[self.failure?];
        Some((failure, &self.model.mitigations[failure.mitigation?]))
    }

    /// The fault whose effects are left out in `config`.
    pub(super) fn masked(&self, config: &Config) -> Option<FaultId> {
        match config.phase {
            Phase::Sound | Phase::Undetected => None,
            _ => self.mitigated().map(|(failure, _)| failure.fault),
        }
    }

    fn running(&self, config: &Config) -> Option<&'m Mitigation> {
        self.mitigated().filter(|_| config.phase == Phase::Running).map(|(_, mitigation)| mitigation)
    }

    /// The machines that take part in a step from `config`, in order.
    pub fn machines(&self, config: &Config) -> impl Iterator<Item = MachineId> + use<'m> {
        let last = self.running(config).and_then(|mitigation| mitigation.machine);
        self.model.behaviour().map(|(machine, _)| machine).chain(last)
    }

    /// Whether a mitigation keeps inputs from `machine`.
    pub(super) fn is_deaf(&self, config: &Config, machine: MachineId) -> bool {
        self.running(config).is_some_and(|it| !it.alongside && it.machine != Some(machine))
    }

    /// Whether a mitigation keeps ticks from `machine`.
    pub fn is_paused(&self, config: &Config, machine: MachineId) -> bool {
        self.is_deaf(config, machine)
            && !matches!(self.model.machines[machine].role, Some(Role::Plant | Role::Actuator))
    }
}

impl Step<'_, '_> {
    /// Makes the move if the mitigation gives it a meaning of its own, and says whether it did.
    pub fn begin_mitigated(&mut self, action: &Move) -> Result<bool, Stop> {
        let Some((failure, mitigation)) = self.interp.mitigated() else { return Ok(false) };
        match (self.config.phase, action) {
            (Phase::Sound, &Move::Inject(fault)) if fault == failure.fault => {
                self.strike(failure, mitigation)?
            }
            (Phase::Over, &Move::Clear(fault)) if fault == failure.fault => {
                self.repair(fault, mitigation.rule)?
            }
            (Phase::Over, _) => return Err(Stop::Impossible),
            (_, &Move::Clear(fault)) if fault == failure.fault => return Err(Stop::Impossible),
            (Phase::Sound, _) if matches!(mitigation.rule, Rule::Retry(_)) && *action != Move::Start => {
                self.save();
                return Ok(false);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn save(&mut self) {
        self.config.checkpoint = None;
        self.config.checkpoint = Some(Arc::new(self.config.clone()));
    }

    fn strike(&mut self, failure: &Failure, mitigation: &Mitigation) -> Result<(), Stop> {
        let is_in = |&state: &StateId| self.interp.is_in(&self.config, state);
        require(failure.applies.as_ref().is_none_or(|states| states.iter().any(is_in)))?;
        let goes_back = matches!(mitigation.rule, Rule::Rollback { .. } | Rule::Retry(_));
        require(!goes_back || self.config.checkpoint.is_some())?;
        if failure.detected.is_some() {
            self.config.phase = Phase::Undetected;
            return self.inject(failure.fault);
        }
        self.require_injectable(failure.fault)?;
        self.config.injected[failure.fault] = true;
        self.config.phase = Phase::Deferred;
        Ok(())
    }

    fn repair(&mut self, fault: FaultId, rule: Rule) -> Result<(), Stop> {
        require(!matches!(rule, Rule::Stop | Rule::Rollback { stop: true, .. }))?;
        self.config.phase = Phase::Sound;
        self.deactivate(fault);
        if let Some(saved) = self.config.checkpoint.take() {
            let Config { states, vars, clocks, timers, debounces, channels, delayed, .. } =
                Arc::unwrap_or_clone(saved);
            self.config =
                Config { states, vars, clocks, timers, debounces, channels, delayed, ..self.config.clone() };
        }
        if let Rule::Rollforward(target) = rule {
            let machine = self.model.states[target].machine;
            let outer = self.model.common_parent(Some(self.config.states[machine]), target);
            self.leave(machine, outer)?;
            self.enter(outer, target)?;
        }
        Ok(())
    }

    /// Takes the mitigation on from a step that has settled. Several phases may pass in one step.
    pub fn mitigate(&mut self) -> Result<(), Stop> {
        let Some((failure, mitigation)) = self.interp.mitigated() else { return Ok(()) };
        if self.config.phase == Phase::Undetected && self.peek(failure.detected)? {
            self.config.phase = Phase::Deferred;
        }
        let is_due = match mitigation.rule {
            Rule::Deferred(state) => self.interp.is_in(&self.config, state),
            _ => true,
        };
        if self.config.phase == Phase::Deferred && is_due {
            self.config.phase = Phase::Running;
            mitigation.machine.map_or(Ok(()), |machine| self.start_afresh(machine))?;
        }
        // A fault that was detected in this step has lost its effects, which a `when` may notice.
        self.settle()?;
        if self.config.phase == Phase::Running
            && mitigation.machine.is_none_or(|machine| self.model.is_final(self.config.states[machine]))
        {
            self.config.phase = if mitigation.rule == Rule::Internal { Phase::Masked } else { Phase::Over };
        }
        if let (Phase::Sound, Rule::Rollback { to, .. }) = (self.config.phase, mitigation.rule)
            && self.interp.is_in(&self.config, to)
        {
            self.save();
        }
        Ok(())
    }

    /// The value that `node` would have if the step ended here.
    fn peek(&mut self, node: Option<NodeId>) -> Result<bool, Stop> {
        let before = self.config.clone();
        self.observe()?;
        let after = std::mem::replace(&mut self.config, before);
        Ok(node.is_none_or(|node| after.nodes[node].value))
    }

    fn start_afresh(&mut self, id: MachineId) -> Result<(), Stop> {
        let (model, machine) = (self.model, &self.model.machines[id]);
        machine.vars.iter().for_each(|&var| self.config.vars[var] = model.vars[var].initial.clone());
        machine.timers.iter().for_each(|&timer| self.config.timers[timer] = 0);
        machine.states.iter().for_each(|&state| self.config.clocks[state] = 0);
        self.enter(None, machine.initial)
    }
}
