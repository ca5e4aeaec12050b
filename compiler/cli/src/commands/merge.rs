//! `faultweave merge`: the results of shards as one.

use std::path::PathBuf;

use faultweave::Status;

use crate::arguments::examples;
use crate::listener;
use crate::output::{self, Output};

/// The arguments of `merge`.
#[derive(Debug, clap::Args)]
#[command(after_help = examples(&["merge shard-1.json shard-2.json -o results.json"]))]
pub struct Args {
    /// What `tests`, `run` or `mutate` wrote as JSON for each shard, in any order
    #[arg(value_name = "SHARD.json", required = true)]
    shards: Vec<PathBuf>,

    /// The form of the result, which is always JSON; a summary goes to stderr
    #[arg(long, value_parser = ["json"])]
    format: Option<String>,

    #[command(flatten)]
    output: Output,
}

/// Joins the shards, and ends as the whole command would have.
pub fn run(args: Args) -> anyhow::Result<Status> {
    let whole = listener::context().merge(&args.shards)?;
    args.output.json(&whole.json)?;
    output::stderr(whole.summary);
    Ok(whole.status)
}
