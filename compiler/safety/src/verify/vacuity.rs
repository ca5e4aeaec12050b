//! Warnings of what says nothing: a claim whose premise is never true, and a fault that is never active.

use faultweave_model::ir::*;
use faultweave_search::{Masking, Target};

use super::obligation::{Obligation, Role};
use super::{ANY_FAULTS, Verification, Warning, WarningId};

/// The work that goes into showing that no run-time error hides what a warning calls impossible.
const REVIEW: u64 = 4_000_000;

/// The premises of the implications in `condition` that it needs to be true.
fn premises(condition: &Expr) -> Vec<(Expr, Span)> {
    match &condition.kind {
        ExprKind::Logic(LogicOp::Implies, premise, _) => vec![((**premise).clone(), premise.span)],
        ExprKind::Logic(LogicOp::And, a, b) => [premises(a), premises(b)].concat(),
        ExprKind::Quantified(Quantifier::All, counter, body) => {
            let for_any = |(premise, span): (Expr, Span)| {
                (
                    Expr::condition(ExprKind::Quantified(Quantifier::Any, counter.clone(), premise.into())),
                    span,
                )
            };
            premises(body).into_iter().map(for_any).collect()
        }
        _ => Vec::new(),
    }
}

fn premises_of_node(model: &Model, node: NodeId) -> Vec<(Expr, Span)> {
    if let Gate::Condition(condition) = &model.nodes[node].gate { premises(condition) } else { Vec::new() }
}

fn premises_of_formula(model: &Model, formula: &Ltl) -> Vec<(Expr, Span)> {
    match formula {
        Ltl::Atom(node) => premises_of_node(model, *node),
        Ltl::Logic(LogicOp::Implies, premise, _) => Vec::from_iter(needed_atom(premise))
            .into_iter()
            .map(|node| (Expr::node(node), model.nodes[node].span))
            .collect(),
        Ltl::Logic(LogicOp::And, a, b) => {
            [a, b].into_iter().flat_map(|it| premises_of_formula(model, it)).collect()
        }
        Ltl::Always(inner) | Ltl::Eventually(inner) | Ltl::Next(inner) => premises_of_formula(model, inner),
        Ltl::Not(_) | Ltl::Logic(LogicOp::Or, ..) | Ltl::Until(..) => Vec::new(),
    }
}

/// A condition that must be true at some time for `formula` to be.
fn needed_atom(formula: &Ltl) -> Option<NodeId> {
    match formula {
        Ltl::Atom(node) => Some(*node),
        Ltl::Always(inner) | Ltl::Eventually(inner) | Ltl::Next(inner) | Ltl::Until(_, inner) => {
            needed_atom(inner)
        }
        Ltl::Logic(LogicOp::And, a, b) => needed_atom(a).or_else(|| needed_atom(b)),
        Ltl::Not(_) | Ltl::Logic(..) => None,
    }
}

impl Verification<'_> {
    /// Its observers may fail where the spec's do not, so they get a model and a search of their own.
    pub(super) fn warn_of_vacuity(&mut self) {
        let model = self.model;
        let invariants =
            model.invariants.iter().map(|it| ("invariant", &it.claim, premises_of_node(model, it.node)));
        let responses = model
            .responses
            .iter()
            .map(|it| ("response", &it.claim, vec![(Expr::node(it.cause), model.nodes[it.cause].span)]));
        let properties = model
            .properties
            .iter()
            .map(|it| ("property", &it.claim, premises_of_formula(model, &it.formula)));
        let mut suspects = Vec::new();
        for (kind, claim, premises) in invariants.chain(responses).chain(properties) {
            let (bound, _) = self.fault_bound(claim.tolerates.unwrap_or(0) as usize);
            let part = if premises.len() > 1 { "part of " } else { "" };
            for (premise, span) in premises {
                let message = format!(
                    "{part}{kind} {} says nothing, since `{}` is never true {}",
                    claim.name,
                    model.quote(span),
                    self.covered(bound)
                );
                let warning =
                    Warning { id: WarningId::Vacuous(claim.name.clone()), message, span: claim.span };
                suspects.push((premise, bound, warning));
            }
        }
        let (bound, _) = self.fault_bound(ANY_FAULTS);
        for (id, fault) in model.faults.iter_enumerated().filter(|(_, it)| it.possible.is_some() && bound > 0)
        {
            let message = format!(
                "the fault {} can never be injected, since its `while` is never true {}",
                fault.name,
                self.covered(bound)
            );
            let warning =
                Warning { id: WarningId::NotInjectable(fault.name.clone()), message, span: fault.span };
            suspects.push((Expr::active(id), bound, warning));
        }
        if suspects.is_empty() {
            return;
        }
        let mut observed = model.clone();
        let obligations = Vec::from_iter(suspects.iter().map(|(condition, bound, _)| {
            Obligation::new(model, Target::Node(observed.watch(condition.clone())), *bound, Role::Advisory)
        }));
        let (answers, mut masking) =
            (self.answer(&observed, &obligations), Masking::new(&observed, self.limits));
        for (((.., warning), answer), it) in suspects.into_iter().zip(answers).zip(&obligations) {
            if answer.is_unreachable()
                && masking.review(&observed, (&it.target, &it.scope()), Some(REVIEW)).is_none()
            {
                self.warn(warning);
            }
        }
    }
}
