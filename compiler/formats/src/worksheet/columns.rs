//! A sheet whose columns are settled: each has one meaning and one unit, or is open.

use std::collections::HashSet;

use super::fields::{has_word, is_phrase};
use super::figures::{self, class_of, count, is_numeric, is_placeholder, standard_class};
use super::grid::{Cell, Grid, letters};
use super::header::Header;
use super::open::Open;
use super::units::is_per_something;
use super::{Field, Options, RateUnit, Unit, rows};

pub struct Sheet<'a> {
    pub grid: &'a Grid,
    pub header: Header,
    pub options: &'a Options,
    /// The rows that name a failure mode.
    pub named: Vec<usize>,
    /// The columns of the table. What stands beyond an empty column to the right of the header is a legend.
    pub width: usize,
    /// The unit of each column's bare numbers.
    pub units: Vec<Option<Unit>>,
    pub decimal_mark: Option<char>,
    /// Whether the severities are the classes I to IV of MIL-STD-1629A.
    is_standard: bool,
}

impl<'a> Sheet<'a> {
    pub fn new(
        grid: &'a Grid,
        header: Header,
        options: &'a Options,
        open: &mut Open,
        warnings: &mut Vec<String>,
    ) -> Self {
        let named = rows::mode_rows(grid, &header).filter(|&row| !options.skips(row)).collect();
        let labelled = header.columns.iter().rposition(|it| !it.label.is_empty() || it.field.is_some());
        let is_empty = |&at: &usize| grid.rows[header.rows.end..].iter().all(|row| row[at].text.is_empty());
        let width = (labelled.unwrap_or(0) + 1..grid.width()).find(is_empty).unwrap_or(grid.width());
        let mut sheet = Sheet {
            grid,
            header,
            options,
            named,
            width,
            units: Vec::new(),
            decimal_mark: None,
            is_standard: false,
        };
        sheet.check_header(open);
        sheet.find_ids();
        sheet.part_rivals(open, warnings);
        sheet.check_unknown(open);
        sheet.decimal_mark = options.decimal_mark.or_else(|| sheet.usual_mark());
        sheet.units = (0..width).map(|at| sheet.unit(at)).collect();
        sheet.check_unit_columns(open);
        sheet.check_unit_headings(open);
        sheet.is_standard = sheet.has_standard_classes();
        sheet
    }

    pub fn field(&self, at: usize) -> Option<Field> {
        self.header.columns[at].field
    }

    /// The cells of a column in the rows that name a failure mode, but for those that say nothing.
    fn column(&self, at: usize) -> impl Iterator<Item = &'a Cell> {
        let cells = self.named.iter().map(move |&row| &self.grid.rows[row][at]);
        cells.filter(|cell| !cell.text.is_empty() && !cell.from_left && !is_placeholder(&cell.text))
    }

    /// The place of the first formula that gives a failure mode a figure.
    pub fn first_formula(&self) -> Option<String> {
        let is_read = |&at: &usize| {
            self.header.rates() == Some(at)
                || self
                    .field(at)
                    .is_some_and(|it| it.is_figure() && !it.is_rate() && it != Field::Criticality)
        };
        let rows = (self.header.rows.end..=*self.named.last()?).filter(|&row| !self.options.skips(row));
        let mut places = itertools::iproduct!(rows, Vec::from_iter((0..self.width).filter(is_read)));
        let (row, at) = places.find(|&(row, at)| self.grid.rows[row][at].formula().is_some())?;
        Some(self.grid.place(row, at))
    }

    /// The columns that name each part on a drawing, as `R12` does.
    pub fn designators(&self) -> impl Iterator<Item = usize> {
        (0..self.width).filter(|&at| {
            self.field(at) == Some(Field::Id) || is_phrase("designator", &self.header.columns[at].label)
        })
    }

    fn check_header(&self, open: &mut Open) {
        let (grid, header) = (self.grid, &self.header);
        for (field, name) in
            self.options.columns.iter().filter(|(_, it)| !it.is_empty() && header.named(it).is_none())
        {
            let labels =
                Vec::from_iter(header.columns.iter().map(|it| &it.label).filter(|it| !it.is_empty()));
            let (field, row) = (field.name(), header.rows.end);
            open.general(format!("--column {field}: row {row} has no header {name:?}, only {labels:?}"));
        }
        let is_header = |&row: &usize| {
            let fields = Vec::from_iter(
                grid.rows[row].iter().map(|cell| Field::of(&cell.text).filter(|_| cell.is_own())),
            );
            let mode = fields.iter().position(|it| *it == Some(Field::Mode));
            fields.iter().flatten().count() > 1 && mode.is_some_and(|at| grid.rows[row + 1][at].is_own())
        };
        let above =
            (0..header.rows.start.saturating_sub(1)).filter(|&row| !self.options.skips(row)).find(is_header);
        if let Some(row) = above.filter(|_| self.options.header_row.is_none()) {
            let (place, first, second) = (grid.place(row, 0), row + 1, header.rows.start + 1);
            open.general(format!("{place}: rows {first} and {second} each begin a table; import one at a time, with --header-row {second}, or with --header-row {first} --skip-rows {second}-{}", grid.rows.len()));
        }
        // Where few words of the header are known, a row of the table may have been taken for it.
        let (mode, full) =
            (header.first(Field::Mode).unwrap_or_default(), grid.texts(header.rows.start).len());
        let is_like = |&row: &usize| grid.rows[row][mode].is_own() && grid.texts(row).len() >= full.max(2);
        let is_weak =
            self.options.header_row.is_none() && Field::of(&header.columns[mode].label) != Some(Field::Mode);
        let has_number =
            grid.rows[header.rows.start].iter().any(is_numeric) && header.columns[mode].is_settled;
        if is_weak && (has_number || (0..header.rows.start).any(|row| is_like(&row))) {
            let shown = header.shown(grid, mode);
            open.general(format!(
                "{shown} may be a failure mode and no header; give the header's row with --header-row"
            ));
        }
    }

    /// A first column with no header and another value in each row holds the ids.
    fn find_ids(&mut self) {
        let names = [Field::Item, Field::Mode].into_iter().filter_map(|it| self.header.first(it)).min();
        let has_rates = self.header.rates().is_some();
        for column in
            self.header.columns[names.unwrap_or(0)..].iter_mut().filter(|it| has_rates && !it.is_settled)
        {
            column.field = column.field.filter(|_| !is_phrase("vague-id", &column.label));
        }
        let is_id = |&at: &usize| {
            let column = &self.header.columns[at];
            let values = || HashSet::<_>::from_iter(self.column(at).map(|cell| &cell.text)).len();
            column.label.is_empty() && column.field.is_none() && values() == self.named.len()
        };
        let id = (0..self.header.first(Field::Mode).unwrap_or_default()).find(is_id);
        if let Some(id) = id.filter(|_| self.header.first(Field::Id).is_none()) {
            self.header.columns[id].field = Some(Field::Id);
        }
    }

    /// Leaves one column to each field that takes one value.
    fn part_rivals(&mut self, open: &mut Open, warnings: &mut Vec<String>) {
        for at in 0..self.header.columns.len() {
            let is_single = |it: &Field| {
                !it.is_text() && !matches!(it, Field::TotalRate | Field::ModeRate | Field::Criticality)
            };
            let Some(field) = self.field(at).filter(is_single) else { continue };
            let Some(first) = self.header.first(field).filter(|&first| first < at) else { continue };
            // A second rate beside a factor is their product, or else the comparison of the two fails.
            let product = match (self.header.first(Field::Quantity), self.header.first(Field::Ratio)) {
                (None, Some(ratio)) if ratio < at => Some(Field::ModeRate),
                (quantity, ratio) => quantity.or(ratio).map(|_| Field::TotalRate),
            };
            if let (Field::Rate, Some(product)) = (field, product) {
                self.header.columns[at].field = Some(product);
                continue;
            }
            let [one, other] = [first, at].map(|it| self.header.shown(self.grid, it));
            let both = format!("{one} and {other} could both be the {}", field.name());
            let option = |at| format!("--column {}={}", field.name(), letters(at));
            // Severities that are only kept as notes bear on no figure.
            let has_class =
                |cell: &Cell| class_of(&cell.text, self.options).or(standard_class(&cell.text)).is_some();
            let is_harmless = match field {
                Field::Severity => !self.column(first).chain(self.column(at)).any(has_class),
                _ => matches!(field, Field::Id | Field::Item | Field::Function),
            };
            if is_harmless {
                warnings.push(format!("{both}; the first is taken, unless you give {}", option(at)));
            } else {
                open.general(format!("{both}; choose with {} or {}", option(first), option(at)));
            }
            self.header.columns[at].field = None;
            self.header.columns[at].is_settled = field.is_figure() || field == Field::Severity;
        }
    }

    /// Beside rates, any column of numbers may be a factor of them, unless its header is known to be none.
    fn check_unknown(&self, open: &mut Open) {
        let has_rates = self.header.rates().is_some();
        let wants_none = self.options.columns.iter().any(|(field, name)| field.is_rate() && name.is_empty());
        for (at, column) in self.header.columns[..self.width].iter().enumerate() {
            let is_whole = || self.column(at).all(|cell| cell.text.parse::<u16>().is_ok());
            let is_text =
                has_rates && matches!(column.field, Some(Field::Cause | Field::Effect)) && !is_whole();
            let is_unknown =
                (column.field.is_none() || is_text) && !column.is_settled && !self.header.is_exact();
            let numbers =
                self.column(at).filter(|cell| is_numeric(cell) || count(&cell.text).is_some()).count();
            if !is_unknown || numbers == 0 || 2 * numbers < self.column(at).count() {
                continue;
            }
            let says = |list| has_word(list, &column.label);
            let is_rate = says("rate-word") || column.label.to_lowercase().contains("failure rate");
            let is_rank = says("rank") && is_whole();
            let is_known = says("aside") || says("source") || is_rank || is_phrase("label", &column.label);
            let is_aside = says("other-figure") || is_known && !says("factor");
            let (shown, letters) = (self.header.shown(self.grid, at), letters(at));
            let advice = format!("or keep it as text with --column note={letters}");
            if has_rates && !is_aside {
                open.general(format!(
                    "{shown} has numbers that may change the rates; name its field, as in --column quantity={letters} or --column ratio={letters}, {advice}"
                ));
            } else if !has_rates
                && !wants_none
                && (is_rate || RateUnit::within(&column.label).is_some() && column.label.contains('/'))
            {
                open.general(format!(
                    "{shown} has numbers, and no column is known to hold the rates; give --column rate={letters} if these are rates and no times, {advice}"
                ));
            }
        }
    }

    /// A column that gives each row's rate a unit must agree with the unit that the rates are read in.
    fn check_unit_columns(&self, open: &mut Open) {
        let Some(rates) = self.header.rates() else { return };
        let is_free = |&at: &usize| {
            matches!(self.field(at), None | Some(Field::Item)) && !self.header.columns[at].is_settled
        };
        for at in (0..self.width).filter(is_free) {
            let unit = |cell: &Cell| {
                RateUnit::after_number(
                    cell.text.strip_prefix('1').filter(|it| it.starts_with('/')).unwrap_or(&cell.text),
                )
            };
            let units = Vec::from_iter(self.column(at).filter_map(unit));
            if units.is_empty() {
                continue;
            }
            let has_unknown =
                self.column(at).any(|cell| unit(cell).is_none() && is_per_something(&cell.text));
            let read_in = self.units[rates].unwrap_or(Unit::Rate(units[0]));
            if has_unknown || units.iter().any(|&it| Unit::Rate(it) != read_in) {
                let (shown, letters) = (self.header.shown(self.grid, at), letters(at));
                open.general(format!("{shown} gives other units than the rates are read in; write each unit after its rate, and give --column note={letters}"));
            }
        }
    }

    /// Whether a row with a single text stands between failure modes, and so speaks only of some.
    fn is_heading(&self, row: usize) -> bool {
        let is_between = self.named.binary_search(&row).is_err_and(|at| 0 < at && at < self.named.len());
        is_between && self.grid.texts(row).len() == 1
    }

    /// A heading may give the rates below it a unit of their own, which no option for the whole column settles.
    fn check_unit_headings(&self, open: &mut Open) {
        let Some(rates) = self.header.rates() else { return };
        for row in (0..self.grid.rows.len()).filter(|&row| self.is_heading(row) && !self.options.skips(row)) {
            let differs = |cell: &Cell| Unit::is_contradicted(self.units[rates], Field::Rate, &cell.text);
            if let Some(at) = self.grid.rows[row].iter().position(|cell| cell.is_own() && differs(cell)) {
                open.cell(row, at, format!(
                    "may give the rates below it a unit of their own; if so, write it after each of them; then give --skip-rows {}",
                    row + 1
                ));
            }
        }
    }

    fn usual_mark(&self) -> Option<char> {
        let cells = (0..self.width)
            .filter(|&at| self.field(at).is_some_and(Field::is_figure))
            .flat_map(|at| self.column(at));
        let texts: Vec<_> = cells.filter(|cell| cell.number.is_none()).map(|cell| &cell.text).collect();
        let proven = HashSet::<_>::from_iter(texts.iter().filter_map(|text| figures::decimal_mark(text)));
        match Vec::from_iter(proven)[..] {
            [only] => Some(only),
            [] if !self.grid.is_continental && texts.iter().all(|text| !text.contains(',')) => Some('.'),
            _ => None,
        }
    }

    /// The unit of a column: that of an option, or else that of its header if nothing contradicts it.
    fn unit(&self, at: usize) -> Option<Unit> {
        let field = self.field(at).filter(|it| it.is_figure())?;
        let label = &self.header.columns[at].label;
        let rates = self.header.rates().filter(|&it| field.is_rate() && it != at);
        match (self.given_unit(at), Unit::of(field, label)) {
            (Some(given), _) => Some(given),
            // It is only compared, so a wrong unit cannot pass.
            (None, stated) if rates.is_some() => stated.or_else(|| self.unit(rates?)),
            (None, Some(Unit::Percent)) => {
                let bare =
                    self.column(at).filter_map(|cell| self.number(cell).ok()).filter(|it| it.1.is_empty());
                let most = bare.map(|it| it.0).fold(0.0, f64::max);
                (most == 0.0 || most > 1.0).then_some(Unit::Percent)
            }
            (None, stated) => stated.filter(|&unit| !self.is_contradicted(at, field, unit)),
        }
    }

    pub fn given_unit(&self, at: usize) -> Option<Unit> {
        let field = match self.field(at)? {
            Field::CostMax => Field::Cost,
            _ if self.header.rates() == Some(at) => Field::Rate,
            field => field,
        };
        self.options.units.iter().rfind(|it| it.0 == field || Some(it.0) == self.field(at)).map(|it| it.1)
    }

    /// Whether a title, a footnote or the cell above gives a column a scale that its header does not have.
    fn is_contradicted(&self, at: usize, field: Field, unit: Unit) -> bool {
        let above = self.header.rows.start.checked_sub(1).map(|row| &self.grid.rows[row][at]);
        let above = above.filter(|it| at > 0 && it.is_own()).map(|it| format!("values {}", it.text));
        let outside = (0..self.grid.rows.len())
            .filter(|&row| !(self.header.rows.contains(&row) || field.is_rate() && self.is_heading(row)));
        let lines = outside.map(|row| (row, self.grid.texts(row))).filter(|(row, texts)| {
            *row < self.header.rows.start || texts.len() == 1 && self.named.binary_search(row).is_err()
        });
        lines
            .flat_map(|(_, texts)| texts)
            .chain(above.as_deref())
            .any(|text| Unit::is_contradicted(Some(unit), field, text))
    }

    /// The number in a cell, and the unit that the cell itself has.
    pub fn number(&self, cell: &Cell) -> Result<(f64, String), String> {
        let (value, rest) = figures::number(cell, self.decimal_mark)?;
        match cell.number {
            Some(stored) => {
                figures::formatted(cell, stored).map_err(|shown| format!("is shown as {shown:?}"))
            }
            None => Ok((value, rest.into())),
        }
    }

    /// The figure in a cell of the column `at`, in the unit of a spec; or the problem, and what settles it.
    pub fn figure(&self, at: usize, cell: &Cell) -> Result<f64, String> {
        let field = self.field(at).unwrap_or(Field::Note);
        let as_text = format!("keep the column as text with --column note={}", letters(at));
        let option = match field {
            _ if self.header.rates() == Some(at) => "--rate-unit hour, million-hours, fit or year, or --unit rate=N, where 1 in the sheet is N per hour".into(),
            Field::Mission => "--unit mission=h, or min, s, days or years".into(),
            Field::Ratio | Field::Loss => format!("--unit {0}=percent or --unit {0}=fraction", field.name()),
            Field::Cost | Field::CostMax => "--unit cost=N, where 1 in the sheet is N dollars".into(),
            _ => format!("--unit {}=N, where 1 in the sheet means N", field.name()),
        };
        if cell.is_uncalculated() {
            return Err(format!(
                "is a formula that may never have been calculated; recalculate the workbook in a spreadsheet and save it, write 0 if it is 0, or {as_text}"
            ));
        }
        if let Some(count) = count(&cell.text).filter(|_| field == Field::Quantity) {
            return Ok(count.into());
        }
        let read = self.number(cell).and_then(|(value, rest)| match rest.as_str() {
            "" | "$" | "USD" if rest.is_empty() || matches!(field, Field::Cost | Field::CostMax) => {
                Ok((value, None))
            }
            _ => match Unit::after_number(field, &rest) {
                Some(unit) => Ok((value, Some(unit))),
                None => Err(format!("has the unit {rest:?}, which is not known")),
            },
        });
        let (value, own) = match (read, cell.number.filter(|it| *it >= 0.0)) {
            (Ok(read), _) => read,
            (Err(_), Some(stored)) if self.given_unit(at).is_some() => (stored, None),
            (Err(_), Some(_)) => {
                return Err(format!(
                    "has a format that shows another figure; give the unit of the stored number with {option}"
                ));
            }
            (Err(problem), None) if problem.contains("--") => return Err(problem),
            (Err(problem), None) => return Err(format!("{problem}; mend it, or {as_text}")),
        };
        let unit = own.or(self.units[at]).ok_or_else(|| match field {
            _ if field.is_rate() => format!("is a rate in no known unit; give {option}"),
            Field::Mission => format!("is a time in no known unit; give {option}"),
            Field::Ratio | Field::Loss => format!("could be a fraction or a percentage; give {option}"),
            _ => format!("is in no known unit; give {option}"),
        })?;
        let figure = unit.apply(value);
        match field {
            _ if !figure.is_finite() => Err(format!("is too large; mend it, or {as_text}")),
            Field::Ratio | Field::Loss if figure > 1.0 && unit == Unit::Percent => {
                Err(format!("is more than 100%; mend it, or {as_text}"))
            }
            Field::Ratio | Field::Loss if figure > 1.0 => {
                Err(format!("is more than 1; give --unit {}=percent, or {as_text}", field.name()))
            }
            Field::Mission if !(1.0..1e17).contains(&(figure * 3.6e6).round()) => {
                Err(format!("cannot be a mission time; mend it, or {as_text}"))
            }
            Field::Quantity if figure.fract() != 0.0 || figure > 1e12 => {
                Err(format!("is no number of parts; mend it, or {as_text}"))
            }
            _ => Ok(figure),
        }
    }

    /// Numerals are the standard's classes under the standard's own headers, if no cell is off its scale.
    fn has_standard_classes(&self) -> bool {
        let Some(at) = self.header.first(Field::Severity) else { return false };
        let names_class = |text: &str| has_word("class", text);
        let says_so = names_class(&self.header.columns[at].label)
            || self.header.first(Field::Loss).and(self.header.first(Field::Ratio)).is_some()
            || self.column(at).all(|cell| names_class(&cell.text));
        says_so && self.column(at).all(|cell| standard_class(&cell.text).is_some() || rows::is_ditto(cell))
    }

    pub fn class(&self, text: &str) -> Option<&'static str> {
        class_of(text, self.options).or_else(|| standard_class(text).filter(|_| self.is_standard))
    }
}
