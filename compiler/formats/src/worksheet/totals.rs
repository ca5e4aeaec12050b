//! The products and sums that a sheet states, compared with those of what was read.

use std::collections::HashMap;
use std::ops::Range;

use itertools::Itertools;

use super::columns::Sheet;
use super::fields::{has_word, is_phrase};
use super::figures::{is_numeric, rounding, significant};
use super::grid::{Cell, letters};
use super::modes::Mode;
use super::open::Open;
use super::rows::Role;
use super::{Field, Unit, rates};
use crate::weave::real;

/// How far a figure may differ beyond the rounding of its own last digit, since those it is made of are rounded too.
const TOLERANCE: f64 = 0.002;

/// The cells that were compared and agree, and those that could not be compared.
#[derive(Default)]
pub struct Compared {
    pub agreeing: Vec<(usize, usize)>,
    pub passed_over: Vec<(usize, usize)>,
}

struct Comparer<'a> {
    sheet: &'a Sheet<'a>,
    open: &'a mut Open,
    modes: &'a [Mode],
    /// The [`running_sums`] of each column that has been asked about.
    running: HashMap<usize, Vec<[f64; 3]>>,
    compared: Compared,
}

pub fn compare(sheet: &Sheet<'_>, roles: &[(usize, Role)], modes: &[Mode], open: &mut Open) -> Compared {
    let mut comparer =
        Comparer { sheet, open, modes, running: HashMap::new(), compared: Compared::default() };
    for item in modes.chunk_by(|a, b| a.item_row == b.item_row) {
        let whole = rates::sum(item);
        item.iter().for_each(|mode| comparer.products(mode, whole));
    }
    if !comparer.open.has_rows() {
        let all = 0..modes.len();
        let is_total = |&row: &usize| {
            let texts = sheet.grid.texts(row);
            !sheet.options.skips(row) && texts.first().is_some_and(|it| is_phrase("total-row", it))
        };
        (0..sheet.header.rows.start)
            .filter(is_total)
            .for_each(|row| comparer.sums(row, std::slice::from_ref(&all)));
        let totals = Vec::from_iter(roles.iter().filter(|it| it.1 == Role::Total).map(|it| it.0));
        let before = |row: usize| modes.partition_point(|mode| mode.row < row);
        for (number, &row) in totals.iter().enumerate() {
            // It may sum all, the rows since any of the last totals or since its item began, or those up to the next.
            let end = before(row);
            let is_whole = totals.len() == 1 && end == modes.len();
            let item = modes[..end].last().filter(|_| !is_whole).map_or(0, |last| before(last.item_row));
            let starts = totals[..number].iter().rev().take(20).map(|&it| before(it)).chain([item]);
            let next = totals.get(number + 1).map_or(modes.len(), |&it| before(it));
            let mut scopes = Vec::from_iter(starts.map(|start| start..end));
            scopes.extend((totals[0] < modes[0].row).then_some(end..next));
            scopes.extend([0..end, all.clone()]);
            scopes.retain(|it| !it.is_empty());
            comparer.sums(row, &scopes);
        }
    }
    comparer.compared
}

/// Before each mode and after the last, three sums: of the cells of `column`, of the modes' rates, and of those for one part.
fn running_sums(sheet: &Sheet<'_>, modes: &[Mode], column: usize) -> Vec<[f64; 3]> {
    let (mut sums, mut counted) = (vec![[0.0; 3]], None);
    for mode in modes {
        let row = if sheet.header.rates() == Some(column) { mode.rate_row } else { mode.row };
        let (cell, is_new) = (&sheet.grid.rows[row][column], counted != Some(row));
        counted = Some(row);
        let stated = if is_new && cell.is_own() { sheet.figure(column, cell).unwrap_or(0.0) } else { 0.0 };
        let rate = rates::of(mode).filter(|_| !mode.is_further).unwrap_or(0.0);
        let [cells, all, single] = sums[sums.len() - 1];
        sums.push([cells + stated, all + rate, single + rate / mode.factor(Field::Quantity).max(1.0)]);
    }
    sums
}

impl Comparer<'_> {
    /// Compares the cells of a mode's row that follow from its figures. `item` is the rate of all modes of its item.
    fn products(&mut self, mode: &Mode, item: f64) {
        let sheet = self.sheet;
        let Some(rates) = sheet.header.rates() else { return };
        for at in (0..sheet.width).filter(|&at| at != rates) {
            let cell = &sheet.grid.rows[mode.row][at];
            let field = sheet.field(at).filter(|it| it.is_rate() || *it == Field::Criticality);
            let Some(field) = field.filter(|_| cell.is_own() && is_numeric(cell)) else { continue };
            let (letters, name) = (letters(at), field.name());
            let as_text = format!("keep the column as text with --column note={letters}");
            let (Some(&whole), Some(own)) = (mode.figures.get(&Field::Rate), rates::of(mode)) else {
                if field.is_rate() && !cell.is_uncalculated() && sheet.number(cell).is_ok_and(|it| it.0 > 0.0)
                {
                    let advice = format!(
                        "read the rates from this column with --column rate= --column {name}={letters}, or {as_text}"
                    );
                    self.open.cell(mode.row, at, format!("stands in a row with no rate; {advice}"));
                }
                continue;
            };
            let expected = match (field, mode.figures.get(&Field::Mission)) {
                (Field::TotalRate, _) => vec![whole, own, item],
                (Field::ModeRate, _) => vec![own, own / mode.factor(Field::Quantity)],
                (_, Some(mission)) => {
                    let criticality = own * mode.factor(Field::Loss) * mission;
                    // It often has the scale of the rates, without saying so.
                    let scale = sheet.units[rates].map_or(1.0, |unit| unit.apply(1.0));
                    vec![criticality, criticality / scale]
                }
                (_, None) => {
                    self.compared.passed_over.push((mode.row, at));
                    continue;
                }
            };
            let advice = match field {
                Field::Criticality => format!("mend the sheet, or {as_text}"),
                _ => format!(
                    "read the rates from this column with --column rate= --column {name}={letters}, or {as_text}"
                ),
            };
            self.check((mode.row, at), at, &expected, "its row gives", &advice);
        }
    }

    /// Compares a row of totals with the sums of the modes in any of `scopes`.
    fn sums(&mut self, row: usize, scopes: &[Range<usize>]) {
        let sheet = self.sheet;
        let cells = &sheet.grid.rows[row];
        let Some(rates) = sheet.header.rates() else { return };
        let numbers =
            Vec::from_iter((0..cells.len()).filter(|&at| cells[at].is_own() && is_numeric(&cells[at])));
        let label = cells.iter().find(|it| it.is_own() && !is_numeric(it)).map_or("", |it| &it.text);
        if has_word("other-figure", label) || has_word("metric", label) {
            return self.compared.passed_over.extend(numbers.first().map(|&at| (row, at)));
        }
        let is_summed = |at: usize| {
            let field = sheet.field(at).filter(|_| row >= sheet.header.rows.end);
            field.is_some_and(|it| it.is_rate() || it == Field::Criticality)
        };
        let mut places = Vec::from_iter(numbers.iter().filter(|&&at| is_summed(at)).map(|&at| (at, at)));
        // A total may also stand beside its label, as in `Total failure rate: | 14`.
        if let ([], Some(&at), Some(Field::TotalRate)) = (&places[..], numbers.first(), Field::of(label))
            && (has_word("rate-word", label) || label.to_lowercase().contains("rate"))
        {
            places.push((at, rates));
        }
        for (at, column) in places {
            let running =
                self.running.entry(column).or_insert_with(|| running_sums(sheet, self.modes, column));
            let kinds = if sheet.field(column).is_some_and(Field::is_rate) { 0..3 } else { 0..1 };
            let sum =
                |(scope, kind): (&Range<usize>, usize)| running[scope.end][kind] - running[scope.start][kind];
            let expected = Vec::from_iter(scopes.iter().cartesian_product(kinds).map(sum));
            let advice = format!("mend the sheet, or give --skip-rows {} to pass over this total", row + 1);
            self.check((row, at), column, &expected, "the rows add up to", &advice);
        }
    }

    /// The cell at `place`, in the unit of `column`, must be one of `expected`.
    fn check(&mut self, place: (usize, usize), column: usize, expected: &[f64], verb: &str, advice: &str) {
        let (sheet, (row, at)) = (self.sheet, place);
        let cell: &Cell = &sheet.grid.rows[row][at];
        let label =
            sheet.grid.texts(row).first().filter(|_| at != column).and_then(|it| Unit::of(Field::Rate, it));
        let (written, stated) = match (sheet.number(cell), sheet.figure(column, cell)) {
            _ if cell.is_uncalculated() && expected.contains(&0.0) => {
                return self.compared.agreeing.push(place);
            }
            _ if cell.is_uncalculated() => return self.compared.passed_over.push(place),
            (Ok((written, rest)), Ok(stated)) => {
                (written, label.filter(|_| rest.is_empty()).map_or(stated, |unit| unit.apply(written)))
            }
            (_, Err(problem)) => return self.open.cell(row, at, problem),
            (Err(_), Ok(stated)) => (cell.number.unwrap_or(stated), stated),
        };
        let scale = if written > 0.0 {
            stated / written
        } else {
            sheet.units[column].map_or(1.0, |it| it.apply(1.0))
        };
        let mark = if cell.number.is_some() {
            '.'
        } else {
            super::figures::decimal_mark(&cell.text).or(sheet.decimal_mark).unwrap_or('.')
        };
        // A figure of one digit is more likely exact than rounded by half of itself.
        let rounded = (rounding(&cell.text, mark) * scale * 1.001).min(if stated > 0.0 {
            stated * 0.05
        } else {
            scale * 0.005
        });
        if expected.iter().any(|it| (it - stated).abs() <= rounded + it * TOLERANCE) {
            self.compared.agreeing.push(place);
        } else {
            let nearest = expected.iter().min_by(|a, b| (*a - stated).abs().total_cmp(&(*b - stated).abs()));
            let found = real(significant(nearest.unwrap_or(&0.0) / scale));
            self.open.cell(row, at, format!("does not agree: {verb} {found}; {advice}"));
        }
    }
}
