//! `faultweave monitor`: a recorded run against a spec.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
use faultweave_rig::monitor::monitor;

use crate::Status;
use crate::output::{self, Destination};
use crate::render::log::LogReport;
use crate::spec::Spec;
use crate::suites::Sut;

const BUFFER_BYTES: usize = 64 << 10;

/// The arguments of `monitor`.
#[derive(Debug, clap::Args)]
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
    let Some(model) = args.spec.load()? else { return Ok(Status::Finding) };
    let subject = args.sut.subject(&model)?;
    let (name, log): (_, Box<dyn Read>) = if args.log == Path::new("-") {
        ("stdin".into(), Box::new(io::stdin().lock()))
    } else {
        let name = args.log.display().to_string();
        (name.clone(), Box::new(File::open(&args.log).with_context(|| format!("cannot read {name}"))?))
    };
    let findings = monitor(&subject, BufReader::with_capacity(BUFFER_BYTES, log))
        .map_err(|it| anyhow!("{name}:{it}"))?;
    ensure!(findings.runs > 0, "{name} has no steps, so nothing was checked");
    if subject.part.is_some() && model.all_hazards().next().is_some() {
        output::warning("hazards are not watched, since the log of a part does not show the whole system");
    }
    args.destination.write(|| LogReport { name: &name, findings: &findings }.to_string(), || &findings)?;
    Ok(if findings.departure.is_some() || !findings.hazards.is_empty() {
        Status::Finding
    } else {
        Status::Ok
    })
}
