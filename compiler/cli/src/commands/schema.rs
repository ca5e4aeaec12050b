//! `faultweave schema`: the JSON Schema of a format.

use super::examples;
use crate::Status;
use crate::json::Kind;
use crate::output::Output;

/// The arguments of `schema`.
#[derive(Debug, clap::Args)]
#[command(after_help = examples(&["schema tests -o suite.schema.json", "schema request"]))]
pub struct Args {
    /// The format; that of a command's result has the command's name
    #[arg(value_name = "NAME")]
    kind: Kind,

    #[command(flatten)]
    output: Output,
}

/// Writes the schema.
pub fn run(args: Args) -> anyhow::Result<Status> {
    args.output.json(&args.kind.schema())?;
    Ok(Status::Ok)
}
