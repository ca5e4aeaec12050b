//! `faultweave tests`: a suite from a spec.

use std::path::PathBuf;

use anyhow::ensure;
use faultweave_model::suite::{Job, Shard, Stamp, Suite};
use faultweave_testgen::Options;

use super::examples;
use crate::generation::{Generation, job};
use crate::json::suite::Generated;
use crate::output::Destination;
use crate::render::suite::{Coverage, Listing};
use crate::spec::Spec;
use crate::suites::A_SUITE;
use crate::{Status, files};

/// The arguments of `tests`.
#[derive(Debug, clap::Args)]
#[command(after_help = examples(&[
    "tests fan.weave --cover transitions,hazards",
    "tests fan.weave -o suite.json",
    "tests fan.weave --keep suite.json -o suite.json",
]))]
pub struct Args {
    #[command(flatten)]
    spec: Spec,

    /// Keep each test of this suite that is still valid, and add only what is missing
    #[arg(long, value_name = "OLD.json", conflicts_with = "shard")]
    keep: Option<PathBuf>,

    /// Cover only share I of N of the goals; `merge` joins the suites
    #[arg(long, value_name = "I/N", conflicts_with = "max_steps")]
    shard: Option<Shard>,

    #[command(flatten)]
    destination: Destination,

    #[command(flatten)]
    generation: Generation,
}

/// Generates a suite and writes it.
pub fn run(args: Args) -> anyhow::Result<Status> {
    args.destination.check()?;
    let Some(model) = args.spec.load()? else { return Ok(Status::Finding) };
    let subject = args.generation.sut.subject(&model)?;
    let mut options = Options { shard: args.shard.unwrap_or_default(), ..args.generation.options(&subject)? };
    if let Some(path) = &args.keep {
        let earlier: Suite = files::read_json_to_renew(path, A_SUITE)?;
        ensure!(
            earlier.sut == subject.names() || earlier.sut.is_empty() && earlier.model_hash.is_none(),
            "{} tests other machines, so none of it would be kept; give the --sut that it was made with",
            path.display()
        );
        options.keep = earlier.tests;
    }
    let shard = args.shard.map(|shard| Stamp { shard, command: Job::Tests, job: job(&subject, &options) });
    let mut suite = Suite { shard, ..args.generation.suite(&subject, &options)? };
    args.spec.accept(&model, &mut suite, &[])?;
    let max_faults = options.max_faults.filter(|&most| (most as usize) < model.faults.len());
    args.destination.write(|| Listing(&suite).to_string(), || Generated::new(&suite, max_faults))?;
    args.destination.output.sum_up(Coverage(&suite));
    Ok(Status::of_suite(&suite))
}
