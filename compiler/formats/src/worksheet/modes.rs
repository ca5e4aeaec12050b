//! The rows of a sheet as failure modes. What has no field of its own goes into a note or a comment.

use indexmap::{IndexMap, IndexSet};

use super::columns::Sheet;
use super::fields::has_word;
use super::figures::{is_numeric, is_placeholder};
use super::grid::{Cell, letters};
use super::open::Open;
use super::rows::{Role, is_ditto};
use super::{Field, RateUnit};
use crate::Error;
use crate::limits::{MAX_MODES, Room};

/// One failure mode.
#[derive(Clone, Debug, Default)]
pub struct Mode {
    pub row: usize,
    pub texts: IndexMap<Field, IndexSet<String>>,
    /// Rates are per hour, and the mission time is in hours. The rate is that of the column of rates.
    pub figures: IndexMap<Field, f64>,
    pub severity: Option<&'static str>,
    /// The row in which its item begins.
    pub item_row: usize,
    /// The row whose cell holds its rate, or would if the modes of an item shared one.
    pub rate_row: usize,
    /// Whether it is another effect of the mode above, with the same rate and ratio.
    pub is_further: bool,
}

impl Mode {
    pub fn text(&self, field: Field) -> Option<String> {
        self.texts.get(&field).map(|parts| Vec::from_iter(parts.iter().map(String::as_str)).join("\n"))
    }

    /// A figure that multiplies the rate.
    pub fn factor(&self, field: Field) -> f64 {
        self.figures.get(&field).copied().unwrap_or(1.0)
    }
}

/// All that a sheet holds.
#[derive(Debug, Default)]
pub struct Contents {
    pub modes: Vec<Mode>,
    /// Titles, headings, totals and legends.
    pub remarks: Vec<String>,
    pub warnings: IndexSet<String>,
    /// Whether some figure could not be read, so that sums mean nothing.
    pub has_gaps: bool,
}

struct Reader<'a> {
    sheet: &'a Sheet<'a>,
    open: &'a mut Open,
    /// The last row's cells with their blanks filled in, each with the row that it is from.
    above: Vec<(usize, Cell)>,
    item_row: usize,
    designators: Vec<usize>,
    /// Cells are repeated in the rows below, and headers in each note.
    text: Room,
    contents: Contents,
}

pub fn read(sheet: &Sheet<'_>, roles: &[(usize, Role)], open: &mut Open) -> Result<Contents, Error> {
    let (grid, above) = (sheet.grid, vec![(0, Cell::default()); sheet.width]);
    let mut reader = Reader {
        sheet,
        open,
        above,
        item_row: 0,
        designators: sheet.designators().collect(),
        text: Room::of_text(),
        contents: Contents::default(),
    };
    let titles = (0..sheet.header.rows.start).map(|row| grid.texts(row).join(" | "));
    reader.contents.remarks.extend(titles.filter(|title| !title.is_empty()));
    for &(row, role) in roles.iter().filter(|(_, role)| *role != Role::Header) {
        let states = |fields: &[Field]| {
            fields.iter().flat_map(|&it| sheet.header.all(it)).any(|at| grid.rows[row][at].is_own())
        };
        match role {
            Role::Mode | Role::Further => {
                reader.fill(row, role);
                // A further cause or effect belongs to the mode above, unless it has figures of its own.
                let own =
                    [Field::Id, Field::Rate, Field::TotalRate, Field::ModeRate, Field::Ratio, Field::Loss];
                reader.add(row, role, role == Role::Further && !states(&own))?;
            }
            // The modes below may have their item and its rate from these.
            Role::Heading => reader.fill(row, role),
            Role::Skipped if sheet.header.all(Field::Mode).any(|at| grid.rows[row][at].is_own()) => {
                reader.fill(row, role);
            }
            _ => {}
        }
        reader.keep_rest(row, if role.excuse().is_none() { sheet.width } else { 0 });
    }
    reader.check_unused(roles);
    reader.check_group_quantities(roles);
    Ok(reader.contents)
}

impl Reader<'_> {
    fn warn(&mut self, warning: String) {
        self.contents.warnings.insert(warning);
    }

    /// Keeps the cells of a row from the column `from` on as a comment.
    fn keep_rest(&mut self, row: usize, from: usize) {
        let (cells, width) = (&self.sheet.grid.rows[row], self.sheet.width);
        let rest = Vec::from_iter((from..cells.len()).filter(|&at| cells[at].is_own()));
        let Some(&first) = rest.first() else { return };
        let texts = Vec::from_iter(rest.iter().map(|&at| cells[at].text.as_str())).join(" | ");
        self.contents.remarks.push(format!("{}{}: {texts}", letters(first), row + 1));
        if first >= width {
            self.warn(format!("the cells to the right of column {} are kept as comments", letters(width)));
        }
    }

    /// A rate or a share in a row without a mode must be that of the modes below it.
    fn check_unused(&mut self, roles: &[(usize, Role)]) {
        let (sheet, header) = (self.sheet, &self.sheet.header);
        let used = IndexSet::<_>::from_iter(self.contents.modes.iter().map(|mode| mode.rate_row));
        for &(row, _) in
            roles.iter().filter(|it| matches!(it.1, Role::Heading | Role::Remark) && !used.contains(&it.0))
        {
            let cells = &sheet.grid.rows[row];
            let is_metric =
                sheet.grid.texts(row).iter().any(|it| has_word("metric", it) || has_word("other-figure", it));
            // It may also be a unit for the rows below.
            let is_figure = |cell: &Cell| {
                is_numeric(cell) || RateUnit::within(&cell.text).is_some() || cell.text.contains("10")
            };
            let mut figures = header.rates().into_iter().chain(header.first(Field::Ratio));
            if let Some(at) = figures.find(|&at| cells[at].is_own() && is_figure(&cells[at]) && !is_metric) {
                let problem = format!(
                    "stands in a row with no failure mode; name one, or give --skip-rows {}",
                    row + 1
                );
                self.open.cell(row, at, problem);
            }
        }
    }

    /// A heading's quantity is that of the modes below it, unless they have their own, which it may then multiply.
    fn check_group_quantities(&mut self, roles: &[(usize, Role)]) {
        let (rows, modes) = (&self.sheet.grid.rows, &self.contents.modes);
        let Some(at) = self.sheet.header.first(Field::Quantity) else { return };
        for &(row, _) in roles.iter().filter(|it| matches!(it.1, Role::Heading | Role::Remark)) {
            let Some(next) = modes.get(modes.partition_point(|mode| mode.row < row)) else { continue };
            let (cell, below) = (&rows[row][at], &rows[next.row][at]);
            let is_used =
                next.item_row == row && (!below.is_own() || is_ditto(below) || below.text == cell.text);
            if cell.is_own() && !is_used && self.sheet.figure(at, cell).is_ok_and(|it| it != 1.0) {
                self.open.cell(row, at, format!(
                    "may multiply the quantities below it; if so, multiply them in the sheet; then give --skip-rows {}",
                    row + 1
                ));
            }
        }
    }

    /// Makes `row` the row above, with the cells that mean "as above" filled in.
    fn fill(&mut self, row: usize, role: Role) {
        let (header, cells) = (&self.sheet.header, &self.sheet.grid.rows[row]);
        let differs = |at: usize| {
            cells[at].is_own() && !is_ditto(&cells[at]) && cells[at].text != self.above[at].1.text
        };
        let goes_on = role == Role::Further;
        // Without a column of items, only an id or a rate of its own sets a row apart from the one above.
        let is_new_item = match header.first(Field::Item) {
            Some(item) => role == Role::Heading || differs(item),
            None => {
                !goes_on
                    && header.first(Field::Id).into_iter().chain(header.rates()).any(|at| cells[at].is_own())
            }
        };
        if is_new_item || header.is_exact() {
            self.item_row = row;
        }
        let has_own_rate = header.rates().is_some_and(|at| cells[at].is_own() && !is_ditto(&cells[at]));
        let is_new_part = has_own_rate
            && self
                .designators
                .iter()
                .any(|&at| cells[at].is_own() && (self.sheet.field(at) == Some(Field::Id) || differs(at)));
        let has_own_loss = header.all(Field::Loss).any(|at| cells[at].is_own());
        for (at, cell) in cells[..self.above.len()].iter().enumerate() {
            let inherits = match self.sheet.field(at) {
                Some(Field::Item | Field::Mission) => true,
                Some(Field::Function) => !is_new_item || header.first(Field::Item).is_none(),
                Some(Field::Quantity) => !is_new_item && !is_new_part,
                Some(Field::ModeRate) => goes_on,
                _ if header.rates() == Some(at) => !is_new_item,
                Some(Field::Ratio) => goes_on && has_own_loss && !has_own_rate,
                Some(Field::Mode | Field::Severity) => goes_on,
                _ => false,
            };
            let repeats = !header.is_exact() && (is_ditto(cell) || inherits && cell.text.is_empty());
            if repeats && is_ditto(cell) && self.above[at].1.text.is_empty() {
                self.open.cell(row, at, "means the cell above, which is empty; write its value");
            } else if cell.from_above {
                self.above[at].1 = cell.clone();
            } else if !repeats || self.above[at].1.text.is_empty() {
                self.above[at] = (row, cell.clone());
            }
        }
    }

    fn add(&mut self, row: usize, role: Role, joins: bool) -> Result<(), Error> {
        let (sheet, header) = (self.sheet, &self.sheet.header);
        let own = &sheet.grid.rows[row];
        let mut mode = match self.contents.modes.pop_if(|_| joins) {
            Some(mode) => mode,
            None => {
                let rate_row = header.rates().map_or(row, |at| self.above[at].0);
                let has_share = header.all(Field::Ratio).any(|at| own[at].is_own());
                let has_loss = header.all(Field::Loss).any(|at| own[at].is_own());
                Mode {
                    row,
                    item_row: self.item_row,
                    rate_row,
                    is_further: role == Role::Further && rate_row != row && has_loss && !has_share,
                    ..Mode::default()
                }
            }
        };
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
        for at in 0..self.above.len() {
            let (from, cell) = self.above[at].clone();
            if cell.text.is_empty() || cell.from_left {
                continue;
            }
            let label = match header.columns[at].label.as_str() {
                "" => format!("Column {}", letters(at)),
                label if header.columns[..at].iter().any(|it| it.label == label) => {
                    format!("{label} (column {})", letters(at))
                }
                label => label.to_owned(),
            };
            let labelled = format!("{label}: {}", cell.text);
            self.text.take(labelled.len()).map_err(|cause| cause.at(sheet.grid.place(row, at)))?;
            let (field, text) = match sheet.field(at) {
                Some(Field::Severity) if self.take_severity(&mut mode, (row, at), &cell) => continue,
                Some(field) if field.is_figure() => {
                    let is_taken =
                        !is_placeholder(&cell.text) && self.take_figure(&mut mode, (from, at), &cell);
                    if is_taken && field != Field::Quantity {
                        continue;
                    }
                    (Field::Note, labelled)
                }
                None | Some(Field::Function | Field::Severity) => (Field::Note, labelled),
                Some(field)
                    if header.all(field).count() > 1
                        || field == Field::Note && header.columns[at].is_settled =>
                {
                    (field, labelled)
                }
                Some(field) => (field, cell.text.clone()),
            };
            mode.texts.entry(field).or_default().insert(text);
        }
        let (least, most) = (mode.figures.get(&Field::Cost), mode.figures.get(&Field::CostMax));
        if let Some(at) =
            header.first(Field::CostMax).filter(|_| most.is_some() && (least.is_none() || least > most))
        {
            self.open.cell(row, at, "is the greatest loss, and needs a least loss that is no greater");
        }
        if let Some(at) = header.first(Field::Ratio).filter(|&at| role == Role::Mode && own[at].from_above) {
            self.open.cell(row, at, "is one share for several failure modes; give each its own");
        }
        let is_orphan = role == Role::Further
            && self.item_row == row
            && header.rates().is_some_and(|at| own[at].is_own());
        if let Some(at) = header.first(Field::Mode).filter(|&at| is_orphan && own[at].text.is_empty()) {
            self.open.cell(
                row,
                at,
                "is the mode of a new item with a rate; name it, or leave its row out with --skip-rows",
            );
        }
        self.contents.modes.push(mode);
        Ok(())
    }

    fn take_severity(&mut self, mode: &mut Mode, (row, at): (usize, usize), cell: &Cell) -> bool {
        let Some(class) = self.sheet.class(&cell.text) else {
            self.warn(format!(
                "column {} has severities on a scale of its own, which are kept in the notes; --severity VALUE=CLASS gives one a class",
                letters(at)
            ));
            return false;
        };
        if mode.severity.replace(class).is_some_and(|other| other != class) {
            self.second(row, at, Field::Severity);
        }
        true
    }

    /// Reads a figure, unless it is one of those that follow from the others and are only compared.
    fn take_figure(&mut self, mode: &mut Mode, (row, at): (usize, usize), cell: &Cell) -> bool {
        let field = match self.sheet.field(at) {
            _ if self.sheet.header.rates() == Some(at) => Field::Rate,
            Some(field) if !field.is_rate() && field != Field::Criticality => field,
            _ => return false,
        };
        match self.sheet.figure(at, cell) {
            Ok(figure) if mode.figures.insert(field, figure).is_some_and(|it| it != figure) => {
                self.second(row, at, field)
            }
            Ok(_) => {}
            Err(problem) => {
                self.contents.has_gaps |= matches!(field, Field::Rate | Field::Ratio | Field::Quantity);
                self.open.cell(row, at, problem);
            }
        }
        true
    }

    fn second(&mut self, row: usize, at: usize, field: Field) {
        let advice = "give this row an id or a mode of its own";
        self.open.cell(row, at, format!("is a second {} for one failure mode; {advice}", field.name()));
    }
}
