//! What a diagram of a model says, before it has a layout or a format.

use faultweave_model::ir::Span;
use indexmap::IndexMap;

use crate::text::Line;

/// Nodes, which may nest, and the edges between them.
#[derive(Debug, Default)]
pub struct Graph {
    /// The title, and what holds for the whole diagram.
    pub caption: Vec<Line>,
    pub nodes: Vec<Node>,
    /// In a tree, these lead from each gate to its inputs, in order.
    pub edges: Vec<Edge>,
}

#[derive(Debug)]
pub struct Node {
    pub shape: Shape,
    pub label: Vec<Line>,
    /// The node that it lies in.
    pub parent: Option<usize>,
    /// Whether it stands for all the elements of an array.
    pub is_array: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shape {
    /// The dot that points at an initial state.
    Start,
    State,
    Final,
    Machine,
    Part,
    /// The border of the part whose inside is shown. No edge ends at it.
    Frame,
    /// Something that is neither a state nor a machine, such as the environment.
    Other,
    /// A node of a fault tree.
    Event(Symbol),
}

/// The symbol under an event of a fault tree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Symbol {
    Basic,
    /// The event is its one input under another name.
    Same,
    And,
    Or,
    Not,
    Xor,
    /// So many of so many.
    Vote(u32, usize),
    Inhibit,
    PriorityAnd,
    /// A gate with a memory, for which there is no standard symbol: its keyword and its duration.
    Timed(String),
}

#[derive(Debug)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub stroke: Stroke,
    pub label: Vec<Line>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stroke {
    Plain,
    /// It is there only while a fault is active.
    Fault,
    /// A value is read, and nothing is sent.
    Read,
}

impl Graph {
    pub fn add(&mut self, shape: Shape, label: Vec<Line>, parent: Option<usize>) -> usize {
        self.nodes.push(Node { shape, label, parent, is_array: false });
        self.nodes.len() - 1
    }

    pub fn connect(&mut self, from: usize, to: usize, stroke: Stroke, label: Vec<Line>) {
        self.edges.push(Edge { from, to, stroke, label });
    }

    /// Makes one edge, with all their lines, of those that have the same ends and stroke.
    /// A node has room for one loop, so its loops are joined whatever their strokes.
    pub fn bundle(&mut self) {
        let mut bundles = IndexMap::new();
        for Edge { from, to, stroke, label } in self.edges.drain(..) {
            let key = (from, to, (from != to).then_some(stroke));
            let bundle = bundles.entry(key).or_insert(Edge { from, to, stroke, label: Vec::new() });
            bundle.label.extend(label);
            if bundle.stroke != stroke {
                bundle.stroke = Stroke::Plain;
            }
        }
        self.edges = bundles.into_values().collect();
    }

    /// The nodes directly inside each node, and last those that are inside none.
    pub fn children(&self) -> Vec<Vec<usize>> {
        let mut children = vec![Vec::new(); self.nodes.len() + 1];
        for (id, node) in self.nodes.iter().enumerate() {
            children[node.parent.unwrap_or(self.nodes.len())].push(id);
        }
        children
    }

    /// Whether `inner` lies inside `outer`, at any depth.
    pub fn is_inside(&self, inner: usize, outer: usize) -> bool {
        std::iter::successors(self.nodes[inner].parent, |&node| self.nodes[node].parent)
            .any(|node| node == outer)
    }
}

impl Node {
    /// The first line of its label.
    pub fn name(&self) -> &str {
        self.label.first().map_or("", |line| &line.text)
    }

    pub fn span(&self) -> Span {
        self.label.first().map_or(Span::NONE, |line| line.span)
    }

    /// Its label for a format that has no gate symbols or headings, and so says those in words.
    pub fn spelled_out(&self, is_heading: bool) -> Vec<Line> {
        let word = if let Shape::Event(symbol) = &self.shape { symbol.word() } else { None };
        let mut lines = Vec::from_iter(self.label.iter().cloned().chain(word.map(Line::name)));
        if let Some(name) = lines.first_mut().filter(|_| is_heading) {
            name.text += ", as a whole";
        }
        lines
    }
}

impl Symbol {
    /// What a gate is called.
    pub fn word(&self) -> Option<String> {
        Some(match self {
            Symbol::Basic | Symbol::Same => return None,
            Symbol::And => "AND".into(),
            Symbol::Or => "OR".into(),
            Symbol::Not => "NOT".into(),
            Symbol::Xor => "XOR".into(),
            Symbol::Vote(least, of) => format!("AT LEAST {least} OF {of}"),
            Symbol::Inhibit => "INHIBIT".into(),
            Symbol::PriorityAnd => "PRIORITY AND".into(),
            Symbol::Timed(words) => words.clone(),
        })
    }
}
