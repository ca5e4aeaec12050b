//! Requests and replies, as lines of JSON.

use faultweave_model::suite::{Action, Output, Step, Test, whole_numbers};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::trouble::{Trouble, excerpt};

/// A line to an adapter. It has no outputs: the adapter must never learn what is expected of it.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
#[allow(missing_docs)]
pub enum Request<'a> {
    /// Put the implementation in its starting state, with no fault active.
    Reset {
        #[schemars(extend("const" = true))]
        reset: bool,
        /// The values that `choose` gives in the start.
        #[serde(skip_serializing_if = "<[_]>::is_empty")]
        choices: &'a [Json],
        /// The failure whose mitigation is tested.
        #[serde(skip_serializing_if = "Option::is_none")]
        failure: Option<&'a str>,
    },
    /// Make a step.
    Step {
        #[serde(flatten)]
        action: &'a Action,
        /// The values that `choose` gives in it.
        #[serde(skip_serializing_if = "<[_]>::is_empty")]
        choices: &'a [Json],
    },
}

/// A line from an adapter, with one of these fields.
#[derive(Deserialize, JsonSchema)]
pub struct Reply {
    /// What the implementation sent, in order.
    #[schemars(with = "Option<Vec<Output>>")]
    outputs: Option<Json>,
    /// Why the request could not be carried out.
    error: Option<Json>,
}

/// The request that begins a test.
pub fn reset(test: &Test) -> String {
    encode(&Request::Reset {
        reset: true,
        choices: &test.run.start.choices,
        failure: test.failure.as_deref(),
    })
}

/// The request for a step.
pub fn step(step: &Step) -> String {
    let mut action = step.action.clone();
    if let Action::Deliver { empty, .. } = &mut action {
        *empty = false;
    }
    encode(&Request::Step { action: &action, choices: &step.response.choices })
}

/// The request for a wait that is not a whole step of the test.
pub fn wait(wait_ms: u64, choices: &[Json]) -> String {
    encode(&Request::Step { action: &Action::Wait { wait_ms }, choices })
}

fn encode(request: &Request<'_>) -> String {
    serde_json::to_string(request).expect("a request is made of strings and JSON values")
}

/// The outputs in a reply.
pub fn outputs(line: &[u8]) -> Result<Vec<Output>, Trouble> {
    let nonsense = |problem: &str| Trouble::Nonsense { line: excerpt(line), problem: problem.to_owned() };
    // .NET and PowerShell begin a stream with a byte-order mark.
    let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    let json: Json = serde_json::from_slice(text).map_err(|_| nonsense("is not JSON"))?;
    let reply = json.is_object().then(|| Reply::deserialize(json).ok()).flatten();
    let reply = reply.ok_or_else(|| nonsense("is not a JSON object"))?;
    match reply.error {
        None => {}
        Some(Json::String(message)) => return Err(Trouble::Reported(excerpt(message.as_bytes()))),
        Some(other) => return Err(Trouble::Reported(excerpt(other.to_string().as_bytes()))),
    }
    let Some(Json::Array(outputs)) = reply.outputs else {
        return Err(nonsense("has no list \"outputs\""));
    };
    let outputs: Option<Vec<Output>> = outputs.into_iter().map(output).collect();
    outputs.ok_or_else(|| nonsense("has an output that is not {\"name\": \"..\", \"args\": [..]}"))
}

fn output(json: Json) -> Option<Output> {
    let Json::Object(mut fields) = json else { return None };
    let Json::String(name) = fields.remove("name")? else { return None };
    match fields.remove("args") {
        None => Some(Output { name, args: Vec::new() }),
        Some(Json::Array(mut args)) => {
            args.iter_mut().for_each(whole_numbers);
            Some(Output { name, args })
        }
        Some(_) => None,
    }
}
