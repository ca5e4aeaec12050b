//! `faultweave ir`: the integrated model.

use faultweave_model::ir::NodeId;
use serde_json::json;

use crate::Status;
use crate::output::{Format, Output};
use crate::render::ir::Ir;
use crate::spec::Spec;

/// The arguments of `ir`.
#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    spec: Spec,

    /// The form of the model [default: json for a PATH that ends in .json, else text]
    #[arg(long, value_enum)]
    format: Option<Format>,

    #[command(flatten)]
    output: Output,
}

/// Writes the model.
pub fn run(args: Args) -> anyhow::Result<Status> {
    let Some(model) = args.spec.load()? else { return Ok(Status::Finding) };
    match args.output.format(args.format) {
        Format::Text => args.output.text(&Ir::new(&model).to_string())?,
        Format::Json => {
            let names = model.node_names();
            let feed = |(event, gates): (NodeId, Vec<NodeId>)| json!({"event": names[event], "gates": Vec::from_iter(gates.into_iter().map(|gate| &names[gate]))});
            let feeds: Vec<_> = model.feeds().into_iter().map(feed).collect();
            args.output.json(&json!({"size": model.size(), "feeds": feeds, "model": model}))?;
        }
    }
    Ok(Status::Ok)
}
