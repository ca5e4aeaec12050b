//! Finds the header of a worksheet, and what each column means.

use std::ops::Range;

use super::fields::{has_word, is_phrase};
use super::figures::is_numeric;
use super::grid::{Grid, letters};
use super::{Field, Options, RateUnit};
use crate::weave;

/// How far down the header is looked for.
const MAX_TITLE_ROWS: usize = 100;

#[derive(Clone, Debug)]
pub struct Column {
    /// Its header; one of two rows has both parts.
    pub label: String,
    /// The lowest part of its header.
    own: String,
    pub field: Option<Field>,
    /// Whether `--column` says what it is, or what it is not.
    pub is_settled: bool,
}

#[derive(Clone, Debug)]
pub struct Header {
    pub rows: Range<usize>,
    pub columns: Vec<Column>,
}

impl Header {
    /// The header that explains most columns, among those with a failure mode. Of equals it is the first that is
    /// not much shorter than the table, as a title is.
    pub fn find(grid: &Grid, options: &Options) -> Option<Header> {
        let all = 0..grid.rows.len().min(MAX_TITLE_ROWS);
        let widest = all.clone().map(|row| grid.texts(row).len()).max()?;
        let rows = options.header_row.map_or(all, |row| row..grid.rows.len().min(row + 1));
        let headers =
            rows.filter(|&row| !grid.texts(row).is_empty()).map(|row| Header::at(grid, row, options));
        let is_named = |it: &Header| {
            options.header_row.is_some() || it.all(Field::Mode).any(|at| !it.columns[at].label.is_empty())
        };
        let headers = headers.filter(|it| it.first(Field::Mode).is_some() && is_named(it));
        headers.rev().max_by_key(|header| {
            let is_wide = 2 * grid.texts(header.rows.end - 1).len() > widest;
            (header.score(), std::cmp::Reverse(header.rows.len()), is_wide)
        })
    }

    pub fn score(&self) -> usize {
        self.columns.iter().filter(|column| column.field.is_some()).count()
    }

    pub fn all(&self, field: Field) -> impl Iterator<Item = usize> {
        (0..self.columns.len()).filter(move |&at| self.columns[at].field == Some(field))
    }

    pub fn first(&self, field: Field) -> Option<usize> {
        self.all(field).next()
    }

    /// The column that gives the rates. Any other with rates is compared with it.
    pub fn rates(&self) -> Option<usize> {
        [Field::Rate, Field::TotalRate, Field::ModeRate].into_iter().find_map(|field| self.first(field))
    }

    /// Whether `fmeca` wrote the table. A blank is then a blank, and its other columns follow from the fields.
    pub fn is_exact(&self) -> bool {
        self.first(Field::Fault).is_some() && self.first(Field::Table).is_some()
    }

    /// A column's header cell, as a message names it.
    pub fn shown(&self, grid: &Grid, at: usize) -> String {
        format!("{} ({:?})", grid.place(self.rows.end - 1, at), self.columns[at].label)
    }

    /// The header that begins in `row`.
    fn at(grid: &Grid, row: usize, options: &Options) -> Header {
        let single = Header::of(grid, row..row + 1, options);
        let below = grid.rows.get(row + 1).filter(|_| grid.texts(row).len() > 1);
        let is_second_row = below.is_some_and(|cells| {
            let own = || cells.iter().filter(|cell| !cell.from_above && !cell.text.is_empty());
            let is_word = |text: &str| {
                Field::of(text).is_some() || is_phrase("vague-mode", text) || text.starts_with(['(', '['])
            };
            let has_number = own().any(|cell| is_numeric(cell) && !cell.text.starts_with("1/"));
            match single.first(Field::Mode).map(|mode| &cells[mode]) {
                Some(mode) if mode.from_above => !has_number,
                Some(mode) if mode.text.is_empty() => {
                    let is_figure = |at: usize| single.columns[at].field.is_some_and(Field::is_figure);
                    let has_unit = (0..cells.len()).any(|at| cells[at].is_own() && is_figure(at));
                    !has_number && (has_unit || own().count() > 1 || own().any(|it| is_word(&it.text)))
                }
                Some(mode) => {
                    !has_number
                        && is_phrase("vague-mode", &mode.text)
                        && own().filter(|it| is_word(&it.text)).count() > 1
                }
                // Headings of groups stand above a row that is a header by itself; `key: value` is a title.
                None => !grid.texts(row).iter().any(|text| text.contains(':')),
            }
        });
        if is_second_row { Header::of(grid, row..row + 2, options) } else { single }
    }

    fn of(grid: &Grid, rows: Range<usize>, options: &Options) -> Header {
        let (mut columns, mut group) = (Vec::new(), "");
        for (upper, lower) in grid.rows[rows.start].iter().zip(&grid.rows[rows.end - 1]) {
            // In a CSV file, a heading over several columns stands in the first of them.
            if !upper.text.is_empty() || lower.text.is_empty() {
                group = &upper.text;
            }
            let (label, own) = match lower.text.as_str() {
                own if own.is_empty() || own == group => (group.to_owned(), group),
                own => (format!("{group} {own}").trim().to_owned(), own),
            };
            let spans = lower.from_left && rows.len() == 1;
            let field = Field::of(own).or_else(|| Field::of(&label)).filter(|_| !spans);
            // A heading such as "Dangerous" above a figure makes it a part of that figure.
            let field = field.filter(|it| {
                !it.is_figure()
                    || group == own
                    || !has_word("other-figure", group)
                    || has_word("aside", group)
            });
            let label = if field.is_some_and(|it| it.is_text() && Field::of(own) == field) {
                own.to_owned()
            } else {
                label
            };
            columns.push(Column { label, own: own.to_owned(), field, is_settled: false });
        }
        let mut header = Header { rows, columns };
        let has_alpha = header.all(Field::Ratio).any(|at| {
            let label = header.columns[at].label.to_lowercase();
            ["α", "alpha", "ratio"].iter().any(|it| label.contains(it))
        });
        for column in header.columns.iter_mut().filter(|it| it.field == Some(Field::Loss) && !has_alpha) {
            column.field = column.field.filter(|_| !is_phrase("vague-loss", &column.own));
        }
        let has_rates = header.first(Field::Rate).is_some();
        for column in header.columns.iter_mut().filter(|it| {
            !has_rates && is_phrase("vague-total", &it.own) && RateUnit::within(&it.label).is_none()
        }) {
            column.field = None;
        }
        for (field, name) in &options.columns {
            let named = header.named(name);
            let is_one_of_many = *field == Field::Note && named.is_some();
            for (at, column) in header.columns.iter_mut().enumerate() {
                if named == Some(at) {
                    (column.field, column.is_settled) = (Some(*field), true);
                } else if column.field == Some(*field) && !column.is_settled && !is_one_of_many {
                    column.field = None;
                    column.is_settled = field.is_figure() || name.is_empty();
                }
            }
        }
        if header.first(Field::Mode).is_none()
            && options.columns.iter().all(|(field, _)| *field != Field::Mode)
        {
            let vague =
                header.columns.iter_mut().filter(|it| it.field.is_none() && is_phrase("vague-mode", &it.own));
            vague.for_each(|column| column.field = Some(Field::Mode));
        }
        header
    }

    /// The column with this header, or else with these letters.
    pub fn named(&self, name: &str) -> Option<usize> {
        let name = weave::one_line(name);
        let is = |text: &str| !name.is_empty() && text.to_lowercase() == name.to_lowercase();
        let by_header = self.columns.iter().position(|column| is(&column.label) || is(&column.own));
        by_header.or_else(|| (0..self.columns.len()).find(|&at| letters(at) == name))
    }
}
