//! A run, a step at a time.

use std::fmt::{self, Display, Formatter};

use faultweave_model::story::Scene;
use faultweave_model::telling::{Emphasis, table};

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
        let paint = |emphasis, text: &str| {
            let style = match emphasis {
                Emphasis::Strong => STRONG,
                Emphasis::Faint => FAINT,
                Emphasis::Bad => BAD,
            };
            format!("{style}{text}{style:#}")
        };
        f.write_str(&table(self.scenes, self.first, self.loop_start, paint))
    }
}
