//! The tables behind a decision diagram of either kind: unique nodes, remembered results, and a count of the work.
//!
//! A fault tree needs one operation for its diagram and one for its cut sets, so a remembered result names none.

use crate::logic::Lit;
use crate::{Doubt, Limits};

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
    /// For each node, the first that was made with it as the younger of its two branches, or zero. Most new nodes
    /// stand on one that was just made, so this finds or places them without a jump through a large table.
    heirs: Vec<u32>,
    /// An open hash table of the other nodes. A slot has the hash above the number, so that growing reads no node.
    slots: Vec<u64>,
    /// How many slots are taken.
    taken: usize,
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
        Store {
            nodes: vec![terminal],
            heirs: vec![0],
            slots: vec![0; 16],
            taken: 0,
            memory: vec![[0; 3]; 16],
        }
    }

    /// The memory that it holds.
    pub fn bytes(&self) -> usize {
        let nodes = size_of_val(&self.nodes[..]) + size_of_val(&self.heirs[..]);
        nodes + size_of_val(&self.slots[..]) + size_of_val(&self.memory[..])
    }

    /// The most that it holds while `more` nodes are added. A table that doubles is there in both sizes for a moment.
    fn bytes_with(&self, more: usize) -> usize {
        let slots = if self.is_crowded(more) { size_of_val(&self.slots[..]) } else { 0 };
        let memory = if self.is_forgetful(more) { size_of_val(&self.memory[..]) } else { 0 };
        self.bytes() + 2 * (slots + memory)
    }

    fn is_crowded(&self, more: usize) -> bool {
        3 * (self.taken + more) > 2 * self.slots.len()
    }

    fn is_forgetful(&self, more: usize) -> bool {
        self.nodes.len() + more > 2 * self.memory.len()
    }

    /// The one node with these contents.
    #[inline]
    pub fn intern(&mut self, node: Node) -> Lit {
        let number = self.find_or_enter(node, self.nodes.len());
        if number == self.nodes.len() {
            self.nodes.push(node);
            self.heirs.push(0);
            if self.is_forgetful(0) {
                self.grow_memory();
            }
        }
        Lit::of(number)
    }

    /// The number under which `node` was entered, which is `number` if this is the first time.
    #[inline]
    fn find_or_enter(&mut self, node: Node, number: usize) -> usize {
        let heir = &mut self.heirs[node.low.max(node.high).node()];
        if *heir == 0 {
            *heir = number as u32;
            return number;
        } else if self.nodes[*heir as usize] == node {
            return *heir as usize;
        }
        let hash = hash(node.low.0, node.high.0, node.level);
        let mut at = place(hash, self.slots.len());
        while self.slots[at] != 0 {
            let known = self.slots[at] as u32 as usize;
            if (self.slots[at] >> 32) as u32 == hash && self.nodes[known] == node {
                return known;
            }
            at = (at + 1) & (self.slots.len() - 1);
        }
        self.slots[at] = u64::from(hash) << 32 | number as u64;
        self.taken += 1;
        if self.is_crowded(0) {
            self.grow_slots();
        }
        number
    }

    #[cold]
    fn grow_slots(&mut self) {
        let size = 2 * self.slots.len();
        for slot in std::mem::replace(&mut self.slots, vec![0; size]).into_iter().filter(|&it| it != 0) {
            let mut at = place((slot >> 32) as u32, size);
            while self.slots[at] != 0 {
                at = (at + 1) & (size - 1);
            }
            self.slots[at] = slot;
        }
    }

    #[cold]
    fn grow_memory(&mut self) {
        let size = 2 * self.memory.len();
        for [a, b, result] in std::mem::replace(&mut self.memory, vec![[0; 3]; size]) {
            self.remember(Lit(a), Lit(b), Lit(result));
        }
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
        (self.heirs, self.taken) = (vec![0; self.nodes.len()], 0);
        self.slots.fill(0);
        self.memory.fill([0; 3]);
        for number in 1..self.nodes.len() {
            self.find_or_enter(self.nodes[number], number);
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
    limits: &'a Limits,
    steps: u64,
    turn: u64,
    /// The limit that was reached, if that is why.
    pub halt: Option<Doubt>,
}

impl<'a> Meter<'a> {
    /// A meter for about `turn` steps.
    pub fn new(limits: &'a Limits, turn: u64) -> Self {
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
        let (nodes, bytes) = (store.nodes.len(), store.bytes_with(STRIDE as usize));
        self.halt =
            if nodes > MAX_NODES { Some(Doubt::Memory) } else { self.limits.check_holding(bytes).err() };
        (self.halt.is_none() && self.steps < self.turn).then_some(())
    }
}

/// Runs operations that recurse once or twice for each of `levels`, on a stack that has room for them.
pub(crate) fn with_room<T>(levels: usize, work: impl FnOnce() -> T) -> T {
    let room = (64 << 10) + levels * 1024;
    stacker::maybe_grow(room, room, work)
}
