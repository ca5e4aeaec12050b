//! `faultweave monitor`: a recorded run against a spec.

mod text;

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{anyhow, ensure};
use faultweave::Status;
use faultweave::internal::{cannot_read, decoded};
use faultweave_rig::monitor::monitor;

use self::text::LogReport;
use crate::arguments::{Spec, Sut, examples};
use crate::interrupt::{self, Interruptible};
use crate::output::Destination;

/// The arguments of `monitor`.
#[derive(Debug, clap::Args)]
#[command(after_help = examples(&["monitor fan.weave log.jsonl", "monitor fan.weave - < log.jsonl"]))]
pub struct Args {
    #[command(flatten)]
    spec: Spec,

    /// The log, with a step and its outputs on each line as JSON; `-` for stdin
    log: PathBuf,

    #[command(flatten)]
    sut: Sut,

    #[command(flatten)]
    destination: Destination,
}

/// Reads the log, and tells what it shows.
pub fn run(args: Args) -> anyhow::Result<Status> {
    args.destination.check()?;
    let spec = args.spec.load()?;
    let subject = args.sut.subject(&spec)?;
    let (name, log): (_, Box<dyn Read + Send>) = if args.log == Path::new("-") {
        ("stdin".into(), Box::new(io::stdin()))
    } else {
        let file = spec.context.open(&args.log).map_err(|it| cannot_read(&args.log, it))?;
        (args.log.display().to_string(), Box::new(file))
    };
    let findings = monitor(&subject, Interruptible::new(decoded(log))?, interrupt::requested)
        .map_err(|it| anyhow!("{name}:{it}"))?;
    ensure!(findings.runs > 0 || interrupt::requested(), "{name} has no steps, so nothing was checked");
    args.destination.write_either(LogReport { name: &name, findings: &findings }, &findings)?;
    Ok(Status::of(findings.is_wrong(), interrupt::requested()))
}
