//! An FMEA or FMECA worksheet, as engineers keep it, read as a failure table.
//!
//! `grid` and `workbook` read the cells. `header` and `columns` find what each column means, `rows` what each row is, and
//! `modes` and `rates` read the failure modes, which `totals` compares with the sheet's own sums. Whatever could change a
//! figure and is not clear goes into `open`, and stops the import.

mod columns;
mod fields;
mod figures;
mod grid;
mod header;
mod hidden;
mod modes;
mod open;
mod rates;
mod rows;
mod spec;
mod stale;
mod summary;
mod totals;
mod units;
mod workbook;

use std::ops::RangeInclusive;

use columns::Sheet;
pub use fields::Field;
pub use figures::severity;
use grid::Grid;
use header::Header;
use open::Open;
pub use units::{RateUnit, Unit};

use crate::text::decode;
use crate::{Error, Imported, weave};

/// What the worksheet itself does not say.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The sheet to read, by name.
    pub sheet: Option<String>,
    /// Columns by their header or letters. An empty one means that the sheet lacks the field.
    pub columns: Vec<(Field, String)>,
    /// The row in which the header begins. Rows count from 0.
    pub header_row: Option<usize>,
    /// Rows that are failure modes, though they are hidden or look like something else.
    pub kept_rows: Vec<RangeInclusive<usize>>,
    /// Rows that are left out.
    pub skipped_rows: Vec<RangeInclusive<usize>>,
    /// The unit of a field's numbers that have none of their own.
    pub units: Vec<(Field, Unit)>,
    /// The decimal mark of the numbers whose digits do not tell.
    pub decimal_mark: Option<char>,
    /// What a rate means that several modes have without a share of it.
    pub sharing: Option<Sharing>,
    /// Whether the shares of an item may leave out a part of its rate.
    pub partial_shares: bool,
    /// Values of the sheet's scale of severity, each with its class.
    pub severities: Vec<(String, &'static str)>,
}

/// What one rate beside several failure modes means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    /// Each has all of it.
    Each,
    /// They have equal shares.
    Even,
    /// The first has it, and the others have none.
    First,
}

impl Options {
    fn keeps(&self, row: usize) -> bool {
        self.kept_rows.iter().any(|rows| rows.contains(&row))
    }

    fn skips(&self, row: usize) -> bool {
        self.skipped_rows.iter().any(|rows| rows.contains(&row))
    }
}

/// Converts a CSV file, whose delimiter is the one that gives the best header.
pub fn from_csv(bytes: &[u8], options: &Options) -> Result<Imported, Error> {
    let text = decode(bytes)?;
    let readings = [b'|', b'\t', b';', b','].into_iter().map(|delimiter| grid::csv(&text, delimiter));
    let merit = |reading: &Result<Grid, Error>| match reading {
        Ok(grid) => match Header::find(grid, options) {
            Some(header) => (header.score() + 1, grid.texts(header.rows.start).len()),
            None => (0, fullest_row(grid).map_or(0, |row| grid.texts(row).len())),
        },
        Err(_) => (1, 0),
    };
    let best = readings.max_by_key(merit).expect("there are readings");
    convert(&[best?], None, &Options { sheet: None, ..options.clone() })
}

/// Converts the one sheet of a workbook that has failure modes.
pub fn from_xlsx(bytes: &[u8], options: &Options) -> Result<Imported, Error> {
    let grids = workbook::read(bytes)?;
    let manual = workbook::is_saved_uncalculated(bytes)?
        .then(|| "the workbook is set to be saved without calculating".into());
    convert(&grids, stale::evidence(&grids).or(manual), options)
}

fn fullest_row(grid: &Grid) -> Option<usize> {
    (0..grid.rows.len()).rev().max_by_key(|&row| grid.texts(row).len())
}

fn names<'a>(grids: impl IntoIterator<Item = &'a Grid>) -> String {
    Vec::from_iter(grids.into_iter().filter_map(|grid| Some(format!("{:?}", grid.name.as_ref()?)))).join(", ")
}

/// The sheet that has the failure modes, with its header.
fn choose<'a>(grids: &'a [Grid], options: &Options) -> Result<(&'a Grid, Header), Error> {
    let is_asked = |grid: &&Grid| {
        options.sheet.as_ref().is_none_or(|name| {
            grid.name.as_ref().is_some_and(|it| it.trim().to_lowercase() == name.trim().to_lowercase())
        })
    };
    let asked: Vec<_> = grids.iter().filter(is_asked).collect();
    if let (Some(name), []) = (&options.sheet, &asked[..]) {
        return Err(Error(format!("it has no sheet {name:?}, only {}", names(grids))));
    }
    let mut found: Vec<_> =
        asked.iter().filter_map(|&grid| Some((grid, Header::find(grid, options)?))).collect();
    let has_header = !found.is_empty();
    let is_filled = |(grid, header): &&(&Grid, Header)| header.rows.end < grid.rows.len();
    let empty_column = found.iter().find(is_filled).and_then(|(grid, header)| {
        let mode = header.first(Field::Mode)?;
        let others = grid.texts(header.rows.end - 1);
        Some(Error(format!(
            "the column under {} has no failure modes; name the one that has with --column mode=HEADER (the headers are {others:?})",
            header.shown(grid, mode)
        )))
    });
    found.retain(|(grid, header)| rows::mode_rows(grid, header).next().is_some());
    if found.len() > 1 {
        return Err(Error(format!(
            "several sheets have failure modes; choose one of {} with --sheet",
            names(found.iter().map(|it| it.0))
        )));
    }
    found.pop().ok_or_else(|| {
        let fullest = asked
            .iter()
            .max_by_key(|grid| grid.rows.len())
            .and_then(|&grid| Some((grid, fullest_row(grid)?)));
        empty_column.unwrap_or_else(|| Error(match fullest.filter(|_| !has_header) {
            None => "it has no failure modes".into(),
            Some((grid, row)) => format!(
                "no column is known to hold the failure modes; name it with --column mode=HEADER (the row of {} has {:?})",
                grid.place(row, 0),
                grid.texts(row)
            ),
        }))
    })
}

/// `stale` says why the values of formulas cannot be trusted, if they cannot.
fn convert(grids: &[Grid], stale: Option<String>, options: &Options) -> Result<Imported, Error> {
    let (grid, header) = choose(grids, options)?;
    let (mut open, mut warnings) = (Open::default(), Vec::new());
    let sheet = Sheet::new(grid, header, options, &mut open, &mut warnings);
    if let (Some(why), Some(place)) = (stale, sheet.first_formula()) {
        open.general(format!(
            "{place} is a formula whose value may be out of date, since {why}; recalculate the workbook in a spreadsheet and save it with automatic calculation"
        ));
    }
    let others = names(grids.iter().filter(|other| other.name != grid.name && !other.rows.is_empty()));
    if !others.is_empty() {
        warnings.push(format!("only the sheet {} is read, not {others}", names([grid])));
    }
    let roles = rows::roles(&sheet, &mut open);
    let mut contents = modes::read(&sheet, &roles, &mut open)?;
    if contents.modes.is_empty() {
        return Err(Error::of("--skip-rows leaves no failure mode"));
    }
    rates::settle(&sheet, &mut contents, &mut open);
    let compared = match contents.has_gaps {
        true => totals::Compared::default(),
        false => totals::compare(&sheet, &roles, &contents.modes, &mut open),
    };
    open.close(grid)?;
    let text = weave::formatted(&spec::spec(&contents, &mut warnings))?;
    let summary = summary::summary(&sheet, &roles, &contents.modes, &compared);
    warnings.extend(contents.warnings);
    Ok(Imported { text, summary, warnings })
}
