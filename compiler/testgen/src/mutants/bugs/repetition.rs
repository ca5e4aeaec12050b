//! Flags and counts that are not cleared, so that a loop goes wrong only when it is gone round again.

use std::collections::BTreeSet;

use faultweave_model::ir::*;

use super::editor::{only_if, statement};
use super::{Bugs, MAX_PARTNERS, Site, acts, spread};

/// How often each loop is gone round.
pub const ROUNDS: i64 = 3;

impl Bugs<'_> {
    pub(super) fn of_repetition(&mut self, machine: MachineId) {
        let site = Site::Machine(machine);
        for (id, transition) in self.transitions(machine).into_iter().filter(|(_, it)| acts(it)) {
            if transition.target.zip(transition.source).is_some_and(|(to, from)| !self.leads(to, from)) {
                continue;
            }
            self.add(format_args!("third-time:{}", transition.id), site, move |editor| {
                editor.waypoints.extend((1..ROUNDS).map(|_| id));
                let times = editor.variable(machine, Type::Int { lo: 0, hi: ROUNDS - 1 });
                editor.on_taking(
                    id,
                    [times.write(Expr::binary(BinaryOp::Add, times.read(), Expr::integer(1)))],
                );
                editor.withhold(id, Expr::binary(BinaryOp::Eq, times.read(), Expr::integer(ROUNDS - 1)));
            });
        }
        spread(self.cleared_on_the_way(machine), MAX_PARTNERS)
            .into_iter()
            .for_each(|var| self.uncleared(var));
    }

    /// The variables that some statement sets back to their initial value.
    fn cleared_on_the_way(&self, machine: MachineId) -> BTreeSet<VarId> {
        let mut vars = BTreeSet::new();
        for (_, block) in self.model.blocks().filter(|(owner, _)| *owner == machine) {
            Stmt::walk(block, &mut |stmt| {
                if let StmtKind::Assign { var, .. } = stmt.kind {
                    vars.extend(is_reset(stmt, var, &self.model.vars[var].initial).then_some(var));
                }
            });
        }
        vars
    }

    /// The code clears `var` on the ways out of a state and not where the spec does, and forgets one of those ways.
    fn uncleared(&mut self, var: VarId) {
        let Var { machine, initial, .. } = &self.model.vars[var];
        let exits = self.transitions(*machine).into_iter().filter(|(_, it)| it.target.is_some());
        for (id, exit) in spread(exits, 2 * MAX_PARTNERS) {
            let mut assigns = false;
            Stmt::walk(&exit.body, &mut |stmt| assigns |= is_assignment(stmt, var));
            if assigns {
                continue;
            }
            let (name, machine, initial) = (self.model.var_name(var), *machine, initial.clone());
            self.add(format_args!("uncleared:{name}:{}", exit.id), Site::Machine(machine), move |editor| {
                let is_forgotten = editor.flag(machine);

                editor.rewrite().edit_statements(&mut |stmt| {
                    if is_reset(stmt, var, &initial) {
                        let (skip, own) = (vec![is_forgotten.set(false)], vec![stmt.clone()]);
                        *stmt = statement(StmtKind::If(is_forgotten.read(), skip, own));
                    } else if is_assignment(stmt, var) {
                        *stmt = only_if(Expr::truth(true), vec![stmt.clone(), is_forgotten.set(false)]);
                    }
                    true
                });
                editor.on_taking(id, [is_forgotten.set(true)]);
            });
        }
    }

    /// Whether the transitions of a machine can lead from `from` into `to`, whatever their guards.
    pub(super) fn leads(&self, from: StateId, to: StateId) -> bool {
        let model = self.model;
        let transitions = self.transitions(model.states[from].machine);
        let mut pending = vec![model.initial_leaf(from)];
        let mut seen = BTreeSet::from_iter(pending.clone());
        while let Some(leaf) = pending.pop() {
            if model.is_within(leaf, to) {
                return true;
            }
            let onward =
                transitions.iter().filter(|(_, it)| self.applies(it, leaf)).filter_map(|(_, it)| it.target);
            pending.extend(onward.map(|target| model.initial_leaf(target)).filter(|&next| seen.insert(next)));
        }
        false
    }
}

fn is_assignment(stmt: &Stmt, to: VarId) -> bool {
    matches!(stmt.kind, StmtKind::Assign { var, .. } if var == to)
}

fn is_reset(stmt: &Stmt, to: VarId, initial: &Value) -> bool {
    matches!(&stmt.kind, StmtKind::Assign { var, indices, op: None, value }
        if *var == to && indices.is_empty() && matches!(&value.kind, ExprKind::Literal(it) if it == initial))
}
