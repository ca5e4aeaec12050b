//! `faultweave fmeca`: the worksheet of the failure tables.

use anyhow::ensure;
use clap::ValueEnum;
use faultweave::Status;
use faultweave::fmeca::{Options, Standard};
use faultweave::tests::FailureCriterion;

use crate::arguments::{SearchArgs, Spec, examples};
use crate::output::Destination;

/// The arguments of `fmeca`.
#[derive(Debug, clap::Args)]
#[command(after_help = examples(&[
    "fmeca fan.weave",
    "fmeca fan.weave --standard 882E -o worksheet.xlsx",
]))]
pub struct Args {
    #[command(flatten)]
    spec: Spec,

    /// The edition of MIL-STD-882 that gives each severity its band of loss
    #[arg(long, value_name = "882D|882E", default_value = "882D", value_parser = standard)]
    standard: Standard,

    /// The hours that it takes to weave, set up and run one test
    #[arg(long, value_name = "H", default_value_t = Options::default().test_hours, value_parser = amount)]
    test_hours: f64,

    /// The dollars that an hour costs
    #[arg(long, value_name = "R", default_value_t = Options::default().hourly_rate, value_parser = amount)]
    hourly_rate: f64,

    /// The criterion whose tests are listed with each failure
    #[arg(long, value_name = "C1|C2|C3|C4", default_value = "C3")]
    criterion: FailureCriterion,

    #[command(flatten)]
    destination: Destination<Format>,

    #[command(flatten)]
    search: SearchArgs,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Format {
    /// For people
    Text,
    /// One JSON object, for programs
    Json,
    /// The rows of the failures
    Csv,
    /// A workbook with every table
    Xlsx,
}

fn standard(text: &str) -> Result<Standard, &'static str> {
    match text.to_uppercase().as_str() {
        "882D" => Ok(Standard::D),
        "882E" => Ok(Standard::E),
        _ => Err("expected 882D or 882E"),
    }
}

fn amount(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|it| (0.0..1e15).contains(it)).ok_or("expected a number of zero or more")
}

/// Works out the worksheet and writes it.
pub fn run(args: Args) -> anyhow::Result<Status> {
    let (format, output) = (args.destination.format()?, &args.destination.output);
    ensure!(format != Format::Xlsx || output.path.is_some(), "a workbook needs a file: give -o PATH.xlsx");
    let Args { standard, test_hours, hourly_rate, criterion, .. } = args;
    let options =
        Options { standard, test_hours, hourly_rate, criterion, max_faults: args.search.max_faults };
    let fmeca = args.spec.load_within(&args.search)?.fmeca(&options)?;
    match format {
        Format::Text => output.text(&format!("{fmeca:#}"))?,
        Format::Json => output.json(&fmeca)?,
        Format::Csv => output.bytes(fmeca.csv()?.as_bytes())?,
        Format::Xlsx => output.bytes(&fmeca.xlsx()?)?,
    }
    Ok(fmeca.status())
}
