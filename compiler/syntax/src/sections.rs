//! Cuts a file into sections that can be parsed apart.
//!
//! In a valid file a cut is made only where a declaration must begin, so it cannot change the result. A cut that
//! is not made costs nothing but a larger section.

use rowan::{TextRange, TextSize};

use crate::lexer::{Token, lex};
use crate::{DECLARATION_KEYWORDS, SyntaxKind};

const ROLES: [&str; 4] = ["plant", "sensor", "controller", "actuator"];

/// The words, not reserved, that can follow a name inside a top-level declaration.
const CONTINUATIONS: [&str; 19] = [
    "while",
    "via",
    "weight",
    "within",
    "permanent",
    "transient",
    "probability",
    "rate",
    "tested",
    "beta",
    "tolerates",
    "traces",
    "explains",
    "mission",
    "alongside",
    "then",
    "and",
    "avoid",
    "fit",
];

/// The sections of `text`, which cover it.
pub(crate) fn split(text: &str) -> Vec<TextRange> {
    let mut cuts = Vec::new();
    let (mut depth, mut balanced) = (0_usize, true);
    let mut window: [Option<Token<'_>>; 2] = [None; 2];
    for next in lex(text).filter(|token| !token.kind.is_trivia()) {
        if let [Some(before), Some(token)] = &window
            && token.starts_line
            && (depth == 0 || token.indent == 0)
            && starts_declaration(before, token, &next)
        {
            // In a machine that is not indented, a `signal` in the first column may be a member.
            let outdented = token.text != "signal" || before.indent > 0 || before.text == "}";
            cuts.push((token.range.start(), depth == 0, outdented));
        }
        match next.text {
            "{" => depth += 1,
            "}" if depth == 0 => balanced = false,
            "}" => depth -= 1,
            _ => {}
        }
        window = [window[1], Some(next)];
    }
    // When the braces do not add up, depth says little and the first column says more.
    balanced &= depth == 0;
    let cuts = cuts.into_iter().filter(|&(_, outside, outdented)| outside || !balanced && outdented);
    let mut start = TextSize::new(0);
    let ends = cuts.map(|(offset, ..)| offset).chain([TextSize::of(text)]);
    ends.map(|end| TextRange::new(std::mem::replace(&mut start, end), end)).collect()
}

/// Whether `token` is a keyword that starts a declaration, and cannot be a name.
fn starts_declaration(before: &Token<'_>, token: &Token<'_>, next: &Token<'_>) -> bool {
    if next.starts_line || !DECLARATION_KEYWORDS.contains(&token.text) || ROLES.contains(&before.text) {
        return false;
    }
    if matches!(before.text, "(" | ",") && matches!(token.text, "const" | "message") {
        // It is a parameter of a component.
        return false;
    }
    let after_an_end = matches!(before.text, "}" | ";") || before.kind == SyntaxKind::String;
    match next.kind {
        SyntaxKind::Ident if DECLARATION_KEYWORDS.contains(&next.text) => after_an_end,
        SyntaxKind::Ident => !CONTINUATIONS.contains(&next.text),
        SyntaxKind::Number => token.text == "tick" && before.text != "delay",
        _ => false,
    }
}
