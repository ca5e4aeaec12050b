//! Runs and suites as they are stored: in names and JSON values, so that they stand without the model.

mod record;
mod replay;

use std::fmt;

pub use replay::{Disagreement, Replayed};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::ir::show_millis;

/// The version of every JSON format of the tool.
pub const FORMAT: u32 = 1;

/// A suite of tests, and what became of the goals that it was made for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Suite {
    /// Always [`FORMAT`].
    pub format: u32,
    /// The length of a tick.
    pub tick_ms: u64,
    /// The tests.
    pub tests: Vec<Test>,
    /// The goals.
    #[serde(default)]
    pub goals: Vec<Goal>,
    /// What whoever runs it should know.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// A run with a name and a purpose.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Test {
    /// Its id.
    pub id: String,
    /// The failure that is woven into it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
    /// Ids of goals that it reaches.
    #[serde(default)]
    pub covers: Vec<String>,
    /// Its steps.
    #[serde(flatten)]
    pub run: Run,
}

/// Steps, with the outputs that the model gives.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// The start.
    pub start: Response,
    /// The steps after it.
    pub steps: Vec<Step>,
    /// In an endless run, the first of the steps that repeat.
    #[serde(default, rename = "loop", skip_serializing_if = "Option::is_none")]
    pub loop_start: Option<usize>,
}

/// How the system settles after the start or a move.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Response {
    /// The values that `choose` gives.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<Json>,
    /// The outputs, in the order sent.
    pub outputs: Vec<Output>,
}

/// One step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// What the tester does.
    #[serde(flatten)]
    pub action: Action,
    /// What follows.
    #[serde(flatten)]
    pub response: Response,
}

/// What the tester does in a step. Each field is named as in JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "a step with one of `input`, `wait_ms`, `inject`, `clear` and `deliver`")]
#[allow(missing_docs)]
pub enum Action {
    Input {
        input: String,
        #[serde(default)]
        args: Vec<Json>,
    },
    Wait {
        wait_ms: u64,
    },
    Inject {
        inject: String,
    },
    Clear {
        clear: String,
    },
    Deliver {
        deliver: String,
    },
}

/// An output.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Output {
    /// Its name.
    pub name: String,
    /// Its arguments.
    #[serde(default)]
    pub args: Vec<Json>,
}

/// What became of a goal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Goal {
    /// Its id.
    pub id: String,
    /// Whether a test covers it.
    pub status: Status,
    /// Why none does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// Whether a test covers a goal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// One does.
    Covered,
    /// It is proved that no run can.
    Infeasible,
    /// A limit was hit first.
    Unknown,
    /// The options rule it out.
    Excluded,
}

/// A JSON value as a listing shows it: an enum value has no quotes.
pub fn show_json(value: &Json) -> String {
    match value {
        Json::String(name) => name.clone(),
        Json::Array(items) => format!("[{}]", show_list(items)),
        other => other.to_string(),
    }
}

/// JSON values as a listing shows them, with commas between.
pub fn show_list(values: &[Json]) -> String {
    values.iter().map(show_json).collect::<Vec<_>>().join(", ")
}

fn write_event(f: &mut fmt::Formatter<'_>, name: &str, args: &[Json]) -> fmt::Result {
    if args.is_empty() { f.pad(name) } else { f.pad(&format!("{name}({})", show_list(args))) }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_event(f, &self.name, &self.args)
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Action::Input { input, args } => write_event(f, input, args),
            Action::Wait { wait_ms } => f.pad(&format!("wait {}", show_millis(*wait_ms))),
            Action::Inject { inject } => f.pad(&format!("inject {inject}")),
            Action::Clear { clear } => f.pad(&format!("clear {clear}")),
            Action::Deliver { deliver } => f.pad(&format!("deliver {deliver}")),
        }
    }
}
