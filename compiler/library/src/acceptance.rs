//! Goals that stay unknown, and that the project accepts as such.

use std::collections::BTreeMap;

use faultweave_diagnostics::wording::counted;
use faultweave_model::suite::{GoalId, Status, Suite};
use faultweave_project::FILE_NAME;
use faultweave_testgen::fingerprints;

use crate::{Notice, Spec};

/// Advice on accepting goals is given if there are no more than this.
const FEW: usize = 20;

impl Spec {
    /// The project's reason for each of the `unknown` goals that it accepts. Tells of acceptances that have lapsed.
    pub(crate) fn accepted(&self, unknown: &[&str]) -> BTreeMap<String, String> {
        let acceptances = self.origin.entry.as_ref().map_or(&[][..], |entry| &entry.accept);
        let is_named = |goal: &&str| acceptances.iter().any(|it| it.goal == *goal);
        let goals =
            Vec::from_iter(unknown.iter().copied().filter(|goal| unknown.len() <= FEW || is_named(goal)));
        let (mut accepted, mut entries) = (BTreeMap::new(), Vec::new());
        for (goal, text) in goals.iter().zip(fingerprints(&self.model, &goals)) {
            match acceptances.iter().find(|it| it.goal == *goal) {
                Some(it) if it.text.as_ref() == Some(&text) => {
                    _ = accepted.insert(it.goal.clone(), it.reason.clone())
                }
                Some(it) => self.context.warn(format_args!(
                    "the acceptance of {goal} in {FILE_NAME} {}; if its reason holds, write `text = \"{text}\"`",
                    if it.text.is_some() {
                        "has lapsed, since the text that it names has changed"
                    } else {
                        "has no `text`"
                    }
                )),
                None => entries.push(format!("  {{ goal = {goal:?}, text = \"{text}\", reason = \"\" }},\n")),
            }
        }
        if !entries.is_empty() {
            self.context.tell(Notice::Hint(&format!(
                "to accept {}, give the reasons in the [[spec]] of {FILE_NAME}:\naccept = [\n{}]",
                counted(entries.len(), "unknown goal"),
                entries.concat()
            )));
        }
        accepted
    }

    /// Marks the goals of `suite` that the project accepts, and no others. Those that it has `missed` could be covered.
    pub(crate) fn accept(&self, suite: &mut Suite, missed: &[GoalId]) {
        let unknown =
            suite.goals.iter().filter(|goal| goal.status == Status::Unknown && !missed.contains(&goal.id));
        let mut accepted = self.accepted(&Vec::from_iter(unknown.map(|goal| &*goal.id)));
        suite.goals.iter_mut().for_each(|goal| goal.accepted = accepted.remove(&*goal.id));
    }
}
