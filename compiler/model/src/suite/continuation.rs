//! The spec left running after the last step of a test, while the implementation is still heard.
//!
//! What the spec sends then may come, and nothing else may. Its course is known as long as a tick is possible and
//! the implementation is told the value of each `choose`. From there on the course is *open*: the implementation
//! may choose as it likes, deliver a message that is overdue, or go on after a mitigation, so only the names of its
//! outputs are judged.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use rustc_hash::FxHashSet;
use serde_json::Value as Json;

use super::{Action, Judge, Response, Test, Window};
use crate::interp::{Config, Interpreter, Menu, Move, Phase};
use crate::ir::{Model, Type};

/// How many outcomes of one move are followed in an open course, and how many in all.
const MAX_BRANCHES: usize = 256;
const MAX_OUTCOMES: usize = 20_000;

/// The spec after the last step of a test. As an iterator, it gives the ticks of its known course, in which
/// each `choose` gets its first value.
pub struct Continuation<'m> {
    interp: Interpreter<'m>,
    /// Where the spec may stand.
    configs: Vec<Config>,
    is_open: bool,
    outcomes_left: usize,
}

impl<'m> Continuation<'m> {
    /// The spec left running from `end`. Without one it sends nothing.
    pub fn new(interp: Interpreter<'m>, end: Option<Config>) -> Self {
        Continuation { interp, configs: Vec::from_iter(end), is_open: false, outcomes_left: MAX_OUTCOMES }
    }

    /// Lets a tick pass, and has `judge` allow what the spec sends in it. Gives the choices of the tick, if the
    /// implementation `is_told` them.
    pub fn allow_tick(&mut self, judge: &mut Judge<'_>, window: Window, is_told: bool) -> Vec<Json> {
        let Some(Response { choices, outputs }) = self.known_tick(is_told) else {
            judge.allow_names(self.open_tick());
            return Vec::new();
        };
        judge.allow(&outputs, window);
        choices
    }

    fn known_tick(&mut self, is_told: bool) -> Option<Response> {
        let config = self.configs.first_mut().filter(|_| !self.is_open)?;
        let mut first = |_: &Type, menu: Menu<'_>| menu.get(0).filter(|_| is_told);
        let outcome = self.interp.step(config, &Move::Tick, &mut first);
        *config = outcome.end.ok()?;
        Some(Response::of(self.interp.model, &outcome.record))
    }

    /// Lets a tick pass with any choices, and any deliveries around it. Gives the names of what the spec may send.
    pub fn open_tick(&mut self) -> BTreeSet<String> {
        self.is_open = true;
        let (model, mut names) = (self.interp.model, BTreeSet::new());
        // Each configuration comes with whether the tick has passed.
        let mut waiting = Vec::from_iter(self.configs.drain(..).map(|config| (config, false)));
        let mut seen = FxHashSet::from_iter(waiting.clone());
        while let Some((config, has_ticked)) = waiting.pop().filter(|_| self.outcomes_left > 0) {
            for (from, action) in self.open_moves(&config, has_ticked) {
                let mut branches = 0;
                let _ = self.interp.each_outcome(&from, &action, |outcome, _| {
                    branches += 1;
                    if let Ok(end) = outcome.end {
                        let sent = outcome.record.outputs.iter();
                        names.extend(sent.map(|output| model.events[output.event].name.clone()));
                        let next = (end, has_ticked || action == Move::Tick);
                        if seen.insert(next.clone()) {
                            waiting.push(next);
                        }
                    }
                    if branches < MAX_BRANCHES { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
                });
                self.outcomes_left = self.outcomes_left.saturating_sub(branches);
            }
            if has_ticked {
                self.configs.push(config);
            }
        }
        names
    }

    /// The moves that an implementation may make by itself in `config`, each with where it is made from.
    fn open_moves(&self, config: &Config, has_ticked: bool) -> Vec<(Config, Move)> {
        let (mut from, mut moves) = (config.clone(), Vec::new());
        // Time goes on as it did in the mitigation, or as its rule says.
        if let Some((failure, _)) = self.interp.mitigated().filter(|_| config.phase == Phase::Over) {
            moves.push((config.clone(), Move::Clear(failure.fault)));
            from.phase = Phase::Running;
        }
        let deliveries = self.interp.model.channels.indices().map(Move::Deliver);
        moves.extend(
            deliveries.chain((!has_ticked).then_some(Move::Tick)).map(|action| (from.clone(), action)),
        );
        moves
    }

    /// Whether the spec sends nothing more that is not known yet.
    pub fn is_over(&self) -> bool {
        self.configs.is_empty()
    }
}

impl Iterator for Continuation<'_> {
    type Item = Response;

    fn next(&mut self) -> Option<Response> {
        self.known_tick(true)
    }
}

impl Test {
    /// `model` left running after the last step.
    pub fn continuation<'m>(&self, model: &'m Model) -> Continuation<'m> {
        let plain = Interpreter::new(model);
        let interp = plain.for_test(self.failure.as_deref()).unwrap_or(plain);
        let end = self.run.replay(&interp).ok().and_then(|it| interp.last_outcome(&it.trace)?.end.ok());
        Continuation::new(interp, end)
    }

    /// How many ticks after the last step an output may still come.
    pub fn overtime_ticks(&self, model: &Model) -> u64 {
        let tolerances = model.tolerances();
        let longest = |response: &Response| {
            response.outputs.iter().filter_map(|it| tolerances.get(&it.name).copied()).max().unwrap_or(0)
        };
        let left = self.run.steps.iter().fold(longest(&self.run.start), |left, step| {
            let waited = if let Action::Wait { wait_ms } = step.action { wait_ms } else { 0 };
            left.saturating_sub(waited).max(longest(&step.response))
        });
        left / model.tick_ms
    }
}
