//! Machines and systems in layers from top to bottom, placed by `dagre`.
//!
//! A state with states inside is a frame around them. Its first node is its heading, which its edges are laid out to.
//! The frame of a part has no heading.

use std::collections::BTreeMap;

use dagre::graph::GraphOptions;
use dagre::layout::types::LabelPos;
use dagre::{EdgeLabel, LayoutOptions, NodeLabel};
use faultweave_model::ir::Span;

use super::block::Block;
use super::canvas::{Canvas, Path, Point, Rect};
use super::listing::listing;
use super::routes;
use crate::Picture;
use crate::graph::{Graph, Node, Shape, Stroke};

/// A graph with more nodes and edges than this is listed: its arrows could not be followed, and would take seconds to place.
const MAX_ELEMENTS: usize = 160;

/// The same for the depth of nesting, with which the number of layers multiplies.
const MAX_NESTING: usize = 6;

/// The same for the width that the layout turns out to have.
const MAX_WIDTH: f64 = 4000.0;

/// The room for a row of text in a node, and on an edge.
pub const NODE_ROOM: f64 = 280.0;
const EDGE_ROOM: f64 = 220.0;

/// The least room for each edge at a side of a node.
const PORT: f64 = 12.0;

/// The most room that is added between two layers.
const MAX_SPREAD: f64 = 70.0;

/// Where everything goes.
pub struct Layout {
    pub nodes: Vec<Rect>,
    /// The frame of each node that has others inside.
    pub frames: Vec<Option<Rect>>,
    pub labels: Vec<Rect>,
    /// The place of each edge in each layer between its ends.
    pub waypoints: Vec<Vec<Point>>,
}

impl Layout {
    fn is_legible(&self) -> bool {
        self.nodes.iter().chain(&self.labels).all(|rect| rect.right() <= MAX_WIDTH)
    }

    /// Moves the layers apart where edges go far sideways between them, since flat curves cannot be told apart.
    fn spread(&mut self, graph: &Graph) {
        // For the middle of each gap between layers, the room to add there.
        let mut gaps = BTreeMap::<i64, f64>::new();
        for (edge, between) in
            graph.edges.iter().zip(&self.waypoints).filter(|(edge, _)| edge.from != edge.to)
        {
            let [from, to] = [edge.from, edge.to].map(|node| (self.nodes[node].x, self.nodes[node].y));
            let points = Vec::from_iter([from].iter().chain(between).chain([&to]).copied());
            for pair in points.windows(2) {
                let room = gaps.entry(pair[0].1.midpoint(pair[1].1) as i64).or_default();
                *room = room.max(((pair[0].0 - pair[1].0).abs() / 10.0 - 8.0).min(MAX_SPREAD));
            }
        }
        let moved = |y: f64| y + gaps.range(..y as i64).map(|(_, room)| room).sum::<f64>();
        self.nodes.iter_mut().chain(&mut self.labels).for_each(|rect| rect.y = moved(rect.y));
        self.waypoints.iter_mut().flatten().for_each(|point| point.1 = moved(point.1));
        for frame in self.frames.iter_mut().flatten() {
            let (top, bottom) = (moved(frame.top()), moved(frame.bottom()));
            *frame = Rect::below((frame.x, top), frame.width, bottom - top);
        }
    }
}

/// Draws a machine or a system.
pub fn layered(graph: &Graph) -> Picture {
    let depth = |node: &Node| std::iter::successors(node.parent, |&it| graph.nodes[it].parent).count();
    if graph.nodes.len() + graph.edges.len() > MAX_ELEMENTS
        || graph.nodes.iter().any(|it| depth(it) > MAX_NESTING)
    {
        return listing(graph);
    }
    let texts = Vec::from_iter(graph.nodes.iter().map(|node| Block::new(&node.label, NODE_ROOM)));
    let labels = Vec::from_iter(graph.edges.iter().map(|edge| Block::new(&edge.label, EDGE_ROOM)));
    let Some(mut layout) = place(graph, &texts, &labels).filter(Layout::is_legible) else {
        return listing(graph);
    };
    layout.spread(graph);

    let mut canvas = Canvas::default();
    for (node, frame) in graph.nodes.iter().zip(&layout.frames) {
        frame.iter().for_each(|&frame| outline(&mut canvas, &node.shape, frame, "", node.span()));
    }
    for (edge, route) in graph.edges.iter().zip(routes::all(graph, &layout)) {
        let classes = match edge.stroke {
            Stroke::Plain => "",
            Stroke::Fault => "fault dashed",
            Stroke::Read => "dotted",
        };
        canvas.path(route.path, classes, Span::NONE);
        canvas.arrowhead(route.tip, route.direction, edge.stroke == Stroke::Fault);
    }
    for (id, node) in graph.nodes.iter().enumerate().filter(|(_, node)| node.shape != Shape::Frame) {
        if node.is_array {
            stack(&mut canvas, layout.nodes[id]);
        }
        match layout.frames[id] {
            Some(_) => canvas.rect(layout.nodes[id], 2.0, "gate rule", node.span()),
            None => outline(&mut canvas, &node.shape, layout.nodes[id], "box", node.span()),
        }
        canvas.centred(&texts[id], (layout.nodes[id].x, layout.nodes[id].y));
    }
    labels.iter().zip(&layout.labels).for_each(|(label, at)| canvas.label(label, (at.x, at.y)));
    canvas.finish(&graph.caption[0].text, &graph.caption)
}

/// Draws the border of a node, filled as the class `fill` says.
pub fn outline(canvas: &mut Canvas, shape: &Shape, rect: Rect, fill: &str, span: Span) {
    match shape {
        Shape::Start => canvas.circle((rect.x, rect.y), rect.height / 2.0, "solid", span),
        Shape::State => canvas.rect(rect, 10.0, fill, span),
        Shape::Final => {
            canvas.rect(rect, 10.0, fill, span);
            canvas.rect(rect.grown(-3.0), 7.0, "", span);
        }
        Shape::Other => canvas.rect(rect, 0.0, "dashed", span),
        Shape::Part => canvas.rect(rect, 0.0, "gate", span),
        Shape::Frame => canvas.rect(rect, 0.0, "rule", span),
        Shape::Machine | Shape::Event(_) => canvas.rect(rect, 0.0, fill, span),
    }
}

/// Draws the edge of a second box behind `rect`.
fn stack(canvas: &mut Canvas, rect: Rect) {
    let [left, top, right, bottom] =
        [rect.left(), rect.top(), rect.right(), rect.bottom()].map(|it| it + 4.0);
    let path = Path::from((rect.right(), top)).line((right, top)).line((right, bottom)).line((left, bottom));
    canvas.path(path.line((left, rect.bottom())), "", Span::NONE);
}

/// `None` if `dagre` leaves something without a place.
fn place(graph: &Graph, texts: &[Block], labels: &[Block]) -> Option<Layout> {
    let children = graph.children();
    let compound = graph.nodes.iter().any(|node| node.parent.is_some());
    let mut layers =
        dagre::graph::Graph::with_options(GraphOptions { directed: true, multigraph: true, compound });
    let (node_key, frame_key) = (|id: usize| format!("n{id}"), |id: usize| format!("f{id}"));
    for (id, (node, text)) in graph.nodes.iter().zip(texts).enumerate() {
        let ports = graph.edges.iter().filter(|edge| edge.from == id || edge.to == id).count();
        let (width, height) = match node.shape {
            Shape::Start => (12.0, 12.0),
            _ => ((text.width + 24.0).max(64.0).max(PORT * ports as f64), text.height + 18.0),
        };
        let has_box = node.shape != Shape::Frame;
        if has_box {
            layers.set_node(node_key(id), Some(NodeLabel { width, height, ..NodeLabel::default() }));
        }
        if !children[id].is_empty() {
            layers.set_node(frame_key(id), Some(NodeLabel::default()));
            if has_box {
                layers.set_parent(&node_key(id), Some(&frame_key(id)));
            }
        }
    }
    for (id, node) in graph.nodes.iter().enumerate() {
        if let Some(parent) = node.parent {
            let key = if children[id].is_empty() { node_key(id) } else { frame_key(id) };
            layers.set_parent(&key, Some(&frame_key(parent)));
            if node.shape == Shape::Start {
                // This edge is not drawn. It keeps the heading above the states.
                let tie = EdgeLabel { weight: 4, labelpos: LabelPos::Center, ..EdgeLabel::default() };
                layers.set_edge(node_key(parent), node_key(id), Some(tie), Some("heading"));
            }
        }
    }
    for (id, (edge, text)) in graph.edges.iter().zip(labels).enumerate() {
        let weight = if graph.nodes[edge.from].shape == Shape::Start { 8 } else { 1 };
        let (width, height) = (text.width + 6.0, text.height + 2.0);
        let label = EdgeLabel { width, height, weight, labelpos: LabelPos::Center, ..EdgeLabel::default() };
        layers.set_edge(node_key(edge.from), node_key(edge.to), Some(label), Some(&id.to_string()));
    }
    let ranksep = if compound { 40.0 } else { 56.0 };
    dagre::layout(
        &mut layers,
        Some(LayoutOptions {
            nodesep: 36.0,
            edgesep: 18.0,
            ranksep,
            tie_keep_first: true,
            ..LayoutOptions::default()
        }),
    );

    let rect = |key: String| {
        layers.node(&key).and_then(|it| Some(Rect { x: it.x?, y: it.y?, width: it.width, height: it.height }))
    };
    let mut layout =
        Layout { nodes: Vec::new(), frames: Vec::new(), labels: Vec::new(), waypoints: Vec::new() };
    for (id, inside) in children[..graph.nodes.len()].iter().enumerate() {
        let has_box = graph.nodes[id].shape != Shape::Frame;
        layout.nodes.push(if has_box { rect(node_key(id))? } else { Rect::default() });
        layout.frames.push(if inside.is_empty() { None } else { Some(rect(frame_key(id))?) });
    }
    for (id, edge) in graph.edges.iter().enumerate() {
        let placed = layers.edge(&node_key(edge.from), &node_key(edge.to), Some(&id.to_string()))?;
        layout.labels.push(Rect { x: placed.x?, y: placed.y?, width: placed.width, height: placed.height });
        let between = placed.points.get(1..placed.points.len().checked_sub(1)?)?;
        layout.waypoints.push(between.iter().map(|point| (point.x, point.y)).collect());
    }
    Some(layout)
}
