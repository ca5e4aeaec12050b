//! Suites from files, and the check that a suite is one of the spec's.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, ensure};
use faultweave_model::Model;
use faultweave_model::interp::Interpreter;
use faultweave_model::suite::{FORMAT, Replayed, Suite, Test};

/// Reads a suite that `faultweave tests --format json` wrote, or that someone wrote by hand.
pub fn read_suite(path: &Path) -> anyhow::Result<Suite> {
    let text = fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    serde_json::from_str(text.trim_start_matches('\u{feff}')).with_context(|| {
        format!("{} is not a suite as `faultweave tests --format json` writes it", path.display())
    })
}

/// A suite whose every expectation is what the spec gives.
///
/// Only such a suite is run: a pass of any other would say nothing about the spec.
pub struct CheckedSuite<'a> {
    pub(super) interp: Interpreter<'a>,
    tests: &'a [Test],
}

impl<'a> CheckedSuite<'a> {
    /// Replays each test on the model.
    pub fn new(model: &'a Model, suite: &'a Suite) -> anyhow::Result<CheckedSuite<'a>> {
        ensure!(
            suite.format == FORMAT,
            "it has format {}, and this program reads format {FORMAT}",
            suite.format
        );
        ensure!(
            suite.tick_ms == model.tick_ms,
            "its tick is {} ms, and the spec's is {} ms",
            suite.tick_ms,
            model.tick_ms
        );
        let checked = CheckedSuite { interp: Interpreter::new(model), tests: &suite.tests };
        let mut ids = HashSet::new();
        for test in &suite.tests {
            ensure!(ids.insert(&test.id), "two of its tests have the id `{}`", test.id);
            checked.replay(test).with_context(|| format!("the spec disagrees with test `{}`", test.id))?;
        }
        Ok(checked)
    }

    /// The tests.
    pub fn tests(&self) -> &'a [Test] {
        self.tests
    }

    /// The interpreter of a test, which knows the failure that is woven into it.
    pub(super) fn interpreter(&self, test: &Test) -> anyhow::Result<Interpreter<'a>> {
        self.interp.for_test(test.failure.as_deref()).map_err(anyhow::Error::msg)
    }

    pub(super) fn replay(&self, test: &Test) -> anyhow::Result<Replayed> {
        Ok(test.run.replay(&self.interpreter(test)?)?)
    }
}
