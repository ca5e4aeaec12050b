//! What the grammar does where the text departs from it, and the rules for names and lists, which do most of that.

use faultweave_diagnostics::Code;
use faultweave_diagnostics::wording::near_miss;
use rowan::TextRange;

use super::Rule;
use super::combinators::*;
use crate::{SyntaxError, SyntaxKind as K};

fn report(reader: &mut Reader<'_, '_>, error: SyntaxError) {
    let index = position(reader);
    let state = reader.state();
    if state.quiet_until.replace(index).is_none_or(|quiet| quiet < index) {
        state.errors.push(error);
    }
}

fn found(at: At<'_, '_>) -> String {
    match at.token(0) {
        Some(token) if token.kind == K::String => "a string".into(),
        Some(token) if token.kind == K::Unknown => format!("`{}`", token.text.escape_debug()),
        _ => format!("`{}`", at.text(0)),
    }
}

/// Reports that `what` should come next. At the end of a line the mistake is there, not on the next line.
fn expected(at: At<'_, '_>, what: &str) -> SyntaxError {
    let last = (1..=at.index as isize).filter_map(|back| at.token(-back)).find(|it| !it.range.is_empty());
    match (at.token(0), last) {
        (Some(next), _) if !next.starts_line && !next.range.is_empty() => {
            SyntaxError::new(Code::Syntax, next.range, format!("expected {what}, found {}", found(at)))
        }
        (_, Some(last)) => {
            SyntaxError::new(Code::Syntax, last.range, format!("expected {what} after `{}`", last.text))
        }
        _ => SyntaxError::new(Code::Syntax, TextRange::default(), format!("expected {what}")),
    }
}

/// Takes nothing, and reports that `what` is missing.
pub(super) fn missing<'a>(what: &'static str) -> Rule<'a> {
    rule(move |reader| {
        let error = expected(here(reader), what);
        report(reader, error);
        true
    })
}

/// A part that must be there.
pub(super) fn need<'a>(what: &'static str, part: &Rule<'a>) -> Rule<'a> {
    alt![part, missing(what)]
}

/// A keyword or mark that must be there. A word close to it is taken for it.
pub(super) fn need_t<'a>(text: &'static str) -> Rule<'a> {
    let absent = rule(move |reader| {
        let at = here(reader);
        let mut error = expected(at, &format!("`{text}`"));
        let confusable =
            matches!((text, at.text(0)), ("=", "==" | ":=" | ":") | (":", "=") | (")", "]") | ("]", ")"));
        let misspelt = !at.starts_line(0) && (confusable || near_miss(at.text(0), [text]).is_some());
        if misspelt {
            error.suggest(error.place, text);
        } else if let (Some(last), ")" | "]" | ":") = (at.token(-1), text) {
            error.fix(format!("Add the `{text}`"), TextRange::empty(last.range.end()), text);
        }
        report(reader, error);
        if misspelt {
            reader.skip();
        }
        true
    });
    alt![t(text), absent]
}

/// One of `words`, which must be there. A word close to one of them is taken for it.
pub(super) fn one_of_words<'a>(what: &'static str, words: &'static [&'static str]) -> Rule<'a> {
    let misspelt = habit(1, move |at| {
        let meant = near_miss(at.text(0), words.iter().copied()).filter(|_| !at.starts_line(0))?;
        let mut error = expected(at, what);
        error.suggest(error.place, meant);
        Some(error)
    });
    alt![any_of(words), misspelt, missing(what)]
}

/// Takes `length` tokens for which `mistake` gives an error. Only a lenient reading does this.
pub(super) fn habit<'a>(length: usize, mistake: impl Fn(At<'_, 'a>) -> Option<SyntaxError> + 'a) -> Rule<'a> {
    rule(move |reader| {
        let at = here(reader);
        let Some(error) = at.state.lenient.then(|| mistake(at)).flatten() else { return false };
        report(reader, error);
        (0..length).for_each(|_| reader.skip());
        true
    })
}

/// A token from another language, where `meant` gives the right one.
pub(super) fn foreign<'a>(meant: impl Fn(At<'_, 'a>) -> Option<&'static str> + 'a) -> Rule<'a> {
    habit(1, move |at| {
        let token = at.token(0)?;
        let meant = meant(at)?;
        let mut error = SyntaxError::new(
            Code::ForeignSyntax,
            token.range,
            format!("write `{meant}` here, not `{}`", token.text),
        );
        // `not x` becomes `!x`.
        let end = at.token(1).filter(|_| meant == "!").map_or(token.range.end(), |next| next.range.start());
        error.fix(format!("Change to `{meant}`"), TextRange::new(token.range.start(), end), meant);
        Some(error)
    })
}

/// Whether the name here more likely starts the next item than ends an unfinished one.
fn starts_item(at: At<'_, '_>) -> bool {
    let outdented =
        at.token(0).zip(at.token(-1)).is_some_and(|(it, last)| it.starts_line && it.indent <= last.indent);
    let heads_item = match at.text(1) {
        "=" | "+=" | "-=" | ":" | "state" => true,
        "{" => matches!(at.text(0), "entry" | "exit"),
        _ => at.is(1, K::Ident) || at.is(1, K::Number) || at.is(1, K::String),
    };
    at.state.lenient && outdented && heads_item && !at.starts_line(1)
}

/// A reserved word where nothing but a name makes sense.
pub(super) fn reserved_as_name<'a>(operand: bool) -> Rule<'a> {
    habit(1, move |at| {
        let word = at.token(0).filter(|it| it.kind == K::Keyword)?;
        let starts_construct = match at.text(1) {
            "(" | "!" | "-" => operand || word.starts_line,
            "{" => word.text == "else" || word.starts_line,
            _ => {
                !at.starts_line(1)
                    && !at.is(1, K::Punct)
                    && !at.is(1, K::String)
                    && (operand || word.starts_line || at.is(1, K::Ident))
            }
        };
        (!starts_construct).then(|| {
            let mut error = SyntaxError::new(
                Code::ReservedWord,
                word.range,
                format!("`{}` is a reserved word", word.text),
            );
            let quoted = format!("`{}`", word.text);
            error.help("choose another name, or put this one between backticks").fix(
                "Add backticks",
                word.range,
                quoted,
            );
            error
        })
    })
}

/// A name where an item may start.
pub(super) fn first_ident<'a>() -> Rule<'a> {
    token_if(|at| at.is(0, K::Ident))
}

/// A name within an item.
pub(super) fn ident<'a>() -> Rule<'a> {
    token_if(|at| at.is(0, K::Ident) && !starts_item(at))
}

/// The name that something is given.
pub(super) fn name<'a>() -> Rule<'a> {
    need("a name", &node(K::Name, alt![ident(), reserved_as_name(false)]))
}

/// A use of a name.
pub(super) fn name_ref<'a>(what: &'static str) -> Rule<'a> {
    need(what, &node(K::NameRef, alt![ident(), reserved_as_name(false)]))
}

/// The name of an element of a list, which may well start a line.
pub(super) fn listed_name<'a>() -> Rule<'a> {
    let own_line = token_if(|at| at.is(0, K::Ident) && matches!(at.text(1), ":" | "="));
    node(K::Name, alt![ident(), own_line, reserved_as_name(false)])
}

/// One or more of `element`, between commas.
pub(super) fn commas<'a>(element: &Rule<'a>) -> Rule<'a> {
    seq![element, many(seq![t(","), element])]
}

/// Elements between commas up to `close`, which is taken too.
pub(super) fn list<'a>(element: &Rule<'a>, close: &'static str) -> Rule<'a> {
    // How far it is to `close`, if that is on this line or ends the block.
    let distance = move |at: At<'_, '_>| {
        let mut depth = 0;
        let within = |&ahead: &isize| at.token(ahead).is_some() && (close == "}" || !at.starts_line(ahead));
        (0..MAX_SKIPPED)
            .take_while(within)
            .find(|&ahead| {
                depth += i32::from(matches!(at.text(ahead), "(" | "[" | "{"))
                    - i32::from(matches!(at.text(ahead), ")" | "]" | "}"));
                depth < 0
            })
            .filter(|&ahead| at.text(ahead) == close)
    };
    let no_comma = habit(0, move |at| {
        let operand = at.is(0, K::Ident) || at.is(0, K::Number) || matches!(at.text(0), "true" | "false");
        let last = at.token(-1).filter(|_| operand && distance(at).is_some())?;
        let mut error = expected(at, "`,`");
        error.fix("Add the `,`", TextRange::empty(last.range.end()), ",");
        Some(error)
    });
    let junk = rule(move |reader| {
        let (start, at) = (position(reader), here(reader));
        let Some(length @ 1..) = distance(at) else { return false };
        let error = expected(at, &format!("`,` or `{close}`"));
        report(reader, error);
        (0..length).for_each(|_| reader.skip());
        finish(reader, K::Error, start);
        true
    });
    let more = many(seq![alt![t(","), no_comma], element]);
    seq![opt(seq![element, more, opt(t(","))]), alt![t(close), seq![opt(junk), need_t(close)]]]
}

/// The most tokens that are searched for the end of a list.
const MAX_SKIPPED: isize = 500;

/// A place where items stand one after another.
pub(super) struct Items {
    /// What an item is called.
    pub what: &'static str,
    /// The words that start one.
    pub keywords: &'static [&'static str],
    /// What to say about a word that belongs elsewhere.
    pub advice: fn(&str) -> Option<&'static str>,
}

impl Items {
    /// Items up to the end of the section.
    pub fn to_end<'a>(&'static self, item: &Rule<'a>) -> Rule<'a> {
        many(alt![item, t(";"), self.junk()])
    }

    /// Items between braces.
    pub fn body<'a>(&'static self, item: &Rule<'a>) -> Rule<'a> {
        let inside = seq![ahead(|at| at.text(0) != "}"), alt![item, t(";"), self.junk()]];
        node(K::Body, seq![t("{"), many(inside), need_t("}")])
    }

    /// Skips to where the next item may start.
    fn junk<'a>(&'static self) -> Rule<'a> {
        rule(move |reader| {
            let (start, at) = (position(reader), here(reader));
            let Some(&first) = at.token(0) else { return false };
            let mut error = SyntaxError::new(
                Code::Syntax,
                first.range,
                format!("expected {}, found {}", self.what, found(at)),
            );
            let clauses = CLAUSES.iter().filter(|_| !first.starts_line);
            if let Some(advice) = (self.advice)(first.text) {
                error.help(advice);
            } else if let Some(meant) = near_miss(first.text, self.keywords.iter().chain(clauses).copied()) {
                error.suggest(first.range, meant);
            } else if first.text == "-"
                && at.is(-1, K::Ident)
                && at.token(-1).is_some_and(|it| it.range.end() == first.range.start())
            {
                error.help("a name with a `-` in it stands between backticks");
            }
            report(reader, error);
            let mut depth = 0_usize;
            loop {
                match here(reader).text(0) {
                    "{" => depth += 1,
                    "}" => depth = depth.saturating_sub(1),
                    _ => {}
                }
                reader.skip();
                let at = here(reader);
                let resumes = at.starts_line(0) && at.text(0) != "{"
                    || matches!(at.text(0), "}" | ";")
                    || at.text(0) == "state" && self.keywords.contains(&"state");
                if at.token(0).is_none() || depth == 0 && resumes {
                    break;
                }
            }
            finish(reader, K::Error, start);
            // Lines that are indented under the skipped one are part of the same mistake.
            let (end, at) = (position(reader), here(reader));
            let continues = at.token(0).is_some_and(|next| next.indent > first.indent || !next.is_word());
            reader.state().quiet_until = Some(if continues { end } else { end - 1 });
            true
        })
    }
}

/// The keywords that go on with an item, rather than start one.
const CLAUSES: [&str; 14] = [
    "while",
    "via",
    "weight",
    "within",
    "traces",
    "external",
    "probability",
    "rate",
    "tested",
    "tolerates",
    "explains",
    "mission",
    "avoid",
    "alongside",
];
