//! Reading the text around a place. Tokens are the same however the parser has recovered from a mistake.

use std::iter::successors;

use faultweave_syntax::{SyntaxKind, SyntaxNode, SyntaxToken, TextRange, TextSize};

/// The token before this one. Rowan's own stops at a node that recovery has left empty.
fn previous(token: &SyntaxToken) -> Option<SyntaxToken> {
    token.prev_token().or_else(|| ending_at(&token.parent_ancestors().last()?, token.text_range().start()))
}

/// The token that holds the byte before `offset`.
pub(crate) fn ending_at(root: &SyntaxNode, offset: TextSize) -> Option<SyntaxToken> {
    let byte = TextRange::new(offset.checked_sub(1.into())?, offset);
    let mut node = root.clone();
    loop {
        match node.children_with_tokens().find(|it| it.text_range().contains_range(byte))? {
            faultweave_syntax::NodeOrToken::Node(inner) => node = inner,
            faultweave_syntax::NodeOrToken::Token(token) => return Some(token),
        }
    }
}

/// `token` and those before it, nearest first, less trivia.
pub(crate) fn back_from(token: &SyntaxToken) -> impl Iterator<Item = SyntaxToken> + use<> {
    successors(Some(token.clone()), previous).filter(|it| !it.kind().is_trivia())
}

/// The nearest token before `token` that is no trivia.
pub(crate) fn before(token: &SyntaxToken) -> Option<SyntaxToken> {
    back_from(&previous(token)?).next()
}

/// Whether it is a name or a keyword.
pub(crate) fn is_word(token: &SyntaxToken) -> bool {
    matches!(token.kind(), SyntaxKind::Ident | SyntaxKind::Keyword)
}

/// The token of some kinds that touches an offset.
pub(crate) fn touching(root: &SyntaxNode, offset: TextSize, kinds: &[SyntaxKind]) -> Option<SyntaxToken> {
    let ends = [offset + TextSize::new(1), offset];
    ends.into_iter().filter_map(|end| ending_at(root, end)).find(|it| kinds.contains(&it.kind()))
}

/// A call whose brackets are open.
pub(crate) struct OpenCall {
    /// The name before the bracket.
    pub callee: SyntaxToken,
    /// How many arguments come before this one.
    pub argument: usize,
}

/// The innermost call that is open just after `last`.
pub(crate) fn open_call(last: &SyntaxToken) -> Option<OpenCall> {
    let (mut depth, mut argument) = (0_usize, 0);
    for token in back_from(last).take_while(|it| !matches!(it.text(), "{" | "}")) {
        match token.text() {
            ")" | "]" => depth += 1,
            "(" | "[" if depth > 0 => depth -= 1,
            "," if depth == 0 => argument += 1,
            "[" => argument = 0,
            "(" => {
                let head = before(&token)?;
                // `corrupt NAME = (..)` gives the arguments of NAME.
                let corrupts = back_from(&head).nth(2).is_some_and(|it| it.text() == "corrupt");
                let callee = if head.text() == "=" && corrupts { before(&head)? } else { head };
                if callee.kind() == SyntaxKind::Ident || super::glossary::function(callee.text()).is_some() {
                    return Some(OpenCall { callee, argument });
                }
                argument = 0;
            }
            _ => {}
        }
        // A bracket that an earlier declaration has left open is not ours.
        let is_inside = |it: SyntaxNode| it.parent().is_some_and(|it| it.kind() == SyntaxKind::SourceFile);
        if token.kind() == SyntaxKind::Keyword && token.parent().is_some_and(is_inside) {
            break;
        }
    }
    None
}

/// The node that declares the name at `range`.
pub(crate) fn declaring(root: &SyntaxNode, range: TextRange) -> Option<SyntaxNode> {
    let name = ending_at(root, range.end())?.parent()?;
    // An enum's value is nothing but its name.
    name.parent().map(|parent| if parent.kind() == SyntaxKind::Body { name } else { parent })
}

/// A declaration up to its body, on one line and without comments.
pub(crate) fn header(node: &SyntaxNode) -> String {
    const LONGEST: usize = 240;
    let parts = node.children_with_tokens();
    let mut text = String::new();
    for part in parts.take_while(|it| it.kind() != SyntaxKind::Body || node.kind() == SyntaxKind::Enum) {
        let inner = part.as_node().into_iter().flat_map(SyntaxNode::descendants_with_tokens);
        for token in inner.chain([part.clone()]).filter_map(|it| it.into_token()) {
            match token.kind().is_trivia() {
                _ if text.len() > LONGEST => return text + "…",
                true if text.ends_with(' ') => {}
                true => text.push(' '),
                false => text.push_str(token.text()),
            }
        }
    }
    text.trim().to_owned()
}
