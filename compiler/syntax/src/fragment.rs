//! Pieces of a valid spec's text, for those who quote or edit them and have no tree.

use crate::SyntaxKind;
use crate::lexer::lex;

/// The tokens of `text` that are neither white space nor comments, each with its kind and its offset.
pub fn tokens(text: &str) -> impl Iterator<Item = (SyntaxKind, usize, &str)> {
    lex(text).filter(|it| !it.kind.is_trivia()).map(|it| (it.kind, it.range.start().into(), it.text))
}

/// `text` on one line. Its comments are left out, since a `//` would seem to reach over the rest.
pub fn one_line(text: &str) -> String {
    let (mut rest, mut line) = (text, String::new());
    while let Some(token) = lex(rest).next() {
        // A fragment may begin inside a block comment. What the lexer takes for another language's comment or
        // string is prose there, and must not swallow the code that follows. A byte-order mark stays as well.
        if let Some(after) = rest.strip_prefix(['#', '\'', '“', '„', '\u{feff}']) {
            line.push_str(&rest[..rest.len() - after.len()]);
            rest = after;
            continue;
        }
        if !token.kind.is_trivia() {
            line.push_str(token.text);
        } else if !line.ends_with(' ') {
            line.push(' ');
        }
        rest = &rest[token.text.len()..];
    }
    line.trim().into()
}
