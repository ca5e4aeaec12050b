//! Runs and suites as they are stored: in names and JSON values, so that they stand without the model.

mod continuation;
mod deviation;
mod goal;
mod judge;
mod names;
mod record;
mod replay;
pub mod results;
mod shard;
mod version;

use std::fmt;

pub use continuation::Continuation;
pub use deviation::Deviation;
pub use goal::{Goal, GoalId, GoalKind, Obstacle, Reason, Status};
pub use judge::{Judge, Miss, Tolerances, Window, Wrong};
pub use names::Names;
pub use replay::{Disagreement, Replayed};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
pub use shard::{Job, Shard, Stamp};
pub use version::Version;

use crate::ir::{Model, show_millis};

/// A suite of tests, and what became of the goals that it was made for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Suite {
    #[allow(missing_docs)]
    pub format: Version,
    /// The length of a tick.
    pub tick_ms: u64,
    /// The SHA-256 of the model that it was made from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model_hash: Option<String>,
    /// The criteria that it was generated for; none means those of the default suite.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub criteria: Option<Vec<String>>,
    /// The machines under test, unless all are.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sut: Vec<String>,
    /// How late each output may be that has a tolerance.
    #[serde(default, skip_serializing_if = "Tolerances::is_empty")]
    pub tolerances_ms: Tolerances,
    /// The known deviations that its tests go round.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub deviations: Vec<Deviation>,
    /// The tests.
    pub tests: Vec<Test>,
    /// The goals.
    #[serde(default)]
    pub goals: Vec<Goal>,
    /// What whoever runs it should know.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// Which share of a suite it is, unless it is whole.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Stamp>,
}

impl Suite {
    /// A suite of `model` with no tests and no goals.
    pub fn new(model: &Model) -> Suite {
        Suite {
            format: Version,
            tick_ms: model.tick_ms,
            model_hash: None,
            criteria: None,
            sut: Vec::new(),
            tolerances_ms: model.tolerances(),
            deviations: Vec::new(),
            tests: Vec::new(),
            goals: Vec::new(),
            warnings: Vec::new(),
            shard: None,
        }
    }
}

/// A run with a name and a purpose.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Test {
    /// Its id.
    pub id: String,
    /// The failure that is woven into it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
    /// Ids of goals that it reaches.
    #[serde(default)]
    pub covers: Vec<GoalId>,
    /// Its steps.
    #[serde(flatten)]
    pub run: Run,
    /// In a test of a part, the run of the whole system that its steps come from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<Run>,
}

/// Steps, with the outputs that the model gives.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Run {
    /// The start.
    pub start: Response,
    /// The steps after it.
    pub steps: Vec<Step>,
    /// In an endless run, the first of the steps that repeat.
    #[serde(default, rename = "loop", skip_serializing_if = "Option::is_none")]
    pub loop_start: Option<usize>,
}

impl Run {
    /// This run up to and including step number `steps`.
    pub fn beginning(&self, steps: usize) -> Run {
        Run { start: self.start.clone(), steps: self.steps[..steps].to_vec(), loop_start: None }
    }

    /// For how many milliseconds it waits in all.
    pub fn waited_ms(&self) -> u64 {
        self.steps.iter().map(|step| step.action.wait_ms()).fold(0, u64::saturating_add)
    }

    /// The response to a step, counted from 1 with 0 for the start.
    pub fn response(&self, step: usize) -> &Response {
        step.checked_sub(1).map_or(&self.start, |index| &self.steps[index].response)
    }
}

/// How the system settles after the start or a move.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Response {
    /// The values that `choose` gives.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<Json>,
    /// The outputs, in the order sent.
    pub outputs: Vec<Output>,
}

/// One step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Step {
    /// What the tester does.
    #[serde(flatten)]
    pub action: Action,
    /// What follows.
    #[serde(flatten)]
    pub response: Response,
}

/// What the tester does in a step.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "a step with one of `input`, `wait_ms`, `inject`, `clear`, `deliver` and `set`"
)]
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
        /// Whether the spec has nothing queued there, so that nothing may happen.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        empty: bool,
    },
    Set {
        set: String,
        value: Json,
    },
}

impl Action {
    /// How long it waits, which is 0 unless it is a wait.
    pub fn wait_ms(&self) -> u64 {
        if let Action::Wait { wait_ms } = self { *wait_ms } else { 0 }
    }

    /// The fault that it injects, if any.
    pub fn injected(&self) -> Option<&str> {
        if let Action::Inject { inject } = self { Some(inject) } else { None }
    }
}

/// An output.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Output {
    /// Its name.
    pub name: String,
    /// Its arguments.
    #[serde(default)]
    pub args: Vec<Json>,
}

/// Makes `3` of `3.0`. JSON has one kind of number, and some libraries write all of them with a point.
pub fn whole_numbers(json: &mut Json) {
    /// From here on a double cannot tell neighbouring integers apart.
    const EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
    match json.as_f64() {
        Some(real) if json.is_f64() && real.fract() == 0.0 && real.abs() < EXACT => {
            *json = (real as i64).into()
        }
        _ => json.as_array_mut().into_iter().flatten().for_each(whole_numbers),
    }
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
            Action::Deliver { deliver, empty: false } => f.pad(&format!("deliver {deliver}")),
            Action::Deliver { deliver, empty: true } => f.pad(&format!("deliver {deliver} (empty)")),
            Action::Set { set, value } => f.pad(&format!("set {set} = {}", show_json(value))),
        }
    }
}
