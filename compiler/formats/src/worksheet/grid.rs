//! A CSV file or a workbook as plain grids of cells.

use std::io::Cursor;

use calamine::{Data, Reader, Xlsx};

use crate::table::unguarded;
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

#[derive(Clone, Debug, Default)]
pub struct Grid {
    /// The name of its sheet; a CSV file has none.
    pub name: Option<String>,
    /// Whether the file is one with semicolons, in which a point may group thousands.
    pub is_continental: bool,
    /// Rows of one length, from A1 on.
    pub rows: Vec<Vec<Cell>>,
}

/// The most cells that a sheet may span.
const MAX_CELLS: usize = 20_000_000;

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

    fn new(cells: Vec<(usize, usize, Cell)>) -> Result<Grid, Error> {
        let cells: Vec<_> = cells.into_iter().filter(|(.., cell)| !cell.text.is_empty()).collect();
        let (height, width) =
            cells.iter().fold((0, 0), |(h, w), (row, column, _)| (h.max(row + 1), w.max(column + 1)));
        if height.saturating_mul(width) > MAX_CELLS {
            return Err(Error(format!(
                "it reaches to {}{height}, which is more than {MAX_CELLS} cells",
                letters(width - 1)
            )));
        }
        let mut rows = vec![vec![Cell::default(); width]; height];
        cells.into_iter().for_each(|(row, column, cell)| rows[row][column] = cell);
        Ok(Grid { rows, ..Grid::default() })
    }
}

/// The letters of a column.
pub fn letters(column: usize) -> String {
    let before = if column >= 26 { letters(column / 26 - 1) } else { String::new() };
    format!("{before}{}", char::from(b'A' + (column % 26) as u8))
}

fn text(text: &str) -> Cell {
    Cell { text: weave::one_line(text), ..Cell::default() }
}

/// A CSV file as it reads with this delimiter.
pub fn csv(source: &str, delimiter: u8) -> Result<Grid, Error> {
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .from_reader(source.as_bytes());
    let (mut cells, mut record, mut row, mut start) = (Vec::new(), csv::StringRecord::new(), 0, 0);
    while reader.read_record(&mut record).map_err(Error::of)? {
        let end = reader.position().byte() as usize;
        let raw = &source[start..end];
        // The reader passes over empty lines, which a spreadsheet counts.
        let skipped = &raw[..raw.len() - raw.trim_start_matches(['\r', '\n']).len()];
        row += skipped.matches('\n').count()
            - usize::from(source[..start].ends_with('\r') && raw.starts_with('\n'));
        for (column, field) in record.iter().enumerate() {
            let quoted = format!("\"{}\"", field.replace('"', "\"\""));
            if field.contains(['\r', '\n']) && !raw.contains(&quoted) {
                let place = Grid::default().place(row, column);
                return Err(Error(format!(
                    "{place}: a quote opens here and runs on into the next rows; close it, or write a lone quote as \"\"\"\""
                )));
            }
            cells.push((row, column, text(&unguarded(field))));
        }
        (row, start) = (row + 1, end);
    }
    Ok(Grid { is_continental: delimiter == b';', ..Grid::new(cells)? })
}

/// The sheets of a workbook.
pub fn xlsx(bytes: &[u8]) -> Result<Vec<Grid>, Error> {
    let unreadable = |cause| Error(format!("it is not an .xlsx workbook that can be read: {cause}"));
    let mut book = Xlsx::new(Cursor::new(bytes)).map_err(unreadable)?;
    let sheets = book.sheets_metadata().iter().filter(|sheet| sheet.typ == calamine::SheetType::WorkSheet);
    let mut grids = Vec::new();
    for name in Vec::from_iter(sheets.map(|sheet| sheet.name.clone())) {
        let mut cells = Vec::new();
        let mut reader = book.worksheet_cells_reader(&name).map_err(unreadable)?;
        // A formula that was saved without its value is kept as it is written.
        let mut formulas = Vec::new();
        while let Some(cell) = reader.next_cell().map_err(unreadable)? {
            let (row, column) = cell.get_position();
            let cell = match Data::from(cell.get_value().clone()) {
                Data::Float(number) => Cell { number: Some(number), ..text(&weave::real(number)) },
                Data::Empty => {
                    formulas.push((row, column));
                    continue;
                }
                other => text(&other.to_string()),
            };
            cells.push((row as usize, column as usize, cell));
        }
        drop(reader);
        let written = book.worksheet_formula(&name).map_err(unreadable)?;
        for (row, column) in formulas {
            let formula = written.get_value((row, column)).filter(|it| !it.is_empty());
            cells
                .extend(formula.map(|formula| (row as usize, column as usize, text(&format!("={formula}")))));
        }
        let mut grid = Grid { name: Some(name.clone()), ..Grid::new(cells)? };
        for merged in book.merge_cells_by_sheet_name(&name).map_err(unreadable)? {
            let [top, left, bottom, right] =
                [merged.start.0, merged.start.1, merged.end.0, merged.end.1].map(|it| it as usize);
            let Some(first) = grid.rows.get(top).and_then(|row| row.get(left)).cloned() else { continue };
            for (row, cells) in grid.rows.iter_mut().enumerate().take(bottom + 1).skip(top) {
                for (column, cell) in cells.iter_mut().enumerate().take(right + 1).skip(left) {
                    *cell = Cell { from_above: row > top, from_left: column > left, ..first.clone() };
                }
            }
        }
        grids.push(grid);
    }
    Ok(grids)
}
