//! Top-level declarations.

use super::Rule;
use super::combinators::*;
use super::expressions::{Expressions, title, traces};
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
    let signal = node(K::Signal, seq![t("signal"), name(), typed(e), value]);
    let bodies = bodies(e, &signal);
    let params = node(K::ParamList, seq![t("("), list(&e.param(), ")")]);
    let string = |what| need(what, &token_if(|at| at.is(0, K::String)));
    let optional = |keyword| opt(e.clause(keyword));
    let tolerates = node(K::Clause, seq![t("tolerates"), need("a number of faults", &e.bare)]);
    let reference = |keyword, what| opt(node(K::Clause, seq![t(keyword), name_ref(what)]));
    // Each rule below starts at its keyword, which `by_first` has seen.
    let keyword = first_ident();
    let named = seq![keyword, name()];
    let titled = seq![named, title()];
    let check = |kind, claim: Rule<'a>| node(kind, seq![titled, opt(tolerates.clone()), claim, traces()]);
    let event = |tail: Rule<'a>| node(K::Event, seq![named, opt(params.clone()), tail]);
    let machine = seq![need_t("machine"), name(), e.index(), title(), need("`{`", &bodies.machine)];
    let persistence = one_of_words("`permanent` or `transient`", &["permanent", "transient"]);
    let fault = seq![
        named,
        e.index(),
        title(),
        persistence,
        optional("while"),
        data(e),
        opt(fault_body(e, &bodies.extra))
    ];
    let explains = reference("explains", "a hazard");
    let tree = seq![
        titled,
        alt![seq![tolerates, explains], seq![explains, opt(tolerates.clone())]],
        need("`{`", &tree_body(e)),
        traces()
    ];
    let values = node(K::Body, seq![t("{"), list(&listed_name(), "}")]);
    let capacity = node(K::ArgList, seq![t("("), e.expr, opt(t(",")), need_t(")")]);
    let response = seq![need_t("="), e.need_clause("when"), e.need_clause("then"), e.need_clause("within")];
    let mitigation =
        seq![titled, opt(t("alongside")), need_t("then"), mitigation_rule(e), opt(bodies.machine.clone())];

    DECLARATIONS.to_end(&by_first(vec![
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
        (&["property"], check(K::Property, value.clone())),
        (&["response"], check(K::Response, response)),
        (
            &["scenario"],
            node(K::Scenario, seq![titled, value, many(e.clause("then")), optional("avoid"), traces()]),
        ),
        (&["common"], node(K::Common, seq![titled, e.need_clause("beta"), need_t("="), commas(&e.path)])),
        (&["tree"], node(K::Tree, tree)),
        (&["failures"], node(K::Failures, seq![titled, optional("mission"), need("`{`", &failures_body(e))])),
        (&["mitigation"], node(K::Mitigation, mitigation)),
    ]))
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
