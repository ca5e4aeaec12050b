//! Offsets to positions and back. Nothing else in the server counts columns.

use std::sync::Arc;

use faultweave_syntax::{TextRange, TextSize};
use line_index::{LineCol, LineIndex, WideEncoding, WideLineCol};
use tower_lsp::lsp_types::{Position, Range};

/// What a column counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    #[default]
    Utf16,
}

/// The lines of a text.
pub struct Lines {
    text: Arc<str>,
    index: LineIndex,
    encoding: Encoding,
}

impl Lines {
    pub fn new(text: Arc<str>, encoding: Encoding) -> Self {
        // The protocol also ends a line at a lone carriage return.
        let index = match text.contains('\r') {
            true => LineIndex::new(&text.replace("\r\n", " \n").replace('\r', "\n")),
            false => LineIndex::new(&text),
        };
        Self { text, index, encoding }
    }

    pub fn position(&self, offset: TextSize) -> Position {
        let narrow = self.index.line_col(TextSize::new(self.text.floor_char_boundary(offset.into()) as u32));
        let wide =
            (self.encoding == Encoding::Utf16).then(|| self.index.to_wide(WideEncoding::Utf16, narrow));
        Position::new(narrow.line, wide.flatten().map_or(narrow.col, |it| it.col))
    }

    pub fn range(&self, range: TextRange) -> Range {
        Range::new(self.position(range.start()), self.position(range.end()))
    }

    /// A position beyond its line or the text means the end of that; one inside a character means its start.
    pub fn offset(&self, Position { line, character }: Position) -> TextSize {
        let Some(start) = self.index.offset(LineCol { line, col: 0 }) else {
            return TextSize::of(&*self.text);
        };
        let content = self.text[start.into()..].split(['\r', '\n']).next().unwrap_or_default();
        let col = character.min(content.len() as u32);
        let narrow = (self.encoding == Encoding::Utf16)
            .then(|| self.index.to_utf8(WideEncoding::Utf16, WideLineCol { line, col }));
        let col = narrow.flatten().map_or(col, |it| it.col);
        start + TextSize::new(content.floor_char_boundary(col as usize) as u32)
    }

    pub fn offsets(&self, range: Range) -> TextRange {
        TextRange::empty(self.offset(range.start)).cover_offset(self.offset(range.end))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_count_the_agreed_units_on_any_line_end() {
        let text = "é😀x\r\nb\rc\n";
        for (encoding, column) in [(Encoding::Utf8, 6), (Encoding::Utf16, 3)] {
            let lines = Lines::new(text.into(), encoding);
            for (offset, line, column) in [(6, 0, column), (9, 1, 0), (11, 2, 0), (13, 3, 0)] {
                assert_eq!(lines.position(offset.into()), Position::new(line, column));
                assert_eq!(lines.offset(Position::new(line, column)), offset.into());
            }
            assert_eq!(lines.offset(Position::new(0, u32::MAX)), 7.into());
            assert_eq!(lines.offset(Position::new(u32::MAX, 0)), 13.into());
            assert!(text.is_char_boundary(lines.offset(Position::new(0, column - 1)).into()));
        }
    }
}
