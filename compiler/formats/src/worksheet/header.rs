//! Finds the header of a worksheet, and what each column means.

use std::ops::Range;

use super::fields::is_vague_mode;
use super::figures::class_of;
use super::grid::{Cell, Grid, letters};
use super::{Field, Options};
use crate::{Error, weave};

/// How far down the header is looked for.
const MAX_TITLE_ROWS: usize = 100;

#[derive(Clone, Debug)]
pub struct Column {
    /// Its header; one of two rows has both parts.
    pub label: String,
    /// The lowest part of its header.
    own: String,
    pub field: Option<Field>,
    /// Whether `--column` names it.
    is_named: bool,
}

#[derive(Clone, Debug)]
pub struct Header {
    pub rows: Range<usize>,
    pub columns: Vec<Column>,
}

impl Header {
    /// The header that explains most columns, among those with a failure mode.
    pub fn find(grid: &Grid, options: &Options) -> Option<Header> {
        let rows = 0..grid.rows.len().min(MAX_TITLE_ROWS);
        let headers =
            rows.map(|row| Header::at(grid, row, options)).filter(|it| it.first(Field::Mode).is_some());
        headers.rev().max_by_key(|header| (header.score(), std::cmp::Reverse(header.rows.len())))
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

    /// The header that begins in `row`.
    fn at(grid: &Grid, row: usize, options: &Options) -> Header {
        let single = Header::of(grid, row..row + 1, options);
        let below = grid.rows.get(row + 1).filter(|_| grid.texts(row).len() > 1);
        let is_second_row = below.is_some_and(|cells| {
            let own = || cells.iter().filter(|cell| !cell.from_above && !cell.text.is_empty());
            let is_word =
                |text: &str| Field::of(text).is_some() || is_vague_mode(text) || text.starts_with(['(', '[']);
            let has_number = own().any(|cell| cell.text.replace(',', ".").parse::<f64>().is_ok());
            match single.first(Field::Mode).map(|mode| &cells[mode]) {
                Some(mode) if mode.from_above => !has_number,
                Some(mode) if mode.text.is_empty() => {
                    !has_number && (own().count() > 1 || own().any(|it| is_word(&it.text)))
                }
                Some(mode) => {
                    !has_number
                        && is_vague_mode(&mode.text)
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
            let label = if field.is_some_and(|it| it.is_text() && Field::of(own) == field) {
                own.to_owned()
            } else {
                label
            };
            columns.push(Column { label, own: own.to_owned(), field, is_named: false });
        }
        let mut header = Header { rows, columns };
        for (field, name) in &options.columns {
            let named = header.named(name);
            for (at, column) in header.columns.iter_mut().enumerate() {
                if named == Some(at) {
                    (column.field, column.is_named) = (Some(*field), true);
                } else if column.field == Some(*field) && !column.is_named {
                    column.field = None;
                }
            }
        }
        if header.first(Field::Mode).is_none()
            && options.columns.iter().all(|(field, _)| *field != Field::Mode)
        {
            let vague = header.columns.iter_mut().filter(|it| it.field.is_none() && is_vague_mode(&it.own));
            vague.for_each(|column| column.field = Some(Field::Mode));
        }
        header
    }

    /// The column with this header, or else with these letters.
    fn named(&self, name: &str) -> Option<usize> {
        let name = weave::one_line(name);
        let is = |text: &str| !name.is_empty() && text.to_lowercase() == name.to_lowercase();
        let by_header = self.columns.iter().position(|column| is(&column.label) || is(&column.own));
        by_header.or_else(|| (0..self.columns.len()).find(|&at| letters(at) == name))
    }

    /// Leaves one column to each field that takes one value, or says what is ambiguous.
    pub fn settle(
        &mut self,
        grid: &Grid,
        options: &Options,
        warnings: &mut Vec<String>,
    ) -> Result<(), Error> {
        if let Some((field, name)) =
            options.columns.iter().find(|(_, name)| !name.is_empty() && self.named(name).is_none())
        {
            let labels =
                self.columns.iter().filter(|it| !it.label.is_empty()).map(|it| format!("{:?}", it.label));
            return Err(Error(format!(
                "--column {}: row {} has no header {name:?}, only {}",
                field.name(),
                self.rows.end,
                Vec::from_iter(labels).join(", ")
            )));
        }
        for at in 0..self.columns.len() {
            let Some(field) = self.columns[at].field.filter(|field| !field.is_text()) else { continue };
            let Some(first) = self.first(field).filter(|&first| first < at) else { continue };
            let cell =
                |at: usize| format!("{} ({:?})", grid.place(self.rows.end - 1, at), self.columns[at].label);
            let both = format!("{} and {} could both be the {}", cell(first), cell(at), field.name());
            let option = |at| format!("--column {}={}", field.name(), letters(at));
            // Severities that are only kept as notes bear on no figure.
            let has_class =
                |row: &Vec<Cell>| [first, at].iter().any(|&it| class_of(&row[it].text, options).is_some());
            let is_harmless = match field {
                Field::Severity => !grid.rows[self.rows.end..].iter().any(has_class),
                _ => matches!(field, Field::Id | Field::Item | Field::Function),
            };
            if !is_harmless {
                return Err(Error(format!("{both}; choose with {} or {}", option(first), option(at))));
            }
            warnings.push(format!("{both}; the first is taken, unless you give {}", option(at)));
            self.columns[at].field = None;
        }
        Ok(())
    }
}
