//! Finds conditions whose parts contradict one another.

use faultweave_diagnostics::Code;
use faultweave_model::ir::BinaryOp;
use faultweave_syntax::ast::{self, AstNode, Expr};
use faultweave_syntax::literal::Number;
use rustc_hash::FxHashMap;

use super::lints::words;
use super::names::Found;
use super::operators::binary_op;
use super::{Checker, interface, quote};
use crate::{Kind, Member, Ty, members};

/// The operands of a chain of `&&`.
fn conjuncts(expr: &Expr) -> Vec<Expr> {
    let (mut pending, mut all) = (vec![expr.unbracketed()], Vec::new());
    while let Some(next) = pending.pop() {
        if next.keyword() == "&&" {
            pending.extend(next.children::<Expr>().map(|it| it.unbracketed()))
        } else {
            all.push(next)
        }
    }
    all
}

impl Checker<'_> {
    /// Warns if a condition is never true. `within` is the state in which it is tested, if there is one.
    pub(super) fn lint_contradiction(&mut self, condition: &Expr, within: Option<&Member>) {
        let parts = conjuncts(condition);
        let is_false = parts.iter().any(|it| matches!(it, Expr::Literal(_)) && it.keyword() == "false");
        let why = is_false
            .then(String::new)
            .or_else(|| self.two_states(&parts, within))
            .or_else(|| self.empty_window(&parts));
        if let Some(why) = why {
            self.report(Code::ConstantCondition, condition, format!("this is never true{why}"));
        }
    }

    /// `M is A && M is B`.
    fn two_states(&self, parts: &[Expr], within: Option<&Member>) -> Option<String> {
        let mut first = FxHashMap::default();
        parts.iter().filter(|it| matches!(it, Expr::Is(_))).find_map(|test| {
            let subject = test.child::<Expr>()?;
            let Found::Item(machine) = self.peek(subject.syntax(), &|kind| kind == Kind::Machine)? else {
                return None;
            };
            let members = members(self.db, machine.item);
            let state = members.get(test.child::<ast::NameRef>()?.text(), &[Kind::State])?;
            // By more than its owner's name, which two machines may wrongly share.
            let is_own = |it: &&Member| members.all().get(it.position) == Some(it);
            let own = within.filter(|_| subject.as_name().is_some()).filter(is_own);
            let other = *first.entry(words(&subject)).or_insert(own.unwrap_or(state));
            let contains = |outer: &Member, inner: &Member| {
                members.ancestry(inner.position).any(|it| it == outer.position)
            };
            (!contains(state, other) && !contains(other, state)).then(|| {
                format!(
                    ": `{}` cannot be both `{}` and `{}`",
                    quote(&subject),
                    other.symbol.name,
                    state.symbol.name
                )
            })
        })
    }

    /// `x > 7 && x < 3`.
    fn empty_window(&self, parts: &[Expr]) -> Option<String> {
        let mut windows = FxHashMap::default();
        parts.iter().filter(|_| parts.len() > 1).find_map(|test| {
            let op = binary_op(test)?;
            let (subject, bound) = test.operands();
            let subject = subject?;
            let bound = i128::from(self.plain_integer(&bound?)?);
            let (lo, hi) = windows.entry(words(&subject)).or_insert((i128::MIN, i128::MAX));
            if matches!(op, BinaryOp::Gt | BinaryOp::Ge | BinaryOp::Eq) {
                *lo = (bound + i128::from(op == BinaryOp::Gt)).max(*lo);
            }
            if matches!(op, BinaryOp::Lt | BinaryOp::Le | BinaryOp::Eq) {
                *hi = (bound - i128::from(op == BinaryOp::Lt)).min(*hi);
            }
            (lo > hi).then(|| format!(": no value of `{}` passes all its comparisons", quote(&subject)))
        })
    }

    /// The value of an integer literal, or of the name of an integer constant.
    fn plain_integer(&self, expr: &Expr) -> Option<i64> {
        if let Expr::Literal(literal) = expr {
            return if let Number::Int(value) = literal.number()? { Some(value) } else { None };
        }
        let Found::Item(super::Entity { item, .. }) = self.find(expr.as_name()?.text(), |_| true)? else {
            return None;
        };
        let constant = (item.kind(self.db) == Kind::Const).then(|| interface(self.db, item))?;
        matches!(constant.ty, Ty::Int(..)).then(|| constant.value.as_ref().map(|it| it.scalar()))?
    }
}
