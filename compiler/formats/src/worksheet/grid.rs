//! Sheets as plain grids of cells, and a CSV file as one.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use crate::limits::{MAX_CELLS, MAX_COLUMNS, MAX_ROWS, Room};
use crate::table::unguarded;
use crate::text::line_ends;
use crate::{Error, weave};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cell {
    /// What it shows, on one line.
    pub text: String,
    /// Its value, if the file stores it as a number.
    pub number: Option<f64>,
    /// Whether it repeats the cell above or to the left, being merged with it.
    pub from_above: bool,
    pub from_left: bool,
}

impl Cell {
    /// Its accents are composed, since some systems save them apart from their letters.
    pub fn of(text: &str) -> Cell {
        Cell { text: weave::one_line(text).nfc().collect(), ..Cell::default() }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Grid {
    /// The name of its sheet; a CSV file has none.
    pub name: Option<String>,
    /// Whether the file is one with semicolons, in which a point may group thousands.
    pub is_continental: bool,
    /// Rows of one length, from A1 on.
    pub rows: Vec<Vec<Cell>>,
    /// In a CSV file, how many fields each row with text has.
    pub fields: HashMap<usize, usize>,
}

impl Grid {
    pub fn width(&self) -> usize {
        self.rows.first().map_or(0, Vec::len)
    }

    /// A cell as a spreadsheet names it.
    pub fn place(&self, row: usize, column: usize) -> String {
        format!(
            "{}{}{}",
            self.name.as_ref().map_or(String::new(), |name| format!("{name}!")),
            letters(column),
            row + 1
        )
    }

    /// The texts of a row, each once.
    pub fn texts(&self, row: usize) -> Vec<&str> {
        let own =
            self.rows[row].iter().filter(|cell| !cell.text.is_empty() && !cell.from_left && !cell.from_above);
        own.map(|cell| cell.text.as_str()).collect()
    }

    /// Makes each row as long as the first, which [`Sheets::put`] keeps the longest.
    pub fn square(&mut self) {
        let width = self.width();
        self.rows.iter_mut().for_each(|row| row.resize(width, Cell::default()));
    }
}

/// Fills the grids of one file, within the limits.
pub struct Sheets {
    cells: Room,
    text: Room,
}

impl Sheets {
    pub fn new() -> Sheets {
        Sheets { cells: Room::of(MAX_CELLS, "cells, counted from A1"), text: Room::of_text() }
    }

    pub fn put(&mut self, grid: &mut Grid, row: usize, column: usize, cell: Cell) -> Result<(), Error> {
        if cell.text.is_empty() {
            return Ok(());
        } else if column >= MAX_COLUMNS || row >= MAX_ROWS {
            let cause = Error(format!("this passes the limit of {MAX_COLUMNS} columns or {MAX_ROWS} rows"));
            return Err(cause.at(grid.place(row, column)));
        }
        let (height, width) = (grid.rows.len().max(row + 1), grid.width().max(column + 1));
        let growth = height.saturating_mul(width) - grid.rows.len() * grid.width();
        self.cells.take(growth).map_err(|cause| cause.at(grid.place(row, column)))?;
        self.count_text(grid, row, column, &cell)?;
        grid.rows.resize_with(height, Vec::new);
        for row in [0, row] {
            grid.rows[row].resize(width, Cell::default());
        }
        grid.rows[row][column] = cell;
        Ok(())
    }

    pub fn count_text(&mut self, grid: &Grid, row: usize, column: usize, cell: &Cell) -> Result<(), Error> {
        self.text.take(cell.text.len()).map_err(|cause| cause.at(grid.place(row, column)))
    }
}

/// The letters of a column.
pub fn letters(column: usize) -> String {
    let before = if column >= 26 { letters(column / 26 - 1) } else { String::new() };
    format!("{before}{}", char::from(b'A' + (column % 26) as u8))
}

/// A CSV file as it reads with this delimiter.
pub fn csv(source: &str, delimiter: u8) -> Result<Grid, Error> {
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .from_reader(source.as_bytes());
    let (mut grid, mut sheets) =
        (Grid { is_continental: delimiter == b';', ..Grid::default() }, Sheets::new());
    let (mut record, mut row, mut start) = (csv::StringRecord::new(), 0, 0);
    while reader.read_record(&mut record).map_err(Error::of)? {
        let end = reader.position().byte() as usize;
        let raw = &source[start..end];
        // The reader passes over empty lines, which a spreadsheet counts.
        let skipped = &raw[..raw.len() - raw.trim_start_matches(['\r', '\n']).len()];
        row += line_ends(skipped) - usize::from(source[..start].ends_with('\r') && raw.starts_with('\n'));
        for (column, field) in record.iter().enumerate() {
            let quoted = || format!("\"{}\"", field.replace('"', "\"\""));
            if field.contains(['\r', '\n']) && !raw.contains(&quoted()) {
                let place = grid.place(row, column);
                return Err(Error(format!(
                    "{place}: a quote opens here and runs on into the next rows; close it, or write a lone quote as \"\"\"\""
                )));
            }
            sheets.put(&mut grid, row, column, Cell::of(&unguarded(field)))?;
        }
        if row < grid.rows.len() {
            grid.fields.insert(row, record.len());
        }
        (row, start) = (row + 1, end);
    }
    grid.square();
    Ok(grid)
}
