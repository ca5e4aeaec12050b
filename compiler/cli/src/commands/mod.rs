//! The commands, one to a file.
//!
//! Each has an `Args` and a `run(Args) -> anyhow::Result<Status>`. An `Err` is printed with its causes.
//! Its exit status is 2, unless it is from the library and calls for another.

mod adapter;
mod causes;
mod check;
mod completions;
mod diagram;
mod diff;
mod explain;
mod export;
mod fmeca;
mod fmt;
mod fta;
mod import;
mod init;
mod ir;
mod lsp;
mod merge;
mod monitor;
mod mutate;
mod report;
mod run;
mod schema;
mod sim;
mod tests;
mod verify;

use clap::{CommandFactory, Parser, Subcommand};
use faultweave::Status;

const AFTERWORD: &str = "\
To begin: faultweave init demo && cd demo && faultweave run
Each command's --help has examples.

Exit status:
  0  all is well
  1  the spec or the implementation has a finding
  2  wrong usage, or an I/O problem
  3  a limit was hit before the answer was known";

/// Checks behaviour models, fault trees and failure tables, and tests real code against them.
#[derive(Debug, Parser)]
#[command(name = "faultweave", version, after_help = AFTERWORD, max_term_width = 100)]
pub struct Cli {
    /// What to do.
    #[command(subcommand)]
    pub command: Command,
}

/// A command with its arguments. The comment on each variant is its help text.
#[derive(Debug, Subcommand)]
pub enum Command {
    /// Make a small working project
    Init(init::Args),
    /// Check syntax, names, types and that the parts of a spec fit
    Check(check::Args),
    /// Explain a diagnostic
    Explain(explain::Args),
    /// Put specs in the standard style
    Fmt(fmt::Args),
    /// Step through a spec at the terminal
    Sim(sim::Args),
    /// Draw the system, a machine, a fault tree or a run
    Diagram(diagram::Args),
    /// Check the model's invariants, properties and trees, and look for deadlock and run-time errors
    Verify(verify::Args),
    /// Find the minimal sets of faults that bring each hazard about
    Causes(causes::Args),
    /// Work out the probability, minimal cut sets and importance measures of fault trees
    Fta(fta::Args),
    /// Work out the failure tables' criticality and cost, and the return on testing them
    Fmeca(fmeca::Args),
    /// Generate tests with their expected outputs
    Tests(tests::Args),
    /// Write an adapter with one function to fill in for each input and fault
    Adapter(adapter::Args),
    /// Run a suite against an implementation
    Run(Box<run::Args>),
    /// Measure a suite: how many small mistakes in an implementation it catches
    Mutate(mutate::Args),
    /// Check a recorded run against a spec
    Monitor(monitor::Args),
    /// Join the results of --shard
    Merge(merge::Args),
    /// Say what a change to a spec does: to its causes, its verdicts, its behaviour and its tests
    Diff(diff::Args),
    /// Write all the evidence about a spec as one HTML page
    Report(report::Args),
    /// Convert another tool's file into a spec
    Import(import::Args),
    /// Write a suite or the model in another tool's format
    Export(export::Args),
    /// Print the integrated model
    Ir(ir::Args),
    /// Print the JSON Schema of a format
    Schema(schema::Args),
    /// Print the completions for a shell
    Completions(completions::Args),
    /// Serve an editor over the Language Server Protocol
    Lsp(lsp::Args),
}

impl Command {
    /// Does what the command says.
    pub fn run(self) -> anyhow::Result<Status> {
        match self {
            Command::Init(args) => init::run(args),
            Command::Check(args) => check::run(args),
            Command::Explain(args) => explain::run(args),
            Command::Fmt(args) => fmt::run(args),
            Command::Sim(args) => sim::run(args),
            Command::Diagram(args) => diagram::run(args),
            Command::Verify(args) => verify::run(args),
            Command::Causes(args) => causes::run(args),
            Command::Fta(args) => fta::run(args),
            Command::Fmeca(args) => fmeca::run(args),
            Command::Tests(args) => tests::run(args),
            Command::Adapter(args) => adapter::run(args),
            Command::Run(args) => run::run(*args),
            Command::Mutate(args) => mutate::run(args),
            Command::Monitor(args) => monitor::run(args),
            Command::Merge(args) => merge::run(args),
            Command::Diff(args) => diff::run(args),
            Command::Report(args) => report::run(args),
            Command::Import(args) => import::run(args),
            Command::Export(args) => export::run(args),
            Command::Ir(args) => ir::run(args),
            Command::Schema(args) => schema::run(args),
            Command::Completions(args) => completions::run(args, Cli::command()),
            Command::Lsp(args) => lsp::run(args),
        }
    }
}
