//! Mutants: copies of a spec with one small mistake each, which measure a suite and make it stronger.
//!
//! `catalogue` and `expressions` list the mistakes, each as a `change` of the model and an edit of the
//! `text`. A run of the spec kills one if the mutant, made to follow it, gives other outputs or has a run-time
//! error. `trial` asks the engines for such runs, and shares the work out among all mutants.
//! Where a rig sees less than every output at once, `bench` has the last word on what is killed.

mod bench;
mod catalogue;
mod change;
mod expressions;
mod polling;
mod text;
mod trial;

pub(crate) use bench::confirm;
pub use catalogue::mutants;
use faultweave_model::interp::{Interpreter, Trace};
use faultweave_model::ir::{Model, Span, StateId, Trigger};
use faultweave_model::suite::{Goal, Run, Status, Suite, Test};
use faultweave_search::{Difference, Limits};
use rayon::prelude::*;
pub use text::{Diff, Splice};

use self::bench::Bench;
use self::change::Change;
use self::trial::{Fate, Rules, Trial};
use crate::Options;
use crate::mitigated::{MitigationTests, ONLY_MITIGATED};
use crate::rig::{Withheld, is_mitigated};

/// What the ids of mutants, which are those of their goals, begin with.
pub const PREFIX: &str = "mutant:";

/// The reason with which suites of version 0.1.0 list an undecided mutant as excluded.
const UNDECIDED: &str =
    "the work that the default suite spends on mutants was used up; --cover mutants spends more";

/// Whether `goal` is a mutant that is neither killed, nor equivalent, nor ruled out.
pub fn is_undecided(goal: &Goal) -> bool {
    goal.id.starts_with(PREFIX)
        && (goal.status == Status::Unknown || goal.reason.as_deref() == Some(UNDECIDED))
}

/// The work spent on mutants: by the default suite, and when they are asked for; and what one of those units is to the engines.
const DEFAULT_WORK: u64 = 30;
const THOROUGH_WORK: u64 = 60;
const WORK_UNIT: u64 = 32_000_000;

/// How many steps a test may grow to, by taking on further mutants.
const MAX_LENGTH: usize = 100;

/// A spec with one mistake.
#[derive(Clone, Debug)]
pub struct Mutant {
    /// `mutant:`, the transition, state, variable, signal or function that is changed, `/` and a number.
    pub id: String,
    /// The kind of mistake.
    pub kind: Kind,
    /// The edits of the spec that make it. Only a missing or an extra state takes more than one.
    pub edits: Vec<Splice>,
    place: Span,
    change: Change,
    home: Home,
}

impl Mutant {
    /// Its model. As an implementation would, it has no observers and refuses no input or fault.
    pub fn model(&self, spec: &Model) -> Model {
        let mut model = change::implementation(spec);
        self.change.apply(self.place, &mut model);
        model
    }

    /// The same with all that `spec` has.
    pub(crate) fn whole_model(&self, spec: &Model) -> Model {
        let mut model = spec.clone();
        self.change.apply(self.place, &mut model);
        model
    }

    /// Where the text is that it changes.
    pub(crate) fn place(&self) -> Span {
        self.place
    }

    /// The text that it changes, and the change.
    pub(crate) fn text(&self, spec: &Model) -> String {
        let edits =
            self.edits.iter().map(|edit| edit.diff(spec)).map(|it| format!("\n{}\n{}", it.before, it.after));
        spec.quote(self.place) + &String::from_iter(edits)
    }

    /// The steps of `spec` in which it can do otherwise.
    pub fn difference(&self, spec: &Interpreter<'_>) -> Difference {
        let model = spec.model;
        let written = |place| change::written_at(model, place).into_iter().map(|id| &model.transitions[id]);
        let states = |place| model.states.indices().filter(move |&id| model.states[id].span == place);
        match (self.home, &self.change) {
            (Home::Start, _) => Difference::taking(Vec::new()),
            (Home::Body(place), _) => Difference::taking(change::written_at(model, place)),
            // Each period has a clock, which runs in all states.
            (Home::Head(place), Change::Delay(_) | Change::Disable)
                if written(place).any(|it| matches!(it.trigger, Trigger::Every(_))) =>
            {
                Difference::anywhere()
            }
            (Home::Head(place), _) => {
                Difference::trying(spec, written(place).map(|it| (it.source, Some(&it.trigger))))
            }
            (Home::State(place), &Change::Copy(original)) => {
                let copies = |state: StateId| {
                    let own = written(original).filter(move |it| it.machine == model.states[state].machine);
                    own.map(move |it| (Some(state), Some(&it.trigger)))
                };
                Difference::trying(spec, states(place).flat_map(copies))
            }
            (Home::State(place), _) => Difference::trying(spec, states(place).map(|it| (Some(it), None))),
            (Home::Definition, _) => Difference::anywhere(),
        }
    }
}

/// What a mistake is in.
#[derive(Clone, Copy, Debug)]
enum Home {
    /// An initial value.
    Start,
    /// The trigger or the guard of the transition that is written there; or its target or its statements.
    Head(Span),
    Body(Span),
    /// The state that is declared there.
    State(Span),
    /// A signal or a function.
    Definition,
}

/// The kinds of mistake.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum Kind {
    WrongOutput,
    MissingOutput,
    WrongTarget,
    MissingTransition,
    ExtraTransition,
    MissingState,
    ExtraState,
    WrongGuard,
    WrongAssignment,
    MissingAssignment,
    WrongValue,
    WrongDelay,
    TimerNotRestarted,
    TimerNotStopped,
}

impl Kind {
    /// Its name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Kind::WrongOutput => "wrong output",
            Kind::MissingOutput => "missing output",
            Kind::WrongTarget => "wrong target",
            Kind::MissingTransition => "missing transition",
            Kind::ExtraTransition => "extra transition",
            Kind::MissingState => "missing state",
            Kind::ExtraState => "extra state",
            Kind::WrongGuard => "wrong guard",
            Kind::WrongAssignment => "wrong assignment",
            Kind::MissingAssignment => "missing assignment",
            Kind::WrongValue => "wrong value",
            Kind::WrongDelay => "wrong delay",
            Kind::TimerNotRestarted => "timer not restarted",
            Kind::TimerNotStopped => "timer not stopped",
        }
    }
}

/// What a suite does to a mutant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The test with this id kills it.
    Killed(String),
    /// No test kills it, and this run would, in its last step.
    Survived(Trace),
    /// It is proved that no run kills it.
    Equivalent,
    /// No test kills it, and the options rule out any run that could, for this reason.
    Excluded(String),
    /// A limit was hit first.
    Unknown(String),
}

/// Each mutant of `model` with what `suite` does to it. Mitigation tests do not count, nor do tests that
/// the model disagrees with.
///
/// The suite's goals are taken as proofs of equivalence, so those of a suite from elsewhere must be cleared.
pub fn assess(model: &Model, suite: &Suite, options: &Options, limits: &Limits) -> Vec<(Mutant, Verdict)> {
    let (mutants, (tests, traces)) = (chosen(model, options), counted_tests(model, suite));
    let (part, withheld) = (options.part.as_ref(), Withheld::new(model, options, true));
    let rules = Rules { part, withheld, max_faults: options.max_faults, max_length: 0 };
    let spec = Interpreter::new(rules.part.map_or(model, |part| &part.world));
    let polled = polling::polled(spec.model);
    let specs = [&spec, &Interpreter::new(&polled)];
    let mut trial = Trial::new((model, specs), &mutants, traces, rules, work(options, THOROUGH_WORK), limits);
    let proved = suite.goals.iter().filter(|goal| goal.status == Status::Infeasible);
    let proved: rustc_hash::FxHashSet<_> = proved.map(|goal| &goal.id).collect();
    for (fate, _) in trial.fates.iter_mut().zip(&mutants).filter(|(_, mutant)| proved.contains(&mutant.id)) {
        *fate = Fate::Equivalent;
    }
    trial.decide();
    let verdict = |fate: &Fate| match *fate {
        Fate::Killed { script, .. } if script < tests.len() => {
            Verdict::Killed(suite.tests[tests[script]].id.clone())
        }
        Fate::Killed { script, steps } => Verdict::Survived(trial.scripts[script].beginning(steps)),
        Fate::Equivalent => Verdict::Equivalent,
        Fate::Excluded(ref reason) => Verdict::Excluded(reason.clone()),
        Fate::Open(ref unknown) => Verdict::Unknown(unknown.to_string()),
    };
    let mut verdicts = Vec::from_iter(mutants.iter().cloned().zip(trial.fates.iter().map(verdict)));
    let mitigation_tests = MitigationTests::new(model, suite, options, limits);
    for (mutant, verdict) in &mut verdicts {
        if *verdict == Verdict::Equivalent && mitigation_tests.show(mutant) {
            *verdict = Verdict::Excluded(ONLY_MITIGATED.into());
        }
    }
    if let Some(bench) = Bench::new(model, options, suite) {
        verdicts
            .par_iter_mut()
            .for_each(|(mutant, verdict)| *verdict = bench.review(mutant, verdict.clone()));
    }
    verdicts
}

/// The mutants of the machines under test that fall to this shard.
fn chosen(model: &Model, options: &Options) -> Vec<Mutant> {
    let mut all = mutants(model);
    all.retain(|it| {
        options.shard.has_name(&it.id) && options.part.as_ref().is_none_or(|part| part.owns(model, it.place))
    });
    all
}

/// Adds a goal for each mutant to `suite`, and tests that kill those that its tests do not.
pub(crate) fn extend(suite: &mut Suite, model: &Model, options: &Options, limits: &Limits) {
    let is_default = options.criteria.is_empty();
    let (mutants, (mut tests, traces)) = (chosen(model, options), counted_tests(model, suite));
    let rules = Rules {
        part: options.part.as_ref(),
        withheld: Withheld::new(model, options, is_default),
        max_faults: options.max_faults,
        max_length: options.max_length.unwrap_or(MAX_LENGTH),
    };
    let work = work(options, if is_default { DEFAULT_WORK } else { THOROUGH_WORK });
    let spec = Interpreter::new(rules.part.map_or(model, |part| &part.world));
    let polled = polling::polled(spec.model);
    let specs = [&spec, &Interpreter::new(&polled)];
    let mut trial = Trial::new((model, specs), &mutants, traces, rules, work, limits);
    trial.decide();
    trial.consolidate();
    trial.trim();

    let mut needed = vec![0; trial.scripts.len()];
    for fate in &trial.fates {
        if let Fate::Killed { script, steps } = *fate {
            needed[script] = needed[script].max(steps);
        }
    }
    let interp = Interpreter::new(model);
    for (script, &steps) in trial.scripts.iter().zip(&needed).skip(tests.len()) {
        tests.push(suite.tests.len());
        if steps > 0 {
            suite.tests.push(Test { run: Run::record(&interp, &script.beginning(steps)), ..Test::default() });
        }
    }
    for (mutant, fate) in mutants.iter().zip(trial.fates) {
        let (status, reason) = match fate {
            Fate::Killed { script, .. } => {
                suite.tests[tests[script]].covers.push(mutant.id.clone());
                (Status::Covered, None)
            }
            Fate::Equivalent => (Status::Infeasible, Some("it gives the spec's outputs in every run".into())),
            Fate::Excluded(reason) => (Status::Excluded, Some(reason)),
            Fate::Open(unknown) => (Status::Unknown, Some(unknown.to_string())),
        };
        suite.goals.push(Goal::new(mutant.id.clone(), status, reason));
    }
}

fn work(options: &Options, usual: u64) -> u64 {
    options.mutant_work.unwrap_or(usual).saturating_mul(WORK_UNIT)
}

/// The positions and the moves of the tests that count, those without faults first.
fn counted_tests(model: &Model, suite: &Suite) -> (Vec<usize>, Vec<Trace>) {
    let interp = Interpreter::new(model);
    let plain = suite.tests.iter().enumerate().filter(|(_, test)| !is_mitigated(model, test));
    let trace = |test: &Test| Some(test.origin.as_ref().unwrap_or(&test.run).replay(&interp).ok()?.trace);
    let mut tests = Vec::from_iter(plain.filter_map(|(at, test)| Some((at, trace(test)?))));
    tests.sort_by_cached_key(|(_, trace)| trace.faults().len());
    tests.into_iter().unzip()
}
