//! What kind of suite to make.

use std::fmt::Display;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::str::FromStr;

use faultweave_diagnostics::wording::listed;
use faultweave_model::hash::digest;
use faultweave_model::suite::{Deviation, Shard};
use faultweave_project::{FILE_NAME, Value};
use faultweave_rig::{Subject, faults_named};
use faultweave_testgen::complete::{self, Method};
use faultweave_testgen::usage::Usage;
use faultweave_testgen::{self as testgen, Criterion, failures};

use crate::{Result, Spec};

/// What kind of suite to make. Each field means what the option of `faultweave tests` with that name does.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// What to cover; nothing means the strongest suite that stays small and quick.
    pub cover: Vec<Criterion>,
    /// The machines under test; none means all. The others only shape the stimuli.
    pub sut: Vec<String>,
    /// The faults that the rig can inject, unless it can inject all.
    pub faults: Option<Vec<String>>,
    /// How many different faults a test may inject.
    pub max_faults: Option<u32>,
    /// Where each failure strikes.
    pub criterion: failures::Criterion,
    /// For [`Criterion::Complete`]: how many more states than the minimised model an implementation may have.
    pub extra_states: u8,
    /// For [`Criterion::Complete`]: a classic method, in place of Faultweave's own.
    pub method: Option<Method>,
    /// For [`Criterion::Usage`]: which uses are drawn.
    pub usage: Usage,
    /// The most steps of a test, unless a goal needs more.
    pub max_length: Option<NonZeroUsize>,
    /// The most steps of the suite. The tests that cover most risk are kept.
    pub max_steps: Option<usize>,
    /// The work to spend on mutants, in units of about a second of one core.
    pub mutant_work: Option<NonZeroU64>,
    /// The share of the goals to cover, unless all.
    pub shard: Option<Shard>,
    /// An earlier suite. Each of its tests that is still valid is kept.
    pub keep: Option<PathBuf>,
    /// A stored suite to take instead of generating one. It is refused unless the spec agrees with all its tests.
    pub suite: Option<PathBuf>,
}

impl Options {
    pub(crate) fn subject(&self, spec: &Spec) -> Result<Subject> {
        Ok(Subject::new(&spec.model, &self.sut).map_err(|problem| format!("--sut: {problem}"))?)
    }

    /// The same with the names looked up, as the generator takes them.
    pub(crate) fn resolve(&self, spec: &Spec, subject: &Subject) -> Result<testgen::Options> {
        ensure!(
            self.extra_states == 0 && self.method.is_none() || self.cover.contains(&Criterion::Complete),
            "--extra-states and --method need --cover complete"
        );
        let faults = self.faults.as_ref().map(|names| faults_named(&subject.spec, names)).transpose();
        Ok(testgen::Options {
            part: subject.part.clone(),
            faults: faults.map_err(|problem| format!("--faults: {problem}"))?,
            criteria: self.cover.clone(),
            max_faults: self.max_faults,
            pairs: self.criterion,
            complete: complete::Options { extra_states: self.extra_states, method: self.method },
            // Long tests would leave little to choose from.
            max_length: self.max_length.map(usize::from).or(self.max_steps.map(|most| (most / 4).max(1))),
            max_steps: self.max_steps,
            usage: self.usage,
            mutant_work: self.mutant_work.map(u64::from),
            shard: self.shard.unwrap_or_default(),
            deviations: spec.deviations()?,
            ..Default::default()
        })
    }

    /// Takes one key of `[spec.tests]`, unless that concerns only the command line.
    fn set(&mut self, key: &str, value: &Value) -> Result<(), String> {
        fn parse<T: FromStr<Err: Display>>(text: &str) -> Result<T, String> {
            text.parse().map_err(|cause| format!("`{text}` is not valid: {cause}"))
        }
        let text = match value {
            Value::List(items) => Vec::from_iter(items.iter().map(Value::to_string)).join(","),
            single => single.to_string(),
        };
        let words = || text.split_terminator(',').map(String::from);
        let criterion = |name: String| {
            let names = || listed(Criterion::ALL.iter().map(|it| it.describe().0), "or");
            let found = Criterion::ALL.iter().copied().find(|it| it.describe().0 == name);
            found.ok_or_else(|| format!("`{name}` is not valid: expected {}", names()))
        };
        match key {
            "cover" => self.cover = words().map(criterion).collect::<Result<_, _>>()?,
            "sut" => self.sut = words().collect(),
            "faults" => self.faults = Some(words().collect()),
            "max-faults" => self.max_faults = Some(parse(&text)?),
            "criterion" => self.criterion = parse(&text)?,
            "extra-states" => self.extra_states = parse(&text)?,
            "method" => self.method = Some(parse(&text)?),
            "seed" => self.usage.seed = parse(&text)?,
            "uses" => self.usage.tests = parse(&text)?,
            "use-length" => self.usage.moves = parse(&text)?,
            "max-length" => self.max_length = Some(parse(&text)?),
            "max-steps" => self.max_steps = Some(parse(&text)?),
            "mutant-work" => self.mutant_work = Some(parse(&text)?),
            "output" | "format" | "depfile" | "keep" | "shard" | "jobs" | "max-time" | "max-memory" => {}
            _ => return Err("there is no such option".into()),
        }
        Ok(())
    }
}

impl Spec {
    /// The known deviations of its project. It is an error if one names something that the spec lacks.
    pub(crate) fn deviations(&self) -> Result<Vec<Deviation>> {
        let all = self.origin.entry.as_ref().map_or(&[][..], |entry| &entry.deviations);
        for (number, deviation) in (1..).zip(all) {
            testgen::fenced(&self.model, std::slice::from_ref(deviation))
                .map_err(|problem| format!("{FILE_NAME}: deviation {number}: {problem}"))?;
        }
        Ok(all.to_vec())
    }

    /// The kind of suite that `[spec.tests]` in the spec's project asks for, or else the default.
    pub fn test_options(&self) -> Result<Options> {
        let mut options = Options::default();
        for (key, value) in self.origin.entry.iter().flat_map(|entry| &entry.tests) {
            options
                .set(key, value)
                .map_err(|problem| format!("{FILE_NAME}: `{key}` of `tests`: {problem}"))?;
        }
        Ok(options)
    }
}

/// What tells the shards of one job from those of another: the spec, and the options that choose its goals.
pub(crate) fn job(subject: &Subject, options: &testgen::Options) -> String {
    let testgen::Options {
        criteria,
        max_faults,
        pairs,
        complete,
        max_length,
        usage,
        mutant_work,
        faults,
        ..
    } = options;
    let choice =
        format!("{:?}", (criteria, max_faults, pairs, complete, max_length, usage, mutant_work, faults));
    digest(&(env!("CARGO_PKG_VERSION"), subject.spec.hash(), subject.names(), choice, &options.deviations))
}
