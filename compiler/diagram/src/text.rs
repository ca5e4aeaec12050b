//! The lines of text in a diagram, and the spec's own words for them.

use faultweave_model::Model;
use faultweave_model::ir::{Duration, Span};
use faultweave_syntax::fragment::one_line;

/// What a line or an arrow is about, which decides its looks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tone {
    /// The name of the thing that it is in.
    Name,
    /// What the model does.
    Plain,
    /// A detail.
    Faint,
    /// What a fault does, or what has gone wrong.
    Fault,
}

/// A line of a label, of any length.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Line {
    /// Its text, with no control character.
    pub text: String,
    pub tone: Tone,
    /// Where a click on it leads.
    pub span: Span,
    /// How deep it is in a block of statements; 0 if it is no statement.
    pub depth: usize,
}

impl Line {
    pub fn new(tone: Tone, text: impl AsRef<str>) -> Line {
        // XML has no way to hold some of these, and the marks of direction would reorder the text around them.
        let unfit = |c: char| {
            c.is_control()
                || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
        };
        let shown = |c: char| match c {
            _ if c.is_whitespace() => ' ',
            _ if unfit(c) => char::REPLACEMENT_CHARACTER,
            _ => c,
        };
        Line { text: text.as_ref().chars().map(shown).collect(), tone, span: Span::NONE, depth: 0 }
    }

    pub fn name(text: impl AsRef<str>) -> Line {
        Line::new(Tone::Name, text)
    }

    pub fn plain(text: impl AsRef<str>) -> Line {
        Line::new(Tone::Plain, text)
    }

    pub fn faint(text: impl AsRef<str>) -> Line {
        Line::new(Tone::Faint, text)
    }

    pub fn fault(text: impl AsRef<str>) -> Line {
        Line::new(Tone::Fault, text)
    }

    pub fn at(self, span: Span) -> Line {
        Line { span, ..self }
    }
}

/// The code at `span` on one line, without its comments.
pub fn code(model: &Model, span: Span) -> String {
    one_line(model.text(span))
}

/// A duration as written, with its value unless it is a literal: `3s`, `TRAVEL (2s)`.
pub fn duration(model: &Model, duration: Duration) -> String {
    let (written, value) = (code(model, duration.span), model.show_ticks(duration.ticks));
    let is_literal =
        written.starts_with(|c: char| c.is_ascii_digit()) && written.chars().all(char::is_alphanumeric);
    if is_literal { written } else { format!("{written} ({value})") }
}

/// `a, b, c`.
pub fn commas(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.as_ref().to_owned())).join(", ")
}
