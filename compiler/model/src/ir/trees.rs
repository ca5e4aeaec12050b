//! What observes the system: fault trees, hazards and properties, all built from [`Node`]s.

use serde::Serialize;

use super::*;

/// An observer: a truth value, computed once the start and each step has settled.
///
/// Each event and gate of a tree is a node, and so is each formula nested in another and each
/// condition of a hazard, an invariant or a property.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Node {
    /// The bare name of a tree's event or gate; `top` for its top.
    pub name: Option<String>,
    /// Its title.
    pub title: Option<String>,
    /// The tree that it is written in.
    pub tree: Option<TreeId>,
    /// How its value is computed.
    pub gate: Gate,
    /// The figure that an event states.
    pub figure: Option<Figure>,
    /// Its name in the source, or the formula or condition if it has none.
    pub span: Span,
}

/// How a node's value is computed.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Gate {
    /// A bound event, or any other condition.
    Condition(Expr),
    /// An external or unbound event: true while the fault that it acts as is active.
    Basic(FaultId),
    /// A gate or top whose whole formula is the name of another node.
    Same(NodeId),
    And(Vec<NodeId>),
    Or(Vec<NodeId>),
    Not(NodeId),
    Xor(NodeId, NodeId),
    AtLeast(u32, Vec<NodeId>),
    Inhibit(NodeId, NodeId),
    Pand(Vec<NodeId>),
    Held(Duration, NodeId),
    Within(Duration, NodeId),
    Total(Duration, NodeId),
    Latched(NodeId),
    /// Only the tool adds these.
    Sequence(Sequence),
}

impl Model {
    /// A name for each observer: `Tree.node`, the hazard's or invariant's, or else `#` and its number.
    ///
    /// A gate or event that is called `top` has that name in backticks, to tell it from the top of its tree.
    pub fn node_names(&self) -> IndexVec<NodeId, String> {
        let name = |(id, node): (NodeId, &Node)| {
            let is_top = node.tree.is_some_and(|tree| self.trees[tree].top == id);
            let own = match node.name.as_deref() {
                Some("top") if !is_top => "`top`".into(),
                Some(name) => name.into(),
                None => format!("#{}", id.index()),
            };
            node.tree.map_or_else(|| own.clone(), |tree| format!("{}.{own}", self.trees[tree].claim.name))
        };
        let mut names: IndexVec<NodeId, String> = self.nodes.iter_enumerated().map(name).collect();
        let hazards = self.hazards.iter().map(|hazard| (hazard.node, &hazard.claim));
        for (node, claim) in
            hazards.chain(self.invariants.iter().map(|invariant| (invariant.node, &invariant.claim)))
        {
            names[node].clone_from(&claim.name);
        }
        names
    }

    /// Each event of a tree, with the gates that it is an input of.
    pub fn feeds(&self) -> Vec<(NodeId, Vec<NodeId>)> {
        let mut gates = index_vec::index_vec![Vec::new(); self.nodes.len()];
        for (id, node) in self.nodes.iter_enumerated() {
            node.gate.inputs().into_iter().for_each(|input| gates[input].push(id));
        }
        let is_event =
            |node: &Node| node.tree.is_some() && matches!(node.gate, Gate::Condition(_) | Gate::Basic(_));
        gates.into_iter_enumerated().filter(|(id, _)| is_event(&self.nodes[*id])).collect()
    }
}

impl Gate {
    /// The word that a spec has for it.
    pub fn keyword(&self) -> &'static str {
        match self {
            Gate::Condition(_) | Gate::Basic(_) => "event",
            Gate::Same(_) => "gate",
            Gate::And(_) => "and",
            Gate::Or(_) => "or",
            Gate::Not(_) => "not",
            Gate::Xor(..) => "xor",
            Gate::AtLeast(..) => "atleast",
            Gate::Inhibit(..) => "inhibit",
            Gate::Pand(_) => "pand",
            Gate::Held(..) => "held",
            Gate::Within(..) => "within",
            Gate::Total(..) => "total",
            Gate::Latched(_) => "latched",
            Gate::Sequence(_) => "sequence",
        }
    }

    /// Whether it can tell a step that changes nothing from no step at all.
    pub fn counts_steps(&self) -> bool {
        let mut counts = matches!(self, Gate::Sequence(_));
        if let Gate::Condition(condition) = self {
            use ExprKind::{Previously, Sent, Ticked, Took};
            condition
                .walk(&mut |expr| counts |= matches!(expr.kind, Sent(..) | Previously(_) | Took(_) | Ticked));
        }
        counts
    }

    /// The nodes that feed it, and those that a condition names.
    pub fn reads(&self) -> Vec<NodeId> {
        let mut nodes = self.inputs();
        if let Gate::Condition(condition) = self {
            condition.walk(&mut |expr| {
                if let ExprKind::Node(node) | ExprKind::Previously(node) = expr.kind {
                    nodes.push(node);
                }
            });
        }
        nodes
    }

    /// The nodes that feed it; those that a condition names are not among them.
    pub fn inputs(&self) -> Vec<NodeId> {
        match self {
            Gate::Condition(_) | Gate::Basic(_) | Gate::Sequence(_) => Vec::new(),
            Gate::And(all) | Gate::Or(all) | Gate::AtLeast(_, all) | Gate::Pand(all) => all.clone(),
            Gate::Xor(a, b) | Gate::Inhibit(a, b) => vec![*a, *b],
            Gate::Same(a) | Gate::Not(a) | Gate::Latched(a) => vec![*a],
            Gate::Held(_, a) | Gate::Within(_, a) | Gate::Total(_, a) => vec![*a],
        }
    }
}

/// What trees, hazards, invariants and properties have in common.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Claim {
    /// Its name.
    pub name: String,
    /// Its title.
    pub title: Option<String>,
    /// Its `tolerates`.
    pub tolerates: Option<u32>,
    /// The requirements that it traces to.
    pub traces: Vec<RequirementId>,
    /// Its name in the source.
    pub span: Span,
}

/// A fault tree.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Tree {
    /// Its name and so on.
    pub claim: Claim,
    /// Its top.
    pub top: NodeId,
    /// The node of the hazard (or the top of the tree) that it `explains`.
    pub explains: Option<NodeId>,
}

/// A hazard.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Hazard {
    /// Its name and so on.
    pub claim: Claim,
    /// True when it is reached.
    pub node: NodeId,
}

/// An invariant.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Invariant {
    /// Its name and so on.
    pub claim: Claim,
    /// True while it holds.
    pub node: NodeId,
}

/// `when cause then effect within bound`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Response {
    /// Its name and so on.
    pub claim: Claim,
    /// The condition after `when`.
    pub cause: NodeId,
    /// The condition after `then`.
    pub effect: NodeId,
    /// The time allowed.
    pub bound: Duration,
}

/// A property in linear temporal logic.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Property {
    /// Its name and so on.
    pub claim: Claim,
    /// Its formula.
    pub formula: Ltl,
}

/// A formula of linear temporal logic.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Ltl {
    /// A largest part that has no temporal operator, so that `&&` inside it stays lazy.
    Atom(NodeId),
    Not(Box<Ltl>),
    Logic(LogicOp, Box<Ltl>, Box<Ltl>),
    Next(Box<Ltl>),
    Always(Box<Ltl>),
    Eventually(Box<Ltl>),
    Until(Box<Ltl>, Box<Ltl>),
}

/// A test purpose.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Scenario {
    /// Its name and so on.
    pub claim: Claim,
    /// The conditions to meet, in order; at least one.
    pub stages: Vec<NodeId>,
    /// The condition to avoid.
    pub avoid: Option<NodeId>,
}
