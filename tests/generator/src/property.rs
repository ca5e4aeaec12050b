//! Invariants, hazards, fault trees and the temporal properties.

use crate::Feature;
use crate::plan::Reader;
use crate::term::Level;
use crate::types::list;
use crate::writer::{Scope, Writer, block};

/// A tree while it is being written.
struct Tree<'a> {
    /// The declarations of its gates and events.
    members: Vec<String>,
    /// The names that a formula may use: finished nodes, and those of earlier trees.
    nodes: Vec<String>,
    /// The expression of the hazard that it explains, until an event has been bound to it.
    symptom: Option<&'a str>,
    has_external: bool,
}

impl Writer<'_> {
    pub fn properties(&self) -> Vec<String> {
        let mut lines = Vec::new();
        let hazards: Vec<String> = (0..self.dice.count(1, 2)).map(|_| self.rare()).collect();
        for (n, hazard) in hazards.iter().enumerate() {
            lines.push(format!("hazard H{n}{} = {hazard}{}", self.tolerates(), self.traces()));
        }
        let mut nodes = Vec::new();
        for n in 0..if self.has(Feature::Trees) { self.dice.of(&[1, 1, 2]) } else { 0 } {
            lines.push(self.tree(&format!("T{n}"), &hazards[0], &mut nodes));
        }
        for n in 0..self.dice.count(1, 2) {
            let broken = match self.dice.pick(&nodes).filter(|_| self.roll(Feature::PropertyExpressions, 50))
            {
                Some(node) => format!("{node} && {}", self.observation()),
                None => self.rare(),
            };
            lines.push(format!("invariant I{n}{} = !({broken}){}", self.tolerates(), self.traces()));
        }
        if self.has(Feature::Responses) {
            let (ask, answer, limit) = (self.observation(), self.observation(), self.duration(3));
            let tolerates = self.tolerates();
            lines.push(format!("response Answers{tolerates} = when {ask} then {answer} within {limit}"));
        }
        if self.has(Feature::Ltl) {
            let formula = format!("{}({})", self.dice.of(&["always", "always", "eventually"]), self.ltl(2));
            lines.push(format!("property Lives{} = {formula}{}", self.tolerates(), self.traces()));
        }
        if self.has(Feature::Scenarios) {
            let stages: Vec<String> = (0..self.dice.count(2, 3)).map(|_| self.observation()).collect();
            let avoid = self.dice.maybe(40, || format!(" avoid {}", self.rare()));
            lines.push(format!("scenario Story = {}{avoid}{}", stages.join(" then "), self.traces()));
        }
        lines
    }

    fn tolerates(&self) -> String {
        self.maybe(Feature::Tolerates, 60, || format!(" tolerates {}", self.dice.below(3)))
    }

    fn traces(&self) -> String {
        self.maybe(Feature::PropertyExpressions, 25, || " traces R1".to_owned())
    }

    /// A condition on a step, as an operand of `&&`.
    fn observation(&self) -> String {
        let scope = Scope { may_ask_sent: true, ..self.top_level() };
        match self.probe(Some(Reader::Hazard)) {
            Some(probe) if self.dice.percent(30) => probe.to_owned(),
            _ if self.dice.percent(30) => self.in_state(&scope, 0).to_string(),
            _ => self.condition(&scope, self.dice.of(&[0, 0, 1])).at(Level::And),
        }
    }

    /// A condition that often takes a fault or a long run, or cannot be met at all.
    fn rare(&self) -> String {
        (0..self.dice.count(2, 3)).map(|_| self.observation()).collect::<Vec<_>>().join(" && ")
    }

    fn ltl(&self, depth: usize) -> String {
        let operand = || self.ltl(depth - 1);
        match if depth == 0 { usize::MAX } else { self.dice.below(8) } {
            0 | 1 => format!("{}({})", self.dice.of(&["always", "eventually", "next"]), operand()),
            2 => format!("until({}, {})", operand(), operand()),
            3 | 4 => format!("({} => eventually({}))", self.observation(), operand()),
            5 => format!("({} {} {})", operand(), self.dice.of(&["&&", "||"]), operand()),
            6 => format!("!({})", operand()),
            _ => self.observation(),
        }
    }

    /// Writes a tree, and adds its nodes to those that later trees and properties may name.
    fn tree(&self, name: &str, hazard: &str, shared: &mut Vec<String>) -> String {
        let explains = self.dice.percent(35);
        let symptom = explains.then_some(hazard);
        let mut tree = Tree { members: Vec::new(), nodes: shared.clone(), symptom, has_external: false };
        let top = self.gate(&mut tree, 1);
        tree.members.insert(0, format!("top = {top}"));
        let own: Vec<String> =
            tree.nodes[shared.len()..].iter().map(|node| format!("{name}.{node}")).collect();
        shared.extend(own);
        shared.push(name.to_owned());
        let explains = if explains { " explains H0" } else { "" };
        format!("tree {name}{}{explains} {}{}", self.tolerates(), block(&tree.members), self.traces())
    }

    fn gate(&self, tree: &mut Tree, depth: usize) -> String {
        let mut inputs = |count: usize| list((0..count).map(|_| self.formula(tree, depth)));
        loop {
            return match self.dice.below(15) {
                0..=4 => format!("{}({})", self.dice.of(&["and", "or"]), inputs(self.dice.of(&[2, 2, 3]))),
                5 | 6 => format!("pand({})", inputs(self.dice.of(&[2, 2, 3]))),
                7 => format!("{}({})", self.dice.of(&["xor", "inhibit"]), inputs(2)),
                8 => format!("atleast({}, {})", self.dice.count(1, 3), inputs(3)),
                9 | 10 => format!("{}({})", self.dice.of(&["not", "latched", "latched"]), inputs(1)),
                11..=13 if self.has(Feature::Time) => {
                    format!(
                        "{}({}, {})",
                        self.dice.of(&["held", "held", "within"]),
                        self.duration(3),
                        inputs(1)
                    )
                }
                14 if self.has(Feature::Total) => format!("total({}, {})", self.duration(3), inputs(1)),
                _ => continue,
            };
        }
    }

    fn formula(&self, tree: &mut Tree, depth: usize) -> String {
        let roll = self.dice.below(10);
        let (name, declaration) = match (roll, self.dice.pick(&tree.nodes)) {
            (0 | 1, _) if depth > 0 => return self.gate(tree, depth - 1),
            (2 | 3, _) if depth > 0 => {
                let name = self.fresh("g");
                (name.clone(), format!("gate {name} = {}", self.gate(tree, depth - 1)))
            }
            (4, Some(node)) => return node.clone(),
            _ => {
                let name = self.fresh("e");
                let meaning = if roll == 5 && !std::mem::replace(&mut tree.has_external, true) {
                    "external".to_owned()
                } else {
                    format!("= {}", tree.symptom.take().map_or_else(|| self.observation(), str::to_owned))
                };
                (name.clone(), format!("event {name} {meaning}{}", self.dice.maybe(20, || self.data())))
            }
        };
        tree.members.push(declaration);
        tree.nodes.push(name.clone());
        name
    }
}
