//! Breadth-first search on all cores, in exactly the order of a search on one.
//!
//! A batch of states from the front of the queue goes through three phases. Its chunks are expanded in
//! parallel. Then each shard of the visited set takes its share of the successors, in their order, and
//! flags the new ones. Then those are appended to the queue, still in order. No phase needs a lock, and
//! neither the number of threads nor that of shards can change which state comes first.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;

use super::deadlock::{Waiting, is_at_rest, wakes_soon};
use super::stepper::{Menu, Stepper, Successors};
use super::table::{Table, hash};
use crate::space::{Origin, Space};
use crate::witness::RawStep;
use crate::{Doubt, Target};
use crate::{Limits, Progress};

/// About how many steps make a batch, and how many chunks it is cut into.
const BATCH_STEPS: u64 = 1 << 17;
const CHUNKS: usize = 32;

/// A batch of fewer steps is not worth waking other threads for.
const PARALLEL_STEPS: u64 = 4096;

/// How many keys ahead the visited set is fetched.
const PREFETCH: usize = 24;

/// How a state was first reached: from which state, and as which of its successors.
#[derive(Clone, Copy)]
struct Link {
    parent: u32,
    ordinal: u32,
}

/// The parent of the states that a search begins with.
const ROOT: u32 = u32::MAX;

/// A run of consecutive states of the queue, and what became of them.
#[derive(Default)]
struct Chunk {
    /// The number of its first state.
    first: u32,
    states: Vec<u64>,
    successors: Successors,
    /// For each state, how many successors the chunk has up to and including its own.
    ends: Vec<u32>,
    /// The state from which each of `successors.hits` was made.
    hit_from: Vec<u32>,
    /// The states that may be deadlocks.
    suspects: Vec<u32>,
    /// For each shard, its successors: their hashes and positions.
    shares: Vec<Vec<(u64, u32)>>,
    fresh: Vec<AtomicBool>,
    new_keys: Vec<u64>,
    new_links: Vec<Link>,
}

/// A search that can be run a piece at a time.
pub struct Bfs<'a> {
    pub space: &'a Space<'a>,
    pub limits: &'a Limits,
    pub origin: Arc<Origin>,
    pub menu: Menu,
    /// Whether a state has had more steps out of it than the menu allows.
    pub has_overflowed: bool,
    width: usize,
    shards: Vec<Table>,
    links: Vec<Link>,
    /// The keys of the states from number `expanded` on.
    queue: VecDeque<u64>,
    expanded: usize,
    steps: u64,
    /// The marks still looked for.
    wanted: Vec<u64>,
    waiting: Waiting,
    chunks: Vec<Chunk>,
    steppers: Mutex<Vec<Stepper<'a>>>,
    /// Why an empty queue would prove nothing.
    doubt: Option<Doubt>,
}

impl<'a> Bfs<'a> {
    pub fn new(space: &'a Space<'a>, limits: &'a Limits, origin: Arc<Origin>, menu: Menu) -> Self {
        let width = space.executable.packing.words;
        let shards = (4 * rayon::current_num_threads()).next_power_of_two().min(256);
        let mut bfs = Bfs {
            space,
            limits,
            origin: origin.clone(),
            doubt: origin.doubt.clone().or((!menu.exhaustive).then_some(Doubt::TooWide)),
            menu,
            has_overflowed: false,
            width,
            shards: (0..shards).map(|shard| Table::new(width, shard, shards)).collect(),
            links: Vec::new(),
            queue: VecDeque::new(),
            expanded: 0,
            steps: 0,
            wanted: Vec::new(),
            waiting: Waiting::default(),
            chunks: Vec::new(),
            steppers: Mutex::default(),
        };
        for (ordinal, (key, _)) in (0..).zip(&origin.roots) {
            let table = &mut bfs.shards[shard_of(hash(key), shards)];
            if !table.reserve::<0>(1) {
                bfs.doubt = Some(Doubt::Memory);
            } else if table.view::<0>().insert(key, hash(key)) {
                bfs.links.push(Link { parent: ROOT, ordinal });
                bfs.queue.extend(key);
            }
        }
        bfs
    }

    /// The work done so far, in steps of a simple model.
    pub fn work(&self) -> u64 {
        self.steps * self.menu.weight + self.expanded as u64 * self.menu.breadth() / 4
    }

    /// Whether it tries every argument of every input.
    pub fn is_exhaustive(&self) -> bool {
        self.menu.exhaustive
    }

    /// The work that a state has taken on average.
    pub fn work_per_state(&self) -> u64 {
        self.work().checked_div(self.expanded as u64).unwrap_or(self.menu.breadth()).max(1)
    }

    /// Once no state is left: nothing if that proves the other targets unreachable, else why not.
    pub fn conclusion(&self) -> Option<Result<(), Doubt>> {
        self.queue.is_empty().then(|| self.doubt.clone().map_or(Ok(()), Err))
    }

    /// Expands a batch of states, and gives the `wanted` targets that it reaches, each with a shortest way.
    /// `elsewhere` is the memory that other engines hold.
    pub fn advance(
        &mut self,
        wanted: &[usize],
        elsewhere: usize,
    ) -> Result<Vec<(usize, Vec<RawStep>)>, Doubt> {
        self.limits.check()?;
        self.wanted = self.space.marks(wanted.iter().copied());
        let deadlocks: Vec<_> =
            wanted.iter().copied().filter(|&at| self.space.targets[at] == Target::Deadlock).collect();
        let before = self.work();
        let mut chunks = self.take_batch();
        let result = match self.width {
            1 => self.process::<1>(&mut chunks, !deadlocks.is_empty(), elsewhere),
            2 => self.process::<2>(&mut chunks, !deadlocks.is_empty(), elsewhere),
            3 => self.process::<3>(&mut chunks, !deadlocks.is_empty(), elsewhere),
            _ => self.process::<0>(&mut chunks, !deadlocks.is_empty(), elsewhere),
        };
        self.space.executable.account(self.work() - before);
        let found = self.first_hits(&mut chunks, deadlocks);
        self.chunks.append(&mut chunks);
        self.limits
            .report(Progress::States { found: self.links.len() as u64, expanded: self.expanded as u64 });
        // What was found stands even if the batch could not be stored.
        match (result, found) {
            (Err(doubt), Ok(found)) if !found.is_empty() => {
                self.doubt = Some(doubt);
                self.queue.clear();
                Ok(found)
            }
            (result, found) => result.and(found),
        }
    }

    fn take_batch(&mut self) -> Vec<Chunk> {
        // Batches start small, so that a search that ends early has done little in vain.
        let steps = BATCH_STEPS.min(self.work() / 4 + 64) / (self.width as u64).div_ceil(4);
        let states = ((steps / self.work_per_state()).max(1) as usize).min(self.queue.len() / self.width);
        let parallel = states as u64 * self.work_per_state() >= PARALLEL_STEPS;
        let size = if parallel { states.div_ceil(CHUNKS) } else { states };
        let chunks = (0..states).step_by(size.max(1)).map(|start| {
            let mut chunk = self.chunks.pop().unwrap_or_default();
            chunk.first = (self.expanded + start) as u32;
            chunk.states.clear();
            let (words, (front, back)) = (size.min(states - start) * self.width, self.queue.as_slices());
            chunk.states.extend_from_slice(&front[..words.min(front.len())]);
            chunk.states.extend_from_slice(&back[..words.saturating_sub(front.len())]);
            self.queue.drain(..words);
            chunk
        });
        let chunks = chunks.collect();
        self.expanded += states;
        chunks
    }

    fn process<const W: usize>(
        &mut self,
        chunks: &mut [Chunk],
        deadlocks: bool,
        elsewhere: usize,
    ) -> Result<(), Doubt> {
        let (parallel, width) = (chunks.len() > 1, self.width);
        let room = self.limits.bytes.saturating_sub(elsewhere + self.bytes()) / chunks.len().max(1);
        for_each(parallel, chunks, |_, chunk| {
            self.with_stepper(room, |stepper| self.expand::<W>(stepper, chunk, deadlocks))
        });
        let steps =
            chunks.iter().map(|chunk| chunk.successors.steps + chunk.successors.refusals / 4).sum::<u64>();
        self.steps += steps;
        if let Some(chunk) = chunks.iter_mut().find(|chunk| chunk.successors.is_halted) {
            return Err(chunk.successors.doubt.take().unwrap_or(Doubt::Memory));
        }
        self.has_overflowed |= chunks.iter().any(|chunk| chunk.successors.doubt == Some(Doubt::TooWide));
        self.doubt =
            self.doubt.take().or_else(|| chunks.iter_mut().find_map(|chunk| chunk.successors.doubt.take()));

        let share = |shard: usize| chunks.iter().map(|chunk| chunk.shares[shard].len()).sum::<usize>();
        let growth: usize =
            self.shards.iter().enumerate().map(|(shard, table)| table.growth(share(shard))).sum();
        let count = chunks.iter().map(|chunk| chunk.fresh.len()).sum::<usize>();
        self.limits.allow(elsewhere + self.bytes() + growth + count * (16 * width + 32))?;
        if self.links.len() + count >= ROOT as usize {
            return Err(Doubt::Memory);
        }
        let refused = AtomicBool::new(false);
        for_each(parallel, &mut self.shards, |shard, table| match share(shard) {
            0 => {}
            more if table.reserve::<W>(more) => insert::<W>(table, shard, width, chunks),
            _ => refused.store(true, Ordering::Relaxed),
        });
        if refused.into_inner() {
            return Err(Doubt::Memory);
        }

        for_each(parallel, chunks, |_, chunk| chunk.keep_fresh::<W>(width));
        for chunk in chunks {
            self.queue
                .try_reserve(chunk.new_keys.len())
                .and(self.links.try_reserve(chunk.new_links.len()))
                .or(Err(Doubt::Memory))?;
            self.queue.extend(&chunk.new_keys);
            self.links.extend(&chunk.new_links);
        }
        Ok(())
    }

    pub fn bytes(&self) -> usize {
        let tables: usize = self.shards.iter().map(Table::bytes).sum();
        tables
            + self.links.len() * size_of::<Link>()
            + self.queue.capacity() * 8
            + self.waiting.bytes(self.width)
    }

    /// Lends a stepper whose successors may take `room` bytes.
    fn with_stepper<T>(&self, room: usize, work: impl FnOnce(&mut Stepper<'a>) -> T) -> T {
        let idle = || self.steppers.lock().unwrap_or_else(PoisonError::into_inner);
        let spare = idle().pop();
        let mut stepper = spare.unwrap_or_else(|| Stepper::new(self.space, self.limits));
        stepper.room = room;
        let result = work(&mut stepper);
        idle().push(stepper);
        result
    }

    fn expand<const W: usize>(&self, stepper: &mut Stepper<'a>, chunk: &mut Chunk, deadlocks: bool) {
        let width = if W == 0 { self.width } else { W };
        let Chunk { first, states, successors, ends, hit_from, suspects, shares, fresh, .. } = chunk;
        successors.keys.clear();
        successors.wanted.clone_from(&self.wanted);
        (successors.steps, successors.refusals, successors.pause) = (0, 0, 0);
        ends.clear();
        for (number, key) in (*first..).zip(states.chunks_exact(width)) {
            successors.took_any = false;
            stepper.expand::<W>(&self.menu, key, successors);
            ends.push((successors.keys.len() / width) as u32);
            hit_from.resize(successors.hits.len(), number);
            if successors.is_halted {
                return;
            }
            if deadlocks
                && !successors.took_any
                && !is_at_rest(self.space, key)
                && !wakes_soon(stepper, &self.menu, key)
            {
                suspects.push(number);
            }
        }
        shares.resize_with(self.shards.len(), Vec::new);
        shares.iter_mut().for_each(Vec::clear);
        for (position, key) in (0..).zip(successors.keys.chunks_exact(width)) {
            let hash = hash(key);
            shares[shard_of(hash, self.shards.len())].push((hash, position));
        }
        fresh.clear();
        fresh.resize_with(successors.keys.len() / width, AtomicBool::default);
    }

    /// The first way to each target that the batch reached, in the order found.
    fn first_hits(
        &mut self,
        chunks: &mut [Chunk],
        mut deadlocks: Vec<usize>,
    ) -> Result<Vec<(usize, Vec<RawStep>)>, Doubt> {
        let mut found: Vec<(usize, u32, Option<RawStep>)> = Vec::new();
        for chunk in chunks {
            for ((target, raw_step), from) in chunk.successors.hits.drain(..).zip(chunk.hit_from.drain(..)) {
                if found.iter().all(|(other, ..)| *other != target) {
                    found.push((target, from, Some(raw_step)));
                }
            }
            for number in std::mem::take(&mut chunk.suspects) {
                let key = &chunk.states[(number - chunk.first) as usize * self.width..][..self.width];
                let mut waiting = std::mem::take(&mut self.waiting);
                let stuck = !deadlocks.is_empty()
                    && self.with_stepper(self.limits.bytes, |stepper| {
                        waiting.is_stuck(stepper, &self.menu, key)
                    })?;
                self.waiting = waiting;
                if stuck && self.menu.exhaustive {
                    found.extend(deadlocks.drain(..).map(|target| (target, number, None)));
                }
            }
        }
        if found.is_empty() {
            return Ok(Vec::new());
        }
        // A run that was found in time is still given.
        let untimed = Limits { bytes: self.limits.bytes, ..Limits::default() };
        let mut stepper = Stepper::new(self.space, &untimed);
        let way = |(target, from, last): (usize, u32, Option<RawStep>)| {
            Ok((target, self.way_to(&mut stepper, from)?.into_iter().chain(last).collect()))
        };
        found.into_iter().map(way).collect()
    }

    /// The steps that first led to a state, found again by following its links forward from the root.
    fn way_to(&self, stepper: &mut Stepper<'_>, mut state: u32) -> Result<Vec<RawStep>, Doubt> {
        let mut ordinals = Vec::new();
        while state != ROOT {
            let link = self.links[state as usize];
            ordinals.push(link.ordinal as usize);
            state = link.parent;
        }
        let (root, start) = &self.origin.roots[ordinals.pop().unwrap_or_default()];
        let (mut key, mut raw_steps) = (root.clone(), Vec::from_iter(start.clone()));

        for ordinal in ordinals.into_iter().rev() {
            let mut successors = Successors { raw_steps: Some(Vec::new()), ..Successors::default() };
            stepper.expand::<0>(&self.menu, &key, &mut successors);
            let steps =
                successors.keys.chunks_exact(self.width).zip(successors.raw_steps.into_iter().flatten());
            let found = steps.filter(|(next, _)| **next != key).nth(ordinal);
            let (next, (raw_step, _)) = found.ok_or(successors.doubt.unwrap_or(Doubt::Disagreement))?;
            key = next.to_vec();
            raw_steps.push(raw_step);
        }
        Ok(raw_steps)
    }
}

impl Chunk {
    fn keep_fresh<const W: usize>(&mut self, width: usize) {
        let width = if W == 0 { width } else { W };
        let count = self.fresh.iter_mut().map(|fresh| usize::from(*fresh.get_mut())).sum::<usize>();
        // Each successor is written, and kept by moving on: a branch here could not be predicted.
        self.new_keys.resize((count + 1) * width, 0);
        self.new_links.resize(count + 1, Link { parent: 0, ordinal: 0 });
        let (mut kept, mut start) = (0, 0);
        for (parent, &end) in (self.first..).zip(&self.ends) {
            for (ordinal, at) in (0..).zip(start as usize..end as usize) {
                self.new_keys[kept * width..][..width]
                    .copy_from_slice(&self.successors.keys[at * width..][..width]);
                self.new_links[kept] = Link { parent, ordinal };
                kept += usize::from(*self.fresh[at].get_mut());
            }
            start = end;
        }
        self.new_keys.truncate(count * width);
        self.new_links.truncate(count);
    }
}

/// Tables use the top bits of a hash, so shards use some further down.
fn shard_of(hash: u64, shards: usize) -> usize {
    (hash >> 20) as usize & (shards - 1)
}

fn insert<const W: usize>(table: &mut Table, shard: usize, width: usize, chunks: &[Chunk]) {
    let width = if W == 0 { width } else { W };
    let mut view = table.view::<W>();
    for chunk in chunks {
        let share = &chunk.shares[shard];
        share.iter().take(PREFETCH).for_each(|&(hash, _)| view.prefetch(hash));
        for (at, &(hash, position)) in share.iter().enumerate() {
            if let Some(&(ahead, _)) = share.get(at + PREFETCH) {
                view.prefetch(ahead);
            }
            if view.insert(&chunk.successors.keys[position as usize * width..][..width], hash) {
                chunk.fresh[position as usize].store(true, Ordering::Relaxed);
            }
        }
    }
}

fn for_each<T: Send>(parallel: bool, items: &mut [T], work: impl Fn(usize, &mut T) + Sync) {
    if parallel {
        items.par_iter_mut().enumerate().with_max_len(1).for_each(|(at, item)| work(at, item));
    } else {
        items.iter_mut().enumerate().for_each(|(at, item)| work(at, item));
    }
}
