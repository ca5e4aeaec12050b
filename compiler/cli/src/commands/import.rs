//! `faultweave import`: another tool's file as a spec.

use std::path::PathBuf;

use anyhow::{Context, bail, ensure};
use faultweave_formats::trees::to_spec;
use faultweave_formats::worksheet::{self, Field, RateUnit};
use faultweave_formats::{graphwalker, mealy};
use faultweave_safety::trees::DEFAULT_MISSION;

use super::examples;
use crate::output::{self, Output};
use crate::{Status, files, trees};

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
    #[arg(long, value_name = "DURATION", value_parser = trees::hours)]
    mission: Option<f64>,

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

    /// The unit of the failure rates: hour, million-hours, fit or year
    #[arg(long, value_name = "UNIT", value_parser = rate_unit)]
    rate_unit: Option<RateUnit>,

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

fn severity(text: &str) -> Result<(String, &'static str), &'static str> {
    let (value, class) = text.split_once('=').ok_or("expected VALUE=CLASS")?;
    let class =
        worksheet::severity(class).ok_or("a class is catastrophic, critical, marginal or negligible")?;
    Ok((value.trim().into(), class))
}

impl WorksheetArgs {
    fn options(self) -> worksheet::Options {
        let WorksheetArgs { sheet, column, rate_unit, severity } = self;
        worksheet::Options { sheet, columns: column, rate_unit, severities: severity }
    }
}

/// Converts the file, and writes the spec.
pub fn run(args: Args) -> anyhow::Result<Status> {
    let path = args.file.display();
    let read = |file: &PathBuf| files::read_foreign(file).with_context(|| files::cannot_read(file));
    let (bytes, ending) = (read(&args.file)?, files::ending(&args.file));
    ensure!(
        args.more.is_empty() || ending == "json" || ending == "xml",
        "only GraphWalker or Open-PSA files can be imported together"
    );
    let imported = match ending.as_str() {
        "csv" | "tsv" => worksheet::from_csv(&bytes, &args.worksheet.options()),
        "xlsx" | "xlsm" => worksheet::from_xlsx(&bytes, &args.worksheet.options()),
        "dot" | "gv" => mealy::from_dot(&bytes),
        "json" => {
            let mut files = vec![(path.to_string(), bytes)];
            for file in &args.more {
                files.push((file.display().to_string(), read(file)?));
            }
            graphwalker::from_json(&files)
        }
        "xml" | "dft" => {
            let mission = args.mission.unwrap_or(DEFAULT_MISSION);
            // A mistake in these names its own file, which may be an included one.
            let trees = trees::read(&[std::slice::from_ref(&args.file), &args.more[..]].concat(), mission)??;
            to_spec(&trees, mission)
        }
        _ => {
            bail!("cannot tell what {path} is from its ending; `faultweave import --help` lists the endings")
        }
    };
    let imported = imported.with_context(|| format!("cannot import {path}"))?;
    imported.warnings.iter().for_each(output::warning);
    args.output.bytes(imported.text.as_bytes())?;
    output::stderr(format_args!("imported {}\n", imported.summary));
    Ok(Status::Ok)
}
