//! `faultweave run`: a suite against an implementation.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::ensure;
use faultweave_diagnostics::wording::counted;
use faultweave_model::hash::digest;
use faultweave_model::interp::Interpreter;
use faultweave_model::ir::{Model, show_millis};
use faultweave_model::suite::results::Terms;
use faultweave_model::suite::{Job, Shard, Stamp};
use faultweave_rig::junit;

use super::examples;
use crate::adapter::{self, Clock, Endpoint, Report, Settings};
use crate::output::{self, Destination};
use crate::search::seconds;
use crate::spec::Spec;
use crate::suites::{Filter, Source};
use crate::{Status, files, interrupt};

/// The greatest slack that is allowed in real time unless another is asked for.
const MOST_SLACK: Duration = Duration::from_millis(250);

/// With less slack than this, right implementations fail for the sake of the operating system's scheduler.
const LEAST_SLACK: Duration = Duration::from_millis(10);

/// The arguments of `run`.
#[derive(Debug, clap::Args)]
#[command(mut_arg("suite", |suite| suite.conflicts_with("max_faults")))]
#[command(after_help = examples(&[
    "run fan.weave -- python3 adapter.py",
    "run fan.weave --suite suite.json --junit results.xml -- python3 adapter.py",
]))]
pub struct Args {
    #[command(flatten)]
    spec: Spec,

    #[command(flatten)]
    filter: Filter,

    /// Run only share I of N of the tests; `merge` joins the results
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,

    /// How long to spend on making failed tests shorter
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    shrink_time: Duration,

    /// Run nothing but the tests themselves
    #[arg(long)]
    no_shrink: bool,

    /// Also write the verdicts to this file, as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,

    #[command(flatten)]
    destination: Destination,

    #[command(flatten)]
    rig: Rig,

    #[command(flatten)]
    source: Source,
}

/// How to reach the implementation, and how to keep its time.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "The implementation")]
struct Rig {
    /// Speak to a rig that listens there, instead of starting an adapter; repeat it to share the tests among rigs
    #[arg(long, value_name = "HOST:PORT", conflicts_with_all = ["command", "directory"], value_parser = address)]
    connect: Vec<String>,

    /// Whether a wait is only told to the adapter, or really takes its time
    #[arg(long, value_enum, default_value_t)]
    clock: ClockKind,

    /// With the real clock, how early or late any output may be [default: a third of the tick, and at most 0.25]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    slack: Option<Duration>,

    /// How long the adapter may take to reply to a step, and to exit after the last test
    #[arg(long, value_name = "SECONDS", default_value = "5", value_parser = seconds)]
    timeout: Duration,

    /// How long it may take to start and reply to a reset
    #[arg(long, value_name = "SECONDS", default_value = "15", value_parser = seconds)]
    reset_timeout: Duration,

    /// Start the adapter in this folder
    #[arg(long, value_name = "FOLDER")]
    directory: Option<PathBuf>,

    /// Show each request and reply, and the adapter's stderr, as they happen
    #[arg(short, long)]
    verbose: bool,

    /// The adapter: a program and its arguments
    #[arg(last = true, required_unless_present = "connect", value_name = "COMMAND")]
    command: Vec<OsString>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
enum ClockKind {
    #[default]
    Virtual,
    Real,
}

fn address(text: &str) -> Result<String, &'static str> {
    let is_whole =
        text.rsplit_once(':').is_some_and(|(host, port)| !host.is_empty() && port.parse::<u16>().is_ok());
    is_whole.then(|| text.to_owned()).ok_or("expected a host and a port, such as localhost:5000")
}

impl Rig {
    /// The clock for tests of `model`. By default no output passes that is a tick off.
    fn clock(&self, model: &Model) -> anyhow::Result<Clock> {
        if self.clock == ClockKind::Virtual {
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
            output::warning(format_args!(
                "with this --slack, an output that is a tick of {shown} off may pass"
            ));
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
    fn settings(&self, model: &Model, clock: Clock, jobs: usize) -> Vec<Settings> {
        let start =
            |job| Endpoint::Command { words: self.command.clone(), directory: self.directory.clone(), job };
        let endpoints = match &self.connect[..] {
            [] => Vec::from_iter((1..=jobs).map(start)),
            addresses => addresses.iter().cloned().map(Endpoint::Address).collect(),
        };
        let timed = Interpreter::new(model).is_timed().then(|| Arc::new(model.clone()));
        let settings = |endpoint| Settings {
            endpoint,
            clock,
            tick_ms: model.tick_ms,
            tolerances: model.tolerances(),
            timed: timed.clone(),
            step_timeout: self.timeout,
            reset_timeout: self.reset_timeout,
            verbose: self.verbose,
            stop: interrupt::flag(),
        };
        endpoints.into_iter().map(settings).collect()
    }
}

/// Runs a suite of the spec against the adapter.
pub fn run(args: Args) -> anyhow::Result<Status> {
    args.destination.check()?;
    args.junit.as_deref().map(files::check_folder).transpose()?;
    let Some(model) = args.spec.load()? else { return Ok(Status::Finding) };
    let (subject, mut suite) = args.source.obtain(&args.spec, &model)?;
    let clock = args.rig.clock(subject.tested())?;
    let unknown = suite.goals.iter().filter(|goal| goal.is_open()).count();
    if interrupt::requested() || unknown > 0 && suite.tests.is_empty() {
        output::error("no test was run: a limit came before the suite was made");
        return Ok(Status::Limit);
    }
    args.filter.apply(&subject, &mut suite)?;
    let terms = args.rig.terms(subject.tested(), clock);
    let stamp = args.shard.map(|shard| {
        let job = digest(&(model.hash(), &suite.tests, unknown, terms.slack_ms));
        Stamp { shard, command: Job::Run, job }
    });
    let own = suite
        .tests
        .into_iter()
        .enumerate()
        .filter(|(at, _)| args.shard.unwrap_or_default().has_position(*at));
    let tests = Vec::from_iter(own.map(|(_, test)| test));
    if tests.is_empty() {
        output::warning("there are more shards than tests, and this one has none");
    }

    let jobs = args.source.generation.search.jobs.map_or(1, NonZeroUsize::get).min(tests.len()).max(1);
    let rigs = args.rig.settings(subject.tested(), clock, jobs);
    let mut outcomes = adapter::run_side_by_side(&tests, &rigs)?;
    if !args.no_shrink {
        adapter::shrink_failures(&subject, &tests, &mut outcomes, &rigs[0], args.shrink_time);
    }

    let report = Report::new(&subject, &tests, outcomes);
    if unknown > 0 {
        output::warning(format_args!(
            "the suite may be too weak: it has {}",
            counted(unknown, "unknown goal")
        ));
    }
    report.advice().into_iter().for_each(output::warning);
    let results = report.stored(terms, &suite.goals, stamp);
    // Neither result is lost because the other cannot be written.
    let written = args.destination.write(|| report.to_string(), || &results);
    if let Some(path) = &args.junit {
        files::replace(path, &junit::report(&args.spec.name(), &report.cases(results.unknown_goals))?)?;
    }
    written?;
    args.destination.output.sum_up(report.tally());
    Ok(Status::of_results(&results))
}
