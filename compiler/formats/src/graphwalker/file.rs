//! What a GraphWalker file holds.

use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::Error;
use crate::limits::Room;
use crate::text::decode;

#[derive(Deserialize)]
#[serde(expecting = "a GraphWalker file, which is an object with `models`")]
struct File {
    models: Vec<Model>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Model {
    #[serde(deserialize_with = "nullable")]
    pub name: String,
    #[serde(deserialize_with = "nullable")]
    pub generator: String,
    #[serde(deserialize_with = "nullable")]
    pub start_element_id: String,
    #[serde(deserialize_with = "nullable")]
    pub actions: Vec<String>,
    #[serde(deserialize_with = "nullable")]
    pub vertices: Vec<Element>,
    #[serde(deserialize_with = "nullable")]
    pub edges: Vec<Element>,
    #[serde(deserialize_with = "nullable")]
    pub predefined_path_edge_ids: Vec<String>,
}

/// A vertex or an edge. An empty text is a missing one.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Element {
    #[serde(deserialize_with = "nullable")]
    pub id: String,
    #[serde(deserialize_with = "nullable")]
    pub name: String,
    #[serde(deserialize_with = "nullable")]
    pub shared_state: String,
    #[serde(deserialize_with = "nullable")]
    pub source_vertex_id: String,
    #[serde(deserialize_with = "nullable")]
    pub target_vertex_id: String,
    #[serde(deserialize_with = "nullable")]
    pub guard: String,
    #[serde(deserialize_with = "nullable")]
    pub actions: Vec<String>,
    #[serde(deserialize_with = "nullable")]
    pub requirements: Vec<String>,
    pub weight: Value,
    pub dependency: Value,
    pub properties: Value,
}

fn nullable<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(from: D) -> Result<T, D::Error> {
    Option::deserialize(from).map(Option::unwrap_or_default)
}

impl Element {
    pub fn is_blocked(&self) -> bool {
        self.properties["blocked"] == true || self.properties["blocked"] == "true"
    }

    /// How a message names it.
    pub fn shown(&self) -> String {
        if self.name.is_empty() || self.name == self.id {
            self.id.clone()
        } else {
            format!("{} ({})", self.name, self.id)
        }
    }
}

/// The models of a file, which may begin with a comment. `values` is the room for those of all files.
pub fn read(bytes: &[u8], values: &mut Room) -> Result<Vec<Model>, Error> {
    let text = &*decode(bytes)?;
    // One of these comes before every value.
    values.take(text.matches(['{', '[', ',']).count())?;
    let (header, json) =
        text.split_once("*/").filter(|_| text.trim_start().starts_with("/*")).unwrap_or(("", text));
    // The comment's lines stay, so that an error names the right one.
    let json = "\n".repeat(header.matches('\n').count()) + json;
    serde_json::from_str::<File>(&json).map(|file| file.models).map_err(Error::of)
}
