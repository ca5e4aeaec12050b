//! A run under construction.

use std::path::Path;
use std::rc::Rc;

use anyhow::{Context, bail};
use faultweave_model::interp::{Chooser, Config, Interpreter, Move, Outcome, Steps, Stop, Trace};
use faultweave_model::suite::{Run, Suite, Test};
use faultweave_testgen::RandomMoves;

use super::runs;
use crate::output::Output;

/// The steps of one command, and where they lead.
struct Turn {
    steps: Trace,
    end: Result<Config, Stop>,
}

/// The run so far, and what was taken back.
pub struct Session<'a> {
    pub(super) interp: Rc<Interpreter<'a>>,
    random: RandomMoves,
    done: Vec<Turn>,
    undone: Vec<Turn>,
}

impl<'a> Session<'a> {
    /// A run that has not started.
    pub fn new(interp: &'a Interpreter<'a>, seed: u64, with_faults: bool) -> Self {
        let faults: Vec<_> = interp.model.faults.indices().filter(|_| with_faults).collect();
        Session {
            interp: Rc::new(interp.clone()),
            random: RandomMoves::new(interp, &faults, seed),
            done: Vec::new(),
            undone: Vec::new(),
        }
    }

    /// The configuration, unless the run has ended in an error.
    pub fn config(&self) -> Option<Config> {
        self.done.last().map_or_else(|| Some(self.interp.blank()), |turn| turn.end.clone().ok())
    }

    /// Why the run has ended, if it has.
    pub fn stop(&self) -> Option<&Stop> {
        self.done.last()?.end.as_ref().err()
    }

    /// All its steps.
    pub fn trace(&self) -> Trace {
        self.done.iter().fold(Trace::default(), |all, turn| all.then(&turn.steps))
    }

    /// Makes a move `times` over as one turn, stopping early at an error or where the move is not possible.
    pub fn make(&mut self, action: &Move, times: u64, chooser: &mut dyn Chooser) -> anyhow::Result<()> {
        let config =
            self.config().context("the run has ended in an error; `undo` takes the last step back")?;
        let mut turn = Turn { steps: Trace::default(), end: Ok(config) };
        while let left @ 1.. = times - turn.steps.steps.len() as u64 {
            let Ok(config) = &turn.end else { break };
            let mut outcome = self.interp.step(config, action, chooser);
            let more =
                if *action == Move::Tick { self.interp.idle(config, &mut outcome, left - 1) } else { 0 };
            match outcome.end {
                Err(Stop::Impossible | Stop::BadChoice) if !turn.steps.steps.is_empty() => break,
                Err(Stop::Impossible) => {
                    bail!("`{}` is not possible here", self.interp.model.show_move(action))
                }
                Err(Stop::BadChoice) => bail!("nothing was chosen, so the move was not made"),
                _ => turn.steps.steps.repeat((action.clone(), outcome.choices()), 1 + more as usize),
            }
            turn.end = outcome.end;
        }
        self.add(turn);
        Ok(())
    }

    fn add(&mut self, turn: Turn) {
        self.undone.clear();
        self.done.push(turn);
    }

    fn add_step(&mut self, action: Move, outcome: Outcome) {
        self.add(Turn {
            steps: Trace { steps: Steps::from_iter([(action, outcome.choices())]) },
            end: outcome.end,
        });
    }

    /// Starts the run with random choices.
    pub fn start_at_random(&mut self) {
        let outcome = self.random.make(&self.interp, &self.interp.blank(), &Move::Start);
        self.add_step(Move::Start, outcome);
    }

    /// Makes up to `steps` random moves.
    pub fn roll(&mut self, steps: u32) {
        for _ in 0..steps {
            let Some((action, outcome)) =
                self.config().and_then(|config| self.random.roll(&self.interp, &config))
            else {
                return;
            };
            self.add_step(action, outcome);
        }
    }

    /// Takes up to `turns` back, but never the start. Says whether there was one.
    pub fn undo(&mut self, turns: usize) -> bool {
        let kept = self.done.len().saturating_sub(turns).max(1);
        let any = kept < self.done.len();
        self.undone.extend(self.done.drain(kept..).rev());
        any
    }

    /// Makes up to `turns` again that were taken back. Says whether there was one.
    pub fn redo(&mut self, turns: usize) -> bool {
        let any = !self.undone.is_empty();
        self.done.extend(self.undone.drain(self.undone.len().saturating_sub(turns)..).rev());
        any
    }

    /// Replaces the run by one from a file, with a turn for each of its steps.
    pub fn load(&mut self, path: &Path, id: Option<&str>) -> anyhow::Result<()> {
        let runs::Loaded { interp, trace, lengths, .. } = runs::load(&self.interp, path, id)?;
        self.interp = Rc::new(interp);
        let (mut from, mut config) = (0, self.interp.blank());
        (self.done, self.undone) = Default::default();
        for length in lengths {
            let steps = trace.steps.slice(from..from + length);
            let last = self.interp.stretches(config.clone(), &steps, None).last();
            let end = last.map_or(Err(Stop::Impossible), |(_, outcome)| outcome.end);
            (from, config) = (from + length, end.clone().unwrap_or(config));
            self.done.push(Turn { steps: Trace { steps }, end });
        }
        Ok(())
    }

    /// Writes the run as a suite of one test.
    pub fn save(&self, path: &Path) -> anyhow::Result<()> {
        let test = Test {
            id: "sim".into(),
            failure: self.interp.failure.map(|id| self.interp.model.failures[id].name.clone()),
            covers: Vec::new(),
            run: Run::record(&self.interp, &self.trace()),
            origin: None,
        };
        let suite = Suite { tests: vec![test], ..Suite::new(self.interp.model) };
        Output::to(path).json(&suite)
    }
}
