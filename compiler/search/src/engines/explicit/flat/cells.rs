//! Reading and writing cells: bit fields of the key, or whole words of memory.

use super::lower::Lowering;
use super::{Area, Instr, R};
use crate::code::{Alu, CellId, Place};
use crate::engines::explicit::packing::Field;

/// A [`Field`] whose parts are in registers.
struct Located {
    word: R,
    shift: R,
    mask: R,
    lo: R,
}

impl Lowering<'_> {
    pub fn load(&mut self, place: &Place) -> R {
        if !self.layout.cells[place.cells()[0]].is_stored() {
            let (area, position) = self.address(place);
            return self.out.load_at(area, position);
        }
        let Located { word, shift, mask, lo } = self.locate(place);
        let bits = self.read_word(word);
        let shifted = self.out.shr(bits, shift);
        let offset = self.out.alu(Alu::And, shifted, mask);
        self.out.alu(Alu::Add, offset, lo)
    }

    pub fn store(&mut self, place: &Place, value: R) {
        if !self.layout.cells[place.cells()[0]].is_stored() {
            let (area, position) = self.address(place);
            return self.out.push(Instr::Store(area, position, value));
        }
        let Located { word, shift, mask, lo } = self.locate(place);
        let offset = self.out.alu(Alu::Sub, value, lo);
        let field = self.out.shl(mask, shift);
        let bits = self.read_word(word);
        let others = self.out.invert(field);
        let kept = self.out.alu(Alu::And, bits, others);
        let shifted = self.out.shl(offset, shift);
        let bits = self.out.alu(Alu::Or, kept, shifted);
        self.write_word(word, bits);
    }

    /// Where in memory a cell that is not stored lies.
    fn address(&mut self, place: &Place) -> (Area, R) {
        let addresses: Vec<_> = place.cells().iter().map(|cell| self.ports.cells[cell] as i64).collect();
        let (first, last) =
            addresses.iter().fold((i64::MAX, 0), |(first, last), &at| (first.min(at), last.max(at)));
        let offsets: Vec<_> = addresses.iter().map(|address| address - first).collect();
        (Area { start: first as u32, len: (last - first + 1) as u32 }, self.lookup(place, &offsets))
    }

    fn locate(&mut self, place: &Place) -> Located {
        let mut part = |of: fn(&Field) -> i64| {
            let values: Vec<_> =
                place.cells().iter().map(|&cell: &CellId| of(&self.packing.fields[cell])).collect();
            self.lookup(place, &values)
        };
        Located {
            word: part(|f| f.word as i64),
            shift: part(|f| f.shift.into()),
            mask: part(|f| f.mask as i64),
            lo: part(|f| f.lo),
        }
    }

    /// The one of `values` that `place` picks: by arithmetic if they are evenly spaced, else from a table.
    fn lookup(&mut self, place: &Place, values: &[i64]) -> R {
        let stride = values.get(1).map_or(0, |second| second.wrapping_sub(values[0]));
        let even = values.windows(2).all(|pair| pair[1].wrapping_sub(pair[0]) == stride);
        match place {
            Place::At(_, position) if !even => {
                let table = self.out.allocate(values.iter().copied());
                self.out.load_at(table, self.registers[*position])
            }
            Place::At(_, position) if stride != 0 => {
                let scaled = self.out.with(Alu::Mul, self.registers[*position], stride);
                self.out.with(Alu::Add, scaled, values[0])
            }
            _ => self.out.constant(values[0]),
        }
    }

    fn result_area(&self) -> Area {
        Area { start: self.ports.result as u32, len: self.packing.words as u32 }
    }

    fn read_word(&mut self, word: R) -> R {
        let Some(words) = self.words.clone() else { return self.out.load_at(self.result_area(), word) };
        if let Some(word) = self.out.value(word) {
            return words[word as usize];
        }
        (0..).zip(&words).skip(1).fold(words[0], |other, (at, &bits)| {
            let picked = self.out.with(Alu::Eq, word, at);
            self.out.define(|to| Instr::Select(to, picked, bits, other))
        })
    }

    fn write_word(&mut self, word: R, bits: R) {
        let Some(words) = self.words.clone() else {
            return self.out.push(Instr::Store(self.result_area(), word, bits));
        };
        if let Some(word) = self.out.value(word) {
            return self.out.push(Instr::Copy(words[word as usize], bits));
        }
        for (at, reg) in (0..).zip(words) {
            let picked = self.out.with(Alu::Eq, word, at);
            self.out.push(Instr::Select(reg, picked, bits, reg));
        }
    }
}
