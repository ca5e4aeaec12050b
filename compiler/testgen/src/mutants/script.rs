//! What it means for a run to kill a mutant.
//!
//! The run is one of the spec's, and the mutant is made to follow it. It is killed at the first step in
//! which its outputs differ from the spec's, or it has a run-time error. Nothing else shows: where its
//! `choose` is not offered the run's next choice it takes the first option, and a delivery from a channel on
//! which it has nothing does nothing.

use faultweave_model::interp::{Config, Interpreter, Menu, Move, Outcome, Output, Stop, Trace};
use faultweave_model::ir::{Span, Type, Value};
use rustc_hash::FxHashSet;

use super::Mutant;

/// How many steps a mutant may make one at a time within a wait that the spec makes in one go.
const MAX_LAG: usize = 1 << 20;

/// How a mutant does in a step.
#[expect(clippy::large_enum_variant, reason = "the large variant is the usual one, and is never stored")]
pub enum Reaction {
    /// It gives the spec's outputs.
    Alike(Outcome),
    Killed,
    /// The step is too much work for the interpreter.
    Unclear,
}

/// Makes a move of the spec on a mutant, with as many of its choices as fit.
pub fn follow(mutant: &Interpreter<'_>, config: &Config, action: &Move, mut choices: &[Value]) -> Outcome {
    let mut chooser = |_: &Type, menu: Menu<'_>| {
        choices.split_off_first().filter(|value| menu.offers(value)).cloned().or_else(|| menu.get(0))
    };
    mutant.step(config, action, &mut chooser)
}

/// Makes the mutant follow a step in which the spec gives `expected`.
pub fn react(
    mutant: &Interpreter<'_>,
    config: &Config,
    action: &Move,
    choices: &[Value],
    expected: &[Output],
) -> Reaction {
    let mut outcome = follow(mutant, config, action, choices);
    match outcome.end {
        Err(Stop::Error(_)) => return Reaction::Killed,
        Err(Stop::TooMuchWork | Stop::BadChoice) => return Reaction::Unclear,
        Err(Stop::Impossible) => outcome.end = Ok(config.clone()),
        Ok(_) => {}
    }
    let given = outcome.record.outputs.iter().map(|output| (output.event, &output.args));
    let agrees = given.eq(expected.iter().map(|output| (output.event, &output.args)));
    if agrees { Reaction::Alike(outcome) } else { Reaction::Killed }
}

/// A run of the spec, ready to be played to many mutants.
pub struct Script {
    pub trace: Trace,
    /// Each step or idle wait: where in the trace it ends, and its outputs.
    beats: Vec<(usize, Vec<Output>)>,
    /// Where the transitions that it takes are written.
    pub taken: FxHashSet<Span>,
    /// Where it leaves the spec.
    pub end: Config,
}

/// How a mutant does in a whole script.
pub enum Ending {
    /// It gives the spec's outputs throughout, and is then in this configuration.
    Alive(Box<Config>),
    /// So many steps of the trace kill it.
    Killed(usize),
    Unclear,
}

impl Script {
    /// The script of `trace`, if each of its steps settles.
    pub fn new(spec: &Interpreter<'_>, trace: Trace) -> Option<Script> {
        let (mut beats, mut taken, mut end) = (Vec::new(), FxHashSet::default(), spec.blank());
        for (stretch, outcome) in spec.stretches(spec.blank(), &trace.steps, None) {
            end = outcome.end.ok()?;
            taken.extend(outcome.record.taken.iter().map(|&id| spec.model.transitions[id].span));
            beats.push((stretch.end, outcome.record.outputs));
        }
        Some(Script { trace, beats, taken, end })
    }

    /// Whether it comes by the place of `mutant`, as far as that is known without playing it.
    pub fn may_kill(&self, mutant: &Mutant) -> bool {
        mutant.taken.is_none_or(|place| self.taken.contains(&place))
    }

    /// The first so many `steps` of its trace.
    pub fn beginning(&self, steps: usize) -> Trace {
        Trace { steps: self.trace.steps.slice(..steps) }
    }

    /// Plays it to a mutant, and counts the steps and transitions that this takes in `steps`.
    pub fn play(&self, mutant: &Interpreter<'_>, steps: &mut u64) -> Ending {
        let (mut config, mut done) = (mutant.blank(), 0);
        let mut allowed = self.beats.len() + MAX_LAG;
        for (end, expected) in &self.beats {
            while done < *end {
                let Some(left) = allowed.checked_sub(1) else { return Ending::Unclear };
                allowed = left;
                let (action, choices) = &self.trace.steps[done];
                done += 1;
                *steps += 1;
                let mut outcome = match react(mutant, &config, action, choices, expected) {
                    Reaction::Alike(outcome) => outcome,
                    Reaction::Killed => return Ending::Killed(done),
                    Reaction::Unclear => return Ending::Unclear,
                };
                *steps += outcome.record.taken.len() as u64 / 4;
                done += mutant.idle(&config, &mut outcome, (end - done) as u64) as usize;
                let Ok(next) = outcome.end else { return Ending::Unclear };
                config = next;
            }
        }
        Ending::Alive(Box::new(config))
    }
}
