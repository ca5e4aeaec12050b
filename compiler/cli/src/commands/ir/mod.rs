//! `faultweave ir`: the integrated model.

mod json;
mod text;

use faultweave::Status;
pub use json::Integrated;

use self::text::Ir;
use crate::arguments::{Spec, examples};
use crate::output::Destination;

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
    let spec = args.spec.load()?;
    args.destination.write_either(Ir::new(spec.model()), &Integrated::new(spec.model()))?;
    Ok(Status::Ok)
}
