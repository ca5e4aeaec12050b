//! The integrated model: behaviour, faults, fault trees and failure tables in flat tables, tied by ids.
//!
//! A model is well-typed and its names are resolved. Arrays and parts are expanded to
//! their instances, and durations are counted in ticks. Nothing else is simplified: an expression
//! keeps the shape and the place that the user gave it, so that results can be told in the spec's words.

mod behaviour;
mod expr;
mod failures;
mod faults;
mod ids;
mod parts;
mod renumber;
mod sequence;
mod source;
mod trees;
mod types;
mod visit;

pub use behaviour::*;
pub use expr::*;
pub use failures::*;
pub use faults::*;
pub use ids::*;
pub use index_vec::IndexVec;
pub use parts::*;
pub use renumber::*;
pub use sequence::*;
use serde::Serialize;
pub use source::*;
pub use trees::*;
pub use types::*;

/// A whole system. Every table is in declaration order unless it says otherwise: files depth first,
/// then position in the file, then instance index. Names are stored without backticks.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Model {
    /// The length of a tick; 1000 if the spec declares none.
    pub tick_ms: u64,
    /// Whether the spec states that length.
    #[serde(skip)]
    pub declares_tick: bool,
    /// The files that spans point into; the entry file is the last.
    #[serde(serialize_with = "source::names")]
    pub files: IndexVec<FileId, Source>,
    /// Enum types.
    pub enums: IndexVec<EnumId, Enum>,
    /// Requirements.
    pub requirements: IndexVec<RequirementId, Requirement>,
    /// Inputs, outputs and messages.
    pub events: IndexVec<EventId, Event>,
    /// Channels.
    pub channels: IndexVec<ChannelId, Channel>,
    /// Functions.
    pub functions: IndexVec<FunctionId, Function>,
    /// Top-level signals and those of machines, in any order.
    pub signals: IndexVec<SignalId, Signal>,
    /// Machine instances, and the bodies of mitigations.
    pub machines: IndexVec<MachineId, Machine>,
    /// The states of all machines.
    pub states: IndexVec<StateId, State>,
    /// The variables of all machines.
    pub vars: IndexVec<VarId, Var>,
    /// The timers of all machines.
    pub timers: IndexVec<TimerId, Timer>,
    /// The transitions of all machines, and the extra ones of faults.
    pub transitions: IndexVec<TransitionId, Transition>,
    /// Fault instances, and the faults that external and unbound tree events act as.
    pub faults: IndexVec<FaultId, Fault>,
    /// Common-cause groups.
    pub groups: Vec<Group>,
    /// Everything that observes the system. Each node comes after the nodes that it reads.
    pub nodes: IndexVec<NodeId, Node>,
    /// Fault trees.
    pub trees: IndexVec<TreeId, Tree>,
    /// Hazards declared as such; see also [`Model::all_hazards`].
    pub hazards: IndexVec<HazardId, Hazard>,
    /// Invariants.
    pub invariants: Vec<Invariant>,
    /// Bounded responses.
    pub responses: Vec<Response>,
    /// LTL properties.
    pub properties: Vec<Property>,
    /// Test purposes.
    pub scenarios: Vec<Scenario>,
    /// Failure tables.
    pub tables: IndexVec<TableId, Table>,
    /// The rows of all failure tables.
    pub failures: IndexVec<FailureId, Failure>,
    /// Mitigations.
    pub mitigations: IndexVec<MitigationId, Mitigation>,
    /// The parts, each before those in it.
    #[serde(skip)]
    pub parts: Vec<Part>,
    /// In the model of a [part](crate::part), the inputs that stand for the rest of the system.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ports: Vec<(EventId, Port)>,
    /// Whether run-time errors are there to keep runs from some steps, so that what they hide is meant to be hidden.
    /// Only in a copy that the tool makes.
    #[serde(skip)]
    pub is_fenced: bool,
}

/// What an input of a part stands for. A mitigation keeps neither kind from the other machines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Port {
    /// A message from outside.
    Message,
    /// A new value of something outside that the part reads.
    Setting,
}

impl Model {
    /// What `event` stands for, if it is among the [`Model::ports`].
    pub fn port(&self, event: EventId) -> Option<Port> {
        self.ports.iter().find(|(id, _)| *id == event).map(|&(_, port)| port)
    }

    /// The machines that run in an ordinary step, in order: all but the bodies of mitigations.
    pub fn behaviour(&self) -> impl Iterator<Item = (MachineId, &Machine)> {
        self.machines.iter_enumerated().filter(|(_, machine)| machine.mitigation.is_none())
    }

    /// The transitions of machines and faults, but not of mitigations.
    pub fn behaviour_transitions(&self) -> impl Iterator<Item = (TransitionId, &Transition)> {
        self.transitions.iter_enumerated().filter(|(_, t)| self.machines[t.machine].mitigation.is_none())
    }

    /// [`Model::behaviour_transitions`] under their ids, which a fault's transitions in several instances share.
    pub fn transitions_by_id(&self) -> indexmap::IndexMap<&str, Vec<TransitionId>> {
        let mut by_id = indexmap::IndexMap::<_, Vec<_>>::new();
        self.behaviour_transitions().for_each(|(id, t)| by_id.entry(t.id.as_str()).or_default().push(id));
        by_id
    }

    /// The transitions that lead into `state` or a state inside it; `None` if its machine starts there.
    pub fn entering(&self, state: StateId) -> Option<Vec<TransitionId>> {
        let inside = |target| self.is_within(self.initial_leaf(target), state);
        let entering = self.transitions.iter_enumerated().filter(|(_, t)| t.target.is_some_and(inside));
        (!inside(self.machines[self.states[state].machine].initial))
            .then(|| entering.map(|(id, _)| id).collect())
    }

    /// Hazards, then trees, each with the node that is true when it is reached.
    pub fn all_hazards(&self) -> impl Iterator<Item = (&Claim, NodeId)> {
        let hazards = self.hazards.iter().map(|hazard| (&hazard.claim, hazard.node));
        hazards.chain(self.trees.iter().map(|tree| (&tree.claim, tree.top)))
    }

    /// `state` and the states around it, innermost first.
    pub fn ancestry(&self, state: StateId) -> impl Iterator<Item = StateId> {
        std::iter::successors(Some(state), |&state| self.states[state].parent)
    }

    /// Whether `inner` is `outer` or lies inside it.
    pub fn is_within(&self, inner: StateId, outer: StateId) -> bool {
        self.ancestry(inner).any(|state| state == outer)
    }

    /// The innermost state that entering `state` leads to, through `initial` states.
    pub fn initial_leaf(&self, mut state: StateId) -> StateId {
        while let Some(inner) = self.states[state].initial {
            state = inner;
        }
        state
    }

    /// The states of `machine` that have no state inside them.
    pub fn leaves(&self, machine: MachineId) -> impl Iterator<Item = StateId> {
        self.machines[machine].states.iter().copied().filter(|&state| self.states[state].initial.is_none())
    }

    /// Whether a machine may rest in `state`: it, or a state around it, is `final`.
    pub fn is_final(&self, state: StateId) -> bool {
        self.ancestry(state).any(|state| self.states[state].is_final)
    }

    /// The nearest state that strictly contains both `source` and `target`. A transition between
    /// them neither leaves nor enters it.
    pub fn common_parent(&self, source: Option<StateId>, target: StateId) -> Option<StateId> {
        self.ancestry(source?).skip(1).find(|&outer| outer != target && self.is_within(target, outer))
    }

    /// The states entered on the way from inside `outer` to `target` and on to its initial leaf, in order.
    pub fn entered(&self, outer: Option<StateId>, target: StateId) -> Vec<StateId> {
        let mut path: Vec<_> =
            self.ancestry(self.initial_leaf(target)).take_while(|&s| Some(s) != outer).collect();
        path.reverse();
        path
    }

    /// `Machine.State`.
    pub fn state_name(&self, state: StateId) -> String {
        format!("{}.{}", self.machines[self.states[state].machine].name, self.states[state].name)
    }

    /// The names of `faults`, sorted.
    pub fn fault_names(&self, faults: &[FaultId]) -> Vec<&str> {
        let mut names: Vec<_> = faults.iter().map(|&fault| self.faults[fault].name.as_str()).collect();
        names.sort_unstable();
        names
    }

    /// `Machine.variable`.
    pub fn var_name(&self, var: VarId) -> String {
        format!("{}.{}", self.machines[self.vars[var].machine].name, self.vars[var].name)
    }

    /// `Machine.signal`, or the bare name of a top-level signal.
    pub fn signal_name(&self, signal: SignalId) -> String {
        let Signal { name, machine, .. } = &self.signals[signal];
        machine.map_or_else(|| name.clone(), |machine| format!("{}.{name}", self.machines[machine].name))
    }
}
