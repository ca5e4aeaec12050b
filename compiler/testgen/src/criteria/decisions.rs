//! Conditions inside decisions: MC/DC, and the boundaries of comparisons and of timers.
//!
//! A goal's condition evaluates only what the decision itself does, in the same order, so it can neither
//! fail where the decision would not nor claim a value that was never looked at.

use faultweave_model::ir::*;
use faultweave_search::{Answer, Limits, Query, Scope, Searcher, Target};

use crate::fallible::cannot_fail;
use crate::goal::Goal;

/// A guard, a `when` or an `if`.
pub struct Decision {
    /// Its name in ids: its transition's id, or its machine and line.
    pub name: String,
    pub site: Site,
    pub home: Option<StateId>,
    pub atoms: Vec<Atom>,
}

/// A condition without `&&`, `||`, `=>` or `!` at its top.
pub struct Atom {
    pub expr: Expr,
    /// What makes the decision evaluate it.
    pub reached: Expr,
    /// What the rest must then give, if it is false and if it is true, for its value to be the one that decides.
    deciding: [Expr; 2],
    /// The `when .. for` whose condition it is part of, which is evaluated after every step too.
    debounce: Option<(TransitionId, Duration)>,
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

fn atoms_of(decision: &Expr) -> Vec<Atom> {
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
            *atom = Atom { debounce: Some((id, *wait)), ..alone };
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
        found.push(Decision { name, site: Site::Tried(id), home: transition.source, atoms });
    }
    each_statement(model, |stmt, site, name| {
        if let StmtKind::If(condition, ..) = &stmt.kind {
            found.push(Decision { name: name(), site, home: None, atoms: atoms_of(condition) });
        }
    });
    found
}

impl Decision {
    /// `condition` at each site that evaluates `atom`.
    pub fn beats(&self, model: &Model, atom: &Atom, condition: &Expr) -> Vec<Beat> {
        let watched = atom.debounce.map(|(id, _)| {
            // The clock of a fault's transition also runs without the fault, but no implementation has it then.
            let exists = model.transitions[id].fault.map_or(Expr::truth(true), Expr::active);
            Beat { site: Site::Watched(id), condition: Some(exists.and(condition.clone())) }
        });
        [Beat { site: self.site, condition: Some(condition.clone()) }].into_iter().chain(watched).collect()
    }

    /// The goal that `condition` holds where `atom` is evaluated.
    ///
    /// In a `when .. for`, a test shows that only if it lasts the whole wait. So that is the goal, if a run can do it.
    fn goal(&self, model: &mut Model, atom: &Atom, case: Case, limits: &Limits) -> Goal {
        let stages = vec![self.beats(model, atom, &case.condition)];
        let once = model.observe(Gate::Sequence(Sequence { stages, breakers: Vec::new() }));
        let goal = Goal { home: self.home, ..Goal::unless(case.id, Target::Node(once), &case.excuse) };
        let Some((id, wait)) = atom.debounce else { return goal };
        let almost = all_but_a_tick(model, wait, once);
        let lasts =
            Target::Node(model.watch(Expr::previously(almost).and(Expr::condition(ExprKind::Ticked))));
        let Transition { machine, fault, .. } = model.transitions[id];
        let can_last = limits.check().is_ok() && {
            let mut searcher = Searcher::new(model, vec![lasts.clone()], Scope::with_faults(fault), limits);
            matches!(searcher.reach(&Query::about(0..1))[..], [Answer::Reached(_)])
        };
        if can_last { Goal { target: lasts, owner: Some(machine), ..goal } } else { goal }
    }
}

/// One way for an atom to be evaluated, and what to say if it never is.
struct Case {
    id: String,
    condition: Expr,
    excuse: String,
}

/// An observer that is true once `node` has been for all but the last tick of `wait`.
fn all_but_a_tick(model: &mut Model, wait: Duration, node: NodeId) -> NodeId {
    if wait.ticks == 1 {
        node
    } else {
        model.observe(Gate::Held(Duration { ticks: wait.ticks - 1, ..wait }, node))
    }
}

pub fn mcdc(model: &mut Model, limits: &Limits) -> Vec<Goal> {
    let mut goals = Vec::new();
    for decision in decisions(model) {
        for (number, atom) in (1..).zip(&decision.atoms) {
            for (value, has_it) in [(true, atom.expr.clone()), (false, atom.expr.clone().negated())] {
                let condition =
                    atom.reached.clone().and(has_it).and(atom.deciding[usize::from(value)].clone());
                let (text, place) = (model.quote(atom.expr.span), model.place(atom.expr.span));
                let excuse = format!("`{text}` never decides the outcome by being {value} ({place})");
                let id = format!("mcdc:{}:{number}:{value}", decision.name);
                goals.push(decision.goal(model, atom, Case { id, condition, excuse }, limits));
            }
        }
    }
    goals
}

/// The conditions under which the left side of a comparison of integers is just below, at and just above the right.
fn boundaries(model: &Model, name: &str, number: usize, atom: &Atom) -> Vec<Case> {
    let ExprKind::Binary(op, a, b) = &atom.expr.kind else { return Vec::new() };
    if !op.is_comparison() || !matches!(a.ty, Type::Int { .. }) {
        return Vec::new();
    }
    let just_below = |a: &Expr, b: &Expr| {
        let next = Expr::binary(BinaryOp::Add, a.clone(), Expr::integer(1));
        Expr::binary(BinaryOp::Lt, a.clone(), b.clone()).and(Expr::binary(BinaryOp::Eq, next, b.clone()))
    };
    let sides = [
        ("below", "one less than", just_below(a, b)),
        ("at", "equal to", Expr::binary(BinaryOp::Eq, *a.clone(), *b.clone())),
        ("above", "one more than", just_below(b, a)),
    ];
    let (left, right, place) = (model.quote(a.span), model.quote(b.span), model.place(atom.expr.span));
    let boundary = |(side, words, condition)| Case {
        id: format!("boundary:{name}:{number}:{side}"),
        condition: atom.reached.clone().and(condition),
        excuse: format!("`{left}` is never {words} `{right}` there ({place})"),
    };
    sides.map(boundary).into()
}

pub fn boundary_values(model: &mut Model, limits: &Limits) -> Vec<Goal> {
    let mut goals = Vec::new();
    for decision in decisions(model) {
        for (number, atom) in (1..).zip(&decision.atoms) {
            for case in boundaries(model, &decision.name, number, atom) {
                goals.push(decision.goal(model, atom, case, limits));
            }
        }
    }
    for signal in model.signals.indices() {
        let value = &model.signals[signal].value;
        for (number, atom) in (1..).zip(if value.ty == Type::Bool && cannot_fail(model, value) {
            atoms_of(value)
        } else {
            Vec::new()
        }) {
            for Case { id, condition, excuse } in boundaries(model, &model.signal_name(signal), number, &atom)
            {
                goals.push(Goal::unless(id, Target::Node(model.watch(condition)), &excuse));
            }
        }
    }
    goals.extend(timers(model));
    goals
}

/// Each timed transition is taken, and for each `after` something else happens in the last tick before it.
fn timers(model: &mut Model) -> Vec<Goal> {
    let mut goals = Vec::new();
    for (id, copies) in
        Vec::from_iter(model.transitions_by_id().into_iter().map(|(id, copies)| (id.to_owned(), copies)))
    {
        let Transition { ref trigger, source, .. } = model.transitions[copies[0]];
        if let (&Trigger::After(wait), Some(state)) = (trigger, source) {
            let inside = model.watch(Expr::in_state(state));
            let entering = model
                .transitions
                .iter_enumerated()
                .filter(|(_, t)| t.target.is_some_and(|to| model.is_within(model.initial_leaf(to), state)));
            let again = entering
                .map(|(id, _)| Expr::condition(ExprKind::Took(id)))
                .fold(Expr::truth(false), Expr::or);
            let still = Expr::previously(model.nodes.next_idx()).and(again.negated());
            let stays = model.watch(Expr::node(inside).and(Expr::previously(inside).negated().or(still)));
            let almost = all_but_a_tick(model, wait, stays);
            let early = model.observe(Gate::Within(wait, stays));
            let acts = model.watch(
                Expr::previously(almost)
                    .and(Expr::previously(early))
                    .and(Expr::condition(ExprKind::Ticked).negated()),
            );
            let excuse = "nothing but a tick can happen one tick before it is due, in a stay that did not begin by re-entering the state";
            goals.push(Goal {
                home: source,
                ..Goal::unless(format!("boundary:{id}:before"), Target::Node(acts), excuse)
            });
        } else if matches!(trigger, Trigger::When(_) | Trigger::On(Stimulus::Event(_))) {
            continue;
        }
        goals.push(Goal::taking(model, format!("boundary:{id}:due"), copies));
    }
    goals
}
