//! Stored suites: a spec must agree with each of their tests, and says what has become of their goals.

use std::collections::HashSet;
use std::path::Path;

use faultweave_diagnostics::wording::{counted, listed};
use faultweave_model::Model;
use faultweave_model::interp::Interpreter;
use faultweave_model::suite::{Action, Goal, Stamp, Status, Suite};
use faultweave_rig::Subject;
use faultweave_testgen::audit;
use faultweave_testgen::detour::{go_round, options_of};

use super::{A_SUITE, Options};
use crate::context::with_stack;
use crate::{Result, Spec};

impl Spec {
    /// The suite in a file, and what it tests. The spec agrees with its tests, but not always with its goals.
    pub(crate) fn stored_suite(&self, path: &Path, options: &Options) -> Result<(Subject, Suite)> {
        let asked = options.subject(self)?;
        self.deviations()?;
        let mut suite: Suite = self.context.read_json(path, A_SUITE)?;
        let subject =
            with_stack(|| fit(self, asked, &suite, options)).map_err(|cause| {
                match has_changed(&suite, &self.model) {
                    true => format!("{}, and {}: {cause}", change(path), renewal(path)),
                    false => format!("{} is not a suite of this spec: {cause}", path.display()),
                }
            })?;
        if let Some(Stamp { shard, .. }) = suite.shard {
            self.context.warn(format_args!(
                "{} is only shard {shard} of a suite; `merge` joins the shards",
                path.display()
            ));
        }
        suite.sut = subject.names().to_vec();
        suite.tolerances_ms = subject.tested().tolerances();
        Ok((subject, suite))
    }

    /// The same with the goals of this spec, if the suite was made from an earlier one or has lost tests.
    pub(super) fn audited_suite(&self, path: &Path, options: &Options) -> Result<(Subject, Suite)> {
        let (subject, mut suite) = self.stored_suite(path, options)?;
        let (model, resolved) = (&self.model, options.resolve(self, &subject)?);
        if !resolved.deviations.is_empty() || !suite.deviations.is_empty() {
            let (own, known) = (options_of(&suite, model, &resolved), suite.warnings.len());
            self.context.search(|limits| go_round(&mut suite, model, &own, limits))?;
            suite.warnings[known..].iter().for_each(|it| self.context.warn(it));
        }
        let mut missed = Vec::new();
        if let Some(what) = has_changed(&suite, model).then(|| change(path)).or_else(|| loss(&suite, path)) {
            missed = self.context.search(|limits| audit(&mut suite, model, &resolved, limits))?;
            suite.model_hash = Some(model.hash());
            let news = match missed.len() {
                0 => "no goal of its kinds is known to lack a test".into(),
                count => format!("no test covers {}: {}", counted(count, "goal"), listed(&missed, "and")),
            };
            self.context.warn(format_args!("{what}; {news}; {}", renewal(path)));
        }
        self.accept(&mut suite, &missed);
        Ok((subject, suite))
    }
}

/// What `suite` tests, if that is what the options ask for.
fn fit(spec: &Spec, asked: Subject, suite: &Suite, options: &Options) -> Result<Subject> {
    let own = Subject::new(&asked.spec, &suite.sut)?;
    // A suite that was written by hand need not say what it tests.
    let is_silent = suite.sut.is_empty() && suite.model_hash.is_none();
    let is_asked = !options.sut.is_empty();
    ensure!(
        !is_asked || is_silent || own.names() == asked.names(),
        "it tests other machines than --sut names"
    );
    let subject = if is_asked { asked } else { own };
    check(&subject, suite)?;
    let Some(faults) = options.resolve(spec, &subject)?.faults else { return Ok(subject) };
    let can_inject = |name: &String| faults.iter().any(|&it| subject.spec.faults[it].name == *name);
    for test in &suite.tests {
        for step in &test.run.steps {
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
fn check(subject: &Subject, suite: &Suite) -> Result<()> {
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
            .map_err(|cause| format!("the spec disagrees with test `{}`: {cause}", test.id))?;
    }
    Ok(())
}
