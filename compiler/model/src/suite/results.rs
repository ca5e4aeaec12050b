//! The verdicts on an implementation, as they are stored.

use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Output, Stamp, Test, Tolerances, Version};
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
    /// The requirements that have a failed test.
    pub failed_requirements: Vec<String>,
    /// The failures that have one.
    pub failed_failures: Vec<String>,
    /// The terms on which the tests were run.
    #[serde(flatten)]
    pub terms: Terms,
    /// Each test that has a verdict.
    pub results: Vec<TestResult>,
    /// Which share of the suite was run, unless all of it was.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Stamp>,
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
    /// A shorter test that fails too, if one was found.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shrunk: Option<Shrunk>,
}

/// A test that fails in its last step.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Shrunk {
    /// The test.
    #[serde(flatten)]
    pub test: Test,
    /// What the implementation sent in that step.
    pub actual: Vec<Output>,
}
