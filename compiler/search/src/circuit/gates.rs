//! A graph of gates in which nothing is built twice.
//!
//! It is an and-inverter graph with one change: the gate is a multiplexer, of which `and` and `xor` are
//! special cases. A step is mostly `if`, so that takes a third of the gates, and of the solver's variables.

use std::convert::Infallible;
use std::ops::Not;

use rustc_hash::FxHashMap;

use crate::bits::{Bit, Bits, Logic};

/// The output of a gate or an input, perhaps inverted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Wire(u32);

impl Wire {
    pub const FALSE: Wire = Wire(0);
    pub const TRUE: Wire = Wire(1);

    pub fn of(node: usize) -> Wire {
        Wire((node as u32) << 1)
    }

    /// The number of its gate or input. A gate's is greater than those that it reads.
    pub fn node(self) -> usize {
        (self.0 >> 1) as usize
    }

    pub fn is_inverted(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn inverted_if(self, invert: bool) -> Wire {
        Wire(self.0 ^ u32::from(invert))
    }
}

impl Not for Wire {
    type Output = Wire;

    fn not(self) -> Wire {
        self.inverted_if(true)
    }
}

impl From<bool> for Wire {
    fn from(value: bool) -> Wire {
        Wire(value.into())
    }
}

impl Bit for Wire {
    const FALSE: Wire = Wire::FALSE;
}

/// An integer on wires.
pub type Bus = Bits<Wire>;

/// A selector, the value where that is true, and the value where it is false. That of an input is all false.
type Gate = [Wire; 3];
const INPUT: Gate = [Wire::FALSE; 3];

#[derive(Clone)]
pub struct Gates {
    nodes: Vec<Gate>,
    known: FxHashMap<Gate, Wire>,
    /// How many gates were asked for, whether or not they were new.
    pub work: u64,
}

impl Default for Gates {
    fn default() -> Gates {
        Gates { nodes: vec![INPUT], known: FxHashMap::default(), work: 0 }
    }
}

/// Where each node of one graph has its copy in another.
pub struct Image(Vec<Wire>);

impl Image {
    pub fn of(&self, wire: Wire) -> Wire {
        self.0[wire.node()].inverted_if(wire.is_inverted())
    }

    pub fn bus(&self, bus: &Bus) -> Bus {
        bus.map(|wire| self.of(wire))
    }
}

impl Gates {
    /// How many nodes there are, the constant among them.
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn bytes(&self) -> usize {
        self.nodes.len() * 48
    }

    /// The gate at `node`; nothing if that is an input or the constant.
    #[inline]
    pub fn gate(&self, node: usize) -> Option<Gate> {
        Some(self.nodes[node]).filter(|gate| gate[0] != Wire::FALSE)
    }

    pub fn input(&mut self) -> Wire {
        self.nodes.push(INPUT);
        Wire::of(self.nodes.len() - 1)
    }

    pub fn inputs(&mut self, count: usize) -> Vec<Wire> {
        (0..count).map(|_| self.input()).collect()
    }

    fn add(&mut self, gate: Gate) -> Wire {
        *self.known.entry(gate).or_insert_with(|| {
            self.nodes.push(gate);
            Wire::of(self.nodes.len() - 1)
        })
    }

    /// What `wire` comes to where `given` is true, as far as its own gate shows.
    pub(super) fn given(&self, wire: Wire, given: Wire) -> Wire {
        if wire.node() == given.node() {
            return (wire == given).into();
        }
        let value = match self.gate(wire.node()) {
            Some([select, a, b]) if select.node() == given.node() => {
                if select == given {
                    a
                } else {
                    b
                }
            }
            Some([a, b, Wire::FALSE]) if b.node() == given.node() => {
                if b == given {
                    a
                } else {
                    Wire::FALSE
                }
            }
            _ => return wire,
        };
        value.inverted_if(wire.is_inverted())
    }

    pub fn and(&mut self, a: Wire, b: Wire) -> Wire {
        self.work += 1;
        match (a.min(b), a.max(b)) {
            (Wire::FALSE, _) => Wire::FALSE,
            (Wire::TRUE, b) => b,
            (a, b) => match self.given(b, a) {
                same if same == b => self.add([a, b, Wire::FALSE]),
                simpler => self.and(a, simpler),
            },
        }
    }

    pub fn or(&mut self, a: Wire, b: Wire) -> Wire {
        !self.and(!a, !b)
    }

    pub fn xor(&mut self, a: Wire, b: Wire) -> Wire {
        self.work += 1;
        let plain = match (Wire::of(a.node().min(b.node())), Wire::of(a.node().max(b.node()))) {
            (Wire::FALSE, b) => b,
            (a, b) if a == b => Wire::FALSE,
            (a, b) => self.add([a, !b, b]),
        };
        plain.inverted_if(a.is_inverted() != b.is_inverted())
    }

    /// `a` where `select` is true, and `b` elsewhere.
    pub fn ite(&mut self, select: Wire, a: Wire, b: Wire) -> Wire {
        self.work += 1;
        if select.is_inverted() {
            return self.ite(!select, b, a);
        } else if select == Wire::FALSE || a == b {
            return b;
        }
        match (self.given(a, select), self.given(b, !select)) {
            (a, b) if a == b => a,
            (a, Wire::FALSE) => self.and(select, a),
            (a, Wire::TRUE) => self.or(!select, a),
            (Wire::FALSE, b) => self.and(!select, b),
            (Wire::TRUE, b) => self.or(select, b),
            (a, b) if a == !b => self.xor(select, b),
            (a, b) if b.is_inverted() => !self.add([select, !a, !b]),
            (a, b) => self.add([select, a, b]),
        }
    }

    pub fn all(&mut self, wires: impl IntoIterator<Item = Wire>) -> Wire {
        wires.into_iter().fold(Wire::TRUE, |all, wire| self.and(all, wire))
    }

    pub fn any(&mut self, wires: impl IntoIterator<Item = Wire>) -> Wire {
        !self.all(wires.into_iter().map(Not::not))
    }

    /// Where more than 0, more than 1, and so on of `wires` are true, for so many `numbers`.
    pub fn exceeds(&mut self, wires: impl IntoIterator<Item = Wire>, numbers: usize) -> Vec<Wire> {
        let mut exceeds = vec![Wire::FALSE; numbers];
        for wire in wires {
            for number in (0..numbers).rev() {
                let grows = self.and(wire, number.checked_sub(1).map_or(Wire::TRUE, |fewer| exceeds[fewer]));
                exceeds[number] = self.or(exceeds[number], grows);
            }
        }
        exceeds
    }

    pub fn equal(&mut self, a: &Bus, b: &Bus) -> Wire {
        let Ok(equal) = a.equals(b, self);
        equal
    }

    pub fn less(&mut self, a: &Bus, b: &Bus) -> Wire {
        let Ok(less) = a.is_less(b, self);
        less
    }

    pub fn within(&mut self, a: &Bus, (lo, hi): (i64, i64)) -> Wire {
        let below = self.less(a, &lo.into());
        let above = self.less(&hi.into(), a);
        self.and(!below, !above)
    }

    pub fn select(&mut self, select: Wire, a: &Bus, b: &Bus) -> Bus {
        let Ok(selected) = a.or_else(select, b, self);
        selected
    }

    pub fn plus(&mut self, a: &Bus, b: &Bus) -> Bus {
        let Ok(sum) = a.plus(b, self);
        sum
    }

    pub fn minus(&mut self, a: &Bus, b: &Bus) -> Bus {
        let Ok(difference) = a.minus(b, self);
        difference
    }

    /// Copies the nodes of `other` that are `wanted`. `bind` gives the copy of each input, and sees those
    /// of all nodes before it.
    pub fn import(
        &mut self,
        other: &Gates,
        wanted: impl Fn(usize) -> bool,
        bind: impl FnMut(&mut Gates, &Image, usize) -> Wire,
    ) -> Image {
        self.import_with(other, wanted, bind, |_, _, wire| wire)
    }

    /// The same, with what `replace` gives in the place of each gate's copy.
    pub fn import_with(
        &mut self,
        other: &Gates,
        wanted: impl Fn(usize) -> bool,
        mut bind: impl FnMut(&mut Gates, &Image, usize) -> Wire,
        mut replace: impl FnMut(&mut Gates, usize, Wire) -> Wire,
    ) -> Image {
        let mut image = Image(Vec::with_capacity(other.len()));
        image.0.push(Wire::FALSE);
        for node in 1..other.len() {
            let copy = match other.gate(node) {
                _ if !wanted(node) => Wire::FALSE,
                Some([select, a, b]) => {
                    let copy = self.ite(image.of(select), image.of(a), image.of(b));
                    replace(self, node, copy)
                }
                None => bind(self, &image, node),
            };
            image.0.push(copy);
        }
        image
    }

    /// Adds to `cone` the nodes that `roots` depend on. An input depends on what `behind` gives for it.
    pub fn extend_cone(
        &self,
        cone: &mut [bool],
        roots: impl IntoIterator<Item = Wire>,
        behind: impl Fn(usize) -> Option<Wire>,
    ) {
        let mut pending = Vec::from_iter(roots);
        while let Some(node) = pending.pop().map(Wire::node) {
            if !std::mem::replace(&mut cone[node], true) {
                match self.gate(node) {
                    Some(gate) => pending.extend(gate),
                    None => pending.extend(behind(node)),
                }
            }
        }
    }

    /// The value of a wire with few gates before it, given those of the inputs.
    pub fn holds(&self, wire: Wire, input: &impl Fn(Wire) -> bool) -> bool {
        match self.gate(wire.node()) {
            Some([select, a, b]) => {
                self.holds(if self.holds(select, input) { a } else { b }, input) != wire.is_inverted()
            }
            None => input(wire),
        }
    }

    /// Computes each gate that the inputs which have a value in `values` decide.
    pub fn evaluate_partly(&self, values: &mut [Option<bool>]) {
        for node in 1..self.len() {
            let Some([select, a, b]) = self.gate(node).map(|gate| gate.map(|it| it.read_partly(values)))
            else {
                continue;
            };
            values[node] = select.map_or(a.filter(|_| a == b), |select| if select { a } else { b });
        }
    }

    /// Computes the gates from number `first` on, in all lanes at once. None of those nodes is an input.
    pub fn evaluate(&self, first: usize, values: &mut [Lanes]) {
        for (node, &[select, a, b]) in self.nodes.iter().enumerate().skip(first) {
            let select = select.read(values);
            let a = a.read(values);
            let b = b.read(values);
            values[node] = b ^ (select & (a ^ b));
        }
    }
}

/// The value of a wire in each of many runs.
pub type Lanes = u128;

/// Each bit of some `states`, which are repeated to fill the lanes.
pub fn in_lanes(states: &[&[bool]]) -> Vec<Lanes> {
    let each = || states.iter().cycle().take(Lanes::BITS as usize).zip(0..);
    let bit = |bit: usize| each().fold(0, |lanes, (state, lane)| lanes | Lanes::from(state[bit]) << lane);
    (0..states[0].len()).map(bit).collect()
}

/// Each bit of one `state`, in all lanes.
pub fn everywhere(state: &[bool]) -> Vec<Lanes> {
    state.iter().map(|&bit| Lanes::from(bit).wrapping_neg()).collect()
}

impl Wire {
    pub fn read_partly(self, values: &[Option<bool>]) -> Option<bool> {
        Some(values[self.node()]? != self.is_inverted())
    }

    #[inline(always)]
    pub fn read(self, values: &[Lanes]) -> Lanes {
        values[self.node()] ^ Lanes::from(self.is_inverted()).wrapping_neg()
    }
}

impl Logic for Gates {
    type Bit = Wire;
    type Error = Infallible;

    fn and(&mut self, a: Wire, b: Wire) -> Result<Wire, Infallible> {
        Ok(Gates::and(self, a, b))
    }

    fn xor(&mut self, a: Wire, b: Wire) -> Result<Wire, Infallible> {
        Ok(Gates::xor(self, a, b))
    }

    fn ite(&mut self, condition: Wire, a: Wire, b: Wire) -> Result<Wire, Infallible> {
        Ok(Gates::ite(self, condition, a, b))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn simplifying_keeps_each_truth_table() {
        let mut rng = fastrand::Rng::with_seed(0);
        for _ in 0..200 {
            let mut gates = Gates::default();
            let column =
                |input: u32| (0..128).fold(0, |column: Lanes, row| column | (row >> input & 1) << row);
            let inputs = gates.inputs(4).into_iter().zip((0..).map(column));
            let mut made = Vec::from_iter([(Wire::FALSE, 0)].into_iter().chain(inputs));
            for _ in 0..60 {
                let [(a, x), (b, y), (c, z)] = [(); 3].map(|()| {
                    let (wire, table) = made[rng.usize(..made.len())];
                    if rng.bool() { (wire, table) } else { (!wire, !table) }
                });
                made.extend([(gates.and(a, b), x & y), (gates.xor(a, b), x ^ y)]);
                made.push((gates.ite(a, b, c), x & y | !x & z));
            }
            let mut values = Vec::from_iter(made[..5].iter().map(|it| it.1));
            values.resize(gates.len(), 0);
            gates.evaluate(5, &mut values);
            assert!(made.iter().all(|&(wire, table)| wire.read(&values) == table));
        }
    }
}
