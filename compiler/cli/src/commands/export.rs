//! `faultweave export`: a suite or the model in another tool's format.

use faultweave_formats::table::{self, Cell, Table};
use faultweave_model::Model;
use faultweave_model::suite::Suite;
use faultweave_rig::code::{self, Language};
use faultweave_rig::{Subject, procedure};

use super::tests;
use crate::Status;
use crate::output::Output;
use crate::spec::Spec;
use crate::suites::{Filter, Source};

/// The arguments of `export`.
#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    spec: Spec,

    /// What to write
    #[arg(long, value_enum, value_name = "FORMAT")]
    to: Target,

    #[command(flatten)]
    output: Output,

    #[command(flatten)]
    filter: Filter,

    #[command(flatten)]
    source: Source,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Target {
    /// The suite as tests for pytest, which use the adapter that `adapter --lang python` writes
    Pytest,
    /// The suite as a C program, which uses the adapter that `adapter --lang c` writes
    C,
    /// The suite as tests for cargo, which use the adapter that `adapter --lang rust` writes
    Rust,
    /// The suite as a table with a row for each step
    Csv,
    /// The suite as numbered procedures for a person at a bench
    Markdown,
    /// The fault trees in the Open-PSA Model Exchange Format
    OpenPsa,
}

/// Writes the file.
pub fn run(args: Args) -> anyhow::Result<Status> {
    let Some(model) = args.spec.load()? else { return Ok(Status::Finding) };
    let name = args.spec.name();
    let code = |language| {
        args.export_suite(&model, |subject, suite| {
            Ok(code::tests(language, &name, subject, suite).map_err(anyhow::Error::msg)?.into())
        })
    };
    match args.to {
        Target::Pytest => code(Language::Python),
        Target::C => code(Language::C),
        Target::Rust => code(Language::Rust),
        Target::Csv => args.export_suite(&model, |_, suite| {
            let rows = procedure::table(suite).into_iter().map(|row| row.map(Cell::Text).into()).collect();
            Ok(table::csv(&Table { name: "Tests", rows })?)
        }),
        Target::OpenPsa => args.output.bytes(crate::trees::open_psa(&model)?.as_bytes()).map(|()| Status::Ok),
        Target::Markdown => {
            args.export_suite(&model, |_, suite| Ok(procedure::markdown(&name, suite).into()))
        }
    }
}

impl Args {
    /// Obtains the suite, and writes what `render` makes of it.
    fn export_suite(
        &self,
        model: &Model,
        render: impl FnOnce(&Subject<'_>, &Suite) -> anyhow::Result<Vec<u8>>,
    ) -> anyhow::Result<Status> {
        let (subject, mut suite) = self.source.obtain(model)?;
        self.filter.apply(&mut suite)?;
        self.output.bytes(&render(&subject, &suite)?)?;
        Ok(tests::status(&suite))
    }
}
