//! The states that random runs set out from.

use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use fastrand::Rng;

use super::stimuli::Stimulus;
use crate::circuit::{Lanes, Root, in_lanes};

/// How many rounds have their ends kept.
const KEPT_ROUNDS: usize = 32;

/// Moves, each with how often it is made in a row.
pub(super) type Moves = Vec<(Stimulus, u32)>;

/// A state, and the way there.
#[derive(Clone)]
pub struct Reached {
    pub state: Vec<bool>,
    /// The number of the system's root that it is reached from.
    pub root: usize,
    pub(super) moves: Moves,
}

impl Reached {
    /// A root itself, with its number.
    pub fn at((root, Root { state, .. }): (usize, &Root)) -> Reached {
        Reached { state: state.clone(), root, moves: Vec::new() }
    }

    /// The same moves from another root, taken to lead to `state`.
    pub fn moved(&self, root: usize, state: Vec<bool>) -> Reached {
        Reached { state, root, moves: self.moves.clone() }
    }
}

#[derive(Default)]
pub struct Corpus {
    /// States from elsewhere. They need not be right: each run is made again from its root.
    pub seeds: Vec<Reached>,
    /// The states that have been kept: those in which the two sides of a miter are apart, and the others.
    pub apart: Vec<Reached>,
    pub plain: Vec<Reached>,
    /// Where some of the rounds have ended, a state in each lane; and how many rounds there have been.
    pub simulated: Vec<Vec<Lanes>>,
    pub rounds: usize,
}

/// A corpus that several engines have. While one adds to it, no other looks at it.
#[derive(Clone, Default)]
pub struct SharedCorpus(Arc<RwLock<Corpus>>);

impl SharedCorpus {
    pub fn new(corpus: Corpus) -> SharedCorpus {
        SharedCorpus(Arc::new(corpus.into()))
    }

    pub fn read(&self) -> RwLockReadGuard<'_, Corpus> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn write(&self) -> RwLockWriteGuard<'_, Corpus> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Corpus {
    /// That of runs which are yet to set out from `roots`.
    pub fn new(roots: &[Root]) -> Corpus {
        Corpus { plain: roots.iter().enumerate().map(Reached::at).collect(), ..Corpus::default() }
    }

    pub fn len(&self) -> usize {
        self.seeds.len() + self.apart.len() + self.plain.len()
    }

    /// The states that it has come to, a state in each lane.
    pub fn words(&self) -> Vec<Vec<Lanes>> {
        let states = Vec::from_iter(self.plain.iter().chain(&self.apart).map(|it| &it.state[..]));
        self.simulated.iter().cloned().chain(states.chunks(Lanes::BITS as usize).map(in_lanes)).collect()
    }

    /// Notes where a round has ended.
    pub(super) fn end_round(&mut self, states: &[Lanes]) {
        let at = self.rounds % KEPT_ROUNDS;
        self.simulated.splice(at..self.simulated.len().min(at + 1), [states.to_vec()]);
        self.rounds += 1;
    }

    /// A state at random. Of those that were kept, the later ones were the harder to come by.
    pub fn pick(&self, rng: &mut Rng) -> &Reached {
        let kept = match rng.u8(..8) {
            0..3 if !self.apart.is_empty() => &self.apart,
            0..6 if !self.seeds.is_empty() => return &self.seeds[rng.usize(..self.seeds.len())],
            _ => &self.plain,
        };
        let among = (kept.len() >> rng.u32(..6)).max(1);
        &kept[kept.len() - 1 - rng.usize(..among)]
    }
}
