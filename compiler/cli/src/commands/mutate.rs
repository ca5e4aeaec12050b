//! `faultweave mutate`: how many small mistakes a suite catches.

use faultweave_model::hash::digest;
use faultweave_model::suite::{Job, Shard, Stamp, Suite};
use faultweave_testgen::mutants::{Verdict, assess};
use faultweave_testgen::{Options, generate};

use super::examples;
use crate::Status;
use crate::generation::job;
use crate::json::mutate::Mutants;
use crate::output::{self, Destination};
use crate::render::mutants::{Report, Score};
use crate::spec::Spec;
use crate::suites::Source;

/// The arguments of `mutate`.
#[derive(Debug, clap::Args)]
#[command(after_help = examples(&["mutate fan.weave", "mutate fan.weave --suite suite.json --all"]))]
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

/// Measures a suite against the mutants of the spec.
pub fn run(args: Args) -> anyhow::Result<Status> {
    args.destination.check()?;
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
    let undecided = verdicts.iter().filter(|(_, verdict)| matches!(verdict, Verdict::Unknown(_)));
    let accepted =
        args.spec.accepted(&model, &Vec::from_iter(undecided.map(|(mutant, _)| mutant.id.as_str())))?;
    let score = Score { accepted: accepted.len(), ..Score::of(verdicts.iter().map(|(_, verdict)| verdict)) };
    let job = || digest(&(job(&subject, &options), &suite.tests));
    let stamp = args.shard.map(|shard| Stamp { shard, command: Job::Mutate, job: job() });
    args.destination.write(
        || Report { model: &model, verdicts: &verdicts, accepted: &accepted, all: args.all }.to_string(),
        || Mutants::new(&model, &verdicts, score, options.max_faults, stamp),
    )?;
    args.destination.output.sum_up(format_args!("{score}\n"));
    Ok(Status::of_score(score))
}
