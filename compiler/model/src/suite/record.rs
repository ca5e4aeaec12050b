//! From the interpreter's steps to a stored run.

use serde_json::Value as Json;

use super::{Action, Output, Response, Run, Step};
use crate::interp::{Interpreter, Move, Record, Trace};
use crate::ir::*;

impl Model {
    /// A value as JSON.
    pub fn to_json(&self, ty: &Type, value: &Value) -> Json {
        match ty {
            Type::Bool => (value.scalar() != 0).into(),
            Type::Int { .. } => value.scalar().into(),
            Type::Enum { .. } => self.show_value(ty, value).into(),
            Type::Array { element, .. } => {
                value.items().iter().map(|item| self.to_json(element, item)).collect()
            }
        }
    }

    fn arguments_to_json(&self, event: EventId, args: &[Value]) -> Vec<Json> {
        self.events[event].params.iter().zip(args).map(|(param, arg)| self.to_json(&param.ty, arg)).collect()
    }
}

impl Action {
    /// What a tester does to make a move. For the start, nothing.
    pub fn of(model: &Model, action: &Move) -> Option<Action> {
        Some(match action {
            Move::Start => return None,
            Move::Input(event, args) if model.port(*event) == Some(Port::Setting) => Action::Set {
                set: model.events[*event].name.clone(),
                value: model.arguments_to_json(*event, args).remove(0),
            },
            Move::Input(event, args) => Action::Input {
                input: model.events[*event].name.clone(),
                args: model.arguments_to_json(*event, args),
            },
            Move::Deliver(channel) | Move::Poll(channel) => Action::Deliver {
                deliver: model.channels[*channel].name.clone(),
                empty: matches!(action, Move::Poll(_)),
            },
            Move::Inject(fault) => Action::Inject { inject: model.faults[*fault].name.clone() },
            Move::Clear(fault) => Action::Clear { clear: model.faults[*fault].name.clone() },
            Move::Tick => Action::Wait { wait_ms: model.tick_ms },
        })
    }
}

impl Response {
    /// What a tester sees of `record`.
    pub fn of(model: &Model, record: &Record) -> Response {
        let output = |sent: &crate::interp::Output| Output {
            name: model.events[sent.event].name.clone(),
            args: model.arguments_to_json(sent.event, &sent.args),
        };
        Response {
            choices: record.choices.iter().map(|(ty, value)| model.to_json(ty, value)).collect(),
            outputs: record.outputs.iter().map(output).collect(),
        }
    }

    /// Whether there are neither outputs nor choices.
    pub fn is_silent(&self) -> bool {
        self.choices.is_empty() && self.outputs.is_empty()
    }
}

impl Run {
    /// The run that `trace` gives, with the outputs that the interpreter computes.
    ///
    /// The last tick stays a step of its own, since it is the one that shows something.
    pub fn record(interp: &Interpreter<'_>, trace: &Trace) -> Run {
        Run::record_endless(interp, trace, None)
    }

    /// As [`Run::record`], for a trace whose steps from number `loop_start` on repeat for ever.
    pub fn record_endless(interp: &Interpreter<'_>, trace: &Trace, loop_start: Option<usize>) -> Run {
        let mut run = Run::default();
        for (stretch, outcome) in interp.stretches(interp.blank(), &trace.steps, loop_start) {
            if loop_start == Some(stretch.start) {
                run.loop_start = Some(run.steps.len());
            }
            let join = stretch.end < trace.steps.len() && loop_start != Some(stretch.start);
            run.push(interp.model, &trace.steps[stretch.start].0, &outcome.record, join);
            if let Some(Step { action: Action::Wait { wait_ms }, .. }) = run.steps.last_mut() {
                *wait_ms += (stretch.len() as u64 - 1) * interp.model.tick_ms;
            }
        }
        run
    }

    /// Appends a step. With `join`, a silent tick lengthens a silent wait that comes just before it.
    pub fn push(&mut self, model: &Model, action: &Move, record: &Record, join: bool) {
        let response = Response::of(model, record);
        let Some(action) = Action::of(model, action) else { return self.start = response };
        if let (Action::Wait { .. }, Some(Step { action: Action::Wait { wait_ms }, response: earlier })) =
            (&action, self.steps.last_mut())
            && join
            && earlier.is_silent()
            && response.is_silent()
        {
            return *wait_ms += model.tick_ms;
        }
        self.steps.push(Step { action, response });
    }
}
