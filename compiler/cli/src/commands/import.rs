//! `faultweave import`: another tool's file as a spec.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::{Context, bail, ensure};
use faultweave::Status;
use faultweave::internal::{cannot_read, ending};
use faultweave_formats::trees::to_spec;
use faultweave_formats::worksheet::{self, Field, RateUnit, Sharing, Unit};
use faultweave_formats::{graphwalker, mealy};
use faultweave_safety::trees::Mission;

use crate::arguments::{examples, hours};
use crate::listener;
use crate::output::{self, Output};

/// The arguments of `import`.
#[derive(Debug, clap::Args)]
#[command(after_help = examples(&[
    "import worksheet.xlsx -o failures.weave",
    "import trees.xml -o trees.weave",
]))]
pub struct Args {
    /// The file, whose ending says what it is: a worksheet (.csv, .tsv, .xlsx), a Mealy machine (.dot, .gv),
    /// GraphWalker models (.json), or fault trees from Open-PSA (.xml) or Galileo (.dft)
    #[arg(value_name = "FILE")]
    file: PathBuf,

    /// Further GraphWalker or Open-PSA files of the same system
    #[arg(value_name = "MORE")]
    more: Vec<PathBuf>,

    /// The time at which to evaluate an Open-PSA law that a spec cannot state [default: 8760h]
    #[arg(long, value_name = "DURATION", value_parser = hours)]
    mission: Option<f64>,

    /// The vertex or edge of a GraphWalker model at which tests begin, by its name or id, or the initial state of a Mealy machine
    #[arg(long, value_name = "NAME")]
    start: Option<String>,

    #[command(flatten)]
    output: Output,

    #[command(flatten)]
    worksheet: WorksheetArgs,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Worksheets")]
struct WorksheetArgs {
    /// The sheet to read [default: the only one with failure modes]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,

    /// Read a field from the column with this header or these letters; `FIELD=` reads it from none
    #[arg(long, value_name = "FIELD=HEADER", value_parser = column)]
    column: Vec<(Field, String)>,

    /// The row in which the header begins [default: the one with the most known words]
    #[arg(long, value_name = "ROW", value_parser = row)]
    header_row: Option<usize>,

    /// Take these rows as failure modes, though they are hidden, struck out or look like totals, as in 3,7-9
    #[arg(long, value_name = "ROWS", value_delimiter = ',', value_parser = rows)]
    keep_rows: Vec<RangeInclusive<usize>>,

    /// Leave these rows out
    #[arg(long, value_name = "ROWS", value_delimiter = ',', value_parser = rows)]
    skip_rows: Vec<RangeInclusive<usize>>,

    /// The unit of the failure rates: hour, million-hours, fit or year
    #[arg(long, value_name = "UNIT", value_parser = rate_unit)]
    rate_unit: Option<RateUnit>,

    /// The unit of another field, or a factor, as in mission=h, ratio=percent or cost=1000
    #[arg(long, value_name = "FIELD=UNIT", value_parser = unit)]
    unit: Vec<(Field, Unit)>,

    /// The decimal mark of a number such as 1,234: comma or point
    #[arg(long, value_name = "MARK", value_parser = decimal_mark)]
    decimal_mark: Option<char>,

    /// Who has a rate that stands beside several modes with no shares: each, even or first
    #[arg(long, value_name = "HOW", value_parser = sharing)]
    shared_rate: Option<Sharing>,

    /// Accept items whose modes have less than 100% of the rate between them
    #[arg(long)]
    partial_shares: bool,

    /// Give values of the sheet's own scale a class, as in 5=catastrophic,4=critical
    #[arg(long, value_name = "VALUE=CLASS", value_delimiter = ',', value_parser = severity)]
    severity: Vec<(String, &'static str)>,
}

fn column(text: &str) -> Result<(Field, String), String> {
    let (field, header) = text.split_once('=').ok_or("expected FIELD=HEADER")?;
    Ok((Field::named(field)?, header.trim().into()))
}

fn rate_unit(text: &str) -> Result<RateUnit, &'static str> {
    RateUnit::within(text).ok_or("expected hour, million-hours, fit or year")
}

fn unit(text: &str) -> Result<(Field, Unit), String> {
    let (field, unit) = text.split_once('=').ok_or("expected FIELD=UNIT")?;
    let field = Field::named(field)?;
    let found = Unit::given(field, unit.trim()).filter(|_| field.is_figure());
    Ok((field, found.ok_or_else(|| format!("`{unit}` is no unit of the {}", field.name()))?))
}

fn row(text: &str) -> Result<usize, &'static str> {
    text.trim().parse::<usize>().ok().and_then(|it| it.checked_sub(1)).ok_or("rows are numbered from 1")
}

fn rows(text: &str) -> Result<RangeInclusive<usize>, &'static str> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    Some(row(first)?..=row(last)?).filter(|it| !it.is_empty()).ok_or("the first row comes before the last")
}

fn decimal_mark(text: &str) -> Result<char, &'static str> {
    match text {
        "comma" | "," => Ok(','),
        "point" | "." => Ok('.'),
        _ => Err("expected comma or point"),
    }
}

fn sharing(text: &str) -> Result<Sharing, &'static str> {
    match text {
        "each" => Ok(Sharing::Each),
        "even" => Ok(Sharing::Even),
        "first" => Ok(Sharing::First),
        _ => Err("expected each, even or first"),
    }
}

fn severity(text: &str) -> Result<(String, &'static str), &'static str> {
    let (value, class) = text.split_once('=').ok_or("expected VALUE=CLASS")?;
    let class =
        worksheet::severity(class).ok_or("a class is catastrophic, critical, marginal or negligible")?;
    Ok((value.trim().into(), class))
}

impl WorksheetArgs {
    fn options(self) -> worksheet::Options {
        let rates = self.rate_unit.map(|unit| (Field::Rate, Unit::Rate(unit)));
        worksheet::Options {
            sheet: self.sheet,
            columns: self.column,
            header_row: self.header_row,
            kept_rows: self.keep_rows,
            skipped_rows: self.skip_rows,
            units: rates.into_iter().chain(self.unit).collect(),
            decimal_mark: self.decimal_mark,
            sharing: self.shared_rate,
            partial_shares: self.partial_shares,
            severities: self.severity,
        }
    }
}

/// Converts the file, and writes the spec.
pub fn run(args: Args) -> anyhow::Result<Status> {
    let (path, context) = (args.file.display(), listener::context());
    let read = |file: &PathBuf| context.read_foreign(file).map_err(|it| cannot_read(file, it));
    let (bytes, ending) = (read(&args.file)?, ending(&args.file));
    ensure!(
        args.more.is_empty() || ending == "json" || ending == "xml",
        "only GraphWalker or Open-PSA files can be imported together"
    );
    let mut status = Status::Ok;
    let imported = match ending.as_str() {
        "csv" | "tsv" => worksheet::from_csv(&bytes, &args.worksheet.options()),
        "xlsx" | "xlsm" => worksheet::from_xlsx(&bytes, &args.worksheet.options()),
        "dot" | "gv" => mealy::from_dot(&bytes, args.start.as_deref()),
        "json" => {
            let mut files = vec![(path.to_string(), bytes)];
            for file in &args.more {
                files.push((file.display().to_string(), read(file)?));
            }
            graphwalker::from_json(&files, args.start.as_deref())
        }
        "xml" | "dft" => {
            let mission = Mission::of(None, args.mission).hours;
            // A mistake in these names its own file, which may be an included one.
            let trees = context
                .read_trees(&[std::slice::from_ref(&args.file), &args.more[..]].concat(), mission)??;
            for (_, reason) in &trees.refused {
                output::error(reason);
                status = Status::Finding;
            }
            to_spec(&trees, mission)
        }
        "xls" | "xlsb" | "ods" => {
            bail!("cannot import {path}: save it as .xlsx, which keeps its formats and hidden rows")
        }
        _ => {
            bail!("cannot tell what {path} is from its ending; `faultweave import --help` lists the endings")
        }
    };
    let imported = imported.with_context(|| format!("cannot import {path}"))?;
    imported.warnings.iter().for_each(output::warning);
    args.output.bytes(imported.text.as_bytes())?;
    output::stderr(format_args!("imported {}\n", imported.summary));
    Ok(status)
}
