//! Types and values.

use std::sync::Arc;

use serde::Serialize;

use super::{EnumId, Model, Span};

/// An enum type.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Enum {
    /// Its name.
    pub name: String,
    /// The names of its values; there is at least one.
    pub values: Vec<String>,
    /// Its name in the source.
    pub span: Span,
}

/// The type of a value.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Type {
    /// `false` is 0 and `true` is 1.
    Bool,
    /// An inclusive range that is not empty; `int` is [`Type::INT`].
    Int {
        /// The least value.
        lo: i64,
        /// The greatest value.
        hi: i64,
    },
    /// A value is its position in the enum.
    Enum {
        /// The enum.
        id: EnumId,
        /// How many values it has.
        len: u32,
    },
    /// An array, indexed from 0.
    Array {
        /// The type of each element.
        element: Arc<Type>,
        /// The number of elements, at least 1.
        len: u32,
        /// The enum that indexes it, if one does.
        index: Option<EnumId>,
    },
}

impl Type {
    /// Any 64-bit integer.
    pub const INT: Type = Type::Int { lo: i64::MIN, hi: i64::MAX };

    /// The least and greatest value of a scalar of this type, or of each scalar inside it.
    pub fn bounds(&self) -> (i64, i64) {
        match self {
            Type::Bool => (0, 1),
            Type::Int { lo, hi } => (*lo, *hi),
            Type::Enum { len, .. } => (0, i64::from(*len) - 1),
            Type::Array { element, .. } => element.bounds(),
        }
    }

    /// How many scalars make up a value.
    pub fn cells(&self) -> usize {
        match self {
            Type::Array { element, len, .. } => element.cells().saturating_mul(*len as usize),
            _ => 1,
        }
    }

    /// Whether every scalar of `value` is within bounds.
    pub fn admits(&self, value: &Value) -> bool {
        let (lo, hi) = self.bounds();
        match value {
            Value::Scalar(n) => (lo..=hi).contains(n),
            Value::Array(items) => items.iter().all(|item| self.admits(item)),
        }
    }

    /// Builds a value of this type from its scalars, asked for in order.
    pub fn assemble(&self, next: &mut impl FnMut() -> i64) -> Value {
        match self {
            Type::Array { element, len, .. } => {
                Value::Array((0..*len).map(|_| element.assemble(next)).collect())
            }
            _ => Value::Scalar(next()),
        }
    }
}

/// A value. Its [`Type`] says how to read a scalar.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(untagged)]
pub enum Value {
    /// An integer, a boolean or an enum value.
    Scalar(i64),
    /// An array.
    Array(Vec<Value>),
}

impl Value {
    /// The scalar that a well-typed model has here.
    ///
    /// # Panics
    /// If this is an array.
    pub fn scalar(&self) -> i64 {
        match self {
            Value::Scalar(n) => *n,
            Value::Array(_) => panic!("the model is ill-typed: an array is used as a scalar"),
        }
    }

    /// The elements of an array; a scalar has none.
    pub fn items(&self) -> &[Value] {
        match self {
            Value::Scalar(_) => &[],
            Value::Array(items) => items,
        }
    }

    /// Its scalars, in order.
    pub fn cells(&self) -> Vec<i64> {
        match self {
            Value::Scalar(n) => vec![*n],
            Value::Array(items) => items.iter().flat_map(Value::cells).collect(),
        }
    }

    /// About how much memory it takes. Limits depend on this, so it is the same on every machine.
    pub fn bytes(&self) -> usize {
        24 + self.items().iter().map(Value::bytes).sum::<usize>()
    }

    /// The value with `change` applied to each scalar.
    pub fn map(&self, change: &impl Fn(i64) -> i64) -> Value {
        match self {
            Value::Scalar(n) => Value::Scalar(change(*n)),
            Value::Array(items) => Value::Array(items.iter().map(|item| item.map(change)).collect()),
        }
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Value {
        Value::Scalar(truth.into())
    }
}

impl Model {
    /// A type as a spec writes it.
    pub fn show_type(&self, ty: &Type) -> String {
        match ty {
            Type::Bool => "bool".into(),
            _ if *ty == Type::INT => "int".into(),
            Type::Int { lo, hi } => format!("{lo}..{hi}"),
            Type::Enum { id, .. } => self.enums[*id].name.clone(),
            Type::Array { element, len, index } => {
                let size = index.map_or_else(|| len.to_string(), |id| self.enums[id].name.clone());
                format!("[{}; {size}]", self.show_type(element))
            }
        }
    }

    /// A value as a listing shows it: `true`, `3`, `Lit`, `[1, 2]`.
    pub fn show_value(&self, ty: &Type, value: &Value) -> String {
        match ty {
            Type::Bool => (value.scalar() != 0).to_string(),
            Type::Int { .. } => value.scalar().to_string(),
            Type::Enum { id, .. } => self.enums[*id].values[value.scalar() as usize].clone(),
            Type::Array { element, .. } => {
                let items: Vec<_> = value.items().iter().map(|item| self.show_value(element, item)).collect();
                format!("[{}]", items.join(", "))
            }
        }
    }

    /// A number of ticks as a duration.
    pub fn show_ticks(&self, ticks: u64) -> String {
        show_millis(ticks.saturating_mul(self.tick_ms))
    }
}

/// A duration in the largest unit that divides it: `90s`, `20min`.
pub fn show_millis(ms: u64) -> String {
    let units = [(3_600_000, "h"), (60_000, "min"), (1000, "s")];
    let (size, unit) =
        units.into_iter().find(|(size, _)| ms > 0 && ms.is_multiple_of(*size)).unwrap_or((1, "ms"));
    format!("{}{unit}", ms / size)
}
