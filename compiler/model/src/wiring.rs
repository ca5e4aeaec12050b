//! The weave: each fault's effects tied to what they act on, and each machine's transitions in the
//! order in which they are tried.
//!
//! It is derived from a [`Model`] and never edited, so it cannot disagree with one.

use index_vec::index_vec;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::*;

/// A fault's change to the value of a signal.
#[derive(Clone, Copy, Debug)]
pub enum Override<'m> {
    /// The signal has this value.
    Value(&'m Expr),
    /// The signal keeps the value in this slot of [`Wiring::holds`].
    Hold(usize),
}

/// A `hold` effect, which needs a place in the configuration.
#[derive(Clone, Copy, Debug)]
pub struct Hold {
    /// The fault.
    pub fault: FaultId,
    /// The signal.
    pub signal: SignalId,
    /// How many of the signal's overrides come before it.
    pub after: usize,
}

/// Lookups that running or compiling a model needs.
#[derive(Clone, Debug)]
pub struct Wiring<'m> {
    /// Each signal's overrides, in the order in which they apply.
    pub overrides: IndexVec<SignalId, Vec<(FaultId, Override<'m>)>>,
    /// All `hold` effects.
    pub holds: Vec<Hold>,
    /// What faults do to each event, in the order in which they do it.
    pub tampers: IndexVec<EventId, Vec<(FaultId, &'m Tamper)>>,
    /// The faults that block each transition.
    pub blockers: IndexVec<TransitionId, Vec<FaultId>>,
    /// The faults that freeze each machine.
    pub freezers: IndexVec<MachineId, Vec<FaultId>>,
    /// For each fault, the faults whose injection makes it active: itself, then those that trigger it.
    pub activators: IndexVec<FaultId, Vec<FaultId>>,
    /// For each fault, the faults that its injection makes active: itself, then those that it triggers.
    pub activates: IndexVec<FaultId, Vec<FaultId>>,
    /// Each machine's transitions, extra ones too. Those that apply in any one state stand in the
    /// order in which they are tried there.
    pub tried: IndexVec<MachineId, Vec<TransitionId>>,
    /// The longest `after` of each state, beyond which its clock need not count; 0 if it has none.
    pub longest_after: IndexVec<StateId, u64>,
    /// The longest time that each timer is started with.
    pub longest_start: IndexVec<TimerId, u64>,
    /// The periods of all `every` triggers, shortest first, each once.
    pub periods: Vec<u64>,
    /// The `when .. for` transitions, each of which has a clock.
    pub debounces: Vec<TransitionId>,
    /// The sequences that each site matters to.
    pub listeners: FxHashMap<Site, Vec<(NodeId, &'m Sequence)>>,
}

impl<'m> Wiring<'m> {
    /// Weaves `model`.
    pub fn new(model: &'m Model) -> Self {
        let mut wiring = Wiring {
            overrides: index_vec![Vec::new(); model.signals.len()],
            holds: Vec::new(),
            tampers: index_vec![Vec::new(); model.events.len()],
            blockers: index_vec![Vec::new(); model.transitions.len()],
            freezers: index_vec![Vec::new(); model.machines.len()],
            activators: model.faults.indices().map(|fault| vec![fault]).collect(),
            activates: model.faults.indices().map(|fault| triggered(model, fault)).collect(),
            tried: index_vec![Vec::new(); model.machines.len()],
            longest_after: index_vec![0; model.states.len()],
            longest_start: index_vec![0; model.timers.len()],
            periods: Vec::new(),
            debounces: Vec::new(),
            listeners: listeners(model),
        };
        wiring.tie_effects(model);
        wiring.order_transitions(model);
        wiring.measure_clocks(model);
        wiring
    }

    fn tie_effects(&mut self, model: &'m Model) {
        for (fault, declared) in model.faults.iter_enumerated() {
            for &other in &self.activates[fault][1..] {
                self.activators[other].push(fault);
            }
            for effect in &declared.effects {
                match &effect.kind {
                    EffectKind::Override(signal, value) => {
                        self.overrides[*signal].push((fault, Override::Value(value)))
                    }
                    &EffectKind::Hold(signal) => {
                        let after = self.overrides[signal].len();
                        self.overrides[signal].push((fault, Override::Hold(self.holds.len())));
                        self.holds.push(Hold { fault, signal, after });
                    }
                    EffectKind::Tamper(event, tamper) => self.tampers[*event].push((fault, tamper)),
                    EffectKind::Block(transition) => self.blockers[*transition].push(fault),
                    EffectKind::Freeze(machine) => self.freezers[*machine].push(fault),
                    &EffectKind::Extra(extra) => self.tried[model.transitions[extra].machine].push(extra),
                    EffectKind::Send(..) | EffectKind::Triggers(_) => {}
                }
            }
        }
    }

    fn order_transitions(&mut self, model: &Model) {
        for (id, machine) in model.machines.iter_enumerated() {
            let (first, last): (Vec<TransitionId>, Vec<TransitionId>) =
                machine.transitions.iter().partition(|&&t| model.transitions[t].priority);
            let mut states = machine.states.clone();
            states.sort_by_key(|&state| std::cmp::Reverse(model.ancestry(state).count()));
            let of_states =
                states.into_iter().flat_map(|state| model.states[state].transitions.iter().copied());
            self.tried[id].extend(first.into_iter().chain(of_states).chain(last));
        }
    }

    fn measure_clocks(&mut self, model: &Model) {
        for (id, transition) in model.transitions.iter_enumerated() {
            match (&transition.trigger, transition.source) {
                (Trigger::After(wait), Some(state)) => {
                    self.longest_after[state] = self.longest_after[state].max(wait.ticks);
                }
                (Trigger::Every(period), _) => self.periods.push(period.ticks),
                (Trigger::Debounce(..), _) => self.debounces.push(id),
                _ => {}
            }
        }
        self.periods.sort_unstable();
        self.periods.dedup();
        for (_, block) in model.blocks() {
            Stmt::walk(block, &mut |stmt| {
                if let StmtKind::Start(timer, wait) = stmt.kind {
                    self.longest_start[timer] = self.longest_start[timer].max(wait.ticks);
                }
            });
        }
    }

    /// Each fault that overrides `signal` with an expression, and that expression.
    pub fn override_values(&self, signal: SignalId) -> impl Iterator<Item = (FaultId, &'m Expr)> {
        self.overrides[signal].iter().filter_map(|&(fault, change)| match change {
            Override::Value(value) => Some((fault, value)),
            Override::Hold(_) => None,
        })
    }

    /// The clock of a `when .. for` transition, as a position in [`Wiring::debounces`].
    pub fn debounce_slot(&self, transition: TransitionId) -> Option<usize> {
        self.debounces.binary_search(&transition).ok()
    }
}

/// `fault`, then the faults that it triggers, directly or not, in declaration order.
fn triggered(model: &Model, fault: FaultId) -> Vec<FaultId> {
    let mut found = vec![fault];
    let mut next = 0;
    while let Some(&current) = found.get(next) {
        next += 1;
        for effect in &model.faults[current].effects {
            if let EffectKind::Triggers(other) = effect.kind
                && !found.contains(&other)
            {
                found.push(other);
            }
        }
    }
    found[1..].sort_unstable();
    found
}

fn listeners(model: &Model) -> FxHashMap<Site, Vec<(NodeId, &Sequence)>> {
    let mut listeners = FxHashMap::<_, Vec<_>>::default();
    for (id, node) in model.nodes.iter_enumerated() {
        if let Gate::Sequence(sequence) = &node.gate {
            FxHashSet::from_iter(sequence.sites())
                .into_iter()
                .for_each(|site| listeners.entry(site).or_default().push((id, sequence)));
        }
    }
    listeners
}
