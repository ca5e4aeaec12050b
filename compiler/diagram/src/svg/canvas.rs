//! Writes SVG elements, and keeps track of the room that they take.
//!
//! Colours are CSS variables, which a page may set. Each is also given plainly, for readers that know no variables.

use faultweave_model::ir::Span;
use indexmap::IndexSet;

use super::block::{Block, ROW, indent, width};
use crate::Picture;
use crate::text::{Line, Tone};

const STYLE: &str = include_str!("style.css");
const MARGIN: f64 = 14.0;

/// The least room for the caption.
const CAPTION_ROOM: f64 = 440.0;

pub type Point = (f64, f64);

/// A rectangle, by its centre and size.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rect {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

impl Rect {
    /// The rectangle whose upper side has its middle at a point.
    pub fn below((x, top): Point, width: f64, height: f64) -> Rect {
        Rect { x, y: top + height / 2.0, width, height }
    }

    pub fn left(self) -> f64 {
        self.x - self.width / 2.0
    }

    pub fn right(self) -> f64 {
        self.x + self.width / 2.0
    }

    pub fn top(self) -> f64 {
        self.y - self.height / 2.0
    }

    pub fn bottom(self) -> f64 {
        self.y + self.height / 2.0
    }

    pub fn grown(self, by: f64) -> Rect {
        Rect { width: self.width + 2.0 * by, height: self.height + 2.0 * by, ..self }
    }
}

/// The `d` of a path, with the points that bound it.
pub struct Path {
    data: String,
    points: Vec<Point>,
}

impl Path {
    pub fn from(start: Point) -> Path {
        Path { data: String::new(), points: Vec::new() }.then('M', &[start])
    }

    pub fn line(self, to: Point) -> Path {
        self.then('L', &[to])
    }

    pub fn curve(self, first: Point, second: Point, to: Point) -> Path {
        self.then('C', &[first, second, to])
    }

    pub fn close(self) -> Path {
        self.then('Z', &[])
    }

    fn then(mut self, command: char, points: &[Point]) -> Path {
        self.data.push(command);
        self.data +=
            &Vec::from_iter(points.iter().map(|&(x, y)| format!("{},{}", round(x), round(y)))).join(" ");
        self.points.extend(points);
        self
    }
}

/// A drawing under way. What is drawn later covers what was drawn before.
#[derive(Default)]
pub struct Canvas {
    body: String,
    links: IndexSet<Span>,
    /// The least and the greatest coordinates so far.
    bounds: Option<(Point, Point)>,
}

impl Canvas {
    fn cover(&mut self, (x, y): Point) {
        let (least, most) = self.bounds.unwrap_or(((x, y), (x, y)));
        self.bounds = Some(((least.0.min(x), least.1.min(y)), (most.0.max(x), most.1.max(y))));
    }

    fn cover_rect(&mut self, rect: Rect) {
        self.cover((rect.left(), rect.top()));
        self.cover((rect.right(), rect.bottom()));
    }

    /// The attributes for some classes, which get the prefix that keeps them apart from a page's, and a link.
    fn attributes(&mut self, classes: &str, span: Span) -> String {
        let classes = Vec::from_iter(classes.split_whitespace().map(|class| format!("fw-{class}"))).join(" ");
        let class = if classes.is_empty() { classes } else { format!(" class=\"{classes}\"") };
        if span == Span::NONE {
            class
        } else {
            format!("{class} data-link=\"{}\"", self.links.insert_full(span).0)
        }
    }

    pub fn rect(&mut self, rect: Rect, radius: f64, classes: &str, span: Span) {
        self.cover_rect(rect);
        let [x, y, width, height] = [rect.left(), rect.top(), rect.width, rect.height].map(round);
        let rest = self.attributes(classes, span);
        self.body += &format!(
            "<rect x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\" rx=\"{radius}\"{rest}/>\n"
        );
    }

    pub fn circle(&mut self, (x, y): Point, radius: f64, classes: &str, span: Span) {
        self.cover_rect(Rect { x, y, ..Rect::default() }.grown(radius));
        let rest = self.attributes(classes, span);
        self.body += &format!("<circle cx=\"{}\" cy=\"{}\" r=\"{radius}\"{rest}/>\n", round(x), round(y));
    }

    pub fn path(&mut self, path: Path, classes: &str, span: Span) {
        path.points.into_iter().for_each(|point| self.cover(point));
        let rest = self.attributes(classes, span);
        self.body += &format!("<path d=\"{}\"{rest}/>\n", path.data);
    }

    /// The head of an arrow that ends at `tip` and runs in the direction of a unit vector.
    pub fn arrowhead(&mut self, tip: Point, (dx, dy): Point, is_fault: bool) {
        let barb = |side: f64| (tip.0 - 7.0 * dx + side * dy, tip.1 - 7.0 * dy - side * dx);
        let classes = if is_fault { "red fault" } else { "solid" };
        self.path(Path::from(tip).line(barb(3.0)).line(barb(-3.0)).close(), classes, Span::NONE);
    }

    /// One row of text, by its upper left corner.
    fn row(&mut self, row: &Line, (left, top): Point) {
        let (left, length) = (left + indent(row), width(row));
        self.cover_rect(Rect::below((left + length / 2.0, top), length, ROW));
        let class = match row.tone {
            Tone::Name => "name",
            Tone::Plain => "",
            Tone::Faint => "faint",
            Tone::Fault => "red",
        };
        let ([x, y, length], rest) =
            ([left, top + ROW - 3.5, length].map(round), self.attributes(class, row.span));
        self.body += &format!(
            "<text x=\"{x}\" y=\"{y}\" textLength=\"{length}\" lengthAdjust=\"spacingAndGlyphs\"{rest}>{}</text>\n",
            escaped(&row.text)
        );
    }

    /// Text around a point. Its rows are each centred, unless it has statements: then only a name is.
    pub fn centred(&mut self, block: &Block, (x, y): Point) {
        let has_statements = block.rows.iter().any(|row| row.depth > 0);
        for (at, row) in block.rows.iter().enumerate() {
            let room = if has_statements && row.tone != Tone::Name { block.width } else { width(row) };
            self.row(row, (x - room / 2.0, y - block.height / 2.0 + at as f64 * ROW));
        }
    }

    /// Text whose rows begin at the left, by its upper left corner.
    pub fn flush_left(&mut self, block: &Block, (left, top): Point) {
        block.rows.iter().enumerate().for_each(|(at, row)| self.row(row, (left, top + at as f64 * ROW)));
    }

    /// Centred text that hides the lines behind it.
    pub fn label(&mut self, block: &Block, (x, y): Point) {
        if let Some(first) = block.rows.first() {
            self.rect(
                Rect { x, y, width: block.width + 4.0, height: block.height + 2.0 },
                3.0,
                "paper",
                first.span,
            );
            self.centred(block, (x, y));
        }
    }

    /// Puts a caption above all that is drawn, and wraps both in an `<svg>`.
    pub fn finish(mut self, name: &str, caption: &[Line]) -> Picture {
        let (least, most) = self.bounds.unwrap_or_default();
        let caption = Block::new(caption, (most.0 - least.0).max(CAPTION_ROOM));
        self.flush_left(&caption, (least.0, least.1 - caption.height - MARGIN));
        let (least, most) = self.bounds.unwrap_or_default();
        let (x, y) = ((least.0 - MARGIN).floor() + 0.0, (least.1 - MARGIN).floor() + 0.0);
        let (width, height) = ((most.0 + MARGIN - x).ceil(), (most.1 + MARGIN - y).ceil());
        let size = format!("width=\"{width}\" height=\"{height}\"");
        let svg = format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"fw\" viewBox=\"{x} {y} {width} {height}\" {size} aria-label=\"{}\">\n\
             <style>\n{STYLE}</style>\n<rect x=\"{x}\" y=\"{y}\" {size} class=\"fw-paper\"/>\n{}</svg>\n",
            escaped(name),
            self.body
        );
        Picture { svg, links: self.links.into_iter().collect() }
    }
}

/// To a tenth, and never `-0`.
fn round(value: f64) -> f64 {
    (value * 10.0).round() / 10.0 + 0.0
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
