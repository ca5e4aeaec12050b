//! Finds the runs in any JSON file that the tool writes.

use std::path::Path;

use anyhow::{Context, bail};
use faultweave::internal::{FiguresVersion, cannot_read};
use faultweave_diagnostics::wording::listed;
use faultweave_model::interp::{Interpreter, Stop, Trace};
use faultweave_model::suite::{Run, Version, show_json};
use serde::Deserialize;
use serde_json::Value;

/// A run from a file, which the spec agrees with.
pub struct Loaded<'m> {
    /// The interpreter that gives its steps their meaning.
    pub interp: Interpreter<'m>,
    /// Its moves.
    pub trace: Trace,
    /// How many of those its start and each of its steps stand for.
    pub lengths: Vec<usize>,
    /// The step in the file from which it repeats.
    repeats_from: Option<usize>,
}

impl Loaded<'_> {
    /// The position in the trace from which an endless run repeats.
    pub fn loop_start(&self) -> Option<usize> {
        self.repeats_from.map(|step| self.lengths.iter().take(step.saturating_add(1)).sum())
    }
}

/// [Reads](read) a run and replays it.
pub fn load<'m>(interp: &Interpreter<'m>, path: &Path, id: Option<&str>) -> anyhow::Result<Loaded<'m>> {
    let (run, failure) = read(path, id)?;
    let interp = interp.for_test(failure.as_deref()).map_err(anyhow::Error::msg)?;
    let trace = match run.replay(&interp) {
        Ok(replayed) => replayed.trace,
        // The run of a run-time error ends in one.
        Err(error) if error.step == run.steps.len() && matches!(error.stop, Some(Stop::Error(_))) => {
            error.trace
        }
        Err(error) => {
            return Err(error)
                .with_context(|| format!("the spec disagrees with the run in {}", path.display()));
        }
    };
    let lengths =
        run.steps.iter().map(|step| step.action.resolve(interp.model).map_or(1, |(_, times)| times as usize));
    let lengths = [1].into_iter().chain(lengths).collect();
    Ok(Loaded { interp, trace, lengths, repeats_from: run.loop_start })
}

/// The run called `id` in a file, or its only run, with the failure that is woven into it.
///
/// A test is called by its id, a violation by that of its check, and a cause `Hazard:a+b`.
pub fn read(path: &Path, id: Option<&str>) -> anyhow::Result<(Run, Option<String>)> {
    // The file is not noted as an input, since a session may be saved over it.
    let json: Value = faultweave::Context::default().read_json(path, "JSON")?;
    // The results of `causes` and `diff` have the same runs in both their versions.
    let has_figures = json.get("hazards").is_some() && json["format"] == FiguresVersion::NUMBER;
    if let Some(version) = json.get("format").filter(|_| !has_figures) {
        Version::deserialize(version).map_err(|it| cannot_read(path, it))?;
    }
    let mut runs = Vec::new();
    collect(&json, &[], &mut runs);
    let ids = || listed(runs.iter().map(|(id, _)| id.as_str()), "and");
    let run = match (id, &runs[..]) {
        (_, []) => bail!("{} holds no run", path.display()),
        (None, [(_, only)]) => only,
        (None, _) => bail!("{} holds several runs; name one of {}", path.display(), ids()),
        (Some(id), _) => {
            &runs
                .iter()
                .find(|(other, _)| other == id)
                .with_context(|| format!("{} has no run `{id}`, only {}", path.display(), ids()))?
                .1
        }
    };
    let failure = run.get("failure").filter(|name| !name.is_null()).map(show_json);
    // A test of a part is no run of the whole system, but holds the one that it comes from.
    Run::deserialize(run.get("origin").unwrap_or(run))
        .map(|run| (run, failure))
        .with_context(|| format!("the run in {} is not well formed", path.display()))
}

/// Adds the runs within `json`, each named by the ids, names and faults of the objects around it.
fn collect<'a>(json: &'a Value, outer: &[String], runs: &mut Vec<(String, &'a Value)>) {
    let Value::Object(fields) = json else {
        return json.as_array().into_iter().flatten().for_each(|item| collect(item, outer, runs));
    };
    let own = ["id", "name", "faults", "machine", "state", "event"]
        .into_iter()
        .filter_map(|key| fields.get(key))
        .map(|label| match label {
            Value::Array(faults) => Vec::from_iter(faults.iter().map(show_json)).join("+"),
            other => show_json(other),
        });
    let labels: Vec<_> = outer.iter().cloned().chain(own).collect();
    if fields.contains_key("start") && fields.contains_key("steps") {
        return runs.push((labels.join(":"), json));
    }
    for (key, value) in fields {
        let part = ["missed", "errors"].contains(&key.as_str()).then(|| key.clone());
        collect(value, &Vec::from_iter(labels.iter().cloned().chain(part)), runs);
    }
}
