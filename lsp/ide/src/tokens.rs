//! Reading the text around a place. Tokens are the same however the parser has recovered from a mistake.

use std::iter::successors;

use faultweave_syntax::ast::{self, AstNode};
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

/// The names of the path that ends with `last`, without their indices; none if no path ends there.
pub(crate) fn path(last: &SyntaxToken) -> Vec<SyntaxToken> {
    let (mut names, mut tokens) = (Vec::new(), back_from(last));
    loop {
        let mut depth = 0;
        let name = tokens.find(|it| {
            let was_outside = depth == 0;
            depth += i32::from(it.text() == "]") - i32::from(it.text() == "[");
            was_outside && depth <= 0
        });
        let Some(name) = name.filter(is_word) else { return Vec::new() };
        names.push(name);
        if tokens.next().is_none_or(|it| it.text() != ".") {
            names.reverse();
            return names;
        }
    }
}

/// Whether one of `words` stands before the path that ends with `last`.
pub(crate) fn path_follows(last: &SyntaxToken, words: &[&str]) -> bool {
    path(last).first().and_then(before).is_some_and(|it| words.contains(&it.text()))
}

/// Whether a node is the component, or the component with its arguments, after the `=` of a part.
pub(crate) fn is_instantiation(node: &SyntaxNode) -> bool {
    node.ancestors().nth(2).is_some_and(|it| it.kind() == SyntaxKind::Part)
        && node.parent().is_some_and(|it| it.kind() == SyntaxKind::Clause)
}

/// A call whose brackets are open.
pub(crate) struct OpenCall {
    /// The name before the bracket.
    pub callee: SyntaxToken,
    /// How many arguments come before this one.
    pub argument: usize,
    /// If it makes a part, the name that each of its arguments has, also those further on.
    pub labels: Option<Vec<Option<ast::NameRef>>>,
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
                let corrupted =
                    before(&head).filter(|it| head.text() == "=" && path_follows(it, &["corrupt"]));
                let callee = corrupted.unwrap_or(head);
                if callee.kind() == SyntaxKind::Ident || super::glossary::function(callee.text()).is_some() {
                    let list =
                        token.parent().filter(|it| it.parent().is_some_and(|it| is_instantiation(&it)));
                    let arguments = list.map(|it| it.children().filter_map(ast::Argument::cast));
                    let labels = arguments.map(|all| all.map(|it| it.child()).collect());
                    return Some(OpenCall { callee, argument, labels });
                }
                argument = 0;
            }
            _ => {}
        }
        // A bracket that an earlier declaration has left open is not ours.
        if token.kind() == SyntaxKind::Keyword && token.parent().and_then(ast::Declaration::cast).is_some() {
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
                true if text.ends_with([' ', '(']) => {}
                true => text.push(' '),
                // A list that stood on several lines may end in a comma.
                false if token.text() == ")" => text = format!("{})", text.trim_end_matches([' ', ','])),
                false => text.push_str(token.text()),
            }
        }
    }
    text.trim().to_owned()
}
