//! Fingerprints that are the same on every machine.

use serde::Serialize;
use serde_json::Value as Json;
use sha2::{Digest, Sha256};

use crate::Model;
use crate::suite::Test;

impl Model {
    /// The SHA-256 of all that the spec says, in hexadecimal, with its constants as they were set.
    ///
    /// Layout, comments and the paths of the files do not count. Names, titles and the order of declarations do.
    pub fn hash(&self) -> String {
        let mut json = serde_json::to_value(self).expect("a model has only strings as keys");
        forget_places(&mut json);
        digest(&json)
    }
}

impl Test {
    /// A fingerprint of what it does and expects, which ties a result to it.
    pub fn digest(&self) -> String {
        digest(&(&self.failure, &self.run))[..16].into()
    }
}

/// The SHA-256 of a value's JSON, in hexadecimal.
pub fn digest(value: &impl Serialize) -> String {
    let json = serde_json::to_vec(value).expect("the value has only strings as keys");
    Sha256::digest(json).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Takes the files and the spans out of the JSON of some of a model.
///
/// The keys are the names of the model's fields, and never the user's.
pub fn forget_places(json: &mut Json) {
    match json {
        Json::Object(fields) => {
            fields.retain(|key, _| key != "files" && !key.ends_with("span"));
            fields.values_mut().for_each(forget_places);
        }
        Json::Array(items) => items.iter_mut().for_each(forget_places),
        _ => {}
    }
}
