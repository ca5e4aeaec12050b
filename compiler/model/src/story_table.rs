//! A story as a table of text: a number and a move for each scene, and beside them what it brings about.

use crate::interp::{Interpreter, Trace};
use crate::story::{HappeningKind, Scene};

/// A move longer than this has a line of its own.
const WIDEST_ACTION: usize = 32;

/// How a piece of the table stands out, where styles can be shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Emphasis {
    /// What the reader looks for.
    Strong,
    /// A detail.
    Faint,
    /// An error.
    Bad,
}

/// Scenes, numbered from `first`. The one that begins with step number `loop_start` is marked.
pub fn table(
    scenes: &[Scene],
    first: usize,
    loop_start: Option<usize>,
    paint: impl Fn(Emphasis, &str) -> String,
) -> String {
    let widths = scenes.iter().map(|scene| scene.action.chars().count());
    let width = widths.filter(|&width| width <= WIDEST_ACTION).max().unwrap_or(0);
    let mut rows = Vec::new();
    for (number, scene) in (first..).zip(scenes) {
        if loop_start == Some(scene.step) {
            rows.push(format!("       {}", paint(Emphasis::Strong, "and from here, over and over:")));
        }
        let events = scene.events.iter().map(|event| match event.kind {
            HappeningKind::Output => paint(Emphasis::Strong, &format!("output {}", event.text)),
            HappeningKind::Gate => paint(Emphasis::Faint, &event.text),
            _ => event.text.clone(),
        });
        let error = scene.error.iter().map(|error| format!("{}: {error}", paint(Emphasis::Bad, "error")));
        let mut lines = events.chain(error);
        let beside = if scene.action.chars().count() <= width { lines.next() } else { None };
        rows.push(format!("{number:>5}  {:width$}  {}", scene.action, beside.unwrap_or_default()));
        rows.extend(lines.map(|line| format!("{:5}  {:width$}  {line}", "", "")));
    }
    rows.iter().flat_map(|row| [row.trim_end(), "\n"]).collect()
}

impl Interpreter<'_> {
    /// The story of `trace` as plain text. An endless run repeats from step number `loop_start`.
    pub fn tell(&self, trace: &Trace, loop_start: Option<usize>) -> String {
        table(&self.story(trace, loop_start), 0, loop_start, |_, text| text.to_owned())
    }
}
