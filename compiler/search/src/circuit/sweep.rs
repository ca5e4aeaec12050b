//! Finding the gates of a follower that seem always to equal a gate of its leader, from their values in sample steps.
//!
//! Gates with the same values in all samples fall into one class, and a gate of the follower is replaced by one of
//! the leader's in its class (as in SAT sweeping). Samples prove nothing, so each replacement leaves a wire that is
//! true where it is wrong, and a proof must show that none of those ever is.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::gates::{Gates, Lanes, Wire};

/// How many of the leader's gates with the same values are looked at.
const MAX_CANDIDATES: usize = 64;

/// Steps, one in each lane: the bits of the state, and the inputs.
pub struct Sample {
    pub state: Vec<Lanes>,
    pub inputs: Vec<Lanes>,
}

pub struct Sweep {
    /// For each node, its value in each sample.
    values: Vec<Lanes>,
    /// For each sample, the lanes that count.
    masks: Vec<Lanes>,
    /// The leader's wires, under their values; and how many nodes it has.
    classes: FxHashMap<u64, Vec<Wire>>,
    own: usize,
    /// For a node of the follower, what it would be if each of its cells equalled its twin.
    if_merged: FxHashMap<usize, Wire>,
    /// For each gate that was replaced, where it differs from its replacement.
    pub guesses: Vec<Wire>,
}

impl Sweep {
    /// The sweep onto all of `gates`, in the steps in which `settles` is true. `bit` gives an input in a sample.
    pub fn new(
        gates: &Gates,
        samples: &[Sample],
        settles: Wire,
        bit: impl Fn(&Sample, usize) -> Lanes,
    ) -> Sweep {
        let (masks, classes) = (vec![0; samples.len()], FxHashMap::default());
        let mut sweep = Sweep {
            values: masks.clone(),
            masks,
            classes,
            own: gates.len(),
            if_merged: FxHashMap::default(),
            guesses: Vec::new(),
        };
        let inputs = (1..gates.len()).take_while(|&node| gates.gate(node).is_none()).count();
        sweep.values.reserve(2 * gates.len() * samples.len());
        for node in 1..gates.len() {
            match gates.gate(node) {
                None => sweep.values.extend(samples.iter().map(|sample| bit(sample, node))),
                Some(gate) => sweep.compute(gate),
            }
        }
        sweep.masks = (0..samples.len()).map(|at| sweep.value(settles, at)).collect();
        for node in 1 + inputs..gates.len() {
            let Some((key, wire)) = sweep.key(Wire::of(node)) else { continue };
            Some(sweep.classes.entry(key).or_default())
                .filter(|it| it.len() < MAX_CANDIDATES)
                .into_iter()
                .for_each(|it| it.push(wire));
        }
        sweep
    }

    fn value(&self, wire: Wire, sample: usize) -> Lanes {
        self.values[wire.node() * self.masks.len() + sample] ^ Lanes::from(wire.is_inverted()).wrapping_neg()
    }

    fn compute(&mut self, gate: [Wire; 3]) {
        for sample in 0..self.masks.len() {
            let [select, a, b] = gate.map(|wire| self.value(wire, sample));
            self.values.push(b ^ (select & (a ^ b)));
        }
    }

    /// A number for the values of `wire` or of its inverse, with which of the two that is. A constant has none: most
    /// gates that seem to be one are only seldom true.
    fn key(&self, wire: Wire) -> Option<(u64, Wire)> {
        let (first, mask) = self.masks.iter().enumerate().find(|it| *it.1 != 0)?;
        let wire = wire.inverted_if(self.value(wire, first) >> mask.trailing_zeros() & 1 == 1);
        let values = self.masks.iter().enumerate().map(|(at, mask)| self.value(wire, at) & mask);
        let (key, any) =
            values.fold((0u64, 0), |(key, any), lanes| (FxBuildHasher.hash_one((key, lanes)), any | lanes));
        (any != 0).then_some((key, wire))
    }

    /// The leader's wire that `wire` is taken for, or else itself.
    pub fn replace(&mut self, gates: &mut Gates, wire: Wire) -> Wire {
        let Some(gate) = gates.gate(wire.node()).filter(|_| wire.node() >= self.own) else { return wire };
        for node in self.values.len() / self.masks.len()..=wire.node() {
            self.compute(gates.gate(node).expect("no input is added to a follower"));
        }
        let [select, a, b] = gate.map(|operand| self.if_merged(operand));
        let if_merged = gates.ite(select, a, b).inverted_if(wire.is_inverted());
        self.if_merged.insert(wire.node(), if_merged.inverted_if(wire.is_inverted()));
        let Some((key, plain)) = self.key(wire) else { return wire };
        // Its twin is what it would be if all cells were merged. Failing that, the one that has most operands in
        // common is the one that the gates after it read.
        let shared = |twin: &&Wire| {
            let operands = gates.gate(twin.node()).into_iter().flatten();
            operands
                .filter(|it| it.node() != 0 && [select, a, b].iter().any(|own| own.node() == it.node()))
                .count()
        };
        let twin = match if_merged.node() < self.own {
            true => self.key(if_merged).filter(|it| it.0 == key).map(|it| it.1),
            false => self.classes.get(&key).and_then(|class| class.iter().rev().max_by_key(shared)).copied(),
        };
        let Some(twin) = twin else { return wire };
        self.guesses.push(gates.xor(plain, twin));
        twin.inverted_if(plain != wire)
    }

    fn if_merged(&self, wire: Wire) -> Wire {
        self.if_merged.get(&wire.node()).map_or(wire, |if_merged| if_merged.inverted_if(wire.is_inverted()))
    }

    /// Notes that `wire` of the follower stands where the leader has `twin`.
    pub fn pair(&mut self, wire: Wire, twin: Wire) {
        self.if_merged.extend(
            (wire.node() != 0 && wire != twin).then(|| (wire.node(), twin.inverted_if(wire.is_inverted()))),
        );
    }
}
