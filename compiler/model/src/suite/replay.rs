//! From a stored run back to the interpreter, which must agree with it.

use serde_json::Value as Json;

use super::{Action, Output, Response, Run, Test};
use crate::interp::{Config, Interpreter, MAX_MADE, MAX_TICKS, Menu, Move, Record, Stop, Trace};
use crate::ir::*;

/// A stored run that the model agrees with.
#[derive(Clone, Debug, Default)]
pub struct Replayed {
    /// Its moves.
    pub trace: Trace,
    /// What happened at the start and then in each stored step. The spans of the outputs say where
    /// each expectation comes from. A long wait lists each transition that it took once.
    pub records: Vec<Record>,
}

/// The first point at which the model departs from a stored run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: {problem}", if *step == 0 { "at the start".into() } else { format!("at step {step}") })]
pub struct Disagreement {
    /// The step, from 1; 0 is the start.
    pub step: usize,
    /// What is wrong with it.
    pub problem: String,
    /// The interpreter's reason, if it could not finish the step.
    pub stop: Option<Stop>,
    /// The model's outputs in that step, if it is those that differ.
    pub given: Option<Vec<Output>>,
    /// The moves that were tried.
    pub trace: Trace,
}

impl Model {
    /// Reads a value of the shape of `ty`. The bounds of integers are not checked.
    pub fn from_json(&self, ty: &Type, json: &Json) -> Option<Value> {
        match ty {
            Type::Bool => json.as_bool().map(Value::from),
            Type::Int { .. } => json.as_i64().map(Value::Scalar),
            Type::Enum { id, .. } => {
                let position =
                    self.enums[*id].values.iter().position(|name| Some(name.as_str()) == json.as_str());
                position.map(|position| Value::Scalar(position as i64))
            }
            Type::Array { element, len, .. } => {
                let items = json.as_array().filter(|items| items.len() == *len as usize)?;
                items
                    .iter()
                    .map(|item| self.from_json(element, item))
                    .collect::<Option<_>>()
                    .map(Value::Array)
            }
        }
    }

    /// Reads the arguments of `event`, which must be values of its parameters.
    pub fn arguments_from_json(&self, event: &Event, args: &[Json]) -> Result<Vec<Value>, String> {
        if args.len() != event.params.len() {
            return Err(format!(
                "`{}` takes {} arguments, not {}",
                event.name,
                event.params.len(),
                args.len()
            ));
        }
        let read = |(param, json): (&Param, &Json)| {
            let value = self.from_json(&param.ty, json).filter(|value| param.ty.admits(value));
            value.ok_or_else(|| {
                format!("{json} is not a value of `{}: {}`", param.name, self.show_type(&param.ty))
            })
        };
        event.params.iter().zip(args).map(read).collect()
    }
}

impl Action {
    /// The move that this is in `model`, and how many times it is made.
    pub fn resolve(&self, model: &Model) -> Result<(Move, u64), String> {
        let fault = |name: &str| {
            model.faults.position(|f| f.name == name).ok_or_else(|| format!("the spec has no fault `{name}`"))
        };
        let find = |name: &str, is_setting: bool| {
            model.events.indices().find(|&id| {
                model.events[id].name == name
                    && matches!(model.events[id].kind, EventKind::Input { .. })
                    && (model.port(id) == Some(Port::Setting)) == is_setting
            })
        };
        let once = match self {
            Action::Input { input, args } => {
                let event = find(input, false).ok_or_else(|| format!("the spec has no input `{input}`"))?;
                Move::Input(event, model.arguments_from_json(&model.events[event], args)?)
            }
            Action::Set { set, value } => {
                let event = find(set, true)
                    .ok_or_else(|| format!("the machines under test read no `{set}` from outside"))?;
                Move::Input(
                    event,
                    model.arguments_from_json(&model.events[event], std::slice::from_ref(value))?,
                )
            }
            Action::Wait { wait_ms } if *wait_ms > 0 && wait_ms.is_multiple_of(model.tick_ms) => {
                return Ok((Move::Tick, wait_ms / model.tick_ms));
            }
            Action::Wait { wait_ms } => {
                return Err(format!(
                    "{wait_ms} ms is not a positive multiple of the tick, {}",
                    model.show_ticks(1)
                ));
            }
            Action::Inject { inject } => Move::Inject(fault(inject)?),
            Action::Clear { clear } => Move::Clear(fault(clear)?),
            Action::Deliver { deliver, empty } => {
                let found = model.channels.position(|channel| channel.name == *deliver);
                let channel = found.ok_or(format!("the spec has no channel `{deliver}`"))?;
                if *empty { Move::Poll(channel) } else { Move::Deliver(channel) }
            }
        };
        Ok((once, 1))
    }
}

impl Test {
    /// Replays its run, with the failure that is woven into it.
    pub fn replay(&self, interp: &Interpreter<'_>) -> Result<Replayed, String> {
        self.run.replay(&interp.for_test(self.failure.as_deref())?).map_err(|it| it.to_string())
    }
}

impl Run {
    /// Replays this run, and checks that each move is possible and gives the stored outputs.
    pub fn replay(&self, interp: &Interpreter<'_>) -> Result<Replayed, Disagreement> {
        self.replay_watching(interp, |_| {})
    }

    /// For each step, whether the model is at rest before it: a tick would change nothing and send nothing.
    pub fn rests(&self, interp: &Interpreter<'_>) -> Result<Vec<bool>, Disagreement> {
        let mut rests = Vec::new();
        self.replay_watching(interp, |config| {
            let tick = interp.step(config, &Move::Tick, &mut |_: &Type, _: Menu<'_>| None);
            rests.push(tick.record.outputs.is_empty() && tick.end.as_ref() == Ok(config));
        })?;
        Ok(rests)
    }

    /// As [`Run::replay`], and shows `before_step` where the model stands before each step.
    pub fn replay_watching(
        &self,
        interp: &Interpreter<'_>,
        mut before_step: impl FnMut(&Config),
    ) -> Result<Replayed, Disagreement> {
        let mut replay = Replay { interp, config: interp.blank(), done: Replayed::default(), made: 0 };
        replay.step(Move::Start, 1, &self.start)?;
        for step in &self.steps {
            before_step(&replay.config);
            let (action, times) =
                step.action.resolve(interp.model).map_err(|problem| replay.fail(problem))?;
            replay.step(action, times, &step.response)?;
        }
        Ok(replay.done)
    }
}

struct Replay<'a, 'm> {
    interp: &'a Interpreter<'m>,
    config: Config,
    done: Replayed,
    /// How many steps the interpreter has made.
    made: u64,
}

impl Replay<'_, '_> {
    fn fail(&self, problem: String) -> Disagreement {
        Disagreement {
            step: self.done.records.len(),
            problem,
            stop: None,
            given: None,
            trace: self.done.trace.clone(),
        }
    }

    /// A failure that is the tool's limit, and says nothing about the model.
    fn give_up(&self, problem: String) -> Disagreement {
        Disagreement { stop: Some(Stop::TooMuchWork), ..self.fail(problem) }
    }

    fn step(&mut self, action: Move, times: u64, stored: &Response) -> Result<(), Disagreement> {
        if times > 1 && !stored.is_silent() {
            return Err(self.fail("a wait longer than a tick can have no outputs and no choices".into()));
        }
        if times.saturating_add(self.done.trace.steps.len() as u64) > MAX_TICKS {
            return Err(self.give_up(format!("the run waits for more than {MAX_TICKS} ticks")));
        }
        let end = self.done.trace.steps.len() + times as usize;
        let mut whole = self.once(&action, stored, 0)?;
        while let left @ 1.. = end - self.done.trace.steps.len() {
            whole.taken.extend(self.once(&action, stored, left as u64 - 1)?.taken);
            whole.taken.sort_unstable();
            whole.taken.dedup();
        }
        self.done.records.push(whole);
        Ok(())
    }

    /// Makes the move, and up to `more` further ticks if they do the same.
    fn once(&mut self, action: &Move, stored: &Response, more: u64) -> Result<Record, Disagreement> {
        self.made += 1;
        if self.made > MAX_MADE {
            return Err(self
                .give_up(format!("the run has more than {MAX_MADE} steps that differ from the one before")));
        }
        let model = self.interp.model;
        let mut choices = stored.choices.iter();
        let mut chooser = |ty: &Type, _: Menu<'_>| model.from_json(ty, choices.next()?);
        let mut outcome = self.interp.step(&self.config, action, &mut chooser);
        let times = 1 + self.interp.idle(&self.config, &mut outcome, more) as usize;
        self.done.trace.steps.repeat((action.clone(), outcome.choices()), times);
        let end = outcome.end.and_then(|end| if choices.len() == 0 { Ok(end) } else { Err(Stop::BadChoice) });
        self.config =
            end.map_err(|stop| Disagreement { stop: Some(stop.clone()), ..self.fail(stop.to_string()) })?;
        let given = Response::of(model, &outcome.record).outputs;
        if given != stored.outputs {
            let problem = format!("the spec gives {}, not {}", list(&given), list(&stored.outputs));
            return Err(Disagreement { given: Some(given), ..self.fail(problem) });
        }
        Ok(outcome.record)
    }
}

fn list(outputs: &[Output]) -> String {
    let shown: Vec<_> = outputs.iter().map(|output| format!("`{output}`")).collect();
    if shown.is_empty() { "no output".into() } else { shown.join(", ") }
}
