//! `faultweave schema`: the JSON Schema of a format.

use faultweave::{Status, causes, check, diff, fmeca, fta, mutate, run, tests, verify};
use faultweave_rig::monitor;
use faultweave_runner::{Reply, Request};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};

use super::ir;
use crate::arguments::examples;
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

/// The JSON formats. That of a command's result has the command's name.
#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Kind {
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
    fn schema(self) -> Schema {
        fn read<T: JsonSchema>() -> Schema {
            SchemaSettings::draft2020_12().for_deserialize().into_generator().into_root_schema_for::<T>()
        }
        fn written<T: JsonSchema>() -> Schema {
            SchemaSettings::draft2020_12().for_serialize().into_generator().into_root_schema_for::<T>()
        }
        match self {
            Kind::Check => written::<check::Diagnostics>(),
            Kind::Tests => read::<tests::Tests>(),
            Kind::Run => written::<run::Results>(),
            Kind::Mutate => written::<mutate::Mutants>(),
            Kind::Verify => written::<verify::Verdicts>(),
            Kind::Causes => written::<causes::Hazards>(),
            Kind::Fta => written::<fta::Trees>(),
            Kind::Fmeca => written::<fmeca::Fmeca>(),
            Kind::Diff => written::<diff::Change>(),
            Kind::Monitor => written::<monitor::Findings>(),
            Kind::Ir => written::<ir::Integrated<'_>>(),
            Kind::Request => written::<Request<'_>>(),
            Kind::Reply => read::<Reply>(),
            Kind::Log => read::<monitor::Line>(),
        }
    }
}
