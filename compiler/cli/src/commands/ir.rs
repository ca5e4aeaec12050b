//! `faultweave ir`: the integrated model.

use super::examples;
use crate::Status;
use crate::json::ir::Integrated;
use crate::output::Destination;
use crate::render::ir::Ir;
use crate::spec::Spec;

/// The arguments of `ir`.
#[derive(Debug, clap::Args)]
#[command(after_help = examples(&["ir fan.weave"]))]
pub struct Args {
    #[command(flatten)]
    spec: Spec,

    #[command(flatten)]
    destination: Destination,
}

/// Writes the model.
pub fn run(args: Args) -> anyhow::Result<Status> {
    args.destination.check()?;
    let Some(model) = args.spec.load()? else { return Ok(Status::Finding) };
    args.destination.write(|| Ir::new(&model).to_string(), || Integrated::new(&model))?;
    Ok(Status::Ok)
}
