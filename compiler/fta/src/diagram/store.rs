//! The tables behind a decision diagram of either kind: unique nodes, remembered results, and a count of the work.
//!
//! A fault tree needs one operation for its diagram and one for its cut sets, so a remembered result names none.

use crate::logic::Lit;
use crate::{Halt, Limits};

/// The level of the terminal, below all variables.
pub(crate) const BOTTOM: u32 = u32::MAX;

/// The steps between two looks at the limits.
const STRIDE: u64 = 1 << 14;

/// An edge has 31 bits for its node.
const MAX_NODES: usize = (1 << 31) - 4 * STRIDE as usize;

/// A decision on the variable at `level`. Lower levels are nearer the root.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Node {
    pub level: u32,
    pub low: Lit,
    pub high: Lit,
}

/// Nodes, each after those that it leads to. Node 0 is the terminal.
pub(crate) struct Store {
    pub nodes: Vec<Node>,
    /// An open hash table. A slot has a node's hash above its number, so that probing and growing read no node.
    slots: Vec<u64>,
    /// Two operands and their result. A newer entry replaces an older one.
    memory: Vec<[u32; 3]>,
}

fn hash(a: u32, b: u32, c: u32) -> u32 {
    let mixed = (u64::from(a) << 32 | u64::from(b)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 32 ^ u64::from(c)).wrapping_mul(0xd6e8_feb8_6659_fd93) >> 32) as u32
}

/// The place of a hash in a table of `size` entries. It keeps the order of hashes, so growing writes in sequence.
fn place(hash: u32, size: usize) -> usize {
    ((u64::from(hash) * size as u64) >> 32) as usize
}

impl Store {
    pub fn new() -> Store {
        let terminal = Node { level: BOTTOM, low: Lit::FALSE, high: Lit::FALSE };
        Store { nodes: vec![terminal], slots: vec![0; 32], memory: vec![[0; 3]; 8] }
    }

    /// The memory that it holds.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.nodes[..]) + size_of_val(&self.slots[..]) + size_of_val(&self.memory[..])
    }

    /// The one node with these contents.
    #[inline]
    pub fn intern(&mut self, node: Node) -> Lit {
        let hash = hash(node.low.0, node.high.0, node.level);
        let mut at = place(hash, self.slots.len());
        while self.slots[at] != 0 {
            let number = self.slots[at] as u32 as usize;
            if (self.slots[at] >> 32) as u32 == hash && self.nodes[number] == node {
                return Lit::of(number);
            }
            at = (at + 1) & (self.slots.len() - 1);
        }
        let number = self.nodes.len();
        self.slots[at] = u64::from(hash) << 32 | number as u64;
        self.nodes.push(node);
        if self.is_full_at(number) {
            self.grow();
        }
        Lit::of(number)
    }

    fn is_full_at(&self, nodes: usize) -> bool {
        3 * nodes > 2 * self.slots.len()
    }

    #[cold]
    fn grow(&mut self) {
        let size = 2 * self.slots.len();
        for slot in std::mem::replace(&mut self.slots, vec![0; size]).into_iter().filter(|&it| it != 0) {
            self.settle(slot);
        }
        for [a, b, result] in std::mem::replace(&mut self.memory, vec![[0; 3]; size / 4]) {
            self.remember(Lit(a), Lit(b), Lit(result));
        }
    }

    fn settle(&mut self, slot: u64) {
        let mut at = place((slot >> 32) as u32, self.slots.len());
        while self.slots[at] != 0 {
            at = (at + 1) & (self.slots.len() - 1);
        }
        self.slots[at] = slot;
    }

    /// The result for two operands that are not both false, if it is still known.
    #[inline]
    pub fn recall(&self, a: Lit, b: Lit) -> Option<Lit> {
        let [first, second, result] = self.memory[place(hash(a.0, b.0, 0), self.memory.len())];
        (first == a.0 && second == b.0).then_some(Lit(result))
    }

    #[inline]
    pub fn remember(&mut self, a: Lit, b: Lit, result: Lit) {
        let at = place(hash(a.0, b.0, 0), self.memory.len());
        self.memory[at] = [a.0, b.0, result.0];
    }

    /// Drops the nodes that no root leads to, and renumbers the roots.
    pub fn collect(&mut self, roots: &mut [Lit]) {
        compact(&mut self.nodes, roots);
        self.slots.fill(0);
        self.memory.fill([0; 3]);
        for number in 1..self.nodes.len() {
            let Node { level, low, high } = self.nodes[number];
            self.settle(u64::from(hash(low.0, high.0, level)) << 32 | number as u64);
        }
    }

    /// The nodes that `root` leads to, and the root among them.
    pub fn finish(self, root: Lit) -> (Vec<Node>, Lit) {
        let (mut nodes, mut roots) = (self.nodes, [root]);
        compact(&mut nodes, &mut roots);
        nodes.shrink_to_fit();
        (nodes, roots[0])
    }
}

fn compact(nodes: &mut Vec<Node>, roots: &mut [Lit]) {
    // An image is first a mark, and then the node's new place.
    let mut images = vec![Lit::FALSE; nodes.len()];
    roots.iter().for_each(|root| images[root.node()] = Lit::TRUE);
    for (number, node) in nodes.iter().enumerate().rev() {
        if images[number] == Lit::TRUE {
            (images[node.low.node()], images[node.high.node()]) = (Lit::TRUE, Lit::TRUE);
        }
    }
    images[0] = Lit::FALSE;
    let mut kept = 1;
    for number in 1..nodes.len() {
        if images[number] == Lit::TRUE {
            let Node { level, low, high } = nodes[number];
            nodes[kept] = Node { level, low: low.within(&images), high: high.within(&images) };
            images[number] = Lit::of(kept);
            kept += 1;
        }
    }
    nodes.truncate(kept);
    roots.iter_mut().for_each(|root| *root = root.within(&images));
}

/// Counts the steps of operations, and breaks them off when their turn is over or a limit is reached.
pub(crate) struct Meter<'a> {
    limits: Limits<'a>,
    steps: u64,
    turn: u64,
    /// The limit that was reached, if that is why.
    pub halt: Option<Halt>,
}

impl<'a> Meter<'a> {
    /// A meter for about `turn` steps.
    pub fn new(limits: Limits<'a>, turn: u64) -> Self {
        Meter { limits, steps: 0, turn, halt: None }
    }

    /// Counts a step that may add a node to `store`; `None` breaks the operation off.
    #[inline]
    pub fn step(&mut self, store: &Store) -> Option<()> {
        self.steps += 1;
        if self.steps.is_multiple_of(STRIDE) { self.look(store) } else { Some(()) }
    }

    #[cold]
    fn look(&mut self, store: &Store) -> Option<()> {
        let nodes = store.nodes.len();
        // A table that doubles is held in both sizes for a moment.
        let growth =
            if store.is_full_at(nodes + STRIDE as usize) { 2 * size_of_val(&store.slots[..]) } else { 0 };
        let bytes = store.bytes() + growth;
        self.halt = if nodes > MAX_NODES { Some(Halt::Memory) } else { self.limits.check(bytes).err() };
        (self.halt.is_none() && self.steps < self.turn).then_some(())
    }
}

/// Runs operations that recurse once or twice for each of `levels`, on a stack that has room for them.
pub(crate) fn with_room<T>(levels: usize, work: impl FnOnce() -> T) -> T {
    let room = (64 << 10) + levels * 1024;
    stacker::maybe_grow(room, room, work)
}
