//! Tests that are made while they run, of which only those that go wrong are kept.

use faultweave_model::suite::Test;

use crate::runner::{Outcome, Runner};
use crate::session::Verdict;
use crate::settings::Settings;

/// Where the tests come from.
pub trait Source {
    /// The next test, unless there are to be no more.
    fn next(&mut self) -> Option<Test>;

    /// Hears how the latest test has fared. If that is not a pass, it says whether to keep the test.
    fn note(&mut self, test: &Test, outcome: &Outcome) -> bool;
}

/// Runs the tests of `source`. Gives those that it has kept, and any whose pass was taken back later.
pub fn run_stream(source: &mut impl Source, settings: &Settings) -> Vec<(Test, Outcome)> {
    let (mut runner, mut held) = (Runner::new(settings), Vec::<(usize, Test)>::new());
    while let Some(test) = source.next() {
        if runner.attempt(&test).is_none() {
            break;
        }
        let position = runner.outcomes().len() - 1;
        let outcome = &runner.outcomes()[position];
        let (is_kept, has_passed) = (source.note(&test, outcome), outcome.verdict == Verdict::Pass);
        // Only the latest pass can still be taken back.
        if has_passed {
            held.retain(|&(at, _)| runner.outcomes().get(at).is_some_and(|it| it.verdict != Verdict::Pass));
        }
        held.extend((is_kept || has_passed).then_some((position, test)));
    }
    let outcomes = runner.finish();
    let held = held.into_iter().filter_map(|(at, test)| Some((test, outcomes.get(at)?.clone())));
    held.filter(|(_, outcome)| outcome.verdict != Verdict::Pass).collect()
}
