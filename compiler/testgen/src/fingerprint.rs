//! Fingerprints of the text that a goal is about, so that accepting the goal holds only for that text.

use faultweave_model::hash::digest;
use faultweave_model::ir::Model;
use rustc_hash::FxHashMap;

use crate::mutants::mutants;

/// How many hexadecimal digits a fingerprint has.
const DIGITS: usize = 10;

/// The fingerprint of each of `goals`. That of a transition is of its text, and that of a mutant of the text that it
/// changes and of the change. Any other goal is about the whole spec.
pub fn fingerprints(model: &Model, goals: &[&str]) -> Vec<String> {
    if goals.is_empty() {
        return Vec::new();
    }
    let transitions =
        model.transitions.iter().map(|it| (format!("transition:{}", it.id), model.quote(it.span)));
    let mutants = mutants(model).into_iter().filter(|it| goals.contains(&it.id.as_str()));
    let texts = FxHashMap::from_iter(transitions.chain(mutants.map(|it| (it.id.clone(), it.text(model)))));
    let whole = model.hash();
    goals.iter().map(|&goal| digest(texts.get(goal).unwrap_or(&whole))[..DIGITS].into()).collect()
}
