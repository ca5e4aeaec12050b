//! How each kind of node is spaced, grouped and indented.

use pretty::{Arena, DocAllocator};

use super::gap::{Doc, Gap, Space, is_significant};
use crate::literal::{Number, number};
use crate::{SyntaxKind as K, SyntaxNode, Weave};

const INDENT: isize = 2;

/// A child of a node: another node, or a token.
type Part = rowan::SyntaxElement<Weave>;

#[derive(Clone, Copy)]
pub(super) struct Layout<'a>(pub &'a Arena<'a>);

impl<'a> Layout<'a> {
    pub fn node(self, node: &SyntaxNode) -> Doc<'a> {
        let parts = parts(node);
        match (node.kind(), parts.as_slice()) {
            (K::SourceFile, items) => {
                let items = self.0.concat(items.iter().map(|item| self.spaced(Space::Paragraph, item)));
                items + Gap::ending_with(node.last_token()).closing(self.0, Space::Nothing, true).0
            }
            (K::Body, _) if node.parent().is_some_and(|it| it.kind() == K::Enum) => self.list(node, &parts),
            (K::Body, _) => self.body(&parts, is_multiline(node) || !may_share_a_line(&parts)).group(),
            (K::ParamList, [open, ..]) if text(open) == "[" => self.sequence(node, &parts),
            (K::ArgList | K::ParamList | K::Array, _) => self.list(node, &parts),
            (K::Common, _) => self.members(node, &parts),
            (K::If, _) => self.branches(node, is_multiline(node)).group(),
            (K::Clause, [equals, value]) if text(equals) == "=" => self.value(equals, value),
            (K::Assign, [place, operator, value]) => {
                self.part(place) + self.continued(Space::Blank, operator, self.value(operator, value))
            }
            (K::Binary, _) if level(node).is_some() => self.operators(node),
            (K::Conditional, _) => self.conditional(node),
            (K::Quantifier, [head @ .., test, close]) => {
                let is_broken = gap(test).is_broken() || gap(close).is_broken();
                let inside = self.spaced(if is_broken { Space::Break } else { Space::BreakOrBlank }, test);
                self.bracketed(self.sequence(node, head), inside, Space::BreakOrNothing, close)
            }
            _ => match parts.iter().position(|part| part.kind() == K::Body) {
                // The further lines of a head are indented twice, to set them off from the body.
                Some(body) => {
                    let rest = parts[body..].iter().map(|part| self.spaced(Space::Blank, part));
                    let indent = if node.kind() == K::Component { 0 } else { INDENT };
                    self.sequence(node, &parts[..body]).nest(indent) + self.0.concat(rest)
                }
                None => self.sequence(node, &parts),
            },
        }
    }

    fn part(self, part: &Part) -> Doc<'a> {
        match part {
            Part::Node(node) => self.node(node),
            Part::Token(token) => self.0.text(token.text().to_owned()),
        }
    }

    /// A part with the gap before it.
    fn spaced(self, space: Space, part: &Part) -> Doc<'a> {
        gap(part).doc(self.0, space) + self.part(part)
    }

    /// The same in the middle of a line: if a comment ends the line, what follows is indented.
    fn continued(self, space: Space, part: &Part, doc: Doc<'a>) -> Doc<'a> {
        let gap = gap(part);
        (gap.doc(self.0, space) + doc).nest(if gap.must_break() { INDENT } else { 0 })
    }

    /// A part that moves to an indented line of its own if it does not fit, or if the author put it there.
    fn hanging(self, part: &Part, is_broken: bool) -> Doc<'a> {
        self.spaced(if is_broken { Space::Break } else { Space::BreakOrBlank }, part).nest(INDENT).group()
    }

    /// Parts in a row, of which only clauses such as `if ..` and `-> ..` can begin a line.
    fn sequence(self, node: &SyntaxNode, parts: &[Part]) -> Doc<'a> {
        let rest = parts.windows(2).map(|pair| match &pair[1] {
            part if part.kind() == K::Clause && text(part) != "=" => {
                self.hanging(part, gap(part).is_broken())
            }
            part => self.continued(space_between(node, &pair[0], part), part, self.part(part)),
        });
        self.0.concat(parts.first().map(|first| self.part(first)).into_iter().chain(rest))
    }

    /// `= value`. A value in brackets opens them on the same line.
    fn value(self, equals: &Part, value: &Part) -> Doc<'a> {
        let is_broken = gap(value).is_broken() || gap(equals).is_broken() && !gap(equals).has_comments();
        let has_brackets = matches!(value.kind(), K::Call | K::Array | K::Choose);
        self.part(equals)
            + if has_brackets && !is_broken {
                self.spaced(Space::Blank, value)
            } else {
                self.hanging(value, is_broken)
            }
    }

    fn bracketed(self, open: Doc<'a>, inside: Doc<'a>, space: Space, close: &Part) -> Doc<'a> {
        let (comments, last) = gap(close).closing(self.0, space, true);
        (open + (inside + comments).nest(INDENT) + last + self.part(close)).group()
    }

    /// Items in braces: on one line with `;` between them, or each on its own. The caller groups it.
    fn body(self, parts: &[Part], is_broken: bool) -> Doc<'a> {
        let [open, items @ .., close] = parts else { return self.0.nil() };
        let is_broken = is_broken && !items.is_empty();
        let inside = items.iter().enumerate().map(|(position, item)| match (position, is_broken) {
            (0, true) => self.spaced(Space::Break, item),
            (_, true) => self.spaced(Space::Paragraph, item),
            (0, false) => self.spaced(Space::BreakOrBlank, item),
            (_, false) => self.0.nil().flat_alt(";") + self.spaced(Space::BreakOrBlank, item),
        });
        let space = if items.is_empty() { Space::Blank } else { Space::BreakOrBlank };
        let (comments, last) = gap(close).closing(self.0, space, !items.is_empty());
        self.part(open) + (self.0.concat(inside) + comments).nest(INDENT) + last + self.part(close)
    }

    /// An `if` with all its `else`s, whose blocks are broken together or not at all.
    fn branches(self, node: &SyntaxNode, is_broken: bool) -> Doc<'a> {
        self.0.concat(parts(node).iter().enumerate().map(|(position, part)| {
            let doc = match part {
                Part::Node(block) if block.kind() == K::Body => self.body(&parts(block), is_broken),
                Part::Node(rest) if rest.kind() == K::If => self.branches(rest, is_broken),
                _ => self.part(part),
            };
            match position {
                0 => doc,
                1 => self.continued(Space::Blank, part, doc.nest(INDENT)),
                _ => gap(part).doc(self.0, Space::Blank) + doc,
            }
        }))
    }

    /// Elements between commas: on one line, or each on its own with a comma after the last.
    fn list(self, node: &SyntaxNode, parts: &[Part]) -> Doc<'a> {
        let [open, inner @ .., close] = parts else { return self.0.nil() };
        let is_plain =
            |part: &Part| matches!(part.kind(), K::Literal | K::NameExpr | K::Member | K::Index | K::Param);
        let has_comments = parts[1..].iter().any(|part| gap(part).has_comments());
        if node.kind() != K::Body && inner.len() <= 1 && inner.iter().all(is_plain) && !has_comments {
            return self.sequence(node, parts);
        }
        if inner.is_empty() {
            return self.body(parts, false).group();
        }
        let is_broken = parts[1..].iter().any(|part| part.kind() != K::Clause && gap(part).is_broken());
        // An array that the author laid out in rows is a table, and keeps them.
        let has_rows = node.kind() == K::Array && is_broken;
        let edge = if node.kind() == K::Body { Space::BreakOrBlank } else { Space::BreakOrNothing };
        let inside = inner.iter().enumerate().map(|(position, part)| match part.kind() {
            K::Punct => self.spaced(Space::Nothing, part),
            K::Clause => self.hanging(part, gap(part).is_broken()),
            _ if position == 0 => self.spaced(if is_broken { Space::Break } else { edge }, part),
            _ if has_rows && !gap(part).is_broken() => self.spaced(Space::Blank, part),
            _ => self.spaced(if is_broken { Space::Paragraph } else { Space::BreakOrBlank }, part),
        });
        let inside = self.0.concat(inside) + self.0.text(",").flat_alt(self.0.nil());
        self.bracketed(self.part(open), inside, edge, close)
    }

    /// A head, and after its `=` a list without brackets: on the same line, or each on its own.
    fn members(self, node: &SyntaxNode, parts: &[Part]) -> Doc<'a> {
        let (head, members) = parts.split_at(parts.iter().take_while(|it| text(it) != "=").count() + 1);
        let space =
            if members.iter().any(|it| gap(it).is_broken()) { Space::Break } else { Space::BreakOrBlank };
        let member = |it: &Part| self.spaced(if it.kind() == K::Punct { Space::Nothing } else { space }, it);
        self.sequence(node, head) + self.0.concat(members.iter().map(member)).nest(INDENT).group()
    }

    /// A run of operators of one precedence: on one line, or with each operator beginning a line.
    fn operators(self, node: &SyntaxNode) -> Doc<'a> {
        fn flatten(node: &SyntaxNode, run: &mut Vec<Part>) {
            for part in parts(node) {
                match &part {
                    Part::Node(inner) if level(inner) == level(node) => flatten(inner, run),
                    _ => run.push(part),
                }
            }
        }
        let mut run = Vec::new();
        flatten(node, &mut run);
        self.run(node, &run, |part| part.kind() == K::Punct)
    }

    /// `c ? a : b`. A chain of them is broken only before each `:`, so that a line is one case.
    fn conditional(self, node: &SyntaxNode) -> Doc<'a> {
        let mut run = parts(node);
        while let Some(Part::Node(rest)) = run.pop_if(|last| last.kind() == K::Conditional) {
            run.extend(parts(&rest));
        }
        let is_chain = run.iter().filter(|part| part.kind() == K::Punct).count() > 2;
        self.run(node, &run, |part| part.kind() == K::Punct && (text(part) == ":" || !is_chain))
    }

    fn run(self, node: &SyntaxNode, run: &[Part], begins_line: impl Fn(&Part) -> bool) -> Doc<'a> {
        let [first, rest @ ..] = run else { return self.0.nil() };
        let space =
            if rest.iter().any(|part| gap(part).is_broken()) { Space::Break } else { Space::BreakOrBlank };
        let rest =
            rest.iter().map(|part| self.spaced(if begins_line(part) { space } else { Space::Blank }, part));
        // After `=`, a broken run already has an indented line to itself.
        let follows_equals =
            node.parent().is_some_and(|it| it.kind() == K::Assign || text(&it.into()) == "=");
        let indent = if follows_equals && node.kind() == K::Binary { 0 } else { INDENT };
        (self.part(first) + self.0.concat(rest).nest(indent)).group()
    }
}

fn parts(node: &SyntaxNode) -> Vec<Part> {
    node.children_with_tokens().filter(|part| part.as_token().is_none_or(is_significant)).collect()
}

fn first_token(part: &Part) -> Option<crate::SyntaxToken> {
    match part {
        Part::Node(node) => node.first_token(),
        Part::Token(token) => Some(token.clone()),
    }
}

/// The text of a part's first token.
fn text(part: &Part) -> String {
    first_token(part).map(|token| token.text().to_owned()).unwrap_or_default()
}

/// The gap before a part.
fn gap(part: &Part) -> Gap {
    Gap::ending_with(first_token(part).and_then(|token| token.prev_token()))
}

fn is_multiline(node: &SyntaxNode) -> bool {
    node.text().contains_char('\n') || node.text().contains_char('\r')
}

/// Several statements, effects or fields may stand on one line. States, transitions and nodes may not.
fn may_share_a_line(body: &[Part]) -> bool {
    let is_small = |kind| {
        matches!(kind, K::Let | K::Send | K::If | K::For | K::Assign | K::CallStmt | K::Effect | K::Field)
    };
    let items: Vec<K> = body.iter().map(Part::kind).filter(|kind| *kind != K::Punct).collect();
    items.len() <= 1 || items.into_iter().all(is_small)
}

/// What the operators of one run have in common. A comparison is never broken, so it has none.
fn level(node: &SyntaxNode) -> Option<&'static str> {
    match operator(node).filter(|_| !is_rate(node))?.as_str() {
        "=>" => Some("implication"),
        "||" => Some("disjunction"),
        "&&" => Some("conjunction"),
        "|" => Some("union"),
        "^" => Some("difference"),
        "&" => Some("intersection"),
        "+" | "-" => Some("sum"),
        "*" | "/" | "%" => Some("product"),
        _ => None,
    }
}

fn operator(node: &SyntaxNode) -> Option<String> {
    let is_operator = |part: &Part| node.kind() == K::Binary && part.kind() == K::Punct;
    node.children_with_tokens().find(is_operator).map(|part| text(&part))
}

/// Whether a node is a rate such as `2e-6/h`, which the grammar reads as a division.
fn is_rate(node: &SyntaxNode) -> bool {
    if operator(node).is_none_or(|it| it != "/") || node.last_child().is_none_or(|it| it.text() != "h") {
        return false;
    }
    let wants_rate = |outer: SyntaxNode| match outer.kind() {
        K::Clause | K::Field => text(&outer.into()) == "rate",
        K::Const => outer.children().any(|it| it.kind() == K::NameExpr && it.text() == "rate"),
        _ => false,
    };
    let is_real =
        |part: Part| part.kind() == K::Number && matches!(number(&text(&part)), Ok(Number::Real(_)));
    // Without a blank, `/` and the start of a comment would run together.
    let has_comment = node.children_with_tokens().any(|part| part.kind() == K::Comment);
    (node.ancestors().any(wants_rate) || node.descendants_with_tokens().any(is_real)) && !has_comment
}

fn space_between(node: &SyntaxNode, left: &Part, right: &Part) -> Space {
    let is_any_of =
        |part: &Part, marks: &[&str]| part.as_token().is_some_and(|it| marks.contains(&it.text()));
    let is_tight = matches!(node.kind(), K::Unary | K::Range | K::Member | K::Index)
        && !is_any_of(left, &[","])
        || is_rate(node)
        || is_any_of(left, &["(", "["])
        || is_any_of(right, &["(", ")", "]", ",", ":", ";"])
        || matches!(right.kind(), K::ArgList | K::ParamList)
            && !is_any_of(left, &["="])
            && left.kind() != K::String;
    if is_tight { Space::Nothing } else { Space::Blank }
}
