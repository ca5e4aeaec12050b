//! `faultweave monitor`: a recorded run against a spec.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
use faultweave_rig::monitor::monitor;

use crate::interrupt::Interruptible;
use crate::output::{self, Destination};
use crate::render::log::LogReport;
use crate::spec::Spec;
use crate::suites::Sut;
use crate::{Status, interrupt};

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
    let (name, log): (_, Box<dyn Read + Send>) = if args.log == Path::new("-") {
        ("stdin".into(), Box::new(io::stdin()))
    } else {
        output::protect(&args.log);
        let name = args.log.display().to_string();
        (name.clone(), Box::new(File::open(&args.log).with_context(|| format!("cannot read {name}"))?))
    };
    let findings = monitor(&subject, Interruptible::new(log)?, &interrupt::flag())
        .map_err(|it| anyhow!("{name}:{it}"))?;
    ensure!(findings.runs > 0 || interrupt::requested(), "{name} has no steps, so nothing was checked");
    if subject.part.is_some() && model.all_hazards().next().is_some() {
        output::warning("hazards are not watched, since the log of a part does not show the whole system");
    }
    args.destination.write(|| LogReport { name: &name, findings: &findings }.to_string(), || &findings)?;
    let has_finding = findings.departure.is_some() || !findings.hazards.is_empty();
    Ok(match (has_finding, interrupt::requested()) {
        (true, _) => Status::Finding,
        (false, true) => Status::Limit,
        (false, false) => Status::Ok,
    })
}
