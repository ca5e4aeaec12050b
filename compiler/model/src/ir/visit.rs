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
            Quantified(_, counter, body) => vec![&counter.lo, &counter.hi, body],
        }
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
