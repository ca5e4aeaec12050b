//! Requests and replies, as lines of JSON.

use faultweave_model::suite::{Action, Output, Step, Test, whole_numbers};
use serde::Serialize;
use serde_json::Value as Json;

use super::trouble::{Trouble, excerpt};

#[derive(Serialize)]
struct Reset<'a> {
    reset: bool,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    choices: &'a [Json],
    #[serde(skip_serializing_if = "Option::is_none")]
    failure: Option<&'a str>,
}

/// A step without its outputs: the adapter must never learn what is expected of it.
#[derive(Serialize)]
struct Move<'a> {
    #[serde(flatten)]
    action: &'a Action,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    choices: &'a [Json],
}

/// The request that begins a test.
pub fn reset(test: &Test) -> String {
    encode(&Reset { reset: true, choices: &test.run.start.choices, failure: test.failure.as_deref() })
}

/// The request for a step.
pub fn step(step: &Step) -> String {
    encode(&Move { action: &step.action, choices: &step.response.choices })
}

/// The request for a wait that is not a whole step of the test.
pub fn wait(wait_ms: u64, choices: &[Json]) -> String {
    encode(&Move { action: &Action::Wait { wait_ms }, choices })
}

fn encode(request: &impl Serialize) -> String {
    serde_json::to_string(request).expect("a request is made of strings and JSON values")
}

/// The outputs in a reply.
pub fn outputs(line: &[u8]) -> Result<Vec<Output>, Trouble> {
    let nonsense = |problem: &str| Trouble::Nonsense { line: excerpt(line), problem: problem.to_owned() };
    // .NET and PowerShell begin a stream with a byte-order mark.
    let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    let Json::Object(mut reply) = serde_json::from_slice(text).map_err(|_| nonsense("is not JSON"))? else {
        return Err(nonsense("is not a JSON object"));
    };
    match reply.get("error") {
        None | Some(Json::Null) => {}
        Some(Json::String(message)) => return Err(Trouble::Reported(excerpt(message.as_bytes()))),
        Some(other) => return Err(Trouble::Reported(excerpt(other.to_string().as_bytes()))),
    }
    let Some(Json::Array(outputs)) = reply.remove("outputs") else {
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
