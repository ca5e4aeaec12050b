//! Causes that differ only in their indices, as one line.

use std::collections::BTreeSet;

use faultweave_model::ir::without_indices;
use indexmap::{IndexMap, IndexSet};

use super::Cause;
use super::text::show_set;

/// Causes with the same faults but for their indices, and the same probability.
pub struct Family<'a>(pub Vec<&'a Cause>);

/// The families among `causes`, each where its first member stands.
pub fn families(causes: &[Cause]) -> Vec<Family<'_>> {
    let mut families = IndexMap::<_, Vec<_>>::new();
    for cause in causes {
        let names = Vec::from_iter(cause.faults.iter().map(|it| (without_indices(it), pieces(it).count())));
        families.entry((names, cause.probability.map(f64::to_bits))).or_default().push(cause);
    }
    families.into_values().map(Family).collect()
}

/// A text, cut after each bracket and comma.
fn pieces(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive(['[', ',', ']'])
}

impl Family<'_> {
    /// Its faults with a letter for each index that varies, and for several causes, their count and the letters' values.
    pub fn describe(&self) -> (String, String) {
        let texts = Vec::from_iter(self.0.iter().map(|it| show_set(&it.faults)));
        let rows = Vec::from_iter(texts.iter().map(|it| Vec::from_iter(pieces(it))));
        let mut letters = IndexSet::new();
        let mut faults = String::new();
        for (at, &piece) in rows[0].iter().enumerate() {
            let column = Vec::from_iter(rows.iter().map(|row| row[at].trim_end_matches([',', ']'])));
            if column.iter().all(|it| *it == column[0]) {
                faults += piece;
            } else {
                let mark = &piece[column[0].len()..];
                faults += &(letter(letters.insert_full(column).0) + mark);
            }
        }
        if letters.is_empty() {
            return (faults, String::new());
        }
        let values = Vec::from_iter(letters.iter().map(|column| IndexSet::from_iter(column.iter().copied())));
        let is_every =
            values.iter().try_fold(1_usize, |all, it| all.checked_mul(it.len())) == Some(rows.len());
        let ranges = values.iter().enumerate().map(|(at, it)| format!("{} in {}", letter(at), range(it)));
        let word = if is_every { "for" } else { "among" };
        (faults, format!("  {} causes {word} {}", rows.len(), Vec::from_iter(ranges).join(", ")))
    }
}

fn letter(at: usize) -> String {
    ["i", "j", "k", "l", "m", "n"].get(at).map_or_else(|| format!("i{at}"), |&it| it.into())
}

/// `0..3` for numbers without a gap, and otherwise `{Left, Right}`.
fn range(values: &IndexSet<&str>) -> String {
    let numbers = BTreeSet::from_iter(values.iter().filter_map(|it| it.parse::<i64>().ok()));
    match numbers.first().zip(numbers.last()) {
        Some((&lo, &hi)) if hi.abs_diff(lo) == values.len() as u64 - 1 => format!("{lo}..{hi}"),
        _ => format!("{{{}}}", Vec::from_iter(values.iter().copied()).join(", ")),
    }
}
