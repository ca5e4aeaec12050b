//! Where the machines read each variable and signal, and what must hold there for evaluation to get that far.

use faultweave_model::interp::Interpreter;
use faultweave_model::ir::*;
use rustc_hash::FxHashSet;

use super::decisions::{Debounce, decisions, each_statement};
use crate::fallible::cannot_fail;

/// Into how many signals one expression is followed with their conditions. Signals can share exponentially many.
const MAX_FOLLOWED: usize = 64;

/// The conditions of a transition, or a statement, that read something.
#[derive(Clone)]
pub struct Use {
    /// Its name in ids.
    pub name: String,
    /// One of these comes when it does.
    pub beats: Vec<Beat>,
    /// The `when .. for` whose condition reads it.
    pub debounce: Option<Debounce>,
}

/// The uses of each variable and signal: first those in transitions' conditions, then those in statements.
pub struct Uses {
    pub vars: IndexVec<VarId, Vec<Use>>,
    pub signals: IndexVec<SignalId, Vec<Use>>,
}

impl Uses {
    pub fn of(interp: &Interpreter<'_>) -> Uses {
        let model = interp.model;
        let mut uses = Uses {
            vars: model.vars.iter().map(|_| Vec::new()).collect(),
            signals: model.signals.iter().map(|_| Vec::new()).collect(),
        };
        for decision in decisions(model).into_iter().filter(|it| matches!(it.site, Site::Tried(_))) {
            for atom in &decision.atoms {
                for (read, reached) in reads(interp, &atom.expr, Some(&atom.reached)) {
                    let beats = decision.beats(model, atom, reached.as_ref().unwrap_or(&atom.reached));
                    uses.add(read, Use { name: decision.name.clone(), beats, debounce: atom.debounce });
                }
            }
        }
        each_statement(model, |stmt, site, name| {
            let updated = match stmt.kind {
                StmtKind::Assign { var, op: Some(_), .. } => Some((Read::Var(var), None)),
                _ => None,
            };
            let operands = stmt.operands().into_iter().flat_map(|operand| reads(interp, operand, None));
            for (read, condition) in updated.into_iter().chain(operands) {
                uses.add(read, Use { name: name(), beats: vec![Beat { site, condition }], debounce: None });
            }
        });
        uses
    }

    fn add(&mut self, read: Read, new: Use) {
        let known = match read {
            Read::Var(id) => &mut self.vars[id],
            Read::Signal(id) => &mut self.signals[id],
        };
        match known.last_mut() {
            Some(last) if last.name == new.name => {
                let further = Vec::from_iter(new.beats.into_iter().filter(|it| !last.beats.contains(it)));
                last.beats.extend(further);
            }
            _ => known.push(new),
        }
    }
}

#[derive(Clone, Copy)]
enum Read {
    Var(VarId),
    Signal(SignalId),
}

/// What `expr` reads if it is `reached`, each with the condition under which it does.
fn reads(interp: &Interpreter<'_>, expr: &Expr, reached: Option<&Expr>) -> Vec<(Read, Option<Expr>)> {
    let mut reader = Reader { interp, found: Vec::new(), followed: 0 };
    reader.exactly(expr, reached);
    reader.found
}

struct Reader<'m> {
    interp: &'m Interpreter<'m>,
    found: Vec<(Read, Option<Expr>)>,
    followed: usize,
}

impl Reader<'_> {
    fn exactly(&mut self, expr: &Expr, reached: Option<&Expr>) {
        let also = |condition| both(reached, condition);
        match &expr.kind {
            // No observer may choose, so none can tell which way such an expression goes.
            ExprKind::Logic(..) | ExprKind::If(..) | ExprKind::Var(_) | ExprKind::Signal(_)
                if expr.operands().first().is_some_and(|it| it.chooses()) =>
            {
                self.roughly(expr, reached)
            }
            ExprKind::Logic(op, left, right) => {
                self.exactly(left, reached);
                let goes_on = if *op == LogicOp::Or { left.clone().negated() } else { (**left).clone() };
                self.exactly(right, also(goes_on).as_ref());
            }
            ExprKind::If(condition, then, otherwise) => {
                self.exactly(condition, reached);
                self.exactly(then, also((**condition).clone()).as_ref());
                self.exactly(otherwise, also(condition.clone().negated()).as_ref());
            }
            ExprKind::Var(pick) => {
                let picked = self.picked(pick, reached);
                self.found.extend(picked.into_iter().map(|(id, reached)| (Read::Var(id), reached)));
            }
            ExprKind::Signal(pick) => {
                self.picked(pick, reached).into_iter().for_each(|(id, reached)| self.signal(id, reached));
            }
            // Their bodies have locals that the site does not.
            ExprKind::Quantified(_, counter, body) => {
                [&counter.lo, &counter.hi].into_iter().for_each(|bound| self.exactly(bound, reached));
                self.roughly(body, reached);
            }
            ExprKind::Call(function, args) => {
                args.iter().for_each(|arg| self.exactly(arg, reached));
                self.roughly(&self.interp.model.functions[*function].body, reached);
            }
            _ => expr.operands().into_iter().for_each(|operand| self.exactly(operand, reached)),
        }
    }

    /// Each option of `pick`, with the condition under which it is the one.
    fn picked<Id: Copy>(&mut self, pick: &Pick<Id>, reached: Option<&Expr>) -> Vec<(Id, Option<Expr>)> {
        let Pick::Indexed { index, first, options } = pick else {
            return vec![(pick.options()[0], reached.cloned())];
        };
        self.exactly(index, reached);
        let option = |(at, &id)| {
            let value = Expr { ty: index.ty.clone(), ..Expr::integer(at) };
            let is_it = Expr::binary(BinaryOp::Eq, (**index).clone(), value);
            (id, both(reached, is_it))
        };
        (*first..).zip(options.iter()).map(option).collect()
    }

    fn signal(&mut self, id: SignalId, reached: Option<Expr>) {
        let (interp, value) = (self.interp, &self.interp.model.signals[id].value);
        let (mut is_overridden, mut has_locals) = (false, false);
        for (fault, instead) in interp.wiring.override_values(id) {
            is_overridden = true;
            self.roughly(instead, both(reached.as_ref(), Expr::active(fault)).as_ref());
        }
        value.walk(&mut |it| has_locals |= matches!(it.kind, ExprKind::Quantified(..)));
        let is_safe = !has_locals && (!is_overridden || cannot_fail(interp, value));
        self.followed += 1;
        if is_safe && self.followed <= MAX_FOLLOWED {
            self.exactly(value, reached.as_ref());
        } else {
            self.roughly(value, reached.as_ref());
        }
        self.found.push((Read::Signal(id), reached));
    }

    /// Takes all that `expr` names to be read.
    fn roughly(&mut self, expr: &Expr, reached: Option<&Expr>) {
        let (interp, mut pending, mut seen) = (self.interp, vec![expr], FxHashSet::default());
        while let Some(expr) = pending.pop() {
            interp.model.walk_deep(expr, &mut |expr| match &expr.kind {
                ExprKind::Var(pick) => {
                    self.found.extend(pick.options().iter().map(|&id| (Read::Var(id), reached.cloned())));
                }
                ExprKind::Signal(pick) => {
                    for &id in pick.options().iter().filter(|&&id| seen.insert(id)) {
                        self.found.push((Read::Signal(id), reached.cloned()));
                        pending.extend(interp.wiring.override_values(id).map(|(_, instead)| instead));
                    }
                }
                _ => {}
            });
        }
    }
}

/// `condition`, tested only where `reached` holds.
pub fn both(reached: Option<&Expr>, condition: Expr) -> Option<Expr> {
    reached.cloned().into_iter().chain([condition]).reduce(Expr::and)
}
