//! Boolean formulas as one graph, in which equal gates are the same gate.
//!
//! Negation is a mark on an edge, and `or` is a negated `and` of negations, so each rule of [`simplify`] is written once.

pub(crate) mod modules;
pub(crate) mod simplify;

use std::ops::{BitXor, Not};

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

/// A node of a graph or diagram, or its negation. Node 0 is the constant false.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Lit(pub u32);

impl Lit {
    pub const FALSE: Lit = Lit(0);
    pub const TRUE: Lit = Lit(1);

    pub fn of(node: usize) -> Lit {
        Lit((node as u32) << 1)
    }

    pub fn node(self) -> usize {
        (self.0 >> 1) as usize
    }

    pub fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }

    /// What stands for it, given what stands for each node.
    pub fn within(self, images: &[Lit]) -> Lit {
        images[self.node()] ^ self.is_negated()
    }
}

impl Not for Lit {
    type Output = Lit;

    fn not(self) -> Lit {
        self ^ true
    }
}

impl BitXor<bool> for Lit {
    type Output = Lit;

    fn bitxor(self, negate: bool) -> Lit {
        Lit(self.0 ^ u32::from(negate))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    False,
    Variable(usize),
    And,
    /// Of two inputs.
    Xor,
    AtLeast(usize),
}

/// A gate whose inputs are sorted, and none of them constant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Term {
    pub op: Op,
    pub inputs: Vec<Lit>,
}

/// Terms, each after its inputs.
#[derive(Clone, Debug)]
pub(crate) struct Graph(IndexSet<Term, FxBuildHasher>);

impl std::ops::Index<usize> for Graph {
    type Output = Term;

    fn index(&self, node: usize) -> &Term {
        &self.0[node]
    }
}

impl Graph {
    pub fn new() -> Graph {
        Graph(IndexSet::from_iter([Term { op: Op::False, inputs: Vec::new() }]))
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    fn intern(&mut self, op: Op, inputs: Vec<Lit>) -> Lit {
        Lit::of(self.0.insert_full(Term { op, inputs }).0)
    }

    pub fn variable(&mut self, number: usize) -> Lit {
        self.intern(Op::Variable(number), Vec::new())
    }

    pub fn and(&mut self, inputs: impl IntoIterator<Item = Lit>) -> Lit {
        let mut inputs: Vec<_> = inputs.into_iter().filter(|&it| it != Lit::TRUE).collect();
        inputs.sort_unstable();
        inputs.dedup();
        match inputs[..] {
            [] => Lit::TRUE,
            [only] => only,
            [Lit::FALSE, ..] => Lit::FALSE,
            _ if inputs.windows(2).any(|pair| pair[0] == !pair[1]) => Lit::FALSE,
            _ => self.intern(Op::And, inputs),
        }
    }

    pub fn or(&mut self, inputs: impl IntoIterator<Item = Lit>) -> Lit {
        !self.and(inputs.into_iter().map(Lit::not))
    }

    pub fn xor(&mut self, a: Lit, b: Lit) -> Lit {
        let first = Lit::of(a.min(b).node());
        let second = Lit::of(a.max(b).node());
        let plain = match first {
            _ if first == second => Lit::FALSE,
            Lit::FALSE => second,
            _ => self.intern(Op::Xor, vec![first, second]),
        };
        plain ^ a.is_negated() ^ b.is_negated()
    }

    /// An input that is given twice counts twice.
    pub fn at_least(&mut self, needed: usize, mut inputs: Vec<Lit>) -> Lit {
        let needed = needed.saturating_sub(inputs.iter().filter(|&&it| it == Lit::TRUE).count());
        inputs.retain(|it| it.node() != 0);
        inputs.sort_unstable();
        match needed {
            0 => Lit::TRUE,
            1 => self.or(inputs),
            _ if needed > inputs.len() => Lit::FALSE,
            _ if needed == inputs.len() => self.and(inputs),
            _ => self.intern(Op::AtLeast(needed), inputs),
        }
    }

    /// The term with this operator and these inputs.
    pub fn term(&mut self, op: Op, inputs: Vec<Lit>) -> Lit {
        match op {
            Op::False => Lit::FALSE,
            Op::Variable(number) => self.variable(number),
            Op::And => self.and(inputs),
            Op::Xor => self.xor(inputs[0], inputs[1]),
            Op::AtLeast(needed) => self.at_least(needed, inputs),
        }
    }

    /// For each node, how many edges lead to it from `root`, itself an edge.
    pub fn uses(&self, root: Lit) -> Vec<u32> {
        let mut uses = vec![0; self.len()];
        uses[root.node()] = 1;
        for node in (0..=root.node()).rev() {
            if uses[node] > 0 {
                self[node].inputs.iter().for_each(|input| uses[input.node()] += 1);
            }
        }
        uses
    }

    /// For each node, its value while all variables are false.
    pub fn at_rest(&self) -> Vec<bool> {
        let mut values: Vec<bool> = Vec::with_capacity(self.len());
        for Term { op, inputs } in &self.0 {
            let count = inputs.iter().filter(|it| values[it.node()] != it.is_negated()).count();
            values.push(match *op {
                Op::False | Op::Variable(_) => false,
                Op::And => count == inputs.len(),
                Op::Xor => count == 1,
                Op::AtLeast(needed) => count >= needed,
            });
        }
        values
    }
}

/// A formula with a graph of its own.
#[derive(Clone, Debug)]
pub(crate) struct Formula {
    pub graph: Graph,
    pub root: Lit,
}

impl Formula {
    /// A copy in which `make` gives the image of each node that is `wanted`, from the images of the nodes before it.
    pub fn rebuilt(
        &self,
        wanted: impl Fn(usize) -> bool,
        mut make: impl FnMut(&mut Graph, usize, &[Lit]) -> Lit,
    ) -> Formula {
        let (mut graph, mut images) = (Graph::new(), vec![Lit::FALSE; self.graph.len()]);
        for node in (1..self.graph.len()).filter(|&node| wanted(node)) {
            images[node] = make(&mut graph, node, &images);
        }
        Formula { graph, root: self.root.within(&images) }
    }
}

/// The images of `inputs`.
pub(crate) fn images_of(inputs: &[Lit], images: &[Lit]) -> Vec<Lit> {
    inputs.iter().map(|input| input.within(images)).collect()
}
