//! How often the runs so far have seen each thing that a stride can do.

use std::hash::{BuildHasher, Hash};

use faultweave_model::interp::Move;
use faultweave_model::ir::{IndexVec, MachineId, TransitionId};
use rustc_hash::FxBuildHasher;

use crate::random::{RandomMoves, Stride, Walk, deadlines};

/// How many counts are kept. Things that share one are taken for each other, which only blunts the steering.
const COUNTS: u64 = 1 << 20;

/// A variable with fewer values than this is part of a situation, as a state is.
const FEW_VALUES: u64 = 8;

/// The transition that each machine has taken last in a run.
pub type Latest = IndexVec<MachineId, Option<TransitionId>>;

pub struct Novelty {
    counts: Vec<u32>,
}

/// The things that a stride does, as positions of their counts.
pub struct Features(Vec<usize>);

impl Features {
    /// Its move in each state and situation, each transition after the one before and under the active faults,
    /// and each pair of deadlines that fall in one tick.
    pub fn of(walk: &Walk<'_>, latest: &Latest, stride: &Stride, random: &RandomMoves) -> Features {
        let (model, before) = (walk.interp.model, &walk.config);
        let mut features = Features(Vec::new());
        let action = match &stride.action {
            Move::Input(event, args) => hash((event, random.classes(model, *event, args))),
            Move::Tick => hash(&stride.taken),
            other => hash(other),
        };
        before.states.iter().for_each(|state| features.add(("state", state, action)));
        let is_narrow = |(lo, hi): (i64, i64)| hi.abs_diff(lo) < FEW_VALUES;
        let narrow = model.vars.iter().zip(&before.vars).filter(|(var, _)| is_narrow(var.ty.bounds()));
        let narrow = Vec::from_iter(narrow.map(|(_, value)| value));
        features.add(("situation", &before.states, narrow, &before.injected, action));
        for &taken in &stride.taken {
            features.add(("pair", latest[model.transitions[taken].machine], taken));
            features.add(("faults", &before.injected, taken));
        }
        let running = deadlines(walk.interp, &stride.end);
        for (at, (first, left)) in running.iter().enumerate() {
            for (second, _) in running[..at].iter().filter(|other| other.1 == *left) {
                features.add(("tie", first, second));
            }
        }
        features
    }

    fn add(&mut self, thing: impl Hash) {
        self.0.push((hash(thing) % COUNTS) as usize);
    }
}

fn hash(thing: impl Hash) -> u64 {
    FxBuildHasher.hash_one(thing)
}

impl Novelty {
    pub fn new() -> Novelty {
        Novelty { counts: vec![0; COUNTS as usize] }
    }

    /// How much is to be gained by a stride: most where it does things that were seldom seen.
    pub fn worth(&self, features: &Features) -> f64 {
        features.0.iter().map(|&at| 1.0 / (1.0 + f64::from(self.counts[at]))).sum()
    }

    pub fn note(&mut self, features: &Features) {
        features.0.iter().for_each(|&at| self.counts[at] = self.counts[at].saturating_add(1));
    }
}
