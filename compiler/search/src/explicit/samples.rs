//! The values worth trying first for an argument that has too many to try them all.

use std::collections::BTreeSet;

use crate::code::{Cell, Op, Operand, Program};

/// How many values one argument is given at most.
const MAX_SAMPLES: usize = 48;

/// The constants that the program computes with, and the values at the start.
pub fn landmarks(program: &Program, initial: impl Iterator<Item = i64>) -> BTreeSet<i64> {
    let mut found: BTreeSet<i64> = initial.collect();
    program.walk(&mut |op| {
        if let Op::Compute(_, _, a, b) | Op::Checked(_, _, a, b) = op {
            found.extend(
                [a, b]
                    .into_iter()
                    .filter_map(|operand| if let Operand::Const(n) = operand { Some(*n) } else { None }),
            );
        }
    });
    found
}

/// The ends and the middle of the cell's range, and each landmark in it with its two neighbours.
/// At most about `share` of them are kept, evenly spread.
pub fn samples(cell: &Cell, landmarks: &BTreeSet<i64>, share: usize) -> Vec<i64> {
    let near =
        landmarks.range(cell.lo..=cell.hi).flat_map(|&n| [n.saturating_sub(1), n, n.saturating_add(1)]);
    let all: BTreeSet<_> =
        near.chain([cell.lo, cell.lo.midpoint(cell.hi)]).filter(|n| (cell.lo..cell.hi).contains(n)).collect();
    let stride = all.len().div_ceil(share.clamp(1, MAX_SAMPLES)).max(1);
    all.into_iter().step_by(stride).chain([cell.hi]).collect()
}
