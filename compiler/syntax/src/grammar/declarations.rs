//! Top-level declarations.

use super::Rule;
use super::combinators::*;
use super::expressions::{Expressions, title};
use super::machines::{bodies, typed};
use super::recovery::*;
use super::safety::{data, failures_body, fault_body, tree_body};
use crate::{DECLARATION_KEYWORDS, SyntaxKind as K};

static DECLARATIONS: Items = Items {
    what: "a declaration",
    keywords: &DECLARATION_KEYWORDS,
    advice: |word| match word {
        "var" | "timer" | "state" | "initial" | "final" | "on" | "after" | "every" | "when" => {
            Some("this belongs inside a machine")
        }
        "top" | "gate" => Some("this belongs inside a tree"),
        "event" => Some("a tree's `event` belongs inside it; machines react to an `input` or a `message`"),
        "failure" => Some("a `failure` belongs inside a `failures` table"),
        "let" => Some("at the top level, `const` or `signal` names a value"),
        _ => None,
    },
};

pub(super) fn file<'a>() -> Rule<'a> {
    let e = &Expressions::new();
    let value = e.need_clause("=");
    let signal = node(K::Signal, seq![t("signal"), name(), e.index(), typed(e), value]);
    let bodies = bodies(e, &signal);
    let params = node(K::ParamList, seq![t("("), list(&e.param(), ")")]);
    let string = |what| need(what, &token_if(|at| at.is(0, K::String)));
    let optional = |keyword| opt(e.clause(keyword));
    let tolerates = node(K::Clause, seq![t("tolerates"), need("a number of faults", &e.bare)]);
    let reference = |keyword, what| opt(node(K::Clause, seq![t(keyword), e.reference(what)]));
    // Each rule below starts at its keyword, which `by_first` has seen.
    let keyword = first_ident();
    let named = seq![keyword, name()];
    let titled = seq![named, title()];
    let indexed = seq![named, e.index(), title()];
    let claimed = |claim: &Rule<'a>| seq![opt(tolerates.clone()), claim, e.traces()];
    let check = |kind, claim: Rule<'a>| node(kind, seq![indexed, claimed(&claim)]);
    let event = |tail: Rule<'a>| node(K::Event, seq![named, opt(params.clone()), tail]);
    let machine = seq![need_t("machine"), name(), e.index(), title(), need("`{`", &bodies.machine)];
    let persistence = one_of_words("`permanent` or `transient`", &["permanent", "transient"]);
    let fault = seq![indexed, persistence, optional("while"), data(e), opt(fault_body(e, &bodies.extra))];
    let explains = reference("explains", "a hazard");
    let tree = seq![
        indexed,
        alt![seq![tolerates, explains], seq![explains, opt(tolerates.clone())]],
        need("`{`", &tree_body(e)),
        e.traces()
    ];
    let values = node(K::Body, seq![t("{"), list(&listed_name(), "}")]);
    let capacity = node(K::ArgList, seq![t("("), e.expr, opt(t(",")), need_t(")")]);
    let response = seq![need_t("="), e.need_clause("when"), e.need_clause("then"), e.need_clause("within")];
    let mitigation =
        seq![titled, opt(t("alongside")), need_t("then"), mitigation_rule(e), opt(bodies.machine.clone())];

    let others = by_first(vec![
        (&["import"], node(K::Import, seq![keyword, string("a path in double quotes")])),
        (&["tick"], node(K::Tick, seq![keyword, e.expr])),
        (&["const"], node(K::Const, seq![named, opt(seq![t(":"), e.ty]), value])),
        (&["type"], node(K::TypeAlias, seq![named, need_t("="), e.ty])),
        (&["enum"], node(K::Enum, seq![named, need("`{`", &values)])),
        (
            &["fn"],
            node(
                K::Function,
                seq![
                    named,
                    need("`(`", &params),
                    alt![seq![foreign(|at| (at.text(0) == "->").then_some(":")), e.ty], typed(e)],
                    value
                ],
            ),
        ),
        (&["signal"], signal),
        (&["input"], event(seq![optional("while"), optional("weight")])),
        (&["output"], event(optional("within"))),
        (&["message"], event(reference("via", "a channel"))),
        (
            &["channel"],
            node(K::Channel, seq![named, need("a capacity in brackets", &capacity), optional("within")]),
        ),
        (
            &["requirement"],
            node(K::Requirement, seq![named, string("the requirement's text in double quotes")]),
        ),
        (&["machine"], node(K::Machine, machine.clone())),
        (&["plant", "sensor", "controller", "actuator"], node(K::Machine, seq![keyword, machine])),
        (&["fault"], node(K::Fault, fault)),
        (&["invariant"], check(K::Invariant, value.clone())),
        (&["hazard"], check(K::Hazard, value.clone())),
        (&["property"], node(K::Property, seq![titled, claimed(&value)])),
        (&["response"], check(K::Response, response)),
        (
            &["scenario"],
            node(K::Scenario, seq![titled, value, many(e.clause("then")), optional("avoid"), e.traces()]),
        ),
        (&["common"], node(K::Common, seq![titled, e.need_clause("beta"), need_t("="), commas(&e.path)])),
        (&["tree"], node(K::Tree, tree)),
        (&["failures"], node(K::Failures, seq![titled, optional("mission"), need("`{`", &failures_body(e))])),
        (&["mitigation"], node(K::Mitigation, mitigation)),
        (&["part"], node(K::Part, seq![indexed, instantiation(e)])),
    ]);
    DECLARATIONS.to_end(&nested(|declaration| {
        let rest = seq![opt(component_parameters(e, &params)), need("`{`", &DECLARATIONS.body(&declaration))];
        alt![others, node(K::Component, seq![t("component"), name(), title(), rest])]
    }))
}

/// Each parameter has the node of the declaration that it is inside the component.
fn component_parameters<'a>(e: &Expressions<'a>, params: &Rule<'a>) -> Rule<'a> {
    let keyword = |word| token_if(move |at| at.text(0) == word && at.text(1) != ":");
    let valued = seq![listed_name(), need_t(":"), e.ty, opt(e.clause("="))];
    let parameter = alt![
        node(K::Event, seq![keyword("message"), name(), opt(params.clone())]),
        node(K::Const, seq![keyword("const"), valued]),
        node(K::Signal, valued.clone()),
    ];
    node(K::ParamList, seq![t("("), list(&parameter, ")")])
}

/// `= COMPONENT(NAME: ARGUMENT, ..)`, which has the shape of a call.
fn instantiation<'a>(e: &Expressions<'a>) -> Rule<'a> {
    let label = token_if(|at| at.is(0, K::Ident) && matches!(at.text(1), ":" | "="));
    let labelled = node(K::Argument, seq![node(K::NameRef, label), need_t(":"), e.expr]);
    let argument = alt![labelled, node(K::Argument, e.bare.clone())];
    let arguments = node(K::ArgList, seq![t("("), list(&argument, ")")]);
    let component = node(K::NameExpr, name_ref("a component"));
    node(K::Clause, seq![need_t("="), chain(component, false, vec![(K::Call, arguments)])])
}

fn mitigation_rule<'a>(e: &Expressions<'a>) -> Rule<'a> {
    const RULES: &[&str] = &["resume", "stop", "internal", "rollback", "rollforward", "deferred", "retry"];
    let what = "`resume`, `stop`, `rollback`, `rollforward`, `deferred`, `retry` or `internal`";
    node(
        K::Rule,
        alt![
            seq![t("rollback"), e.path, opt(seq![t("and"), need_t("stop")])],
            seq![any_of(&["rollforward", "deferred"]), e.path],
            seq![t("retry"), e.expr],
            one_of_words(what, RULES),
        ],
    )
}
