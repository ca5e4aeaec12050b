//! Sheets as plain grids of cells, and a CSV file as one.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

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
    /// How the file shows that number, and the formula that gives it.
    pub making: Option<Rc<Making>>,
    pub is_struck: bool,
    /// Whether it repeats the cell above or to the left, being merged with it.
    pub from_above: bool,
    pub from_left: bool,
}

/// What a workbook has behind a cell's value.
#[derive(Debug, Default, PartialEq)]
pub struct Making {
    pub format: Option<Rc<str>>,
    pub formula: Option<String>,
}

impl Cell {
    /// Whether it has text, and does not just repeat a cell that it is merged with.
    pub fn is_own(&self) -> bool {
        !self.text.is_empty() && !self.from_left && !self.from_above
    }

    pub fn formula(&self) -> Option<&str> {
        self.making.as_ref()?.formula.as_deref()
    }

    /// Whether it is a formula with no value, or with the 0 that a program which cannot calculate puts there.
    pub fn is_uncalculated(&self) -> bool {
        self.formula().is_some() && self.number.map_or(self.text.starts_with('='), |it| it == 0.0)
    }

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
    /// The rows that a spreadsheet does not show.
    pub hidden: HashSet<usize>,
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
        self.rows[row].iter().filter(|cell| cell.is_own()).map(|cell| cell.text.as_str()).collect()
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

    pub fn count_formula(&mut self, formula: Option<&str>) -> Result<(), Error> {
        self.text.take(formula.map_or(0, str::len))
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
