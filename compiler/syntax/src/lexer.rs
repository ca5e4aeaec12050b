//! Text to tokens.

use logos::{Lexer, Logos};
use rowan::{TextRange, TextSize};

use crate::{RESERVED_WORDS, SyntaxKind};

/// A token that the grammar sees, with what recovery needs to know of the layout.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Token<'a> {
    pub kind: SyntaxKind,
    pub text: &'a str,
    /// Empty for a brace that `braces` has put in.
    pub range: TextRange,
    pub starts_line: bool,
    /// The indentation of its line.
    pub indent: u16,
}

impl Token<'_> {
    pub fn is_word(&self) -> bool {
        matches!(self.kind, SyntaxKind::Ident | SyntaxKind::Keyword)
    }
}

pub(crate) fn block_comment(lexer: &mut Lexer<'_, SyntaxKind>) {
    let rest = lexer.remainder();
    lexer.bump(rest.find("*/").map_or(rest.len(), |end| end + 2));
}

/// Every token of `text`, trivia included.
pub(crate) fn lex(text: &str) -> impl Iterator<Item = Token<'_>> {
    let (mut starts_line, mut indent) = (true, 0);
    SyntaxKind::lexer(text).spanned().map(move |(kind, span)| {
        let range = TextRange::new(TextSize::new(span.start as u32), TextSize::new(span.end as u32));
        let text = &text[span];
        let kind = match kind.unwrap_or(SyntaxKind::Unknown) {
            SyntaxKind::Ident if RESERVED_WORDS.contains(&text) => SyntaxKind::Keyword,
            kind => kind,
        };
        let token = Token { kind, text, range, starts_line, indent };
        if !kind.is_trivia() {
            starts_line = false;
        } else if let Some(line_end) = text.bytes().rposition(|byte| matches!(byte, b'\n' | b'\r')) {
            let width = |byte| if byte == b'\t' { 4 } else { 1 };
            starts_line = true;
            indent = text[line_end + 1..].bytes().map(width).fold(0, u16::saturating_add);
        }
        token
    })
}
