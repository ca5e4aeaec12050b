//! `faultweave mutate`: how many small mistakes a suite catches.

use faultweave_model::hash::digest;
use faultweave_model::interp::Interpreter;
use faultweave_model::ir::Place;
use faultweave_model::suite::{Run, Shard, Suite};
use faultweave_rig::merge::{Command, Stamp};
use faultweave_testgen::mutants::{Diff, Mutant, Verdict, assess};
use faultweave_testgen::{Options, generate};
use serde::Serialize;

use super::tests;
use crate::Status;
use crate::output::{self, Destination};
use crate::render::mutants::{Report, Score};
use crate::spec::Spec;
use crate::suites::Source;

/// The arguments of `mutate`.
#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    spec: Spec,

    /// List the killed and the equivalent mutants too
    #[arg(long)]
    all: bool,

    /// Try only share I of N of the mutants; `merge` joins the reports
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,

    #[command(flatten)]
    destination: Destination,

    #[command(flatten)]
    source: Source,
}

#[derive(Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    score: Score,
    /// Whether every mutant was decided, with no limit on faults.
    complete: bool,
    mutants: Vec<Entry<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    shard: Option<Stamp>,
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
    let (generation, (subject, stored)) = (&args.source.generation, args.source.stored(&model)?);
    // What a file says about its goals is not taken on trust.
    let stored = stored.map(|suite| Suite { goals: Vec::new(), warnings: Vec::new(), ..suite });
    let whole = generation.options(&subject)?;
    let options = Options { shard: args.shard.unwrap_or_default(), ..whole.clone() };
    let (suite, verdicts) = generation.search.run(|search| {
        let suite = stored.unwrap_or_else(|| generate(&model, &whole, &search.limits));
        suite.warnings.iter().for_each(output::warning);
        let verdicts = assess(&model, &suite, &options, &search.limits);
        (suite, verdicts)
    })?;
    let score = Score::of(verdicts.iter().map(|(_, verdict)| verdict));
    let json = || {
        let interp = Interpreter::new(&model);
        let is_bounded = options.max_faults.is_some_and(|most| (most as usize) < model.faults.len());
        let job = || digest(&(tests::job(&subject, &options), &suite.tests));
        Json {
            score,
            complete: score.unknown == 0 && !is_bounded,
            mutants: verdicts.iter().map(|it| Entry::new(&interp, it)).collect(),
            shard: args.shard.map(|shard| Stamp { shard, command: Command::Mutate, job: job() }),
        }
    };
    args.destination
        .write(|| Report { model: &model, verdicts: &verdicts, all: args.all }.to_string(), json)?;
    Ok(status(score))
}

/// The exit status that a score calls for.
pub fn status(score: Score) -> Status {
    match score {
        Score { survived: 1.., .. } => Status::Finding,
        Score { unknown: 1.., .. } => Status::Limit,
        _ => Status::Ok,
    }
}
