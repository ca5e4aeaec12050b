//! The ways of the edges through a layered layout.
//!
//! An edge runs straight through each layer, at the place that is kept free for it there, and bends only between
//! layers. So it can pass through no node and no other edge's label, however much their heights differ.

use std::collections::BTreeMap;

use super::canvas::{Path, Point, Rect};
use super::layered::Layout;
use crate::graph::{Edge, Graph, Shape};

/// The straight stretch at each end of an edge, which has room for an arrowhead.
const STUB: f64 = 7.0;

pub struct Route {
    pub path: Path,
    pub tip: Point,
    /// Its direction at the tip.
    pub direction: Point,
}

/// A straight, vertical part of an edge.
#[derive(Clone, Copy)]
struct Segment {
    x: f64,
    enter: f64,
    leave: f64,
}

/// The route of each edge.
pub fn all(graph: &Graph, layout: &Layout) -> Vec<Route> {
    let mut heights = BTreeMap::<i64, f64>::new();
    for rect in layout
        .nodes
        .iter()
        .map(|node| Rect { height: node.height + 2.0 * STUB, ..*node })
        .chain(layout.labels.iter().copied())
    {
        let height = heights.entry(rect.y.round() as i64).or_default();
        *height = height.max(rect.height);
    }
    let half = |y: f64| heights.get(&(y.round() as i64)).map_or(0.0, |height| height / 2.0);
    let ports = ports(graph, layout);
    let route = |(id, edge): (usize, &Edge)| {
        let (from, to) = (layout.nodes[edge.from], layout.nodes[edge.to]);
        if edge.from == edge.to {
            return round_trip(from, layout.labels[id]);
        }
        let down = (to.y - from.y).signum();
        let first = Segment {
            x: ports[id][0],
            enter: from.y + down * from.height / 2.0,
            leave: from.y + down * half(from.y),
        };
        let last = Segment {
            x: ports[id][1],
            enter: to.y - down * half(to.y),
            leave: to.y - down * to.height / 2.0,
        };
        let between = layout.waypoints[id].iter().map(|&(x, y)| Segment {
            x,
            enter: y - down * half(y),
            leave: y + down * half(y),
        });
        let mut segments = Vec::from_iter([first].into_iter().chain(between).chain([last]));
        let frame = |own: usize, other| layout.frames[own].filter(|_| !graph.is_inside(other, own));
        if let Some(frame) = frame(edge.to, edge.from) {
            stop_at(frame, layout.labels[id], &mut segments);
        }
        if let Some(frame) = frame(edge.from, edge.to) {
            reverse(&mut segments);
            stop_at(frame, layout.labels[id], &mut segments);
            reverse(&mut segments);
        }
        join(&segments, down)
    };
    graph.edges.iter().enumerate().map(route).collect()
}

/// Where each edge leaves and arrives. Those at one side of a node are spread over it, in the order in which they come.
fn ports(graph: &Graph, layout: &Layout) -> Vec<[f64; 2]> {
    let mut sides = BTreeMap::<(usize, bool), Vec<(f64, usize, usize)>>::new();
    for (id, edge) in graph.edges.iter().enumerate().filter(|(_, edge)| edge.from != edge.to) {
        let points = &layout.waypoints[id];
        for (end, (node, other, nearest)) in
            [(edge.from, edge.to, points.first()), (edge.to, edge.from, points.last())]
                .into_iter()
                .enumerate()
        {
            let is_below = layout.nodes[other].y > layout.nodes[node].y;
            sides.entry((node, is_below)).or_default().push((
                nearest.map_or(layout.nodes[other].x, |it| it.0),
                id,
                end,
            ));
        }
    }
    let mut ports = vec![[0.0; 2]; graph.edges.len()];
    for ((node, _), mut ends) in sides {
        ends.sort_by(|a, b| a.0.total_cmp(&b.0));
        let rect = layout.nodes[node];
        let room = if graph.nodes[node].shape == Shape::Start { 0.0 } else { rect.width - 16.0 };
        let share = room / ends.len() as f64;
        for (at, (wanted, id, end)) in ends.into_iter().enumerate() {
            let middle = rect.x - room / 2.0 + (at as f64 + 0.5) * share;
            let play = (share / 2.0 - 6.0).max(0.0);
            ports[id][end] = wanted.clamp(middle - play, middle + play);
        }
    }
    ports
}

fn reverse(segments: &mut [Segment]) {
    segments.reverse();
    segments.iter_mut().for_each(|segment| std::mem::swap(&mut segment.enter, &mut segment.leave));
}

/// Ends an edge at the frame of its state, if it comes in through the top or the bottom with its label behind it.
/// Any other goes on to the state's heading.
fn stop_at(frame: Rect, label: Rect, segments: &mut Vec<Segment>) {
    let border = if segments[0].enter < frame.y { frame.top() } else { frame.bottom() };
    let is_label_passed = (label.y - border) * (segments[0].enter - border) > 0.0;
    let crosses = |segment: &Segment| {
        (segment.leave - border).abs() < 1.0 && (segment.x - frame.x).abs() < frame.width / 2.0 - 10.0
    };
    if let Some(at) = segments.iter().position(crosses).filter(|&at| at > 0 && is_label_passed) {
        segments.truncate(at + 1);
        segments[at].enter = border + STUB * (segments[0].enter - border).signum();
    }
}

fn join(segments: &[Segment], down: f64) -> Route {
    let mut at = (segments[0].x, segments[0].enter);
    let mut path = Path::from(at);
    for segment in segments {
        if segment.x != at.0 {
            let middle = at.1.midpoint(segment.enter);
            path = path.curve((at.0, middle), (segment.x, middle), (segment.x, segment.enter));
        }
        at = (segment.x, segment.leave);
        path = path.line(at);
    }
    Route { path, tip: at, direction: (0.0, down) }
}

/// A loop at the side of `node` at which its label is.
fn round_trip(node: Rect, label: Rect) -> Route {
    let side = (label.x - node.x).signum();
    let (near, far) = (node.x + side * node.width / 2.0, label.x - side * (label.width / 2.0 - 4.0));
    let tip = (near, node.y + 7.0);
    let path = Path::from((near, node.y - 7.0)).curve(
        (far, node.y - 16.0),
        (far, node.y + 12.0),
        (near + side * STUB, tip.1),
    );
    Route { path: path.line(tip), tip, direction: (-side, 0.0) }
}
