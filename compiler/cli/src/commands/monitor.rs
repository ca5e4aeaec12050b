//! `faultweave monitor`: a recorded run against a spec.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
use faultweave_rig::monitor::monitor;

use super::examples;
use crate::interrupt::Interruptible;
use crate::output::Destination;
use crate::render::log::LogReport;
use crate::spec::Spec;
use crate::suites::Sut;
use crate::{Status, files, interrupt};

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
    let Some(model) = args.spec.load()? else { return Ok(Status::Finding) };
    let subject = args.sut.subject(&model)?;
    let (name, log): (_, Box<dyn Read + Send>) = if args.log == Path::new("-") {
        ("stdin".into(), Box::new(io::stdin()))
    } else {
        let file = files::open(&args.log).with_context(|| files::cannot_read(&args.log))?;
        (args.log.display().to_string(), Box::new(file))
    };
    let findings = monitor(&subject, Interruptible::new(files::decoded(log))?, &interrupt::flag())
        .map_err(|it| anyhow!("{name}:{it}"))?;
    ensure!(findings.runs > 0 || interrupt::requested(), "{name} has no steps, so nothing was checked");
    args.destination.write(|| LogReport { name: &name, findings: &findings }.to_string(), || &findings)?;
    Ok(Status::of(findings.is_wrong(), interrupt::requested()))
}
