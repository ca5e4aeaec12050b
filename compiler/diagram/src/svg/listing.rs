//! A graph that is too large for arrows: each node is a card that says where its edges lead.

use super::block::Block;
use super::canvas::{Canvas, Rect};
use super::layered::{NODE_ROOM, outline};
use crate::Picture;
use crate::graph::{Graph, Shape, Stroke};
use crate::text::Line;

const COLUMNS: usize = 4;
const PADDING: f64 = 10.0;

/// The cards beyond this many are counted and not drawn.
const MAX_CARDS: usize = 2000;

pub fn listing(graph: &Graph) -> Picture {
    let mut cards = Vec::from_iter(graph.nodes.iter().map(|node| node.label.clone()));
    for (card, node) in cards.iter_mut().zip(&graph.nodes) {
        card.extend(node.parent.map(|parent| Line::faint(format!("inside {}", graph.nodes[parent].name()))));
    }
    for edge in &graph.edges {
        let to = &graph.nodes[edge.to];
        if graph.nodes[edge.from].shape == Shape::Start {
            cards[edge.to].push(Line::faint("initial"));
        } else {
            let lead = if edge.stroke == Stroke::Read { "read by" } else { "→" };
            cards[edge.from].push(Line::plain(format!("{lead} {}:", to.name())).at(to.span()));
            cards[edge.from].extend(edge.label.iter().cloned());
        }
    }

    let cards = Vec::from_iter(
        graph.nodes.iter().zip(cards).filter(|(node, _)| !matches!(node.shape, Shape::Start | Shape::Frame)),
    );
    let (mut canvas, mut top) = (Canvas::default(), 0.0);
    for row in cards[..cards.len().min(MAX_CARDS)].chunks(COLUMNS) {
        let texts = Vec::from_iter(row.iter().map(|(_, lines)| Block::new(lines, NODE_ROOM)));
        let height = texts.iter().map(|text| text.height).fold(0.0, f64::max) + 2.0 * PADDING;
        for (column, ((node, _), text)) in row.iter().zip(&texts).enumerate() {
            let card = Rect::below(
                (column as f64 * (NODE_ROOM + 3.0 * PADDING), top),
                NODE_ROOM + 2.0 * PADDING,
                height,
            );
            outline(&mut canvas, &node.shape, card, "box", node.span());
            canvas.flush_left(text, (card.left() + PADDING, top + PADDING));
        }
        top += height + PADDING;
    }
    let mut caption = graph.caption.clone();
    caption.push(Line::faint(
        "This is too large for arrows, so each box lists where its arrows lead. DOT has the arrows.",
    ));
    if cards.len() > MAX_CARDS {
        caption.push(Line::fault(format!("Only the first {MAX_CARDS} of {} boxes are drawn.", cards.len())));
    }
    canvas.finish(&graph.caption[0].text, &caption)
}
