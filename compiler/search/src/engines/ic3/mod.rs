//! IC3 (Bradley, 2011), in the form of Eén, Mishchenko and Brayton (2011).
//!
//! Frame k is a set of clauses that is true of every state within k steps of a root. A state of the last frame
//! from which a step is bad is traced back until it comes to a root, which gives a run, or has no predecessor.
//! Then as few of its bits as will do make a new clause. Once two frames are equal they are an inductive
//! invariant, which a fresh solver checks before it counts as a proof.
//!
//! Left to itself it learns much about what has nothing to do with the target. So clauses are only about the
//! latches that have turned out to matter, and the `simulated` states suggest them.

mod frames;
mod simulated;

use std::collections::BTreeMap;
use std::sync::Arc;

use self::frames::Frames;
use super::simulation::SharedCorpus;
use super::{Engine, Findings, Shared, Turn};
use crate::circuit::{Lanes, System};
use crate::{Doubt, Limits};

pub struct Ic3<'a> {
    system: Arc<System<'a>>,
    limits: &'a Limits,
    /// What simulation has found, which may grow.
    corpus: SharedCorpus,
    /// Its states when it was last looked at, and how many rounds those are from.
    simulated: (Vec<Vec<Lanes>>, usize),
    shared: Shared,
    /// Each target has its own, so that the clauses of a hard one do not keep an easy one from its proof.
    frames: BTreeMap<usize, Frames<'a>>,
    work: u64,
}

impl<'a> Ic3<'a> {
    pub fn new(system: Arc<System<'a>>, corpus: SharedCorpus, limits: &'a Limits) -> Self {
        Ic3 {
            system,
            limits,
            corpus,
            simulated: Default::default(),
            shared: Shared::default(),
            frames: BTreeMap::new(),
            work: 0,
        }
    }
}

impl Engine for Ic3<'_> {
    fn catch_up(&mut self, shared: &Shared) {
        let corpus = self.corpus.read();
        if corpus.rounds > 2 * self.simulated.1 {
            self.simulated = (corpus.simulated.clone(), corpus.rounds);
        }
        self.shared.catch_up(shared);
    }

    fn advance(&mut self, wanted: &[usize], turn: Turn) -> Result<Findings, Doubt> {
        self.frames.retain(|target, _| wanted.contains(target));
        turn.allows(self.bytes())?;
        let spent = |target: &&usize| self.frames.get(target).map_or(0, Frames::work);
        let (target, before) =
            wanted.iter().map(|it| (*it, spent(&it))).min_by_key(|it| it.1).ok_or(Doubt::Budget)?;
        let begin = || Frames::new(self.system.clone(), target, self.limits);
        let frames = self.frames.entry(target).or_insert_with(begin);
        frames.look_at(&self.simulated);
        frames.take_in(&self.shared);
        let findings = frames.advance(turn.until.saturating_sub(self.work) / wanted.len() as u64);
        self.work += frames.work() - before;
        Ok(findings?.into_iter().map(|finding| (target, finding)).collect())
    }

    fn depth(&self, target: usize) -> u64 {
        self.frames.get(&target).map_or(0, Frames::depth)
    }

    fn work(&self) -> u64 {
        self.work
    }

    fn bytes(&self) -> usize {
        self.frames.values().map(Frames::bytes).sum()
    }
}
