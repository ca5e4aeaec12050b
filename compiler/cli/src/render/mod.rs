//! Results as text for people. Each function gives the whole text, with the styles of [`crate::output::style`].

pub mod annotations;
pub mod causes;
pub mod diff;
pub mod document;
pub mod fmeca;
pub mod fta;
pub mod ir;
pub mod log;
pub mod mutants;
pub mod story;
pub mod suite;
pub mod verdicts;

use std::fmt::{self, Formatter};

use faultweave_formats::weave::one_line;

use crate::output::style::FAINT;

/// The width of the widest of `texts`, up to `most`, for lining up the column after them.
pub fn column<T: AsRef<str>>(texts: impl IntoIterator<Item = T>, most: usize) -> usize {
    texts
        .into_iter()
        .map(|text| text.as_ref().chars().count())
        .filter(|&width| width <= most)
        .max()
        .unwrap_or(0)
}

/// Writes rows in columns, the first as their heading.
fn grid(f: &mut Formatter<'_>, rows: impl IntoIterator<Item = Vec<String>>) -> fmt::Result {
    let rows: Vec<Vec<_>> = rows.into_iter().map(|row| row.iter().map(|it| one_line(it)).collect()).collect();
    let widths: Vec<_> = (0..rows[0].len()).map(|at| column(rows.iter().map(|row| &row[at]), 48)).collect();
    for (number, row) in rows.iter().enumerate() {
        let line: String = row.iter().zip(&widths).map(|(cell, &width)| format!("  {cell:width$}")).collect();
        let style = if number == 0 { FAINT } else { anstyle::Style::new() };
        writeln!(f, "{style}{}{style:#}", line.trim_end())?;
    }
    Ok(())
}
