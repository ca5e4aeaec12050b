//! Graphs and charts in Mermaid's language.
//!
//! A machine is a flowchart too, since a state diagram there cannot join states that lie in different states.

use crate::chart::{Chart, Row};
use crate::graph::{Graph, Shape, Stroke, Symbol};
use crate::text::Line;

/// Lines as text. Mermaid reads HTML, Markdown, formulas and icons in a label, so all but a few marks are entity codes.
fn escaped(lines: &[Line]) -> String {
    let escape = |line: &Line| {
        let (mut out, chars) = (String::new(), Vec::from_iter(line.text.chars()));
        for (at, &c) in chars.iter().enumerate() {
            let is_word = |at: usize| chars.get(at).is_some_and(|c| c.is_alphanumeric());
            let is_safe = match c {
                '_' | '.' => is_word(at.wrapping_sub(1)) && is_word(at + 1),
                _ => c.is_alphanumeric() || " ,()/?'→".contains(c),
            };
            if is_safe { out.push(c) } else { out += &format!("#{};", u32::from(c)) }
        }
        // A line with `direction` and one such as `TB` is taken for that statement.
        out.replace("direction ", "direction#32;")
    };
    Vec::from_iter(lines.iter().map(escape)).join("<br>")
}

/// A graph, as a flowchart. A state with states inside is a subgraph, whose first node stands for the state itself.
pub fn graph(graph: &Graph) -> String {
    let is_tree = graph.nodes.iter().any(|node| matches!(node.shape, Shape::Event(_)));
    let mut out = format!("flowchart TB\n  caption[\"{}\"]:::caption\n", escaped(&graph.caption));
    nodes(graph, &graph.children(), graph.nodes.len(), "  ", &mut out);
    if !graph.nodes.is_empty() {
        out += "  caption ~~~ n0\n";
    }
    for edge in &graph.edges {
        let arrow = match edge.stroke {
            Stroke::Plain if is_tree => "---",
            Stroke::Plain => "-->",
            Stroke::Fault | Stroke::Read => "-.->",
        };
        let label =
            if edge.label.is_empty() { String::new() } else { format!("|\"{}\"|", escaped(&edge.label)) };
        out += &format!("  n{} {arrow}{label} n{}\n", edge.from, edge.to);
    }
    // The link from the caption is number 0.
    for (number, _) in (1..).zip(&graph.edges).filter(|(_, edge)| edge.stroke == Stroke::Fault) {
        out += &format!("  linkStyle {number} stroke:firebrick\n");
    }
    out + "  classDef caption fill:none,stroke:none\n  classDef other stroke-dasharray:4 3\n  classDef final stroke-width:4px\n"
}

fn nodes(graph: &Graph, children: &[Vec<usize>], parent: usize, indent: &str, out: &mut String) {
    for &id in &children[parent] {
        let label = escaped(&graph.nodes[id].spelled_out(!children[id].is_empty()));
        let node = match graph.nodes[id].shape {
            Shape::Start => format!("n{id}((\" \"))"),
            Shape::State => format!("n{id}(\"{label}\")"),
            Shape::Final => format!("n{id}(\"{label}<br>(final)\"):::final"),
            Shape::Other => format!("n{id}[\"{label}\"]:::other"),
            Shape::Event(Symbol::Basic) => format!("n{id}([\"{label}\"])"),
            Shape::Machine | Shape::Part if graph.nodes[id].is_array => format!("n{id}[[\"{label}\"]]"),
            Shape::Machine | Shape::Part | Shape::Frame | Shape::Event(_) => format!("n{id}[\"{label}\"]"),
        };
        if children[id].is_empty() {
            *out += &format!("{indent}{node}\n");
        } else {
            let name = escaped(&graph.nodes[id].label[..1]);
            *out += &format!("{indent}subgraph s{id} [\"{name}\"]\n");
            if graph.nodes[id].shape != Shape::Frame {
                *out += &format!("{indent}  {node}\n");
            }
            nodes(graph, children, id, &format!("{indent}  "), out);
            *out += &format!("{indent}end\n");
        }
    }
}

/// A chart, as a sequence diagram.
pub fn chart(chart: &Chart) -> String {
    let one = |line| escaped(std::slice::from_ref(line));
    let mut out = String::from("sequenceDiagram\n");
    for (id, name) in chart.lanes.iter().enumerate() {
        out += &format!("  participant p{id} as {}\n", one(name));
    }
    let all = if chart.lanes.len() > 1 { format!("p0,p{}", chart.lanes.len() - 1) } else { "p0".into() };
    for row in &chart.rows {
        out += &match row {
            Row::Divider(line) | Row::Remark(line) => format!("  Note over {all}: {}\n", one(line)),
            Row::Arrow(from, to, line) => format!("  p{from}->>p{to}: {}\n", one(line)),
            Row::Note(lane, lines) => format!("  Note over p{lane}: {}\n", escaped(lines)),
        };
    }
    out
}
