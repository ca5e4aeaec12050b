//! Tests with their expected outputs, generated from a spec or read from a file.

mod options;
mod reliability;
mod stored;
mod text;

use std::borrow::Cow;
use std::ops::Deref;

use faultweave_formats::table::{self, Cell, Table};
pub use faultweave_model::suite::{
    Action, Deviation, Goal, GoalId, GoalKind, Obstacle, Output, Reason, Response, Run, Shard,
    Status as GoalStatus, Step, Suite, Test,
};
use faultweave_model::suite::{Job, Stamp};
use faultweave_rig::code::{self, Language};
use faultweave_rig::{Subject, procedure};
pub use faultweave_testgen::Criterion;
pub use faultweave_testgen::complete::Method;
pub use faultweave_testgen::failures::Criterion as FailureCriterion;
pub use faultweave_testgen::usage::Usage;
use faultweave_testgen::{detour, generate};
pub use options::Options;
pub(crate) use options::job;
use schemars::JsonSchema;
use serde::Serialize;
pub(crate) use text::coverage;

use crate::context::with_stack;
use crate::{Context, Error, Notice, Result, Spec, Status};

/// What a stored suite should be, for the message if it is not.
pub(crate) const A_SUITE: &str = "a suite as `faultweave tests --format json` writes it";

/// A suite of tests, and what became of the goals that it was made for.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(title = "Suite")]
pub struct Tests {
    // Users can only read it, so the spec agrees with every test that is run.
    #[serde(flatten)]
    suite: Suite,
    /// Whether every goal was decided, with no limit on faults.
    #[serde(default)]
    pub complete: bool,
    /// How many different faults a test could inject, if that is fewer than the spec has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_faults: Option<u32>,
    #[serde(skip)]
    pub(crate) spec: Spec,
    #[serde(skip)]
    pub(crate) subject: Subject,
    #[serde(skip)]
    pub(crate) options: Options,
}

/// The forms in which a suite is used without Faultweave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Tests for pytest, which use the adapter that `faultweave adapter --lang python` writes.
    Pytest,
    /// A C program, which uses the adapter that `faultweave adapter --lang c` writes.
    C,
    /// Tests for cargo, which use the adapter that `faultweave adapter --lang rust` writes.
    Rust,
    /// A table with a row for each step.
    Csv,
    /// Numbered procedures for a person at a bench.
    Markdown,
}

impl Spec {
    /// Generates a suite, or takes the stored one that the options name. At a limit, the goals that are still open
    /// are unknown.
    pub fn tests(&self, options: &Options) -> Result<Tests> {
        let (subject, suite) = match &options.suite {
            Some(path) => self.audited_suite(path, options)?,
            None => self.generated_suite(options)?,
        };
        let max_faults = options.max_faults.filter(|&most| (most as usize) < self.model.faults.len());
        let complete = suite.goals.iter().all(|it| it.status != GoalStatus::Unknown) && max_faults.is_none();
        Ok(Tests { suite, complete, max_faults, spec: self.clone(), subject, options: options.clone() })
    }

    fn generated_suite(&self, options: &Options) -> Result<(Subject, Suite)> {
        let subject = options.subject(self)?;
        let mut resolved = options.resolve(self, &subject)?;
        if let Some(path) = &options.keep {
            // The listener is not told, since the result may well replace this file.
            let earlier: Suite = Context::default().read_json(path, A_SUITE)?;
            ensure!(
                earlier.sut == subject.names() || earlier.sut.is_empty() && earlier.model_hash.is_none(),
                "{} tests other machines, so none of it would be kept; give the --sut that it was made with",
                path.display()
            );
            resolved.keep = earlier.tests;
        }
        self.advise(&subject, &options.sut);
        let mut suite = self.context.search(|limits| generate(&self.model, &resolved, limits))?;
        suite.warnings.iter().for_each(|it| self.context.warn(it));
        suite.model_hash = Some(self.model.hash());
        suite.shard =
            options.shard.map(|shard| Stamp { shard, command: Job::Tests, job: job(&subject, &resolved) });
        self.accept(&mut suite, &[]);
        Ok((subject, suite))
    }

    /// Speaks up if testing `subject`, which `sut` names, is unlikely to be what the user wants.
    #[doc(hidden)]
    pub fn advise(&self, subject: &Subject, sut: &[String]) {
        if let Some(hint) = subject.hint().filter(|_| sut.is_empty()) {
            self.context.tell(Notice::Hint(&hint));
        }
        if subject.is_mute() {
            self.context.warn("the machines under test send nothing, so their tests cannot be run");
        }
    }
}

impl Tests {
    /// All is well unless a goal is unknown, and the project does not accept that.
    pub fn status(&self) -> Status {
        Status::of_suite(&self.suite)
    }

    /// The goals that no test covers, and how many of each kind are covered.
    pub fn coverage(&self) -> impl std::fmt::Display {
        coverage(&self.suite)
    }

    /// The tests in another form. A `filter` is as in [`run::Options`](crate::run::Options).
    pub fn export(&self, format: Format, filter: &[String]) -> Result<String> {
        let (name, suite) = (self.spec.name(), self.chosen(filter)?);
        let code = |language| Ok(with_stack(|| code::tests(language, &name, &self.subject, &suite))?);
        match format {
            Format::Pytest => code(Language::Python),
            Format::C => code(Language::C),
            Format::Rust => code(Language::Rust),
            Format::Markdown => Ok(procedure::markdown(&name, &suite)),
            Format::Csv => {
                let rows = procedure::table(&suite).into_iter().map(|row| row.map(Cell::Text).into());
                table::csv(&Table { name: "Tests", rows: rows.collect() }).map_err(Error::usage)
            }
        }
    }

    /// What further tests may do: all that the options allow, and with a stored suite no more than its own do.
    pub(crate) fn generation(&self) -> Result<faultweave_testgen::Options> {
        let (model, resolved) = (&self.spec.model, self.options.resolve(&self.spec, &self.subject)?);
        Ok(if self.options.suite.is_some() { detour::options_of(self, model, &resolved) } else { resolved })
    }

    /// The suite with only the tests that any pattern of `filter` asks for. There is at least one.
    pub(crate) fn chosen(&self, filter: &[String]) -> Result<Cow<'_, Suite>> {
        ensure!(
            !self.subject.is_mute(),
            "the machines under test send nothing, so one that does nothing would pass; name more in --sut"
        );
        ensure!(
            !self.tests.is_empty(),
            "the suite has no tests, so nothing would be learnt about the implementation"
        );
        let mut suite = Cow::Borrowed(&self.suite);
        let mut wanted = vec![false; self.tests.len()];
        for pattern in filter {
            let is_an_id = self.tests.iter().any(|test| test.id == *pattern);
            let fits = |test: &Test| match is_an_id {
                true => test.id == *pattern,
                false => test
                    .covers
                    .iter()
                    .map(Deref::deref)
                    .chain([&*test.id])
                    .any(|text| contains(text, pattern)),
            };
            ensure!(
                self.tests.iter().any(fits),
                "--filter `{pattern}` matches no test; `faultweave tests` lists them"
            );
            wanted.iter_mut().zip(&self.tests).for_each(|(wanted, test)| *wanted |= fits(test));
        }
        if !filter.is_empty() {
            let mut wanted = wanted.into_iter();
            suite.to_mut().tests.retain(|_| wanted.next() == Some(true));
        }
        Ok(suite)
    }
}

impl Deref for Tests {
    type Target = Suite;

    fn deref(&self) -> &Suite {
        &self.suite
    }
}

/// Whether `pattern`, in which `*` stands for any text, is somewhere in `text`.
fn contains(text: &str, pattern: &str) -> bool {
    pattern.split('*').try_fold(text, |rest, part| Some(rest.split_once(part)?.1)).is_some()
}
