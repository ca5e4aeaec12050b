//! The ticks after the last step of a test, in which outputs with a tolerance may still come.
//!
//! Their outputs are not judged, but the implementation goes on working, and so needs a value for each `choose`.

use serde_json::Value as Json;

use super::{Action, Response, Test};
use crate::interp::{Interpreter, Menu, Move};
use crate::ir::{Model, Type};

impl Test {
    /// What each tick after the last step gives, for as long as the model lets time pass. A `choose` gets its first value.
    pub fn further_ticks<'m>(&self, model: &'m Model) -> impl Iterator<Item = Response> + use<'m> {
        let mut course = Interpreter::new(model).for_test(self.failure.as_deref()).ok().and_then(|interp| {
            let config = interp.last_outcome(&self.run.replay(&interp).ok()?.trace)?.end.ok()?;
            Some((interp, config))
        });
        std::iter::from_fn(move || {
            let (interp, config) = course.take()?;
            let outcome = interp.step(&config, &Move::Tick, &mut |_: &Type, menu: Menu<'_>| menu.get(0));
            course = Some((interp, outcome.end.ok()?));
            Some(Response::of(model, &outcome.record))
        })
    }

    /// The choices of [`Test::further_ticks`].
    pub fn overtime<'m>(&self, model: &'m Model) -> impl Iterator<Item = Vec<Json>> + use<'m> {
        self.further_ticks(model).map(|tick| tick.choices)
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
