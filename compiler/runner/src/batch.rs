//! Many tests: shared among adapters, and shrunk where they failed.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{io, thread};

use faultweave_model::suite::Test;
use faultweave_rig::Subject;
use faultweave_rig::shrink::{Answer, shrink};

use crate::runner::{Outcome, Runner, run};
use crate::session::Verdict;
use crate::settings::Settings;
use crate::trouble::{Trouble, excerpt};

/// How many tests are shrunk and told step by step. One bug often fails hundreds in the same way.
pub const DETAILED_TESTS: usize = 10;

/// How often a long run says how far it is.
const PROGRESS_PERIOD: Duration = Duration::from_secs(5);

/// Deals the tests out in turn, so that each always meets the same adapter after the same tests.
///
/// A test has no outcome if the run was stopped before it.
pub fn run_side_by_side(tests: &[Test], rigs: &[Settings]) -> io::Result<Vec<Option<Outcome>>> {
    let progress = Mutex::new((vec![0; rigs.len()], Instant::now()));
    let work = |job: usize| {
        run(tests.iter().skip(job).step_by(rigs.len()), &rigs[job], |done| {
            let (counts, told) = &mut *progress.lock().unwrap_or_else(PoisonError::into_inner);
            counts[job] = done;
            if told.elapsed() >= PROGRESS_PERIOD {
                rigs[job].log(&format!("ran {} of {} tests\n", counts.iter().sum::<usize>(), tests.len()));
                *told = Instant::now();
            }
        })
    };
    let mut shares = thread::scope(|scope| -> io::Result<Vec<_>> {
        let workers =
            (0..rigs.len()).map(|job| thread::Builder::new().spawn_scoped(scope, move || work(job)));
        let workers = workers.collect::<Result<Vec<_>, _>>()?;
        let ended = workers
            .into_iter()
            .map(|it| it.join().unwrap_or_else(|payload| std::panic::resume_unwind(payload)));
        Ok(ended.map(Vec::into_iter).collect())
    })?;
    Ok((0..tests.len()).map(|at| shares[at % rigs.len()].next()).collect())
}

/// Gives the first few failed tests a shorter run that fails too, if one is found within `patience`.
pub fn shrink_failures(
    subject: &Subject,
    tests: &[Test],
    outcomes: &mut [Option<Outcome>],
    settings: &Settings,
    patience: Duration,
) {
    let (began, mut runner) = (Instant::now(), Runner::new(settings));
    let unpassed = tests.iter().zip(outcomes).filter_map(|(test, it)| Some((test, it.as_mut()?)));
    for (test, outcome) in unpassed.filter(|(_, it)| it.verdict != Verdict::Pass).take(DETAILED_TESTS) {
        let Verdict::Fail { step, .. } = outcome.verdict else { continue };
        let mut attempt = |candidate: &Test| match (began.elapsed() < patience)
            .then(|| runner.attempt(candidate))
            .flatten()
        {
            Some(verdict @ Verdict::Fail { step, .. }) => Answer::Fails(step, verdict),
            Some(Verdict::Pass) => Answer::Survives,
            Some(Verdict::Error { .. }) | None => Answer::Enough,
        };
        outcome.shrunk = shrink(subject, test, step, &mut attempt).map(Box::new);
    }
    // These runs have no verdicts of their own, so all that is left to tell is how the adapter ends.
    for outcome in runner.finish() {
        if let Verdict::Error { trouble: trouble @ Trouble::FailedAtExit(_), .. } = outcome.verdict {
            settings.warn(&format!("while failed tests were shrunk, {trouble}"));
            for line in outcome.stderr.lines() {
                settings.log(&format!("  | {}\n", excerpt(line.as_bytes())));
            }
        }
    }
}
