//! An FMEA or FMECA worksheet, as engineers keep it, read as a failure table.
//!
//! `grid` and `workbook` read the cells, `header` finds what the columns mean and `rows` reads the failure modes.

mod fields;
mod figures;
mod grid;
mod header;
mod rows;
mod units;
mod workbook;

use faultweave_diagnostics::wording::counted;
use faultweave_syntax::literal::spell_duration;
pub use fields::Field;
pub use figures::severity;
use grid::Grid;
use header::Header;
use indexmap::IndexMap;
use rows::{Contents, Mode};
pub use units::RateUnit;

use crate::text::decode;
use crate::weave::{self, Names};
use crate::{Error, Imported};

/// How many words of its item and of its mode make the name of a fault.
const NAME_WORDS: usize = 4;

/// What the worksheet itself does not say.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The sheet to read, by name.
    pub sheet: Option<String>,
    /// Columns by their header or letters. An empty one means that the sheet lacks the field.
    pub columns: Vec<(Field, String)>,
    /// The unit of the rates that have none of their own.
    pub rate_unit: Option<RateUnit>,
    /// Values of the sheet's scale of severity, each with its class.
    pub severities: Vec<(String, &'static str)>,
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
    convert(&[best?], &Options { sheet: None, ..options.clone() })
}

/// Converts the one sheet of a workbook that has failure modes.
pub fn from_xlsx(bytes: &[u8], options: &Options) -> Result<Imported, Error> {
    convert(&workbook::read(bytes)?, options)
}

fn fullest_row(grid: &Grid) -> Option<usize> {
    (0..grid.rows.len()).rev().max_by_key(|&row| grid.texts(row).len())
}

fn names<'a>(grids: impl IntoIterator<Item = &'a Grid>) -> String {
    Vec::from_iter(grids.into_iter().filter_map(|grid| Some(format!("{:?}", grid.name.as_ref()?)))).join(", ")
}

fn convert(grids: &[Grid], options: &Options) -> Result<Imported, Error> {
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
    found.retain(|(grid, header)| rows::mode_rows(grid, header).next().is_some());
    if found.len() > 1 {
        return Err(Error(format!(
            "several sheets have failure modes; choose one of {} with --sheet",
            names(found.iter().map(|it| it.0))
        )));
    }
    let Some((grid, mut header)) = found.pop() else {
        let fullest = asked
            .iter()
            .max_by_key(|grid| grid.rows.len())
            .and_then(|&grid| Some((grid, fullest_row(grid)?)));
        return Err(Error(match fullest.filter(|_| !has_header) {
            None => "it has no failure modes".into(),
            Some((grid, row)) => format!(
                "no column is known to hold the failure modes; name it with --column mode=HEADER (the row of {} has {:?})",
                grid.place(row, 0),
                grid.texts(row)
            ),
        }));
    };
    let mut warnings = Vec::new();
    header.settle(grid, options, &mut warnings)?;
    let others = names(grids.iter().filter(|other| other.name != grid.name && !other.rows.is_empty()));
    if !others.is_empty() {
        warnings.push(format!("only the sheet {} is read, not {others}", names([grid])));
    }
    let unknown = header
        .columns
        .iter()
        .filter(|it| matches!(it.field, None | Some(Field::Function)) && !it.label.is_empty());
    let unknown: Vec<_> = unknown.map(|column| format!("{:?}", column.label)).collect();
    if !unknown.is_empty() {
        warnings
            .push(format!("these columns have no field, and are kept in the notes: {}", unknown.join(", ")));
    }
    let contents = rows::read(grid, header, options)?;
    let text = weave::formatted(&spec(&contents, &mut warnings))?;
    warnings.extend(contents.warnings);
    Ok(Imported { text, summary: counted(contents.modes.len(), "failure mode"), warnings })
}

fn spec(contents: &Contents, warnings: &mut Vec<String>) -> String {
    let mut names = Names::default();
    let mut seen = std::collections::HashSet::new();
    let mut ids = Vec::new();
    for (number, mode) in (1..).zip(&contents.modes) {
        let id = mode.text(Field::Id).unwrap_or(format!("F{number}"));
        let id = if id.starts_with(|it: char| it.is_ascii_digit())
            && id.parse::<u64>().is_ok()
            && mode.text(Field::Fault).is_none()
        {
            format!("F{id}")
        } else {
            id
        };
        ids.push(names.fresh(&id));
        if !seen.insert(id.clone()) {
            warnings.push(format!("the id {id:?} comes again, and is called {} there", ids[ids.len() - 1]));
        }
    }
    let (mut faults, mut declarations) = (IndexMap::new(), String::new());
    let mut tables = IndexMap::<_, String>::new();
    for (id, mode) in ids.iter().zip(&contents.modes) {
        let title = weave::string(&mode.text(Field::Mode).unwrap_or_default());
        let stated = mode.text(Field::Fault);
        let fault = faults.entry(stated.clone().ok_or(id)).or_insert_with(|| {
            let name = names.fresh(&stated.unwrap_or_else(|| fault_name(mode)));
            declarations += &format!("fault {name} {title} permanent\n");
            name
        });
        let mission = mode.figures.get(&Field::Mission).map(|hours| (hours * 3.6e6).round() as i64);
        *tables.entry((mode.text(Field::Table), mission)).or_default() +=
            &format!("failure {id} {title} {{\nfault: {fault}\n{}}}\n", fields(mode));
    }
    let mut text: String = contents.remarks.iter().map(|remark| weave::comment(remark)).collect();
    text += &format!("\n{declarations}");
    for ((name, mission), rows) in tables {
        let mission = mission.map_or(String::new(), |ms| format!("mission {}", spell_duration(ms)));
        text += &format!(
            "\nfailures {} {mission} {{\n{rows}}}\n",
            names.fresh(name.as_deref().unwrap_or("Worksheet"))
        );
    }
    text
}

fn fault_name(mode: &Mode) -> String {
    let texts = [Field::Item, Field::Mode].map(|field| mode.text(field).unwrap_or_default().to_lowercase());
    let words = texts.iter().flat_map(|text| {
        text.split(|it: char| !it.is_alphanumeric()).filter(|it| !it.is_empty()).take(NAME_WORDS)
    });
    Vec::from_iter(words).join("_")
}

fn fields(mode: &Mode) -> String {
    let figure = |field| mode.figures.get(&field).map(|&value| weave::real(value));
    let text = |field| mode.text(field).map(|text| weave::string(&text));
    let fields = [
        ("item", text(Field::Item)),
        ("cause", text(Field::Cause)),
        ("effect", text(Field::Effect)),
        ("severity", mode.severity.map(String::from)),
        ("rate", figure(Field::Rate).map(|rate| format!("{rate}/h"))),
        ("ratio", figure(Field::Ratio)),
        ("loss", figure(Field::Loss)),
        (
            "cost",
            figure(Field::Cost)
                .map(|least| figure(Field::CostMax).map_or(least.clone(), |most| format!("{least}..{most}"))),
        ),
        ("note", text(Field::Note)),
    ];
    fields.into_iter().filter_map(|(name, value)| Some(format!("{name}: {}\n", value?))).collect()
}
