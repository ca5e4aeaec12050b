//! How many small mistakes in an implementation a suite catches.
#![allow(missing_docs, reason = "a comment on a field is its description in the schema, and some need none")]

mod score;
mod text;

use std::collections::BTreeMap;

use faultweave_model::hash::digest;
use faultweave_model::ir::Place;
use faultweave_model::suite::{GoalId, Job, Stamp, Suite, Version};
use faultweave_search::Doubt;
use faultweave_testgen::generate;
pub use faultweave_testgen::mutants::Kind;
use faultweave_testgen::mutants::{self, Diff, Mutant, assess};
use schemars::JsonSchema;
pub use score::Score;
use serde::{Serialize, Serializer};

use crate::tests::{Options, job};
use crate::{Result, Spec, Status, Trace};

/// What a suite does to the mutants of a spec.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Mutants {
    format: Version,
    #[serde(flatten)]
    pub score: Score,
    /// Whether every mutant was decided, with no limit on faults.
    pub complete: bool,
    pub mutants: Vec<Entry>,
    /// Which share of the mutants was tried, unless all were.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<Stamp>,
    /// The project's reasons for the undecided ones that it accepts.
    #[serde(skip)]
    accepted: BTreeMap<String, String>,
    /// Whether the work ran out before some mutant was decided.
    #[serde(skip)]
    lacked_work: bool,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Entry {
    pub id: GoalId,
    #[serde(serialize_with = "kind_name")]
    #[schemars(with = "String")]
    pub kind: Kind,
    #[schemars(with = "String", extend("enum" = ["killed", "survived", "equivalent", "excluded", "unknown"]))]
    pub verdict: Verdict,
    pub edits: Vec<Edit>,
    /// The test that kills it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test: Option<String>,
    /// If it survives, a run that would kill it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace: Option<Trace>,
    /// Why it is excluded or unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Edit {
    #[serde(flatten)]
    pub place: Place,
    pub before: String,
    pub after: String,
}

/// What a suite does to one mutant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// A test tells it from the spec.
    Killed,
    /// None does, though some run would.
    Survived,
    /// It is proved that no run does.
    Equivalent,
    /// An option or the rig rules out the runs that might.
    Excluded,
    /// No test does, and it is not known whether any run would.
    Unknown,
}

fn kind_name<S: Serializer>(kind: &Kind, to: S) -> Result<S::Ok, S::Error> {
    to.serialize_str(kind.name())
}

impl Spec {
    /// Measures the suite that the options ask for against the mutants of the spec. A shard is one of the mutants.
    pub fn mutate(&self, options: &Options) -> Result<Mutants> {
        let (subject, stored) = match &options.suite {
            // What a file says about its goals is not taken on trust.
            Some(path) => self.stored_suite(path, options).map(|(subject, suite)| {
                (subject, Some(Suite { goals: Vec::new(), warnings: Vec::new(), ..suite }))
            })?,
            None => (options.subject(self)?, None),
        };
        let whole = Options { shard: None, ..options.clone() }.resolve(self, &subject)?;
        let share = options.resolve(self, &subject)?;
        let (suite, verdicts) = self.context.search(|limits| {
            let suite = stored.unwrap_or_else(|| generate(&self.model, &whole, limits));
            suite.warnings.iter().for_each(|it| self.context.warn(it));
            let verdicts = assess(&self.model, &suite, &share, limits);
            (suite, verdicts)
        })?;
        let lacked_work = verdicts
            .iter()
            .any(|it| matches!(&it.1, mutants::Verdict::Unknown(why) if why.doubt == Doubt::Budget));
        let mutants = Vec::from_iter(verdicts.into_iter().map(|it| Entry::new(self, it)));
        let undecided = mutants.iter().filter(|it| it.verdict == Verdict::Unknown);
        let accepted = self.accepted(&Vec::from_iter(undecided.map(|it| &*it.id)));
        let score = Score { accepted: accepted.len(), ..Score::of(mutants.iter().map(|it| it.verdict)) };
        let is_bounded = options.max_faults.is_some_and(|most| (most as usize) < self.model.faults.len());
        let stamp = |shard| Stamp {
            shard,
            command: Job::Mutate,
            job: digest(&(job(&subject, &share), &suite.tests)),
        };
        let (complete, shard) = (score.unknown == 0 && !is_bounded, options.shard.map(stamp));
        Ok(Mutants { format: Version, score, complete, mutants, shard, accepted, lacked_work })
    }
}

impl Mutants {
    /// All is well if no mutant survives, and the project accepts each that is undecided.
    pub fn status(&self) -> Status {
        self.score.status()
    }
}

impl Entry {
    fn new(spec: &Spec, (mutant, verdict): (Mutant, mutants::Verdict)) -> Entry {
        let diffs = mutant.edits.iter().map(|edit| edit.diff(&spec.model));
        let edits = diffs.map(|Diff { place, before, after }| Edit { place, before, after }).collect();
        let Mutant { id, kind, .. } = mutant;
        let entry =
            Entry { id, kind, verdict: Verdict::Equivalent, edits, test: None, trace: None, reason: None };
        match verdict {
            mutants::Verdict::Killed(test) => Entry { verdict: Verdict::Killed, test: Some(test), ..entry },
            mutants::Verdict::Survived(run) => {
                Entry { verdict: Verdict::Survived, trace: Some(Trace::new(&spec.model, &run)), ..entry }
            }
            mutants::Verdict::Equivalent => entry,
            mutants::Verdict::Excluded(why) => {
                Entry { verdict: Verdict::Excluded, reason: Some(why), ..entry }
            }
            mutants::Verdict::Unknown(why) => {
                Entry { verdict: Verdict::Unknown, reason: Some(why.to_string()), ..entry }
            }
        }
    }
}
