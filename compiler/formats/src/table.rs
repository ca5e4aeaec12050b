//! Tables written as CSV or as a workbook. Text is never a formula.

use crate::{Error, weave};

/// A cell.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Cell {
    Text(String),
    Number(f64),
}

impl From<&str> for Cell {
    fn from(text: &str) -> Cell {
        Cell::Text(text.into())
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Cell {
        Cell::Text(text)
    }
}

impl From<f64> for Cell {
    fn from(number: f64) -> Cell {
        Cell::Number(number)
    }
}

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Cell {
        value.map_or("".into(), Into::into)
    }
}

/// A table, whose first row is its header.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    /// The name of its sheet.
    pub name: &'static str,
    /// Its rows.
    pub rows: Vec<Vec<Cell>>,
}

/// Where a spreadsheet may begin a new cell inside a field, if it splits at another character than the comma.
const BREAKS: [char; 5] = [';', '\t', '|', '\r', '\n'];

/// Whether a spreadsheet would run a cell that begins with `text`, or this is such a text behind apostrophes.
fn needs_guard(text: &str) -> bool {
    let start = text.trim_start_matches(|it: char| {
        matches!(it, '\'' | '"') || it.is_whitespace() && !BREAKS.contains(&it)
    });
    start.starts_with(['=', '+', '-', '@'])
}

/// `text` with an apostrophe wherever a formula could begin.
fn guarded(text: &str) -> String {
    text.split_inclusive(BREAKS).flat_map(|part| [if needs_guard(part) { "'" } else { "" }, part]).collect()
}

/// The text that [`guarded`] was given.
#[cfg(feature = "workbooks")]
pub(crate) fn unguarded(text: &str) -> String {
    text.split_inclusive(BREAKS)
        .map(|part| part.strip_prefix('\'').filter(|it| needs_guard(it)).unwrap_or(part))
        .collect()
}

/// A table as CSV. The byte-order mark tells Excel that it is UTF-8.
pub fn csv(table: &Table) -> Result<String, Error> {
    let mut writer = csv::Writer::from_writer(Vec::from("\u{feff}"));
    for row in &table.rows {
        let fields = row.iter().map(|cell| match cell {
            Cell::Text(text) => guarded(text),
            Cell::Number(number) => weave::real(*number),
        });
        writer.write_record(fields).map_err(Error::of)?;
    }
    String::from_utf8(writer.into_inner().map_err(Error::of)?).map_err(Error::of)
}

/// Tables as the sheets of an `.xlsx` workbook. The same tables give the same bytes.
#[cfg(feature = "workbooks")]
pub fn xlsx(tables: &[Table]) -> Result<Vec<u8>, Error> {
    use rust_xlsxwriter::{DocProperties, ExcelDateTime, Format, FormatAlign, Workbook, XlsxError};

    let write = || -> Result<Vec<u8>, XlsxError> {
        let mut book = Workbook::new();
        book.set_properties(
            &DocProperties::new().set_creation_datetime(&ExcelDateTime::from_ymd(2000, 1, 1)?),
        );
        let body = Format::new().set_align(FormatAlign::Top).set_text_wrap();
        let head = body.clone().set_bold();
        for table in tables {
            let sheet = book.add_worksheet().set_name(table.name)?.set_freeze_panes(1, 0)?;
            let mut widths = vec![12; table.rows.iter().map(Vec::len).max().unwrap_or(0)];
            for (row, cells) in (0..).zip(&table.rows) {
                for ((column, cell), width) in (0..).zip(cells).zip(&mut widths) {
                    let format = if row == 0 { &head } else { &body };
                    match cell {
                        Cell::Number(number) => {
                            sheet.write_number_with_format(row, column, *number, format)?
                        }
                        Cell::Text(text) => {
                            *width = (text.chars().count() + 2).clamp(*width, 50);
                            sheet.write_string_with_format(row, column, text, format)?
                        }
                    };
                }
            }
            for (column, width) in (0..).zip(widths) {
                sheet.set_column_width(column, width as f64)?;
            }
        }
        book.save_to_buffer()
    };
    write().map_err(Error::of)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_way_of_splitting_a_field_gives_a_formula() {
        for (text, written) in [
            ("=1+1", "'=1+1"),
            ("a;=1+1", "a;'=1+1"),
            ("a; @x;b\t-1\n+2", "a;' @x;b\t'-1\n'+2"),
            ("a;\"=1", "a;'\"=1"),
            ("a;'=1", "a;''=1"),
            ("\t=1", "\t'=1"),
            ("a; b = 1", "a; b = 1"),
        ] {
            assert_eq!(guarded(text), written);
            assert_eq!(unguarded(written), text);
        }
    }
}
