//! The bodies of faults, fault trees and failure tables.

use super::Rule;
use super::combinators::*;
use super::expressions::{Expressions, title};
use super::machines::send;
use super::recovery::*;
use crate::{SyntaxError, SyntaxKind as K};
use faultweave_diagnostics::Code;

static EFFECTS: Items = Items {
    what: "an effect",
    keywords: &[
        "override",
        "drop",
        "block",
        "freeze",
        "in",
        "send",
        "hold",
        "corrupt",
        "duplicate",
        "delay",
        "triggers",
    ],
    advice: |word| {
        matches!(word, "on" | "after" | "every" | "when")
            .then_some("a fault's transitions stand in `in Machine { .. }`")
    },
};

static NODES: Items =
    Items { what: "`top`, `gate` or `event`", keywords: &["top", "gate", "event"], advice: |_| None };
static ROWS: Items = Items { what: "`failure`", keywords: &["failure"], advice: |_| None };
static FIELDS: Items = Items { what: "a field such as `fault: NAME`", keywords: &[], advice: |_| None };

/// `probability P` or `rate R/h [tested DURATION]`, if it is there.
pub(super) fn data<'a>(e: &Expressions<'a>) -> Rule<'a> {
    let figure = opt(alt![e.clause("probability"), e.clause("rate")]);
    seq![figure, opt(e.clause("tested"))]
}

pub(super) fn fault_body<'a>(e: &Expressions<'a>, extra: &Rule<'a>) -> Rule<'a> {
    let event = e.reference("an input, a message or an output");
    let effect = by_first(vec![
        (&["override"], seq![t("override"), e.path, e.need_clause("=")]),
        (&["drop"], seq![t("drop"), event, opt(e.clause("if"))]),
        (&["block", "freeze", "hold"], seq![first_ident(), e.path]),
        (&["in"], seq![t("in"), e.path, need("`{`", extra)]),
        (
            &["corrupt"],
            seq![t("corrupt"), event, need_t("="), need("the new arguments, in brackets", &e.arguments)],
        ),
        (&["duplicate"], seq![t("duplicate"), event]),
        (&["delay"], seq![t("delay"), event, e.expr]),
        (&["triggers"], seq![t("triggers"), commas(&e.path)]),
    ]);
    EFFECTS.body(&alt![node(K::Effect, effect), send(e)])
}

pub(super) fn tree_body<'a>(e: &Expressions<'a>) -> Rule<'a> {
    let source = opt(alt![e.clause("="), t("external")]);
    NODES.body(&node(
        K::TreeNode,
        alt![
            seq![t("top"), e.need_clause("=")],
            seq![t("gate"), name(), e.index(), title(), e.need_clause("=")],
            seq![t("event"), name(), e.index(), title(), source, data(e)],
        ],
    ))
}

pub(super) fn failures_body<'a>(e: &Expressions<'a>) -> Rule<'a> {
    let ends_field = |at: At<'_, '_>| at.text(0) == "," && (at.text(2) == ":" || at.text(1) == "}");
    let comma = token_if(move |at| at.text(0) == "," && !ends_field(at));
    let stray_comma = habit(1, move |at| {
        let place = at.token(0).filter(|_| ends_field(at))?.range;
        let mut error = SyntaxError::new(Code::ForeignSyntax, place, "no comma stands between fields");
        error.fix("Remove the `,`", place, "");
        Some(error)
    });
    let values = seq![e.expr, many(seq![comma, e.expr]), opt(e.clause("within"))];
    let field = node(K::Field, seq![first_ident(), need_t(":"), values]);
    let body = FIELDS.body(&alt![field, stray_comma]);
    ROWS.body(&node(K::Failure, seq![t("failure"), name(), e.index(), title(), need("`{`", &body)]))
}
