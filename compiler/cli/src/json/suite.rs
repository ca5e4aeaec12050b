//! What `tests` writes.

use faultweave_model::suite::{Status, Suite};
use schemars::JsonSchema;
use serde::Serialize;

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
        let complete = suite.goals.iter().all(|goal| goal.status != Status::Unknown) && max_faults.is_none();
        Generated { suite, complete, max_faults }
    }
}
