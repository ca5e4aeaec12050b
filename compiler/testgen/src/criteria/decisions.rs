//! The conditions inside decisions, and MC/DC.
//!
//! A goal's condition evaluates only what the decision itself does, in the same order, so it can neither
//! fail where the decision would not nor claim a value that was never looked at.

use faultweave_model::ir::*;
use faultweave_model::suite::{GoalId, GoalKind};
use faultweave_search::{Answer, Limits, Prover, Query, Scope, Target};

use crate::goal::Goal;

/// A guard, a `when` or an `if`.
pub struct Decision {
    /// Its name in ids: its transition's id, or its machine and line.
    pub name: String,
    pub site: Site,
    pub required_state: Option<StateId>,
    pub atoms: Vec<Atom>,
}

/// A condition without `&&`, `||`, `=>` or `!` at its top.
pub struct Atom {
    pub expr: Expr,
    /// What makes the decision evaluate it.
    pub reached: Expr,
    /// What the rest must then give, if it is false and if it is true, for its value to be the one that decides.
    deciding: [Expr; 2],
    /// The `when .. for` whose condition it is part of.
    pub debounce: Option<Debounce>,
}

/// A `when .. for`. Its condition is also evaluated after every step.
#[derive(Clone, Copy)]
pub struct Debounce {
    transition: TransitionId,
    pub wait: Duration,
}

fn atoms(expr: &Expr, reached: Expr, deciding: [Expr; 2], found: &mut Vec<Atom>) {
    match &expr.kind {
        ExprKind::Literal(_) => {}
        ExprKind::Unary(UnaryOp::Not, inner) => {
            let [if_false, if_true] = deciding;
            atoms(inner, reached, [if_true, if_false], found);
        }
        ExprKind::Logic(op, left, right) => {
            let left = if *op == LogicOp::Implies { left.clone().negated() } else { (**left).clone() };
            // With this value the left operand hands the decision on to the right, which must then agree.
            let onward = *op == LogicOp::And;
            let has = |expr: &Expr| if onward { expr.clone() } else { expr.clone().negated() };
            let mut of_left = deciding.clone();
            of_left[usize::from(onward)] = has(right).and(deciding[usize::from(onward)].clone());
            atoms(&left, reached.clone(), of_left, found);
            atoms(right, reached.and(has(&left)), deciding, found);
        }
        _ => found.push(Atom { expr: expr.clone(), reached, deciding, debounce: None }),
    }
}

/// The atoms of a decision, in the order of evaluation. One with `choose` has none.
pub fn atoms_of(decision: &Expr) -> Vec<Atom> {
    let mut found = Vec::new();
    if !decision.chooses() {
        atoms(decision, Expr::truth(true), [Expr::truth(true), Expr::truth(true)], &mut found);
    }
    found
}

/// The atoms of a transition's `when` and guard.
fn atoms_of_transition(id: TransitionId, transition: &Transition) -> Option<Vec<Atom>> {
    let mut atoms = atoms_of(&transition.conditions().cloned().reduce(Expr::and)?);
    if let Trigger::Debounce(condition, wait) = &transition.trigger {
        // Until it is due, the guard is not looked at.
        for (atom, alone) in atoms.iter_mut().zip(atoms_of(condition)) {
            *atom = Atom { debounce: Some(Debounce { transition: id, wait: *wait }), ..alone };
        }
    }
    Some(atoms)
}

/// Visits each statement of the machines and faults, with its site and its name in ids.
pub fn each_statement<'m>(model: &'m Model, mut visit: impl FnMut(&'m Stmt, Site, &dyn Fn() -> String)) {
    for (machine, block) in
        model.blocks().filter(|&(machine, _)| model.machines[machine].mitigation.is_none())
    {
        Stmt::walk(block, &mut |stmt| {
            let name = || {
                let Place { line, column, .. } = model.place(stmt.span);
                format!("{}@{line}.{column}", model.machines[machine].name)
            };
            visit(stmt, Site::Statement(machine, stmt.span), &name);
        });
    }
}

/// The guards and `when` conditions, then the `if` statements.
pub fn decisions(model: &Model) -> Vec<Decision> {
    let mut found = Vec::new();
    for (id, transition) in model.behaviour_transitions() {
        let Some(atoms) = atoms_of_transition(id, transition) else { continue };
        let copies = model
            .transitions
            .iter()
            .filter(|other| transition.fault.is_some() && other.id == transition.id)
            .count();
        let name = if copies > 1 {
            format!("{}@{}", transition.id, model.machines[transition.machine].name)
        } else {
            transition.id.clone()
        };
        found.push(Decision { name, site: Site::Tried(id), required_state: transition.source, atoms });
    }
    each_statement(model, |stmt, site, name| {
        if let StmtKind::If(condition, ..) = &stmt.kind {
            found.push(Decision { name: name(), site, required_state: None, atoms: atoms_of(condition) });
        }
    });
    found
}

impl Decision {
    /// `condition` at each site that evaluates `atom`.
    pub fn visits(&self, model: &Model, atom: &Atom, condition: &Expr) -> Vec<SiteVisit> {
        let watched = atom.debounce.map(|Debounce { transition: id, .. }| {
            // The clock of a fault's transition also runs without the fault, but no implementation has it then.
            let exists = model.transitions[id].fault.map_or(Expr::truth(true), Expr::active);
            SiteVisit { site: Site::Watched(id), condition: Some(exists.and(condition.clone())) }
        });
        [SiteVisit { site: self.site, condition: Some(condition.clone()) }]
            .into_iter()
            .chain(watched)
            .collect()
    }

    /// The goal that `atom` is evaluated in `case`.
    pub fn goal(&self, model: &mut Model, atom: &Atom, case: Case, limits: &Limits) -> Goal {
        let visits = self.visits(model, atom, &case.condition);
        Goal { required_state: self.required_state, ..case.goal(model, visits, atom.debounce, limits) }
    }
}

/// One way for an atom to be evaluated, and what to say if it never is.
pub struct Case {
    pub id: GoalId,
    pub condition: Expr,
    pub explanation: String,
}

impl Case {
    /// The goal that one of `visits` comes.
    ///
    /// In a `debounce`, a test shows a case only if it lasts the whole wait. So that is the goal, if a run can do it.
    pub fn goal(
        self,
        model: &mut Model,
        visits: Vec<SiteVisit>,
        debounce: Option<Debounce>,
        limits: &Limits,
    ) -> Goal {
        let once = model.observe(Gate::Sequence(Sequence { stages: vec![visits], breakers: Vec::new() }));
        let lasting =
            debounce.filter(|_| limits.check().is_ok()).and_then(|Debounce { transition, wait }| {
                let almost = held(model, once, Duration { ticks: wait.ticks - 1, ..wait });
                let lasts = model.watch(Expr::previously(almost).and(Expr::condition(ExprKind::Ticked)));
                let scope = Scope::with_faults(model.transitions[transition].fault);
                let prover = Prover::new(model, vec![Target::Node(lasts)], scope, limits);
                matches!(
                    prover.reach(&Query { any_run: true, ..Query::about([0]) })[..],
                    [Answer::Reached(_)]
                )
                .then_some(lasts)
            });
        Goal::unless(self.id, Target::Node(lasting.unwrap_or(once)), &self.explanation)
    }
}

/// An observer that is true once `node` has been for `time`, which may be none.
pub fn held(model: &mut Model, node: NodeId, time: Duration) -> NodeId {
    if time.ticks == 0 { node } else { model.observe(Gate::Held(time, node)) }
}

pub fn mcdc(model: &mut Model, limits: &Limits) -> Vec<Goal> {
    let mut goals = Vec::new();
    for decision in decisions(model) {
        for (number, atom) in (1..).zip(&decision.atoms) {
            for (value, has_it) in [(true, atom.expr.clone()), (false, atom.expr.clone().negated())] {
                let condition =
                    atom.reached.clone().and(has_it).and(atom.deciding[usize::from(value)].clone());
                let text = model.quote(atom.expr.span);
                let place = model.place(atom.expr.span);
                let explanation = format!("`{text}` never decides the outcome by being {value} ({place})");
                let id = GoalKind::Mcdc.id(format_args!("{}:{number}:{value}", decision.name));
                goals.push(decision.goal(model, atom, Case { id, condition, explanation }, limits));
            }
        }
    }
    goals
}
