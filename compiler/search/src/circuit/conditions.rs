//! Conditions on a state that stand apart from any system, so that engines can hand them to each other.

use super::gates::{Gates, Lanes, Wire};
use super::{Circuit, System};

/// Wires whose inputs are the bits of a state.
#[derive(Clone, Default)]
pub struct Conditions {
    pub gates: Gates,
    pub wires: Vec<Wire>,
}

impl std::fmt::Debug for Conditions {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} conditions", self.wires.len())
    }
}

impl Conditions {
    /// None yet, about a state of so many bits.
    pub fn new(bits: usize) -> Conditions {
        let mut none = Conditions::default();
        none.gates.inputs(bits);
        none
    }

    /// Where each is true, given each bit of a state in each lane.
    pub fn lanes(&self, state: &[Lanes]) -> Vec<Lanes> {
        let mut values = [&[0], state].concat();
        values.resize(self.gates.len(), 0);
        self.gates.evaluate(1 + state.len(), &mut values);
        self.wires.iter().map(|wire| wire.read(&values)).collect()
    }

    /// Their copies in `gates`, for a `state` there.
    pub fn at(&self, gates: &mut Gates, state: &[Wire]) -> Vec<Wire> {
        let image = gates.import(&self.gates, |_| true, |_, _, node| state[node - 1]);
        self.wires.iter().map(|&wire| image.of(wire)).collect()
    }

    /// The copies in `gates` of those that read no bit but the constants and latches of `system`, whose values are `latches` there.
    pub fn about(&self, system: &System<'_>, gates: &mut Gates, latches: &[Wire]) -> Vec<Wire> {
        let latch = |node: usize| {
            let constant = system.constants.get(node - 1).copied().flatten().map(Wire::from);
            constant.or_else(|| Some(latches[system.bits.binary_search(&(node - 1)).ok()?]))
        };
        let mut is_foreign = vec![false; self.gates.len()];
        for node in 1..self.gates.len() {
            let gate = self.gates.gate(node);
            is_foreign[node] =
                gate.map_or_else(|| latch(node).is_none(), |it| it.iter().any(|it| is_foreign[it.node()]));
        }
        let own = self.wires.iter().copied().filter(|wire| !is_foreign[wire.node()]);
        let mut cone = vec![false; self.gates.len()];
        self.gates.extend_cone(&mut cone, own.clone(), |_| None);
        let bind = |_: &mut Gates, _: &_, node| latch(node).unwrap_or(Wire::FALSE);
        let image = gates.import(&self.gates, |node| cone[node], bind);
        own.map(|wire| image.of(wire)).collect()
    }
}

impl Circuit {
    /// The copies in `gates`, whose first inputs are the bits of a state, of what the spec claims never to be true.
    pub(super) fn claims_in(&self, gates: &mut Gates) -> Vec<Wire> {
        let mut cone = vec![false; self.gates.len()];
        self.gates.extend_cone(&mut cone, self.claims.iter().copied(), |_| None);
        let image = gates.import(&self.gates, |node| cone[node], |_, _, node| Wire::of(node));
        self.claims.iter().map(|&claim| image.of(claim)).collect()
    }

    /// The lemma that the claim at this position is right.
    pub fn claim(&self, position: usize) -> Conditions {
        let mut lemma = Conditions::new(self.state_bits());
        let forbidden = self.claims_in(&mut lemma.gates)[position];
        lemma.wires.push(!forbidden);
        lemma
    }
}
