//! A run, a step at a time.

use std::fmt::{self, Display, Formatter};

use faultweave_model::story::{HappeningKind, Scene};

use super::column;
use crate::output::style::{BAD, FAINT, STRONG};

/// Scenes, numbered from `first`. The one that begins with step number `loop_start` is marked.
pub struct Story<'a> {
    /// The scenes.
    pub scenes: &'a [Scene],
    /// The number of the first.
    pub first: usize,
    /// The step of the trace from which the run repeats.
    pub loop_start: Option<usize>,
}

impl<'a> Story<'a> {
    /// A run from its start to its end.
    pub fn of(scenes: &'a [Scene]) -> Self {
        Story { scenes, first: 0, loop_start: None }
    }
}

impl Display for Story<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let width = column(self.scenes.iter().map(|scene| &scene.action), 32);
        for (number, scene) in (self.first..).zip(self.scenes) {
            if self.loop_start == Some(scene.step) {
                writeln!(f, "       {STRONG}and from here, over and over:{STRONG:#}")?;
            }
            let events = scene.events.iter().map(|event| match event.kind {
                HappeningKind::Output => format!("{STRONG}output {}{STRONG:#}", event.text),
                HappeningKind::Gate => format!("{FAINT}{}{FAINT:#}", event.text),
                _ => event.text.clone(),
            });
            let mut lines =
                events.chain(scene.error.iter().map(|error| format!("{BAD}error{BAD:#}: {error}")));
            let beside = if scene.action.chars().count() <= width { lines.next() } else { None };
            writeln!(
                f,
                "{}",
                format!("{number:>5}  {:width$}  {}", scene.action, beside.unwrap_or_default()).trim_end()
            )?;
            lines.try_for_each(|line| writeln!(f, "{:5}  {:width$}  {line}", "", ""))?;
        }
        Ok(())
    }
}
