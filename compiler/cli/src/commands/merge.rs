//! `faultweave merge`: the results of shards as one.

use std::path::PathBuf;

use anyhow::Context;
use faultweave_model::suite::results::Results;
use faultweave_model::suite::{Job, Suite};
use faultweave_rig::merge::{Merged, merge};
use serde::Deserialize;
use serde_json::Value as Json;

use super::examples;
use crate::output::{self, Output};
use crate::render::mutants::Score;
use crate::render::suite::Coverage;
use crate::{Status, files};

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
    let what = "JSON, as --format json writes it";
    let read = |path: &PathBuf| Ok((path.display().to_string(), files::read_json(path, what)?));
    let shards = args.shards.iter().map(read).collect::<anyhow::Result<_>>()?;
    let Merged { command, fields } = merge(shards).map_err(anyhow::Error::msg)?;
    let whole = Json::Object(fields);
    let (summary, status) = judge(command, &whole).context("the shards are not well formed")?;
    args.output.json(&whole)?;
    output::stderr(summary);
    Ok(status)
}

fn judge(command: Job, whole: &Json) -> serde_json::Result<(String, Status)> {
    Ok(match command {
        Job::Tests => {
            let suite = Suite::deserialize(whole)?;
            (Coverage(&suite).to_string(), Status::of_suite(&suite))
        }
        Job::Mutate => {
            let score = Score::deserialize(whole)?;
            (format!("{score}\n"), Status::of_score(score))
        }
        Job::Run => {
            let results @ Results { passed, failed, not_run, .. } = Results::deserialize(whole)?;
            (format!("{passed} passed, {failed} failed, {not_run} not run\n"), Status::of_results(&results))
        }
    })
}
