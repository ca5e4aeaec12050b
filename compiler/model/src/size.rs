//! How large the integrated model is, beside the one flat machine that it stands for.

use serde::Serialize;

use crate::ir::*;

/// The size of a model's control structure. Variables and clocks count in neither form.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, schemars::JsonSchema)]
pub struct Size {
    /// The machines, faults and gates with memory, each of which is a small automaton.
    pub parts: usize,
    /// The sum of their states.
    pub states: usize,
    /// The sum of their transitions.
    pub transitions: usize,
    /// The decimal logarithm of the states of their product.
    pub flat_states_log10: f64,
    /// That of its transitions: each transition of a part, in every state of all the others.
    pub flat_transitions_log10: Option<f64>,
}

impl Model {
    /// The sum and the product of the model's parts.
    pub fn size(&self) -> Size {
        // For each part: its states, its transitions as written, and those once for each state they apply in.
        let mut parts: IndexVec<MachineId, _> =
            self.machines.indices().map(|id| (self.leaves(id).count(), 0, 0)).collect();
        let mut leaves_within = index_vec::index_vec![0; self.states.len()];
        for leaf in self.machines.indices().flat_map(|machine| self.leaves(machine)) {
            self.ancestry(leaf).for_each(|state| leaves_within[state] += 1);
        }
        for transition in &self.transitions {
            let (states, written, applied) = &mut parts[transition.machine];
            *written += 1;
            *applied += transition.source.map_or(*states, |state| leaves_within[state]);
        }
        let machines = self.behaviour().map(|(id, _)| parts[id]);
        let faults = self.faults.iter().map(|fault| (2, 1 + usize::from(fault.transient)));
        let gates = self.nodes.iter().filter_map(|node| match &node.gate {
            Gate::Latched(_) => Some((2, 1)),
            Gate::Total(..) => Some((3, 3)),
            Gate::Held(..) | Gate::Within(..) => Some((3, 4)),
            Gate::Pand(inputs) => Some((inputs.len() + 1, 2 * inputs.len())),
            _ => None,
        });
        let parts: Vec<_> =
            machines.chain(faults.chain(gates).map(|(states, edges)| (states, edges, edges))).collect();
        let flat_states_log10 = parts.iter().fold(0.0, |sum, &(states, ..)| sum + (states as f64).log10());
        let per_state: f64 = parts.iter().map(|&(states, _, applied)| applied as f64 / states as f64).sum();
        Size {
            parts: parts.len(),
            states: parts.iter().map(|part| part.0).sum(),
            transitions: parts.iter().map(|part| part.1).sum(),
            flat_states_log10,
            flat_transitions_log10: (per_state > 0.0).then(|| flat_states_log10 + per_state.log10()),
        }
    }
}
