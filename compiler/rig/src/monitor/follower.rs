//! The spec's side of a log.
//!
//! A running system comes back to the same few configurations, so each step from one is interpreted once and
//! then looked up. That memory is bounded, and is left alone for a while if a log does not repeat itself.

use faultweave_model::interp::{Config, Interpreter, MAX_MADE, Menu, Move, Stop};
use faultweave_model::ir::{Model, NodeId, TransitionId, Type};
use faultweave_model::suite::{Output, Response, Tolerances};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;
use serde_json::Value as Json;

/// About how much memory the remembered steps may take.
const MEMORY_BYTES: usize = 16 << 20;

/// After a memory that was of little use, how many times as many steps are made without one.
const REST: usize = 50;

/// What the spec does in one step of a log.
#[derive(Default)]
pub struct Effect<'m> {
    /// The outputs of each tick or move that has any, with how long before the end of the step they are sent.
    pub outputs: Vec<(u64, Vec<Output>)>,
    pub taken: Vec<TransitionId>,
    pub hazards: Vec<&'m str>,
}

/// Why a step cannot be followed.
#[derive(Debug, thiserror::Error)]
pub enum Trouble {
    #[error("{}", if *.0 == Stop::BadChoice { "the spec has a `choose` in this step, so the line needs its \"choices\"".into() } else { .0.to_string() })]
    Stopped(#[from] Stop),
    #[error("the spec is busy in more than {MAX_MADE} ticks of this wait; split it over several lines")]
    TooLong,
    #[error("{0} cannot be read as a choice of `{1}`")]
    Misfit(String, String),
}

/// Where the spec stands.
enum Here {
    Remembered(usize),
    Elsewhere(Box<Config>),
}

pub struct Follower<'m> {
    interp: Interpreter<'m>,
    tolerances: &'m Tolerances,
    hazards: Vec<(&'m str, NodeId)>,
    here: Here,
    configs: IndexSet<Config, FxBuildHasher>,
    /// For a configuration, a move and its repeats: what happens, and the next configuration.
    steps: IndexMap<(usize, Move, u64), (Effect<'m>, usize), FxBuildHasher>,
    /// How many steps fit in the memory.
    capacity: usize,
    hits: usize,
    /// How many more steps are made without the memory.
    resting: usize,
    /// The effect of the latest step, if it is not remembered.
    latest: Effect<'m>,
}

impl<'m> Follower<'m> {
    pub fn new(model: &'m Model, tolerances: &'m Tolerances) -> Self {
        let interp = Interpreter::new(model);
        let arguments: usize =
            model.events.iter().map(|event| event.cell_bounds().count()).max().unwrap_or(0);
        let letters: usize = model.channels.iter().map(|channel| channel.capacity as usize).sum();
        let cells =
            model.vars.iter().map(|var| var.ty.cells()).sum::<usize>() + (letters + 4) * (arguments + 2);
        let bytes = 1024 + 32 * (cells + model.states.len() + model.nodes.len());
        Follower {
            here: Here::Elsewhere(interp.blank().into()),
            hazards: model.all_hazards().map(|(claim, node)| (claim.name.as_str(), node)).collect(),
            interp,
            tolerances,
            configs: IndexSet::default(),
            steps: IndexMap::default(),
            capacity: MEMORY_BYTES / bytes + 1,
            hits: 0,
            resting: 0,
            latest: Effect::default(),
        }
    }

    /// Goes back to before the start, and gives the move that starts.
    pub fn reset(&mut self, failure: Option<&str>) -> Result<Move, String> {
        let interp = self.interp.for_test(failure)?;
        self.here = Here::Elsewhere(interp.blank().into());
        if interp.failure != self.interp.failure {
            self.interp = interp;
            self.forget();
        }
        Ok(Move::Start)
    }

    fn forget(&mut self) {
        self.configs.clear();
        self.steps.clear();
        self.hits = 0;
    }

    /// Makes a move so many times. With its effect comes whether that may be new.
    pub fn make(
        &mut self,
        action: Move,
        times: u64,
        choices: &[Json],
    ) -> Result<(&Effect<'m>, bool), Trouble> {
        let (key, from) = match &self.here {
            Here::Remembered(at) => {
                (Some((*at, action.clone(), times)).filter(|_| choices.is_empty()), &self.configs[*at])
            }
            Here::Elsewhere(config) => (None, &**config),
        };
        if let Some(known) = key.as_ref().and_then(|key| self.steps.get_index_of(key)) {
            let (effect, next) = &self.steps[known];
            (self.here, self.hits) = (Here::Remembered(*next), self.hits + 1);
            return Ok((effect, false));
        }
        let (effect, next) = self.interpret(from, &action, times, choices)?;
        if self.steps.len().max(self.configs.len()) >= self.capacity {
            self.resting = if self.hits < self.capacity { REST * self.capacity } else { 1 };
            self.forget();
        }
        if self.resting > 0 {
            (self.here, self.latest, self.resting) = (Here::Elsewhere(next.into()), effect, self.resting - 1);
            return Ok((&self.latest, true));
        }
        let next = self.configs.insert_full(next).0;
        self.here = Here::Remembered(next);
        match key.filter(|_| effect.outputs.len() <= 1) {
            Some(key) => Ok((&self.steps.entry(key).or_insert((effect, next)).0, true)),
            None => {
                self.latest = effect;
                Ok((&self.latest, true))
            }
        }
    }

    fn interpret(
        &self,
        from: &Config,
        action: &Move,
        times: u64,
        choices: &[Json],
    ) -> Result<(Effect<'m>, Config), Trouble> {
        let model = self.interp.model;
        let (mut effect, mut reached, mut left) = (Effect::default(), None, times);
        let mut choices = choices.iter();
        for _ in 0..MAX_MADE {
            if left == 0 {
                let end = reached.unwrap_or_else(|| from.clone());
                return if choices.len() == 0 { Ok((effect, end)) } else { Err(Stop::BadChoice.into()) };
            }
            let before = reached.as_ref().unwrap_or(from);
            let mut misfit = None;
            let mut chooser = |ty: &Type, _: Menu<'_>| {
                let choice = choices.next()?;
                if !super::line::is_kind(ty, choice) {
                    misfit = Some(Trouble::Misfit(choice.to_string(), model.show_type(ty)));
                }
                model.from_json(ty, choice)
            };
            let mut outcome = self.interp.step(before, action, &mut chooser);
            misfit.map_or(Ok(()), Err)?;
            left -= 1 + self.interp.idle(before, &mut outcome, left - 1);
            let config = outcome.end?;
            for &(name, _) in self.hazards.iter().filter(|(_, node)| config.nodes[*node].value) {
                effect.hazards.extend(Some(name).filter(|name| !effect.hazards.contains(name)));
            }
            for &transition in &outcome.record.taken {
                effect.taken.extend(Some(transition).filter(|it| !effect.taken.contains(it)));
            }
            if !outcome.record.outputs.is_empty() {
                let (ago, outputs) = (left * model.tick_ms, Response::of(model, &outcome.record).outputs);
                let is_overdue =
                    outputs.iter().any(|it| self.tolerances.get(&it.name).copied().unwrap_or(0) < ago);
                effect.outputs.push((ago, outputs));
                // The step has departed already, whatever the rest of the wait brings.
                if is_overdue {
                    return Ok((effect, config));
                }
            }
            reached = Some(config);
        }
        Err(Trouble::TooLong)
    }
}
