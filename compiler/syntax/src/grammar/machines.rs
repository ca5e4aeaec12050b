//! The members of machines, and statements.

use faultweave_diagnostics::Code;

use super::Rule;
use super::combinators::*;
use super::expressions::{Expressions, title};
use super::recovery::*;
use crate::{DECLARATION_KEYWORDS, SyntaxError, SyntaxKind as K};

const TRIGGERS: [&str; 4] = ["on", "after", "every", "when"];

static STATEMENTS: Items = Items {
    what: "a statement",
    keywords: &["send", "let", "if", "else", "for"],
    advice: |word| match word {
        "var" => Some("a `var` belongs to the machine; within a block, `let` names a value"),
        "->" => Some("the target goes before the block: `on go -> Next { .. }`"),
        _ => TRIGGERS.contains(&word).then_some("a transition stands in a state, not in a block"),
    },
};

static MEMBERS: Items = Items {
    what: "a state, transition, `var`, `signal` or `timer`",
    keywords: &[
        "initial", "final", "state", "var", "signal", "timer", "ignore", "priority", "on", "after", "every",
        "when",
    ],
    advice: |word| match word {
        "entry" | "exit" => Some("`entry` and `exit` stand between the braces of a state"),
        _ => misplaced(word),
    },
};

static STATE_MEMBERS: Items = Items {
    what: "a transition, `entry`, `exit` or a state",
    keywords: &["entry", "exit", "initial", "final", "state", "ignore", "on", "after", "every", "when"],
    advice: |word| match word {
        "var" | "signal" | "timer" => Some("declare it in the machine, outside the states"),
        _ => misplaced(word),
    },
};

static EXTRA_TRANSITIONS: Items = Items { what: "a transition", keywords: &TRIGGERS, advice: misplaced };

fn misplaced(word: &str) -> Option<&'static str> {
    match word {
        "send" | "let" | "for" => Some("a statement stands in a block: `on go { .. }`"),
        "if" | "->" => Some("a transition is written `TRIGGER if GUARD -> STATE { .. }`, in that order"),
        "else" => Some("a later transition with the same trigger and no guard acts as `else`"),
        _ => DECLARATION_KEYWORDS.contains(&word).then_some("declare it outside the machine"),
    }
}

/// `send NAME(..)`.
pub(super) fn send<'a>(e: &Expressions<'a>) -> Rule<'a> {
    node(K::Send, seq![t("send"), e.reference("an output or a message"), opt(e.arguments.clone())])
}

/// A way to change a variable that other languages have.
fn foreign_assignment<'a>(e: &Expressions<'a>) -> Rule<'a> {
    let step = |length, spelling: [&'static str; 2], meant: &'static str| {
        habit(length, move |at| {
            let last = at.token(length as isize - 1).filter(|last| [at.text(0), last.text] == spelling)?;
            let place = at.token(0)?.range.cover(last.range);
            let mut error =
                SyntaxError::new(Code::ForeignSyntax, place, format!("write `{meant}` to count by one"));
            error.fix(format!("Change to `{meant}`"), place, format!(" {meant}"));
            Some(error)
        })
    };
    let compound = habit(1, |at| {
        let token = at
            .token(0)
            .filter(|it| matches!(it.text, "*=" | "/=" | "%=" | "&=" | "|=" | "^=" | "<<=" | ">>="))?;
        let mut error =
            SyntaxError::new(Code::ForeignSyntax, token.range, format!("there is no `{}`", token.text));
        error.help("the assignments are `=`, `+=` and `-=`; write this one out, as in `x = x * 2`");
        Some(error)
    });
    let plain = foreign(|at| matches!(at.text(0), ":=" | "==").then_some("="));
    alt![step(1, ["++", "++"], "+= 1"), step(2, ["-", "-"], "-= 1"), seq![alt![compound, plain], e.expr]]
}

fn block<'a>(e: &Expressions<'a>) -> Rule<'a> {
    nested(|block| {
        let block = need("`{`", &block);
        let conditional = nested(|conditional| {
            let otherwise = seq![t("else"), alt![conditional, block]];
            let elif =
                |at: At<'_, '_>| matches!(at.text(0), "elif" | "elsif" | "elseif") && at.text(-1) == "}";
            let keyword = alt![t("if"), foreign(move |at| elif(at).then_some("else if"))];
            let tail = alt![otherwise, seq![ahead(elif), conditional]];
            node(K::If, seq![keyword, e.expr, block, opt(tail)])
        });
        let binder = node(K::Param, seq![name(), need_t("in"), e.expr]);
        let keyworded = by_first(vec![
            (&["send"], send(e)),
            (&["let"], node(K::Let, seq![t("let"), name(), e.need_clause("=")])),
            (&["if"], conditional),
            (&["for"], node(K::For, seq![t("for"), binder, block])),
        ]);
        let tails = vec![
            (K::Assign, seq![any_of(&["=", "+=", "-="]), e.expr]),
            (K::Error, foreign_assignment(e)),
            (K::CallStmt, ahead(|at| at.text(-1) == ")")),
            (K::Error, missing("`=`, `+=` or `-=`")),
        ];
        // Two words in a row start no statement, as in `while x` or a misspelt `send x`.
        let one_word = ahead(|at| at.starts_line(1) || at.is(1, K::Punct));
        STATEMENTS.body(&alt![keyworded, seq![one_word, chain(e.first_path.clone(), false, tails)]])
    })
}

fn transition<'a>(e: &Expressions<'a>, block: &Rule<'a>) -> Rule<'a> {
    let bound = node(K::ParamList, seq![t("("), list(&node(K::Param, listed_name()), ")")]);
    let trigger = by_first(vec![
        (&["on"], seq![t("on"), e.reference("an input, a message or a timer"), opt(bound)]),
        (&["after", "every"], seq![any_of(&TRIGGERS), e.expr]),
        (&["when"], seq![t("when"), e.expr, opt(e.clause("for"))]),
    ]);
    let trigger = node(K::Trigger, trigger);
    let label = seq![
        ahead(|at| at.text(1) == ":"),
        node(K::Name, alt![first_ident(), reserved_as_name(false)]),
        t(":")
    ];
    let priority = token_if(|at| at.text(0) == "priority" && at.text(1) != ":");
    let head = alt![seq![label, need("`on`, `after`, `every` or `when`", &trigger)], trigger];
    let arrow = alt![t("->"), foreign(|at| matches!(at.text(0), "=>" | "→" | "goto").then_some("->"))];
    let target = node(K::Clause, seq![arrow, name_ref("a state")]);
    node(
        K::Transition,
        seq![opt(priority), head, opt(e.clause("if")), opt(target), opt(block.clone()), e.traces()],
    )
}

/// The bodies that hold transitions.
pub(super) struct Bodies<'a> {
    /// Of a machine or a mitigation.
    pub machine: Rule<'a>,
    /// Of a fault's `in`.
    pub extra: Rule<'a>,
}

pub(super) fn bodies<'a>(e: &Expressions<'a>, signal: &Rule<'a>) -> Bodies<'a> {
    let block = block(e);
    let transition = transition(e, &block);
    let ignore = node(K::Ignore, seq![t("ignore"), commas(&e.reference("an input or a message"))]);
    let state = nested(|state| {
        let action = node(K::Action, seq![any_of(&["entry", "exit"]), need("`{`", &block)]);
        let marks = seq![
            any_of(&["initial", "final"]),
            opt(token_if(|at| matches!(at.text(0), "initial" | "final") && at.text(0) != at.text(-1))),
            need_t("state")
        ];
        let body = STATE_MEMBERS.body(&alt![transition, action, ignore, state]);
        node(K::State, seq![alt![t("state"), marks], name(), title(), opt(body)])
    });
    let overflow = opt(any_of(&["clamp", "wrap"]));
    let var = node(K::Var, seq![t("var"), name(), typed(e), overflow, e.need_clause("=")]);
    let timer = node(K::Timer, seq![t("timer"), name()]);
    Bodies {
        machine: MEMBERS.body(&alt![transition, state, var, signal, timer, ignore]),
        extra: EXTRA_TRANSITIONS.body(&transition),
    }
}

/// `: TYPE`, which must be there.
pub(super) fn typed<'a>(e: &Expressions<'a>) -> Rule<'a> {
    alt![seq![t(":"), e.ty], seq![missing("`:` and a type"), alt![ahead(|at| at.text(0) == "="), e.ty]]]
}
