//! A short text that is written once, and shown on a terminal or as Markdown.

use anstyle::Style;
use faultweave_formats::markdown::{self, escape, fence};

use super::column;
use crate::output::style::{FAINT, STRONG};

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

    /// As GitHub's Markdown, in which every piece stays text.
    pub fn markdown(&self) -> String {
        let line = |line: &Line, in_table: bool| {
            String::from_iter(line.iter().map(|piece| match piece {
                Piece::Plain(text) => escape(text),
                Piece::Marked(_, text) => format!("**{}**", escape(text)),
                Piece::Code(text) if in_table => markdown::code(&text.replace('|', "\\|")),
                Piece::Code(text) => markdown::code(text),
            }))
        };
        let block = |block: &Block| match block {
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
        };
        self.0.iter().map(block).collect()
    }
}
