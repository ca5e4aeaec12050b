//! `faultweave run`: a suite against an implementation.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use faultweave::Status;
use faultweave::run::Options;
use faultweave::tests::Shard;

use crate::arguments::{Filter, Source, Spec, examples, seconds};
use crate::files;
use crate::output::Destination;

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

/// Runs a suite of the spec against the adapter.
pub fn run(args: Args) -> anyhow::Result<Status> {
    args.destination.check()?;
    args.junit.as_deref().map(files::check_folder).transpose()?;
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
        verbose,
    })?;
    // Neither result is lost because the other cannot be written.
    let written = args.destination.write(&outcomes);
    if let Some(path) = &args.junit {
        files::replace(path, &outcomes.junit()?)?;
    }
    written?;
    args.destination.output.sum_up(outcomes.tally());
    Ok(outcomes.status())
}
