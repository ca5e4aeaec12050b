//! Probabilities, read off decision diagrams.
//!
//! The probability of a function and that of its negation are both kept, and each is a sum of products. Since nothing
//! is subtracted, 1e-20 keeps all its digits and what is impossible comes out as exactly zero.

use std::ops::{AddAssign, Range};

use crate::diagram::Diagram;
use crate::logic::Lit;
use crate::logic::modules::Leaf;

/// The probabilities that something is true and that it is false.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Chance {
    pub yes: f64,
    pub no: f64,
}

impl Chance {
    pub const NEVER: Chance = Chance { yes: 0.0, no: 1.0 };

    pub fn of(yes: f64) -> Chance {
        Chance { yes, no: 1.0 - yes }
    }

    /// The chance of at least one occurrence, where `mean` are expected.
    pub fn exposed(mean: f64) -> Chance {
        Chance { yes: -libm::expm1(-mean), no: libm::exp(-mean) }
    }

    fn negated_if(self, negate: bool) -> Chance {
        if negate { Chance { yes: self.no, no: self.yes } } else { self }
    }

    fn times(self, weight: f64) -> Chance {
        Chance { yes: self.yes * weight, no: self.no * weight }
    }

    /// The chance of what is `then` if this is true, and else `otherwise`.
    fn choose(self, then: Chance, otherwise: Chance) -> Chance {
        let mut sum = then.times(self.yes);
        sum += otherwise.times(self.no);
        sum
    }

    /// How much likelier it is than `other`, from the side on which fewer digits cancel.
    fn above(self, other: Chance) -> f64 {
        if self.yes < self.no { self.yes - other.yes } else { other.no - self.no }
    }
}

impl AddAssign for Chance {
    fn add_assign(&mut self, other: Chance) {
        self.yes += other.yes;
        self.no += other.no;
    }
}

/// How a function depends on one variable.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Influence {
    /// Its chance if the variable is true.
    pub with: Chance,
    /// Its chance if the variable is false.
    pub without: Chance,
    /// The difference between the two, summed apart so that a small one is not lost.
    pub slope: f64,
}

/// The chance of each node of a diagram.
struct Weighed<'a> {
    diagram: &'a Diagram,
    levels: Vec<Chance>,
    nodes: Vec<Chance>,
}

impl<'a> Weighed<'a> {
    fn new(diagram: &'a Diagram, variables: &[Chance], modules: &[Chance]) -> Self {
        let chance = |leaf: &Leaf| match *leaf {
            Leaf::Variable(number) => variables[number],
            Leaf::Module(number) => modules[number],
        };
        let mut it = Weighed {
            diagram,
            levels: diagram.leaves.iter().map(chance).collect(),
            nodes: vec![Chance::NEVER],
        };
        it.nodes.reserve_exact(diagram.nodes.len());
        for node in &diagram.nodes[1..] {
            it.nodes.push(it.levels[node.level as usize].choose(it.edge(node.high), it.edge(node.low)));
        }
        it
    }

    fn edge(&self, edge: Lit) -> Chance {
        self.nodes[edge.node()].negated_if(edge.is_negated())
    }

    /// The influence of each level. Each path meets a level at a node, or passes it by on an edge.
    fn influences(&self) -> Vec<Influence> {
        let Diagram { nodes, root, leaves, .. } = self.diagram;
        let level = |edge: Lit| (nodes[edge.node()].level as usize).min(leaves.len());
        let (mut influences, mut passing) =
            (vec![Influence::default(); leaves.len()], Ranges::new(leaves.len()));
        let mut reach = vec![0.0; 2 * nodes.len()];
        reach[root.0 as usize] = 1.0;
        passing.add(0..level(*root), self.edge(*root));
        for edge in (2..2 * nodes.len() as u32).rev().map(Lit) {
            let mass = reach[edge.0 as usize];
            let node = nodes[edge.node()];
            let at = level(edge);
            if mass == 0.0 {
                continue;
            }
            let (high, low) = (node.high ^ edge.is_negated(), node.low ^ edge.is_negated());
            influences[at].with += self.edge(high).times(mass);
            influences[at].without += self.edge(low).times(mass);
            influences[at].slope += mass * self.edge(high).above(self.edge(low));
            for (next, share) in [(high, self.levels[at].yes), (low, self.levels[at].no)] {
                reach[next.0 as usize] += mass * share;
                passing.add(at + 1..level(next), self.edge(next).times(mass * share));
            }
        }
        for (at, influence) in influences.iter_mut().enumerate() {
            influence.with += passing.at(at);
            influence.without += passing.at(at);
        }
        influences
    }
}

/// Sums over ranges of levels, as a segment tree.
struct Ranges(Vec<Chance>);

impl Ranges {
    fn new(levels: usize) -> Ranges {
        Ranges(vec![Chance::default(); 2 * levels])
    }

    fn add(&mut self, range: Range<usize>, amount: Chance) {
        let (mut from, mut to) = (range.start + self.0.len() / 2, range.end + self.0.len() / 2);
        while from < to {
            if from % 2 == 1 {
                self.0[from] += amount;
            }
            if to % 2 == 1 {
                self.0[to - 1] += amount;
            }
            (from, to) = (from.div_ceil(2), to / 2);
        }
    }

    fn at(&self, level: usize) -> Chance {
        let (mut sum, mut at) = (Chance::default(), level + self.0.len() / 2);
        while at > 0 {
            sum += self.0[at];
            at /= 2;
        }
        sum
    }
}

fn of_modules(diagrams: &[Diagram], variables: &[Chance]) -> Vec<Chance> {
    let mut modules = Vec::new();
    for diagram in diagrams {
        modules.push(Weighed::new(diagram, variables, &modules).edge(diagram.root));
    }
    modules
}

/// The probability of the last of `diagrams`, given the chance of each variable.
pub(crate) fn probability(diagrams: &[Diagram], variables: &[Chance]) -> f64 {
    of_modules(diagrams, variables).last().map_or(0.0, |top| top.yes.min(1.0))
}

/// The influence of each variable on the last of `diagrams`.
pub(crate) fn influences(diagrams: &[Diagram], variables: &[Chance]) -> Vec<Influence> {
    let modules = of_modules(diagrams, variables);
    let top = modules.last().copied().unwrap_or(Chance::NEVER);
    let mut of_variables = vec![Influence { with: top, without: top, slope: 0.0 }; variables.len()];
    // Each module but the last gets its own from the one that reads it, which comes first here.
    let mut of_modules =
        vec![Influence { with: Chance::of(1.0), without: Chance::NEVER, slope: 1.0 }; diagrams.len()];
    for (number, diagram) in diagrams.iter().enumerate().rev() {
        let outer = of_modules[number];
        for (leaf, inner) in
            diagram.leaves.iter().zip(Weighed::new(diagram, variables, &modules).influences())
        {
            let [with, without] = [inner.with, inner.without].map(|it| it.choose(outer.with, outer.without));
            let influence = Influence { with, without, slope: outer.slope * inner.slope };
            match *leaf {
                Leaf::Variable(number) => of_variables[number] = influence,
                Leaf::Module(number) => of_modules[number] = influence,
            }
        }
    }
    of_variables
}
