//! Running a suite against an implementation, through its adapter.

mod outcomes;
mod story;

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
    Difference, Results, Shrunk, Stoppage, Terms, TestResult, Verdict,
};
use faultweave_model::suite::{Job, Shard, Stamp};
use faultweave_rig::junit;
use faultweave_runner::{self as runner, Clock, Endpoint, Remark, Settings};
use serde::Serialize;

use self::outcomes::Record;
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

        let jobs = context.jobs.map_or(1, NonZeroUsize::get).min(tests.len()).max(1);
        let rigs = options.settings(tested, clock, jobs, context);
        let mut outcomes = runner::run_side_by_side(&tests, &rigs)
            .map_err(|cause| format!("cannot start the threads; try a smaller --jobs: {cause}"))?;
        if !options.shrink_time.is_zero() {
            runner::shrink_failures(&self.subject, &tests, &mut outcomes, &rigs[0], options.shrink_time);
        }

        let record = Record::new(self.subject.clone(), tests, outcomes);
        if unknown > 0 {
            context
                .warn(format_args!("the suite may be too weak: it has {}", counted(unknown, "unknown goal")));
        }
        record.advice().iter().for_each(|it| context.warn(it));
        Ok(Outcomes { results: record.stored(terms, &self.goals, stamp), record, name: self.spec.name() })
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

    /// How many tests passed and how many did not, on a line.
    pub fn tally(&self) -> impl fmt::Display {
        fmt::from_fn(|f| show(f, |f| f.write_str(&self.record.tally())))
    }

    /// The verdicts as JUnit XML.
    pub fn junit(&self) -> Result<Vec<u8>> {
        let cases = with_stack(|| self.record.cases(self.results.unknown_goals));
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
        show(f, |f| self.record.fmt(f))
    }
}

impl Context {
    /// Reads what `run` has written as JSON.
    pub fn read_results(&self, file: impl AsRef<Path>) -> Result<Results> {
        self.read_json(file.as_ref(), "what `faultweave run --format json` writes")
    }
}
