//! The verdicts on an implementation, as they are stored.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Deviation, GoalId, Output, Stamp, Test, Tolerances, Version};
use crate::ir::Place;

/// How the tests of a suite fared.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Results {
    #[allow(missing_docs)]
    pub format: Version,
    /// How many tests passed.
    pub passed: usize,
    /// How many ran and did not. It includes the errors, so that a script that asks only for it is safe.
    pub failed: usize,
    /// How many had an error.
    pub errors: usize,
    /// How many have no verdict: the run was interrupted, or the adapter cannot deliver from an empty channel.
    pub not_run: usize,
    /// How many goals of the suite are unknown.
    pub unknown_goals: usize,
    /// How many of those the project accepts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accepted_goals: Option<NonZeroUsize>,
    /// How many goals the tests list, unless they list none. A goal of several shards counts in the first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub planned_goals: Option<usize>,
    /// How many of those are confirmed: the implementation has passed a step that meets or shows each.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confirmed_goals: Option<usize>,
    /// The goals that the tests list and that are not confirmed, in the order of their ids.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unconfirmed_goals: Vec<GoalId>,
    /// The known deviations that the tests go round.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub deviations: Vec<Deviation>,
    /// The requirements that have a failed test.
    pub failed_requirements: Vec<String>,
    /// The failures that have one.
    pub failed_failures: Vec<String>,
    /// The terms on which the tests were run.
    #[serde(flatten)]
    pub terms: Terms,
    /// Each test that has a verdict.
    pub results: Vec<TestResult>,
    /// The tests among those that the suite does not have: detours after a failure, and explored runs that failed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub extra_tests: Vec<Test>,
    /// What was explored after the suite, if that was asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub explored: Option<Explored>,
    /// Which share of the suite was run, unless all of it was.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Stamp>,
}

impl Results {
    /// The different causes of the tests that did not pass.
    pub fn causes(&self) -> BTreeSet<&str> {
        self.results.iter().filter_map(|result| result.cause.as_deref()).collect()
    }
}

/// The random runs after a suite. Only some of those that failed have results of their own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Explored {
    /// The seed.
    pub seed: u64,
    /// How many runs were made.
    pub runs: u64,
    /// How many of them did not pass.
    pub failed_runs: u64,
    /// How many steps they made.
    pub steps: u64,
    /// For how long those steps waited.
    pub waited_ms: u64,
    /// Whether it ended before its time, or made no run.
    pub cut_short: bool,
}

impl Explored {
    /// This and `other` together.
    #[must_use]
    pub fn and(self, other: Explored) -> Explored {
        Explored {
            seed: self.seed,
            runs: self.runs.saturating_add(other.runs),
            failed_runs: self.failed_runs.saturating_add(other.failed_runs),
            steps: self.steps.saturating_add(other.steps),
            waited_ms: self.waited_ms.saturating_add(other.waited_ms),
            cut_short: self.cut_short || other.cut_short,
        }
    }
}

/// What a pass was judged by, besides its test, and who earned it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Terms {
    /// How late each output could be that has a tolerance.
    pub tolerances_ms: Tolerances,
    /// In real time, how early or late any output could be; `null` in virtual time.
    pub slack_ms: Option<u64>,
    /// The command or the address of each adapter.
    pub adapters: Vec<String>,
}

/// How one test fared.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct TestResult {
    /// Its id.
    pub id: String,
    /// How it ended.
    pub verdict: Verdict,
    /// A fingerprint of the test that was run, so that the result cannot stand for a changed one.
    pub digest: String,
    /// Unless it passed, what happened.
    #[serde(flatten)]
    pub stoppage: Option<Stoppage>,
    /// If it failed, how the outputs differ.
    #[serde(flatten)]
    pub difference: Option<Difference>,
    /// A shorter test that goes wrong in the same way, if one was found.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shrunk: Option<Shrunk>,
    /// Unless it passed, its cause in a few words. Tests that seem to have one cause have the same words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
}

/// How a test ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// Every step gave the expected outputs.
    Pass,
    /// A step gave others.
    Fail,
    /// The adapter did not keep to the protocol.
    Error,
}

/// Where a test ended without a pass.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Stoppage {
    /// The step, from 1, with 0 for the start.
    pub step: usize,
    /// What went wrong.
    pub message: String,
    /// The end of the adapter's stderr.
    pub stderr: String,
}

/// The outputs of the step that failed.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Difference {
    /// The spec's.
    pub expected: Vec<Output>,
    /// The implementation's.
    pub actual: Vec<Output>,
    /// Each `send` that is expected, or in a silent step each transition taken.
    pub sources: Vec<Place>,
}

/// A test that fails in its last step.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Shrunk {
    /// The test.
    #[serde(flatten)]
    pub test: Test,
    /// What the implementation sent in that step, which after an error is nothing.
    pub actual: Vec<Output>,
}
