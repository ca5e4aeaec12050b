//! Nodes, the table that keeps them unique, the cache of results, and garbage collection.

use faultweave_limits::Limits;

use crate::{Bdd, Exhausted, Level, Result};

/// How much work passes between two looks at the limits.
const POLL_EVERY: u64 = 1 << 15;

/// The entries of the cache for so many nodes. A larger one saves less than its own misses cost.
fn cache_size(nodes: usize) -> usize {
    (nodes / 2).min(1 << 22)
}

/// The most nodes that a [`Bdd`] can name, leaving the top values free to tag operations in the cache.
const MAX_NODES: usize = 1 << 30;

/// The high edge of a node is never a complement edge.
#[derive(Clone, Copy)]
struct Node {
    level: Level,
    low: Bdd,
    high: Bdd,
    /// The next node in its bucket, or in the list of free nodes; 0 ends either.
    next: u32,
}

#[derive(Clone, Copy)]
struct Entry {
    key: [u32; 3],
    result: Bdd,
}

/// No operation looks up a constant first operand, so this never matches.
const VACANT: Entry = Entry { key: [0; 3], result: Bdd::TRUE };

/// Owns diagrams, and computes with them.
pub struct Manager {
    nodes: Vec<Node>,
    buckets: Vec<u32>,
    free: u32,
    live: usize,
    cache: Vec<Entry>,
    work: u64,
    /// The value of `work` at which the limits are next looked at.
    pause: u64,
    /// The value of `work` at which operations are broken off.
    until: u64,
    limits: Limits,
}

impl Default for Manager {
    fn default() -> Manager {
        let terminal = Node { level: Level::MAX, low: Bdd::TRUE, high: Bdd::TRUE, next: 0 };
        let size = 1 << 10;
        let (buckets, cache) = (vec![0; size], vec![VACANT; size]);
        Manager {
            nodes: vec![terminal],
            buckets,
            free: 0,
            live: 1,
            cache,
            work: 0,
            pause: 0,
            until: u64::MAX,
            limits: Limits::default(),
        }
    }
}

#[inline(always)]
fn mix([a, b, c]: [u32; 3]) -> usize {
    let pair = (u64::from(a) << 32 | u64::from(b)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((pair ^ pair >> 29).wrapping_add(c.into()).wrapping_mul(0xd6e8_feb8_6659_fd93) >> 32) as usize
}

impl Manager {
    /// Sets what may be spent from now on, and the value of [`Manager::work`] at which operations are broken off.
    pub fn set_limits(&mut self, limits: Limits, until: u64) {
        self.limits = limits;
        self.until = until;
        self.pause = 0;
    }

    /// The work done so far: one for each step of an operation that the cache did not answer.
    pub fn work(&self) -> u64 {
        self.work
    }

    /// How many nodes there are, garbage included.
    pub fn nodes(&self) -> usize {
        self.live
    }

    /// The memory held.
    pub fn bytes(&self) -> usize {
        self.nodes.capacity() * size_of::<Node>()
            + self.buckets.len() * size_of::<u32>()
            + self.cache.len() * size_of::<Entry>()
    }

    /// Counts one unit of work. Operations do so themselves; a caller can for its own loops.
    #[inline(always)]
    pub fn spend(&mut self) -> Result<()> {
        self.work += 1;
        if self.work < self.pause { Ok(()) } else { self.review() }
    }

    /// As [`Manager::spend`], for a caller that holds `bytes` of memory of its own.
    pub fn spend_outside(&mut self, bytes: usize) -> Result<()> {
        if self.bytes().saturating_add(bytes) > self.limits.bytes {
            Err(Exhausted::Memory)
        } else {
            self.spend()
        }
    }

    #[cold]
    fn review(&mut self) -> Result<()> {
        if self.work > self.until {
            return Err(Exhausted::Work);
        }
        if self.limits.check().is_err() {
            return Err(Exhausted::Cancelled);
        }
        self.pause = (self.work + POLL_EVERY).min(self.until);
        Ok(())
    }

    /// The variable at the root of `f`; `Level::MAX` for a constant.
    #[inline(always)]
    pub fn level(&self, f: Bdd) -> Level {
        self.nodes[f.node()].level
    }

    /// `f` with the variable `level`, which is not below its root, set to false and to true.
    #[inline(always)]
    pub fn cofactors(&self, f: Bdd, level: Level) -> (Bdd, Bdd) {
        let node = &self.nodes[f.node()];
        if node.level == level { (node.low.signed_as(f), node.high.signed_as(f)) } else { (f, f) }
    }

    /// The function that is `high` where the variable is true and `low` elsewhere. Both lie below `level`.
    #[inline]
    pub fn branch(&mut self, level: Level, low: Bdd, high: Bdd) -> Result {
        if low == high {
            return Ok(low);
        }
        debug_assert!(level < self.level(low).min(self.level(high)));
        let sign = high;
        let low = low.signed_as(high);
        let high = high.signed_as(high);
        let hash = mix([low.0, high.0, level]);
        let mut at = self.buckets[hash & (self.buckets.len() - 1)];
        while at != 0 {
            let node = &self.nodes[at as usize];
            if (node.level, node.low, node.high) == (level, low, high) {
                return Ok(Bdd(at << 1).signed_as(sign));
            }
            at = node.next;
        }
        if self.live == self.buckets.len() {
            self.grow()?;
        }
        let bucket = hash & (self.buckets.len() - 1);
        let node = Node { level, low, high, next: self.buckets[bucket] };
        at = self.free;
        if at == 0 {
            at = self.nodes.len() as u32;
            self.nodes.push(node);
        } else {
            self.free = std::mem::replace(&mut self.nodes[at as usize], node).next;
        }
        self.buckets[bucket] = at;
        self.live += 1;
        Ok(Bdd(at << 1).signed_as(sign))
    }

    /// Doubles the tables. It is only called when no node is free.
    #[cold]
    fn grow(&mut self) -> Result<()> {
        let size = self.buckets.len() * 2;
        let bytes = size * (size_of::<Node>() + size_of::<u32>()) + cache_size(size) * size_of::<Entry>();
        let reserved = bytes <= self.limits.bytes
            && size <= MAX_NODES
            && self.nodes.try_reserve_exact(size - self.nodes.len()).is_ok()
            && self.buckets.try_reserve_exact(size - self.buckets.len()).is_ok();
        if !reserved {
            return Err(Exhausted::Memory);
        }
        self.buckets.clear();
        self.buckets.resize(size, 0);
        (1..self.nodes.len()).for_each(|at| self.link(at));
        if cache_size(size) > self.cache.len() {
            // An entry belongs at its old place or at the same place in the new half.
            self.cache.extend_from_within(..);
        }
        Ok(())
    }

    fn link(&mut self, at: usize) {
        let node = &mut self.nodes[at];
        let bucket = mix([node.low.0, node.high.0, node.level]) & (self.buckets.len() - 1);
        node.next = std::mem::replace(&mut self.buckets[bucket], at as u32);
    }

    #[inline(always)]
    pub(crate) fn recall(&self, key: [u32; 3]) -> Option<Bdd> {
        let entry = &self.cache[mix(key) & (self.cache.len() - 1)];
        (entry.key == key).then_some(entry.result)
    }

    #[inline(always)]
    pub(crate) fn remember(&mut self, key: [u32; 3], result: Bdd) -> Bdd {
        let at = mix(key) & (self.cache.len() - 1);
        self.cache[at] = Entry { key, result };
        result
    }

    /// Frees every diagram but `roots` and their parts.
    pub fn collect(&mut self, roots: impl IntoIterator<Item = Bdd>) {
        let kept = self.reachable(roots);
        self.buckets.fill(0);
        self.cache.fill(VACANT);
        (self.free, self.live) = (0, 1);
        for at in (1..self.nodes.len()).rev() {
            if kept[at] {
                self.link(at);
                self.live += 1;
            } else {
                self.nodes[at].next = std::mem::replace(&mut self.free, at as u32);
            }
        }
    }

    fn reachable(&self, roots: impl IntoIterator<Item = Bdd>) -> Vec<bool> {
        let mut seen = vec![false; self.nodes.len()];
        let mut pending: Vec<_> = roots.into_iter().collect();
        while let Some(f) = pending.pop() {
            if !std::mem::replace(&mut seen[f.node()], true) {
                pending.extend([self.nodes[f.node()].low, self.nodes[f.node()].high]);
            }
        }
        seen
    }
}
