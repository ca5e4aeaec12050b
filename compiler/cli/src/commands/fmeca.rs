//! `faultweave fmeca`: the worksheet of the failure tables.

use anyhow::ensure;
use clap::ValueEnum;
use faultweave_formats::table;
use faultweave_model::ir::{FailureId, IndexVec, Model};
use faultweave_model::suite::Status as GoalStatus;
use faultweave_safety::fmeca::{Assumptions, Consequences, Figures, Return, Standard, Tally};
use faultweave_search::Limits;
use faultweave_testgen::Options;
use faultweave_testgen::failures::{Criterion, Loom};

use super::examples;
use crate::Status;
use crate::json::fmeca::Fmeca;
use crate::output::{self, Destination};
use crate::render::fmeca::{Row, Worksheet};
use crate::search::SearchArgs;
use crate::spec::Spec;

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
    #[arg(long, value_name = "H", default_value = "1", value_parser = amount)]
    test_hours: f64,

    /// The dollars that an hour costs
    #[arg(long, value_name = "R", default_value = "100", value_parser = amount)]
    hourly_rate: f64,

    /// The criterion whose tests are listed with each failure
    #[arg(long, value_name = "C1|C2|C3|C4", default_value = "C3")]
    criterion: Criterion,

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
    let Some(model) = args.spec.load()? else { return Ok(Status::Finding) };
    let sheet = args.search.run(|search| analyse(&model, &args, &search.limits))?;
    sheet.warnings().iter().for_each(output::warning);
    match format {
        Format::Text => output.text(&sheet.to_string())?,
        Format::Json => output.json(&Fmeca::new(&sheet))?,
        Format::Csv => output.bytes(&table::csv(&sheet.failures())?)?,
        Format::Xlsx => output.bytes(&table::xlsx(&sheet.tables())?)?,
    }
    Ok(Status::of(false, sheet.undecided > 0 || sheet.consequences.is_cut_short))
}

fn analyse<'m>(model: &'m Model, args: &Args, limits: &Limits) -> Worksheet<'m> {
    let Args { standard, test_hours, hourly_rate, criterion, .. } = *args;
    let assumptions = Assumptions { standard, test_hours, hourly_rate };
    let figures: IndexVec<FailureId, _> =
        model.failures.iter().map(|it| Figures::of(model, it, standard)).collect();
    let mut loom = Loom::new(
        model,
        &Options { criteria: vec![faultweave_testgen::Criterion::Failures], ..Options::default() },
        limits,
    );
    let selections = Criterion::ALL.map(|criterion| loom.select(criterion));
    let tallies = selections.each_ref().map(|selection| {
        let mut pairs: IndexVec<FailureId, _> = model.failures.iter().map(|_| 0).collect();
        selection.chosen.iter().for_each(|choice| pairs[choice.pair.0] += 1);
        Tally { pairs, tests: selection.chosen.iter().map(|choice| choice.tests.len()).sum() }
    });
    let row = |(id, &figures)| Row { figures, shows: loom.shows(id), tests: Vec::new(), entries: Vec::new() };
    let mut rows: IndexVec<FailureId, _> = figures.iter_enumerated().map(row).collect();
    selections[criterion as usize]
        .chosen
        .iter()
        .for_each(|choice| rows[choice.pair.0].tests.extend(choice.tests.iter().cloned()));
    loom.entries().iter().for_each(|entry| rows[entry.failure].entries.push(entry.clone()));
    let returns =
        tallies.iter().map(|tally| (tally.clone(), Return::of(tally, &tallies[0], &figures, &assumptions)));
    Worksheet {
        model,
        assumptions,
        criterion,
        rows,
        criteria: Criterion::ALL
            .into_iter()
            .zip(returns)
            .map(|(name, (tally, gain))| (name, tally, gain))
            .collect(),
        undecided: selections[0].goals.iter().filter(|goal| goal.status == GoalStatus::Unknown).count(),
        consequences: Consequences::of(model, args.search.max_faults, limits),
    }
}
