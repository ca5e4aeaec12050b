//! What a change does, in one line.

use faultweave_diagnostics::wording::counted;
use faultweave_diff::{Check, Diff, Edit, Hazard, Verdict};
use indexmap::IndexSet;

use crate::text::document::{Line, Piece, bad, doubt, good, plain};

/// The parts of the line.
#[derive(Default)]
struct Parts(Vec<Piece>);

impl Parts {
    /// Adds `count` of `noun` with the words that follow, unless there are none. If the search `is_open`, there may be more.
    fn count(&mut self, style: fn(&str) -> Piece, is_open: bool, count: usize, noun: &str, rest: &str) {
        let at_least = if is_open { "at least " } else { "" };
        self.0.extend((count > 0).then(|| style(&format!("{at_least}{}{rest}", counted(count, noun)))));
    }
}

pub fn headline(diff: &Diff) -> Line {
    let (mut parts, neutral) = (Parts::default(), |text: &str| plain(text));
    let causes_are_open = diff.causes().any(|it| it.caveat.is_some());
    let (single, others): (Vec<_>, Vec<_>) =
        diff.causes().flat_map(Hazard::new_causes).partition(|cause| cause.faults.len() == 1);
    let single = IndexSet::<_>::from_iter(single.iter().map(|cause| &cause.faults[0]));
    parts.count(bad, causes_are_open, single.len(), "new single point", " of failure");
    parts.count(
        bad,
        causes_are_open,
        others.len(),
        if single.is_empty() { "new cause" } else { "other new cause" },
        "",
    );

    let checks_are_open = diff.checks.iter().any(Check::is_open);
    let violated = diff.checks.iter().filter(|check| check.is_newly_violated()).count();
    parts.count(bad, checks_are_open, violated, "check", " newly violated");

    let removed = diff.claims.iter().filter(|claim| claim.is_removed).count();
    let lost = diff.claims.iter().filter(|claim| claim.is_lost()).count();
    let claims_are_open = lost < diff.claims.len();
    parts.count(bad, false, removed, "claim", " removed");
    parts.count(bad, claims_are_open, lost - removed, "claim", " weakened");

    let figures_are_open = diff.figures.iter().any(|figure| figure.is_open());
    let risen = diff.figures.iter().filter(|figure| figure.has_risen()).count();
    let moved = diff.figures.iter().filter(|figure| !figure.is_open()).count() - risen;
    parts.count(bad, figures_are_open, risen, "higher figure", "");
    parts.count(
        doubt,
        figures_are_open,
        moved,
        if risen > 0 { "other figure" } else { "figure" },
        " changed",
    );

    if parts.0.is_empty() {
        let changed = diff.causes().filter(|it| it.has_changed()).count();
        parts.count(neutral, causes_are_open, changed, "hazard", " with other causes");
        let changed = diff.checks.iter().filter(|check| !check.is_open()).count();
        parts.count(neutral, checks_are_open, changed, "check", " new or with another verdict");
    }
    let edits = |wanted: &[Edit]| diff.declarations.iter().filter(|it| wanted.contains(&it.edit)).count();
    let is_all = parts.0.is_empty();
    parts.count(neutral, false, edits(&[Edit::Renamed]), "declaration", " renamed");
    match diff.behaviour.verdict {
        Verdict::Same | Verdict::SameUpTo(_) if !is_all => {}
        Verdict::Same | Verdict::SameUpTo(_) if !diff.has_outputs => {
            let edited = edits(&[Edit::Added, Edit::Removed, Edit::Changed, Edit::Reordered]);
            parts.count(doubt, false, edited, "declaration", " edited");
            parts.0.push(doubt("no outputs to compare"));
        }
        Verdict::Same => parts.0.push(good("same behaviour")),
        Verdict::SameUpTo(most) => {
            parts.0.push(doubt(&format!("same behaviour with at most {}", counted(most as usize, "fault"))));
        }
        Verdict::Differs(_) if diff.differs_in_names => parts.0.push(doubt("new names in the interface")),
        Verdict::Differs(_) if diff.behaviour.same_without_faults => {
            parts.0.push(doubt("different behaviour under faults"));
        }
        Verdict::Differs(_) => parts.0.push(doubt("different behaviour")),
        Verdict::Unknown(_) => parts.0.push(doubt("behaviour unknown")),
    }
    if causes_are_open || checks_are_open || claims_are_open {
        parts.0.push(doubt("some causes or verdicts unknown"));
    }
    parts.0.extend(figures_are_open.then(|| doubt("some figures unknown")));

    let mut line = Vec::from_iter(parts.0.into_iter().flat_map(|part| [plain(", "), part]));
    line[0] = plain("This change: ");
    line.push(plain("."));
    line
}
