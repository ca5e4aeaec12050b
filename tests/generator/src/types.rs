//! The types of a generated spec.

use std::fmt;

use crate::dice::Dice;

/// The values of every enum; a smaller one has the first few.
pub const VARIANTS: [&str; 3] = ["A", "B", "C"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    Bool,
    /// Inclusive bounds.
    Range(i64, i64),
    /// The enum of that many values, which is named after the number.
    Enum(usize),
    /// The element, and the index: an enum, or a range from 0.
    Array(Box<Type>, Box<Type>),
}

impl Type {
    /// How many values the type has.
    pub fn size(&self) -> u64 {
        match self {
            Type::Bool => 2,
            Type::Range(lo, hi) => (hi - lo + 1) as u64,
            Type::Enum(values) => *values as u64,
            Type::Array(element, index) => element.size().pow(index.size() as u32),
        }
    }

    /// The type itself, then what indexing it once gives, then twice.
    pub fn layers(&self) -> impl Iterator<Item = &Type> {
        std::iter::successors(Some(self), |ty| match ty {
            Type::Array(element, _) => Some(element),
            _ => None,
        })
    }

    pub fn is_range(&self) -> bool {
        matches!(self, Type::Range(..))
    }

    /// Whether every value of `other` is one of this type.
    pub fn holds(&self, other: &Type) -> bool {
        match (self, other) {
            (Type::Range(lo, hi), Type::Range(from, to)) => lo <= from && to <= hi,
            _ => self == other,
        }
    }

    /// Any value, written out.
    pub fn literal(&self, dice: &Dice) -> String {
        match self {
            Type::Bool => dice.percent(50).to_string(),
            Type::Range(lo, hi) => dice.int(*lo, *hi).to_string(),
            Type::Enum(values) => format!("{self}.{}", VARIANTS[dice.below(*values)]),
            Type::Array(element, index) => array(dice, index, || element.literal(dice)),
        }
    }
}

/// An array expression, in either of its forms.
pub fn array(dice: &Dice, index: &Type, element: impl Fn() -> String) -> String {
    if index.is_range() && dice.percent(60) {
        format!("[{}]", list((0..index.size()).map(|_| element())))
    } else {
        format!("[{}; {}]", element(), length(index))
    }
}

fn length(index: &Type) -> String {
    if index.is_range() { index.size().to_string() } else { index.to_string() }
}

/// The items with commas between them.
pub fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

/// The items in brackets, or nothing if there are none.
pub fn arguments(items: impl IntoIterator<Item = String>) -> String {
    let items = list(items);
    if items.is_empty() { items } else { format!("({items})") }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Bool => write!(f, "bool"),
            Type::Range(lo, hi) => write!(f, "{lo}..{hi}"),
            Type::Enum(values) => write!(f, "E{values}"),
            Type::Array(element, index) => write!(f, "[{element}; {}]", length(index)),
        }
    }
}
