//! The set of visited keys: open addressing over whole keys, in memory that comes zeroed.

use memmap2::MmapMut;

/// From this size on, a table gets pages of its own, which the system may make huge.
const MAPPED_BYTES: usize = 2 << 20;

/// Mixes a key into 64 bits, all of them usable.
#[inline(always)]
pub fn hash(key: &[u64]) -> u64 {
    key.iter().fold(0x243f_6a88_85a3_08d3, |hash, &word| {
        let product = u128::from(hash ^ word) * 0x9e37_79b9_7f4a_7c15;
        (product as u64 ^ (product >> 64) as u64).wrapping_mul(0xd6e8_feb8_6659_fd93)
    })
}

enum Slots {
    Small(Vec<u64>),
    Mapped(MmapMut),
}

impl Slots {
    fn zeroed(words: usize) -> Option<Slots> {
        if words * 8 < MAPPED_BYTES {
            return Some(Slots::Small(vec![0; words]));
        }
        let map = MmapMut::map_anon(words * 8).ok()?;
        // Most probes miss the cache, and with small pages they would miss the TLB too. It is only a hint.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Some(Slots::Mapped(map))
    }

    fn words(&mut self) -> &mut [u64] {
        match self {
            Slots::Small(words) => words,
            Slots::Mapped(map) => bytemuck::cast_slice_mut(map),
        }
    }
}

/// A set of keys of one width. A slot whose first word is zero is empty.
pub struct Table {
    slots: Slots,
    width: usize,
    capacity: usize,
    /// The capacity that it begins with and doubles from.
    seed: usize,
    len: usize,
}

impl Table {
    /// One of `shards` tables that fill at the same rate. Each doubles at another time, so that together they grow smoothly.
    pub fn new(width: usize, shard: usize, shards: usize) -> Table {
        Table { slots: Slots::Small(Vec::new()), width, capacity: 0, seed: 16 + 16 * shard / shards, len: 0 }
    }

    pub fn bytes(&self) -> usize {
        self.capacity * self.width * 8
    }

    /// The capacity that `more` further keys need.
    fn capacity_for(&self, more: usize) -> usize {
        let needed = (self.len + more) * 5 / 4 + 2;
        if needed <= self.capacity {
            self.capacity
        } else {
            self.seed * needed.div_ceil(self.seed).next_power_of_two()
        }
    }

    /// The bytes that [`Table::reserve`] would allocate.
    pub fn growth(&self, more: usize) -> usize {
        if self.capacity_for(more) == self.capacity { 0 } else { self.capacity_for(more) * self.width * 8 }
    }

    /// Makes room for `more` keys, and says whether the system had the memory.
    pub fn reserve<const W: usize>(&mut self, more: usize) -> bool {
        let capacity = self.capacity_for(more);
        if capacity == self.capacity {
            return true;
        }
        let Some(slots) = Slots::zeroed(capacity * self.width) else { return false };
        let mut old = std::mem::replace(&mut self.slots, slots);
        (self.capacity, self.len) = (capacity, 0);
        let mut view = self.view::<W>();
        // Slots are in the order of their hashes, so this writes almost sequentially.
        for key in old.words().chunks_exact(view.width()).filter(|key| key[0] != 0) {
            view.insert(key, hash(key));
        }
        true
    }

    /// Access for inserting as many keys as there is room for. `W` is the width, or 0 for any.
    pub fn view<const W: usize>(&mut self) -> View<'_, W> {
        View { words: self.slots.words(), width: self.width, capacity: self.capacity, len: &mut self.len }
    }
}

pub struct View<'a, const W: usize> {
    words: &'a mut [u64],
    width: usize,
    capacity: usize,
    len: &'a mut usize,
}

impl<const W: usize> View<'_, W> {
    #[inline(always)]
    fn width(&self) -> usize {
        if W == 0 { self.width } else { W }
    }

    #[inline(always)]
    fn home(&self, hash: u64) -> usize {
        ((u128::from(hash) * self.capacity as u128) >> 64) as usize
    }

    /// Starts fetching the slot that a key with this hash will want.
    #[inline(always)]
    pub fn prefetch(&self, hash: u64) {
        // A probe often runs on into the next line of the cache.
        let first = self.home(hash) * self.width();
        prefetch_index::prefetch_index(&*self.words, first);
        prefetch_index::prefetch_index(&*self.words, first + 2 * self.width());
    }

    /// Adds a key, and says whether it is new.
    #[inline(always)]
    pub fn insert(&mut self, key: &[u64], hash: u64) -> bool {
        let width = self.width();
        let (key, mut at) = (&key[..width], self.home(hash));
        loop {
            let slot = &mut self.words[at * width..][..width];
            if slot.iter().zip(key).all(|(a, b)| a == b) {
                return false;
            }
            if slot[0] == 0 {
                slot.copy_from_slice(key);
                *self.len += 1;
                return true;
            }
            at = if at + 1 == self.capacity { 0 } else { at + 1 };
        }
    }
}
