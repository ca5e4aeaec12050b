//! What `ir` writes.

use faultweave_model::ir::{Model, NodeId};
use faultweave_model::size::Size;
use faultweave_model::suite::Version;
use schemars::JsonSchema;
use serde::Serialize;

/// The integrated model.
#[derive(Serialize, JsonSchema)]
pub struct Integrated<'a> {
    format: Version,
    size: Size,
    /// The gates that each event of a tree feeds.
    feeds: Vec<Feed>,
    /// The compiler's own tables, for inspection. They may change between releases.
    #[schemars(with = "serde_json::Map<String, serde_json::Value>")]
    model: &'a Model,
}

#[derive(Serialize, JsonSchema)]
struct Feed {
    event: String,
    gates: Vec<String>,
}

impl<'a> Integrated<'a> {
    pub fn new(model: &'a Model) -> Self {
        let names = model.node_names();
        let feed = |(event, gates): (NodeId, Vec<NodeId>)| Feed {
            event: names[event].clone(),
            gates: gates.into_iter().map(|gate| names[gate].clone()).collect(),
        };
        let feeds = model.feeds().into_iter().map(feed).collect();
        Integrated { format: Version, size: model.size(), feeds, model }
    }
}
