//! Fingerprints of the text that a goal is about, so that accepting the goal holds only for that text.

use faultweave_model::hash::digest;
use faultweave_model::ir::{ExprKind, Model, Span, Trigger};
use faultweave_model::suite::GoalKind;
use rustc_hash::FxHashMap;

use crate::mutants::mutations;

/// How many hexadecimal digits a fingerprint has.
const DIGITS: usize = 10;

/// The fingerprint of each of `goals`. That of a transition is of its text, and that of a mutant of the text that it
/// changes and of the change, each with the values of its constants. Any other goal is about the whole spec.
pub fn fingerprints(model: &Model, goals: &[&str]) -> Vec<String> {
    if goals.is_empty() {
        return Vec::new();
    }
    let transitions =
        model.transitions.iter().map(|it| (GoalKind::Transition.id(&it.id), (model.quote(it.span), it.span)));
    let mutants = mutations(model).filter(|it| goals.contains(&&*it.id));
    let texts = FxHashMap::from_iter(
        transitions.chain(mutants.map(|it| (it.id.clone(), (it.text(model), it.place())))),
    );
    let whole = model.hash();
    let fingerprint = |goal: &&str| match texts.get(*goal) {
        Some((text, place)) => digest(&(text, values_around(model, *place))),
        None => whole.clone(),
    };
    goals.iter().map(|goal| fingerprint(goal)[..DIGITS].into()).collect()
}

/// The values that constants have at `place`, and in the rest of the transition that it is in.
fn values_around(model: &Model, place: Span) -> Vec<i64> {
    let is_within = |inner: Span, outer: Span| {
        inner.file == outer.file && outer.start <= inner.start && inner.end <= outer.end
    };
    let around = model.transitions.iter().find(|it| is_within(place, it.span));
    let mut values = Vec::from_iter(around.and_then(|it| match it.trigger {
        Trigger::After(wait) | Trigger::Every(wait) | Trigger::Debounce(_, wait) => Some(wait.ticks as i64),
        Trigger::On(_) | Trigger::When(_) => None,
    }));
    let place = around.map_or(place, |it| it.span);
    model.clone().edit_expressions(&mut |expr| match &expr.kind {
        ExprKind::Literal(value) if is_within(expr.span, place) => values.extend(value.cells()),
        _ => {}
    });
    values
}
