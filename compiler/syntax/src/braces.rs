//! Repairs a section whose braces do not add up, going by its indentation.
//!
//! A parser notices a missing brace only at the end, having misread all that lies between. The layout shows where
//! the writer thought a block ended, so the brace is put in there, and the rest is read as it was meant.

use faultweave_diagnostics::Code;
use rowan::TextRange;

use crate::lexer::Token;
use crate::{SyntaxError, SyntaxKind};

/// After so many errors, no more `{` are put in: each search for its place may go back to the start.
const MAX_GUESSES: usize = 100;

/// Balances the braces of `tokens`, with an error for each one put in or taken out.
pub(crate) fn repair<'a>(tokens: Vec<Token<'a>>, errors: &mut Vec<SyntaxError>) -> Vec<Token<'a>> {
    let count = |brace| tokens.iter().filter(|token| token.text == brace).count();
    let (opening, closing) = (count("{"), count("}"));
    if opening == closing {
        return tokens;
    }
    let mut repair = Repair { out: Vec::new(), open: Vec::new(), left: opening.abs_diff(closing), errors };
    let mut indent = 0;
    for token in tokens {
        let begins_item = token.starts_line && !repair.continues_line(&token);
        if begins_item {
            indent = token.indent;
        }
        if begins_item && opening > closing {
            repair.close_blocks_ended_by(&token);
        }
        match token.text {
            "{" => repair.open.push(Open { brace: token.range, indent }),
            "}" if closing > opening && repair.is_unmatched(&token, indent) => {
                repair.left = repair.left.saturating_sub(1);
                if repair.errors.len() > MAX_GUESSES || !repair.open_block_ended_by(&token) {
                    repair.report(token.range, "this `}` has no `{`").fix("Remove it", token.range, "");
                    continue;
                }
            }
            "}" => drop(repair.open.pop()),
            _ => {}
        }
        repair.out.push(token);
    }
    while !repair.open.is_empty() {
        repair.close();
    }
    repair.out
}

/// A `{`, and the indentation of the item that it belongs to.
struct Open {
    brace: TextRange,
    indent: u16,
}

struct Repair<'a, 'e> {
    out: Vec<Token<'a>>,
    open: Vec<Open>,
    /// How many braces are still unaccounted for.
    left: usize,
    errors: &'e mut Vec<SyntaxError>,
}

impl<'a> Repair<'a, '_> {
    fn report(&mut self, range: TextRange, message: &str) -> &mut SyntaxError {
        self.errors.push_mut(SyntaxError::new(Code::UnbalancedBrace, range, message))
    }

    fn continues_line(&self, token: &Token<'_>) -> bool {
        let unfinished = |it: &Token<'_>| matches!(it.text, "&&" | "||" | "=>" | "(" | "[");
        token.kind == SyntaxKind::Punct && token.text != "}" || self.out.last().is_some_and(unfinished)
    }

    fn brace_after(before: &Token<'_>, text: &'a str) -> Token<'a> {
        let range = TextRange::empty(before.range.end());
        Token { kind: SyntaxKind::Punct, text, range, starts_line: false, indent: before.indent }
    }

    fn close_blocks_ended_by(&mut self, token: &Token<'_>) {
        let ends =
            |open: &Open| token.indent < open.indent || token.indent == open.indent && token.text != "}";
        while self.left > 0 && self.open.last().is_some_and(ends) {
            self.left -= 1;
            self.close();
        }
    }

    fn close(&mut self) {
        let (Some(open), Some(last)) = (self.open.pop(), self.out.last().copied()) else { return };
        let brace = Self::brace_after(&last, "}");
        let text = if last.indent > open.indent {
            format!("\n{}}}", " ".repeat(open.indent.into()))
        } else {
            " }".into()
        };
        // Blocks that all lack their end at one place, as in a file that is cut short, are one mistake.
        let same_place =
            self.errors.last_mut().and_then(|it| it.fixes.first_mut()).filter(|_| last.range.is_empty());
        if let Some(fix) = same_place {
            fix.edits[0].text += &text;
        } else {
            self.report(open.brace, "this `{` is never closed")
                .label(last.range, "the `}` probably belongs after this")
                .fix("Add the `}`", brace.range, text);
        }
        self.out.push(brace);
    }

    fn is_unmatched(&self, token: &Token<'_>, indent: u16) -> bool {
        let indent = if token.starts_line { token.indent } else { indent };
        self.open.last().is_none_or(|open| self.left > 0 && indent > open.indent)
    }

    /// Puts a `{` after the line that heads the indented lines before `closing`, if there is one.
    fn open_block_ended_by(&mut self, closing: &Token<'_>) -> bool {
        let head_end = self.out.iter().rposition(|token| token.indent <= closing.indent);
        let Some(at) = head_end.filter(|&at| closing.starts_line && at + 1 < self.out.len()) else {
            return false;
        };
        let head = self.out[at];
        if matches!(head.text, "{" | "}") {
            return false;
        }
        let brace = Self::brace_after(&head, "{");
        self.report(head.range, format!("a `{{` is missing after `{}`", head.text).as_str())
            .label(closing.range, "this `}` has nothing to close")
            .fix("Add the `{`", brace.range, " {");
        self.out.insert(at + 1, brace);
        true
    }
}
