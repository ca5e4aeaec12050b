//! Expressions. Types, ranges and the formulas of fault trees have the same grammar; analysis tells them apart.

use chumsky::Parser;
use chumsky::input::MapExtra;
use chumsky::pratt::{infix, left, postfix};
use faultweave_diagnostics::Code;

use super::combinators::*;
use super::recovery::*;
use super::{Extra, Input, Node, Rule};
use crate::{SyntaxError, SyntaxKind as K, literal};

/// The rules that the rest of the grammar builds on.
pub(super) struct Expressions<'a> {
    /// An expression that must be there.
    pub expr: Rule<'a>,
    /// An expression that may be followed by `=`.
    pub bare: Rule<'a>,
    /// A type that must be there.
    pub ty: Rule<'a>,
    /// A name with indices, members and arguments, where an item may start.
    pub first_path: Rule<'a>,
    /// The same within an item, where it must be there.
    pub path: Rule<'a>,
    /// A name with indices and members, and no arguments.
    long_reference: Rule<'a>,
    /// Arguments in brackets.
    pub arguments: Rule<'a>,
}

impl<'a> Expressions<'a> {
    pub fn new() -> Self {
        let any = nested(expression);
        let path = |first| paths(name_expr(first), &any);
        Self {
            ty: need("a type", &any),
            first_path: path(first_ident()),
            path: need("a name", &path(ident())),
            long_reference: chain(name_expr(ident()), true, steps(&any)),
            arguments: arguments(&any),
            expr: need("an expression", &whole(&any)),
            bare: any.clone(),
        }
    }

    /// A keyword and an expression.
    pub fn clause(&self, keyword: &'static str) -> Rule<'a> {
        node(K::Clause, seq![t(keyword), self.expr])
    }

    /// The same where it must be there.
    pub fn need_clause(&self, keyword: &'static str) -> Rule<'a> {
        node(K::Clause, seq![need_t(keyword), self.expr])
    }

    /// `name: type`.
    pub fn param(&self) -> Rule<'a> {
        node(K::Param, seq![listed_name(), need_t(":"), self.ty])
    }

    /// What must name a declaration: a bare name, or a path through parts.
    pub fn reference(&self, what: &'static str) -> Rule<'a> {
        alt![seq![ahead(|at| matches!(at.text(1), "." | "[")), self.long_reference], name_ref(what)]
    }

    /// `traces R1, R2`, if it is there. With a colon, `traces` is the next transition's label.
    pub fn traces(&self) -> Rule<'a> {
        let keyword = token_if(|at| at.text(0) == "traces" && at.text(1) != ":");
        opt(node(K::Clause, seq![keyword, commas(&self.reference("a requirement"))]))
    }

    /// `[i: LO..HI, ..]`, if it is there.
    pub fn index(&self) -> Rule<'a> {
        let param = need("an index such as `i: 0..2`", &self.param());
        opt(node(K::ParamList, seq![t("["), list(&param, "]")]))
    }
}

/// A title, if it is there.
pub(super) fn title<'a>() -> Rule<'a> {
    opt(token_if(|at| at.is(0, K::String)))
}

fn name_expr(ident: Rule<'_>) -> Rule<'_> {
    node(K::NameExpr, node(K::NameRef, alt![ident, reserved_as_name(true)]))
}

/// An expression after which `=` can only be a mistaken `==`.
fn whole<'a>(any: &Rule<'a>) -> Rule<'a> {
    let equals = seq![
        foreign(|at| (at.text(0) == "=" && !at.starts_line(0)).then_some("==")),
        need("an expression", any)
    ];
    chain(any.clone(), true, vec![(K::Error, equals)])
}

fn arguments<'a>(any: &Rule<'a>) -> Rule<'a> {
    let filter = node(K::Clause, seq![t("if"), need("a condition", &whole(any))]);
    node(K::ArgList, seq![t("("), list(&seq![whole(any), opt(filter)], ")")])
}

/// The ways in which a path goes on, other than by a call.
fn steps<'a>(any: &Rule<'a>) -> Vec<(K, Rule<'a>)> {
    let dot = alt![t("."), foreign(|at| (at.text(0) == "::").then_some("."))];
    let indices = seq![need("an index", any), many(seq![t(","), any]), opt(t(","))];
    vec![
        (K::Member, seq![dot, alt![t("*"), name_ref("a name")]]),
        (K::Index, seq![t("["), indices, need_t("]")]),
    ]
}

fn paths<'a>(first: Rule<'a>, any: &Rule<'a>) -> Rule<'a> {
    let mut tails = steps(any);
    tails.push((K::Call, seq![ahead(|at| at.text(0) == "("), arguments(any)]));
    chain(first, true, tails)
}

/// Whether this is the unit `fit`, and not a name that begins the next statement or labels the next transition.
fn is_unit(at: At<'_, '_>) -> bool {
    let is_label = || at.text(1) == ":" && matches!(at.text(2), "on" | "after" | "every" | "when");
    at.text(0) == "fit" && !matches!(at.text(1), "=" | "+=" | "-=" | "." | "[") && !is_label()
}

fn literal<'a>() -> Rule<'a> {
    let spaced_unit = habit(2, |at| {
        let amount = at.token(0)?;
        let unit = at.token(1)?;
        let is_unit = amount.kind == K::Number
            && !unit.starts_line
            && !matches!(at.text(2), "=" | ":" | "(" | "+=" | "-=");
        let meant = literal::respell_duration(amount.text, unit.text).filter(|_| is_unit)?;
        let place = amount.range.cover(unit.range);
        let mut error = SyntaxError::new(Code::BadLiteral, place, "a duration has no space before its unit");
        error.suggest(place, &meant);
        Some(error)
    });
    let plain =
        token_if(|at| at.is(0, K::Number) || at.is(0, K::String) || matches!(at.text(0), "true" | "false"));
    alt![node(K::Error, spaced_unit), node(K::Literal, plain)]
}

fn atom<'a>(any: &Rule<'a>) -> Rule<'a> {
    let inner = need("an expression", &whole(any));
    let binder = node(K::Param, seq![name(), t("in"), need("a range", any)]);
    let quantifier = seq![
        token_if(|at| at.text(1) == "(" && at.text(3) == "in"),
        t("("),
        binder,
        need_t(":"),
        inner,
        need_t(")"),
    ];
    let repeat = seq![t(";"), need("a length", any), need_t("]")];
    let rest = alt![seq![t(","), list(any, "]")], need_t("]")];
    let opening = seq![t("["), inner];
    let bracketed = by_first(vec![
        (&["("], node(K::Paren, seq![t("("), inner, need_t(")")])),
        (&["["], chain(opening, false, vec![(K::Repeat, repeat), (K::Array, rest)])),
        (&["choose"], node(K::Choose, seq![t("choose"), need("`(`", &arguments(any))])),
        (&["any", "all", "count"], node(K::Quantifier, quantifier)),
    ]);
    alt![bracketed, literal(), name_expr(ident())]
}

fn expression(any: Rule<'_>) -> Rule<'_> {
    let unary = nested(|unary| {
        let not = foreign(|at| {
            (at.text(0) == "not"
                && (at.is(1, K::Ident) || at.text(1) == "!")
                && !at.starts_line(1)
                && !matches!(at.text(2), "=" | ":"))
            .then_some("!")
        });
        let prefixed = node(K::Unary, seq![any_of(&["!", "-"]), need("an expression", &unary)]);
        alt![prefixed, node(K::Error, seq![not, unary]), paths(atom(&any), &any)]
    });
    let operators = binary(unary);
    let implication =
        nested(|it| chain(operators, false, vec![(K::Binary, seq![t("=>"), need("an expression", &it)])]));
    let conditional = nested(|it| {
        let branch = need("an expression", &it);
        chain(implication, false, vec![(K::Conditional, seq![t("?"), branch, need_t(":"), branch])])
    });
    let dots = alt![t(".."), foreign(|at| matches!(at.text(0), "..." | "..=").then_some(".."))];
    chain(conditional.clone(), false, vec![(K::Range, seq![dots, need("an upper bound", &conditional)])])
}

/// The operators that group to the left. Comparisons are among them, so that analysis can explain a chain of them.
fn binary<'a>(operand: Rule<'a>) -> Rule<'a> {
    fn mark<'a>(kind: K, extra: &mut MapExtra<'a, '_, Input, Extra<'a>>) {
        let span = extra.span();
        extra.state().nodes.push(Node { kind, start: span.start, end: span.end });
    }
    let level =
        |power, operator: Rule<'a>| infix(left(power), operator, |(), (), (), extra| mark(K::Binary, extra));
    let or =
        foreign(|at| (matches!(at.text(0), "or" | "OR") && !matches!(at.text(1), "=" | ":")).then_some("||"));
    let and = foreign(|at| {
        (matches!(at.text(0), "and" | "AND") && !matches!(at.text(1), "=" | ":")).then_some("&&")
    });
    let comparison = foreign(|at| match at.text(0) {
        "===" => Some("=="),
        "!==" | "<>" => Some("!="),
        _ => None,
    });
    let is_not = habit(1, |at| {
        let not = at.token(0).filter(|it| it.text == "not" && at.is(1, K::Ident) && !at.starts_line(1))?;
        let mut error = SyntaxError::new(Code::ForeignSyntax, not.range, "there is no `is not`");
        error.help("write `!(Machine is State)`");
        Some(error)
    });
    // Only the first operand may be absent without a mistake.
    let after_operator = ahead(|at| OPERATORS.contains(&at.text(-1)) && at.text(-2) != ".");
    alt![operand, seq![after_operator, missing("an expression")]]
        .pratt((
            postfix(10, token_if(is_unit), |(), (), extra| mark(K::Unit, extra)),
            level(9, any_of(&["*", "/", "%"])),
            level(8, any_of(&["+", "-"])),
            level(7, any_of(&["<<", ">>"])),
            level(6, t("&")),
            level(5, t("^")),
            level(4, t("|")),
            level(3, alt![any_of(&["==", "!=", "<", "<=", ">", ">="]), comparison]),
            postfix(3, seq![t("is"), opt(is_not), name_ref("a state")], |(), (), extra| mark(K::Is, extra)),
            level(2, alt![t("&&"), and]),
            level(1, alt![t("||"), or]),
        ))
        .boxed()
}

const OPERATORS: [&str; 18] =
    ["*", "/", "%", "+", "-", "<<", ">>", "&", "^", "|", "==", "!=", "<", "<=", ">", ">=", "&&", "||"];
