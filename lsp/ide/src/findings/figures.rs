//! The probability of each tree and each gate.

use faultweave_fta::{Analysis, Probability, Question, analyse};
use faultweave_model::ir::{Model, Span};
use faultweave_safety::trees::{Mission, occasion, significant, translate};
use faultweave_search::Limits;

use super::Pass;

pub(super) fn find(pass: &mut Pass<'_>) -> faultweave::Result<()> {
    let model = pass.model;
    let notes = pass.spec.context.search(|limits| notes(model, limits))?;
    notes.into_iter().for_each(|(span, id, text)| pass.note((span, &id), text));
    Ok(())
}

/// The place and id of each tree and named node, with what to say of it.
fn notes(model: &Model, limits: &Limits) -> Vec<(Span, String, String)> {
    let mut notes = Vec::new();
    let question = Question { mission: Mission::of(Some(model), None).hours, ..Question::default() };
    for (tree_id, tree) in model.trees.iter_enumerated() {
        if limits.check().is_err() {
            return notes;
        }
        let translation = translate(model, &[tree_id]);
        // Gates come after their inputs, so a top that is too hard does not keep the small gates from their figures.
        for (id, node) in
            model.nodes.iter_enumerated().filter(|(_, it)| it.tree == Some(tree_id) && it.name.is_some())
        {
            let Some(&image) = translation.nodes.get(&id) else { continue };
            if limits.check().is_err() {
                return notes;
            }
            let analysis = analyse(&translation.forest, image, &question, limits);
            let (outer, own) = (&tree.claim.name, node.name.clone().unwrap_or_default());
            let (span, name) = match outer.contains(['.', '[']) {
                _ if id == tree.top => (tree.claim.span, outer.clone()),
                true => (node.span, format!("{outer}.{own}")),
                false => (node.span, own),
            };
            notes.extend(text(&analysis, question.mission).map(|text| (span, name, text)));
        }
    }
    notes
}

/// Nothing, if nothing is known.
fn text(analysis: &Analysis, mission: f64) -> Option<String> {
    let figure = match &analysis.probability {
        Probability::Exact(it) => significant(*it),
        Probability::Between { lower: 0.0, upper: 1.0, .. } => return None,
        Probability::Between { lower, upper, reason } => {
            format!("between {} and {} (bounds only: {reason})", significant(*lower), significant(*upper))
        }
    };
    Some(format!("Probability{}: {figure}", occasion(analysis, mission)))
}
