//! `faultweave mutate`: how many small mistakes a suite catches.

use faultweave::Status;
use faultweave::tests::{Options, Shard};

use crate::arguments::{Source, Spec, examples};
use crate::output::Destination;

/// The arguments of `mutate`.
#[derive(Debug, clap::Args)]
#[command(after_help = examples(&["mutate fan.weave", "mutate fan.weave --suite suite.json --all"]))]
pub struct Args {
    #[command(flatten)]
    spec: Spec,

    /// List the killed and the equivalent mutants too
    #[arg(long)]
    all: bool,

    /// Try only share I of N of the mutants; `merge` joins the reports
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,

    #[command(flatten)]
    destination: Destination,

    #[command(flatten)]
    source: Source,
}

/// Measures a suite against the mutants of the spec.
pub fn run(args: Args) -> anyhow::Result<Status> {
    args.destination.check()?;
    let spec = args.spec.load_within(args.source.limits())?;
    let mutants = spec.mutate(&Options { shard: args.shard, ..args.source.options() })?;
    if args.all {
        args.destination.write_either(mutants.in_full(), &mutants)?;
    } else {
        args.destination.write(&mutants)?;
    }
    args.destination.output.sum_up(format_args!("{:#}\n", mutants.score));
    Ok(mutants.status())
}
