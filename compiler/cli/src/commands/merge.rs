//! `faultweave merge`: the results of shards as one.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use faultweave_model::suite::Suite;
use faultweave_rig::merge::{Command, Merged, merge};
use serde::Deserialize;
use serde_json::Value as Json;

use super::{mutate, tests};
use crate::Status;
use crate::output::{self, Output};
use crate::render::mutants::Score;
use crate::render::suite::Coverage;

/// The arguments of `merge`.
#[derive(Debug, clap::Args)]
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

/// What decides the exit status of `run`.
#[derive(Deserialize)]
struct Tally {
    passed: u64,
    failed: u64,
    not_run: u64,
    unknown_goals: u64,
}

/// Joins the shards, and ends as the whole command would have.
pub fn run(args: Args) -> anyhow::Result<Status> {
    let shards = args.shards.iter().map(|path| read(path)).collect::<anyhow::Result<_>>()?;
    let Merged { command, fields } = merge(shards).map_err(anyhow::Error::msg)?;
    let whole = Json::Object(fields);
    let (summary, status) = judge(command, &whole).context("the shards are not well formed")?;
    args.output.json(&whole)?;
    output::stderr(summary);
    Ok(status)
}

fn read(path: &Path) -> anyhow::Result<(String, Json)> {
    let name = path.display().to_string();
    let text = fs::read_to_string(path).with_context(|| format!("cannot read {name}"))?;
    let json = serde_json::from_str(text.trim_start_matches('\u{feff}'));
    Ok((name.clone(), json.with_context(|| format!("{name} is not JSON, as --format json writes it"))?))
}

fn judge(command: Command, whole: &Json) -> serde_json::Result<(String, Status)> {
    Ok(match command {
        Command::Tests => {
            let suite = Suite::deserialize(whole)?;
            (Coverage(&suite).to_string(), tests::status(&suite))
        }
        Command::Mutate => {
            let score = Score::deserialize(whole)?;
            (format!("{score}\n"), mutate::status(score))
        }
        Command::Run => {
            let Tally { passed, failed, not_run, unknown_goals } = Tally::deserialize(whole)?;
            let status = match (failed, not_run, unknown_goals) {
                (0, 0, 0) => Status::Ok,
                (0, ..) => Status::Limit,
                _ => Status::Finding,
            };
            (format!("{passed} passed, {failed} failed, {not_run} not run\n"), status)
        }
    })
}
