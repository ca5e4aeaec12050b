//! `faultweave run`: a suite against an implementation.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::ensure;
use faultweave_model::hash::digest;
use faultweave_model::interp::Interpreter;
use faultweave_model::ir::show_millis;
use faultweave_model::suite::{self, Shard};
use faultweave_rig::Subject;
use faultweave_rig::junit;
use faultweave_rig::merge::{Command, Stamp};

use crate::adapter::{self, Clock, Endpoint, Report, Settings};
use crate::output::{self, Destination};
use crate::render::count;
use crate::search::seconds;
use crate::spec::Spec;
use crate::suites::{Filter, Source};
use crate::{Status, interrupt};

/// The least and the greatest slack that is allowed in real time unless another is asked for.
const SLACK: [Duration; 2] = [Duration::from_millis(100), Duration::from_millis(250)];

/// The arguments of `run`.
#[derive(Debug, clap::Args)]
#[command(mut_arg("suite", |suite| suite.conflicts_with("max_faults")))]
pub struct Args {
    #[command(flatten)]
    spec: Spec,

    #[command(flatten)]
    filter: Filter,

    /// Run only share I of N of the tests; `merge` joins the results
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,

    #[command(flatten)]
    rig: Rig,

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
    source: Source,
}

/// How to reach the implementation, and how to keep its time.
#[derive(Debug, clap::Args)]
struct Rig {
    /// Speak to a rig that listens there, instead of starting an adapter; repeat it to share the tests among rigs
    #[arg(long, value_name = "HOST:PORT", conflicts_with_all = ["command", "directory"], value_parser = address)]
    connect: Vec<String>,

    /// Whether a wait is only told to the adapter, or really takes its time
    #[arg(long, value_enum, default_value_t)]
    clock: ClockKind,

    /// With the real clock, how early or late any output may be [default: a quarter of the tick, from 0.1 to 0.25]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    slack: Option<Duration>,

    /// How long the adapter may take to reply to a step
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
    /// The settings of each adapter that is to run side by side.
    fn settings(&self, subject: &Subject<'_>, jobs: usize) -> Vec<Settings> {
        let model = subject.tested();
        let tick = Duration::from_millis(model.tick_ms);
        let slack = self.slack.unwrap_or((tick / 4).clamp(SLACK[0], SLACK[1]));
        if self.clock == ClockKind::Real && slack >= tick {
            output::warning(format_args!(
                "an output may be {slack:?} early or late and pass, though the tick is {}; --slack changes that",
                show_millis(model.tick_ms)
            ));
        }
        let start =
            |job| Endpoint::Command { words: self.command.clone(), directory: self.directory.clone(), job };
        let endpoints = match &self.connect[..] {
            [] => Vec::from_iter((1..=jobs).map(start)),
            addresses => addresses.iter().cloned().map(Endpoint::Address).collect(),
        };
        let timed = Interpreter::new(model).is_timed().then(|| Arc::new(model.clone()));
        let settings = |endpoint| Settings {
            endpoint,
            clock: if self.clock == ClockKind::Real { Clock::Real { slack } } else { Clock::Virtual },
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
    ensure!(args.rig.slack.is_none() || args.rig.clock == ClockKind::Real, "--slack needs --clock real");
    let Some(model) = args.spec.load()? else { return Ok(Status::Finding) };
    let (subject, mut suite) = args.source.obtain(&model)?;
    let unknown = suite.goals.iter().filter(|goal| goal.status == suite::Status::Unknown).count();
    if interrupt::requested() || unknown > 0 && suite.tests.is_empty() {
        output::error("no test was run: a limit came before the suite was made");
        return Ok(Status::Limit);
    }
    args.filter.apply(&mut suite)?;
    let stamp = args.shard.map(|shard| {
        let job = digest(&(model.hash(), &suite.tests, unknown, args.rig.clock == ClockKind::Real));
        Stamp { shard, command: Command::Run, job }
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
    let rigs = args.rig.settings(&subject, jobs);
    let mut outcomes = adapter::run_side_by_side(&tests, &rigs)?;
    if !args.no_shrink {
        adapter::shrink_failures(&subject, &tests, &mut outcomes, &rigs[0], args.shrink_time);
    }

    let report = Report::new(&subject, &tests, outcomes);
    if unknown > 0 {
        output::warning(format_args!(
            "the suite may be too weak: it has {} that met a limit",
            count(unknown, "goal")
        ));
    }
    // Neither result is lost because the other cannot be written.
    let written = args.destination.write(|| report.to_string(), || report.json(unknown, stamp));
    if let Some(path) = &args.junit {
        output::write_file(path, &junit::report(&args.spec.name(), &report.cases())?)?;
    }
    written?;
    Ok(report.status().worst(if unknown > 0 { Status::Limit } else { Status::Ok }))
}
