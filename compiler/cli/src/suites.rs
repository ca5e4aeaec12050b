//! The arguments that say which suite a command is about.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
use faultweave_diagnostics::wording::{counted, listed};
use faultweave_model::Model;
use faultweave_model::interp::Interpreter;
use faultweave_model::suite::{Action, Goal, Stamp, Status, Suite, Test};
use faultweave_rig::Subject;
use faultweave_testgen::audit;

use crate::generation::Generation;
use crate::render::suite::Coverage;
use crate::spec::Spec;
use crate::{files, output};

/// What a stored suite should be, for the message if it is not.
pub const A_SUITE: &str = "a suite as `faultweave tests --format json` writes it";

/// `[--sut M,N]`.
#[derive(Debug, clap::Args)]
pub struct Sut {
    /// The machines under test, with commas between; the others only shape the stimuli [default: all]
    #[arg(long, value_name = "MACHINES", value_delimiter = ',')]
    sut: Vec<String>,
}

impl Sut {
    /// What the flag names.
    pub fn subject<'m>(&self, model: &'m Model) -> anyhow::Result<Subject<'m>> {
        Subject::new(model, &self.sut).map_err(|problem| anyhow!("--sut: {problem}"))
    }

    /// Speaks up if testing `subject` is unlikely to be what the user wants.
    pub fn advise(&self, subject: &Subject<'_>) {
        subject.hint().into_iter().filter(|_| self.sut.is_empty()).for_each(output::hint);
        if subject.is_mute() {
            output::warning("the machines under test send nothing, so their tests cannot be run");
        }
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
    pub suite: Option<PathBuf>,

    #[command(flatten)]
    pub generation: Generation,
}

impl Source {
    /// What is under test, and the stored suite if there is one. The spec agrees with that suite.
    pub fn stored<'m>(&self, model: &'m Model) -> anyhow::Result<(Subject<'m>, Option<Suite>)> {
        let asked = self.generation.sut.subject(model)?;
        let Some(path) = &self.suite else { return Ok((asked, None)) };
        let mut suite: Suite = files::read_json(path, A_SUITE)?;
        let subject = self.fit(asked, &suite).with_context(|| match has_changed(&suite, model) {
            true => format!("{}, and {}", change(path), renewal(path)),
            false => format!("{} is not a suite of this spec", path.display()),
        })?;
        if let Some(Stamp { shard, .. }) = suite.shard {
            output::warning(format_args!(
                "{} is only shard {shard} of a suite; `merge` joins the shards",
                path.display()
            ));
        }
        (suite.sut, suite.tolerances_ms) = (subject.names().to_vec(), subject.tested().tolerances());
        Ok((subject, Some(suite)))
    }

    fn fit<'m>(&self, asked: Subject<'m>, suite: &Suite) -> anyhow::Result<Subject<'m>> {
        let own = Subject::new(asked.spec, &suite.sut).map_err(anyhow::Error::msg)?;
        // A suite that was written by hand need not say what it tests.
        let is_silent = suite.sut.is_empty() && suite.model_hash.is_none();
        let is_asked = !self.generation.sut.sut.is_empty();
        ensure!(
            !is_asked || is_silent || own.names() == asked.names(),
            "it tests other machines than --sut names"
        );
        let subject = if is_asked { asked } else { own };
        check(&subject, suite)?;
        if let Some(faults) = self.generation.options(&subject)?.faults {
            let can_inject = |name: &String| faults.iter().any(|&it| subject.spec.faults[it].name == *name);
            for (test, step) in
                suite.tests.iter().flat_map(|test| test.run.steps.iter().map(move |it| (test, it)))
            {
                if let Action::Inject { inject } = &step.action {
                    ensure!(
                        can_inject(inject),
                        "test `{}` injects `{inject}`, which --faults leaves out",
                        test.id
                    );
                }
            }
        }
        Ok(subject)
    }

    /// What is under test, and its suite. What that covers is told on stderr if it is generated.
    /// A stored suite of an earlier spec gets the goals of this one.
    pub fn obtain<'m>(&self, spec: &Spec, model: &'m Model) -> anyhow::Result<(Subject<'m>, Suite)> {
        let (subject, stored) = self.stored(model)?;
        let options = self.generation.options(&subject)?;
        let (Some(path), Some(mut suite)) = (&self.suite, stored) else {
            let mut suite = self.generation.suite(&subject, &options)?;
            spec.accept(model, &mut suite, &[])?;
            output::stderr(format_args!("{}\n", Coverage(&suite)));
            return Ok((subject, suite));
        };
        let mut missed = Vec::new();
        if let Some(what) = has_changed(&suite, model).then(|| change(path)).or_else(|| loss(&suite, path)) {
            missed =
                self.generation.search.run(|search| audit(&mut suite, model, &options, &search.limits))?;
            suite.model_hash = Some(model.hash());
            let news = match missed.len() {
                0 => "no goal of its kinds is known to lack a test".into(),
                count => format!("no test covers {}: {}", counted(count, "goal"), listed(&missed, "and")),
            };
            output::warning(format_args!("{what}; {news}; {}", renewal(path)));
        }
        spec.accept(model, &mut suite, &missed)?;
        Ok((subject, suite))
    }
}

fn has_changed(suite: &Suite, model: &Model) -> bool {
    suite.model_hash.as_ref().is_some_and(|hash| *hash != model.hash())
}

fn change(suite: &Path) -> String {
    format!("the spec or a --set has changed since {} was made", suite.display())
}

/// Says so if a generated suite has goals that it calls covered, and that none of its tests lists.
fn loss(suite: &Suite, path: &Path) -> Option<String> {
    let listed = HashSet::<_>::from_iter(suite.tests.iter().flat_map(|test| &test.covers));
    let is_lost = |goal: &Goal| goal.status == Status::Covered && !listed.contains(&goal.id);
    (suite.model_hash.is_some() && suite.goals.iter().any(is_lost))
        .then(|| format!("tests have been taken out of {}", path.display()))
}

fn renewal(suite: &Path) -> String {
    format!("`faultweave tests --keep {0} -o {0}` brings it up to date", suite.display())
}

/// Checks that every expectation of a suite is what the spec gives.
///
/// Only such a suite is run: a pass of any other would say nothing about the spec.
fn check(subject: &Subject<'_>, suite: &Suite) -> anyhow::Result<()> {
    let model = subject.tested();
    ensure!(
        suite.tick_ms == model.tick_ms,
        "its tick is {} ms, and the spec's is {} ms",
        suite.tick_ms,
        model.tick_ms
    );
    let (interp, mut ids) = (Interpreter::new(model), HashSet::new());
    for test in &suite.tests {
        ensure!(ids.insert(&test.id), "two of its tests have the id `{}`", test.id);
        test.replay(&interp)
            .map_err(anyhow::Error::msg)
            .with_context(|| format!("the spec disagrees with test `{}`", test.id))?;
    }
    Ok(())
}

/// `[--filter PATTERN]..`.
#[derive(Debug, clap::Args)]
pub struct Filter {
    /// Take only the test with this id, or else those with it in their id or in a goal; `*` stands for any text
    #[arg(long, value_name = "PATTERN")]
    filter: Vec<String>,
}

impl Filter {
    /// Leaves in `suite` the tests that any of the patterns asks for. There is at least one.
    pub fn apply(&self, subject: &Subject<'_>, suite: &mut Suite) -> anyhow::Result<()> {
        ensure!(
            !subject.is_mute(),
            "the machines under test send nothing, so one that does nothing would pass; name more in --sut"
        );
        ensure!(
            !suite.tests.is_empty(),
            "the suite has no tests, so nothing would be learnt about the implementation"
        );
        let mut wanted = vec![self.filter.is_empty(); suite.tests.len()];
        for pattern in &self.filter {
            let is_an_id = suite.tests.iter().any(|test| test.id == *pattern);
            let fits = |test: &Test| match is_an_id {
                true => test.id == *pattern,
                false => test.covers.iter().chain([&test.id]).any(|text| contains(text, pattern)),
            };
            ensure!(
                suite.tests.iter().any(fits),
                "--filter `{pattern}` matches no test; `faultweave tests` lists them"
            );
            wanted.iter_mut().zip(&suite.tests).for_each(|(wanted, test)| *wanted |= fits(test));
        }
        let mut wanted = wanted.into_iter();
        suite.tests.retain(|_| wanted.next() == Some(true));
        Ok(())
    }
}

fn contains(text: &str, pattern: &str) -> bool {
    pattern.split('*').try_fold(text, |rest, part| Some(rest.split_once(part)?.1)).is_some()
}
