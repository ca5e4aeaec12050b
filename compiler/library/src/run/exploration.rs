//! Going on after the suite with random runs, for as long as the user gives.
//!
//! A failure with a new symptom makes a pause, in which it is shrunk. From then on every other run keeps clear of the
//! steps that are suspected, since a long run would seldom get past them.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use faultweave_model::interp::Interpreter;
use faultweave_model::ir::Model;
use faultweave_model::suite::Test;
use faultweave_model::suite::results::Explored;
use faultweave_rig::Subject;
use faultweave_runner::{Outcome, Settings, Source, Symptom, Trouble, Verdict, run_stream};
use faultweave_testgen::explore::{Explorer, Purpose};
use faultweave_testgen::fenced;

use super::campaign::Campaign;
use super::grouping::by_symptoms;
use super::pace::Pace;
use super::trial::{Origin, Trial};
use crate::Result;
use crate::context::with_stack;

/// How many failed runs are kept: of those that look alike, and in all.
const KEPT_ALIKE: usize = 3;
const KEPT: usize = 100;

/// How many runs in a row may come to nothing before it is given up.
const ATTEMPTS: usize = 1000;

/// What explores on one adapter.
struct Scout<'a> {
    explorer: Explorer<'a>,
    pace: Pace,
    tally: Explored,
}

/// The time between two pauses, as all adapters share it.
struct Leg<'a> {
    subject: &'a Subject,
    /// The model with the known deviations fenced off, and with the suspects too.
    models: [Interpreter<'a>; 2],
    began: Instant,
    time: Duration,
    symptoms: &'a Mutex<Vec<Symptom>>,
    wants_pause: AtomicBool,
}

/// One scout on one leg.
struct Outing<'o, 'a> {
    scout: &'o mut Scout<'a>,
    leg: &'o Leg<'o>,
    rig: &'o Settings,
    purpose: Purpose,
}

impl Campaign<'_> {
    /// Explores for that long, not counting the time for shrinking.
    pub fn explore(&mut self, duration: Duration) -> Result<Explored> {
        let (suite, generation, seed) = (self.suite, self.generation.clone(), self.options.explore_seed);
        let shard = u64::from(self.options.shard.map_or(0, |shard| shard.index - 1));
        let scout = |(job, rig): (u64, &Settings)| Scout {
            explorer: Explorer::new(&suite.spec.model, &generation, seed ^ (shard << 48) ^ (job << 32)),
            pace: Pace::new(rig, duration),
            tally: Explored::default(),
        };
        let mut scouts = Vec::from_iter((0..).zip(&self.rigs).map(scout));
        let (symptoms, mut time) = (Mutex::default(), duration);
        self.shrink_time = self.options.shrink_time;
        while !time.is_zero() && !self.is_stuck() {
            let [wide, narrow] = self.fences()?;
            let models = [&wide, &narrow].map(Interpreter::new);
            let (subject, began, wants_pause) = (&suite.subject, Instant::now(), AtomicBool::new(false));
            let leg = Leg { subject, models, began, time, symptoms: &symptoms, wants_pause };
            let failed = leg.make(&mut scouts, &self.rigs)?;
            time = time.saturating_sub(began.elapsed());
            for (test, outcome) in failed {
                let test = Test { id: self.next_id("explored", &[]), ..test };
                self.trials.push(Trial::new(subject, test, Origin::Exploration, Some(outcome)));
            }
            self.shrink();
            if !leg.wants_pause.into_inner() {
                break;
            }
        }
        let mut tally =
            scouts.iter().map(|it| it.tally).fold(Explored { seed, ..Explored::default() }, Explored::and);
        // A pass may have been taken back.
        let kept = self.trials.iter().filter(|it| it.origin == Origin::Exploration).count();
        tally.failed_runs = tally.failed_runs.max(kept as u64);
        tally.cut_short |= tally.runs == 0 || !time.is_zero() && self.is_stuck();
        Ok(tally)
    }

    /// Whether the user wants to stop, or the implementation has not even got through its latest start.
    fn is_stuck(&self) -> bool {
        let last = self.trials.last().and_then(Trial::verdict);
        (self.rigs[0].interrupted)() || matches!(last, Some(Verdict::Error { step: 0, .. }))
    }

    fn fences(&self) -> Result<[Model; 2]> {
        let (model, known) = (&self.suite.spec.model, &self.generation.deviations);
        let suspects = self.suspects(&by_symptoms(&self.suite.subject, &self.trials));
        let suspects = suspects.into_iter().filter_map(|it| it.ranked.into_iter().next());
        let wide = fenced(model, known)?;
        let narrow = fenced(&wide, &Vec::from_iter(suspects)).unwrap_or_else(|_| wide.clone());
        Ok([wide, narrow])
    }
}

impl Leg<'_> {
    /// Lets each scout explore on its rig, and gives the failed runs that are kept.
    fn make(&self, scouts: &mut [Scout<'_>], rigs: &[Settings]) -> Result<Vec<(Test, Outcome)>> {
        thread::scope(|scope| {
            let start = |(scout, rig)| {
                let mut outing = Outing { scout, leg: self, rig, purpose: Purpose::Roam };
                thread::Builder::new()
                    .spawn_scoped(scope, move || with_stack(|| run_stream(&mut outing, rig)))
            };
            let workers = scouts.iter_mut().zip(rigs).map(start).collect::<Result<Vec<_>, _>>();
            let workers = workers
                .map_err(|cause| format!("cannot start the threads; try a smaller --jobs: {cause}"))?;
            let ended =
                workers.into_iter().map(|it| it.join().unwrap_or_else(|it| std::panic::resume_unwind(it)));
            Ok(ended.flatten().collect())
        })
    }
}

impl Source for Outing<'_, '_> {
    fn next(&mut self) -> Option<Test> {
        let Scout { explorer, pace, tally } = &mut *self.scout;
        for attempt in 0..ATTEMPTS {
            let left = self.leg.time.saturating_sub(self.leg.began.elapsed());
            if left.is_zero() || self.leg.wants_pause.load(Ordering::Relaxed) || (self.rig.interrupted)() {
                break;
            }
            // The purposes go round in an even number of runs, and each should meet both models.
            let whole = &self.leg.models[(tally.runs.count_ones() as usize + attempt) % 2];
            let Some((mut test, purpose)) = explorer.next(whole, pace.size(left)) else { continue };
            let steps = pace.fitting(&test.run, left);
            if steps > 0 {
                (test.run, self.purpose) = (test.run.beginning(steps), purpose);
                return Some(test);
            }
        }
        None
    }

    fn note(&mut self, test: &Test, outcome: &Outcome) -> bool {
        let steps = match outcome.verdict {
            // It is the tool that could not keep time, so the run says nothing of the implementation.
            Verdict::Error { trouble: Trouble::Behind(_), .. } => return false,
            Verdict::Fail { step, .. } | Verdict::Error { step, .. } => step,
            Verdict::Pass => test.run.steps.len(),
        };
        let (model, symptom) =
            (self.leg.subject.tested(), Symptom::of(self.leg.subject, test, &outcome.verdict));
        let waited_ms = test.run.steps[..steps].iter().map(|it| it.action.wait_ms()).sum();
        let failed_runs = symptom.is_some().into();
        let run = Explored { runs: 1, failed_runs, steps: steps as u64, waited_ms, ..Explored::default() };
        self.scout.tally = self.scout.tally.and(run);
        let Some(symptom) = symptom else {
            self.scout.pace.note(&test.run, self.purpose, outcome.took);
            return false;
        };
        let mut known = self.leg.symptoms.lock().unwrap_or_else(|it| it.into_inner());
        let alike = known.iter().filter(|other| other.resembles(&symptom, model)).count();
        let is_stuck = matches!(outcome.verdict, Verdict::Error { step: 0, .. });
        let is_kept = is_stuck || alike < KEPT_ALIKE && known.len() < KEPT;
        self.leg.wants_pause.fetch_or(is_stuck || is_kept && alike == 0, Ordering::Relaxed);
        known.extend(is_kept.then_some(symptom));
        is_kept
    }
}
