//! Observers that the tool adds to a model, to state what it is looking for.

use std::collections::BTreeSet;

use crate::ir::*;

impl Model {
    /// Adds an unnamed observer.
    pub fn observe(&mut self, gate: Gate) -> NodeId {
        self.nodes.push(Node { name: None, title: None, tree: None, gate, figure: None, span: Span::NONE })
    }

    /// Adds an observer that is true when `condition` is.
    pub fn watch(&mut self, condition: Expr) -> NodeId {
        self.observe(Gate::Condition(condition))
    }

    /// Adds an observer that is true when `tree` has missed the hazard that it explains, if it explains one.
    pub fn unforeseen(&mut self, tree: TreeId) -> Option<NodeId> {
        let hazard = self.trees[tree].explains?;
        let top = self.trees[tree].top;
        let foreseen = self.observe(Gate::Latched(top));
        Some(self.watch(Expr::node(hazard).and(Expr::node(foreseen).negated())))
    }

    /// Adds an observer that is true in the tick that takes `effect` more than `bound` beyond an unanswered `cause`.
    pub fn overdue(&mut self, cause: NodeId, effect: NodeId, bound: Duration) -> NodeId {
        let asked = Expr::previously(self.nodes.next_idx()).or(Expr::node(cause));
        let waiting = self.watch(asked.and(Expr::node(effect).negated()));
        let due = self.observe(Gate::Held(bound, waiting));
        self.watch(Expr::condition(ExprKind::Ticked).and(Expr::previously(due)))
    }

    /// Adds an observer that is true once a run has played `scenario`.
    pub fn played(&mut self, scenario: &Scenario) -> NodeId {
        let mut earlier = None;
        for &stage in &scenario.stages {
            let met = earlier.into_iter().map(Expr::previously).fold(Expr::node(stage), Expr::and);
            let met = self.watch(met);
            earlier = Some(self.observe(Gate::Latched(met)));
        }
        let spoilt = scenario.avoid.map(|avoid| Expr::node(self.observe(Gate::Latched(avoid))).negated());
        self.watch(earlier.map(Expr::node).into_iter().chain(spoilt).fold(Expr::truth(true), Expr::and))
    }

    /// The faults that the conditions of `scenario` name, also through signals, functions and trees.
    pub fn faults_named_by(&self, scenario: &Scenario) -> Vec<FaultId> {
        let mut named = BTreeSet::new();
        for node in self.cone(scenario.stages.iter().copied().chain(scenario.avoid)) {
            match &self.nodes[node].gate {
                Gate::Basic(fault) => named.extend([*fault]),
                Gate::Condition(condition) => self.walk_deep(condition, &mut |expr| {
                    named.extend(if let ExprKind::Active(pick) = &expr.kind { pick.options() } else { &[] });
                }),
                _ => {}
            }
        }
        named.into_iter().collect()
    }

    /// `roots` and every observer that they depend on, in order.
    pub fn cone(&self, roots: impl IntoIterator<Item = NodeId>) -> BTreeSet<NodeId> {
        let (mut cone, mut pending) = (BTreeSet::new(), Vec::from_iter(roots));
        while let Some(node) = pending.pop() {
            if cone.insert(node) {
                pending.extend(self.nodes[node].gate.reads());
            }
        }
        cone
    }

    /// The observers whose past `node` depends on. A search for it must keep them in its states.
    pub fn memory_of(&self, node: NodeId) -> Vec<NodeId> {
        let mut memory = BTreeSet::new();
        for id in self.cone([node]) {
            match &self.nodes[id].gate {
                Gate::Held(..) | Gate::Within(..) | Gate::Total(..) | Gate::Pand(_) | Gate::Latched(_) => {
                    memory.extend([id])
                }
                Gate::Sequence(sequence) if sequence.stages.len() > 1 => memory.extend([id]),
                Gate::Condition(condition) => condition.walk(&mut |expr| {
                    memory.extend(if let ExprKind::Previously(earlier) = expr.kind {
                        Some(earlier)
                    } else {
                        None
                    });
                }),
                _ => {}
            }
        }
        memory.into_iter().collect()
    }
}
