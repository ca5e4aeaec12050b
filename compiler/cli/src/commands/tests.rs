//! `faultweave tests`: a suite from a spec.

use std::path::PathBuf;

use faultweave::Status;
use faultweave::tests::{Options, Shard};

use crate::arguments::{Generation, Spec, examples};
use crate::output::Destination;

/// The arguments of `tests`.
#[derive(Debug, clap::Args)]
#[command(after_help = examples(&[
    "tests fan.weave --cover transitions,hazards",
    "tests fan.weave -o suite.json",
    "tests fan.weave --keep suite.json -o suite.json",
]))]
pub struct Args {
    #[command(flatten)]
    spec: Spec,

    /// Keep each test of this suite that is still valid, and add only what is missing
    #[arg(long, value_name = "OLD.json", conflicts_with = "shard")]
    keep: Option<PathBuf>,

    /// Cover only share I of N of the goals; `merge` joins the suites
    #[arg(long, value_name = "I/N", conflicts_with = "max_steps")]
    shard: Option<Shard>,

    #[command(flatten)]
    destination: Destination,

    #[command(flatten)]
    generation: Generation,
}

/// Generates a suite and writes it.
pub fn run(args: Args) -> anyhow::Result<Status> {
    args.destination.check()?;
    let spec = args.spec.load_within(&args.generation.search)?;
    let tests = spec.tests(&Options { shard: args.shard, keep: args.keep, ..args.generation.options() })?;
    args.destination.write(&tests)?;
    args.destination.output.sum_up(tests.coverage());
    Ok(tests.status())
}
