//! Configurations: everything that a step leaves behind for the next.

use std::sync::Arc;

use index_vec::index_vec;

use super::{Interpreter, Phase};
use crate::ir::*;

/// A message on its way.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct QueuedMessage {
    /// The message.
    pub event: EventId,
    /// Its arguments.
    pub args: Vec<Value>,
    /// On a channel with a deadline, how long it has waited; under `delay`, how long it has still to wait.
    pub ticks: u64,
}

/// What an observer remembers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Memory {
    /// Its value after the last step.
    pub value: bool,
    /// For `held`, `within` and `total`, the ticks counted, up to the gate's duration. For `pand`, how
    /// many of its first inputs are true and became so in order. For a sequence, its stages so far.
    pub count: u64,
}

/// A configuration. No clock counts further than anything can tell, so a model has finitely many.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Config {
    /// Each machine's innermost state.
    pub states: IndexVec<MachineId, StateId>,
    /// Each variable's value.
    pub vars: IndexVec<VarId, Value>,
    /// The time spent in each state that a machine is in, up to its longest `after`; 0 for the others.
    pub clocks: IndexVec<StateId, u64>,
    /// The ticks left on each timer; 0 if it is stopped.
    pub timers: IndexVec<TimerId, u64>,
    /// The time since the start, modulo each of [`Wiring::periods`](crate::wiring::Wiring::periods).
    pub phases: Vec<u64>,
    /// For each `when .. for`, how long its condition has held, up to its duration.
    pub debounces: Vec<Option<u64>>,
    /// The contents of each channel, oldest first.
    pub channels: IndexVec<ChannelId, Vec<QueuedMessage>>,
    /// The messages that `delay` holds back, oldest first.
    pub delayed: Vec<QueuedMessage>,
    /// The faults that were injected and not cleared. Those that they trigger are active too.
    pub injected: IndexVec<FaultId, bool>,
    /// The value that each `hold` keeps while its fault is active.
    pub held: Vec<Option<Value>>,
    /// Each observer's value and memory.
    pub nodes: IndexVec<NodeId, Memory>,
    /// How far a mitigation test has come.
    pub phase: Phase,
    /// Where a mitigation test's `rollback` or `retry` would go back to.
    pub checkpoint: Option<Arc<Config>>,
}

impl Config {
    /// About how much memory it takes, in the manner of [`Value::bytes`].
    pub fn bytes(&self) -> usize {
        let messages = || self.channels.iter().flatten().chain(&self.delayed);
        let values =
            self.vars.iter().chain(self.held.iter().flatten()).chain(messages().flat_map(|it| &it.args));
        let counts = self.states.len() + self.clocks.len() + self.timers.len() + self.phases.len();
        let words = counts + 2 * (self.debounces.len() + self.nodes.len()) + 5 * messages().count();
        512 + 8 * words + self.injected.len() + values.map(Value::bytes).sum::<usize>()
    }
}

impl Interpreter<'_> {
    /// The configuration before the start: initial values and states, with no `entry` run yet.
    pub fn blank(&self) -> Config {
        let model = self.model;
        Config {
            states: model.machines.iter().map(|machine| model.initial_leaf(machine.initial)).collect(),
            vars: model.vars.iter().map(|var| var.initial.clone()).collect(),
            clocks: index_vec![0; model.states.len()],
            timers: index_vec![0; model.timers.len()],
            phases: vec![0; self.wiring.periods.len()],
            debounces: vec![None; self.wiring.debounces.len()],
            channels: index_vec![Vec::new(); model.channels.len()],
            delayed: Vec::new(),
            injected: index_vec![false; model.faults.len()],
            held: vec![None; self.wiring.holds.len()],
            nodes: index_vec![Memory::default(); model.nodes.len()],
            phase: Phase::Sound,
            checkpoint: None,
        }
    }

    /// Whether `fault` is active in `config`.
    pub fn is_active(&self, config: &Config, fault: FaultId) -> bool {
        config.injected[fault] || self.acts(config, fault)
    }

    /// Whether the effects of `fault` apply in `config`. A mitigation leaves out those of its own fault.
    pub fn acts(&self, config: &Config, fault: FaultId) -> bool {
        self.wiring.activators[fault].iter().any(|&it| config.injected[it] && self.masked(config) != Some(it))
    }

    /// Whether the machine of `state` is in it, or in a state inside it.
    pub fn is_in(&self, config: &Config, state: StateId) -> bool {
        self.model.is_within(config.states[self.model.states[state].machine], state)
    }
}
