//! `faultweave verify`: verdicts on the model.

use faultweave::verify::Options;
use faultweave::{Error, Status};

use crate::arguments::{SearchArgs, Spec, examples};
use crate::output::Destination;

/// The arguments of `verify`.
#[derive(Debug, clap::Args)]
#[command(after_help = examples(&[
    "verify fan.weave",
    "verify fan.weave --set RUN_ON=45s --liveness -o verdicts.json",
]))]
pub struct Args {
    #[command(flatten)]
    spec: Spec,

    /// Also check that no machine gets stuck, and that the system can always get back to its start
    #[arg(long)]
    liveness: bool,

    /// Also list the events that can reach a machine in a state in which the spec says nothing of them
    #[arg(long)]
    unspecified: bool,

    /// Stop at the first violation, and leave the open checks unknown
    #[arg(long)]
    fail_fast: bool,

    #[command(flatten)]
    destination: Destination<Format>,

    #[command(flatten)]
    search: SearchArgs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// For people
    Text,
    /// One JSON object, for programs
    Json,
    /// A SARIF log of the checks that do not hold
    Sarif,
    /// The same as annotations for GitHub Actions
    Github,
}

/// Checks the model and writes the verdicts.
pub fn run(args: Args) -> anyhow::Result<Status> {
    let (format, output) = (args.destination.format()?, &args.destination.output);
    let spec = args.spec.load_within(&args.search);
    // Whatever reads the findings must not take a spec that was never verified for a clean one.
    match (&spec, format) {
        (Err(Error::Rejected(errors)), Format::Sarif) => output.bytes(errors.sarif().as_bytes())?,
        (Err(Error::Rejected(errors)), Format::Github) => output.bytes(errors.github().as_bytes())?,
        _ => {}
    }
    let Args { liveness, unspecified, fail_fast, .. } = args;
    let max_faults = args.search.max_faults;
    let verdicts = spec?.verify(&Options { liveness, unspecified, fail_fast, max_faults, budget: None })?;
    match format {
        Format::Text => output.text(&format!("{verdicts:#}"))?,
        Format::Json => output.json(&verdicts)?,
        Format::Sarif => output.bytes(verdicts.sarif().as_bytes())?,
        Format::Github => output.bytes(verdicts.github().as_bytes())?,
    }
    output.sum_up(verdicts.tally());
    Ok(verdicts.status())
}
