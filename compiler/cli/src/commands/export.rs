//! `faultweave export`: a suite or the model in another tool's format.

use anyhow::{Context, anyhow, bail, ensure};
use faultweave::tests::Format;
use faultweave::{Error, Status};
use faultweave_formats::open_psa;
use faultweave_model::Model;
use faultweave_safety::trees::{disputed, translate};
use faultweave_safety::verify::{aiger, promela};
use faultweave_search::{Graph, Scope};

use crate::arguments::{Filter, Source, Spec, examples};
use crate::output::{self, Output};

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
    /// The model as a circuit for ABC and other hardware model checkers, with an output for each of those checks
    Aiger,
    /// Every state and step, for CADP and mCRL2
    Aut,
}

/// Writes the file.
pub fn run(args: Args) -> anyhow::Result<Status> {
    let spec = args.spec.load_within(args.source.limits())?;
    let (model, mut status) = (spec.model(), Status::Ok);
    let mut suite = |format| {
        let tests = args.source.obtain(&spec)?;
        status = tests.status();
        tests.export(format, &args.filter.filter)
    };
    let text = match args.to {
        Target::Pytest => suite(Format::Pytest)?,
        Target::C => suite(Format::C)?,
        Target::Rust => suite(Format::Rust)?,
        Target::Csv => suite(Format::Csv)?,
        Target::Markdown => suite(Format::Markdown)?,
        Target::OpenPsa => open_psa(model)?,
        Target::Promela => spec
            .context
            .search(|limits| promela(model, limits))?
            .map_err(|why| anyhow!("cannot write Promela: {why}"))?,
        Target::Aiger => {
            let circuit = spec.context.search(|limits| aiger(model, limits))?;
            args.output.bytes(&circuit.map_err(|why| anyhow!("cannot write the model as AIGER: {why}"))?)?;
            return Ok(Status::Ok);
        }
        Target::Aut => {
            let scope = Scope {
                free_faults: false,
                max_faults: args.source.limits().max_faults,
                ..Scope::all(model)
            };
            let graph = spec
                .context
                .search(|limits| Graph::new(model, Vec::new(), scope, usize::MAX, limits)?.aut(limits))?;
            graph.map_err(|why| Error::Limit(format!("the states were not all listed: {why}")))?
        }
    };
    args.output.bytes(text.as_bytes())?;
    Ok(status)
}

/// All trees of `model` as an Open-PSA file.
fn open_psa(model: &Model) -> anyhow::Result<String> {
    ensure!(
        !model.trees.is_empty(),
        "the spec has no tree; `faultweave causes --tree` writes those that it implies"
    );
    if let Some((event, [first, second])) = disputed(model) {
        bail!(
            "cannot export the trees: `{first}` and `{second}` have different figures for `{event}`, and the format has one for each event"
        );
    }
    let forest = translate(model, &Vec::from_iter(model.trees.indices())).forest;
    let (xml, warnings) = open_psa::write(&forest).context("cannot export the trees")?;
    warnings.iter().for_each(output::warning);
    Ok(xml)
}
