//! Statements.

use faultweave_diagnostics::Code;
use faultweave_diagnostics::wording::near_miss;
use faultweave_model::ir::{self, BinaryOp, StmtKind};
use faultweave_syntax::TextRange;
use faultweave_syntax::ast::{self, AstNode, Expr, Stmt};

use super::names::{Found, Wanted, wanted};
use super::paths::MACHINE;
use super::selection::Access;
use super::types::Purpose;
use super::values::member_type;
use super::{Checker, Context, quote};
use crate::facts::Place;
use crate::limits::with_stack;
use crate::{Kind, Member, Ty, Usage};

const VARIABLE: Wanted = wanted("variable", &[Kind::Var]);
const TIMER: Wanted = wanted("timer", &[Kind::Timer]);

impl<'db> Checker<'db> {
    pub(super) fn block(&mut self, body: Option<ast::Body>) -> Vec<ir::Stmt> {
        let Some(body) = body else { return Vec::new() };
        let lower = |this: &mut Self, stmt: Stmt| {
            this.grow(1).then_some(())?;
            Some(ir::Stmt { kind: with_stack(|| this.statement(&stmt, &body))?, span: this.span(&stmt) })
        };
        self.within(Context::Statement, |this| {
            this.scoped(|this| body.children().filter_map(|it| lower(this, it)).collect())
        })
    }

    fn statement(&mut self, stmt: &Stmt, block: &ast::Body) -> Option<StmtKind> {
        match stmt {
            Stmt::Let(_) => {
                let value = self.expr(stmt.after("="));
                let ty = if self.suits(&value.ty, Purpose::Computed, stmt) { value.ty } else { Ty::Error };
                let visible = TextRange::new(stmt.range().end(), block.range().end());
                Some(StmtKind::Let(self.declare_local(stmt, ty, visible), value.expr))
            }
            Stmt::Send(send) => {
                let (event, arguments) =
                    self.send(send, wanted("output or message", &[Kind::Output, Kind::Message]))?;
                Some(StmtKind::Send(event, arguments))
            }
            Stmt::If(branch) => Some(self.branch(branch)),
            Stmt::For(_) => self.scoped(|this| {
                let (counter, is_empty) = this.counter(stmt)?;
                Some(StmtKind::For(counter, this.dead_if(is_empty, |this| this.block(stmt.child()))))
            }),
            Stmt::Assign(assign) => self.assign(assign),
            Stmt::CallStmt(_) => self.timer_call(&stmt.child()?),
            Stmt::Error(_) => {
                self.skim(stmt.children());
                None
            }
        }
    }

    pub(super) fn send(&mut self, send: &ast::Send, wanted: Wanted) -> Option<(ir::EventId, Vec<ir::Expr>)> {
        let event = send.references().next().and_then(|path| self.one(&path, wanted, Usage::Send));
        let arguments = self.arguments(send, event.map(|it| it.item));
        Some((self.item_id(event?), arguments))
    }

    fn branch(&mut self, branch: &ast::If) -> StmtKind {
        let condition = self.expect(branch.child(), &Ty::Bool);
        let mut bodies = branch.children::<ast::Body>();
        let then = self.dead_if(condition.known == Some(0), |this| this.block(bodies.next()));
        let otherwise = self.dead_if(condition.known == Some(1), |this| match branch.child::<ast::If>() {
            Some(next) => vec![ir::Stmt { kind: with_stack(|| this.branch(&next)), span: this.span(&next) }],
            None => this.block(bodies.next()),
        });
        StmtKind::If(condition.expr, then, otherwise)
    }

    fn assign(&mut self, assign: &ast::Assign) -> Option<StmtKind> {
        let mut sides = assign.children::<Expr>();
        let place = sides.next()?;
        let value = sides.next();
        let outer = |it: &Expr| matches!(it, Expr::Index(_)).then(|| it.child()).flatten();
        let mut steps: Vec<Expr> = std::iter::successors(Some(place.clone()), outer).collect();
        let Some(variable) = self.own_member(&steps.pop()?, VARIABLE, Usage::Write) else {
            self.skim(steps.iter().filter_map(|step| step.operands().1).chain(value));
            return None;
        };
        let scope = *self.scopes.last()?;
        let mut ty = member_type(self.db, scope, &variable.symbol).clone();
        let mut indices = Vec::new();
        for step in steps.iter().rev() {
            let (index, element) = self.index(&ty, step.operands().1, step);
            indices.push(index.expr);
            ty = element;
        }
        let op = match assign.keyword() {
            "+=" => Some(BinaryOp::Add),
            "-=" => Some(BinaryOp::Sub),
            _ => None,
        };
        if op.is_some() && ty.join(&Ty::INT).is_none() {
            let message = format!(
                "`{}` needs an integer, but `{}` is {}",
                assign.keyword(),
                quote(&place),
                ty.described()
            );
            self.report(Code::TypeMismatch, &place, message);
            ty = Ty::Error;
        }
        let value = if op.is_some() || variable.saturates {
            self.expect(value, &ty)
        } else {
            self.receive(value, &ty)
        };
        Some(StmtKind::Assign { var: self.id(scope, &variable.symbol), indices, op, value: value.expr })
    }

    /// The variable or timer that a statement changes, which must be its own machine's.
    fn own_member(&mut self, path: &Expr, wanted: Wanted, usage: Usage) -> Option<&'db Member> {
        let noun = wanted.noun;
        if let Expr::Member(_) = path {
            if !self.names_member(path.syntax()) {
                self.report(
                    Code::ReadOnly,
                    path,
                    format!("a machine changes only its own {noun}s, and `{}` is none", quote(path)),
                );
                return None;
            }
            let named = self.member_path(path.syntax(), [MACHINE, wanted], usage)?;
            let machines = self.select(&named.head, Access::Read)?;
            if machines.is_fixed() && machines.options.first() == self.scopes.last() {
                return Some(named.member);
            }
            self.report(
                Code::ReadOnly,
                path,
                format!("a machine changes only its own {noun}s, and `{}` is another's", quote(path)),
            )
            .help(format!("send a message that `{}` receives", quote(&named.head.last().path)));
            return None;
        }
        let Some(name) = path.as_name() else {
            self.report(Code::WrongKind, path, format!("`{}` is no {noun}", quote(path)));
            return None;
        };
        // A local hides a variable of its name here too, or the next read would not see what was written.
        let is_value =
            |kind| matches!(kind, Kind::Local | Kind::Index | Kind::Var | Kind::Signal | Kind::Const);
        let innermost = self.find(name.text(), is_value).map(|found| self.symbol(found).clone());
        if let Some(symbol) = innermost.filter(|it| it.kind != Kind::Var && wanted.kinds == VARIABLE.kinds) {
            self.record(&name, &symbol, Usage::Read);
            self.report(
                Code::ReadOnly,
                &name,
                format!("`{}` is {}, which cannot be assigned", symbol.name, symbol.kind.described()),
            )
            .label(Place::Declaration(symbol), "declared here")
            .help("only a `var` can change");
            return None;
        }
        match self.resolve(&name, wanted, usage)? {
            Found::Member(_, member) => Some(member),
            _ => None,
        }
    }

    fn timer_call(&mut self, call: &Expr) -> Option<StmtKind> {
        if self.reports_unwritten(call) {
            return None;
        }
        let callee = call.child::<Expr>()?;
        let (Expr::Member(_), Some(timer), Some(method)) =
            (&callee, callee.child::<Expr>(), callee.child::<ast::NameRef>())
        else {
            let is_event = |kind| matches!(kind, Kind::Output | Kind::Message);
            let event = callee.as_name().and_then(|name| self.find(name.text(), is_event));
            let error = self.report(
                Code::Misplaced,
                call,
                "a call is not a statement, except for a timer's `start` and `stop`",
            );
            if event.is_some() {
                error.suggest(callee.range().into(), &format!("send {}", callee.syntax()));
            }
            return None;
        };
        let starts = method.text() == "start";
        let timer = self.own_member(&timer, TIMER, if starts { Usage::Write } else { Usage::Read })?;
        let id = self.id(*self.scopes.last()?, &timer.symbol);
        match method.text() {
            "start" => self
                .takes(call, ("start", 1))
                .then(|| StmtKind::Start(id, self.duration(call.arguments().next()))),
            "stop" => self.takes(call, ("stop", 0)).then_some(StmtKind::Stop(id)),
            other => {
                let error = self.report(
                    Code::UnknownName,
                    &method,
                    format!("a timer has `start` and `stop`, but no `{other}`"),
                );
                if let Some(meant) =
                    near_miss(other, ["start", "stop"]).or((other == "cancel").then_some("stop"))
                {
                    error.suggest(method.range().into(), meant);
                }
                None
            }
        }
    }
}
