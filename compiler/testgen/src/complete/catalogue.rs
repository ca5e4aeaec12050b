//! For each state, a stock of words to identify it with, and what is left to do after one of them.

use faultweave_search::{Doubt, Limits};
use rustc_hash::FxHashMap;

use super::machine::{State, Word};
use super::separators::Separators;

/// How many estimates are remembered.
const MAX_REMEMBERED: usize = 1 << 18;

/// A set of states.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct States(Vec<u64>);

impl States {
    pub fn new(size: usize, members: impl IntoIterator<Item = State>) -> States {
        let mut words = vec![0; size.div_ceil(64)];
        members.into_iter().for_each(|state| words[state / 64] |= 1 << (state % 64));
        States(words)
    }

    /// How many members the two share.
    pub fn common(&self, other: &States) -> u32 {
        self.0.iter().zip(&other.0).map(|(a, b)| (a & b).count_ones()).sum()
    }

    pub fn without(&self, other: &States) -> States {
        States(self.0.iter().zip(&other.0).map(|(a, b)| a & !b).collect())
    }
}

/// A word, and the states that it tells from its own.
pub struct Entry {
    pub word: Word,
    pub tells: States,
}

pub struct Catalogue {
    /// For each state, shortest first.
    pub entries: Vec<Vec<Entry>>,
    estimates: std::cell::RefCell<FxHashMap<(State, States), (usize, usize)>>,
}

impl Catalogue {
    pub fn new(separators: &Separators<'_>, limits: &Limits) -> Result<Catalogue, Doubt> {
        let (machine, size) = (separators.machine, separators.machine.size());
        let width = (2_000_000 / (size * size * machine.labels)).clamp(1, 24);
        let mut bytes = 0;
        let entries = |state| {
            limits.check()?;
            let mut words = separators.identifiers(state, width);
            words.sort_by_key(Vec::len);
            let mut entries = Vec::<Entry>::new();
            for word in words {
                let told = separators.rivals(state).filter(|&it| machine.split(state, it, &word).is_some());
                let tells = States::new(size, told);
                // A few equally good words are kept, since they pass and end in different states.
                let count = tells.common(&tells);
                let better = entries.iter().filter(|entry| entry.tells.common(&tells) == count);
                if better.map(|entry| 1 + 2 * (word.len() - entry.word.len())).sum::<usize>() < 8 {
                    bytes += 4 * word.len() + size / 8;
                    entries.push(Entry { word, tells });
                }
            }
            limits.allow(bytes).map(|()| entries)
        };
        Ok(Catalogue {
            entries: (0..size).map(entries).collect::<Result<_, _>>()?,
            estimates: Default::default(),
        })
    }

    /// About how many words, and steps in them, it takes to tell `state` from `rivals`.
    pub fn estimate(&self, state: State, rivals: States) -> (usize, usize) {
        if rivals.common(&rivals) == 0 {
            return (0, 0);
        }
        let key = (state, rivals);
        if let Some(&known) = self.estimates.borrow().get(&key) {
            return known;
        }
        let best = self.entries[state].iter().rev().max_by_key(|entry| entry.tells.common(&key.1));
        let estimate = best.filter(|best| best.tells.common(&key.1) > 0).map_or((0, 0), |best| {
            let (words, steps) = self.estimate(state, key.1.without(&best.tells));
            (words + 1, steps + best.word.len())
        });
        let mut estimates = self.estimates.borrow_mut();
        if estimates.len() == MAX_REMEMBERED {
            estimates.clear();
        }
        estimates.insert(key, estimate);
        estimate
    }
}
