//! `faultweave mutate`: how many small mistakes a suite catches.

use std::path::PathBuf;

use anyhow::Context;
use faultweave_model::Model;
use faultweave_model::interp::Interpreter;
use faultweave_model::ir::Place;
use faultweave_model::suite::{FORMAT, Run, Suite};
use faultweave_testgen::generate;
use faultweave_testgen::mutants::{Diff, Mutant, Verdict, assess};
use serde::Serialize;

use super::tests::Generation;
use crate::Status;
use crate::adapter::{self, CheckedSuite};
use crate::output::{self, Format, Output};
use crate::render::mutants::{Report, Score};
use crate::spec::Spec;

/// The arguments of `mutate`.
#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    spec: Spec,

    /// Measure this suite, as `faultweave tests --format json` writes it, instead of generating one
    #[arg(long, value_name = "SUITE.json", conflicts_with_all = ["cover", "criterion"])]
    suite: Option<PathBuf>,

    /// List the killed and the equivalent mutants too
    #[arg(long)]
    all: bool,

    /// The form of the report [default: json for a PATH that ends in .json, else text]
    #[arg(long, value_enum)]
    format: Option<Format>,

    #[command(flatten)]
    output: Output,

    #[command(flatten)]
    generation: Generation,
}

#[derive(Serialize)]
struct Json<'a> {
    format: u32,
    #[serde(flatten)]
    score: Score,
    /// Whether every mutant was decided, with no limit on faults.
    complete: bool,
    mutants: Vec<Entry<'a>>,
}

#[derive(Serialize)]
struct Entry<'a> {
    id: &'a str,
    kind: &'static str,
    verdict: &'static str,
    edits: Vec<Edit>,
    #[serde(skip_serializing_if = "Option::is_none")]
    test: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    trace: Option<Run>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
}

#[derive(Serialize)]
struct Edit {
    #[serde(flatten)]
    place: Place,
    before: String,
    after: String,
}

impl<'a> Entry<'a> {
    fn new(interp: &Interpreter<'_>, (mutant, verdict): &'a (Mutant, Verdict)) -> Self {
        let diffs = mutant.edits.iter().map(|edit| edit.diff(interp.model));
        let edits = diffs.map(|Diff { place, before, after }| Edit { place, before, after }).collect();
        let entry = Entry {
            id: &mutant.id,
            kind: mutant.kind.name(),
            verdict: "equivalent",
            edits,
            test: None,
            trace: None,
            reason: None,
        };
        match verdict {
            Verdict::Killed(test) => Entry { verdict: "killed", test: Some(test), ..entry },
            Verdict::Survived(trace) => {
                Entry { verdict: "survived", trace: Some(Run::record(interp, trace)), ..entry }
            }
            Verdict::Equivalent => entry,
            Verdict::Excluded(reason) => Entry { verdict: "excluded", reason: Some(reason), ..entry },
            Verdict::Unknown(reason) => Entry { verdict: "unknown", reason: Some(reason), ..entry },
        }
    }
}

/// Measures a suite against the mutants of the spec.
pub fn run(args: Args) -> anyhow::Result<Status> {
    let Some(model) = args.spec.load()? else { return Ok(Status::Finding) };
    let (stored, options) = (stored_suite(&args, &model)?, args.generation.options());
    let verdicts = args.generation.search.run(|search| {
        let suite = stored.unwrap_or_else(|| generate(&model, &options, &search.limits));
        suite.warnings.iter().for_each(output::warning);
        assess(&model, &suite, &options, &search.limits)
    })?;
    let score = Score::of(verdicts.iter().map(|(_, verdict)| verdict));
    match args.output.format(args.format) {
        Format::Text => {
            args.output.text(&Report { model: &model, verdicts: &verdicts, all: args.all }.to_string())?
        }
        Format::Json => {
            let interp = Interpreter::new(&model);
            let is_bounded = options.max_faults.is_some_and(|most| (most as usize) < model.faults.len());
            let mutants = verdicts.iter().map(|it| Entry::new(&interp, it)).collect();
            args.output.json(&Json {
                format: FORMAT,
                score,
                complete: score.unknown == 0 && !is_bounded,
                mutants,
            })?
        }
    }
    Ok(match score {
        Score { survived: 1.., .. } => Status::Finding,
        Score { unknown: 1.., .. } => Status::Limit,
        _ => Status::Ok,
    })
}

/// The tests of `--suite`. What the file says about its goals is not taken on trust.
fn stored_suite(args: &Args, model: &Model) -> anyhow::Result<Option<Suite>> {
    let Some(path) = &args.suite else { return Ok(None) };
    let suite = adapter::read_suite(path)?;
    CheckedSuite::new(model, &suite)
        .with_context(|| format!("{} is not a suite of {}", path.display(), args.spec.file.display()))?;
    Ok(Some(Suite { goals: Vec::new(), warnings: Vec::new(), ..suite }))
}
