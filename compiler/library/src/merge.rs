//! The results of shards as one.

use std::path::PathBuf;

use faultweave_model::suite::results::Results;
use faultweave_model::suite::{Job, Suite};
use faultweave_rig::merge::{Merged, merge};
use serde::Deserialize;
use serde_json::Value as Json;

use crate::mutate::Score;
use crate::run::upshot;
use crate::tests::coverage;
use crate::{Context, Result, Status};

/// What a job would have given if it had not been split.
pub struct Whole {
    /// Its result.
    pub json: Json,
    /// The gist of that, with styles.
    pub summary: String,
    /// How it would have ended.
    pub status: Status,
}

impl Context {
    /// Joins what `tests`, `run` or `mutate` wrote for each shard.
    #[doc(hidden)]
    pub fn merge(&self, shards: &[PathBuf]) -> Result<Whole> {
        let what = "JSON, as --format json writes it";
        let read = |path: &PathBuf| Ok((path.display().to_string(), self.read_json(path, what)?));
        let Merged { command, fields } = merge(shards.iter().map(read).collect::<Result<_>>()?)?;
        let json = Json::Object(fields);
        let (summary, status) =
            judge(command, &json).map_err(|cause| format!("the shards are not well formed: {cause}"))?;
        Ok(Whole { json, summary, status })
    }
}

fn judge(command: Job, whole: &Json) -> serde_json::Result<(String, Status)> {
    Ok(match command {
        Job::Tests => {
            let suite = Suite::deserialize(whole)?;
            (format!("{:#}", coverage(&suite)), Status::of_suite(&suite))
        }
        Job::Mutate => {
            let score = Score::deserialize(whole)?;
            (format!("{score:#}\n"), score.status())
        }
        Job::Run => {
            let results @ Results { passed, failed, not_run, .. } = Results::deserialize(whole)?;
            (
                format!("{passed} passed, {failed} failed, {not_run} not run{}\n", upshot(&results)),
                Status::of_results(&results),
            )
        }
    })
}
