//! A run to step through. Each step is a radio button, so the arrow keys move along it without any script.

use faultweave_model::interp::Interpreter;
use faultweave_model::story::HappeningKind;
use maud::{Markup, html};

use super::figure;
use crate::Trace;
use crate::report::evidence::Evidence;

/// How many steps of a run are shown; the last ones are kept.
const MAX_SCENES: usize = 200;

impl Evidence {
    /// `name` is unlike that of any other run on the page.
    pub(super) fn show_run(&self, name: &str, run: &Trace) -> Markup {
        self.drawn(|| self.draw_run(name, run))
    }

    fn draw_run(&self, name: &str, run: &Trace) -> Markup {
        let Trace { model, moves: trace, loop_start } = run;
        let (interp, story) = (Interpreter::new(model), run.story());
        let first = story.len().saturating_sub(MAX_SCENES);
        let (mut config, mut from) = (interp.blank(), 0);
        let ends = story[first..].iter().skip(1).map(|scene| scene.step).chain([trace.steps.len()]);
        let states = Vec::from_iter(ends.map(|end| {
            let steps = trace.steps.slice(std::mem::replace(&mut from, end)..end);
            config = interp.stretches(config.clone(), &steps, None).last()?.1.end.ok()?;
            Some(
                Vec::from_iter(model.behaviour().map(|(id, _)| model.state_name(config.states[id])))
                    .join(", "),
            )
        }));
        html! {
            @if first > 0 { p.faint { "Steps 0 to " (first - 1) " are left out." } }
            ol.run {
                @for ((number, scene), state) in story.iter().enumerate().skip(first).zip(states) {
                    li.loops[*loop_start == Some(scene.step)] { label {
                        input type="radio" name=(name) checked[number + 1 == story.len()];
                        span.number { (number) }
                        code.action { (scene.action) }
                        span.events {
                            @for event in &scene.events {
                                @match event.kind {
                                    HappeningKind::Output => strong { "output " (event.text) },
                                    HappeningKind::Gate => span.faint { (event.text) },
                                    _ => span { (event.text) },
                                }
                            }
                            @if let Some(error) = &scene.error { strong.error { "error: " (error) } }
                            @if let Some(state) = state.filter(|it| !it.is_empty()) { span.state { "Now in " (state) } }
                        }
                    } }
                }
            }
            p.faint.screen { "Pick a step, or move with the arrow keys, to see the states after it." }
            details.screen {
                summary { "As a sequence chart" }
                (figure(faultweave_diagram::run_svg(&interp, trace, *loop_start)))
            }
        }
    }
}
