//! A line of a log: a request of the adapter protocol, together with its outputs.

use faultweave_model::Model;
use faultweave_model::interp::Move;
use faultweave_model::ir::{Param, Type};
use faultweave_model::suite::{Action, Output, whole_numbers};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value as Json;

/// A line of a log: a request to an adapter, with the `outputs` that followed. Other fields, such as a time stamp, are passed over.
#[derive(Deserialize, JsonSchema)]
#[serde(expecting = "a step such as {\"input\": \"press\", \"args\": [], \"outputs\": []}")]
pub struct Line {
    #[serde(default)]
    reset: bool,
    failure: Option<String>,
    input: Option<String>,
    #[serde(default)]
    args: Vec<Json>,
    #[schemars(with = "Option<u64>")]
    wait_ms: Option<Json>,
    inject: Option<String>,
    clear: Option<String>,
    deliver: Option<String>,
    set: Option<String>,
    #[serde(default)]
    value: Json,
    #[serde(default)]
    choices: Vec<Json>,
    outputs: Vec<Output>,
}

pub enum Event {
    /// A new run, perhaps a test of this failure.
    Reset(Option<String>),
    Step(Action),
}

pub struct Entry {
    pub event: Event,
    pub choices: Vec<Json>,
    pub outputs: Vec<Output>,
}

impl Entry {
    /// Reads a line; `None` if it is blank.
    pub fn parse(line: &[u8]) -> Result<Option<Entry>, String> {
        let line = std::str::from_utf8(line).map_err(|_| "the line is not UTF-8; save the log as UTF-8")?;
        let line = line.trim_start_matches('\u{feff}').trim_ascii_end();
        if line.is_empty() {
            return Ok(None);
        }
        let mut fields: Line = serde_json::from_str(line).map_err(|error| {
            let cause = error.to_string().replace(" at line 1 column ", " at column ");
            format!("{cause}; a log has one JSON object on each line")
        })?;
        let values = fields.outputs.iter_mut().flat_map(|output| &mut output.args).chain(&mut fields.args);
        values
            .chain(&mut fields.choices)
            .chain(&mut fields.wait_ms)
            .chain([&mut fields.value])
            .for_each(whole_numbers);
        let Line {
            reset,
            failure,
            input,
            args,
            wait_ms,
            inject,
            clear,
            deliver,
            set,
            value,
            choices,
            outputs,
        } = fields;
        let whole = |it: Json| {
            it.as_u64().ok_or_else(|| format!("`wait_ms` is {it}, not a whole number of milliseconds"))
        };
        let wait_ms = wait_ms.map(whole).transpose()?;
        let event = match (reset, input, wait_ms, inject, clear, deliver, set) {
            (true, None, None, None, None, None, None) => Event::Reset(failure),
            (false, Some(input), None, None, None, None, None) => Event::Step(Action::Input { input, args }),
            (false, None, Some(wait_ms), None, None, None, None) => Event::Step(Action::Wait { wait_ms }),
            (false, None, None, Some(inject), None, None, None) => Event::Step(Action::Inject { inject }),
            (false, None, None, None, Some(clear), None, None) => Event::Step(Action::Clear { clear }),
            (false, None, None, None, None, Some(deliver), None) => Event::Step(Action::Deliver { deliver, empty: false }),
            (false, None, None, None, None, None, Some(set)) => Event::Step(Action::Set { set, value }),
            _ => return Err("a line needs exactly one of `reset`, `input`, `wait_ms`, `inject`, `clear`, `deliver` and `set`".into()),
        };
        Ok(Some(Entry { event, choices, outputs }))
    }
}

/// How long a step takes.
pub fn waited(action: &Action) -> u64 {
    if let Action::Wait { wait_ms } = action { *wait_ms } else { 0 }
}

/// The move of a step, and how often it is made. A wait may have any length, and passes so many `ticks`.
pub fn resolve(action: &Action, model: &Model, ticks: u64) -> Result<(Move, u64), String> {
    if let Action::Wait { .. } = action { Ok((Move::Tick, ticks)) } else { action.resolve(model) }
}

/// Refuses a value that is not even of the kind that its parameter takes, such as `"4"` or `null` for a number.
/// That is a fault of the log. A value out of range, like a name that the spec lacks, is one of the system.
pub fn check_kinds(entry: &Entry, model: &Model) -> Result<(), String> {
    let step = match &entry.event {
        Event::Step(Action::Input { input, args }) => Some((input, &args[..])),
        Event::Step(Action::Set { set, value }) => Some((set, std::slice::from_ref(value))),
        _ => None,
    };
    for (name, args) in step.into_iter().chain(entry.outputs.iter().map(|it| (&it.name, &it.args[..]))) {
        let events = model.events.iter().filter(|it| it.name == *name && it.params.len() == args.len());
        let misfit = |params: &[Param]| {
            let (param, value) = params.iter().zip(args).find(|(param, value)| !is_kind(&param.ty, value))?;
            let ty = model.show_type(&param.ty);
            Some(format!("{value} cannot be read as `{}: {ty}` of `{name}`", param.name))
        };
        let misfits: Option<Vec<_>> = events.map(|event| misfit(&event.params)).collect();
        if let Some(problem) = misfits.and_then(|mut all| all.pop()) {
            return Err(problem);
        }
    }
    Ok(())
}

/// Whether JSON writes the values of `ty` in the way that `value` is written.
pub fn is_kind(ty: &Type, value: &Json) -> bool {
    match ty {
        Type::Bool => value.is_boolean(),
        Type::Int { .. } => value.is_number(),
        Type::Enum { .. } => value.is_string(),
        Type::Array { element, .. } => {
            value.as_array().is_some_and(|items| items.iter().all(|item| is_kind(element, item)))
        }
    }
}
