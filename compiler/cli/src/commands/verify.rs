//! `faultweave verify`: verdicts on the model.

use faultweave_formats::annotations::{Annotation, github, sarif};
use faultweave_model::interp::Interpreter;
use faultweave_safety::verify::{Check, Options, Verdict, verify};

use super::examples;
use crate::output::Destination;
use crate::render::annotations::{of_diagnostics, of_verdicts};
use crate::render::verdicts::{Verdicts, tally};
use crate::search::SearchArgs;
use crate::spec::{Disk, Spec, model_of};
use crate::{Status, json};

/// The arguments of `verify`.
#[derive(Debug, clap::Args)]
#[command(after_help = examples(&[
    "verify fan.weave",
    "verify fan.weave --set RUN_ON=45s --liveness -o verdicts.json",
]))]
pub struct Args {
    #[command(flatten)]
    spec: Spec,

    /// Also check that no machine gets stuck, and that the system can always get back to its start
    #[arg(long)]
    liveness: bool,

    /// Also list the events that can reach a machine in a state in which the spec says nothing of them
    #[arg(long)]
    unspecified: bool,

    /// Stop at the first violation, and leave the open checks unknown
    #[arg(long)]
    fail_fast: bool,

    #[command(flatten)]
    destination: Destination<Format>,

    #[command(flatten)]
    search: SearchArgs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// For people
    Text,
    /// One JSON object, for programs
    Json,
    /// A SARIF log of the checks that do not hold
    Sarif,
    /// The same as annotations for GitHub Actions
    Github,
}

/// Checks the model and writes the verdicts.
pub fn run(args: Args) -> anyhow::Result<Status> {
    let (format, output) = (args.destination.format()?, &args.destination.output);
    let annotate = |findings: Vec<Annotation>| {
        let is_sarif = format == Format::Sarif;
        output.bytes(
            if is_sarif { sarif(&findings, env!("CARGO_PKG_VERSION")) } else { github(&findings) }.as_bytes(),
        )
    };
    let analysis = args.spec.settings.analyse(&args.spec.file, &Disk)?;
    let Some(model) = model_of(&analysis) else {
        // Whatever reads the findings must not take a spec that was never verified for a clean one.
        if let Format::Sarif | Format::Github = format {
            annotate(of_diagnostics(analysis.diagnostics(), &analysis.sources()))?;
        }
        return Ok(Status::Finding);
    };
    let Args { liveness, unspecified, fail_fast, .. } = args;
    let options =
        Options { liveness, unspecified, fail_fast, max_faults: args.search.max_faults, budget: None };
    let report = args.search.run(|search| verify(&model, &options, &search.limits))?;
    let interp = Interpreter::new(&model);
    match format {
        Format::Text => output.text(&Verdicts(&interp, &report).to_string())?,
        Format::Json => output.json(&json::verify::Verdicts::new(&interp, &report, unspecified))?,
        Format::Sarif | Format::Github => annotate(of_verdicts(&interp, &report))?,
    }
    output.sum_up(tally(&report.checks));
    let status = |check: &Check| match check.verdict {
        Verdict::Holds | Verdict::HoldsUpTo(_) => Status::Ok,
        Verdict::Violated(_) => Status::Finding,
        Verdict::Unknown(_) => Status::Limit,
    };
    Ok(report.checks.iter().map(status).fold(Status::Ok, Status::worst))
}
