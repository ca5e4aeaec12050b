//! The few combinators that the rules are written in.

use chumsky::input::InputRef;
use chumsky::prelude::*;

use super::{Extra, Input, Node, Rule, State};
use crate::lexer::Token;
use crate::{MAX_NESTING, SyntaxKind};

pub(super) type Reader<'a, 'p> = InputRef<'a, 'p, Input, Extra<'a>>;

/// Rules one after another.
macro_rules! seq {
    ($($rule:expr),+ $(,)?) => { chumsky::Parser::boxed(chumsky::Parser::ignored(chumsky::primitive::group(($($rule.clone(),)+)))) };
}

/// The first rule that applies.
macro_rules! alt {
    ($($rule:expr),+ $(,)?) => { chumsky::Parser::boxed(chumsky::primitive::choice([$($rule.clone()),+])) };
}

pub(super) use {alt, seq};

/// A position in the tokens, from which a rule looks around.
#[derive(Clone, Copy)]
pub(super) struct At<'s, 'a> {
    pub state: &'s State<'a>,
    pub index: usize,
}

impl<'s, 'a> At<'s, 'a> {
    pub fn token(self, ahead: isize) -> Option<&'s Token<'a>> {
        self.state.tokens.get(self.index.checked_add_signed(ahead)?)
    }

    /// The text of a token, or nothing past either end.
    pub fn text(self, ahead: isize) -> &'a str {
        self.token(ahead).map_or("", |token| token.text)
    }

    pub fn is(self, ahead: isize, kind: SyntaxKind) -> bool {
        self.token(ahead).is_some_and(|token| token.kind == kind)
    }

    /// Whether a token is the first of its line. The end counts as one.
    pub fn starts_line(self, ahead: isize) -> bool {
        self.token(ahead).is_none_or(|token| token.starts_line)
    }
}

pub(super) fn position(reader: &Reader<'_, '_>) -> usize {
    *reader.cursor().inner()
}

pub(super) fn here<'s, 'a>(reader: &'s mut Reader<'a, '_>) -> At<'s, 'a> {
    let index = position(reader);
    At { state: reader.state(), index }
}

/// Records the tokens from `start` to here as a node.
pub(super) fn finish(reader: &mut Reader<'_, '_>, kind: SyntaxKind, start: usize) {
    let end = position(reader);
    if start < end {
        reader.state().nodes.push(Node { kind, start, end });
    }
}

/// A rule written as a function, which says whether it applied.
pub(super) fn rule<'a>(read: impl Fn(&mut Reader<'a, '_>) -> bool + 'a) -> Rule<'a> {
    custom(move |reader| if read(reader) { Ok(()) } else { Err(EmptyErr::default()) }).boxed()
}

/// Takes nothing, and applies if the test holds.
pub(super) fn ahead<'a>(test: impl Fn(At<'_, 'a>) -> bool + 'a) -> Rule<'a> {
    rule(move |reader| test(here(reader)))
}

/// One token, if the test holds at it.
pub(super) fn token_if<'a>(test: impl Fn(At<'_, 'a>) -> bool + 'a) -> Rule<'a> {
    rule(move |reader| test(here(reader)) && reader.next().is_some())
}

/// A keyword or punctuation.
pub(super) fn t<'a>(text: &'static str) -> Rule<'a> {
    token_if(move |at| at.text(0) == text)
}

/// One of several keywords or marks.
pub(super) fn any_of<'a>(texts: &'static [&'static str]) -> Rule<'a> {
    token_if(move |at| texts.contains(&at.text(0)))
}

pub(super) fn opt(rule: Rule<'_>) -> Rule<'_> {
    rule.or_not().ignored().boxed()
}

/// `part` as often as it takes something. Recovery lets a rule apply without doing so.
pub(super) fn many(part: Rule<'_>) -> Rule<'_> {
    let advancing = rule(move |reader| {
        let start = position(reader);
        reader.parse(&part).is_ok() && position(reader) > start
    });
    advancing.repeated().boxed()
}

/// Makes a node of what `inner` takes.
pub(super) fn node(kind: SyntaxKind, inner: Rule<'_>) -> Rule<'_> {
    rule(move |reader| {
        let start = position(reader);
        reader.parse(&inner).map(|()| finish(reader, kind, start)).is_ok()
    })
}

/// `first`, then each tail that applies makes a node of all so far; at most once unless `repeat`.
pub(super) fn chain<'a>(first: Rule<'a>, repeat: bool, tails: Vec<(SyntaxKind, Rule<'a>)>) -> Rule<'a> {
    let tail = choice(tails.into_iter().map(|(kind, tail)| tail.to(kind)).collect::<Vec<_>>()).or_not();
    rule(move |reader| {
        let start = position(reader);
        if reader.parse(&first).is_err() {
            return false;
        }
        while let Ok(Some(kind)) = reader.parse(&tail) {
            finish(reader, kind, start);
            if !repeat {
                break;
            }
        }
        true
    })
}

/// The rule that is listed for the next token. This is `alt!` without the cost of trying each in turn.
pub(super) fn by_first<'a>(rules: Vec<(&'static [&'static str], Rule<'a>)>) -> Rule<'a> {
    rule(move |reader| {
        let text = here(reader).text(0);
        rules.iter().find(|(texts, _)| texts.contains(&text)).is_some_and(|(_, it)| reader.parse(it).is_ok())
    })
}

/// A rule that contains itself. Past [`MAX_NESTING`] levels it gives up on the section.
pub(super) fn nested<'a>(define: impl FnOnce(Rule<'a>) -> Rule<'a>) -> Rule<'a> {
    recursive(|inner| {
        define(rule(move |reader| {
            if reader.state().depth >= MAX_NESTING {
                let index = position(reader);
                reader.state().too_deep.get_or_insert(index);
                // With no tokens left to see, every rule around this one ends at once.
                reader.state().tokens.clear();
                return false;
            }
            reader.state().depth += 1;
            let applied = reader.parse(&inner).is_ok();
            reader.state().depth -= 1;
            applied
        }))
    })
    .boxed()
}
