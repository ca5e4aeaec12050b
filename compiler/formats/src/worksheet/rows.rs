//! What each row outside the header is: a failure mode, more of the one above, a total, or none of these.

use super::Field;
use super::columns::Sheet;
use super::fields::{has_word, is_phrase};
use super::figures::is_numeric;
use super::grid::{Cell, Grid, letters};
use super::header::Header;
use super::open::Open;

/// What a cell says to mean the one above it.
const DITTO: [&str; 11] =
    ["\"", "''", "〃", "”", "as above", "same as above", "see above", "ditto", "idem", "dito", "s.o."];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// It names a failure mode.
    Mode,
    /// It has a further cause or effect of the mode above.
    Further,
    Total,
    /// It names an item, and perhaps its rate, for the modes below.
    Heading,
    Remark,
    Header,
    /// An option leaves it out, or has yet to say.
    Skipped,
}

impl Role {
    /// Why a row is not taken, unless it is.
    pub fn excuse(self) -> Option<&'static str> {
        match self {
            Role::Mode | Role::Further => None,
            Role::Total => Some("a total"),
            Role::Heading => Some("a heading"),
            Role::Remark => Some("no failure mode"),
            Role::Header => Some("the header again"),
            Role::Skipped => Some("--skip-rows"),
        }
    }
}

pub fn is_ditto(cell: &Cell) -> bool {
    DITTO.contains(&cell.text.to_lowercase().as_str())
}

/// The rows that name a failure mode, and are neither a repeat of the header nor clearly a total.
pub fn mode_rows<'a>(grid: &'a Grid, header: &'a Header) -> impl Iterator<Item = usize> + 'a {
    (header.rows.end..grid.rows.len()).filter(|&row| {
        header.first(Field::Mode).is_some_and(|mode| grid.rows[row][mode].is_own())
            && !repeats(grid, header, row)
            && !is_total(grid, header, row)
    })
}

fn repeats(grid: &Grid, header: &Header, row: usize) -> bool {
    header.rows.clone().any(|other| grid.texts(other) == grid.texts(row))
}

/// Whether a row says that it is a total, and has no word of a failure.
fn is_total(grid: &Grid, header: &Header, row: usize) -> bool {
    let cells = &grid.rows[row];
    let text = |field| header.all(field).map(|at| &cells[at]).find(|it| it.is_own() && !is_numeric(it));
    let is_described =
        || [Field::Cause, Field::Effect, Field::Severity].into_iter().any(|it| text(it).is_some());
    match text(Field::Mode) {
        _ if header.is_exact() || !cells.iter().any(is_numeric) => false,
        Some(mode) => is_phrase("total-row", &mode.text) && !is_described(),
        None => {
            let label = cells.iter().find(|it| it.is_own() && !is_numeric(it));
            label.is_some_and(|it| {
                is_phrase("total-row", &it.text) || has_word("total-word", &it.text) && !is_described()
            })
        }
    }
}

/// The role of each row below the header that has any text.
pub fn roles(sheet: &Sheet<'_>, open: &mut Open) -> Vec<(usize, Role)> {
    let mut roles = Vec::new();
    // The role of the last row that named a mode, and the least number of fields that such a row has.
    let mut above = None;
    let shortest = sheet.named.iter().filter_map(|row| sheet.grid.fields.get(row)).min().copied();
    for row in (sheet.header.rows.end..sheet.grid.rows.len()).filter(|&row| !sheet.grid.texts(row).is_empty())
    {
        let mut role = role(sheet, row, above.is_some());
        let names_mode = role == Role::Mode;
        if sheet.options.skips(row) || role == Role::Further && above == Some(Role::Skipped) {
            role = Role::Skipped;
        } else if let Some(at) =
            other_header(sheet, row).filter(|_| role != Role::Header && !sheet.options.keeps(row))
        {
            let (first, last) = (row + 1, sheet.grid.rows.len());
            open.cell(row, at, format!("begins another table, whose columns and units may differ; import one at a time, with --skip-rows {first}-{last} or with --header-row {first}"));
            break;
        } else if matches!(role, Role::Mode | Role::Further) {
            check_length(sheet, row, shortest, open);
            if let Some(doubt) = doubt(sheet, row).filter(|_| !sheet.options.keeps(row)) {
                open.row(row, doubt);
            }
        }
        if names_mode {
            above = Some(role);
        }
        roles.push((row, role));
    }
    roles
}

fn role(sheet: &Sheet<'_>, row: usize, follows_mode: bool) -> Role {
    let (grid, header) = (sheet.grid, &sheet.header);
    let cells = &grid.rows[row];
    let states = |fields: &[Field]| fields.iter().flat_map(|&it| header.all(it)).any(|at| cells[at].is_own());
    let is_merged = header.all(Field::Mode).any(|at| cells[at].from_above);
    if repeats(grid, header, row) {
        Role::Header
    } else if is_total(grid, header, row) && !sheet.options.keeps(row) {
        Role::Total
    } else if states(&[Field::Mode]) {
        Role::Mode
    } else if follows_mode && (is_merged || states(&[Field::Cause, Field::Effect, Field::Severity])) {
        Role::Further
    } else if states(&[Field::Item]) {
        Role::Heading
    } else if cells.iter().all(|it| !it.is_own() || is_numeric(it))
        && header.rates().is_some_and(|at| cells[at].is_own())
        && !states(&[Field::Id, Field::Ratio])
    {
        Role::Total
    } else {
        Role::Remark
    }
}

/// The column in which a row has the header of the failure modes, if it has.
fn other_header(sheet: &Sheet<'_>, row: usize) -> Option<usize> {
    let cells = &sheet.grid.rows[row][..sheet.width];
    let fields = Vec::from_iter(cells.iter().map(|cell| Field::of(&cell.text).filter(|_| cell.is_own())));
    fields.iter().position(|it| *it == Some(Field::Mode)).filter(|_| fields.iter().flatten().count() > 1)
}

/// Why a row that reads as a failure mode may not be meant as one.
fn doubt(sheet: &Sheet<'_>, row: usize) -> Option<&'static str> {
    let (header, cells) = (&sheet.header, &sheet.grid.rows[row]);
    let of = |fields: &'static [Field]| fields.iter().flat_map(|&it| header.all(it)).map(|at| &cells[at]);
    let counts = |at: usize| {
        sheet.field(at).is_some_and(|it| {
            it.is_figure() || matches!(it, Field::Mode | Field::Item | Field::Id | Field::Severity)
        })
    };
    let sums_column = |at: usize| {
        let formula = cells[at].formula().unwrap_or_default().to_uppercase().replace('$', "");
        (formula.contains("SUM(") || formula.contains("SUBTOTAL("))
            && formula.contains(&format!(":{}", letters(at)))
    };
    let is_described =
        of(&[Field::Cause, Field::Effect, Field::Severity, Field::Ratio]).any(|it| !it.text.is_empty());
    let says_total = of(&[Field::Id, Field::Item, Field::Mode]).any(|it| {
        it.is_own() && (is_phrase("total-row", &it.text) || has_word("total-word", &it.text) && !is_described)
    });
    if header.is_exact() && !sheet.grid.hidden.contains(&row) && !cells.iter().any(|it| it.is_struck) {
        None
    } else if sheet.grid.hidden.contains(&row) {
        Some("is hidden")
    } else if (0..sheet.width).any(|at| counts(at) && cells[at].is_own() && cells[at].is_struck) {
        Some("is struck out")
    } else if header.rates().is_some_and(|at| {
        sums_column(at) || (says_total || !is_described && is_sum(sheet, row, at)) && cells[at].is_own()
    }) {
        Some("may be a total")
    } else {
        None
    }
}

/// Whether the last mode has the sum of several rates above it, and no word of its effects though the first has.
fn is_sum(sheet: &Sheet<'_>, row: usize, at: usize) -> bool {
    let [first, _, .., last] = sheet.named[..] else { return false };
    let fields = [Field::Cause, Field::Effect, Field::Severity, Field::Ratio];
    let is_described =
        fields.into_iter().flat_map(|it| sheet.header.all(it)).any(|it| sheet.grid.rows[first][it].is_own());
    let value = |row: usize| {
        Some(&sheet.grid.rows[row][at])
            .filter(|it| it.is_own())
            .and_then(|it| sheet.number(it).ok())
            .map_or(0.0, |it| it.0)
    };
    let all = || sheet.named.iter().map(|&it| value(it)).sum::<f64>();
    row == last && is_described && value(row) > 0.0 && (all() - 2.0 * value(row)).abs() < 0.002 * value(row)
}

/// A row of a CSV file that has more fields than the header has likely shifted.
fn check_length(sheet: &Sheet<'_>, row: usize, shortest: Option<usize>, open: &mut Open) {
    let (grid, advice) = (sheet.grid, "a cell that holds the separator needs quotes");
    let Some(&expected) = sheet.header.rows.clone().filter_map(|it| grid.fields.get(&it)).max() else {
        return;
    };
    if let Some(at) = (expected..grid.width()).find(|&at| !grid.rows[row][at].text.is_empty()) {
        open.cell(row, at, format!("lies beyond the header; {advice}"));
    } else if grid.fields.get(&row) > shortest.max(Some(expected)).as_ref() && sheet.header.rates().is_some()
    {
        open.cell(row, 0, format!("begins a row with more cells than the others; {advice}"));
    }
}
