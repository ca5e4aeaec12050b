//! Simple conditions on a state, and lemmas that are made of them.

use std::collections::BTreeSet;

use super::Circuit;
use super::gates::{Bus, Gates, Lanes, Wire};
use crate::code::{CellId, Purpose};

/// A cell of control has a condition for each of its values, if it has no more than this.
const MAX_VALUES: i64 = 64;
/// A value has a condition for each of its bits, if it has no more than this.
const MAX_BITS: usize = 4;
/// How many strides are guessed for one cell, and how wide it may be.
const MAX_STRIDES: usize = 2;
const MAX_STRIDING_BITS: usize = 16;

/// Wires whose inputs are the bits of a state.
#[derive(Default)]
pub struct Conditions {
    pub gates: Gates,
    pub wires: Vec<Wire>,
}

impl Conditions {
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
}

impl Circuit {
    /// The conditions that lemmas may be made of, each with its cell: the state of a machine, that a count is 0, a bit
    /// of a value, and the bounds and strides that a value has in the `known` states.
    pub fn conditions(&self, known: &[Vec<Lanes>]) -> (Conditions, Vec<CellId>) {
        let (mut all, mut cells) = (Conditions::default(), Vec::new());
        let state = all.gates.inputs(self.state_bits());
        let stored = || self.layout.cells.iter_enumerated().filter(|(_, it)| it.is_stored() && it.lo < it.hi);
        for (cell, it) in stored() {
            let value = self.value(cell, |bit| state[bit]);
            let is_named = it.purpose == Purpose::Control && (2..MAX_VALUES).contains(&(it.hi - it.lo));
            let values = it.lo..=if is_named { it.hi } else { it.lo };
            all.wires.extend(values.map(|n| all.gates.equal(&value, &n.into())));
            cells.resize(all.wires.len(), cell);
        }
        let modes = Vec::from_iter(known.iter().map(|states| all.lanes(states)));
        for (cell, _) in stored().filter(|(_, it)| it.purpose == Purpose::Data && it.lo + 1 < it.hi) {
            let value = self.value(cell, |bit| state[bit]);
            let bits = self.cells[cell].iter().map(|wire| state[wire.node() - 1]);
            all.wires.extend(bits.filter(|_| self.cells[cell].len() <= MAX_BITS));
            let seen = known.iter().map(|states| {
                let at = |lane: u32| value.value(|wire| is_set(states, wire, lane));
                Vec::from_iter((0..Lanes::BITS).map(at))
            });
            let seen = Vec::from_iter(seen);
            let (lo, hi) = (seen.iter().flatten().min(), seen.iter().flatten().max());
            all.wires.extend(lo.zip(hi).map(|(&lo, &hi)| all.gates.within(&value, (lo, hi))));
            if self.cells[cell].len() <= MAX_STRIDING_BITS && self.layout.cells[cell].lo >= 0 {
                let strides = strides(&seen, &modes).into_iter().take(MAX_STRIDES);
                all.wires.extend(strides.map(|stride| is_on(&mut all.gates, &value, stride)));
            }
            cells.resize(all.wires.len(), cell);
        }
        (all, cells)
    }
}

/// Whether `wire`, which is a constant or a bit of the state, is true in one lane of `states`.
fn is_set(states: &[Lanes], wire: Wire, lane: u32) -> bool {
    wire.node().checked_sub(1).is_some_and(|bit| states[bit] >> lane & 1 == 1) != wire.is_inverted()
}

/// Each step and remainder that the values which were `seen` have in one of the `modes`.
fn strides(seen: &[Vec<i64>], modes: &[Vec<Lanes>]) -> BTreeSet<(i64, i64)> {
    let of_mode = |mode: usize| {
        let mut values = seen.iter().zip(modes).flat_map(|(values, modes)| {
            values.iter().enumerate().filter(move |(lane, _)| modes[mode] >> lane & 1 == 1).map(|it| *it.1)
        });
        let first = values.next()?;
        let step =
            values.try_fold(0, |step, value| Some(gcd(step, (value - first).abs())).filter(|&it| it != 1))?;
        (step > 1).then(|| (step, first % step))
    };
    (0..modes.first().map_or(0, Vec::len)).filter_map(of_mode).collect()
}

fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// Where `value` leaves that remainder for that step.
fn is_on(gates: &mut Gates, value: &Bus, (step, remainder): (i64, i64)) -> Wire {
    let Ok((_, rest)) = value.divided_by(&step.into(), gates);
    gates.equal(&rest, &remainder.into())
}
