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
}

impl Gate {
    /// The nodes that feed it; those that a condition names are not among them.
    pub fn inputs(&self) -> Vec<NodeId> {
        match self {
            Gate::Condition(_) | Gate::Basic(_) => Vec::new(),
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
