//! `faultweave run`: a suite against an implementation.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};

use crate::adapter::{self, CheckedSuite, Report, Settings};
use crate::output::{self, Format, Output};
use crate::spec::Spec;
use crate::{Status, interrupt};

/// How often a long run says how far it is.
const PROGRESS_PERIOD: Duration = Duration::from_secs(5);

/// The arguments of `run`.
#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    spec: Spec,

    /// The suite to run, as `faultweave tests --format json` writes it
    #[arg(long, value_name = "SUITE.json")]
    suite: PathBuf,

    #[command(flatten)]
    how: RunArgs,
}

/// How to run a suite, wherever it comes from.
#[derive(Debug, clap::Args)]
struct RunArgs {
    /// How long the adapter may take to reply to a step
    #[arg(long, value_name = "SECONDS", default_value = "5", value_parser = seconds)]
    timeout: Duration,

    /// How long it may take to start and reply to a reset
    #[arg(long, value_name = "SECONDS", default_value = "15", value_parser = seconds)]
    reset_timeout: Duration,

    /// Show each request and reply, and the adapter's stderr, as they happen
    #[arg(short, long)]
    verbose: bool,

    /// The form of the verdicts
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    #[command(flatten)]
    output: Output,

    /// The adapter: a program and its arguments
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|it| !it.is_zero()).ok_or("expected a positive number of seconds, such as 5 or 0.2")
}

/// Runs a suite of the spec against the adapter.
pub fn run(args: Args) -> anyhow::Result<Status> {
    let Some(model) = args.spec.load()? else { return Ok(Status::Finding) };
    let suite = adapter::read_suite(&args.suite)?;
    let checked = CheckedSuite::new(&model, &suite).with_context(|| {
        format!("{} is not a suite of {}", args.suite.display(), args.spec.file.display())
    })?;
    execute(&checked, args.how)
}

/// Runs the suite and writes the verdicts.
fn execute(suite: &CheckedSuite<'_>, args: RunArgs) -> anyhow::Result<Status> {
    let tests = suite.tests();
    ensure!(!tests.is_empty(), "the suite has no tests, so nothing was learnt about the implementation");
    let settings = Settings {
        command: args.command,
        step_timeout: args.timeout,
        reset_timeout: args.reset_timeout,
        verbose: args.verbose,
        stop: interrupt::flag(),
    };
    let mut told = Instant::now();
    let outcomes = adapter::run(tests, &settings, |done| {
        if told.elapsed() >= PROGRESS_PERIOD {
            output::stderr(format_args!("ran {done} of {} tests\n", tests.len()));
            told = Instant::now();
        }
    });
    let report = Report::new(suite, outcomes);
    match args.format {
        Format::Text => args.output.text(&report.to_string())?,
        Format::Json => args.output.json(&report.json())?,
    }
    Ok(report.status())
}
