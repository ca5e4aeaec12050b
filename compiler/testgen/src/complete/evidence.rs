//! What the tests so far prove about any implementation that passes them.
//!
//! The tests form a tree, which is kept folded. Each state has one *settled* node: all the words that are
//! proved to lead the implementation to where that state's access word does. An arc is *confirmed* if it
//! joins two settled nodes; under any other hangs a tree of the words that tests have gone on with.

use super::machine::{Label, Machine, State, UNSTARTED, Word};

/// A node. That of a settled one is its state's number.
pub type NodeId = usize;

#[derive(Default)]
pub struct Node {
    pub state: State,
    /// Of a node that is not settled, the one above and the label between.
    parent: (NodeId, Label),
    /// Of a node that is not settled, those below.
    children: Vec<(Label, NodeId)>,
    /// The tests that end here, and so can go on from here without a reset.
    pub ends: Vec<usize>,
    /// Whether it is known to be apart from the settled nodes of all other states.
    pub identified: bool,
}

pub struct Evidence<'a> {
    machine: &'a Machine,
    pub nodes: Vec<Node>,
    /// The children of the settled nodes, by label; [`UNSTARTED`] for none.
    table: Vec<NodeId>,
    /// For each state, the confirmed arcs into it and the targets of those out of it, without parallel ones.
    pub sources: Vec<Vec<(State, Label)>>,
    pub targets: Vec<Vec<State>>,
    pub tests: Vec<Word>,
    /// How many steps the tests have in all.
    pub steps: usize,
}

impl<'a> Evidence<'a> {
    /// The evidence of the access words, which define the settled nodes.
    pub fn new(machine: &'a Machine) -> Self {
        let size = machine.size();
        let mut evidence = Evidence {
            machine,
            nodes: (0..size).map(|state| Node { state, ..Node::default() }).collect(),
            table: vec![UNSTARTED; size * machine.labels],
            sources: vec![Vec::new(); size],
            targets: vec![Vec::new(); size],
            tests: Vec::new(),
            steps: 0,
        };
        for access in &machine.access {
            if let Some((&label, before)) = access.split_last() {
                evidence.confirm(machine.after(UNSTARTED, before), label);
            }
        }
        for state in machine.states() {
            if evidence.targets[state].is_empty() {
                evidence.extend(None, &machine.access[state]);
            }
        }
        evidence
    }

    pub fn is_settled(&self, node: NodeId) -> bool {
        node < self.machine.size()
    }

    #[inline]
    pub fn child(&self, node: NodeId, label: Label) -> Option<NodeId> {
        if self.is_settled(node) {
            Some(self.table[node * self.machine.labels + label as usize]).filter(|&child| child != UNSTARTED)
        } else {
            self.nodes[node].children.iter().find(|child| child.0 == label).map(|child| child.1)
        }
    }

    pub fn is_confirmed(&self, state: State, label: Label) -> bool {
        self.child(state, label).is_some_and(|child| self.is_settled(child))
    }

    /// The node that `word` leads to, if its outputs are known.
    pub fn find(&self, node: NodeId, word: &[Label]) -> Option<NodeId> {
        word.iter().try_fold(node, |node, &label| self.child(node, label))
    }

    /// The settled node that `node` hangs under, and the word from there.
    pub fn place(&self, mut node: NodeId) -> (State, Word) {
        let mut word = Word::new();
        while !self.is_settled(node) {
            word.push(self.nodes[node].parent.1);
            node = self.nodes[node].parent.0;
        }
        word.reverse();
        (node, word)
    }

    /// The nodes at which tests end, of `node` and those that hang under it.
    pub fn ends_below(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        let (mut first, mut pending) = (Some(node), Vec::new());
        let below = std::iter::from_fn(move || {
            let node = first.take().or_else(|| pending.pop())?;
            for &(_, child) in &self.nodes[node].children {
                pending.extend(first.replace(child));
            }
            Some(node)
        });
        below.filter(|&node| !self.nodes[node].ends.is_empty())
    }

    fn attach(&mut self, node: NodeId, label: Label, child: NodeId) {
        self.nodes[child].parent = (node, label);
        if self.is_settled(node) {
            self.table[node * self.machine.labels + label as usize] = child;
        } else {
            self.nodes[node].children.push((label, child));
        }
    }

    /// Adds `word` to a test that ends at a node, or makes it a new test. Gives the node that it leads to.
    pub fn extend(&mut self, end: Option<(NodeId, usize)>, word: &[Label]) -> NodeId {
        let (mut node, test) = end.unwrap_or_else(|| {
            self.tests.push(Word::new());
            (UNSTARTED, self.tests.len() - 1)
        });
        self.nodes[node].ends.retain(|&other| other != test);
        for &label in word {
            node = self.child(node, label).unwrap_or_else(|| {
                let state = self.machine.after(self.nodes[node].state, &[label]);
                self.nodes.push(Node { state, ..Node::default() });
                self.attach(node, label, self.nodes.len() - 1);
                self.nodes.len() - 1
            });
        }
        self.tests[test].extend(word);
        self.steps += word.len();
        self.nodes[node].ends.push(test);
        node
    }

    /// Records that an arc leads where it should, and folds what hangs under it into its target.
    pub fn confirm(&mut self, state: State, label: Label) {
        let target = self.machine.after(state, &[label]);
        let mut pending = Vec::from_iter(self.child(state, label).map(|child| (child, target)));
        self.attach(state, label, target);
        if state != target && !self.targets[state].contains(&target) {
            self.targets[state].push(target);
            self.sources[target].push((state, label));
        }
        while let Some((node, into)) = pending.pop() {
            let Node { children, ends, .. } = std::mem::take(&mut self.nodes[node]);
            self.nodes[into].ends.extend(ends);
            for (label, child) in children {
                match self.child(into, label) {
                    Some(twin) => pending.push((child, twin)),
                    None => self.attach(into, label, child),
                }
            }
        }
    }

    /// Whether some word is known to give different outputs from the two nodes. `pending` is scratch space.
    ///
    /// The search ends: confirmed arcs form a tree until all settled nodes are identified.
    pub fn are_apart(&self, one: NodeId, other: NodeId, pending: &mut Vec<(NodeId, NodeId)>) -> bool {
        pending.clear();
        pending.push((one, other));
        while let Some((one, other)) = pending.pop() {
            let (a, b) = (one.max(other), one.min(other));
            let (this, that) = (&self.nodes[a], &self.nodes[b]);
            if this.state == that.state {
                continue;
            }
            if self.is_settled(b) && this.identified {
                return true;
            }
            let mut differs = |label, child| {
                let Some(twin) = self.child(b, label) else { return false };
                pending.push((child, twin));
                self.machine.split(this.state, that.state, &[label]).is_some()
            };
            let found = if self.is_settled(a) {
                let arcs = &self.machine.arcs[a];
                arcs.iter().any(|arc| self.child(a, arc.label).is_some_and(|child| differs(arc.label, child)))
            } else {
                this.children.iter().any(|&(label, child)| differs(label, child))
            };
            if found {
                return true;
            }
        }
        false
    }
}
