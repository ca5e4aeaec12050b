//! Transitions and states that are proved unreachable, with every fault allowed.

use faultweave::verify::Warning;
use faultweave_model::ir::Span;
use indexmap::IndexMap;

use super::Pass;
use crate::diagnostics::Level;

/// The instances of an array share their text, so it is dead only if it is so in all of them.
pub(super) fn show(pass: &mut Pass<'_>, unreached: &[&Warning]) {
    let model = pass.model;
    let transitions = model.transitions_by_id().into_values().map(|it| model.transitions[it[0]].span);
    let texts = (transitions.map(|span| (span, "takes this transition")))
        .chain(model.states.iter().map(|state| (state.span, "enters this state")));
    let mut alive = IndexMap::<Span, (usize, &str)>::new();
    texts.for_each(|(span, words)| alive.entry(span).or_insert((0, words)).0 += 1);
    for warning in unreached {
        alive.entry(warning.place.span).and_modify(|(instances, _)| *instances -= 1);
    }
    let is_certain = !pass.mitigations_command;
    let proviso = if is_certain { "" } else { ", unless a mitigation brings it about" };
    for (span, (_, words)) in alive.into_iter().filter(|(_, (instances, _))| *instances == 0) {
        pass.remark(span, Level::Hint, "unreached", format!("no run {words}{proviso}")).is_dead = is_certain;
    }
}
