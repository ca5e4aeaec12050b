//! Cuts a fault tree into parts that each fit the width of a page, as the handbooks do.
//!
//! A gate begins a part of its own if it is used twice, or if the part above would be too wide or too deep with it.
//! Where it is used, a transfer symbol stands for it. Nothing here recurses, so a tree may have any depth.

use crate::graph::{Edge, Graph};

/// How many events a part has side by side, and how many gates below each other.
pub const COLUMNS: usize = 8;
const LEVELS: usize = 7;

/// The parts beyond this many events are counted and not drawn.
const MAX_DRAWN: usize = 3000;

pub struct Pages<'g> {
    /// The edges to each node's inputs.
    pub inputs: Vec<Vec<&'g Edge>>,
    /// How many gates each node is an input of.
    pub uses: Vec<usize>,
    /// The columns that each node needs, with all that is drawn below it.
    columns: Vec<usize>,
    is_cut: Vec<bool>,
    /// The node at the top of each part that is drawn.
    pub roots: Vec<usize>,
    /// The number of the part that a node begins, from 1.
    pub numbers: Vec<Option<usize>>,
    /// For a node that begins a part, the number of the first part that has its transfer symbol.
    pub origins: Vec<Option<usize>>,
    /// How many nodes are in no part that is drawn.
    pub left_out: usize,
}

impl<'g> Pages<'g> {
    pub fn new(graph: &'g Graph) -> Self {
        let count = graph.nodes.len();
        let (mut inputs, mut uses) = (vec![Vec::new(); count], vec![0; count]);
        for edge in &graph.edges {
            inputs[edge.from].push(edge);
            uses[edge.to] += 1;
        }
        let (columns, is_cut, numbers) = (vec![1; count], vec![false; count], vec![None; count]);
        let mut pages = Pages {
            inputs,
            uses,
            columns,
            is_cut,
            roots: Vec::new(),
            origins: vec![None; count],
            numbers,
            left_out: 0,
        };
        pages.cut();
        pages.number();
        pages
    }

    /// Whether a transfer symbol stands for `node` where it is an input.
    pub fn is_transfer(&self, node: usize) -> bool {
        self.is_cut[node]
    }

    /// The columns that `node` takes where it is an input.
    pub fn columns_as_input(&self, node: usize) -> usize {
        if self.is_cut[node] { 1 } else { self.columns[node] }
    }

    /// The nodes, each before its inputs.
    fn top_down(&self) -> Vec<usize> {
        let mut waiting = self.uses.clone();
        let mut order = Vec::from_iter((0..waiting.len()).filter(|&node| waiting[node] == 0));
        let mut next = 0;
        while let Some(&node) = order.get(next) {
            next += 1;
            for edge in &self.inputs[node] {
                waiting[edge.to] -= 1;
                order.extend((waiting[edge.to] == 0).then_some(edge.to));
            }
        }
        order
    }

    fn cut(&mut self) {
        let mut levels = vec![0; self.uses.len()];
        for node in self.top_down().into_iter().rev() {
            let mut below = Vec::from_iter(self.inputs[node].iter().map(|edge| edge.to));
            if below.is_empty() {
                continue;
            }
            below.iter().for_each(|&input| self.is_cut[input] |= levels[input] == LEVELS);
            below.sort_by_key(|&input| std::cmp::Reverse(self.columns_as_input(input)));
            let mut columns: usize = below.iter().map(|&input| self.columns_as_input(input)).sum();
            for &input in &below {
                if columns > COLUMNS && self.columns_as_input(input) > 1 {
                    columns -= self.columns[input] - 1;
                    self.is_cut[input] = true;
                }
            }
            self.columns[node] = columns;
            levels[node] =
                1 + below.iter().filter(|&&it| !self.is_cut[it]).map(|&it| levels[it]).max().unwrap_or(0);
            // A gate with more inputs than columns has them in several rows, and is alone in its part.
            self.is_cut[node] = self.uses[node] > 1 || columns > COLUMNS;
        }
    }

    /// Numbers the parts in the order in which a reader meets their transfer symbols.
    fn number(&mut self) {
        let (mut is_met, mut drawn) = (vec![false; self.uses.len()], 0);
        let mut due = Vec::new();
        // The top is the first node, even if a gate that is not below it has it as an input.
        self.is_cut[0] = true;
        for top in (0..self.uses.len()).filter(|&node| node == 0 || self.uses[node] == 0) {
            due.push(top);
            is_met[top] = true;
            while let Some(&root) = due.get(self.roots.len()).filter(|_| drawn < MAX_DRAWN) {
                self.roots.push(root);
                self.numbers[root] = Some(self.roots.len());
                let mut pending = Vec::from_iter(self.inputs[root].iter().rev().map(|edge| edge.to));
                drawn += 1;
                while let Some(node) = pending.pop() {
                    drawn += 1;
                    if !self.is_cut[node] {
                        pending.extend(self.inputs[node].iter().rev().map(|edge| edge.to));
                    } else if !is_met[node] {
                        self.origins[node] = Some(self.roots.len());
                        due.push(node);
                    }
                    is_met[node] = true;
                }
            }
        }
        self.left_out = is_met.iter().filter(|&&is_met| !is_met).count() + due.len() - self.roots.len();
    }
}
