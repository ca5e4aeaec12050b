//! Walks over expressions and statements.

use super::*;

impl Expr {
    /// The expressions directly inside this one, in the order written.
    pub fn operands(&self) -> Vec<&Expr> {
        use ExprKind::*;
        match &self.kind {
            Literal(_) | Local(_) | Nominal | Len(_) | Node(_) | Previously(_) | Took(_) | Ticked => {
                Vec::new()
            }
            Var(pick) => pick.index().into_iter().collect(),
            Signal(pick) => pick.index().into_iter().collect(),
            InState(pick) => pick.index().into_iter().collect(),
            Active(pick) => pick.index().into_iter().collect(),
            Sent(_, filter) => filter.iter().map(|(_, filter)| &**filter).collect(),
            Unary(_, a) | Repeat(a, _) => vec![a],
            Binary(_, a, b) | Logic(_, a, b) | Index(a, b) | ChooseRange(a, b) => vec![a, b],
            If(c, a, b) => vec![c, a, b],
            Array(all) | Call(_, all) | ChooseAmong(all) => all.iter().collect(),
            Position(subscripts) => subscripts.iter().map(|it| &it.index).collect(),
            Quantified(_, counter, body) => vec![&counter.lo, &counter.hi, body],
        }
    }

    /// Whether it is a `choose`, or has one inside.
    pub fn chooses(&self) -> bool {
        matches!(self.kind, ExprKind::ChooseRange(..) | ExprKind::ChooseAmong(_))
            || self.operands().into_iter().any(Expr::chooses)
    }

    /// Visits this expression and all inside it, outermost first. Calls and signals are not followed.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        self.operands().into_iter().for_each(|operand| operand.walk(visit));
    }
}

impl Stmt {
    /// The expressions of this statement, but not those of the statements inside it.
    pub fn operands(&self) -> Vec<&Expr> {
        match &self.kind {
            StmtKind::Assign { indices, value, .. } => indices.iter().chain([value]).collect(),
            StmtKind::Let(_, value) | StmtKind::If(value, ..) => vec![value],
            StmtKind::Send(_, args) => args.iter().collect(),
            StmtKind::For(counter, _) => vec![&counter.lo, &counter.hi],
            StmtKind::Start(..) | StmtKind::Stop(_) => Vec::new(),
        }
    }

    /// Visits each statement of `block` and all inside them, in the order written.
    pub fn walk<'a>(block: &'a [Stmt], visit: &mut impl FnMut(&'a Stmt)) {
        for stmt in block {
            visit(stmt);
            match &stmt.kind {
                StmtKind::If(_, then, otherwise) => {
                    Stmt::walk(then, visit);
                    Stmt::walk(otherwise, visit);
                }
                StmtKind::For(_, body) => Stmt::walk(body, visit),
                _ => {}
            }
        }
    }
}

impl Transition {
    /// The conditions that must hold for it to be taken: that of its `when`, and its guard.
    pub fn conditions(&self) -> impl Iterator<Item = &Expr> {
        let when = match &self.trigger {
            Trigger::When(condition) | Trigger::Debounce(condition, _) => Some(condition),
            _ => None,
        };
        when.into_iter().chain(&self.guard)
    }
}

impl Model {
    /// Every `entry`, `exit` and transition block, with the machine that runs it.
    pub fn blocks(&self) -> impl Iterator<Item = (MachineId, &[Stmt])> {
        let of_states =
            self.states.iter().flat_map(|s| [(s.machine, &s.entry[..]), (s.machine, &s.exit[..])]);
        of_states.chain(self.transitions.iter().map(|t| (t.machine, &t.body[..])))
    }

    /// Visits `expr`, all inside it, and once each the functions and nominal signal values that it reads.
    pub fn walk_deep<'a>(&'a self, expr: &'a Expr, visit: &mut impl FnMut(&'a Expr)) {
        let mut seen = rustc_hash::FxHashSet::<*const Expr>::default();
        let mut pending = vec![expr];
        while let Some(root) = pending.pop() {
            root.walk(&mut |expr| {
                visit(expr);
                let read: Vec<&Expr> = match &expr.kind {
                    ExprKind::Call(function, _) => vec![&self.functions[*function].body],
                    ExprKind::Signal(pick) => {
                        pick.options().iter().map(|&s| &self.signals[s].value).collect()
                    }
                    _ => return,
                };
                pending.extend(read.into_iter().filter(|&body| seen.insert(body)));
            });
        }
    }
}

/// The same walks, for editing a copy of a model.
impl Expr {
    /// As [`Expr::operands`].
    pub fn operands_mut(&mut self) -> Vec<&mut Expr> {
        use ExprKind::*;
        match &mut self.kind {
            Var(Pick::Indexed { index: a, .. })
            | Signal(Pick::Indexed { index: a, .. })
            | InState(Pick::Indexed { index: a, .. })
            | Active(Pick::Indexed { index: a, .. })
            | Sent(_, Some((_, a)))
            | Unary(_, a)
            | Repeat(a, _) => vec![a],
            Binary(_, a, b) | Logic(_, a, b) | Index(a, b) | ChooseRange(a, b) => vec![a, b],
            If(c, a, b) => vec![c, a, b],
            Array(all) | Call(_, all) | ChooseAmong(all) => all.iter_mut().collect(),
            Position(subscripts) => subscripts.iter_mut().map(|it| &mut it.index).collect(),
            Quantified(_, counter, body) => vec![&mut counter.lo, &mut counter.hi, body],
            Literal(_)
            | Local(_)
            | Nominal
            | Len(_)
            | Node(_)
            | Previously(_)
            | Took(_)
            | Ticked
            | Var(_)
            | Signal(_)
            | InState(_)
            | Active(_)
            | Sent(_, None) => Vec::new(),
        }
    }

    /// Visits all inside this expression and then itself, so what `visit` puts in is not visited.
    pub fn edit(&mut self, visit: &mut impl FnMut(&mut Expr)) {
        self.operands_mut().into_iter().for_each(|operand| operand.edit(visit));
        visit(self);
    }
}

impl Stmt {
    /// As [`Stmt::operands`].
    pub fn operands_mut(&mut self) -> Vec<&mut Expr> {
        match &mut self.kind {
            StmtKind::Assign { indices, value, .. } => indices.iter_mut().chain([value]).collect(),
            StmtKind::Let(_, value) | StmtKind::If(value, ..) => vec![value],
            StmtKind::Send(_, args) => args.iter_mut().collect(),
            StmtKind::For(counter, _) => vec![&mut counter.lo, &mut counter.hi],
            StmtKind::Start(..) | StmtKind::Stop(_) => Vec::new(),
        }
    }

    /// Visits each statement of `block` and all inside them, and keeps those for which `visit` is true.
    pub fn edit(block: &mut Vec<Stmt>, visit: &mut impl FnMut(&mut Stmt) -> bool) {
        block.retain_mut(|stmt| {
            match &mut stmt.kind {
                StmtKind::If(_, then, otherwise) => {
                    Stmt::edit(then, visit);
                    Stmt::edit(otherwise, visit);
                }
                StmtKind::For(_, body) => Stmt::edit(body, visit),
                _ => {}
            }
            visit(stmt)
        });
    }
}

impl Model {
    /// As [`Model::blocks`].
    pub fn blocks_mut(&mut self) -> impl Iterator<Item = (MachineId, &mut Vec<Stmt>)> {
        let of_states =
            self.states.iter_mut().flat_map(|s| [(s.machine, &mut s.entry), (s.machine, &mut s.exit)]);
        of_states.chain(self.transitions.iter_mut().map(|t| (t.machine, &mut t.body)))
    }

    /// Applies [`Stmt::edit`] to every `entry`, `exit` and transition block.
    pub fn edit_statements(&mut self, visit: &mut impl FnMut(&mut Stmt) -> bool) {
        self.blocks_mut().for_each(|(_, block)| Stmt::edit(block, visit));
    }

    /// The conditions of the observers, and the `while` of each input and fault.
    pub fn conditions_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        let of_inputs = self.events.iter_mut().filter_map(|event| match &mut event.kind {
            EventKind::Input { possible, .. } => possible.as_mut(),
            EventKind::Output { .. } | EventKind::Message { .. } => None,
        });
        let of_nodes = self.nodes.iter_mut().filter_map(|node| match &mut node.gate {
            Gate::Condition(condition) => Some(condition),
            _ => None,
        });
        of_inputs.chain(self.faults.iter_mut().flat_map(|fault| &mut fault.possible)).chain(of_nodes)
    }

    /// Applies [`Expr::edit`] to the expressions of the machines, signals, functions and effects of faults.
    /// Observers and `while` conditions are left alone.
    pub fn edit_expressions(&mut self, visit: &mut impl FnMut(&mut Expr)) {
        self.edit_statements(&mut |stmt| {
            stmt.operands_mut().into_iter().for_each(|operand| operand.edit(visit));
            true
        });
        for transition in &mut self.transitions {
            if let Trigger::When(condition) | Trigger::Debounce(condition, _) = &mut transition.trigger {
                condition.edit(visit);
            }
            transition.guard.iter_mut().for_each(|guard| guard.edit(visit));
        }
        self.signals.iter_mut().for_each(|signal| signal.value.edit(visit));
        self.functions.iter_mut().for_each(|function| function.body.edit(visit));
        for effect in self.faults.iter_mut().flat_map(|fault| &mut fault.effects) {
            match &mut effect.kind {
                EffectKind::Override(_, expr) | EffectKind::Tamper(_, Tamper::Drop(Some(expr))) => {
                    expr.edit(visit)
                }
                EffectKind::Send(_, args) | EffectKind::Tamper(_, Tamper::Corrupt(args)) => {
                    args.iter_mut().for_each(|arg| arg.edit(visit))
                }
                _ => {}
            }
        }
    }
}
