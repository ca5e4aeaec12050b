//! States that simulation has come to. A clause that excludes one is no invariant, so they show which are worth trying.

use crate::circuit::{Lanes, System, Wire};

/// How many pairs of bits are made into suggestions.
const SUGGESTIONS: usize = 3;

#[derive(Default)]
pub struct SimulatedStates {
    /// For each latch, its value in each state; and the node of the first latch.
    columns: Vec<Vec<Lanes>>,
    first: usize,
    /// The first latch of the follower, in a miter.
    follower: usize,
    /// How many words have been looked at.
    pub words: std::cell::Cell<u64>,
}

fn count(lanes: &[Lanes]) -> u32 {
    lanes.iter().map(|it| it.count_ones()).sum()
}

impl SimulatedStates {
    /// `states` has words of states, each with all bits of the circuits of `system`.
    pub fn new(system: &System<'_>, states: &[Vec<Lanes>]) -> SimulatedStates {
        let column = |&bit: &usize| states.iter().map(|state| state[bit]).collect();
        SimulatedStates {
            columns: system.bits.iter().map(column).collect(),
            first: system.latches().start,
            follower: system.first_follower(),
            words: 0.into(),
        }
    }

    fn column(&self, bit: Wire) -> impl Iterator<Item = Lanes> {
        let (column, flip) =
            (&self.columns[bit.node() - self.first], Lanes::from(bit.is_inverted()).wrapping_neg());
        self.words.set(self.words.get() + column.len() as u64);
        column.iter().map(move |lanes| lanes ^ flip)
    }

    /// Its states in `cube`.
    fn within(&self, cube: &[Wire]) -> Vec<Lanes> {
        let mut all = vec![Lanes::MAX; self.columns.first().map_or(0, Vec::len)];
        cube.iter().for_each(|&bit| all.iter_mut().zip(self.column(bit)).for_each(|(all, own)| *all &= own));
        all
    }

    fn count_with(&self, states: &[Lanes], bit: Wire) -> u32 {
        states.iter().zip(self.column(bit)).map(|(a, b)| (a & b).count_ones()).sum()
    }

    /// In how many of its states `bit` is true.
    pub fn count(&self, bit: Wire) -> u32 {
        count(&self.within(&[bit]))
    }

    pub fn meets(&self, cube: &[Wire]) -> bool {
        count(&self.within(cube)) > 0
    }

    /// Adds bits of `cube`, which it does not meet, to `part` until it does not meet that either.
    pub fn complete(&self, part: &mut Vec<Wire>, cube: &[Wire]) {
        while let states = self.within(part)
            && count(&states) > 0
        {
            part.extend(cube.iter().min_by_key(|&&bit| self.count_with(&states, bit)));
        }
        part.sort_unstable();
    }

    /// Small parts of `cube`, which it does not meet, that are least likely to be empty of it by chance.
    pub fn suggest(&self, cube: &[Wire]) -> Vec<Vec<Wire>> {
        let alone = Vec::from_iter(cube.iter().map(|&bit| self.within(&[bit])));
        let (counts, mut pairs) = (Vec::from_iter(alone.iter().map(|it| u64::from(count(it)))), Vec::new());
        let all = u64::from(count(&self.within(&[])));
        for (a, b) in (0..cube.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
            let expected = counts[a] * counts[b] / all.max(1);
            let surprise = if expected < 8 {
                0
            } else {
                expected / (1 + u64::from(self.count_with(&alone[a], cube[b])))
            };
            // What makes a step of a miter bad is how its sides differ.
            let is_relation = cube[a].node() - self.first >= self.follower;
            pairs.extend((surprise >= 4).then_some((
                std::cmp::Reverse((is_relation, surprise)),
                cube[a],
                cube[b],
            )));
        }
        pairs.sort_unstable();
        let never = cube.iter().zip(counts).filter(|it| it.1 == 0 && all > 0).map(|it| vec![*it.0]);
        let pairs = pairs.into_iter().take(SUGGESTIONS).map(|(_, a, b)| vec![a, b]);
        let mut parts = Vec::from_iter(never.take(SUGGESTIONS).chain(pairs));
        parts.iter_mut().for_each(|part| self.complete(part, cube));
        parts
    }
}
