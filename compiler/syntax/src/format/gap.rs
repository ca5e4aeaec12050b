//! What lies between two tokens: white space, comments, and separators that the layout writes itself.

use pretty::{Arena, Doc as RawDoc, DocAllocator, DocBuilder};

use crate::{SyntaxKind, SyntaxToken};

pub(super) type Doc<'a> = DocBuilder<'a, Arena<'a>>;

/// What the layout wants between two tokens. A comment can force a line end in its place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Space {
    Nothing,
    Blank,
    /// A line end if the group is broken, and otherwise nothing.
    BreakOrNothing,
    /// A line end if the group is broken, and otherwise a blank.
    BreakOrBlank,
    /// A line end, which breaks every group around it.
    Break,
    /// A line end, and an empty line if the author left any.
    Paragraph,
}

/// Whether a token is copied to the result where it stands. An optional `;` or `,` is not.
pub(super) fn is_significant(token: &SyntaxToken) -> bool {
    match token.text() {
        ";" => token.parent().is_some_and(|parent| parent.kind() == SyntaxKind::Repeat),
        "," => {
            let mut later = std::iter::successors(token.next_token(), SyntaxToken::next_token);
            !later.find(|it| !it.kind().is_trivia()).is_some_and(|it| matches!(it.text(), ")" | "]" | "}"))
        }
        _ => !token.kind().is_trivia(),
    }
}

struct Comment {
    /// How many line ends come just before it.
    line_ends: usize,
    text: String,
}

pub(super) struct Gap {
    comments: Vec<Comment>,
    /// How many line ends come after the comments.
    line_ends: usize,
    /// Whether it comes just inside an opening bracket.
    is_after_opening: bool,
}

impl Gap {
    /// The gap whose last token is this one, unless that is significant.
    pub fn ending_with(last: Option<SyntaxToken>) -> Gap {
        let backwards = std::iter::successors(last, SyntaxToken::prev_token);
        let tokens: Vec<SyntaxToken> = backwards.take_while(|token| !is_significant(token)).collect();
        let before = tokens.last().and_then(SyntaxToken::prev_token);
        let is_after_opening = before.is_some_and(|it| matches!(it.text(), "(" | "["));
        let mut gap = Gap { comments: Vec::new(), line_ends: 0, is_after_opening };
        for token in tokens.iter().rev() {
            let text = token.text().replace("\r\n", "\n").replace('\r', "\n");
            if token.kind() == SyntaxKind::Comment {
                gap.comments.push(Comment { line_ends: std::mem::take(&mut gap.line_ends), text });
            } else {
                // Not the sum: a `;` on a line of its own leaves no empty line behind.
                gap.line_ends = gap.line_ends.max(text.matches('\n').count());
            }
        }
        gap
    }

    pub fn has_comments(&self) -> bool {
        !self.comments.is_empty()
    }

    /// Whether the author ended a line here.
    pub fn is_broken(&self) -> bool {
        self.line_ends > 0 || self.comments.iter().any(|comment| comment.line_ends > 0)
    }

    /// Whether a line must end here, whatever the layout wants.
    pub fn must_break(&self) -> bool {
        self.has_comments() && self.is_broken()
    }

    /// The whole gap, before a token that closes nothing.
    pub fn doc<'a>(&self, arena: &'a Arena<'a>, space: Space) -> Doc<'a> {
        if !self.is_broken() && self.has_comments() {
            // Block comments in the middle of a line go with the token after them.
            let comments = self.comments.iter().map(|comment| comment.doc(arena) + " ");
            let space = if space == Space::Nothing && !self.is_after_opening { Space::Blank } else { space };
            return white(arena, space, 0) + arena.concat(comments);
        }
        let keeps_first_empty_line = space == Space::Paragraph;
        let last = match self.comments.last() {
            None => white(arena, space, self.line_ends),
            Some(_) if self.line_ends == 0 => arena.space(),
            Some(comment) if comment.line_ends == 0 && !keeps_first_empty_line => arena.hardline(),
            Some(_) => white(arena, Space::Paragraph, self.line_ends),
        };
        self.comments(arena, keeps_first_empty_line) + last
    }

    /// The gap before a closing bracket: the part inside the indentation, and the part outside.
    pub fn closing<'a>(&self, arena: &'a Arena<'a>, space: Space, follows_item: bool) -> (Doc<'a>, Doc<'a>) {
        let last = white(arena, if self.must_break() { Space::Break } else { space }, 0);
        (self.comments(arena, follows_item), last)
    }

    /// The comments, each on the line that it was on.
    fn comments<'a>(&self, arena: &'a Arena<'a>, keeps_first_empty_line: bool) -> Doc<'a> {
        let mut keeps_empty_line = keeps_first_empty_line;
        arena.concat(self.comments.iter().map(|comment| {
            let space = match comment.line_ends {
                0 => return unmeasured(arena, format!(" {}", comment.text)),
                _ if std::mem::replace(&mut keeps_empty_line, true) => Space::Paragraph,
                _ => Space::Break,
            };
            white(arena, space, comment.line_ends) + comment.doc(arena)
        }))
    }
}

impl Comment {
    fn doc<'a>(&self, arena: &'a Arena<'a>) -> Doc<'a> {
        unmeasured(arena, self.text.clone())
    }
}

/// Text that takes no room, so that adding a comment never changes the layout of the code beside it.
fn unmeasured<'a>(arena: &'a Arena<'a>, text: String) -> Doc<'a> {
    DocBuilder(arena, RawDoc::RenderLen(0, arena.alloc(RawDoc::OwnedText(text.into()))).into())
}

fn white<'a>(arena: &'a Arena<'a>, space: Space, line_ends: usize) -> Doc<'a> {
    match space {
        Space::Nothing => arena.nil(),
        Space::Blank => arena.space(),
        Space::BreakOrNothing => arena.line_(),
        Space::BreakOrBlank => arena.line(),
        Space::Paragraph if line_ends > 1 => arena.hardline() + arena.hardline(),
        Space::Break | Space::Paragraph => arena.hardline(),
    }
}
