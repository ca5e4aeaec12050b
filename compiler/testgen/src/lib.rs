//! Test generation.
//!
//! A [`Criterion`] turns a model into goals. The goals are handed to the search engines, the runs that
//! come back are joined into few tests, and the interpreter gives each its expected outputs.

mod audit;
pub mod complete;
mod cover;
mod criteria;
pub mod failures;
mod fallible;
mod fingerprint;
mod goal;
mod keep;
mod mitigated;
pub mod mutants;
mod postman;
mod random;
mod reasons;
mod rig;
mod risk;
mod tour;
pub mod usage;

pub use audit::audit;
pub use criteria::Criterion;
use faultweave_model::ir::{FaultId, Model};
use faultweave_model::part::Part;
use faultweave_model::suite::{Names, Shard, Suite, Test};
use faultweave_search::Limits;
pub use fingerprint::fingerprints;
pub use random::Dice;
use rustc_hash::FxHashMap;

use crate::cover::Cover;
use crate::keep::Kept;
use crate::rig::Withheld;

/// About how much memory a step of a test takes, by the time that it has been written out.
const STEP_BYTES: usize = 500;

/// What kind of suite to make.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// What to cover; nothing means the default suite.
    pub criteria: Vec<Criterion>,
    /// How many different faults one test may inject.
    pub max_faults: Option<u32>,
    /// Where [`Criterion::Failures`] lets each failure strike.
    pub pairs: failures::Criterion,
    /// What [`Criterion::Complete`] guarantees, and by which method.
    pub complete: complete::Options,
    /// How many steps a test should have at most.
    pub max_length: Option<usize>,
    /// How many steps the whole suite may have; the tests that cover most risk are kept.
    pub max_steps: Option<usize>,
    /// Which uses [`Criterion::Usage`] draws.
    pub usage: usage::Usage,
    /// How much work to spend on mutants, if not the usual amount.
    pub mutant_work: Option<u64>,
    /// The machines under test, unless all are.
    pub part: Option<Part>,
    /// The faults that the rig can inject, unless it can inject all.
    pub faults: Option<Vec<FaultId>>,
    /// Which share of the goals to take on.
    pub shard: Shard,
    /// The tests of an earlier suite. Those that are still valid are kept, with their ids.
    pub keep: Vec<Test>,
}

/// Generates a suite. At a limit it holds the tests found so far, and the other goals are unknown.
pub fn generate(model: &Model, options: &Options, limits: &Limits) -> Suite {
    let is_default = options.criteria.is_empty();
    let asks_for = |criterion| options.criteria.contains(&criterion);
    let withheld = Withheld::new(model, options, is_default);
    let mut observed = model.clone();
    let mut goals = Vec::new();
    for criterion in
        indexmap::IndexSet::<_>::from_iter(if is_default { Criterion::DEFAULT } else { &options.criteria })
    {
        goals.extend(criterion.goals(&mut observed, options, limits));
    }
    // Quoted names can make two goals read alike, as `a>b` then `c` does with `a` then `b>c`.
    let mut ids = Names::default();
    goals.iter_mut().for_each(|goal| goal.id = ids.claim(&goal.id));
    goals.retain(|goal| options.shard.has_name(&goal.id));
    options.part.iter().for_each(|part| rig::exclude_outside(&mut goals, &observed, part));

    let kept = Kept::new(model, options, &withheld);
    let (earlier, open) = kept.credit(&observed, &goals);
    let (mut suite, hard) = Cover::new(&observed, open, &withheld, options, limits).first_suite();
    suite.tests.splice(0..0, earlier);
    // Mutants may take all the time there is, so these are woven first.
    let woven =
        (is_default || asks_for(Criterion::Failures)).then(|| failures::suite(model, options, limits));
    if is_default || asks_for(Criterion::Mutants) {
        mutants::extend(&mut suite, model, options, limits);
    }
    if let Some(Suite { tests, goals, warnings, .. }) = woven {
        suite.tests.extend(tests);
        suite.goals.extend(goals);
        suite.warnings.extend(warnings);
        kept.credit_failures(&mut suite, model);
    }
    if asks_for(Criterion::Usage) {
        usage::extend(&mut suite, model, options, limits);
    }
    if !hard.is_empty() {
        let Suite { tests, goals, .. } =
            Cover::new(&observed, hard, &withheld, options, limits).later_suite();
        let mut settled = FxHashMap::from_iter(goals.into_iter().map(|goal| (goal.id.clone(), goal)));
        suite
            .goals
            .iter_mut()
            .for_each(|goal| settled.remove(&goal.id).into_iter().for_each(|now| *goal = now));
        suite.tests.extend(tests);
    }
    if let Some(part) = &options.part {
        let again =
            |goals| Cover::new(&observed, goals, &withheld, options, limits).one_by_one().suite().tests;
        rig::project(&mut suite, &observed, part, &goals, again);
    }
    if asks_for(Criterion::Complete) && options.shard.has_name("complete") {
        complete::extend(&mut suite, options.tested(model), options, limits);
    }
    kept.finish(&mut suite, options.part.is_some());
    mutants::confirm(&mut suite, model, options);
    name_tests(&mut suite);
    mitigated::review(&mut suite, [model, &observed], &goals, options, limits);
    suite.criteria = Some(options.criteria.iter().map(|it| it.describe().0.into()).collect());
    options.max_steps.into_iter().for_each(|most| risk::keep_within(&mut suite, model, most));
    if let Some(most) = options.max_length.filter(|_| options.max_steps.is_none()) {
        let long = suite.tests.iter().filter(|test| test.run.steps.len() > most).count();
        let warning = || format!("--max-length {most} is too short for the goals of {long} of the tests");
        suite.warnings.extend((long > 0).then(warning));
    }
    suite
}

impl Options {
    /// The model that the tests are runs of: the part alone, or else the whole of `model`.
    pub fn tested<'a>(&'a self, model: &'a Model) -> &'a Model {
        self.part.as_ref().map_or(model, |part| &part.alone)
    }
}

/// Names each test that has no id after the first of its goals, in the order of the spec.
///
/// Kept tests stand first, so none of them loses its id to a new one.
fn name_tests(suite: &mut Suite) {
    let order: FxHashMap<_, _> = suite.goals.iter().enumerate().map(|(at, goal)| (&goal.id, at)).collect();
    let mut names = Names::default();
    for test in &mut suite.tests {
        test.id = match test.covers.iter().min_by_key(|goal| order.get(goal)) {
            Some(goal) if test.id.is_empty() => names.after(goal),
            _ => names.claim(&test.id),
        };
    }
}
