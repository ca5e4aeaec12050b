//! The version that each JSON file of the tool states.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

/// The field `format`. No other version than this program's is read, so nothing is read with another meaning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "u64", try_from = "u64")]
pub struct Version;

const NUMBER: u64 = 1;

impl From<Version> for u64 {
    fn from(_: Version) -> u64 {
        NUMBER
    }
}

impl TryFrom<u64> for Version {
    type Error = String;

    fn try_from(number: u64) -> Result<Version, String> {
        match number {
            NUMBER => Ok(Version),
            _ => Err(format!("it has format {number}, and this program reads format {NUMBER}")),
        }
    }
}

impl JsonSchema for Version {
    fn schema_name() -> Cow<'static, str> {
        "Version".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"description": "The version of the format.", "const": NUMBER})
    }
}
