//! What `mutate` writes.

use faultweave_model::interp::Interpreter;
use faultweave_model::ir::{Model, Place};
use faultweave_model::suite::{Run, Stamp, Version};
use faultweave_testgen::mutants::{Diff, Mutant, Verdict};
use schemars::JsonSchema;
use serde::Serialize;

use crate::render::mutants::Score;

/// What a suite does to the mutants of a spec.
#[derive(Serialize, JsonSchema)]
pub struct Mutants<'a> {
    format: Version,
    #[serde(flatten)]
    score: Score,
    /// Whether every mutant was decided, with no limit on faults.
    complete: bool,
    mutants: Vec<Entry<'a>>,
    /// Which share of the mutants was tried, unless all were.
    #[serde(skip_serializing_if = "Option::is_none")]
    shard: Option<Stamp>,
}

#[derive(Serialize, JsonSchema)]
struct Entry<'a> {
    id: &'a str,
    kind: &'static str,
    #[schemars(extend("enum" = ["killed", "survived", "equivalent", "excluded", "unknown"]))]
    verdict: &'static str,
    edits: Vec<Edit>,
    /// The test that kills it.
    #[serde(skip_serializing_if = "Option::is_none")]
    test: Option<&'a str>,
    /// If it survives, a run that would kill it.
    #[serde(skip_serializing_if = "Option::is_none")]
    trace: Option<Run>,
    /// Why it is excluded or unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
}

#[derive(Serialize, JsonSchema)]
struct Edit {
    #[serde(flatten)]
    place: Place,
    before: String,
    after: String,
}

impl<'a> Mutants<'a> {
    pub fn new(
        model: &Model,
        verdicts: &'a [(Mutant, Verdict)],
        score: Score,
        max_faults: Option<u32>,
        shard: Option<Stamp>,
    ) -> Self {
        let interp = Interpreter::new(model);
        let is_bounded = max_faults.is_some_and(|most| (most as usize) < model.faults.len());
        let mutants = verdicts.iter().map(|it| Entry::new(&interp, it)).collect();
        Mutants { format: Version, score, complete: score.unknown == 0 && !is_bounded, mutants, shard }
    }
}

impl<'a> Entry<'a> {
    fn new(interp: &Interpreter<'_>, (mutant, verdict): &'a (Mutant, Verdict)) -> Self {
        let diffs = mutant.edits.iter().map(|edit| edit.diff(interp.model));
        let edits = diffs.map(|Diff { place, before, after }| Edit { place, before, after }).collect();
        let entry = Entry {
            id: &mutant.id,
            kind: mutant.kind.name(),
            verdict: "equivalent",
            edits,
            test: None,
            trace: None,
            reason: None,
        };
        match verdict {
            Verdict::Killed(test) => Entry { verdict: "killed", test: Some(test), ..entry },
            Verdict::Survived(trace) => {
                Entry { verdict: "survived", trace: Some(Run::record(interp, trace)), ..entry }
            }
            Verdict::Equivalent => entry,
            Verdict::Excluded(reason) => Entry { verdict: "excluded", reason: Some(reason), ..entry },
            Verdict::Unknown(reason) => Entry { verdict: "unknown", reason: Some(reason), ..entry },
        }
    }
}
