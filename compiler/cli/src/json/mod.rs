//! Results as JSON, a module to a format, and the schemas that are generated from their types.
//!
//! Build scripts depend on these. A field may be added, as an optional one; none may go or change its meaning
//! without a new version.
//! The comment on a field is its description in the schema.

pub mod causes;
pub mod check;
pub mod diff;
pub mod fmeca;
pub mod fta;
pub mod ir;
pub mod mutate;
pub mod suite;
pub mod verify;

use std::borrow::Cow;

use faultweave_model::suite::results::Results;
use faultweave_rig::monitor;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Serialize, Serializer};

use crate::adapter::{Reply, Request};

/// The field `format` of the results that hold probabilities. In version 1, those were of the end of the first mission.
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

/// The JSON formats. That of a command's result has the command's name.
#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Kind {
    /// Diagnostics
    Check,
    /// A suite
    Tests,
    /// The verdicts on an implementation
    Run,
    /// The fate of each mutant
    Mutate,
    /// The verdicts on a model
    Verify,
    /// The causes of hazards
    Causes,
    /// The figures of fault trees
    Fta,
    /// The worksheet
    Fmeca,
    /// What a change does
    Diff,
    /// What a recorded run showed
    Monitor,
    /// The integrated model
    Ir,
    /// A line to an adapter
    Request,
    /// A line from an adapter
    Reply,
    /// A line of a recorded run
    Log,
}

impl Kind {
    /// Its JSON Schema: of all that the tool reads if users write it too, and else of what the tool writes.
    pub fn schema(self) -> Schema {
        fn read<T: JsonSchema>() -> Schema {
            SchemaSettings::draft2020_12().for_deserialize().into_generator().into_root_schema_for::<T>()
        }
        fn written<T: JsonSchema>() -> Schema {
            SchemaSettings::draft2020_12().for_serialize().into_generator().into_root_schema_for::<T>()
        }
        match self {
            Kind::Check => written::<check::Diagnostics>(),
            Kind::Tests => read::<suite::Generated<'_>>(),
            Kind::Run => written::<Results>(),
            Kind::Mutate => written::<mutate::Mutants<'_>>(),
            Kind::Verify => written::<verify::Verdicts<'_>>(),
            Kind::Causes => written::<causes::Hazards<'_>>(),
            Kind::Fta => written::<fta::Trees<'_>>(),
            Kind::Fmeca => written::<fmeca::Fmeca<'_>>(),
            Kind::Diff => written::<diff::Change<'_>>(),
            Kind::Monitor => written::<monitor::Findings>(),
            Kind::Ir => written::<ir::Integrated<'_>>(),
            Kind::Request => written::<Request<'_>>(),
            Kind::Reply => read::<Reply>(),
            Kind::Log => read::<monitor::Line>(),
        }
    }
}
