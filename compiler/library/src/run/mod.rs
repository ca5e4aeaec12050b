//! Running a suite against an implementation, through its adapter.
//!
//! A `campaign` runs the suite. After a failure it takes `detours` round its `suspects`, and on request it goes on with
//! an `exploration`. Then `grouping` sorts what failed by cause, and `outcomes`, `listing` and `story` tell of it all.

mod advice;
mod alignment;
mod campaign;
mod detours;
mod exploration;
mod grouping;
mod listing;
mod outcomes;
mod pace;
mod story;
mod suspects;
mod trial;

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::fmt;
use std::num::NonZeroUsize;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use faultweave_diagnostics::wording::counted;
use faultweave_model::hash::digest;
use faultweave_model::interp::Interpreter;
use faultweave_model::ir::{Model, show_millis};
pub use faultweave_model::suite::results::{
    Difference, Explored, Results, Shrunk, Stoppage, Terms, TestResult, Verdict,
};
use faultweave_model::suite::{GoalId, Job, Shard, Stamp, Suite, Test};
use faultweave_rig::junit;
use faultweave_runner::{Clock, Endpoint, Remark, Settings};
use serde::Serialize;

use self::campaign::Campaign;
pub(crate) use self::listing::{exploration, upshot};
use self::outcomes::Record;
use self::trial::Origin;
use crate::context::with_stack;
use crate::tests::Tests;
use crate::text::show;
use crate::{Context, Error, Notice, Result, Status};

/// The greatest slack that is allowed in real time unless another is asked for.
const MOST_SLACK: Duration = Duration::from_millis(250);

/// With less slack than this, right implementations fail for the sake of the operating system's scheduler.
const LEAST_SLACK: Duration = Duration::from_millis(10);

/// Which tests to run, how to reach the implementation, and how to keep its time.
#[derive(Clone, Debug)]
pub struct Options {
    /// The adapter: a program and its arguments.
    pub command: Vec<OsString>,
    /// The folder in which it is started.
    pub directory: Option<PathBuf>,
    /// In place of a command, the `HOST:PORT` of each rig that listens.
    pub connect: Vec<String>,
    /// Only the test with one of these ids, or else those with it in their id or in a goal; `*` stands for any text.
    pub filter: Vec<String>,
    /// The share of the tests to run, unless all.
    pub shard: Option<Shard>,
    /// Whether a wait really takes its time. Otherwise it is only told to the adapter.
    pub real_time: bool,
    /// In real time, how early or late any output may be, if not a third of the tick and at most 250 ms.
    pub slack: Option<Duration>,
    /// How long the adapter may take to reply to a step, and to exit after the last test.
    pub timeout: Duration,
    /// How long it may take to start and reply to a reset.
    pub reset_timeout: Duration,
    /// How long to spend on making failed tests shorter.
    pub shrink_time: Duration,
    /// How long to spend on other ways to the goals that lie behind a failure.
    pub detour_time: Duration,
    /// How long to go on after the suite, with random runs that the spec steers.
    pub explore: Option<Duration>,
    /// The seed of those runs.
    pub explore_seed: u64,
    /// Whether the listener gets each request and reply, and the adapter's stderr.
    pub verbose: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            command: Vec::new(),
            directory: None,
            connect: Vec::new(),
            filter: Vec::new(),
            shard: None,
            real_time: false,
            slack: None,
            timeout: Duration::from_secs(5),
            reset_timeout: Duration::from_secs(15),
            shrink_time: Duration::from_secs(10),
            detour_time: Duration::from_secs(30),
            explore: None,
            explore_seed: 0,
            verbose: false,
        }
    }
}

/// How the tests fared. It dereferences, and is stored, as its [`Results`].
#[derive(Debug, Serialize)]
#[serde(transparent)]
pub struct Outcomes {
    results: Results,
    #[serde(skip)]
    record: Record,
    /// The name of the spec.
    #[serde(skip)]
    name: String,
}

impl Tests {
    /// Runs the tests. No process that this starts outlives it.
    pub fn run(&self, options: &Options) -> Result<Outcomes> {
        ensure!(
            options.command.is_empty() != options.connect.is_empty(),
            "give either the command of an adapter or the addresses to connect to"
        );
        with_stack(|| self.run_all(options))
    }

    fn run_all(&self, options: &Options) -> Result<Outcomes> {
        let (context, tested) = (&self.spec.context, self.subject.tested());
        let clock = options.clock(tested, context)?;
        let unknown = self.goals.iter().filter(|goal| goal.is_open()).count();
        if (context.interrupted)() || unknown > 0 && self.tests.is_empty() {
            return Err(Error::Limit("no test was run: a limit came before the suite was made".into()));
        }
        let (chosen, terms) = (self.chosen(&options.filter)?, options.terms(tested, clock));
        let stamp = options.shard.map(|shard| {
            let job = digest(&(self.spec.model.hash(), &chosen.tests, unknown, terms.slack_ms));
            Stamp { shard, command: Job::Run, job }
        });
        let shard = options.shard.unwrap_or_default();
        let own = chosen.tests.iter().enumerate().filter(|(at, _)| shard.has_position(*at));
        let tests = Vec::from_iter(own.map(|(_, test)| test.clone()));
        if tests.is_empty() {
            context.warn("there are more shards than tests, and this one has none");
        }

        let jobs = context.jobs.map_or(1, NonZeroUsize::get);
        let jobs = if options.explore.is_some() { jobs } else { jobs.min(tests.len()).max(1) };
        let rigs = options.settings(tested, clock, jobs, context);
        let mut campaign = Campaign {
            suite: self,
            options,
            generation: self.generation()?,
            rigs: rigs.clone(),
            trials: Vec::new(),
            confirmed: BTreeSet::new(),
            shrink_time: options.shrink_time,
        };
        campaign.run(tests, Origin::Suite, &rigs)?;
        campaign.shrink();
        campaign.take_detours()?;
        let explored = options.explore.map(|duration| campaign.explore(duration)).transpose()?;
        let causes = campaign.causes()?;

        if unknown > 0 {
            context
                .warn(format_args!("the suite may be too weak: it has {}", counted(unknown, "unknown goal")));
        }
        campaign.advise(&causes);
        let record = Record::new(self.subject.clone(), campaign.trials, causes);
        let mut results = Results { explored, shard: stamp, ..record.stored(terms, self) };
        self.count_goals(&mut results, &chosen.tests, shard, &campaign.confirmed);
        Ok(Outcomes { results, record, name: self.spec.name() })
    }

    /// Notes in `results` what has become of the goals of the `chosen` tests that fall to `shard`.
    fn count_goals(
        &self,
        results: &mut Results,
        chosen: &[Test],
        shard: Shard,
        confirmed: &BTreeSet<GoalId>,
    ) {
        // For each goal, the first test that lists it, whether any of this shard does, and how many are left out.
        let mut goals = HashMap::<&GoalId, (usize, bool, isize)>::new();
        for (at, goal) in
            chosen.iter().enumerate().flat_map(|(at, it)| it.covers.iter().map(move |it| (at, it)))
        {
            let (_, is_own, left_out) = goals.entry(goal).or_insert((at, false, 0));
            (*is_own, *left_out) = (*is_own || shard.has_position(at), *left_out - 1);
        }
        for goal in self.tests.iter().flat_map(|test| &test.covers) {
            goals.entry(goal).and_modify(|(.., left_out)| *left_out += 1);
        }
        let is_confirmed = |goal: &GoalId| confirmed.contains(goal) && goals[goal].2 == 0;
        let planned = || goals.iter().filter(|(_, (first, ..))| shard.has_position(*first)).map(|it| *it.0);
        let unconfirmed = goals.iter().filter(|(goal, (_, is_own, _))| *is_own && !is_confirmed(goal));
        results.unconfirmed_goals =
            BTreeSet::from_iter(unconfirmed.map(|it| (*it.0).clone())).into_iter().collect();
        results.planned_goals = (!goals.is_empty()).then(|| planned().count());
        results.confirmed_goals =
            (!goals.is_empty()).then(|| planned().filter(|goal| is_confirmed(goal)).count());
    }
}

impl Options {
    /// The clock for tests of `model`. By default no output passes that is a tick off.
    fn clock(&self, model: &Model, context: &Context) -> Result<Clock> {
        if !self.real_time {
            ensure!(self.slack.is_none(), "--slack needs --clock real");
            return Ok(Clock::Virtual);
        }
        if !Interpreter::new(model).is_timed() {
            return Ok(Clock::Real { slack: self.slack.unwrap_or(MOST_SLACK) });
        }
        let (tick, shown) = (Duration::from_millis(model.tick_ms), show_millis(model.tick_ms));
        let slack = self.slack.unwrap_or((tick / 3).min(MOST_SLACK));
        ensure!(
            self.slack.is_some() || slack >= LEAST_SLACK,
            "the real clock cannot tell ticks of {shown} apart; say with --slack how early or late an output may be"
        );
        if slack > tick / 3 {
            context.warn(format_args!("with this --slack, an output that is a tick of {shown} off may pass"));
        }
        Ok(Clock::Real { slack })
    }

    fn terms(&self, model: &Model, clock: Clock) -> Terms {
        let command = self.command.join(" ".as_ref()).to_string_lossy().into_owned();
        Terms {
            tolerances_ms: model.tolerances(),
            slack_ms: if let Clock::Real { slack } = clock { Some(slack.as_millis() as u64) } else { None },
            adapters: if self.connect.is_empty() { vec![command] } else { self.connect.clone() },
        }
    }

    /// The settings of each adapter that is to run side by side.
    fn settings(&self, model: &Model, clock: Clock, jobs: usize, context: &Context) -> Vec<Settings> {
        let start =
            |job| Endpoint::Command { words: self.command.clone(), directory: self.directory.clone(), job };
        let endpoints = match &self.connect[..] {
            [] => Vec::from_iter((1..=jobs).map(start)),
            addresses => addresses.iter().cloned().map(Endpoint::Address).collect(),
        };
        let timed = Interpreter::new(model).is_timed().then(|| Arc::new(model.clone()));
        let listener = Arc::clone(&context.listener);
        let listener = Arc::new(move |remark: Remark<'_>| match remark {
            Remark::Warning(text) => listener(Notice::Warning(text)),
            Remark::Log(text) => listener(Notice::Log(text)),
        });
        let settings = |endpoint| Settings {
            endpoint,
            clock,
            tick_ms: model.tick_ms,
            tolerances: model.tolerances(),
            timed: timed.clone(),
            step_timeout: self.timeout,
            reset_timeout: self.reset_timeout,
            verbose: self.verbose,
            interrupted: Arc::clone(&context.interrupted),
            listener: listener.clone(),
        };
        endpoints.into_iter().map(settings).collect()
    }
}

impl Outcomes {
    /// All is well only if every test ran and passed, and the suite lacks none.
    pub fn status(&self) -> Status {
        Status::of_results(&self.results)
    }

    /// How many tests passed and how many did not, and how many goals are confirmed, on a line.
    pub fn tally(&self) -> impl fmt::Display {
        fmt::from_fn(|f| show(f, |f| f.write_str(&self.record.tally(&self.results))))
    }

    /// A suite that replays the failures, with the shortest test that is known for each cause; `None` if there is none.
    pub fn failures(&self) -> Option<Suite> {
        let (subject, tests) = (&self.record.subject, self.record.examples());
        (!tests.is_empty()).then(|| Suite {
            sut: subject.names().to_vec(),
            tests,
            ..Suite::new(subject.tested())
        })
    }

    /// The verdicts as JUnit XML.
    pub fn junit(&self) -> Result<Vec<u8>> {
        let cases = with_stack(|| self.record.cases(&self.results));
        junit::report(&self.name, &cases).map_err(Error::usage)
    }
}

impl Deref for Outcomes {
    type Target = Results;

    fn deref(&self) -> &Results {
        &self.results
    }
}

impl fmt::Display for Outcomes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        show(f, |f| self.record.list(f, &self.results))
    }
}

impl Context {
    /// Reads what `run` has written as JSON.
    pub fn read_results(&self, file: impl AsRef<Path>) -> Result<Results> {
        self.read_json(file.as_ref(), "what `faultweave run --format json` writes")
    }
}
