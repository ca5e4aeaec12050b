//! The formatter: one style, made for reviews.
//!
//! The tree becomes a document in the algebra of Wadler's "A prettier printer" (2003), in which a
//! group is on one line if it fits and is otherwise broken throughout. Two rules keep diffs small:
//! nothing is aligned across lines, and a group that the author broke stays broken.
//!
//! `layout` decides how each node is grouped. `gap` deals with what lies between two tokens, which
//! is where all comments are, so no rule of the layout can forget one.

mod gap;
mod layout;

use std::fmt;

use rowan::{NodeOrToken, WalkEvent};

use crate::{Parse, SyntaxKind, SyntaxNode, parse};

/// The length that lines keep to, where they can. Comments do not count.
const WIDTH: usize = 120;

/// Why a file was not formatted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// It has syntax errors, so its structure is a guess.
    SyntaxErrors,
    /// The result would not read as the same spec.
    WouldChange,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Refusal::SyntaxErrors => "it has syntax errors",
            Refusal::WouldChange => "the result would not read the same, which is a bug in the formatter",
        })
    }
}

impl std::error::Error for Refusal {}

/// The file in the standard style, with its kind of line end and its byte-order mark.
///
/// The result is parsed again, and is given only if it has the same tree and the same comments.
pub fn format(file: &Parse) -> Result<String, Refusal> {
    if !file.errors().is_empty() {
        return Err(Refusal::SyntaxErrors);
    }
    let root = file.syntax();
    let printed = print(&root);

    let mut text = String::from(if file.text().starts_with('\u{feff}') { "\u{feff}" } else { "" });
    let line_end = line_end(file.text());
    for line in printed.trim().lines() {
        text.extend([line.trim_end(), line_end]);
    }

    let again = parse(&text);
    let is_same = again.errors().is_empty() && essence(&again.syntax()).eq(essence(&root));
    if is_same { Ok(text) } else { Err(Refusal::WouldChange) }
}

fn print(root: &SyntaxNode) -> String {
    layout::Layout(&pretty::Arena::new()).node(root).pretty(WIDTH).to_string()
}

/// How the first line ends.
fn line_end(text: &str) -> &'static str {
    match text.find(['\r', '\n']).map(|at| &text[at..]) {
        Some(rest) if rest.starts_with("\r\n") => "\r\n",
        Some(rest) if rest.starts_with('\r') => "\r",
        _ => "\n",
    }
}

/// What formatting must keep: the nodes, tokens and words of comments, in order. `None` closes a node.
fn essence(root: &SyntaxNode) -> impl Iterator<Item = Option<(SyntaxKind, String)>> {
    let kept = |event| match event {
        WalkEvent::Enter(NodeOrToken::Node(node)) => Some(Some((SyntaxNode::kind(&node), String::new()))),
        WalkEvent::Leave(NodeOrToken::Node(_)) => Some(None),
        WalkEvent::Enter(NodeOrToken::Token(token)) if gap::is_significant(&token) => {
            Some(Some((token.kind(), token.text().to_owned())))
        }
        WalkEvent::Enter(NodeOrToken::Token(token)) if token.kind() == SyntaxKind::Comment => {
            Some(Some((token.kind(), token.text().split_whitespace().collect())))
        }
        _ => None,
    };
    root.preorder_with_tokens().filter_map(kept)
}
