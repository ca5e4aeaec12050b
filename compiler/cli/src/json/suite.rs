//! What `tests` writes.

use faultweave_model::suite::Suite;
use faultweave_testgen::mutants::UNDECIDED;
use schemars::JsonSchema;
use serde::Serialize;

use crate::Status;

/// A suite of tests, and what became of the goals that it was made for.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "Suite")]
pub struct Generated<'a> {
    #[serde(flatten)]
    suite: &'a Suite,
    /// Whether every goal was decided, with no limit on faults.
    #[serde(default)]
    complete: bool,
    /// How many different faults a test could inject, if that is fewer than the spec has.
    #[serde(skip_serializing_if = "Option::is_none")]
    max_faults: Option<u32>,
}

impl<'a> Generated<'a> {
    pub fn new(suite: &'a Suite, max_faults: Option<u32>) -> Self {
        let complete = Status::of_suite(suite) == Status::Ok
            && suite.goals.iter().all(|goal| goal.reason.as_deref() != Some(UNDECIDED))
            && max_faults.is_none();
        Generated { suite, complete, max_faults }
    }
}
