//! No verdict, goal or status says more than is known.

mod goals;
mod proofs;
mod stored;

use std::collections::BTreeMap;

use serde_json::Value;

use crate::folder::Folder;

fn with_spec(text: &str) -> Folder {
    Folder::with(&[("s.weave", text)])
}

/// The `field` of each item of a JSON list, by its id.
fn by_id(list: &Value, field: &str) -> BTreeMap<String, String> {
    let text = |item: &Value, key: &str| item[key].as_str().unwrap_or_default().to_owned();
    list.as_array().unwrap().iter().map(|item| (text(item, "id"), text(item, field))).collect()
}
