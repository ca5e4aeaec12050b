//! The boundaries of comparisons and of timers.

use faultweave_model::interp::Interpreter;
use faultweave_model::ir::*;
use faultweave_model::suite::GoalKind;
use faultweave_search::{Limits, Target};

use super::decisions::{Atom, Case, atoms_of, decisions, held};
use super::reading::Reader;
use super::uses::{Use, Uses, about};
use crate::fallible::cannot_fail;
use crate::goal::Goal;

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
    let left = model.quote(a.span);
    let right = model.quote(b.span);
    let place = model.place(atom.expr.span);
    let boundary = |(side, words, condition)| Case {
        id: GoalKind::Boundary.id(format_args!("{name}:{number}:{side}")),
        condition: atom.reached.clone().and(condition),
        explanation: format!("`{left}` is never {words} `{right}` there ({place})"),
    };
    sides.map(boundary).into()
}

pub fn goals(model: &mut Model, limits: &Limits) -> Vec<Goal> {
    let mut goals = Vec::new();
    for decision in decisions(model) {
        for (number, atom) in (1..).zip(&decision.atoms) {
            for case in boundaries(model, &decision.name, number, atom) {
                goals.push(decision.goal(model, atom, case, limits));
            }
        }
    }
    let signals = Uses::of(model).signals.into_iter_enumerated();
    let interp = Interpreter::new(model);
    let is_plain = |value: &Expr| value.ty == Type::Bool && cannot_fail(&interp, value);
    for (signal, uses) in Vec::from_iter(signals.filter(|&(id, _)| is_plain(&model.signals[id].value))) {
        goals.extend(inside_signal(model, signal, &uses, limits));
    }
    goals.extend(timers(model));
    goals
}

/// The comparisons in a signal count where a machine reads it. If none does, they count after each step.
/// They never count while an override hides them.
fn inside_signal(model: &mut Model, signal: SignalId, uses: &[Use], limits: &Limits) -> Vec<Goal> {
    let (name, value) = (model.signal_name(signal), &model.signals[signal].value);
    let cases = (1..).zip(atoms_of(value)).flat_map(|(number, atom)| boundaries(model, &name, number, &atom));
    let debounce = uses.iter().filter_map(|it| it.debounce).max_by_key(|it| it.wait.ticks);
    let cases = Vec::from_iter(cases);
    let shows = uses.is_empty().then(|| Reader::shows(model, signal));
    let goal = |case: Case| {
        if let Some(shows) = &shows {
            let condition = shows.clone().and(case.condition);
            return Goal::unless(case.id, Target::Node(model.watch(condition)), &case.explanation);
        }
        let narrowed = |visit: &SiteVisit| SiteVisit {
            site: visit.site,
            condition: visit.condition.iter().chain([&case.condition]).cloned().reduce(Expr::and),
        };
        let visits = uses.iter().flat_map(|it| &it.visits).map(narrowed).collect();
        about(case.goal(model, visits, debounce, limits), uses)
    };
    cases.into_iter().map(goal).collect()
}

/// Each timed transition is taken, and for each `after` something else happens in the last tick before it.
fn timers(model: &mut Model) -> Vec<Goal> {
    let mut goals = Vec::new();
    for (id, copies) in
        Vec::from_iter(model.transitions_by_id().into_iter().map(|(id, copies)| (id.to_owned(), copies)))
    {
        let Transition { ref trigger, source, .. } = model.transitions[copies[0]];
        if let (&Trigger::After(wait), Some(state)) = (trigger, source) {
            let acts = last_tick(model, state, wait).and(Expr::condition(ExprKind::Ticked).negated());
            let (id, target) =
                (GoalKind::Boundary.id(format_args!("{id}:before")), Target::Node(model.watch(acts)));
            let explanation = "nothing but a tick can happen one tick before it is due";
            goals.push(Goal { required_state: source, ..Goal::unless(id, target, explanation) });
        } else if matches!(trigger, Trigger::When(_) | Trigger::On(Stimulus::Event(_))) {
            continue;
        }
        goals.push(Goal::taking(model, GoalKind::Boundary.id(format_args!("{id}:due")), copies));
    }
    goals
}

/// Whether the step began with the machine in `state` for one tick less than `wait`.
fn last_tick(model: &mut Model, state: StateId, wait: Duration) -> Expr {
    let inside = model.watch(Expr::in_state(state));
    let enters = |it: &Transition| {
        it.target.is_some_and(|to| model.entered(model.common_parent(it.source, to), to).contains(&state))
    };
    let entries = model.transitions.iter_enumerated().filter(|(_, it)| enters(it));
    let entered =
        entries.map(|(id, _)| Expr::condition(ExprKind::Took(id))).fold(Expr::truth(false), Expr::or);
    let stays = Expr::node(inside).and(Expr::previously(inside)).and(entered.negated());
    // A gate's clock starts again only when its input is false, so this is false until the first tick of each stay.
    let has_ticked = Expr::previously(model.nodes.next_idx()).or(Expr::condition(ExprKind::Ticked));
    let aging = model.watch(stays.and(has_ticked));
    let [almost, due] = [wait.ticks - 1, wait.ticks].map(|age| match age.checked_sub(1) {
        None => inside,
        Some(ticks) => held(model, aging, Duration { ticks, ..wait }),
    });
    Expr::previously(almost).and(Expr::previously(due).negated())
}
