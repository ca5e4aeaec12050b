//! The edit of the spec's text that a mutant stands for.

use faultweave_model::ir::{EnumId, Expr, ExprKind, Model, Place, Span};
use faultweave_syntax::SyntaxKind;
use faultweave_syntax::fragment::{one_line, tokens};

/// Text that takes the place of a span, which may be empty.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Splice {
    /// What is replaced.
    pub span: Span,
    /// What replaces it.
    pub text: String,
}

/// The lines that a [`Splice`] touches, before and after, each joined into one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diff {
    /// Where the edit begins.
    pub place: Place,
    /// What the spec says.
    pub before: String,
    /// What the mutant says.
    pub after: String,
}

impl Splice {
    pub(super) fn new(span: Span, text: impl Into<String>) -> Splice {
        Splice { span, text: text.into() }
    }

    fn at(span: Span, offset: usize, text: String) -> Splice {
        Splice { span: Span { start: offset as u32, end: offset as u32, ..span }, text }
    }

    /// Makes `member` the first of the machine or state whose name is at `name`.
    pub(super) fn first_in(model: &Model, name: Span, member: &str, is_machine: bool) -> Splice {
        let mut head_ends = name.end as usize;
        for (kind, offset, token) in tokens(&model.files[name.file].text()[head_ends..]) {
            let end = name.end as usize + offset + token.len();
            match token {
                "{" => return Splice::at(name, end, format!(" {member};")),
                _ if is_machine || kind == SyntaxKind::String => head_ends = end,
                _ => break,
            }
        }
        Splice::at(name, head_ends, format!(" {{ {member} }}"))
    }

    /// Inserts `text` after `span` and the brackets that close around it.
    pub(super) fn behind(model: &Model, span: Span, text: String) -> Splice {
        let rest = tokens(&model.files[span.file].text()[span.end as usize..]);
        let closing = rest.take_while(|&(.., token)| token == ")");
        Splice::at(span, span.end as usize + closing.last().map_or(0, |(_, offset, _)| offset + 1), text)
    }

    /// Removes `span`, and a semicolon that ends it.
    pub(super) fn removal(model: &Model, span: Span) -> Splice {
        let is_ended = model.files[span.file].text()[span.end as usize..].starts_with(';');
        Splice::new(Span { end: span.end + u32::from(is_ended), ..span }, "")
    }

    /// Replaces the path that `span` begins with, up to its arguments.
    pub(super) fn of_path(model: &Model, span: Span, new: &str) -> Option<Splice> {
        let mut depth = 0;
        let words = Vec::from_iter(tokens(model.text(span)).take_while(|&(.., word)| {
            depth += i32::from(word == "[") - i32::from(word == "]");
            depth > 0 || !matches!(word, "(" | ";")
        }));
        let (&(_, start, _), &(_, last, word)) = words.first().zip(words.last())?;
        let [start, end] = [start, last + word.len()].map(|it| span.start + it as u32);
        Some(Splice::new(Span { start, end, ..span }, new))
    }

    /// Replaces the first `old` within `span`.
    pub(super) fn within(model: &Model, span: Span, old: &str, new: &str) -> Option<Splice> {
        let text = model.text(span);
        let (_, offset, _) = tokens(text).find(|&(_, offset, _)| text[offset..].starts_with(old))?;
        let start = span.start + offset as u32;
        Some(Splice::new(Span { start, end: start + old.len() as u32, ..span }, new))
    }

    /// The edit as people read it.
    pub fn diff(&self, model: &Model) -> Diff {
        let file = &model.files[self.span.file];
        let start = self.span.start as usize;
        let end = self.span.end as usize;
        let head = &file.text()[file.line_range(file.line(start)).start..start];
        let tail = &file.text()[end..file.line_range(file.line(end)).end];
        let line = |middle: &str| one_line(&format!("{head}{middle}{tail}"));
        Diff { place: model.place(self.span), before: line(model.text(self.span)), after: line(&self.text) }
    }
}

/// The text of `expr`, in brackets unless it binds more tightly than any operator between two operands.
pub fn operand(model: &Model, expr: &Expr) -> String {
    let text = one_line(model.text(expr.span));
    let is_loose = matches!(expr.kind, ExprKind::Logic(..) | ExprKind::If(..) | ExprKind::InState(_))
        || matches!(&expr.kind, ExprKind::Binary(_, first, _) if !is_call(model, expr, first));
    if is_loose { format!("({text})") } else { text }
}

/// Whether an operation is written as a call, like `min(a, b)`.
fn is_call(model: &Model, expr: &Expr, first: &Expr) -> bool {
    model.text(Span { end: first.span.start, ..expr.span }).starts_with(char::is_alphabetic)
}

/// A value of an enum as an expression.
pub fn variant(model: &Model, id: EnumId, position: i64) -> String {
    let (declared, value) = (&model.enums[id], &model.enums[id].values[position as usize]);
    let quoted = format!("`{value}`");
    let is_quoted = model.files[declared.span.file].text()[declared.span.end as usize..]
        .split_inclusive('}')
        .next()
        .is_some_and(|values| values.contains(&quoted));
    format!("{}.{}", model.text(declared.span), if is_quoted { &quoted } else { value })
}
