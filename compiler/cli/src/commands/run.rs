//! `faultweave run`: a suite against an implementation.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use faultweave::Status;
use faultweave::run::{Options, Outcomes};
use faultweave::tests::Shard;

use crate::arguments::{Filter, Source, Spec, examples, seconds};
use crate::files;
use crate::output::{self, Destination};

/// The arguments of `run`.
#[derive(Debug, clap::Args)]
#[command(mut_arg("suite", |suite| suite.conflicts_with("max_faults")))]
#[command(after_help = examples(&[
    "run fan.weave -- python3 adapter.py",
    "run fan.weave --explore 1s -- python3 adapter.py",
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

    /// Run nothing but the tests themselves: no shorter runs, and no detours
    #[arg(long)]
    no_shrink: bool,

    /// How long to spend on detours, which try the goals behind a failure by other ways
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = seconds)]
    detour_time: Duration,

    /// Take no detours
    #[arg(long)]
    no_detours: bool,

    /// After the suite, go on for this long with random runs that the spec steers, as in 10s or 5min
    #[arg(long, value_name = "DURATION", value_parser = seconds)]
    explore: Option<Duration>,

    /// The seed of those runs
    #[arg(long, value_name = "N", default_value_t = 0, requires = "explore")]
    explore_seed: u64,

    /// Write a suite with the shortest test for each cause of failure [default: SPEC.failures.json, if an explored
    /// run fails]
    #[arg(long, value_name = "FILE")]
    save_failures: Option<PathBuf>,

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

/// Runs a suite of the spec against the adapter.
pub fn run(args: Args) -> anyhow::Result<Status> {
    args.destination.check()?;
    args.junit.iter().chain(&args.save_failures).try_for_each(|path| files::check_folder(path))?;
    let tests = args.source.obtain(&args.spec.load_within(args.source.limits())?)?;
    let Rig { connect, clock, slack, timeout, reset_timeout, directory, verbose, command } = args.rig;
    let outcomes = tests.run(&Options {
        command,
        directory,
        connect,
        filter: args.filter.filter,
        shard: args.shard,
        real_time: clock == ClockKind::Real,
        slack,
        timeout,
        reset_timeout,
        shrink_time: if args.no_shrink { Duration::ZERO } else { args.shrink_time },
        detour_time: if args.no_shrink || args.no_detours { Duration::ZERO } else { args.detour_time },
        explore: args.explore,
        explore_seed: args.explore_seed,
        verbose,
    })?;
    // No result is lost because another cannot be written.
    let written = args.destination.write(&outcomes);
    let saved = save_failures(&outcomes, args.save_failures, &args.spec.file);
    if let Some(path) = &args.junit {
        files::replace(path, &outcomes.junit()?)?;
    }
    written.and(saved)?;
    args.destination.output.sum_up(outcomes.tally());
    Ok(outcomes.status())
}

/// Writes the suite that replays the failures, if that is asked for or an explored run would be lost otherwise.
fn save_failures(outcomes: &Outcomes, asked: Option<PathBuf>, spec: &Path) -> anyhow::Result<()> {
    let has_found = outcomes.explored.is_some_and(|it| it.failed_runs > 0);
    let usual = || Path::new(spec.file_name().unwrap_or_default()).with_extension("failures.json");
    let Some((path, suite)) = asked.or_else(|| has_found.then(usual)).zip(outcomes.failures()) else {
        return Ok(());
    };
    files::replace(&path, (serde_json::to_string_pretty(&suite)? + "\n").as_bytes())?;
    output::stderr(format_args!("`--suite {}` replays what has failed\n", path.display()));
    Ok(())
}
