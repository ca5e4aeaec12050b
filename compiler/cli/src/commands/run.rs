//! `faultweave run`: a suite against an implementation.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};

use super::tests::{self, Generation};
use crate::adapter::{self, CheckedSuite, Report, Settings};
use crate::output::{self, Format, Output};
use crate::render::suite::Coverage;
use crate::search::seconds;
use crate::spec::Spec;
use crate::{Status, interrupt};

/// How often a long run says how far it is.
const PROGRESS_PERIOD: Duration = Duration::from_secs(5);

/// The arguments of `run`.
#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    spec: Spec,

    /// Run this suite, as `faultweave tests --format json` writes it, instead of generating one
    #[arg(long, value_name = "SUITE.json", conflicts_with_all = ["cover", "criterion", "max_faults"])]
    suite: Option<PathBuf>,

    #[command(flatten)]
    how: RunArgs,

    #[command(flatten)]
    generation: Generation,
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

    /// The form of the verdicts [default: json for a PATH that ends in .json, else text]
    #[arg(long, value_enum)]
    format: Option<Format>,

    #[command(flatten)]
    output: Output,

    /// The adapter: a program and its arguments
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

/// Runs a suite of the spec against the adapter.
pub fn run(args: Args) -> anyhow::Result<Status> {
    let Some(model) = args.spec.load()? else { return Ok(Status::Finding) };
    if let Some(path) = &args.suite {
        let suite = adapter::read_suite(path)?;
        let stale = || format!("{} is not a suite of {}", path.display(), args.spec.file.display());
        return execute(&CheckedSuite::new(&model, &suite).with_context(stale)?, args.how);
    }
    let suite = args.generation.suite(&model)?;
    output::stderr(format_args!("{}\n", Coverage(&suite)));
    let generated = tests::status(&suite);
    if interrupt::requested() || generated == Status::Limit && suite.tests.is_empty() {
        return Ok(Status::Limit);
    }
    Ok(execute(&CheckedSuite::new(&model, &suite)?, args.how)?.worst(generated))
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
    match args.output.format(args.format) {
        Format::Text => args.output.text(&report.to_string())?,
        Format::Json => args.output.json(&report.json())?,
    }
    Ok(report.status())
}
