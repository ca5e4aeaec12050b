//! Guesses at lemmas: simple conditions on a state, of which two may never be true together.

use std::collections::BTreeSet;
use std::ops::Range;

use indexmap::IndexSet;
use num_integer::gcd;

use super::Circuit;
use super::conditions::Conditions;
use super::gates::{Bus, Gates, Lanes, Wire};
use super::relations::{equations, orderings};
use crate::code::{CellId, Purpose};

/// A cell of control has a condition for each of its values, if it has no more than this; and so has any that is
/// in focus, if it has no more than that.
const MAX_VALUES: i64 = 64;
const MAX_VALUES_IN_FOCUS: i64 = 8;
/// A value has a condition for each of its bits, if it has no more than this.
const MAX_BITS: usize = 4;
/// How many strides are guessed for one cell, and how wide it may be.
const MAX_STRIDES: usize = 2;
const MAX_STRIDING_BITS: usize = 16;
/// Sums of two values are guessed at only if there are no more values than this.
const MAX_SUMMANDS: usize = 24;
/// Relations are guessed among so many numbers, from so many states of each mode. There are at most so many.
const MAX_RELATED: usize = 32;
const MODE_SAMPLES: Range<usize> = 16..400;
const MAX_RELATIONS: usize = 300;
/// Beyond so many guesses, only those stay that are about at least one narrow value.
const MANY_PAIRS: usize = 20_000;

/// A stored cell, as part of a state that may have several sides.
pub(super) struct Quantity {
    pub value: Bus,
    bits: Vec<Wire>,
    purpose: Purpose,
    bounds: (i64, i64),
    /// Whether two sides differ in it. If any do, each lemma is about one such.
    pub is_in_focus: bool,
}

impl Circuit {
    /// A cell of the side whose bits begin at `offset` in a state, unless it has only one value.
    pub(super) fn quantity(&self, cell: CellId, offset: usize) -> Option<Quantity> {
        let (it, wire) = (&self.layout.cells[cell], |bit: usize| Wire::of(1 + offset + bit));
        (it.is_stored() && it.lo < it.hi).then(|| Quantity {
            value: self.value(cell, wire),
            bits: self.cells[cell].iter().map(|own| wire(own.node() - 1)).collect(),
            purpose: it.purpose,
            bounds: (it.lo, it.hi),
            is_in_focus: false,
        })
    }

    fn quantities(&self) -> Vec<Quantity> {
        self.layout.cells.indices().filter_map(|cell| self.quantity(cell, 0)).collect()
    }

    /// The guesses about its states, of which some are `known`.
    pub fn guesses(&self, known: &[Vec<Lanes>]) -> Guesses {
        Guesses::new(self.state_bits(), &self.quantities(), &[], known)
    }

    /// The same, and also the claims of the spec and linear relations, which are harder to prove.
    pub fn bold_guesses(&self, known: &[Vec<Lanes>]) -> Guesses {
        let known = &Vec::from_iter(known.iter().map(|states| states[..self.state_bits()].to_vec()));
        let mut guesses = self.guesses(known);
        if guesses.len() > MANY_PAIRS {
            let Guesses { pairs, is_narrow, .. } = &mut guesses;
            pairs.retain(|&[a, b]| a == b || is_narrow[a / 2] || is_narrow[b / 2]);
        }
        guesses.begin_group();
        guesses.relate(self, known);
        for claim in self.claims_in(&mut guesses.conditions.gates) {
            guesses.begin_group();
            guesses.forbid(Wire::TRUE, claim);
        }
        known.iter().for_each(|states| guesses.see(states));
        guesses
    }

    /// The numbers that relations are guessed among. Those of long arrays come last.
    fn related(&self) -> Vec<Quantity> {
        let cells = &self.layout.cells;
        let is_number = |&cell: &CellId| cells[cell].purpose != Purpose::Control && cells[cell].bits() > 1;
        let mut numbers =
            Vec::from_iter(cells.indices().filter(|&it| cells[it].is_stored()).filter(is_number));
        let mut kin = rustc_hash::FxHashMap::<&str, usize>::default();
        numbers.iter().for_each(|&cell| *kin.entry(&cells[cell].name).or_default() += 1);
        numbers.sort_by_key(|&cell| kin[&*cells[cell].name]);
        numbers.into_iter().take(MAX_RELATED).filter_map(|cell| self.quantity(cell, 0)).collect()
    }

    /// The conditions that two things are so at once, unless there are more than `most`: that a machine is in some
    /// state, that a fault is active, that a small variable has some value, that a clock is a tick from its end.
    pub fn joint_modes(&self, most: usize) -> Conditions {
        let (mut all, mut modes) = (Conditions::new(self.state_bits()), Vec::new());
        for (at, Quantity { value, purpose, bounds: (lo, hi), .. }) in
            self.quantities().into_iter().enumerate()
        {
            let values = match purpose {
                Purpose::Control if hi - lo < MAX_VALUES => lo..=hi,
                Purpose::Data if hi.saturating_sub(lo) < 1 << MAX_BITS => lo..=hi,
                Purpose::Clock => hi - 1..=hi - 1,
                _ => continue,
            };
            modes.extend(values.map(|n| (at, all.gates.equal(&value, &n.into()))));
        }
        if modes.len().pow(2) / 2 <= most {
            let pairs = modes.iter().flat_map(|a| modes.iter().filter(|b| b.0 < a.0).map(|b| (a.1, b.1)));
            all.wires = pairs.map(|(a, b)| all.gates.and(a, b)).collect();
        }
        all
    }
}

/// Lemmas that may be true: that two conditions never hold together.
pub struct Guesses {
    /// Each is followed by its opposite.
    conditions: Conditions,
    /// How many bits a state has.
    pub bits: usize,
    /// The pairs of those that no state has had together. One that is paired with itself has never been true.
    pairs: Vec<[usize; 2]>,
    /// For each of the first conditions and its opposite, whether it is about a value of few bits.
    is_narrow: Vec<bool>,
    /// Where each group of them begins that is best asked about apart: the simple ones, the relations, and each claim.
    pub groups: Vec<[usize; 2]>,
}

/// There are no guesses where there would be more than this.
const MAX_PAIRS: usize = 720_000;

impl Guesses {
    /// The conditions are the state of a machine, that a count is 0, a bit of a value, the bounds and strides that a
    /// value has in the `known` states, a bound on the sum of two, and that `twins` are equal. The first of those
    /// states is one that runs begin in.
    pub(super) fn new(
        bits: usize,
        quantities: &[Quantity],
        twins: &[[usize; 2]],
        known: &[Vec<Lanes>],
    ) -> Guesses {
        let mut all = Conditions::new(bits);
        let seen = Vec::from_iter(quantities.iter().map(|it| values_in(known, &it.value)));
        // For each condition, what it is about and whether that is in focus.
        let mut subjects = Vec::new();
        for (at, it) in quantities.iter().enumerate() {
            let values = named_values(it, seen[at].first().copied());
            all.wires.extend(values.into_iter().map(|n| all.gates.equal(&it.value, &n.into())));
            subjects.resize(all.wires.len(), (at, it.is_in_focus));
        }
        let modes = Vec::from_iter(known.iter().map(|states| all.lanes(states)));
        let is_number = |it: &Quantity| it.purpose == Purpose::Data && it.bounds.0 + 1 < it.bounds.1;
        let numbers = Vec::from_iter(quantities.iter().enumerate().filter(|(_, it)| is_number(it)));
        for &(at, it) in &numbers {
            all.wires.extend(it.bits.iter().filter(|_| it.bits.len() <= MAX_BITS));
            let (lo, hi) = (seen[at].iter().min(), seen[at].iter().max());
            all.wires.extend(lo.zip(hi).map(|(&lo, &hi)| all.gates.within(&it.value, (lo, hi))));
            if it.bits.len() <= MAX_STRIDING_BITS && it.bounds.0 >= 0 {
                let strides = strides(&seen[at], &modes).into_iter().take(MAX_STRIDES);
                all.wires.extend(strides.map(|stride| is_on(&mut all.gates, &it.value, stride)));
            }
            subjects.resize(all.wires.len(), (at, it.is_in_focus));
        }
        for &[a, b] in twins {
            all.wires.push(all.gates.equal(&quantities[a].value, &quantities[b].value));
            subjects.push((quantities.len() + a, true));
        }
        // How the conditions of one cell go together is for its bits to say.
        let count = 2 * subjects.len();
        let is_guessed = |&[a, b]: &[usize; 2]| {
            let [(first, is_first), (second, is_second)] = [a, b].map(|it| subjects[it / 2]);
            (a == b || first != second) && (twins.is_empty() || is_first || is_second)
        };
        let pairs = (0..count).flat_map(|a| (0..=a).map(move |b| [a, b])).filter(is_guessed);
        let mut pairs = Vec::from_iter(pairs.take(MAX_PAIRS + 1));
        pairs.truncate(if pairs.len() > MAX_PAIRS { 0 } else { MAX_PAIRS });

        let summands =
            Vec::from_iter(numbers.into_iter().filter(|(_, it)| twins.is_empty() || it.is_in_focus));
        for (at, &(a, first)) in summands.iter().enumerate().filter(|_| summands.len() <= MAX_SUMMANDS) {
            for &(b, second) in &summands[..at] {
                let Some(total) = shared_total(&seen[a], &seen[b]) else { continue };
                let sum = all.gates.plus(&first.value, &second.value);
                pairs.push([2 * all.wires.len(); 2]);
                all.wires.push(all.gates.less(&total.into(), &sum));
            }
        }
        all.wires = all.wires.iter().flat_map(|&wire| [wire, !wire]).collect();
        let is_narrow =
            |&(at, _): &(usize, bool)| quantities.get(at).is_some_and(|it| it.bits.len() <= MAX_BITS);
        let mut guesses = Guesses {
            conditions: all,
            bits,
            pairs,
            is_narrow: subjects.iter().map(is_narrow).collect(),
            groups: vec![[0; 2]],
        };
        known.iter().for_each(|states| guesses.see(states));
        guesses
    }

    /// Whether the claim of the spec at this position is still among the guesses.
    pub fn has_claim(&self, position: usize) -> bool {
        self.groups.get(2 + position).is_some_and(|&[claim, _]| self.pairs.contains(&[claim; 2]))
    }

    fn begin_group(&mut self) {
        self.groups.push([self.conditions.wires.len(), 0]);
    }

    /// Adds the guess that `mode` and `condition` are never true together.
    fn forbid(&mut self, mode: Wire, condition: Wire) {
        let (both, at) = (self.conditions.gates.and(mode, condition), self.conditions.wires.len());
        self.conditions.wires.extend([both, !both]);
        self.pairs.push([at; 2]);
    }

    /// Adds the linear relations that the `known` states have: all of them, or all in which a machine is in one state.
    fn relate(&mut self, circuit: &Circuit, known: &[Vec<Lanes>]) {
        let numbers = circuit.related();
        let columns = Vec::from_iter(numbers.iter().map(|it| values_in(known, &it.value)));
        let row = |at: usize| Vec::from_iter(columns.iter().map(|column| column[at]));
        let rows = Vec::from_iter((0..known.len() * Lanes::BITS as usize).map(row));
        let mut modes = vec![(Wire::TRUE, IndexSet::<_>::from_iter(rows.iter().map(Vec::as_slice)))];
        for state in circuit.layout.state.iter().filter_map(|&cell| circuit.quantity(cell, 0)) {
            let seen = values_in(known, &state.value);
            for leaf in state.bounds.0..=state.bounds.1.min(MAX_VALUES) {
                let own = rows.iter().zip(&seen).filter(|it| *it.1 == leaf).map(|it| it.0.as_slice());
                modes.push((self.conditions.gates.equal(&state.value, &leaf.into()), own.collect()));
            }
        }
        let mut found = IndexSet::new();
        for (mode, distinct) in modes.iter().filter(|it| it.1.len() >= MODE_SAMPLES.start) {
            let some =
                Vec::from_iter(distinct.iter().copied().step_by(distinct.len().div_ceil(MODE_SAMPLES.end)));
            let all = if *mode == Wire::TRUE { &Vec::from_iter(distinct.iter().copied()) } else { &some };
            for relation in equations(all).into_iter().chain(orderings(all)) {
                let is_general = modes[0].1.iter().all(|row| relation.holds(row));
                found.insert((if is_general { Wire::TRUE } else { *mode }, relation));
            }
            if found.len() >= MAX_RELATIONS {
                break;
            }
        }
        let values = Vec::from_iter(numbers.iter().map(|it| &it.value));
        for (mode, relation) in found.into_iter().take(MAX_RELATIONS) {
            let holds = relation.wire(&mut self.conditions.gates, &values);
            self.forbid(mode, !holds);
        }
    }

    /// Drops a guess that is too hard to prove, with those that follow from it.
    pub fn give_up(&mut self, [a, b]: [usize; 2]) {
        self.pairs.retain(|pair| *pair != [a, b] && (a != b || !pair.contains(&a)));
    }

    pub fn conditions(&self) -> &Conditions {
        &self.conditions
    }

    pub fn len(&self) -> usize {
        self.pairs.len()
    }

    /// Drops the guesses that some of `states` break.
    pub fn see(&mut self, states: &[Lanes]) {
        let holds = self.conditions.lanes(states);
        self.pairs.retain(|&[a, b]| holds[a] & holds[b] == 0);
    }

    /// The pairs that do not follow from a condition that is never true.
    pub fn needed(&self) -> Vec<[usize; 2]> {
        let mut is_never = vec![false; self.conditions.wires.len()];
        self.pairs.iter().filter(|[a, b]| a == b).for_each(|&[a, _]| is_never[a] = true);
        self.pairs.iter().copied().filter(|&[a, b]| a == b || !is_never[a] && !is_never[b]).collect()
    }

    /// That none of the pairs holds.
    pub fn lemmas(&self) -> Conditions {
        let (needed, Conditions { mut gates, wires }) = (self.needed(), self.conditions.clone());
        let wires = needed.into_iter().map(|[a, b]| !gates.and(wires[a], wires[b])).collect();
        Conditions { gates, wires }
    }
}

/// The values of a quantity that have conditions of their own, given the one that it has at `first`.
fn named_values(quantity: &Quantity, first: Option<i64>) -> BTreeSet<i64> {
    let (lo, hi) = quantity.bounds;
    let most = match quantity.purpose {
        Purpose::Control => MAX_VALUES,
        _ if quantity.is_in_focus => MAX_VALUES_IN_FOCUS,
        _ => 0,
    };
    if (2..most).contains(&hi.saturating_sub(lo)) {
        return (lo..=hi).collect();
    }
    [lo].into_iter().chain(first.filter(|_| quantity.is_in_focus && lo + 1 < hi)).collect()
}

/// The value of `bus`, whose wires are constants or bits of the state, in each lane of each of the `known` words.
fn values_in(known: &[Vec<Lanes>], bus: &Bus) -> Vec<i64> {
    let is_set = |states: &[Lanes], wire: Wire, lane: u32| {
        wire.node().checked_sub(1).is_some_and(|bit| states[bit] >> lane & 1 == 1) != wire.is_inverted()
    };
    let lanes = known.iter().flat_map(|states| (0..Lanes::BITS).map(move |lane| (states, lane)));
    lanes.map(|(states, lane)| bus.value(|wire| is_set(states, wire, lane))).collect()
}

/// The most that two values were seen to have together, if they seem to share it: one alone has had all of it.
fn shared_total(first: &[i64], second: &[i64]) -> Option<i64> {
    let total = first.iter().zip(second).map(|(a, b)| a.saturating_add(*b)).max()?;
    let a = *first.iter().max()?;
    let b = *second.iter().max()?;
    (a.min(b) > 0 && total == a.max(b)).then_some(total)
}

/// Each step and remainder that the values which were `seen` have in one of the `modes`.
fn strides(seen: &[i64], modes: &[Vec<Lanes>]) -> BTreeSet<(i64, i64)> {
    let of_mode = |mode: usize| {
        let mut values = seen.chunks(Lanes::BITS as usize).zip(modes).flat_map(|(values, modes)| {
            values.iter().enumerate().filter(move |(lane, _)| modes[mode] >> lane & 1 == 1).map(|it| *it.1)
        });
        let first = values.next()?;
        let step =
            values.try_fold(0, |step, value| Some(gcd(step, (value - first).abs())).filter(|&it| it != 1))?;
        (step > 1).then(|| (step, first % step))
    };
    (0..modes.first().map_or(0, Vec::len)).filter_map(of_mode).collect()
}

/// Where `value` leaves that remainder for that step.
fn is_on(gates: &mut Gates, value: &Bus, (step, remainder): (i64, i64)) -> Wire {
    let Ok((_, rest)) = value.divided_by(&step.into(), gates);
    gates.equal(&rest, &remainder.into())
}
