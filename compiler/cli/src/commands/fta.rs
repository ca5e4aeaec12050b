//! `faultweave fta`: the probability, the minimal cut sets and the importance measures of fault trees.

use std::path::PathBuf;

use faultweave::Status;
use faultweave::fta::Options;
use faultweave::internal::is_foreign;

use crate::arguments::{Mission, SearchArgs, Settings, examples};
use crate::output::{self, Destination};

/// How many cut sets `--list` lists at most, unless told.
const LISTED: usize = 100_000;

/// The arguments of `fta`.
#[derive(Debug, clap::Args)]
#[command(after_help = examples(&[
    "fta fan.weave --mission 1000h --list --importance",
    "fta trees.xml --mission 8760h --top 10",
]))]
pub struct Args {
    /// A spec, a Galileo file (.dft), or the Open-PSA files (.xml) of one model [default: the spec of faultweave.toml]
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,

    #[command(flatten)]
    settings: Settings,

    #[command(flatten)]
    mission: Mission,

    /// Only this tree; may be repeated
    #[arg(long, value_name = "NAME")]
    tree: Vec<String>,

    /// Do not count the cut sets
    #[arg(long, conflicts_with_all = ["list", "top"])]
    no_cut_sets: bool,

    /// List the minimal cut sets, the most probable first, up to 100,000 of them
    #[arg(long)]
    list: bool,

    /// List the N most probable cut sets
    #[arg(long, value_name = "N")]
    top: Option<usize>,

    /// Give each event's Birnbaum and Fussell-Vesely importance, and its risk achievement and reduction worth
    #[arg(long)]
    importance: bool,

    #[command(flatten)]
    destination: Destination,

    #[command(flatten)]
    search: SearchArgs,
}

/// Analyses the trees and writes what is found.
pub fn run(args: Args) -> anyhow::Result<Status> {
    args.destination.check()?;
    let context = args.settings.context_within(&args.search);
    let options = Options {
        trees: args.tree,
        mission: args.mission.hours,
        no_cut_sets: args.no_cut_sets,
        top: args.top.unwrap_or(if args.list { LISTED } else { 0 }),
        max_faults: args.search.max_faults,
        importance: args.importance,
    };
    let trees = match &args.files[..] {
        [file] if !is_foreign(file) => context.load(file)?.fta(&options)?,
        files => context.fta(files, &options)?,
    };
    for tree in trees.trees.iter().filter(|_| args.top.is_none()) {
        if let (Some(listed), Some(count)) = (&tree.listed, &tree.cut_set_count)
            && listed.cut_sets.len() == LISTED
            && !listed.all_listed
        {
            let name = &tree.name;
            output::warning(format_args!(
                "{LISTED} of the {count} cut sets of `{name}` are listed; --top N lists N"
            ));
        }
    }
    args.destination.write(&trees)?;
    Ok(trees.status())
}
