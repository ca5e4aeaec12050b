//! `faultweave causes`: the minimal sets of faults that bring each hazard about.

use faultweave::Status;
use faultweave::causes::Options;

use crate::arguments::{Mission, SearchArgs, Spec, examples, ids};
use crate::output::Destination;

/// The arguments of `causes`.
#[derive(Debug, clap::Args)]
#[command(after_help = examples(&[
    "causes fan.weave",
    "causes fan.weave --hazard RunsOn --max-faults 2 -o causes.json",
]))]
pub struct Args {
    #[command(flatten)]
    spec: Spec,

    /// Only this hazard or tree; may be repeated
    #[arg(long, value_name = "NAME")]
    hazard: Vec<String>,

    /// Faults that the system already has, with commas between; the causes are then the further faults
    #[arg(long, value_name = "FAULTS")]
    given: Vec<String>,

    /// Show the run of each cause, however many there are
    #[arg(long)]
    runs: bool,

    /// Write the fault tree that the causes imply, as a spec
    #[arg(long, conflicts_with_all = ["runs", "format"])]
    tree: bool,

    #[command(flatten)]
    mission: Mission,

    #[command(flatten)]
    destination: Destination,

    #[command(flatten)]
    search: SearchArgs,
}

/// Finds the causes and writes them.
pub fn run(args: Args) -> anyhow::Result<Status> {
    args.destination.check()?;
    let (mission, max_faults) = (args.mission.hours, args.search.max_faults);
    let options = Options {
        hazards: args.hazard,
        given: ids(&args.given),
        max_faults,
        mission,
        no_figures: args.tree,
        budget: None,
    };
    let hazards = args.spec.load_within(&args.search)?.causes(&options)?;
    if args.tree {
        args.destination.output.bytes(hazards.implied_trees()?.as_bytes())?;
    } else if args.runs {
        args.destination.write_either(hazards.with_runs(), &hazards)?;
    } else {
        args.destination.write(&hazards)?;
    }
    Ok(hazards.status())
}
