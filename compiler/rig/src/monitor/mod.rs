//! Checking a recorded run against the spec, a line at a time and in bounded memory.
//!
//! `line` reads the log. `follower` makes its moves on the interpreter, and remembers the steps that come
//! again. Here the outputs are judged, and what was reached is noted.

mod follower;
mod line;

use std::io::{BufRead, Read};

use faultweave_model::interp::Stop;
use faultweave_model::ir::{IndexVec, TransitionId};
use faultweave_model::suite::{Judge, Miss, Output, Tolerances, Version, Window};
use schemars::JsonSchema;
use serde::Serialize;

use self::follower::{Effect, Follower};
pub use self::line::Line;
use self::line::{Entry, Event};
use crate::{MAX_LINE_BYTES, Subject};

/// How many tolerant outputs may be owed at once.
pub const MAX_OWED: usize = 100_000;

/// What a log showed, up to its first departure.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Findings {
    #[allow(missing_docs)]
    pub format: Version,
    /// How many runs it began.
    pub runs: u64,
    /// How many of its steps agree with the spec, resets included.
    pub steps: u64,
    /// The first step that does not.
    pub departure: Option<Departure>,
    /// The hazards that it reached, in the order in which it did. The log of a part cannot tell.
    pub hazards: Option<Vec<Reached>>,
    /// How many outputs were still within their tolerance when their run ended.
    pub open_outputs: usize,
    /// The goals `transition:ID` that it met.
    pub covered: Vec<String>,
    /// Those that it did not.
    pub missed: Vec<String>,
}

impl Findings {
    /// Whether the log departs from the spec or reaches a hazard.
    pub fn is_wrong(&self) -> bool {
        self.departure.is_some() || self.hazards.iter().any(|hazards| !hazards.is_empty())
    }
}

/// A place in a log.
#[derive(Clone, Copy, Debug, Default, Serialize, JsonSchema)]
pub struct Position {
    /// The line, from 1.
    pub line: u64,
    /// The step of its run, with 0 for the start.
    pub step: u64,
    /// The time since the start of its run, at the end of the step.
    pub time_ms: u64,
}

/// A step that the spec does not have.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Departure {
    /// Where it is.
    #[serde(flatten)]
    pub at: Position,
    /// What the step does.
    pub action: String,
    /// What is wrong with it.
    pub message: String,
    /// The spec's outputs for it.
    pub expected: Vec<Output>,
    /// The log's.
    pub actual: Vec<Output>,
}

/// A hazard, where it was first reached.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Reached {
    /// Its name.
    pub name: String,
    /// Where.
    #[serde(flatten)]
    pub at: Position,
}

/// Why a log cannot be judged.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}: {problem}")]
pub struct Unreadable {
    /// The line, from 1.
    pub line: u64,
    /// What is wrong there.
    pub problem: String,
}

/// Why a step ends the reading.
enum Halt {
    Departs(String, Vec<Output>),
    Unreadable(String),
}

/// Reads a log to its end or its first departure, or until `stop` says so.
pub fn monitor(
    subject: &Subject,
    mut log: impl BufRead,
    stop: impl Fn() -> bool,
) -> Result<Findings, Unreadable> {
    let model = subject.tested();
    let tolerances = model.tolerances();
    let mut monitor = Monitor {
        subject,
        follower: Follower::new(model, &tolerances),
        tolerances: &tolerances,
        judge: Judge::new(&tolerances),
        at: Position::default(),
        taken: model.transitions.iter().map(|_| false).collect(),
        findings: Findings {
            hazards: (subject.part.is_none() || subject.spec.all_hazards().next().is_none()).then(Vec::new),
            ..Findings::default()
        },
    };
    let mut text = Vec::new();
    while monitor.findings.departure.is_none() {
        monitor.at.line += 1;
        let line = monitor.at.line;
        let unreadable = |problem| Unreadable { line, problem };
        text.clear();
        let mut limited = log.by_ref().take(MAX_LINE_BYTES as u64 + 1);
        match limited.read_until(b'\n', &mut text).map_err(|error| unreadable(error.to_string()))? {
            0 => break,
            _ if stop() => break,
            1..=MAX_LINE_BYTES => {}
            _ => return Err(unreadable(format!("the line is longer than {} MiB", MAX_LINE_BYTES >> 20))),
        }
        if let Some(entry) = Entry::parse(&text).map_err(unreadable)? {
            monitor.read(entry).map_err(unreadable)?;
        }
    }
    Ok(monitor.finish())
}

struct Monitor<'a> {
    subject: &'a Subject,
    follower: Follower<'a>,
    tolerances: &'a Tolerances,
    judge: Judge<'a>,
    at: Position,
    taken: IndexVec<TransitionId, bool>,
    findings: Findings,
}

impl Monitor<'_> {
    fn read(&mut self, entry: Entry) -> Result<(), String> {
        if self.findings.runs == 0 && !matches!(entry.event, Event::Reset(_)) {
            self.read(Entry { event: Event::Reset(None), choices: Vec::new(), outputs: Vec::new() })?;
            self.findings.steps = 0;
            if let Some(departure) = &self.findings.departure {
                let what = &departure.message;
                return Err(format!(
                    "the log must begin with {{\"reset\": true, \"outputs\": [..]}}: at the start, {what}"
                ));
            }
        }
        match self.step(&entry) {
            Ok(()) => self.findings.steps += 1,
            Err(Halt::Unreadable(problem)) => return Err(problem),
            Err(Halt::Departs(message, expected)) => {
                let action = match &entry.event {
                    Event::Reset(_) => "reset".into(),
                    Event::Step(action) => action.to_string(),
                };
                self.findings.departure =
                    Some(Departure { at: self.at, action, message, expected, actual: entry.outputs });
            }
        }
        Ok(())
    }

    fn step(&mut self, entry: &Entry) -> Result<(), Halt> {
        let model = self.subject.tested();
        line::check_kinds(entry, model).map_err(Halt::Unreadable)?;
        let ticks_before = self.at.time_ms / model.tick_ms;
        self.at.step += 1;
        let (action, times) = match &entry.event {
            Event::Reset(failure) => {
                self.findings.runs += 1;
                self.findings.open_outputs +=
                    std::mem::replace(&mut self.judge, Judge::new(self.tolerances)).owed();
                self.at = Position { line: self.at.line, ..Position::default() };
                (self.follower.reset(failure.as_deref()).map_err(Halt::Unreadable)?, 1)
            }
            Event::Step(action) => {
                self.at.time_ms = self
                    .at
                    .time_ms
                    .checked_add(line::waited(action))
                    .ok_or(Halt::Unreadable("the time overflows".into()))?;
                line::resolve(action, model, self.at.time_ms / model.tick_ms - ticks_before)
                    .map_err(|problem| Halt::Departs(problem, Vec::new()))?
            }
        };
        let (effect, is_new) =
            self.follower.make(action, times, &entry.choices).map_err(|stop| match stop {
                follower::Trouble::Stopped(Stop::Impossible) => {
                    Halt::Departs("the spec does not allow this step here".into(), Vec::new())
                }
                follower::Trouble::Stopped(Stop::Error(error)) => Halt::Departs(
                    format!("the spec has a run-time error: {error} ({})", model.place(error.span)),
                    Vec::new(),
                ),
                follower::Trouble::Stopped(Stop::BadChoice) if !entry.choices.is_empty() => {
                    Halt::Departs(Stop::BadChoice.to_string(), Vec::new())
                }
                other => Halt::Unreadable(other.to_string()),
            })?;
        // Time counts in whole ticks, as it does in the spec.
        let now = self.at.time_ms - self.at.time_ms % model.tick_ms;
        judge(&mut self.judge, effect, &entry.outputs, now).map_err(|miss| {
            Halt::Departs(
                miss.wrong.to_string(),
                effect.outputs.iter().flat_map(|(_, it)| it.clone()).collect(),
            )
        })?;
        if !self.tolerances.is_empty() && self.judge.owed() > MAX_OWED {
            return Err(Halt::Unreadable(format!("more than {MAX_OWED} outputs are owed at once")));
        }
        if is_new {
            effect.taken.iter().for_each(|&transition| self.taken[transition] = true);
            for name in &effect.hazards {
                let known = self.findings.hazards.as_mut();
                if let Some(known) = known.filter(|known| known.iter().all(|it| it.name != *name)) {
                    known.push(Reached { name: (*name).into(), at: self.at });
                }
            }
        }
        Ok(())
    }

    fn finish(mut self) -> Findings {
        let model = self.subject.tested();
        let is_own = |id: TransitionId| {
            self.subject.part.as_ref().is_none_or(|it| it.contains(model.transitions[id].machine))
        };
        for (id, copies) in
            model.transitions_by_id().into_iter().filter(|(_, copies)| copies.iter().copied().any(is_own))
        {
            let is_met = copies.iter().any(|&copy| self.taken[copy]);
            let list = if is_met { &mut self.findings.covered } else { &mut self.findings.missed };
            list.push(format!("transition:{id}"));
        }
        if self.findings.departure.is_none() {
            self.findings.open_outputs += self.judge.owed();
        }
        self.findings
    }
}

/// Judges the outputs of a step that ends at `now`, which is when they are taken to have come.
fn judge(judge: &mut Judge<'_>, effect: &Effect<'_>, actual: &[Output], now: u64) -> Result<(), Miss> {
    let (earlier, last) = match effect.outputs.split_last() {
        Some(((0, last), earlier)) => (earlier, &last[..]),
        _ => (&effect.outputs[..], &[][..]),
    };
    earlier.iter().for_each(|(ago, outputs)| judge.expect(0, outputs, Window::at(now - ago)));
    judge.reach(now)?;
    judge.reply(0, last, actual, now)
}
