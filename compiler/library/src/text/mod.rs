//! What the texts of all results have in common.

pub mod document;

use std::fmt::{self, Formatter};

use anstream::adapter::strip_str;
use faultweave_formats::weave::one_line;
use faultweave_model::story::Scene;
use faultweave_model::story_table::{Emphasis, table};

use self::style::{BAD, FAINT, STRONG};
use crate::context::with_stack;

/// Styles for text output, used as in `format!("{GOOD}pass{GOOD:#}")`.
pub mod style {
    use anstyle::{AnsiColor, Style};

    /// A pass, or a property that holds.
    pub const GOOD: Style = AnsiColor::Green.on_default().bold();
    /// A failure or an error.
    pub const BAD: Style = AnsiColor::Red.on_default().bold();
    /// A warning, or an answer that is not known.
    pub const DOUBT: Style = AnsiColor::Yellow.on_default().bold();
    /// A heading or a name.
    pub const STRONG: Style = Style::new().bold();
    /// A detail.
    pub const FAINT: Style = Style::new().dimmed();
}

/// Displays the styled text that `write` gives: as it is under `{:#}`, and else without its styles.
pub fn show(f: &mut Formatter<'_>, write: impl Fn(&mut Formatter<'_>) -> fmt::Result) -> fmt::Result {
    let styled = with_stack(|| fmt::from_fn(write).to_string());
    if f.alternate() { f.write_str(&styled) } else { write!(f, "{}", strip_str(&styled)) }
}

/// The steps of a run, numbered from `first`. The one that begins with move number `loop_start` is marked.
pub fn scenes(scenes: &[Scene], first: usize, loop_start: Option<usize>) -> String {
    table(scenes, first, loop_start, |emphasis, text| {
        let style = match emphasis {
            Emphasis::Strong => STRONG,
            Emphasis::Faint => FAINT,
            Emphasis::Bad => BAD,
        };
        format!("{style}{text}{style:#}")
    })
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

/// Writes rows in columns, the first as their heading.
pub fn grid(f: &mut Formatter<'_>, rows: impl IntoIterator<Item = Vec<String>>) -> fmt::Result {
    let rows: Vec<Vec<_>> = rows.into_iter().map(|row| row.iter().map(|it| one_line(it)).collect()).collect();
    let widths: Vec<_> = (0..rows[0].len()).map(|at| column(rows.iter().map(|row| &row[at]), 48)).collect();
    for (number, row) in rows.iter().enumerate() {
        let line: String = row.iter().zip(&widths).map(|(cell, &width)| format!("  {cell:width$}")).collect();
        let style = if number == 0 { FAINT } else { anstyle::Style::new() };
        writeln!(f, "{style}{}{style:#}", line.trim_end())?;
    }
    Ok(())
}

/// A length of time to two digits or so, and never longer than it is: `80ms`, `12s`, `7min`, `30h`, `49 days`.
pub fn rough_time(ms: u64) -> String {
    let units = [(86_400_000, " days"), (3_600_000, "h"), (60_000, "min"), (1000, "s")];
    let (size, unit) = units.into_iter().find(|&(size, _)| ms >= 3 * size).unwrap_or((1, "ms"));
    format!("{}{unit}", ms / size)
}
