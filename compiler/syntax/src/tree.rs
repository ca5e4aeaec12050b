//! Builds a section's rowan tree from all of its tokens and the nodes that the grammar found.

use std::cmp::Reverse;

use rowan::{GreenNode, GreenNodeBuilder, NodeCache, TextSize};

use crate::grammar::Node;
use crate::lexer::Token;
use crate::{MAX_NESTING, SyntaxKind};

/// Sorts nodes, given children first, so that parents come first. Fails with the index of a token that lies too deep.
pub(crate) fn arrange(mut nodes: Vec<Node>) -> Result<Vec<Node>, usize> {
    nodes.reverse();
    nodes.sort_by_key(|node| (node.start, Reverse(node.end)));
    let mut ends = Vec::new();
    for node in &nodes {
        while ends.pop_if(|end| *end <= node.start).is_some() {}
        ends.push(node.end);
        if ends.len() > MAX_NESTING {
            return Err(node.start);
        }
    }
    Ok(nodes)
}

/// The tree of `all` tokens. `nodes` are arranged, and count in `seen`, the tokens that the grammar saw.
pub(crate) fn build(
    all: &[Token<'_>],
    seen: &[Token<'_>],
    nodes: &[Node],
    cache: &mut NodeCache,
) -> GreenNode {
    let mut builder = GreenNodeBuilder::with_cache(cache);
    let mut all = all.iter().peekable();
    let mut emit_until = |builder: &mut GreenNodeBuilder<'_>, end: TextSize, parent: Option<&&Node>| {
        let holds_names = parent
            .is_none_or(|it| matches!(it.kind, SyntaxKind::Name | SyntaxKind::NameRef | SyntaxKind::Error));
        while let Some(token) = all.next_if(|token| token.range.end() <= end) {
            let kind = if token.kind == SyntaxKind::Ident && !holds_names {
                SyntaxKind::Keyword
            } else {
                token.kind
            };
            builder.token(kind.into(), token.text);
        }
    };
    builder.start_node(SyntaxKind::SourceFile.into());
    let mut nodes = nodes.iter().peekable();
    let mut open: Vec<&Node> = Vec::new();
    for (index, token) in seen.iter().enumerate() {
        emit_until(&mut builder, token.range.start(), open.last());
        while let Some(node) = nodes.next_if(|node| node.start == index) {
            builder.start_node(node.kind.into());
            open.push(node);
        }
        emit_until(&mut builder, token.range.end(), open.last());
        while open.pop_if(|node| node.end == index + 1).is_some() {
            builder.finish_node();
        }
    }
    emit_until(&mut builder, TextSize::new(u32::MAX), None);
    builder.finish_node();
    builder.finish()
}
