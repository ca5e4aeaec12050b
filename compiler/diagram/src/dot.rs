//! Graphs and charts in Graphviz's language.

use crate::chart::{Chart, Row};
use crate::graph::{Graph, Shape, Stroke, Symbol};
use crate::svg::wrapped;
use crate::text::{Line, Tone};

const FONTS: &str = "  graph [fontname=Helvetica]\n  node [fontname=Helvetica, fontsize=11]\n  edge [fontname=Helvetica, fontsize=10]\n";
const RED: &str = "color=firebrick, fontcolor=firebrick";

/// A quoted label. Graphviz gives a meaning to `\` and to entities even there.
fn quoted(lines: &[Line]) -> String {
    let escape = |line: &Line| line.text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
    format!("\"{}\"", Vec::from_iter(wrapped(lines, 320.0).iter().map(escape)).join("\\n"))
}

/// A graph. A state with states inside is a cluster, whose first node stands for the state itself.
pub fn graph(graph: &Graph) -> String {
    let mut out = format!("digraph {{\n{FONTS}  label={}\n  labelloc=t\n", quoted(&graph.caption));
    let is_tree = graph.nodes.iter().any(|node| matches!(node.shape, Shape::Event(_)));
    if is_tree {
        out += "  ordering=out\n  edge [dir=back]\n";
    }
    nodes(graph, &graph.children(), graph.nodes.len(), "  ", &mut out);
    for edge in &graph.edges {
        let stroke = match edge.stroke {
            Stroke::Plain => String::new(),
            Stroke::Fault => format!(", style=dashed, {RED}"),
            Stroke::Read => ", style=dotted".into(),
        };
        out += &format!("  n{} -> n{} [label={}{stroke}]\n", edge.from, edge.to, quoted(&edge.label));
    }
    out + "}\n"
}

fn nodes(graph: &Graph, children: &[Vec<usize>], parent: usize, indent: &str, out: &mut String) {
    for &id in &children[parent] {
        let shape = match graph.nodes[id].shape {
            Shape::Start => "shape=point, width=0.12",
            Shape::State => "shape=box, style=rounded",
            Shape::Final => "shape=box, style=rounded, peripheries=2",
            Shape::Other => "shape=box, style=dashed",
            Shape::Event(Symbol::Basic) => "shape=ellipse",
            Shape::Machine | Shape::Part if graph.nodes[id].is_array => "shape=box3d",
            Shape::Machine | Shape::Part | Shape::Frame | Shape::Event(_) => "shape=box",
        };
        let node = format!(
            "n{id} [label={}, {shape}]\n",
            quoted(&graph.nodes[id].spelled_out(!children[id].is_empty()))
        );
        if children[id].is_empty() {
            *out += &format!("{indent}{node}");
        } else {
            let name = quoted(&graph.nodes[id].label[..1]);
            *out += &format!("{indent}subgraph cluster_{id} {{\n{indent}  label={name}\n");
            if graph.nodes[id].shape != Shape::Frame {
                *out += &format!("{indent}  style=rounded\n{indent}  {node}");
            }
            nodes(graph, children, id, &format!("{indent}  "), out);
            *out += &format!("{indent}}}\n");
        }
    }
}

/// A chart, as a grid with a rank for each row. A column at the left holds the steps and the remarks.
pub fn chart(chart: &Chart) -> String {
    let mut out = format!(
        "digraph {{\n{FONTS}  ranksep=0.12\n  splines=line\n  node [shape=point, width=0, height=0.1, style=invis]\n"
    );
    let text = |lines: &[Line], shape: &str| {
        let colour = if lines.iter().any(|line| line.tone == Tone::Fault) {
            format!(", {RED}")
        } else {
            String::new()
        };
        format!(", label={}, {shape}{colour}", quoted(lines))
    };
    for at in 0..=chart.rows.len() {
        let mut cells = vec![String::new(); chart.lanes.len() + 1];
        let row = at.checked_sub(1).map(|at| &chart.rows[at]);
        match row {
            None => {
                for (cell, name) in cells[1..].iter_mut().zip(&chart.lanes) {
                    *cell = text(std::slice::from_ref(name), "shape=box, style=solid");
                }
            }
            Some(Row::Divider(line)) => {
                cells[0] = text(std::slice::from_ref(line), "shape=underline, style=solid")
            }
            Some(Row::Remark(line)) => {
                cells[0] = text(std::slice::from_ref(line), "shape=plaintext, style=solid")
            }
            Some(Row::Note(lane, lines)) => cells[lane + 1] = text(lines, "shape=box, style=rounded"),
            Some(Row::Arrow(..)) => {}
        }
        let ids = Vec::from_iter((0..cells.len()).map(|column| format!("r{at}c{column}")));
        for (column, (id, cell)) in ids.iter().zip(cells).enumerate() {
            out += &format!("  {id} [group=c{column}{cell}]\n");
            if at > 0 {
                let style = if column == 0 { "invis" } else { "dashed" };
                out += &format!(
                    "  r{}c{column} -> {id} [style={style}, color=gray, dir=none, weight=1000]\n",
                    at - 1
                );
            }
        }
        out += &format!("  {{ rank=same; {} [style=invis] }}\n", ids.join(" -> "));
        if let Some(Row::Arrow(from, to, label)) = row {
            let label = quoted(std::slice::from_ref(label));
            let direction = if from < to { "forward" } else { "back" };
            out += &format!(
                "  {} -> {} [label={label}, dir={direction}]\n",
                ids[from.min(to) + 1],
                ids[from.max(to) + 1]
            );
        }
    }
    out + "}\n"
}
