//! What to tell the user after a run: what to add to the adapter, and how to go round a cause.

use faultweave_diagnostics::wording::counted;
use faultweave_model::suite::Deviation;
use faultweave_project::FILE_NAME;
use faultweave_testgen::fenced;
use serde_json::{Value as Json, json};

use super::campaign::Campaign;
use super::grouping::Cause;
use super::listing::DETAILED_CAUSES;
use crate::Notice;

/// A step is suggested only for a failure that has a run of at most so many.
const PLAIN_STEPS: usize = 20;

impl Campaign<'_> {
    pub fn advise(&self, causes: &[Cause]) {
        let context = &self.suite.spec.context;
        let mut unobeyed = self.trials.iter().filter_map(|it| Some((&it.test.id, it.unobeyed.as_ref()?)));
        if let Some((id, trouble)) = unobeyed.next() {
            context.warn(format_args!(
                "the goals of {} stay unknown. In `{id}`, a delivery is asked of a channel on which nothing should be queued, and {trouble}. Where the implementation has queued nothing, make the adapter do nothing and reply with no outputs",
                counted(1 + unobeyed.count(), "test"),
            ));
        }
        let causes = &causes[..causes.len().min(DETAILED_CAUSES)];
        if causes.is_empty() {
            return;
        }
        let entries = causes.iter().zip(self.suspects(causes)).filter_map(|(cause, suspects)| {
            // In a long run, or one that was not shrunk, most steps have nothing to do with the failure.
            let example = &self.trials[cause.example];
            let is_plain = example.is_examined && example.evidence()?.0.run.steps.len() <= PLAIN_STEPS;
            let kind = suspects.ranked.first().filter(|_| suspects.is_in_all && is_plain)?;
            fenced(&self.suite.spec.model, std::slice::from_ref(kind)).ok()?;
            Some(format!("\n# {}\n[[spec.deviation]]\n{}", cause.name, fields(kind)))
        });
        let entries = Vec::from_iter(entries);
        if !entries.is_empty() {
            context.tell(Notice::Hint(&format!(
                "if the code is to stay as it is for now, suites can go round it. This step is a guess, and no test would make it again, so check it, make it as narrow as you can, give the reason, and add it after the [[spec]] of {FILE_NAME}:{}",
                entries.join("\n")
            )));
        }
    }
}

/// The lines of its table. TOML writes strings, numbers and lists as JSON does.
fn fields(deviation: &Deviation) -> String {
    let fields = if let Json::Object(fields) = json!(deviation) { fields } else { Default::default() };
    Vec::from_iter(fields.iter().map(|(key, value)| format!("{key} = {value}"))).join("\n")
}
