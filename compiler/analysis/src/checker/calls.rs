//! Calls of functions and built-ins, quantifiers and `choose`.

use faultweave_diagnostics::Code;
use faultweave_diagnostics::wording::{counted, near_miss};
use faultweave_model::ir::{self, BinaryOp, ExprKind, Pick, Quantifier, UnaryOp, Value};
use faultweave_syntax::ast::{self, AstNode, Expr};
use faultweave_syntax::{SyntaxNode, TextRange};

use super::expr::Typed;
use super::names::{ANY_EVENT, wanted};
use super::operators::apply_unary;
use super::paths::{FAULT, NODE, TREE};
use super::selection::{Access, Selection};
use super::{Checker, Context, interface, quote};
use crate::{Kind, Symbol, Ty, Usage};

/// The built-in functions, each with its number of arguments. A function of the spec with the same name hides one.
pub const BUILT_INS: [(&str, usize); 6] =
    [("min", 2), ("max", 2), ("abs", 1), ("len", 1), ("active", 1), ("sent", 1)];

/// The operators of a `property`, each with its number of arguments.
pub const TEMPORAL_OPERATORS: [(&str, usize); 4] =
    [("always", 1), ("eventually", 1), ("next", 1), ("until", 2)];

impl<'db> Checker<'db> {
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
        let bare = callee.as_name();
        if bare.is_none() && (!matches!(callee, Expr::Member(_)) || self.names_member(callee.syntax())) {
            self.report(Code::WrongKind, &callee, format!("`{}` is not a function", quote(&callee)));
            return None;
        }
        if let Some(name) = &bare
            && self.find(name.text(), |kind| kind == Kind::Function).is_none()
            && let Some(advice) = foreign_call(name.text())
        {
            self.report(Code::Misplaced, name, format!("`{}` cannot be used like this", name.text()))
                .help(advice);
            return None;
        }
        let head = self.head(callee.syntax(), wanted("function", &[Kind::Function]), Usage::Read);
        let known = BUILT_INS.iter().chain(&TEMPORAL_OPERATORS).map(|(name, _)| *name);
        if let Some(meant) = bare.filter(|_| head.is_none()).and_then(|name| near_miss(name.text(), known)) {
            self.last().suggest(callee.range().into(), meant);
        }
        let functions = head.and_then(|head| self.select(&head, Access::Read));
        let arguments = self.arguments(call, functions.as_ref().map(|it| it.options[0].item));
        let (db, functions) = (self.db, functions?);
        let first = interface(db, functions.options[0].item);
        for (position, (_, ty)) in first.params.iter().enumerate().filter(|_| !functions.is_fixed()) {
            let each = functions
                .options
                .iter()
                .map(|it| interface(db, it.item).params.get(position).map_or(ty, |it| &it.1));
            self.common_type(each, callee.syntax())?;
        }
        self.note_read(&functions, functions.options[0].item.symbol(db), callee.range());
        let mut arguments = std::iter::repeat_n(arguments, functions.options.len());
        self.either((&functions, callee.syntax()), |this, function| {
            let id: ir::FunctionId = this.item_id(function);
            this.callees.insert(id.index(), function.item);
            Some(Typed::new(ExprKind::Call(id, arguments.next()?), interface(db, function.item).ty.clone()))
        })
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
                let path = first?;
                let head = self.head(path.syntax(), wanted("channel", &[Kind::Channel]), Usage::Read)?;
                let channels = self.select(&head, Access::Read)?;
                self.either((&channels, path.syntax()), |this, it| {
                    Some(Typed::new(ExprKind::Len(this.item_id(it)), Ty::INT))
                })
            }
            "active" => {
                let (faults, symbol) = self.faults(first?.syntax(), Usage::Read, Access::Read)?;
                Some(Typed::new(ExprKind::Active(self.pick_fault(faults, symbol)), Ty::Bool))
            }
            _ => self.sent(call, first),
        }
    }

    /// The faults that `path` names, with their symbol. An event of a tree that is not bound acts as one.
    pub(super) fn faults(
        &mut self,
        path: &SyntaxNode,
        usage: Usage,
        access: Access,
    ) -> Option<(Selection<'db>, &'db Symbol)> {
        if !self.names_member(path) {
            let head = self.head(path, FAULT, usage)?;
            return Some((self.select(&head, access)?, head.item().symbol(self.db)));
        }
        let event = self.member_path(path, [TREE, NODE], Usage::Read)?;
        if !event.member.acts_as_fault {
            self.report(Code::WrongKind, path, format!("`{}` is not a fault", event.member.symbol))
                .help("only an `external` event acts as one");
            return None;
        }
        Some((self.select_member(&event, access)?, &event.member.symbol))
    }

    /// The same as [`Checker::pick`], which also notes the figure of a single fault.
    pub(super) fn pick_fault(&mut self, faults: Selection<'db>, symbol: &'db Symbol) -> Pick<ir::FaultId> {
        let first = faults.options[0];
        let pick = self.pick(faults, symbol);
        if let (&Pick::One(id), Kind::Fault) = (&pick, symbol.kind)
            && let Some(&Some(figure)) = interface(self.db, first.item).figures.get(first.instance)
        {
            self.fault_figures.insert(id, (symbol, figure));
        }
        pick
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
        let (path, filter) = (event?, call.child::<ast::ArgList>()?.clause("if"));
        let head = self.head(path.syntax(), ANY_EVENT, Usage::Read)?;
        let (events, recording) = (self.select(&head, Access::Read)?, self.recording);
        let (findings, slots) = (self.facts.findings.len(), self.slots);
        let sent = self.either((&events, path.syntax()), |this, event| {
            (!this.has_errors(findings)).then_some(())?;
            let filter = filter.as_ref().map(|filter| {
                this.slots = slots;
                this.scoped(|this| {
                    this.bind_params(&interface(this.db, event.item).params, filter);
                    (slots.into(), this.condition(filter.child()).into())
                })
            });
            this.recording = false;
            Some(Typed::new(ExprKind::Sent(this.item_id(event), filter), Ty::Bool))
        });
        self.recording = recording;
        sent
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
