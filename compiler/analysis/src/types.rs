//! Types as the checker sees them: those of the model, with `duration`, `real`, `rate` and a type for mistakes.

use std::fmt;
use std::sync::Arc;

use faultweave_model::ir::{self, Value};
use faultweave_syntax::literal::spell_duration;

/// An enum type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct EnumTy {
    /// Its name.
    pub name: Arc<str>,
    /// The names of its values.
    pub values: Vec<Arc<str>>,
    pub(crate) id: ir::EnumId,
}

/// The type of an expression.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Ty {
    /// `bool`.
    Bool,
    /// An inclusive range.
    Int(i64, i64),
    /// `duration`.
    Duration,
    /// `real`. A value of it, or of a rate, holds the bits of an `f64`.
    Real,
    /// `rate`, per hour.
    Rate,
    /// An enum.
    Enum(Arc<EnumTy>),
    /// An array: its element, its length, and the enum that indexes it.
    Array(Arc<Ty>, u32, Option<Arc<EnumTy>>),
    /// The type of something that has been reported. It fits everywhere, so that the mistake is reported once.
    #[default]
    Error,
}

impl Ty {
    /// `int`.
    pub const INT: Ty = Ty::Int(i64::MIN, i64::MAX);

    pub(crate) fn is_error(&self) -> bool {
        *self.scalar() == Ty::Error
    }

    /// Whether it is made of reals or rates, which only constants and figures can be.
    pub(crate) fn is_figure(&self) -> bool {
        matches!(self.scalar(), Ty::Real | Ty::Rate)
    }

    /// The type of each cell.
    pub(crate) fn scalar(&self) -> &Ty {
        match self {
            Ty::Array(element, ..) => element.scalar(),
            _ => self,
        }
    }

    pub(crate) fn cells(&self) -> usize {
        match self {
            Ty::Array(element, len, _) => element.cells().saturating_mul(*len as usize),
            _ => 1,
        }
    }

    pub(crate) fn dimensions(&self) -> usize {
        match self {
            Ty::Array(element, ..) => element.dimensions() + 1,
            _ => 0,
        }
    }

    /// The type that holds the values of both, if they have the same shape. Ranges are checked at run time.
    pub(crate) fn join(&self, other: &Ty) -> Option<Ty> {
        match (self, other) {
            (Ty::Error, _) | (_, Ty::Error) => Some(Ty::Error),
            (Ty::Int(a, b), Ty::Int(c, d)) => Some(Ty::Int(*a.min(c), *b.max(d))),
            (Ty::Array(a, len, by), Ty::Array(b, other_len, other_by)) => {
                let same_index = len == other_len && (by.is_none() || other_by.is_none() || by == other_by);
                let element = a.join(b).filter(|_| same_index)?;
                Some(Ty::Array(element.into(), *len, by.clone().or_else(|| other_by.clone())))
            }
            _ => (self == other).then(|| self.clone()),
        }
    }

    /// The same shape with no bounds on its integers.
    pub(crate) fn widened(&self) -> Ty {
        match self {
            Ty::Int(..) => Ty::INT,
            Ty::Array(element, len, by) => Ty::Array(element.widened().into(), *len, by.clone()),
            other => other.clone(),
        }
    }

    pub(crate) fn lower(&self) -> ir::Type {
        match self {
            Ty::Bool | Ty::Error => ir::Type::Bool,
            Ty::Int(lo, hi) => ir::Type::Int { lo: *lo, hi: *hi },
            Ty::Duration | Ty::Real | Ty::Rate => ir::Type::INT,
            Ty::Enum(it) => ir::Type::Enum { id: it.id, len: it.values.len() as u32 },
            Ty::Array(element, len, by) => ir::Type::Array {
                element: element.lower().into(),
                len: *len,
                index: by.as_ref().map(|it| it.id),
            },
        }
    }

    /// What a message calls a value of this type.
    pub(crate) fn described(&self) -> String {
        match self {
            Ty::Int(..) => "an integer".into(),
            Ty::Duration => "a duration".into(),
            Ty::Real => "a real".into(),
            Ty::Rate => "a rate".into(),
            Ty::Array(..) => format!("an array `{self}`"),
            _ => format!("a `{self}`"),
        }
    }

    /// A value of this type, as an id or a listing shows it.
    pub fn show(&self, value: &Value) -> String {
        match (self, value) {
            (Ty::Array(element, ..), _) => {
                format!(
                    "[{}]",
                    value.items().iter().map(|it| element.show(it)).collect::<Vec<_>>().join(", ")
                )
            }
            (Ty::Bool, Value::Scalar(n)) => (*n != 0).to_string(),
            (Ty::Int(..), Value::Scalar(n)) => n.to_string(),
            (Ty::Duration, Value::Scalar(ms)) => spell_duration(*ms),
            (Ty::Real, Value::Scalar(bits)) => format!("{:?}", f64::from_bits(*bits as u64)),
            (Ty::Rate, Value::Scalar(bits)) => format!("{:e}/h", f64::from_bits(*bits as u64)),
            (Ty::Enum(it), Value::Scalar(n)) => it.values[*n as usize].to_string(),
            _ => "?".into(),
        }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Ty::Bool => f.write_str("bool"),
            _ if *self == Ty::INT => f.write_str("int"),
            Ty::Int(lo, hi) => write!(f, "{lo}..{hi}"),
            Ty::Duration => f.write_str("duration"),
            Ty::Real => f.write_str("real"),
            Ty::Rate => f.write_str("rate"),
            Ty::Enum(it) => f.write_str(&it.name),
            Ty::Array(element, _, Some(by)) => write!(f, "[{element}; {}]", by.name),
            Ty::Array(element, len, None) => write!(f, "[{element}; {len}]"),
            Ty::Error => f.write_str("?"),
        }
    }
}
