//! `faultweave export`: a suite or the model in another tool's format.

use anyhow::anyhow;
use faultweave_formats::table::{self, Cell, Table};
use faultweave_model::Model;
use faultweave_model::suite::Suite;
use faultweave_rig::code::{self, Language};
use faultweave_rig::{Subject, procedure};
use faultweave_safety::verify::promela;
use faultweave_search::{Graph, Scope};

use super::examples;
use crate::Status;
use crate::output::{self, Output};
use crate::spec::Spec;
use crate::suites::{Filter, Source};

/// The arguments of `export`.
#[derive(Debug, clap::Args)]
#[command(after_help = examples(&[
    "export fan.weave --to markdown -o procedures.md",
    "export fan.weave --to open-psa -o trees.xml",
]))]
pub struct Args {
    #[command(flatten)]
    spec: Spec,

    /// What to write
    #[arg(long, visible_alias = "format", value_enum, value_name = "FORMAT")]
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
    /// The model for SPIN, with its invariants, hazards and other checks as assertions
    Promela,
    /// Every state and step, for CADP and mCRL2
    Aut,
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
        Target::Promela => {
            let text = args.source.generation.search.run(|search| promela(&model, &search.limits))?;
            let text = text.map_err(|why| anyhow!("cannot write Promela: {why}"))?;
            args.output.bytes(text.as_bytes()).map(|()| Status::Ok)
        }
        Target::Aut => args.export_graph(&model),
        Target::Markdown => {
            args.export_suite(&model, |_, suite| Ok(procedure::markdown(&name, suite).into()))
        }
    }
}

impl Args {
    fn export_graph(&self, model: &Model) -> anyhow::Result<Status> {
        let limits = &self.source.generation.search;
        let scope = Scope { free_faults: false, max_faults: limits.max_faults, ..Scope::all(model) };
        match limits.run(|search| {
            Graph::new(model, Vec::new(), scope, usize::MAX, &search.limits)?.aut(&search.limits)
        })? {
            Ok(text) => self.output.bytes(text.as_bytes()).map(|()| Status::Ok),
            Err(unknown) => {
                output::error(format_args!("the states were not all listed: {unknown}"));
                Ok(Status::Limit)
            }
        }
    }

    /// Obtains the suite, and writes what `render` makes of it.
    fn export_suite(
        &self,
        model: &Model,
        render: impl FnOnce(&Subject<'_>, &Suite) -> anyhow::Result<Vec<u8>>,
    ) -> anyhow::Result<Status> {
        let (subject, mut suite) = self.source.obtain(&self.spec, model)?;
        self.filter.apply(&subject, &mut suite)?;
        self.output.bytes(&render(&subject, &suite)?)?;
        Ok(Status::of_suite(&suite))
    }
}
