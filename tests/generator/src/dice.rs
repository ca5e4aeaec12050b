//! The source of chance: SplitMix64, so that a seed means the same spec whatever a library does.

use std::cell::Cell;

/// Rolls through a shared reference, so that one roll can be an argument of another.
pub struct Dice(Cell<u64>);

impl Dice {
    pub fn new(seed: u64) -> Dice {
        Dice(Cell::new(seed))
    }

    fn next(&self) -> u64 {
        self.0.set(self.0.get().wrapping_add(0x9e37_79b9_7f4a_7c15));
        let z = self.0.get();
        let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ (z >> 31)
    }

    /// A number in `0..n`.
    pub fn below(&self, n: usize) -> usize {
        (self.next() % n as u64) as usize
    }

    /// A count in `lo..=hi`.
    pub fn count(&self, lo: usize, hi: usize) -> usize {
        lo + self.below(hi - lo + 1)
    }

    /// An integer in `lo..=hi`.
    pub fn int(&self, lo: i64, hi: i64) -> i64 {
        lo + (self.next() % (hi - lo + 1) as u64) as i64
    }

    /// True that many times in a hundred.
    pub fn percent(&self, chance: usize) -> bool {
        self.below(100) < chance
    }

    /// One of the options, of which there is at least one.
    pub fn of<T: Copy>(&self, options: &[T]) -> T {
        options[self.below(options.len())]
    }

    /// One of the items, if there are any.
    pub fn pick<T>(&self, items: impl IntoIterator<Item = T>) -> Option<T> {
        let mut items: Vec<T> = items.into_iter().collect();
        (!items.is_empty()).then(|| items.swap_remove(self.below(items.len())))
    }

    /// The text, that many times in a hundred; otherwise nothing.
    pub fn maybe(&self, chance: usize, text: impl FnOnce() -> String) -> String {
        if self.percent(chance) { text() } else { String::new() }
    }
}
