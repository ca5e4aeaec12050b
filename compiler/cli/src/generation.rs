//! The arguments that say what kind of suite to generate.

use anyhow::ensure;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use faultweave_model::hash::digest;
use faultweave_model::suite::Suite;
use faultweave_rig::{Subject, faults_named};
use faultweave_testgen::usage::Usage;
use faultweave_testgen::{Criterion, Options, complete, failures};

use crate::output;
use crate::search::SearchArgs;
use crate::suites::Sut;

/// What kind of suite to generate. Flatten it into any command that needs one.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "The suite")]
pub struct Generation {
    /// What to cover, with commas between [default: the strongest suite that stays small and quick]
    #[arg(long, value_name = "CRITERIA", value_delimiter = ',', value_parser = criterion())]
    cover: Vec<Criterion>,

    #[allow(missing_docs)]
    #[command(flatten)]
    pub sut: Sut,

    /// The faults that the rig can inject, with commas between, or `none` [default: all]
    #[arg(long, value_name = "FAULTS", value_delimiter = ',')]
    faults: Option<Vec<String>>,

    /// Where each failure strikes: C1 everywhere, C2 in each of its states, C3 the same but spread
    /// over the tests, C4 one failure in each state
    #[arg(long, value_name = "C1|C2|C3|C4", default_value = "C3")]
    criterion: failures::Criterion,

    /// For `complete`: how many more states than the minimised model an implementation may have
    #[arg(long, value_name = "K", default_value_t = 0, requires = "cover")]
    extra_states: u8,

    /// For `complete`: a classic method [default: Faultweave's own, which needs far fewer steps]
    #[arg(long, value_name = "w|wp|uio|ds", requires = "cover")]
    method: Option<complete::Method>,

    /// Keep each test to at most N steps, unless a goal needs more
    #[arg(long, value_name = "N")]
    max_length: Option<std::num::NonZeroUsize>,

    /// Order the tests by the risk that they cover, and keep those that fit in N steps
    #[arg(long, value_name = "N")]
    max_steps: Option<usize>,

    /// For `usage`: the seed of the random uses
    #[arg(long, value_name = "N", default_value_t = Usage::default().seed, requires = "cover")]
    seed: u64,

    /// For `usage`: how many uses
    #[arg(long, value_name = "N", default_value_t = Usage::default().tests, requires = "cover")]
    uses: u32,

    /// For `usage`: how many moves make one use
    #[arg(long, value_name = "N", default_value_t = Usage::default().moves, requires = "cover")]
    use_length: u32,

    /// The work to spend on mutants, in units of about a second of one core [default: 30 in the default suite, else 60]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    mutant_work: Option<u64>,

    #[allow(missing_docs)]
    #[command(flatten)]
    pub search: SearchArgs,
}

fn criterion() -> impl TypedValueParser<Value = Criterion> {
    let values = Criterion::ALL
        .iter()
        .map(|criterion| criterion.describe())
        .map(|(name, help)| PossibleValue::new(name).help(help));
    PossibleValuesParser::new(values).try_map(|name| {
        Criterion::ALL.iter().copied().find(|it| it.describe().0 == name).ok_or("no such criterion")
    })
}

impl Generation {
    /// What the flags ask for.
    pub fn options(&self, subject: &Subject<'_>) -> anyhow::Result<Options> {
        ensure!(
            self.extra_states == 0 && self.method.is_none() || self.cover.contains(&Criterion::Complete),
            "--extra-states and --method need --cover complete"
        );
        let faults = self.faults.as_ref().map(|names| faults_named(subject.spec, names)).transpose();
        Ok(Options {
            part: subject.part.clone(),
            faults: faults.map_err(|problem| anyhow::anyhow!("--faults: {problem}"))?,
            criteria: self.cover.clone(),
            max_faults: self.search.max_faults,
            pairs: self.criterion,
            complete: complete::Options { extra_states: self.extra_states, method: self.method },
            // Long tests would leave little to choose from.
            max_length: self.max_length.map(usize::from).or(self.max_steps.map(|most| (most / 4).max(1))),
            max_steps: self.max_steps,
            usage: Usage { seed: self.seed, tests: self.uses, moves: self.use_length },
            mutant_work: self.mutant_work,
            ..Options::default()
        })
    }

    /// Generates the suite that `options` ask for.
    pub fn suite(&self, subject: &Subject<'_>, options: &Options) -> anyhow::Result<Suite> {
        self.sut.advise(subject);
        let suite =
            self.search.run(|search| faultweave_testgen::generate(subject.spec, options, &search.limits))?;
        suite.warnings.iter().for_each(output::warning);
        Ok(Suite { model_hash: Some(subject.spec.hash()), ..suite })
    }
}

/// What tells the shards of one job from those of another: the spec, and the options that choose its goals.
pub fn job(subject: &Subject<'_>, options: &Options) -> String {
    let Options { criteria, max_faults, pairs, complete, max_length, usage, mutant_work, faults, .. } =
        options;
    let choice =
        format!("{:?}", (criteria, max_faults, pairs, complete, max_length, usage, mutant_work, faults));
    digest(&(env!("CARGO_PKG_VERSION"), subject.spec.hash(), subject.names(), choice))
}
