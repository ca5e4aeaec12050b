//! Results as text for people. Each function gives the whole text, with the styles of [`crate::output::style`].

pub mod causes;
pub mod fmeca;
pub mod ir;
pub mod mutants;
pub mod story;
pub mod suite;
pub mod verdicts;

/// A count with its noun: "1 test", "2 tests".
pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// The width of the widest of `texts`, up to `most`, for lining up the column after them.
pub fn column<T: AsRef<str>>(texts: impl IntoIterator<Item = T>, most: usize) -> usize {
    texts
        .into_iter()
        .map(|text| text.as_ref().chars().count())
        .filter(|&width| width <= most)
        .max()
        .unwrap_or(0)
}
