//! The arguments that say which suite a command is about.

use std::num::NonZeroU64;
use std::path::PathBuf;

use anyhow::anyhow;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use faultweave::Spec;
use faultweave::tests::{Criterion, FailureCriterion, Method, Options, Tests, Usage};
use faultweave_rig::Subject;

use super::ids;
use super::limits::SearchArgs;
use crate::output;

/// What kind of suite to generate.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "The suite")]
pub struct Generation {
    /// What to cover, with commas between [default: the strongest suite that stays small and quick]
    #[arg(long, value_name = "CRITERIA", value_delimiter = ',', value_parser = criterion())]
    cover: Vec<Criterion>,

    #[command(flatten)]
    sut: Sut,

    /// The faults that the rig can inject, with commas between, or `none` [default: all]
    #[arg(long, value_name = "FAULTS")]
    faults: Option<Vec<String>>,

    /// Where each failure strikes: C1 everywhere, C2 in each of its states, C3 the same but spread
    /// over the tests, C4 one failure in each state
    #[arg(long, value_name = "C1|C2|C3|C4", default_value = "C3")]
    criterion: FailureCriterion,

    /// For `complete`: how many more states than the minimised model an implementation may have
    #[arg(long, value_name = "K", default_value_t = 0, requires = "cover")]
    extra_states: u8,

    /// For `complete`: a classic method [default: Faultweave's own, which needs far fewer steps]
    #[arg(long, value_name = "w|wp|uio|ds", requires = "cover")]
    method: Option<Method>,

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
    pub fn options(&self) -> Options {
        Options {
            cover: self.cover.clone(),
            sut: self.sut.names(),
            faults: self.faults.as_deref().map(ids),
            max_faults: self.search.max_faults,
            criterion: self.criterion,
            extra_states: self.extra_states,
            method: self.method,
            usage: Usage { seed: self.seed, tests: self.uses, moves: self.use_length },
            max_length: self.max_length,
            max_steps: self.max_steps,
            mutant_work: self.mutant_work.and_then(NonZeroU64::new),
            ..Options::default()
        }
    }
}

/// `[--sut M,N]`.
#[derive(Debug, clap::Args)]
pub struct Sut {
    /// The machines or parts under test, with commas between; the others only shape the stimuli [default: all]
    #[arg(long, value_name = "MACHINES")]
    sut: Vec<String>,
}

impl Sut {
    /// The names that the flag lists.
    pub fn names(&self) -> Vec<String> {
        ids(&self.sut)
    }

    /// What the flag names.
    pub fn subject(&self, spec: &Spec) -> anyhow::Result<Subject> {
        Subject::new(spec.model(), &self.names()).map_err(|problem| anyhow!("--sut: {problem}"))
    }
}

/// A stored suite, or how to generate one.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "The suite")]
pub struct Source {
    /// Take this suite, as `faultweave tests --format json` writes it, instead of generating one
    #[arg(long, value_name = "SUITE.json", conflicts_with_all = [
        "cover", "criterion", "extra_states", "method", "seed", "uses", "use_length",
    ])]
    suite: Option<PathBuf>,

    #[command(flatten)]
    generation: Generation,
}

impl Source {
    /// The limits that were given.
    pub fn limits(&self) -> &SearchArgs {
        &self.generation.search
    }

    /// What the flags ask for.
    pub fn options(&self) -> Options {
        Options { suite: self.suite.clone(), ..self.generation.options() }
    }

    /// The suite. If it is generated, stderr is told what it covers.
    pub fn obtain(&self, spec: &Spec) -> faultweave::Result<Tests> {
        let tests = spec.tests(&self.options())?;
        if self.suite.is_none() {
            output::stderr(format_args!("{:#}\n", tests.coverage()));
        }
        Ok(tests)
    }
}

/// `[--filter PATTERN]..`.
#[derive(Debug, clap::Args)]
pub struct Filter {
    /// Take only the test with this id, or else those with it in their id or in a goal; `*` stands for any text
    #[arg(long, value_name = "PATTERN")]
    pub filter: Vec<String>,
}
