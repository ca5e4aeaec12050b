//! The plain interpreter: the definition of a step.
//!
//! It is written to be read beside the language reference, not to be fast. The search engines are
//! tested against it, and every run that leaves the tool takes its outputs from it.

mod choices;
mod config;
mod control_path;
mod error;
mod eval;
mod idle;
mod journal;
mod machines;
mod messages;
mod mitigation;
mod moves;
mod observe;
pub mod operators;
mod step;
mod steps;
mod time;

pub use choices::{Chooser, Menu, Occasion, Recorded};
pub use config::{Config, Memory, QueuedMessage};
pub use error::{RunError, RunErrorKind, Stop};
pub use journal::{Act, Sender};
pub use mitigation::Phase;
pub use moves::{Move, Trace};
use step::Step;
pub use steps::Steps;

use crate::ir::*;
use crate::wiring::Wiring;

/// How many transitions one step may take; one more is a livelock.
pub const MAX_TRANSITIONS: usize = 10_000;

/// How many steps a run may have, a wait counting once for each tick.
pub const MAX_TICKS: u64 = 1 << 40;

/// How many of them the interpreter makes one at a time, as it must unless ticks in a row do the same.
pub const MAX_MADE: u64 = 20_000_000;

/// How many copies of one message a `delay` holds back.
pub const MAX_DELAYED: usize = 4;

/// An output, and where it was sent from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    /// The output.
    pub event: EventId,
    /// Its arguments.
    pub args: Vec<Value>,
    /// The `send` statement.
    pub span: Span,
}

/// What happened in a step.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Record {
    /// The values that `choose` gave, in the order asked.
    pub choices: Vec<(Type, Value)>,
    /// The outputs, in the order sent.
    pub outputs: Vec<Output>,
    /// The transitions taken, in order.
    pub taken: Vec<TransitionId>,
    /// What `sent` sees: the input that arrived, the outputs sent and the messages offered.
    pub sent: Vec<(EventId, Vec<Value>)>,
}

/// The result of trying a move.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// What happened, up to the point where the step stopped if it did.
    pub record: Record,
    /// The settled configuration, or why there is none.
    pub end: Result<Config, Stop>,
    /// How many operations it took.
    pub work: u64,
}

impl Outcome {
    /// The values that `choose` gave.
    pub fn choices(&self) -> Vec<Value> {
        self.record.choices.iter().map(|(_, value)| value.clone()).collect()
    }
}

/// Runs steps of one model.
#[derive(Clone, Debug)]
pub struct Interpreter<'m> {
    /// The model.
    pub model: &'m Model,
    /// Its weave.
    pub wiring: Wiring<'m>,
    /// The failure whose tests it runs; `None` for all other runs.
    pub failure: Option<FailureId>,
}

impl<'m> Interpreter<'m> {
    /// An interpreter for `model`.
    pub fn new(model: &'m Model) -> Self {
        Interpreter { model, wiring: Wiring::new(model), failure: None }
    }

    /// Whether a tick can change anything.
    pub fn is_timed(&self) -> bool {
        let Wiring { longest_after, longest_start, periods, debounces, tampers, .. } = &self.wiring;
        longest_after.iter().chain(longest_start).any(|&ticks| ticks > 0)
            || !periods.is_empty()
            || !debounces.is_empty()
            || tampers.iter().flatten().any(|(_, tamper)| matches!(tamper, Tamper::Delay(_)))
            || self.model.channels.iter().any(|channel| channel.deadline.is_some())
            || self
                .model
                .nodes
                .iter()
                .any(|node| matches!(node.gate, Gate::Held(..) | Gate::Within(..) | Gate::Total(..)))
    }

    /// Makes a move from `config`. [`Move::Start`] is made from [`Interpreter::blank`].
    pub fn step(&self, config: &Config, action: &Move, chooser: &mut dyn Chooser) -> Outcome {
        Step::new(self, config.clone(), chooser).run(action)
    }

    /// Makes a move with the given choices, all of which it must ask for.
    pub fn step_with(&self, config: &Config, action: &Move, choices: &[Value]) -> Outcome {
        let mut outcome = self.step(config, action, &mut Recorded(choices));
        if outcome.end.is_ok() && outcome.record.choices.len() < choices.len() {
            outcome.end = Err(Stop::BadChoice);
        }
        outcome
    }

    /// The value of `expr` in a settled configuration, as if nothing had been sent or taken.
    pub fn evaluate(&self, config: &Config, expr: &Expr) -> Result<Value, Stop> {
        Step::new(self, config.clone(), &mut Recorded(&[])).eval(expr, &mut eval::Frame::default())
    }

    /// The outcome of the last step of `trace`, or of the first that stops.
    pub fn last_outcome(&self, trace: &Trace) -> Option<Outcome> {
        self.stretches(self.blank(), &trace.steps, None).last().map(|(_, outcome)| outcome)
    }

    /// Replays `trace` from the start, giving each step's outcome. It ends after a step that stops.
    pub fn replay<'a>(&'a self, trace: &'a Trace) -> impl Iterator<Item = Outcome> + 'a {
        let mut config = Some(self.blank());
        trace.steps.iter().map_while(move |(action, choices)| {
            let outcome = self.step_with(config.as_ref()?, action, choices);
            config = outcome.end.as_ref().ok().cloned();
            Some(outcome)
        })
    }
}
