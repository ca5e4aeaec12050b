//! A fault tree from the top down: each event a box with its symbol below, in [parts](super::pages) one under another.

use faultweave_model::ir::Span;

use super::block::{Block, ROW};
use super::canvas::{Canvas, Path, Point, Rect};
use super::pages::{COLUMNS, Pages};
use super::symbols;
use crate::Picture;
use crate::graph::{Edge, Graph, Shape, Symbol};
use crate::text::Line;

/// The width of a column, and of a box in it.
const COLUMN: f64 = 152.0;
const BOX: f64 = 140.0;
const PADDING: f64 = 5.0;

/// The length of the line from a box to its symbol, and from there to the bar over the inputs.
const STEM: f64 = 9.0;

/// A gate's inputs beyond this many are counted and not drawn.
const MAX_INPUTS: usize = 2000;

struct Drawing<'g> {
    graph: &'g Graph,
    pages: Pages<'g>,
    canvas: Canvas,
}

/// Draws a fault tree.
pub fn tree(graph: &Graph) -> Picture {
    let mut drawing = Drawing { graph, pages: Pages::new(graph), canvas: Canvas::default() };
    let mut top = 0.0;
    for (before, root) in drawing.pages.roots.clone().into_iter().enumerate() {
        if before > 0 {
            top = drawing.heading(root, top);
        }
        let height = drawing.box_height(root, true);
        top = drawing.node(root, (0.0, top), height, true) + 2.0 * ROW;
    }
    let Drawing { pages, canvas, .. } = drawing;
    let mut caption = graph.caption.clone();
    if pages.roots.iter().any(|&root| pages.uses[root] > 0) {
        caption.push(Line::faint("A triangle stands for the part with its number."));
    }
    if pages.left_out > 0 {
        let (left_out, all) = (pages.left_out, graph.nodes.len());
        caption.push(Line::fault(format!(
            "{left_out} of {all} nodes are not drawn, such as those below a `?`. DOT has them all."
        )));
    }
    canvas.finish(&graph.caption[0].text, &caption)
}

impl Drawing<'_> {
    /// Begins a part other than the first, and gives the top of its first box.
    fn heading(&mut self, root: usize, top: f64) -> f64 {
        self.canvas.path(Path::from((-COLUMN, top)).line((COLUMN, top)), "rule", Span::NONE);
        let Some(origin) = self.pages.origins[root] else {
            self.canvas.centred(&Block::of(&Line::faint("an input of no gate"), BOX), (0.0, top + ROW));
            return top + 2.0 * ROW;
        };
        let origin = if origin == 1 { "the top part".into() } else { format!("part {origin}") };
        let others = if self.pages.uses[root] > 1 {
            format!(", and used {} times in all", self.pages.uses[root])
        } else {
            String::new()
        };
        let origin = Block::of(&Line::faint(format!("from {origin}{others}")), 2.0 * BOX);
        self.canvas.flush_left(&origin, (COLUMN / 4.0, top + 2.0 * ROW));
        let below = top + ROW + symbols::height(&Symbol::Basic) + STEM;
        self.canvas.path(Path::from((0.0, top + ROW)).line((0.0, below)), "", Span::NONE);
        symbols::transfer(
            &mut self.canvas,
            self.pages.numbers[root],
            (0.0, top + ROW),
            self.graph.nodes[root].span(),
        );
        below
    }

    fn text(&self, node: usize, is_root: bool) -> Block {
        let mut lines = self.graph.nodes[node].label.clone();
        if self.pages.uses[node] > 1 && !is_root {
            lines.push(Line::faint(format!("used {} times", self.pages.uses[node])));
        }
        Block::new(&lines, BOX - 2.0 * PADDING)
    }

    fn box_height(&self, node: usize, is_root: bool) -> f64 {
        let text = self.text(node, is_root);
        if text.rows.is_empty() { 0.0 } else { text.height + 2.0 * PADDING }
    }

    /// Draws a node with all below it, and gives the bottom of that. The depth is bounded by that of a part.
    fn node(&mut self, id: usize, (x, top): Point, box_height: f64, is_root: bool) -> f64 {
        let (node, text) = (&self.graph.nodes[id], self.text(id, is_root));
        let Shape::Event(symbol) = &node.shape else { return top };
        let is_transfer = self.pages.is_transfer(id) && !is_root;
        let is_leaf = is_transfer || self.pages.inputs[id].is_empty();
        let symbol_top = top + box_height + STEM;
        let bottom = symbol_top + symbols::height(symbol);
        let end = if is_leaf { symbol_top } else { bottom + STEM };
        self.canvas.path(Path::from((x, top)).line((x, end)), "", Span::NONE);
        if !text.rows.is_empty() {
            let rect = Rect::below((x, top), BOX, box_height);
            self.canvas.rect(rect, 0.0, "box", node.span());
            self.canvas.centred(&text, (x, rect.y));
        }
        if is_transfer {
            symbols::transfer(&mut self.canvas, self.pages.numbers[id], (x, symbol_top), node.span());
        } else {
            symbols::draw(&mut self.canvas, symbol, (x, symbol_top), node.span());
        }
        if is_leaf { bottom } else { self.inputs(id, (x, end)) }
    }

    /// Draws the inputs of a gate below a bar. Too many for one row go in several, joined by a line at the left.
    fn inputs(&mut self, gate: usize, (x, mut bar): Point) -> f64 {
        let all = self.pages.inputs[gate].clone();
        let inputs = &all[..all.len().min(MAX_INPUTS)];
        let columns: usize = inputs.iter().map(|edge| self.pages.columns_as_input(edge.to)).sum();
        let left = x - columns.min(COLUMNS) as f64 * COLUMN / 2.0;
        let mut bottom = bar;
        for (number, row) in inputs.chunks(COLUMNS).enumerate() {
            if number > 0 {
                let above = std::mem::replace(&mut bar, bottom + STEM);
                self.canvas.path(Path::from((left - STEM, above)).line((left - STEM, bar)), "", Span::NONE);
            }
            bottom = self.row(row, (left, bar), if inputs.len() > COLUMNS { left - STEM } else { x });
        }
        if all.len() > inputs.len() {
            let more = Line::fault(format!("and {} more inputs, not drawn", all.len() - inputs.len()));
            bottom += 2.0 * ROW;
            self.canvas.centred(&Block::of(&more, 2.0 * BOX), (x, bottom - ROW / 2.0));
        }
        bottom
    }

    /// Draws inputs side by side, below a bar that reaches to `feed`.
    fn row(&mut self, inputs: &[&Edge], (mut left, bar): Point, feed: f64) -> f64 {
        let box_height = inputs.iter().map(|edge| self.box_height(edge.to, false)).fold(0.0, f64::max);
        let top = bar + if inputs.iter().any(|edge| !edge.label.is_empty()) { ROW + 5.0 } else { STEM };
        let (mut bottom, mut from, mut to) = (top, feed, feed);
        for edge in inputs {
            let width = self.pages.columns_as_input(edge.to) as f64 * COLUMN;
            let x = left + width / 2.0;
            self.canvas.path(Path::from((x, bar)).line((x, top)), "", Span::NONE);
            self.canvas.flush_left(&Block::new(&edge.label, BOX / 2.0), (x + 4.0, bar + 2.0));
            bottom = bottom.max(self.node(edge.to, (x, top), box_height, false));
            left += width;
            from = from.min(x);
            to = to.max(x);
        }
        self.canvas.path(Path::from((from, bar)).line((to, bar)), "", Span::NONE);
        bottom
    }
}
