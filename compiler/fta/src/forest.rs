//! Fault trees that may share their gates and events.

use std::borrow::Cow;

use index_vec::{IndexVec, index_vec};

use crate::Law;

index_vec::define_index_type! {
    /// A node of a [`Forest`].
    pub struct NodeId = u32;
}

/// Fault trees over common nodes. The nodes may stand in any order, but must form no [`Forest::cycle`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Forest {
    /// The events and gates.
    pub nodes: IndexVec<NodeId, Node>,
    /// The trees.
    pub tops: Vec<Top>,
    /// Events that other failures bring about.
    pub dependencies: Vec<Dependency>,
    /// Orders of failures that cannot happen.
    pub restrictions: Vec<Restriction>,
    /// Events with a common cause.
    pub groups: Vec<BetaGroup>,
    /// Gates that have a figure of their own.
    pub stated: Vec<Stated>,
}

/// One tree.
#[derive(Clone, Debug, PartialEq)]
pub struct Top {
    /// Its name.
    pub name: String,
    /// Its title.
    pub title: Option<String>,
    /// Its top event.
    pub node: NodeId,
}

/// An event or a gate.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    /// Its name, which is empty for a formula inside another.
    pub name: String,
    /// Its title.
    pub title: Option<String>,
    /// What it is.
    pub kind: Kind,
}

/// What a node is.
#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// Always true or always false: a house event.
    Constant(bool),
    /// A basic event, independent of all others.
    Event {
        /// When it occurs.
        law: Law,
        /// The factor on its rate while it is part of a spare that is not in use.
        dormancy: f64,
    },
    /// A gate and its inputs, of which it has at least one.
    Gate(Gate, Vec<NodeId>),
}

/// How a gate's value follows from its inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gate {
    /// All are true.
    And,
    /// Some are true.
    Or,
    /// The only input is false.
    Not,
    /// An odd number are true.
    Xor,
    /// At least so many are true.
    AtLeast(usize),
    /// All have become true, from left to right.
    Pand(Ties),
    /// The first has become true before any other.
    Por(Ties),
    /// The first input is used until it fails, then the next that has not failed and that no other such gate
    /// uses, and so on. True when there is none left.
    Spare,
    /// The only input has been true at some time.
    Latched,
    /// The only input is true, and a condition on how long it has been holds too.
    Timed,
    /// The only input has been true for some time in all.
    Total,
    /// The only input has occurred, and has not passed again. When it passes is not known.
    Passing,
}

/// Whether inputs that become true in the same instant are in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ties {
    /// They are.
    InOrder,
    /// They are not.
    OutOfOrder,
}

/// Once `trigger` is true, the `dependents` follow at once: after it, and one by one in an order that is left open.
#[derive(Clone, Debug, PartialEq)]
pub struct Dependency {
    /// Its name.
    pub name: String,
    /// An event or a gate.
    pub trigger: NodeId,
    /// Basic events.
    pub dependents: Vec<NodeId>,
}

/// A rule that no failure can break: one that would break it does not happen.
#[derive(Clone, Debug, PartialEq)]
pub struct Restriction {
    /// Its name.
    pub name: String,
    /// Whether at most one of the members can fail; otherwise they can fail only from left to right.
    pub exclusive: bool,
    /// Events or gates.
    pub members: Vec<NodeId>,
}

/// Events of one law, of whose occurrences the share `beta` strikes them all at once.
#[derive(Clone, Debug, PartialEq)]
pub struct BetaGroup {
    /// Its name, which the common event takes.
    pub name: String,
    /// Its title.
    pub title: Option<String>,
    /// The share.
    pub beta: f64,
    /// Basic events that are in no other group.
    pub members: Vec<NodeId>,
}

/// A figure for a gate, which is not independent of the events that the gate reads.
#[derive(Clone, Debug, PartialEq)]
pub struct Stated {
    /// The gate.
    pub node: NodeId,
    /// The figure.
    pub law: Law,
    /// All that it depends on, which its inputs may not show.
    pub reads: Vec<NodeId>,
}

impl Kind {
    /// An event that is never dormant.
    pub fn event(law: Law) -> Kind {
        Kind::Event { law, dormancy: 1.0 }
    }
}

impl Gate {
    /// Whether the order of failures decides it.
    pub fn is_dynamic(self) -> bool {
        matches!(self, Gate::Pand(_) | Gate::Por(_) | Gate::Spare)
    }
}

impl Node {
    /// Its inputs; an event has none.
    pub fn inputs(&self) -> &[NodeId] {
        if let Kind::Gate(_, inputs) = &self.kind { inputs } else { &[] }
    }

    /// What gate it is, if any.
    pub fn gate(&self) -> Option<Gate> {
        if let Kind::Gate(gate, _) = self.kind { Some(gate) } else { None }
    }

    /// Its law, if it is a basic event.
    pub fn law(&self) -> Option<&Law> {
        if let Kind::Event { law, .. } = &self.kind { Some(law) } else { None }
    }
}

impl Forest {
    /// Adds a node without a title.
    pub fn add(&mut self, name: impl Into<String>, kind: Kind) -> NodeId {
        self.nodes.push(Node { name: name.into(), title: None, kind })
    }

    /// Adds a gate without a name.
    pub fn formula(&mut self, gate: Gate, inputs: Vec<NodeId>) -> NodeId {
        self.add("", Kind::Gate(gate, inputs))
    }

    /// Makes whatever reads the event `id` read `gate` over it and `others`. Gives the event's new id.
    pub fn wrap(&mut self, id: NodeId, gate: Gate, others: &[NodeId]) -> NodeId {
        let event = self.nodes.push(self.nodes[id].clone());
        let kind = Kind::Gate(gate, [&[event], others].concat());
        self.nodes[id] = Node { name: String::new(), title: None, kind };
        event
    }

    /// The same trees without groups: each member is its own share of its law, or the group's common event.
    pub fn ungrouped(&self) -> Cow<'_, Forest> {
        let mut forest = Cow::Borrowed(self);
        for group in &self.groups {
            let forest = forest.to_mut();
            forest.groups.clear();
            let mut laws = group.members.iter().filter_map(|&it| self.nodes[it].law());
            let law = match laws.next() {
                Some(first) if laws.all(|it| it == first) => first.share(group.beta),
                _ => Law::Unknown("is a group whose members have different figures".into()),
            };
            let (name, title) = (group.name.clone(), group.title.clone());
            let common = forest.nodes.push(Node { name, title, kind: Kind::event(law) });
            for &member in &group.members {
                if let Kind::Event { law, .. } = &mut forest.nodes[member].kind {
                    *law = law.share(1.0 - group.beta);
                }
                forest.wrap(member, Gate::Or, &[common]);
            }
        }
        forest
    }

    /// `roots` and all beneath them, each after its inputs.
    pub fn cone(&self, roots: impl IntoIterator<Item = NodeId>) -> Vec<NodeId> {
        self.walk(roots).0
    }

    /// Gates of which each is an input of the one before, and the first of the last; if there are such.
    pub fn cycle(&self) -> Option<Vec<NodeId>> {
        self.walk(self.nodes.indices()).1
    }

    fn walk(&self, roots: impl IntoIterator<Item = NodeId>) -> (Vec<NodeId>, Option<Vec<NodeId>>) {
        #[derive(Clone, Copy, PartialEq)]
        enum Visit {
            Never,
            Open,
            Done,
        }
        let mut visits: IndexVec<NodeId, _> = index_vec![Visit::Never; self.nodes.len()];
        let mut order = Vec::new();
        let mut cycle = None;
        let mut path = Vec::new();
        for root in roots {
            path.extend((visits[root] == Visit::Never).then_some((root, 0)));
            while let Some((id, next)) = path.pop() {
                let Some(&input) = self.nodes[id].inputs().get(next) else {
                    visits[id] = Visit::Done;
                    order.push(id);
                    continue;
                };
                visits[id] = Visit::Open;
                path.push((id, next + 1));
                match visits[input] {
                    Visit::Never => path.push((input, 0)),
                    Visit::Open if cycle.is_none() => {
                        cycle = Some(path.iter().map(|it| it.0).skip_while(|&it| it != input).collect());
                    }
                    _ => {}
                }
            }
        }
        (order, cycle)
    }

    /// For each node, the triggers that bring it about.
    pub(crate) fn triggers(&self) -> IndexVec<NodeId, Vec<NodeId>> {
        let mut triggers = index_vec![Vec::new(); self.nodes.len()];
        for Dependency { trigger, dependents, .. } in &self.dependencies {
            dependents.iter().for_each(|&it| triggers[it].push(*trigger));
        }
        triggers
    }

    /// Whether its shape shows that a node stays true once it is.
    pub fn is_lasting(&self, id: NodeId) -> bool {
        self.cone([id]).into_iter().map(|it| &self.nodes[it]).all(|node| {
            !matches!(node.gate(), Some(Gate::Not | Gate::Xor | Gate::Timed | Gate::Passing))
                && !node.law().is_some_and(Law::is_mended)
        })
    }

    /// The spare gates.
    pub fn spares(&self) -> impl Iterator<Item = NodeId> {
        self.nodes.indices().filter(|&id| self.nodes[id].gate() == Some(Gate::Spare))
    }

    /// A node as a message names it.
    pub fn describe(&self, id: NodeId) -> String {
        let mut at = id;
        // Only a message looks for a parent, so no table of parents is kept.
        while self.nodes[at].name.is_empty() {
            match self.nodes.position(|node| node.inputs().contains(&at)) {
                Some(parent) => at = parent,
                None => return "a gate".into(),
            }
        }
        format!("{}`{}`", if at == id { "" } else { "a gate in " }, self.nodes[at].name)
    }
}
