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
use crate::symptom::Symptom;
use crate::trouble::{Trouble, excerpt};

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

/// Gives each of `failures` a shorter run with the same symptom, if one is found. Says to how many it has come
/// within `patience`, of which none takes more than half of what is left.
pub fn shrink_failures<'t>(
    subject: &Subject,
    failures: impl IntoIterator<Item = (&'t Test, &'t mut Outcome)>,
    settings: &Settings,
    patience: Duration,
) -> usize {
    let (began, mut runner, mut examined) = (Instant::now(), Runner::new(settings), 0);
    for (test, outcome) in failures {
        if began.elapsed() >= patience || (settings.interrupted)() {
            break;
        }
        examined += 1;
        let until = patience - patience.saturating_sub(began.elapsed()) / 2;
        let symptom = Symptom::of(subject, test, &outcome.verdict);
        let Some((step, symptom)) = outcome.verdict.failed_step().zip(symptom) else { continue };
        let mut attempt = |candidate: &Test| {
            let Some(verdict) = (began.elapsed() < until).then(|| runner.attempt(candidate)).flatten() else {
                return Answer::Enough;
            };
            // A run that goes wrong in another way may show another bug, and would hide this one.
            let is_alike = |other: Symptom| other.resembles(&symptom, subject.tested());
            match verdict.failed_step() {
                Some(step) if Symptom::of(subject, candidate, &verdict).is_some_and(is_alike) => {
                    Answer::Fails(step, verdict)
                }
                None if verdict != Verdict::Pass => Answer::Enough,
                _ => Answer::Survives,
            }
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
    examined
}
