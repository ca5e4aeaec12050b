//! What the JSON formats have in common.
//!
//! Build scripts depend on these formats. A field may be added, as an optional one; none may go or change its meaning
//! without a new version.

use std::borrow::Cow;
use std::fmt::Display;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Serialize, Serializer};

/// Writes a value as the text that it displays as.
pub fn spelled<S: Serializer>(value: &impl Display, to: S) -> Result<S::Ok, S::Error> {
    to.collect_str(value)
}

/// The field `format` of the results that hold probabilities. In version 1, those were of the end of the first mission.
#[derive(Clone, Copy, Debug)]
pub struct FiguresVersion;

impl FiguresVersion {
    /// Its value.
    pub const NUMBER: u64 = 2;
}

impl Serialize for FiguresVersion {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_u64(Self::NUMBER)
    }
}

impl JsonSchema for FiguresVersion {
    fn schema_name() -> Cow<'static, str> {
        "Version".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let description =
            "The version of the format. In version 1, a probability was of the end of the first mission.";
        json_schema!({"description": description, "const": Self::NUMBER})
    }
}
