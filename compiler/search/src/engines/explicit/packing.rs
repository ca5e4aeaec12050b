//! Stored cells as bit fields of a few words.

use faultweave_model::ir::IndexVec;

use crate::code::{CellId, Layout};

/// Where a cell lies. It holds the distance from the cell's least value.
#[derive(Clone, Copy, Debug, Default)]
pub struct Field {
    pub word: usize,
    pub shift: u32,
    /// The field's bits, before shifting; 0 for a cell that takes no room.
    pub mask: u64,
    pub lo: i64,
}

/// The fields of a key. The lowest bit of its first word is always set, so that no key is zero.
#[derive(Clone, Debug)]
pub struct Packing {
    pub words: usize,
    pub fields: IndexVec<CellId, Field>,
}

impl Packing {
    pub fn new(layout: &Layout) -> Packing {
        let mut filled = vec![1];
        let fields = layout.cells.iter().map(|cell| {
            let bits = if cell.is_stored() { cell.bits() } else { 0 };
            if bits == 0 {
                return Field { lo: cell.lo, ..Field::default() };
            }
            // Looking back a few words fills their gaps, and keeps this linear.
            let word =
                (filled.len().saturating_sub(4)..filled.len()).find(|&word| filled[word] + bits <= u64::BITS);
            let word = word.unwrap_or_else(|| {
                filled.push(0);
                filled.len() - 1
            });
            filled[word] += bits;
            Field { word, shift: filled[word] - bits, mask: u64::MAX >> (u64::BITS - bits), lo: cell.lo }
        });
        let fields = fields.collect();
        Packing { words: filled.len(), fields }
    }

    pub fn pack(&self, values: &IndexVec<CellId, i64>) -> Vec<u64> {
        let mut key = vec![0; self.words];
        key[0] = 1;
        for (field, value) in self.fields.iter().zip(values) {
            key[field.word] |= (value.abs_diff(field.lo) & field.mask) << field.shift;
        }
        key
    }

    pub fn unpack(&self, key: &[u64]) -> IndexVec<CellId, i64> {
        self.fields.indices().map(|cell| self.read(key, cell)).collect()
    }

    pub fn read(&self, key: &[u64], cell: CellId) -> i64 {
        let field = self.fields[cell];
        field.lo.wrapping_add_unsigned(key[field.word] >> field.shift & field.mask)
    }
}
