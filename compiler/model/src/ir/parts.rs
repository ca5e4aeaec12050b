//! The parts that a spec is built from. No run depends on them: they only group names.

use super::{Model, Span};

/// One use of a component. All that it declares has its name and a dot before its own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    /// Its path, such as `leg[Left].meter[2]`.
    pub name: String,
    /// Its title, or else its component's.
    pub title: Option<String>,
    /// The name of its component.
    pub component: String,
    /// The title of its component.
    pub component_title: Option<String>,
    /// The name of its component in the source.
    pub component_span: Span,
    /// The names of its signals that are parameters, without its path.
    pub parameters: Vec<String>,
    /// The position of the part that it is declared in.
    pub parent: Option<usize>,
    /// Its name in the source, which all of an array share.
    pub span: Span,
}

impl Part {
    /// Whether what has this `name` is in it, at any depth.
    pub fn holds(&self, name: &str) -> bool {
        name.strip_prefix(&self.name).is_some_and(|rest| rest.starts_with('.'))
    }
}

impl Model {
    /// The position of the innermost part that holds what has this `name`.
    pub fn part_of(&self, name: &str) -> Option<usize> {
        self.parts.iter().rposition(|part| part.holds(name))
    }
}

/// `name` without its indices: `leg.meter.out` for `leg[Left].meter[2].out`.
pub fn without_indices(name: &str) -> String {
    let mut depth = 0_usize;
    let is_outside = |letter: &char| {
        let was_outside = depth == 0;
        depth = (depth + usize::from(*letter == '[')).saturating_sub(usize::from(*letter == ']'));
        was_outside && depth == 0
    };
    name.chars().filter(is_outside).collect()
}

/// The ids in a list with commas between them. A comma in brackets is part of an id.
pub fn split_ids(list: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0_usize;
    list.split(move |letter| {
        depth = (depth + usize::from(letter == '[')).saturating_sub(usize::from(letter == ']'));
        letter == ',' && depth == 0
    })
}
