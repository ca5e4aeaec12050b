//! Measures text without a font, and breaks it into rows.
//!
//! The widths are those of Helvetica, which Arial and Liberation Sans share. The SVG states each row's length, so
//! a browser with another font fits the row to the room that it was given.

use unicode_width::UnicodeWidthChar;

use crate::text::{Line, Tone};

/// The size of the font.
const EM: f64 = 12.0;

/// The height of a row.
pub const ROW: f64 = 15.0;

/// The rows of a label beyond this many are counted and not drawn.
const MAX_ROWS: usize = 300;

/// The widths of the characters from ` ` to `~`, in thousandths of the font's size.
#[rustfmt::skip]
const WIDTHS: [u16; 95] = [
    278, 278, 355, 556, 556, 889, 667, 191, 333, 333, 389, 584, 278, 333, 278, 278,
    556, 556, 556, 556, 556, 556, 556, 556, 556, 556, 278, 278, 584, 584, 584, 556,
    1015, 667, 667, 722, 722, 667, 611, 778, 722, 278, 500, 667, 556, 833, 722, 778,
    667, 778, 722, 667, 611, 722, 667, 944, 667, 667, 611, 278, 278, 278, 469, 556,
    333, 556, 556, 500, 556, 556, 278, 556, 556, 222, 222, 500, 222, 833, 556, 556,
    556, 556, 333, 500, 278, 556, 500, 722, 500, 500, 500, 334, 260, 334, 584,
];

fn advance(c: char, tone: Tone) -> f64 {
    let thousandths = match WIDTHS.get((c as usize).wrapping_sub(32)) {
        Some(&width) => f64::from(width),
        None if c.width() == Some(0) => 0.0,
        None if c.width() == Some(1) && c.is_lowercase() => 580.0,
        None if c.width() == Some(1) && c.is_alphabetic() => 720.0,
        None => 1000.0,
    };
    let boldness = if tone == Tone::Name { 1.08 } else { 1.0 };
    thousandths / 1000.0 * EM * boldness
}

/// The blank before a statement. It stops growing, so that a deep one still has room.
pub fn indent(line: &Line) -> f64 {
    line.depth.min(10) as f64 * 8.0
}

/// The width of a line in one row, without its indent.
pub fn width(line: &Line) -> f64 {
    line.text.chars().map(|c| advance(c, line.tone)).sum()
}

/// `lines` in rows of at most `room`. A row ends at a blank if it can, else after a mark, else anywhere.
pub fn wrapped(lines: &[Line], room: f64) -> Vec<Line> {
    let mut rows = Vec::new();
    for line in lines {
        let (mut rest, mut depth) = (line.text.trim(), line.depth);
        while !rest.is_empty() {
            let mut row = Line { text: String::new(), depth, ..*line };
            let mut used = indent(&row);
            let overflow = rest.char_indices().find(|&(at, c)| {
                used += advance(c, line.tone);
                at > 0 && used > room && c != ' '
            });
            let end = overflow.map_or(rest.len(), |(at, _)| {
                let fits = &rest[..at];
                // A row that holds only a lead such as `=` would waste its room.
                let blank = fits.rfind(' ').filter(|&blank| blank > 1);
                blank.or_else(|| fits.rfind(['_', '.', '(', ',', '-']).map(|mark| mark + 1)).unwrap_or(at)
            });
            row.text += rest[..end].trim_end();
            rows.push(row);
            // The rest of a statement hangs further in than those inside it.
            depth = if line.depth > 0 { line.depth + 2 } else { 0 };
            rest = rest[end..].trim_start();
        }
    }
    rows
}

/// Rows of text with their size.
#[derive(Debug, Default)]
pub struct Block {
    pub rows: Vec<Line>,
    pub width: f64,
    pub height: f64,
}

impl Block {
    pub fn new(lines: &[Line], room: f64) -> Block {
        let mut rows = wrapped(lines, room);
        if rows.len() > MAX_ROWS {
            let more = rows.drain(MAX_ROWS..).count();
            rows.extend(wrapped(&[Line::fault(format!("and {more} more rows, not drawn"))], room));
        }
        Block {
            width: rows.iter().map(|row| indent(row) + width(row)).fold(0.0, f64::max),
            height: rows.len() as f64 * ROW,
            rows,
        }
    }

    pub fn of(line: &Line, room: f64) -> Block {
        Block::new(std::slice::from_ref(line), room)
    }
}
