//! `faultweave report`: all the evidence about a spec in one page.

use std::path::PathBuf;

use faultweave::Status;
use faultweave::report::Options;

use crate::arguments::{Mission, Source, Spec, examples};
use crate::output::{self, Destination};

/// The arguments of `report`.
#[derive(Debug, clap::Args)]
#[command(after_help = examples(&[
    "report fan.weave -o report.html",
    "report fan.weave --suite suite.json --results results.json -o traceability.csv",
]))]
pub struct Args {
    #[command(flatten)]
    spec: Spec,

    /// What `run --format json` wrote for the same suite
    #[arg(long, value_name = "RESULTS.json")]
    results: Option<PathBuf>,

    #[command(flatten)]
    mission: Mission,

    #[command(flatten)]
    destination: Destination<Format>,

    #[command(flatten)]
    source: Source,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// Everything, in one page that needs no network
    Html,
    /// The traceability alone
    Csv,
}

/// Gathers the evidence and writes it.
pub fn run(args: Args) -> anyhow::Result<Status> {
    let (format, limits) = (args.destination.format()?, args.source.limits());
    let spec = args.spec.load_within(limits)?;
    let read = |path: &PathBuf| anyhow::Ok((path.display().to_string(), spec.context.read_results(path)?));
    let results = args.results.as_ref().map(read).transpose()?;
    // The suite leaves half of the time for the rest.
    let mut hurried = spec.clone();
    hurried.context.max_time = limits.max_time.map(|whole| whole / 2);
    let tests = args.source.obtain(&hurried)?;
    let report = spec
        .report(&tests, &Options { results, mission: args.mission.hours, max_faults: limits.max_faults })?;
    let text = match format {
        Format::Html => report.html()?,
        Format::Csv => report.traceability()?,
    };
    args.destination.output.bytes(text.as_bytes())?;
    output::stderr(format_args!("findings: {}\n", report.summary));
    Ok(report.status())
}
