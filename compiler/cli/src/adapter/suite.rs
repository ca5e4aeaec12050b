//! Suites from files, and the check that a suite is one of the spec's.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, ensure};
use faultweave_model::interp::Interpreter;
use faultweave_model::suite::{FORMAT, Replayed, Suite, Test};
use faultweave_rig::Subject;
use serde::de::DeserializeOwned;

/// Reads a suite that `faultweave tests --format json` wrote, or that someone wrote by hand.
pub fn read_suite(path: &Path) -> anyhow::Result<Suite> {
    read_json(path, "a suite as `faultweave tests --format json` writes it")
}

/// Reads a file that the tool wrote, which should be `what`.
pub fn read_json<T: DeserializeOwned>(path: &Path, what: &str) -> anyhow::Result<T> {
    let text = fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .with_context(|| format!("{} is not {what}", path.display()))
}

/// Checks that every expectation of a suite is what the spec gives.
///
/// Only such a suite is run: a pass of any other would say nothing about the spec.
pub fn check_suite(subject: &Subject<'_>, suite: &Suite) -> anyhow::Result<()> {
    let model = subject.tested();
    ensure!(suite.format == FORMAT, "it has format {}, and this program reads format {FORMAT}", suite.format);
    ensure!(
        suite.tick_ms == model.tick_ms,
        "its tick is {} ms, and the spec's is {} ms",
        suite.tick_ms,
        model.tick_ms
    );
    let (interp, mut ids) = (Interpreter::new(model), HashSet::new());
    for test in &suite.tests {
        ensure!(ids.insert(&test.id), "two of its tests have the id `{}`", test.id);
        replay(&interp, test).with_context(|| format!("the spec disagrees with test `{}`", test.id))?;
    }
    Ok(())
}

/// Replays a test, with the failure that is woven into it.
pub(super) fn replay(interp: &Interpreter<'_>, test: &Test) -> anyhow::Result<Replayed> {
    Ok(test.run.replay(&interp.for_test(test.failure.as_deref()).map_err(anyhow::Error::msg)?)?)
}
