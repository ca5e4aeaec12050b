//! Invariants, hazards and properties.

use faultweave_diagnostics::Code;
use faultweave_model::ir::{self, Gate, Ltl, NodeId};
use faultweave_syntax::SyntaxNode;
use faultweave_syntax::ast::{self, AstNode, Expr};

use super::calls::TEMPORAL_OPERATORS;
use super::operators::logic_op;
use super::{Checker, Context, quote};
use crate::limits::with_stack;
use crate::{Kind, Ty};

impl Checker<'_> {
    pub(super) fn claim(&mut self, node: &SyntaxNode) -> ir::Claim {
        let (name, span) = (self.own_name(), self.named(node).1);
        let tolerates = self.count(node.after("tolerates"), "the number of faults", 0..=u32::MAX as usize);
        ir::Claim { name, title: node.title(), tolerates, traces: self.traces(node), span }
    }

    /// A condition that is evaluated after each step. If it `must_vary`, one that cannot is reported.
    pub(super) fn observed_condition(
        &mut self,
        expr: Option<Expr>,
        context: Context,
        must_vary: bool,
    ) -> ir::Expr {
        let findings = self.facts.findings.len();
        let condition = self.frame(|this| this.within(context, |this| this.expect(expr.clone(), &Ty::Bool)));
        if let Some(expr) = expr.filter(|_| must_vary && self.facts.findings.len() == findings) {
            match condition.known {
                Some(truth) => {
                    let how = if truth == 0 { "never" } else { "always" };
                    self.report(Code::ConstantCondition, &expr, format!("`{}` is {how} true", quote(&expr)));
                }
                None => self.lint_contradiction(&expr, None),
            }
        }
        condition.expr
    }

    /// Adds an observer of a condition.
    pub(super) fn observer(&mut self, expr: Option<Expr>) -> NodeId {
        let must_vary = matches!(self.item.kind(self.db), Kind::Hazard | Kind::Scenario);
        let condition = self.observed_condition(expr, Context::Claim, must_vary);
        let span = condition.span;
        let position = self.model.nodes.push(ir::Node {
            name: None,
            title: None,
            tree: None,
            gate: Gate::Condition(condition),
            figure: None,
            span,
        });
        self.own_id(position)
    }

    pub(super) fn response(&mut self, node: &SyntaxNode) {
        let cause = self.observer(node.after("when"));
        let effect = self.observer(node.after("then"));
        let response = ir::Response {
            claim: self.claim(node),
            cause,
            effect,
            bound: self.duration(node.after("within")),
        };
        self.model.responses.push(response);
    }

    pub(super) fn scenario(&mut self, node: &SyntaxNode) {
        let stages =
            node.children().filter_map(ast::Clause::cast).filter(|it| matches!(it.keyword(), "=" | "then"));
        let stages = stages.map(|it| self.observer(it.child())).collect();
        let avoid = node.clause("avoid").map(|it| self.observer(it.child()));
        let scenario = ir::Scenario { claim: self.claim(node), stages, avoid };
        self.model.scenarios.push(scenario);
    }

    /// Whether `expr` has a temporal operator that only `!`, `&&`, `||` and `=>` stand over.
    fn is_temporal(&self, expr: &Expr) -> bool {
        let connects = matches!(expr, Expr::Paren(_)) || expr.keyword() == "!" || logic_op(expr).is_some();
        self.built_in(expr, &TEMPORAL_OPERATORS).is_some()
            || connects && expr.children().any(|it| with_stack(|| self.is_temporal(&it)))
    }

    pub(super) fn ltl(&mut self, expr: Option<Expr>) -> Ltl {
        let Some(expr) = expr.as_ref().map(Expr::unbracketed).filter(|it| self.is_temporal(it)) else {
            return Ltl::Atom(self.observer(expr));
        };
        let operator = self.built_in(&expr, &TEMPORAL_OPERATORS);
        if operator.is_some_and(|it| !self.takes(&expr, it)) {
            return Ltl::Atom(self.own_id(0.into()));
        }
        let mut operands = expr.children::<Expr>().filter(|_| operator.is_none()).chain(expr.arguments());
        let mut next = || Box::new(with_stack(|| self.ltl(operands.next())));
        match (operator, logic_op(&expr)) {
            (Some(("always", _)), _) => Ltl::Always(next()),
            (Some(("eventually", _)), _) => Ltl::Eventually(next()),
            (Some(("next", _)), _) => Ltl::Next(next()),
            (Some(_), _) => Ltl::Until(next(), next()),
            (None, Some(op)) => Ltl::Logic(op, next(), next()),
            (None, None) => Ltl::Not(next()),
        }
    }
}
