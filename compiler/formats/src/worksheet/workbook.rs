//! The sheets of an `.xlsx` workbook as grids.

use std::io::{self, Cursor, Read};
use std::rc::Rc;

use calamine::{Data, Reader, SheetType, Xlsx};

use super::grid::{Cell, Grid, Making, Sheets};
use super::hidden;
use crate::limits::{MAX_CELLS, MAX_UNZIPPED_BYTES, Room};
use crate::{Error, weave};

type Book<'a> = Xlsx<Cursor<&'a [u8]>>;

fn unreadable(cause: impl std::fmt::Display) -> Error {
    Error(format!("it is not an .xlsx workbook that can be read: {cause}"))
}

pub fn read(bytes: &[u8]) -> Result<Vec<Grid>, Error> {
    check_size(bytes)?;
    let mut book = Xlsx::new(Cursor::new(bytes)).map_err(unreadable)?;
    let names = book.sheets_metadata().iter().filter(|it| it.typ == SheetType::WorkSheet);
    let (names, mut sheets) = (Vec::from_iter(names.map(|it| it.name.clone())), Sheets::new());
    let mut hidden = hidden::rows(bytes).map_err(unreadable)?;
    let grid = |name: String| {
        Ok(Grid { hidden: hidden.remove(&name).unwrap_or_default(), ..sheet(&mut book, &name, &mut sheets)? })
    };
    names.into_iter().map(grid).collect()
}

pub fn is_saved_uncalculated(bytes: &[u8]) -> Result<bool, Error> {
    hidden::is_saved_uncalculated(bytes).map_err(unreadable)
}

/// Unzips all of it into nothing, since the sizes that an archive states need not be true.
fn check_size(bytes: &[u8]) -> Result<(), Error> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(unreadable)?;
    let mut left = MAX_UNZIPPED_BYTES as u64;
    for index in 0..archive.len() {
        let mut part = archive.by_index(index).map_err(unreadable)?.take(left + 1);
        let size = io::copy(&mut part, &mut io::sink()).map_err(unreadable)?;
        let too_large = || Error(format!("it is larger than {} MiB once unzipped", MAX_UNZIPPED_BYTES >> 20));
        left = left.checked_sub(size).ok_or_else(too_large)?;
    }
    Ok(())
}

fn sheet(book: &mut Book<'_>, name: &str, sheets: &mut Sheets) -> Result<Grid, Error> {
    let mut grid = Grid { name: Some(name.into()), ..Grid::default() };
    let mut reader = book.worksheet_cells_reader(name).map_err(unreadable)?;
    while let Some(found) = reader.next_cell_with_formula().map_err(unreadable)? {
        let cell = match Data::from(found.value) {
            Data::Float(number) if number.is_finite() => {
                Cell { number: Some(number), ..Cell::of(&weave::real(number)) }
            }
            // These are stored as a number of days, which is not what the sheet shows.
            Data::DateTime(it) if it.is_duration() => Cell::of(&format!("{:.12} days", it.as_f64())),
            Data::DateTime(it) if (0.0..3e6).contains(&it.as_f64()) => {
                let (year, month, day, hour, minute, ..) = it.to_ymd_hms_milli();
                let time = format!(" {hour:02}:{minute:02}");
                Cell::of(&format!("{year}-{month:02}-{day:02}{}", if time == " 00:00" { "" } else { &time }))
            }
            Data::DateTime(_) => Cell::of("#####"),
            // A formula that was saved without its value is kept as it is written.
            Data::Empty => found.formula.as_ref().map(|it| Cell::of(&format!("={it}"))).unwrap_or_default(),
            other => Cell::of(&other.to_string()),
        };
        sheets.count_formula(found.formula.as_deref())?;
        let making = found.formula.map(|it| Rc::new(Making { format: None, formula: Some(it) }));
        let cell = Cell { making, ..cell };
        sheets.put(&mut grid, found.pos.0 as usize, found.pos.1 as usize, cell)?;
    }
    drop(reader);
    grid.square();
    add_styles(book, name, &mut grid)?;
    // Ranges can overlap in a damaged file.
    let mut merged_cells = Room::of(MAX_CELLS, "merged cells");
    for merged in book.merge_cells_by_sheet_name(name).map_err(unreadable)? {
        let [top, left, bottom, right] =
            [merged.start.0, merged.start.1, merged.end.0, merged.end.1].map(|it| it as usize);
        let Some(first) = grid.rows.get(top).and_then(|row| row.get(left)).cloned() else { continue };
        for row in top..grid.rows.len().min(bottom + 1) {
            for column in left..grid.width().min(right + 1) {
                merged_cells.take(1).map_err(|cause| cause.at(grid.place(top, left)))?;
                let cell = Cell { from_above: row > top, from_left: column > left, ..first.clone() };
                sheets.count_text(&grid, row, column, &cell)?;
                grid.rows[row][column] = cell;
            }
        }
    }
    Ok(grid)
}

/// Gives each cell its number format, and says whether it is struck out.
fn add_styles(book: &mut Book<'_>, name: &str, grid: &mut Grid) -> Result<(), Error> {
    let mut reader = book.worksheet_cells_reader(name).map_err(unreadable)?;
    let styles = Vec::from_iter(reader.styles().iter().map(|style| {
        let code = style.number_format.as_ref().map(|it| it.format_code.as_str());
        let format = code.filter(|it| !it.eq_ignore_ascii_case("general") && *it != "@").map(Rc::<str>::from);
        (format, style.font.as_ref().is_some_and(|font| font.has_strikethrough()))
    }));
    while let Some((row, column, style)) = reader.next_style_id().map_err(unreadable)? {
        let Some(cell) = grid.rows.get_mut(row as usize).and_then(|it| it.get_mut(column as usize)) else {
            continue;
        };
        let (format, is_struck) = styles[style].clone();
        cell.is_struck = is_struck;
        if format.is_some() && cell.number.is_some() {
            cell.making = Some(Rc::new(Making { format, formula: cell.formula().map(String::from) }));
        }
    }
    Ok(())
}
