//! A short text that is written once, and shown on a terminal or as Markdown.

use anstyle::Style;
use faultweave_formats::markdown::{self, escape, fence};

use super::column;
use crate::text::style::{BAD, DOUBT, FAINT, GOOD, STRONG};

/// The most bytes of Markdown. A comment on GitHub has 65,536 characters, of which a workflow may need a few.
const MAX_MARKDOWN: usize = 65_000;

/// What is kept of a text that is too long: the characters of a piece or a line, and the first and last lines of a listing.
const KEPT_CHARACTERS: usize = 240;
const KEPT_LINES: [usize; 2] = [10, 30];

const SHORTENED: &str = "\nThis is shortened to fit a comment. `--format json` has everything.\n";

/// A piece of a line.
#[derive(Clone, Debug)]
pub enum Piece {
    /// Words.
    Plain(String),
    /// A name or a value from a spec.
    Code(String),
    /// Words that stand out: in this style on a terminal, else in bold.
    Marked(Style, String),
}

/// A line, or a cell of a table.
pub type Line = Vec<Piece>;

/// A part of a document.
#[derive(Clone, Debug)]
pub enum Block {
    /// A heading.
    Heading(String),
    /// A line on its own.
    Paragraph(Line),
    /// An item of a list.
    Item(Line),
    /// Below an item: a line that sums a listing up, and the listing. Only Markdown, which can fold it away, has both.
    Listing(String, String),
    /// Rows, of which the first holds the headings.
    Table(Vec<Vec<Line>>),
}

/// Blocks, from the top down.
#[derive(Clone, Debug, Default)]
pub struct Document(pub Vec<Block>);

/// Words.
pub fn plain(text: impl ToString) -> Piece {
    Piece::Plain(text.to_string())
}

/// A name or a value.
pub fn code(text: impl ToString) -> Piece {
    Piece::Code(text.to_string())
}

/// Words about something wrong.
pub fn bad(text: &str) -> Piece {
    Piece::Marked(BAD, text.into())
}

/// Words about something right.
pub fn good(text: &str) -> Piece {
    Piece::Marked(GOOD, text.into())
}

/// Words about something that is not known.
pub fn doubt(text: &str) -> Piece {
    Piece::Marked(DOUBT, text.into())
}

impl Document {
    /// With the styles of a terminal.
    pub fn text(&self) -> String {
        let styled = |line: &Line| {
            String::from_iter(line.iter().map(|piece| match piece {
                Piece::Plain(text) | Piece::Code(text) => text.clone(),
                Piece::Marked(style, text) => format!("{style}{text}{style:#}"),
            }))
        };
        let bare = |line: &Line| anstream::adapter::strip_str(&styled(line)).to_string();
        let block = |block: &Block| match block {
            Block::Heading(text) => format!("\n{STRONG}{text}{STRONG:#}\n"),
            Block::Paragraph(line) => format!("{}\n", styled(line)),
            Block::Item(line) => format!("  {}\n", styled(line)),
            Block::Listing(summary, _) => format!("    {FAINT}{summary}{FAINT:#}\n"),
            Block::Table(rows) => String::from_iter(rows.iter().enumerate().map(|(number, row)| {
                let cells = row.iter().enumerate().map(|(at, cell)| {
                    let width = column(rows.iter().map(|row| bare(&row[at])), 60);
                    format!(
                        "  {}{:pad$}",
                        styled(cell),
                        "",
                        pad = width.saturating_sub(bare(cell).chars().count())
                    )
                });
                let style = if number == 0 { FAINT } else { Style::new() };
                format!("  {style}{}{style:#}\n", String::from_iter(cells).trim_end())
            })),
        };
        self.0.iter().map(block).collect()
    }

    /// As GitHub's Markdown, in which every piece stays text, and no longer than a comment can be.
    pub fn markdown(&self) -> String {
        let whole = String::from_iter(self.0.iter().map(Block::markdown));
        if whole.len() <= MAX_MARKDOWN {
            return whole;
        }
        let sections = self.0.chunk_by(|_, next| !matches!(next, Block::Heading(_)));
        let shortened =
            |section: &[Block]| Vec::from_iter(section.iter().map(|it| it.shortened().markdown()));
        let mut sections = Vec::from_iter(sections.map(shortened));
        // The longest section gives up its end, so that each keeps what is most important in it.
        let size = |section: &Vec<String>| section.iter().map(String::len).sum::<usize>();
        while sections.iter().map(size).sum::<usize>() + SHORTENED.len() > MAX_MARKDOWN {
            sections.iter_mut().max_by_key(|it| size(it)).and_then(Vec::pop);
        }
        sections.concat().concat() + SHORTENED
    }
}

fn clipped(text: &str) -> String {
    text.char_indices()
        .nth(KEPT_CHARACTERS)
        .map_or_else(|| text.into(), |(end, _)| format!("{} …", &text[..end]))
}

impl Block {
    fn shortened(&self) -> Block {
        let line = |line: &Line| {
            Line::from_iter(line.iter().map(|piece| match piece {
                Piece::Plain(text) => Piece::Plain(clipped(text)),
                Piece::Code(text) => Piece::Code(clipped(text)),
                Piece::Marked(style, text) => Piece::Marked(*style, clipped(text)),
            }))
        };
        match self {
            Block::Heading(_) | Block::Paragraph(_) => self.clone(),
            Block::Item(pieces) => Block::Item(line(pieces)),
            Block::Table(rows) => {
                Block::Table(rows.iter().map(|row| row.iter().map(line).collect()).collect())
            }
            Block::Listing(summary, text) => {
                let text = anstream::adapter::strip_str(text).to_string();
                let (mut lines, [first, last]) = (Vec::from_iter(text.lines().map(clipped)), KEPT_LINES);
                if lines.len() > first + last + 1 {
                    let middle = first..lines.len() - last;
                    lines.splice(middle.clone(), [format!("… {} lines …", middle.len())]);
                }
                Block::Listing(clipped(summary), lines.join("\n"))
            }
        }
    }

    fn markdown(&self) -> String {
        let line = |line: &Line, in_table: bool| {
            String::from_iter(line.iter().map(|piece| match piece {
                Piece::Plain(text) => escape(text),
                Piece::Marked(_, text) => format!("**{}**", escape(text)),
                Piece::Code(text) if in_table => markdown::code(&text.replace('|', "\\|")),
                Piece::Code(text) => markdown::code(text),
            }))
        };
        match self {
            Block::Heading(text) => format!("\n### {}\n\n", escape(text)),
            Block::Paragraph(pieces) => format!("{}\n\n", line(pieces, false)),
            Block::Item(pieces) => format!("- {}\n", line(pieces, false)),
            Block::Listing(summary, text) => {
                let summary = markdown::code(summary);
                let text = anstream::adapter::strip_str(text).to_string();
                let (fence, lines) =
                    (fence(&text, 3), String::from_iter(text.lines().map(|it| format!("  {it}\n"))));
                format!(
                    "  <br>{summary}\n  <details><summary>Step by step</summary>\n\n  {fence}text\n{lines}  {fence}\n\n  </details>\n"
                )
            }
            Block::Table(rows) => {
                let row = |row: &Vec<Line>| {
                    format!("| {} |\n", Vec::from_iter(row.iter().map(|it| line(it, true))).join(" | "))
                };
                let rule = format!("|{}\n", " --- |".repeat(rows[0].len()));
                format!("\n{}{rule}{}\n", row(&rows[0]), String::from_iter(rows[1..].iter().map(row)))
            }
        }
    }
}
