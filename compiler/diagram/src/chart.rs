//! What a sequence chart says, before it has a layout or a format.

use crate::text::Line;

/// Lifelines, and what happens on them from top to bottom.
#[derive(Debug)]
pub struct Chart {
    /// The name over each lifeline. There is at least one.
    pub lanes: Vec<Line>,
    pub rows: Vec<Row>,
}

#[derive(Debug)]
pub enum Row {
    /// A step begins, or something is said of the run itself.
    Divider(Line),
    /// An event goes from one lane to another.
    Arrow(usize, usize, Line),
    /// Something happens on one lane.
    Note(usize, Vec<Line>),
    /// Something holds of the whole system.
    Remark(Line),
}
