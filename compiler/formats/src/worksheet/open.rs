//! What is open in a worksheet. It is gathered, so that one message tells all of it.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::grid::Grid;
use crate::Error;

/// How many further cells a message names for one problem, and how many problems it lists.
const MAX_CELLS: usize = 5;
const MAX_PROBLEMS: usize = 50;

#[derive(Default)]
pub struct Open {
    /// Problems with the header, each a whole sentence.
    general: IndexSet<String>,
    /// For each problem with rows, the rows that have it.
    rows: IndexMap<&'static str, Vec<usize>>,
    /// For each column and problem, the rows in which it has it.
    cells: IndexMap<(usize, String), IndexSet<usize>>,
}

impl Open {
    pub fn general(&mut self, problem: String) {
        self.general.insert(problem);
    }

    /// A row that only the user can take or leave. `problem` follows "row 3".
    pub fn row(&mut self, row: usize, problem: &'static str) {
        self.rows.entry(problem).or_default().push(row);
    }

    /// `problem` follows the cell's place and text.
    pub fn cell(&mut self, row: usize, column: usize, problem: impl Into<String>) {
        self.cells.entry((column, problem.into())).or_default().insert(row);
    }

    /// Whether it is not yet known which rows count.
    pub fn has_rows(&self) -> bool {
        !self.rows.is_empty()
    }

    /// Fails if anything is open.
    pub fn close(self, grid: &Grid) -> Result<(), Error> {
        let rows = self.rows.iter().map(|(problem, rows)| {
            let (place, list) = (grid.place(rows[0], 0), ranges(rows.iter().copied(), ","));
            let others = if rows.len() > 1 { format!(" (in all, rows {list})") } else { String::new() };
            format!(
                "{place}: row {} {problem}{others}; give --keep-rows {list} or --skip-rows {list}",
                rows[0] + 1
            )
        });
        let cells = self.cells.iter().map(|((column, problem), rows)| {
            let (first, more) = (rows[0], rows.len().saturating_sub(MAX_CELLS + 1));
            let others = rows.iter().skip(1).take(MAX_CELLS).map(|&row| grid.place(row, *column)).join(", ");
            let others = match (rows.len(), more) {
                (1, _) => others,
                (_, 0) => format!(" (also {others})"),
                _ => format!(" (also {others} and {more} more)"),
            };
            let text = match grid.rows[first][*column].text.as_str() {
                "" => "the empty cell".into(),
                text => format!("{text:?}"),
            };
            format!("{}: {text} {problem}{others}", grid.place(first, *column))
        });
        match &Vec::from_iter(self.general.iter().cloned().chain(rows).chain(cells))[..] {
            [] => Ok(()),
            [only] => Err(Error::of(only)),
            all => {
                let more = all.len().checked_sub(MAX_PROBLEMS + 1).map(|it| format!("and {} more", it + 1));
                let listed = all.iter().take(MAX_PROBLEMS).chain(&more).join("\n  ");
                Err(Error(format!("{} things are open:\n  {listed}", all.len())))
            }
        }
    }
}

/// Rising rows as a spreadsheet numbers them: `2-5,7`.
pub fn ranges(rows: impl Iterator<Item = usize>, separator: &str) -> String {
    let runs = rows.map(|row| (row + 1, row + 1));
    let runs = runs.coalesce(|a, b| if a.1 + 1 == b.0 { Ok((a.0, b.1)) } else { Err((a, b)) });
    runs.map(|(first, last)| if first == last { first.to_string() } else { format!("{first}-{last}") })
        .join(separator)
}
