//! Calls of functions and built-ins, quantifiers and `choose`.

use faultweave_diagnostics::Code;
use faultweave_diagnostics::wording::{counted, near_miss};
use faultweave_model::ir::{self, BinaryOp, ExprKind, Pick, Quantifier, UnaryOp, Value};
use faultweave_syntax::TextRange;
use faultweave_syntax::ast::{self, AstNode, Expr};

use super::expr::Typed;
use super::names::{ANY_EVENT, Wanted, wanted};
use super::operators::apply_unary;
use super::paths::{FAULT, NODE};
use super::{Context, Lowerer, interface, quote};
use crate::{Item, Kind, Ty, Usage};

/// The built-in functions, each with its number of arguments. A function of the spec with the same name hides one.
pub const BUILT_INS: [(&str, usize); 6] =
    [("min", 2), ("max", 2), ("abs", 1), ("len", 1), ("active", 1), ("sent", 1)];

/// The operators of a `property`, each with its number of arguments.
pub const TEMPORAL_OPERATORS: [(&str, usize); 4] =
    [("always", 1), ("eventually", 1), ("next", 1), ("until", 2)];

impl<'db> Lowerer<'db, '_> {
    /// The entry of `table` that `call` calls, unless a function of the spec hides it.
    pub(super) fn built_in(
        &self,
        call: &Expr,
        table: &[(&'static str, usize)],
    ) -> Option<(&'static str, usize)> {
        let name = matches!(call, Expr::Call(_)).then(|| call.child::<Expr>()?.as_name())??;
        let entry = table.iter().find(|(it, _)| *it == name.text())?;
        self.find(entry.0, |kind| kind == Kind::Function).is_none().then_some(*entry)
    }

    /// Whether a built-in is given the arguments that it takes.
    pub(super) fn takes(&mut self, call: &Expr, (name, count): (&str, usize)) -> bool {
        if name != "sent" {
            self.no_filter(call);
        }
        let given = call.arguments().count();
        if given != count {
            self.report(
                Code::ArgumentCount,
                call,
                format!("`{name}` takes {}, not {given}", counted(count, "argument")),
            );
            self.skim(call.arguments());
        }
        given == count
    }

    pub(super) fn call(&mut self, call: &Expr) -> Option<Typed> {
        if self.reports_unwritten(call) {
            return None;
        }
        if let Some(built_in) = self.built_in(call, &BUILT_INS) {
            return self.takes(call, built_in).then(|| self.call_built_in(built_in.0, call))?;
        }
        let callee = call.child::<Expr>()?;
        let Some(name) = callee.as_name() else {
            self.report(Code::WrongKind, &callee, format!("`{}` is not a function", quote(&callee)));
            return None;
        };
        if self.find(name.text(), |kind| kind == Kind::Function).is_none()
            && let Some(advice) = foreign_call(name.text())
        {
            self.report(Code::Misplaced, &name, format!("`{}` cannot be used like this", name.text()))
                .help(advice);
            return None;
        }
        let function =
            self.resolve_item(Some(name.clone()), wanted("function", &[Kind::Function]), Usage::Read);
        let known = BUILT_INS.iter().chain(&TEMPORAL_OPERATORS).map(|(name, _)| *name);
        if function.is_none()
            && let Some(meant) = near_miss(name.text(), known)
        {
            self.last().suggest(name.range().into(), meant);
        }
        let arguments = self.arguments(call, function);
        let function = function?;
        self.reads.push(((function.symbol(self.db).clone(), Some(0)), name.range()));
        Some(Typed::new(
            ExprKind::Call(function.ordinal(self.db).into(), arguments),
            interface(self.db, function).ty.clone(),
        ))
    }

    /// Reports the mark that `import` leaves for a guard or an action, unless `call` is none.
    pub(super) fn reports_unwritten(&mut self, call: &Expr) -> bool {
        let is_named = call.child::<Expr>().and_then(|it| it.as_name()).is_some_and(|it| it.text() == "TODO");
        let is_mark = is_named && self.find("TODO", |kind| kind == Kind::Function).is_none();
        if is_mark {
            self.report(Code::Unwritten, call, "this was not understood when the spec was imported")
                .help("write what it means in its place");
        }
        is_mark
    }

    fn call_built_in(&mut self, name: &str, call: &Expr) -> Option<Typed> {
        let mut arguments = call.arguments();
        let first = arguments.next();
        let second = arguments.next();
        match name {
            "min" => self.operation(BinaryOp::Min, first, second, call),
            "max" => self.operation(BinaryOp::Max, first, second, call),
            "abs" => Some(apply_unary(UnaryOp::Abs, self.quantity(first))),
            _ if !self.may_vary(call) => None,
            "len" => {
                let channel = self.named_item(first, wanted("channel", &[Kind::Channel]), Usage::Read)?;
                Some(Typed::new(ExprKind::Len(self.item_id(channel)), Ty::INT))
            }
            "active" => self.active(first?),
            _ => self.sent(call, first),
        }
    }

    /// The item that an expression names, which must be a bare name.
    pub(super) fn named_item(
        &mut self,
        expr: Option<Expr>,
        wanted: Wanted,
        usage: Usage,
    ) -> Option<Item<'db>> {
        let head = self.head(expr, wanted)?;
        let item = self.head_item(&head, wanted, usage)?;
        self.which(item, &head).map(|_| item)
    }

    fn active(&mut self, fault: Expr) -> Option<Typed> {
        let pick = if matches!(fault, Expr::Member(_)) {
            Pick::One(self.external_event(&fault)?)
        } else {
            let head = self.head(Some(fault), FAULT)?;
            let fault = self.head_item(&head, FAULT, Usage::Read)?;
            let which = self.which(fault, &head)?;
            self.pick(fault, fault.symbol(self.db), which)
        };
        Some(Typed::new(ExprKind::Active(pick), Ty::Bool))
    }

    /// The fault that the external event `Tree.event` acts as.
    pub(super) fn external_event(&mut self, path: &Expr) -> Option<ir::FaultId> {
        let tree = self.named_item(path.child(), wanted("tree", &[Kind::Tree]), Usage::Read)?;
        let name = self.member_name(path)?;
        let event = self.resolve_member(tree, &name, NODE, Usage::Read)?;
        if !event.acts_as_fault {
            self.report(Code::WrongKind, path, format!("`{}` is not a fault", event.symbol))
                .help("only an `external` event acts as one");
            return None;
        }
        Some(self.id(&crate::link::fault_of(&event.symbol), 0))
    }

    fn sent(&mut self, call: &Expr, event: Option<Expr>) -> Option<Typed> {
        if !matches!(self.context, Context::Event | Context::Claim) {
            self.report(
                Code::Misplaced,
                call,
                "`sent` stands only in a hazard, an invariant, a property or a tree's event",
            )
            .help("a machine reacts with `on`, and remembers in a variable");
            return None;
        }
        let event = self.named_item(event, ANY_EVENT, Usage::Read)?;
        let filter = call.child::<ast::ArgList>()?.clause("if").map(|filter| {
            self.scoped(|this| {
                let first = this.slots.into();
                this.bind_params(&interface(this.db, event).params, &filter);
                (first, this.condition(filter.child()).into())
            })
        });
        Some(Typed::new(ExprKind::Sent(self.item_id(event), filter), Ty::Bool))
    }

    pub(super) fn choose(&mut self, expr: &Expr) -> Option<Typed> {
        if !self.may_vary(expr) {
            return None;
        } else if self.context != Context::Statement {
            self.report(Code::Misplaced, expr, "`choose` stands only in a statement")
                .help("choose in a block, keep the value in a variable, and read that here");
            return None;
        }
        self.no_filter(expr);
        let choice = match &expr.arguments().collect::<Vec<_>>()[..] {
            [] => {
                self.report(Code::ArgumentCount, expr, "`choose` needs a range, or values to choose among");
                return None;
            }
            [range @ Expr::Range(_)] => {
                let (lo, hi) = self.bounds(range);
                if let Some((lo, hi)) = lo.known.zip(hi.known).filter(|(lo, hi)| lo > hi) {
                    self.always_fails(expr, format!("the range {lo}..{hi} is empty"));
                }
                Typed::new(ExprKind::ChooseRange(lo.boxed(), hi.boxed()), Ty::INT)
            }
            options => {
                let (options, ty) = self.alike(options.iter().cloned())?;
                Typed::new(ExprKind::ChooseAmong(options), ty)
            }
        };
        self.suits(&choice.ty, super::types::Purpose::Computed, expr).then_some(choice)
    }

    fn bounds(&mut self, range: &Expr) -> (Typed, Typed) {
        let (lo, hi) = range.operands();
        (self.expect(lo, &Ty::INT), self.expect(hi, &Ty::INT))
    }

    /// Declares the variable of a `for` or a quantifier, and says whether its range is known to be empty.
    pub(super) fn counter(&mut self, node: &impl AstNode) -> Option<(Box<ir::Counter>, bool)> {
        let param = node.child::<ast::Param>()?;
        let (lo, hi) = param.child().and_then(|range| self.counted_range(&range)).unwrap_or_else(|| {
            self.mistakes += 1;
            (Typed::error(), Typed::error())
        });
        let is_empty = lo.known.zip(hi.known).is_some_and(|(lo, hi)| lo > hi);
        let local = self.declare_local(
            &param,
            lo.ty.widened(),
            TextRange::new(param.range().end(), node.range().end()),
        );
        Some((ir::Counter { local, lo: lo.expr, hi: hi.expr }.into(), is_empty))
    }

    fn counted_range(&mut self, range: &Expr) -> Option<(Typed, Typed)> {
        if let Expr::Range(_) = range.unbracketed() {
            return Some(self.bounds(&range.unbracketed()));
        }
        match self.type_named_by(range) {
            Some(ty @ (Ty::Enum(_) | Ty::Int(..))) if ty != Ty::INT => {
                let ((lo, hi), span) = (ty.lower().bounds(), self.span(range));
                let [lo, hi] = [lo, hi].map(|value| {
                    let mut bound = Typed::literal(Value::Scalar(value), ty.widened());
                    bound.expr.span = span;
                    bound
                });
                return Some((lo, hi));
            }
            Some(Ty::Error) => {}
            None if range.as_name().is_some_and(|name| self.find(name.text(), |_| true).is_none()) => {
                self.resolve(&range.as_name()?, wanted("enum", &[Kind::Enum, Kind::Type]), Usage::Read);
            }
            _ => {
                _ = self.report(Code::TypeMismatch, range, "expected a range such as `0..N - 1`, or an enum")
            }
        }
        None
    }

    pub(super) fn quantifier(&mut self, expr: &Expr) -> Option<Typed> {
        let (quantifier, ty) = match expr.keyword() {
            "any" => (Quantifier::Any, Ty::Bool),
            "all" => (Quantifier::All, Ty::Bool),
            _ => (Quantifier::Count, Ty::INT),
        };
        self.scoped(|this| {
            let (counter, is_empty) = this.counter(expr)?;
            let body = this.dead_if(is_empty, |this| this.condition(expr.child()));
            Some(Typed::new(ExprKind::Quantified(quantifier, counter, body.into()), ty))
        })
    }
}

/// Where a word that looks like a function belongs.
fn foreign_call(name: &str) -> Option<&'static str> {
    Some(match name {
        "always" | "eventually" | "next" | "until" => {
            "it belongs in a `property`, outside quantifiers and comparisons"
        }
        "any" | "all" | "count" => "it is written as in `any(i in 0..2: CONDITION)`",
        "and" | "or" | "not" => "that is a gate of a tree; in an expression write `&&`, `||` or `!`",
        _ if super::tree::GATES.contains(&name) => {
            "it is a gate: write it in a tree's `gate` or `top`, over events"
        }
        _ => return None,
    })
}
