//! Types, and the ranges that index arrays and loops.

use faultweave_diagnostics::Code;
use faultweave_diagnostics::wording::near_miss;
use faultweave_syntax::SyntaxNode;
use faultweave_syntax::ast::{AstNode, Expr};

use super::names::wanted;
use super::selection::Access;
use super::{Checker, interface, quote};
use crate::limits::{MAX_CELLS, MAX_DIMENSIONS, with_stack};
use crate::{Kind, Symbol, Ty, Usage};

const TYPES: &[Kind] = &[Kind::Type, Kind::Enum];

/// What a type is for, which decides whether it may be `int`, `duration`, `real` or `rate`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Constant,
    /// A signal, a function or a `let`.
    Computed,
    /// A variable or an event's parameter.
    Stored,
}

/// The range of a type that C or Rust would call `name`.
fn foreign_type(name: &str) -> Option<String> {
    let sized = name.trim_end_matches("_t").trim_end_matches(char::is_numeric);
    let bits =
        name.trim_end_matches("_t")[sized.len()..].parse::<u32>().ok().filter(|bits| (1..=32).contains(bits));
    match (sized, bits) {
        ("u" | "uint", Some(bits)) => Some(format!("0..{}", (1_i64 << bits) - 1)),
        ("i" | "int", Some(bits)) => {
            Some(format!("{}..{}", -(1_i64 << (bits - 1)), (1_i64 << (bits - 1)) - 1))
        }
        ("byte", None) => Some("0..255".into()),
        ("boolean" | "Boolean", None) => Some("bool".into()),
        _ => near_miss(name, ["bool", "int", "duration"]).map(str::to_owned),
    }
}

impl<'db> Checker<'db> {
    pub(super) fn ty(&mut self, expr: Option<Expr>, purpose: Purpose) -> Ty {
        let ty = expr.as_ref().and_then(|expr| {
            let ty = self.any_type(expr)?;
            self.suits(&ty, purpose, expr).then_some(ty)
        });
        let ty = ty.unwrap_or_default();
        self.mistakes += usize::from(ty.is_error());
        ty
    }

    pub(super) fn suits(&mut self, ty: &Ty, purpose: Purpose, node: &impl AstNode) -> bool {
        if *ty.scalar() == Ty::Duration && purpose != Purpose::Constant {
            self.report(Code::BadType, node, "only a constant can be a duration")
                .help("measure time with `after`, `every` or a `timer`");
        } else if ty.is_figure() && purpose != Purpose::Constant {
            self.report(Code::BadType, node, format!("only a constant can be {}", ty.scalar().described()))
                .help("behaviour has no reals; count in a small unit, such as tenths of a degree");
        } else if *ty.scalar() == Ty::INT && purpose == Purpose::Stored {
            self.report(Code::BadType, node, "this needs bounds, and `int` has none")
                .help("give a range, such as `0..255`");
        } else {
            return true;
        }
        false
    }

    fn any_type(&mut self, expr: &Expr) -> Option<Ty> {
        let (first, second) = expr.operands();
        match expr {
            Expr::NameExpr(_) | Expr::Member(_) => self.named_type(expr),
            Expr::Paren(_) => with_stack(|| self.any_type(&first?)),
            Expr::Range(_) => {
                let lo = self.integer(first);
                let hi = self.integer(second);
                let lo = lo?;
                let hi = hi?;
                if lo > hi {
                    self.report(Code::BadType, expr, format!("the range {lo}..{hi} is empty"))
                        .help("the lower bound comes first");
                }
                (lo <= hi).then_some(Ty::Int(lo, hi))
            }
            Expr::Repeat(_) => {
                let element = first.and_then(|it| with_stack(|| self.any_type(&it)));
                self.repeated(element.unwrap_or_default(), second, expr)
            }
            Expr::Error(_) => None,
            _ => {
                let error = self.report(Code::BadType, expr, format!("`{}` is not a type", quote(expr)));
                match (expr, first, second) {
                    (Expr::Index(_), Some(element), Some(len)) => error
                        .suggest(expr.range().into(), &format!("[{}; {}]", element.syntax(), len.syntax())),
                    _ => error.help(
                        "a type is `bool`, a range such as `0..9`, an enum, or an array such as `[bool; 4]`",
                    ),
                };
                None
            }
        }
    }

    fn named_type(&mut self, path: &Expr) -> Option<Ty> {
        let bare = path.as_name();
        let name = bare.as_ref().map_or("", |it| it.text());
        if bare.is_some() && self.find(name, |kind| TYPES.contains(&kind)).is_none() {
            match name {
                "bool" => return Some(Ty::Bool),
                "int" => return Some(Ty::INT),
                "duration" => return Some(Ty::Duration),
                "real" => return Some(Ty::Real),
                "rate" => return Some(Ty::Rate),
                _ => {}
            }
        }
        let Some(head) = self.head(path.syntax(), wanted("type", TYPES), Usage::Read) else {
            if let Some(meant) = bare.as_ref().and_then(|_| foreign_type(name)) {
                self.last().suggest(path.range().into(), &meant);
            } else if matches!(name, "float" | "double" | "f32" | "f64") {
                self.last().help("there are no reals; count in a small unit, such as tenths of a degree");
            }
            return None;
        };
        self.type_of(&head)
    }

    /// The type that a path to an enum or another type's name leads to.
    pub(super) fn type_of(&mut self, head: &super::paths::Head<'db>) -> Option<Ty> {
        // An enum is the same in all parts, so it does not matter which one the path goes through.
        let item = if head.item().kind(self.db) == Kind::Enum && head.last().indices.is_empty() {
            self.skim_indices(head);
            head.item()
        } else {
            self.select(head, Access::One)?.options[0].item
        };
        Some(interface(self.db, item).ty.clone()).filter(|ty| !ty.is_error())
    }

    /// The type that `expr` names, if it is the name of one. Nothing is reported otherwise.
    pub(super) fn type_named_by(&mut self, expr: &Expr) -> Option<Ty> {
        matches!(expr, Expr::NameExpr(_) | Expr::Member(_)).then_some(())?;
        let is_value = |kind| matches!(kind, Kind::Local | Kind::Param | Kind::Index | Kind::Const);
        let found = self.peek(expr.syntax(), &|kind| TYPES.contains(&kind) || is_value(kind))?;
        TYPES.contains(&self.symbol(found).kind).then(|| self.named_type(expr).unwrap_or_default())
    }

    /// The type of `[_; length]`.
    pub(super) fn repeated(&mut self, element: Ty, length: Option<Expr>, node: &Expr) -> Option<Ty> {
        let ty = match self.type_named_by(length.as_ref()?) {
            Some(Ty::Enum(by)) => Ty::Array(element.into(), by.values.len() as u32, Some(by)),
            Some(Ty::Error) => return None,
            Some(other) => {
                self.report(
                    Code::BadType,
                    &length?,
                    format!("the length of an array is a number or an enum, not `{other}`"),
                );
                return None;
            }
            None => {
                Ty::Array(element.into(), self.count(length, "the length of an array", 1..=MAX_CELLS)?, None)
            }
        };
        self.bounded(ty, node)
    }

    /// An array type, unless it is past the limits.
    pub(super) fn bounded(&mut self, ty: Ty, node: &Expr) -> Option<Ty> {
        if ty.cells() > MAX_CELLS {
            self.report(
                Code::Limit,
                node,
                format!("an array can have at most {MAX_CELLS} cells, not {}", ty.cells()),
            );
        } else if ty.dimensions() > MAX_DIMENSIONS {
            self.report(Code::Limit, node, format!("an array can have at most {MAX_DIMENSIONS} dimensions"));
        } else if !ty.is_error() {
            return Some(ty);
        }
        None
    }

    /// The parameters of a function or an event.
    pub(super) fn params(&mut self, node: &SyntaxNode, purpose: Purpose) -> Vec<(Symbol, Ty)> {
        node.params()
            .map(|param| (self.member_symbol(Kind::Param, &param), self.ty(param.child(), purpose)))
            .collect()
    }
}
