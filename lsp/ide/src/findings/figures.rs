//! The probability of each tree and each gate.

use faultweave_fta::{Analysis, Probability, Question};
use faultweave_safety::trees::{analyse, mission_hours, occasion, significant, translate};

use super::Pass;

pub(super) fn find(pass: &mut Pass<'_>) {
    let model = pass.model;
    let question = Question { mission: mission_hours(model, None), ..Question::default() };
    for (tree_id, tree) in model.trees.iter_enumerated() {
        if pass.limits.check().is_err() {
            return;
        }
        let translation = translate(model, &[tree_id]);
        // Gates come after their inputs, so a top that is too hard does not keep the small gates from their figures.
        for (id, node) in
            model.nodes.iter_enumerated().filter(|(_, it)| it.tree == Some(tree_id) && it.name.is_some())
        {
            let Some(&image) = translation.nodes.get(&id) else { continue };
            if pass.limits.check().is_err() {
                return;
            }
            let analysis = analyse(&translation.forest, image, &question, &pass.limits);
            let span = if id == tree.top { tree.claim.span } else { node.span };
            text(&analysis, question.mission).into_iter().for_each(|text| pass.note(span, text));
        }
    }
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
