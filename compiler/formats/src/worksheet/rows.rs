//! The rows under the header as failure modes. What has no field of its own goes into a note or a comment.

use std::collections::{HashMap, HashSet};

use indexmap::{IndexMap, IndexSet};

use super::figures;
use super::grid::{Cell, Grid, letters};
use super::header::Header;
use super::{Field, Options, RateUnit};
use crate::Error;
use crate::limits::{MAX_MODES, Room};

/// What a cell says to mean the one above it.
const DITTO: [&str; 11] =
    ["\"", "''", "〃", "”", "as above", "same as above", "see above", "ditto", "idem", "dito", "s.o."];

/// One failure mode.
#[derive(Clone, Debug, Default)]
pub struct Mode {
    pub texts: IndexMap<Field, IndexSet<String>>,
    /// Rates are per hour, and the mission time is in hours.
    pub figures: IndexMap<Field, f64>,
    pub severity: Option<&'static str>,
}

impl Mode {
    pub fn text(&self, field: Field) -> Option<String> {
        self.texts.get(&field).map(|parts| Vec::from_iter(parts.iter().map(String::as_str)).join("\n"))
    }
}

/// All that a sheet holds.
#[derive(Debug, Default)]
pub struct Contents {
    pub modes: Vec<Mode>,
    /// Titles, headings, totals and legends.
    pub remarks: Vec<String>,
    pub warnings: IndexSet<String>,
}

struct Reader<'a> {
    grid: &'a Grid,
    header: &'a Header,
    options: &'a Options,
    /// The rows that name a failure mode.
    named: &'a HashSet<usize>,
    decimal_mark: Option<char>,
    /// For each column of shares that has been asked about, whether it has no number above 1.
    is_fractional: HashMap<usize, bool>,
    /// Cells are repeated in the rows below, and headers in each note.
    text: Room,
    contents: Contents,
}

/// The rows that name a failure mode, and are no repeat of the header.
pub fn mode_rows<'a>(grid: &'a Grid, header: &'a Header) -> impl Iterator<Item = usize> + 'a {
    (header.rows.end..grid.rows.len()).filter(|&row| {
        let named = header.first(Field::Mode).map(|mode| &grid.rows[row][mode]);
        named.is_some_and(|cell| !cell.text.is_empty() && !cell.from_left && !cell.from_above)
            && !repeats(grid, header, row)
    })
}

fn repeats(grid: &Grid, header: &Header, row: usize) -> bool {
    header.rows.clone().any(|other| grid.texts(other) == grid.texts(row))
}

pub fn read(grid: &Grid, mut header: Header, options: &Options) -> Result<Contents, Error> {
    let named: HashSet<_> = mode_rows(grid, &header).collect();
    let mode = header.first(Field::Mode).unwrap_or_default();
    let body = header.rows.end..grid.rows.len();
    // A first column with no header and another value in each row holds the ids.
    let values = |column: usize| {
        HashSet::<_>::from_iter(named.iter().map(|&row| grid.rows[row][column].text.as_str()))
    };
    let is_id = |&at: &usize| {
        header.columns[at].label.is_empty() && values(at).len() == named.len() && !values(at).contains("")
    };
    if let Some(id) = (0..mode).find(is_id).filter(|_| header.first(Field::Id).is_none()) {
        header.columns[id].field = Some(Field::Id);
    }
    // What stands beyond an empty column to the right of the header is a legend, not part of the rows.
    let labelled =
        header.columns.iter().rposition(|it| !it.label.is_empty() || it.field.is_some()).unwrap_or(0);
    let is_empty = |&at: &usize| grid.rows[body.clone()].iter().all(|row| row[at].text.is_empty());
    let width = (labelled + 1..grid.width()).find(is_empty).unwrap_or(grid.width());

    let mut reader = Reader {
        grid,
        header: &header,
        options,
        named: &named,
        decimal_mark: None,
        is_fractional: HashMap::new(),
        text: Room::of_text(),
        contents: Contents::default(),
    };
    reader.decimal_mark = reader.usual_mark();
    let titles = (0..header.rows.start).map(|row| grid.texts(row).join(" | "));
    reader.contents.remarks.extend(titles.filter(|title| !title.is_empty()));
    let mut above = vec![Cell::default(); width];
    for row in body.filter(|&row| !repeats(grid, &header, row)) {
        let own = |at: usize| {
            Some(&grid.rows[row][at]).filter(|it| !it.text.is_empty() && !it.from_left && !it.from_above)
        };
        let states =
            |fields: &[Field]| fields.iter().flat_map(|&it| header.all(it)).any(|at| own(at).is_some());
        let goes_on = !named.contains(&row)
            && !reader.contents.modes.is_empty()
            && (states(&[Field::Cause, Field::Effect, Field::Severity]) || grid.rows[row][mode].from_above);
        let is_row = named.contains(&row) || goes_on;
        if is_row {
            reader.check_length(row)?;
            above = reader.filled(row, &above, goes_on)?;
            // A further cause or effect belongs to the mode above, unless it has figures of its own.
            reader.add(
                row,
                &above,
                goes_on && !states(&[Field::Id, Field::Rate, Field::Ratio, Field::Loss]),
            )?;
        } else if let Some((item, cell)) = header.first(Field::Item).and_then(|at| Some((at, own(at)?))) {
            above = vec![Cell::default(); width];
            above[item] = cell.clone();
        }
        let rest: Vec<_> =
            (if is_row { width } else { 0 }..grid.width()).filter_map(|at| Some((at, own(at)?))).collect();
        if let Some(&(first, _)) = rest.first() {
            let texts = Vec::from_iter(rest.iter().map(|(_, cell)| cell.text.as_str())).join(" | ");
            reader.contents.remarks.push(format!("{}{}: {texts}", letters(first), row + 1));
            reader.warn(match first < width {
                true => format!("row {} names no failure mode, and is kept as a comment", row + 1),
                false => format!("the cells to the right of column {} are kept as comments", letters(width)),
            });
        }
    }
    Ok(reader.contents)
}

impl Reader<'_> {
    fn warn(&mut self, warning: String) {
        self.contents.warnings.insert(warning);
    }

    fn column(&self, at: usize) -> impl Iterator<Item = &Cell> {
        self.named.iter().map(move |&row| &self.grid.rows[row][at])
    }

    fn usual_mark(&self) -> Option<char> {
        let fields = [Field::Rate, Field::Ratio, Field::Loss, Field::Mission, Field::Cost, Field::CostMax];
        let cells =
            fields.into_iter().flat_map(|field| self.header.all(field)).flat_map(|at| self.column(at));
        let texts: Vec<_> = cells.filter(|cell| cell.number.is_none()).map(|cell| &cell.text).collect();
        match Vec::from_iter(HashSet::<_>::from_iter(
            texts.iter().filter_map(|text| figures::decimal_mark(text)),
        ))[..]
        {
            [only] => Some(only),
            [] if !self.grid.is_continental && texts.iter().all(|text| !text.contains(',')) => Some('.'),
            _ => None,
        }
    }

    /// The cells of a row, with those that mean "as above" filled in.
    fn filled(&self, row: usize, above: &[Cell], goes_on: bool) -> Result<Vec<Cell>, Error> {
        let (header, mut cells) = (self.header, self.grid.rows[row][..above.len()].to_vec());
        // In a table that `fmeca` wrote, a blank is a blank.
        let is_exact = header.first(Field::Fault).is_some() && header.first(Field::Table).is_some();
        let states = |field| {
            header.first(field).map(|at| !cells[at].text.is_empty() && cells[at].text != above[at].text)
        };
        let same_item =
            header.first(Field::Item).is_some_and(|at| cells[at].text.is_empty() || cells[at].from_above);
        let (new_item, has_ratio) = (
            states(Field::Item) == Some(true),
            header.first(Field::Ratio).is_some_and(|at| !cells[at].text.is_empty()),
        );
        for (at, cell) in cells.iter_mut().enumerate().filter(|_| !is_exact) {
            let is_ditto = DITTO.contains(&cell.text.to_lowercase().as_str());
            if is_ditto && above[at].text.is_empty() {
                return Err(self.error(row, at, "means the cell above, which is empty"));
            }
            let inherits = match header.columns[at].field {
                Some(Field::Item | Field::Mission) => true,
                Some(Field::Function) => !new_item,
                // The modes of an item share its rate, each by its ratio.
                Some(Field::Rate) => same_item && has_ratio,
                Some(Field::Mode | Field::Severity) => goes_on,
                _ => false,
            };
            if is_ditto || inherits && cell.text.is_empty() {
                *cell = above[at].clone();
            }
        }
        Ok(cells)
    }

    fn add(&mut self, row: usize, cells: &[Cell], joins: bool) -> Result<(), Error> {
        let mut mode = if joins { self.contents.modes.pop().unwrap_or_default() } else { Mode::default() };
        if self.contents.modes.len() == MAX_MODES {
            return Err(Error(format!(
                "row {}: this passes the limit of {MAX_MODES} failure modes",
                row + 1
            )));
        } else if joins {
            self.warn(format!(
                "row {} names no failure mode of its own, and is joined to the one above",
                row + 1
            ));
        }
        for (at, cell) in
            cells.iter().enumerate().filter(|(_, cell)| !cell.text.is_empty() && !cell.from_left)
        {
            let column = &self.header.columns[at];
            let label = match column.label.as_str() {
                "" => format!("Column {}", letters(at)),
                label if self.header.columns[..at].iter().any(|it| it.label == label) => {
                    format!("{label} (column {})", letters(at))
                }
                label => label.to_owned(),
            };
            let labelled = format!("{label}: {}", cell.text);
            self.text.take(labelled.len()).map_err(|cause| cause.at(self.grid.place(row, at)))?;
            let (field, text) = match column.field {
                Some(Field::Severity) => match self.severity(at, &cell.text) {
                    Some(class) if mode.severity.is_none_or(|other| other == class) => {
                        mode.severity = Some(class);
                        continue;
                    }
                    Some(_) => return Err(self.second(row, at, Field::Severity)),
                    None => (Field::Note, labelled),
                },
                Some(
                    field @ (Field::Rate
                    | Field::Ratio
                    | Field::Loss
                    | Field::Mission
                    | Field::Cost
                    | Field::CostMax),
                ) => {
                    if figures::is_placeholder(&cell.text) {
                        (Field::Note, labelled)
                    } else {
                        let figure =
                            self.figure(field, at, cell).map_err(|problem| self.error(row, at, &problem))?;
                        if mode.figures.insert(field, figure).is_some_and(|other| other != figure) {
                            return Err(self.second(row, at, field));
                        }
                        continue;
                    }
                }
                None | Some(Field::Function) => (Field::Note, labelled),
                Some(field) if self.header.all(field).count() > 1 => (field, labelled),
                Some(field) => (field, cell.text.clone()),
            };
            mode.texts.entry(field).or_default().insert(text);
        }
        if let Some(at) = self.header.first(Field::CostMax)
            && mode
                .figures
                .get(&Field::CostMax)
                .is_some_and(|most| mode.figures.get(&Field::Cost).is_none_or(|least| least > most))
        {
            return Err(self.error(
                row,
                at,
                "is the greatest loss, and needs a least loss that is no greater",
            ));
        }
        self.contents.modes.push(mode);
        Ok(())
    }

    fn error(&self, row: usize, at: usize, problem: &str) -> Error {
        Error(format!("{}: {:?} {problem}", self.grid.place(row, at), self.grid.rows[row][at].text))
    }

    fn second(&self, row: usize, at: usize, field: Field) -> Error {
        let advice = "give this row an id or a mode of its own";
        self.error(row, at, &format!("is a second {} for one failure mode; {advice}", field.name()))
    }

    /// Refuses a row of a CSV file with text beyond the header's last field, since its cells have likely shifted.
    fn check_length(&self, row: usize) -> Result<(), Error> {
        let expected = self.header.rows.clone().filter_map(|it| self.grid.fields.get(&it)).max();
        let beyond = expected.map_or(0..0, |&it| it..self.grid.width());
        beyond.into_iter().find(|&at| !self.grid.rows[row][at].text.is_empty()).map_or(Ok(()), |at| {
            Err(self.error(row, at, "lies beyond the header; a cell that holds the separator needs quotes"))
        })
    }

    fn severity(&mut self, at: usize, text: &str) -> Option<&'static str> {
        let class = figures::class_of(text, self.options);
        if class.is_none() {
            self.warn(format!(
                "column {} has severities on a scale of its own, which are kept in the notes; --severity VALUE=CLASS gives one a class",
                letters(at)
            ));
        }
        class
    }

    fn is_fractional(&mut self, at: usize) -> bool {
        let known = self.is_fractional.get(&at).copied().unwrap_or_else(|| {
            let numbers = self.column(at).filter_map(|it| figures::number(it, self.decimal_mark).ok());
            numbers.map(|(it, _)| it).all(|it| it <= 1.0)
        });
        *self.is_fractional.entry(at).or_insert(known)
    }

    fn figure(&mut self, field: Field, at: usize, cell: &Cell) -> Result<f64, String> {
        let label = &self.header.columns[at].label;
        let as_text = |problem: String| {
            format!("{problem}; to keep the column as text, give --column {}=", field.name())
        };
        let (value, rest) = figures::number(cell, self.decimal_mark).map_err(as_text)?;
        let unknown_unit = || as_text(format!("has the unit {rest:?}, which is not known"));
        match field {
            Field::Rate if !rest.is_empty() => {
                Ok(RateUnit::after_number(rest).ok_or_else(unknown_unit)?.per_hour(value))
            }
            Field::Rate => match self.options.rate_unit.or_else(|| RateUnit::within(label)) {
                Some(unit) => Ok(unit.per_hour(value)),
                None => {
                    Err("is a rate in no known unit; give --rate-unit hour, million-hours, fit or year"
                        .into())
                }
            },
            Field::Ratio | Field::Loss => {
                let share = match rest {
                    "%" => figures::shifted(value, 2),
                    "" if !label.contains('%') => value,
                    "" if value > 0.0 && self.is_fractional(at) => return Err("could be a fraction or a percentage; take the % out of the header, or write it in each cell as text".into()),
                    "" => figures::shifted(value, 2),
                    _ => return Err(unknown_unit()),
                };
                if share <= 1.0 {
                    Ok(share)
                } else {
                    Err(as_text("is more than 1; a percentage needs % in the cell or in the header".into()))
                }
            }
            Field::Mission => match RateUnit::within(if rest.is_empty() { label } else { rest }) {
                _ if !(1.0..1e17).contains(&(value * 3.6e6).round()) => {
                    Err(as_text("cannot be a mission time".into()))
                }
                Some(RateUnit::Hours(0)) => Ok(value),
                Some(RateUnit::Year) if value < 1e6 => Ok(value * 8760.0),
                _ => Err(as_text("is a time in no known unit; write (h) in the header".into())),
            },
            _ if ["", "$", "USD"].contains(&rest) => Ok(value),
            _ => Err(unknown_unit()),
        }
    }
}
