//! Integers on wires, each with bounds. An operation that was done before is looked up, not built again.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::gates::{Bus, Gates, Wire};
use crate::code::Alu;

/// A bus, and bounds that its value lies within wherever it is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Word {
    bus: u32,
    pub lo: i64,
    pub hi: i64,
}

#[derive(Default)]
pub struct Words {
    pub gates: Gates,
    buses: IndexSet<Bus, FxBuildHasher>,
    computed: FxHashMap<(Alu, u32, u32), u32>,
    selected: FxHashMap<(Wire, u32, u32), u32>,
    /// For a bus that is another plus or minus a constant, how it was made.
    offsets: FxHashMap<u32, (Alu, u32, u32)>,
}

impl Words {
    pub fn bus(&self, word: Word) -> &Bus {
        &self.buses[word.bus as usize]
    }

    pub fn word(&mut self, bus: Bus, (lo, hi): (i64, i64)) -> Word {
        let bus = if lo == hi { lo.into() } else { bus.within((lo, hi)) };
        let (lo, hi) = match bus.unknown() {
            0 => [bus.value(|bit| bit == Wire::TRUE); 2].into(),
            _ => (lo, hi),
        };
        Word { bus: self.buses.insert_full(bus).0 as u32, lo, hi }
    }

    pub fn constant(&mut self, n: i64) -> Word {
        self.word(n.into(), (n, n))
    }

    /// The same value, where it is used only if it lies from `lo` to `hi`.
    pub fn within(&mut self, word: Word, (lo, hi): (i64, i64)) -> Word {
        if lo <= word.lo && word.hi <= hi {
            return word;
        }
        self.word(self.bus(word).clone(), (word.lo.clamp(lo, hi), word.hi.clamp(lo, hi)))
    }

    pub fn is_nonzero(&mut self, word: Word) -> Wire {
        let Ok(wire) = self.buses[word.bus as usize].is_nonzero(&mut self.gates);
        wire
    }

    pub fn is(&mut self, word: Word, n: i64) -> Wire {
        let n = self.constant(n);
        let equal = self.compute(Alu::Eq, word, n);
        self.bus(equal).bit(0)
    }

    /// The result in as many bits as it takes.
    fn exactly(&mut self, op: Alu, a: Word, b: Word) -> u32 {
        *self.computed.entry((op, a.bus, b.bus)).or_insert_with(|| {
            let Ok(bus) =
                self.buses[a.bus as usize].compute(op, &self.buses[b.bus as usize], &mut self.gates);
            self.buses.insert_full(bus).0 as u32
        })
    }

    /// The result, which means nothing where the operation fails.
    pub fn compute(&mut self, op: Alu, a: Word, b: Word) -> Word {
        let (lo, hi) = op.bounds((a.lo, a.hi), (b.lo, b.hi));
        match op {
            _ if lo == hi => self.constant(lo),
            Alu::Min if a.hi <= b.lo => a,
            Alu::Max if a.lo >= b.hi => a,
            _ => {
                let bus = self.exactly(op, a, b);
                let word = self.word(self.buses[bus as usize].clone(), (lo, hi));
                if matches!(op, Alu::Add | Alu::Sub) && b.lo == b.hi && word.bus == bus {
                    self.offsets.insert(bus, (op, a.bus, b.bus));
                }
                word
            }
        }
    }

    pub fn overflows(&mut self, op: Alu, a: Word, b: Word) -> Wire {
        let bus = self.exactly(op, a, b);
        let Ok(wire) = self.buses[bus as usize].overflows(&mut self.gates);
        wire
    }

    /// The same value where `given` is true. A spec flips a bit by adding or subtracting after a test of that bit, and
    /// no carry is left once the bit is known.
    fn given(&mut self, word: Word, given: Wire) -> Word {
        let Some(&(op, base, offset)) = self.offsets.get(&word.bus) else { return word };
        let [base, offset] = [base, offset].map(|bus| &self.buses[bus as usize]);
        if base.wires().all(|wire| wire.node() != given.node()) {
            return word;
        }
        let known = base.map(|wire| if wire.node() == given.node() { (wire == given).into() } else { wire });
        let Ok(bus) = known.compute(op, offset, &mut self.gates);
        Word { bus: self.buses.insert_full(bus).0 as u32, ..word }
    }

    /// `a` where `select` is true, and `b` elsewhere.
    pub fn select(&mut self, select: Wire, a: Word, b: Word) -> Word {
        let is_open = select.node() != 0 && a.bus != b.bus;
        let (a, b) = if is_open { (self.given(a, select), self.given(b, !select)) } else { (a, b) };
        let bus = match select {
            Wire::TRUE => return a,
            Wire::FALSE => return b,
            _ if a.bus == b.bus => a.bus,
            _ => *self.selected.entry((select, a.bus, b.bus)).or_insert_with(|| {
                let bus = self.gates.select(select, &self.buses[a.bus as usize], &self.buses[b.bus as usize]);
                self.buses.insert_full(bus).0 as u32
            }),
        };
        Word { bus, lo: a.lo.min(b.lo), hi: a.hi.max(b.hi) }
    }
}
