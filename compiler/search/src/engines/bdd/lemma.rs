//! A set of states as gates, a multiplexer for each node of its diagram.

use faultweave_bdd::{Bdd, Level, Result};
use rustc_hash::FxHashMap;

use super::Symbolic;
use crate::circuit::{Circuit, Conditions, Wire};

impl Symbolic {
    /// The lemma that a state of `circuit`, which stores the same cells, is among `states`.
    pub(super) fn lemma(&mut self, states: Bdd, circuit: &Circuit) -> Result<Conditions> {
        let allowed = self.bdd.cube(self.order.allowed.values().copied())?;
        let states = self.bdd.exists(states, allowed)?;
        let (mut lemma, mut variables) =
            (Conditions::new(circuit.state_bits()), FxHashMap::<Level, Wire>::default());
        for (id, cell) in circuit.layout.cells.iter_enumerated().filter(|(_, cell)| cell.is_stored()) {
            let offset = lemma.gates.minus(&circuit.value(id, |bit| Wire::of(1 + bit)), &cell.lo.into());
            variables.extend(
                self.order.cells[id].iter().enumerate().map(|(bit, &level)| (level, offset.bit(bit))),
            );
        }
        let mut wires = FxHashMap::from_iter([(Bdd::FALSE, Wire::FALSE), (Bdd::TRUE, Wire::TRUE)]);
        let mut pending = vec![states];
        while let Some(node) = pending.pop() {
            if wires.contains_key(&node) {
                continue;
            }
            let level = self.bdd.level(node);
            let (low, high) = self.bdd.cofactors(node, level);
            match wires.get(&low).zip(wires.get(&high)) {
                Some((&low, &high)) => _ = wires.insert(node, lemma.gates.ite(variables[&level], high, low)),
                None => pending.extend([node, low, high]),
            }
        }
        lemma.wires.push(wires[&states]);
        Ok(lemma)
    }
}
