//! Test generation.
//!
//! A [`Criterion`] turns a model into goals. The goals are handed to the search engines, the runs that
//! come back are joined into few tests, and the interpreter gives each its expected outputs.

pub mod complete;
mod cover;
mod criteria;
pub mod failures;
mod goal;
pub mod mutants;
mod postman;
mod random;
mod reasons;
mod risk;
mod tour;
pub mod usage;

pub use criteria::Criterion;
use faultweave_model::ir::{FaultId, Model};
use faultweave_model::suite::Suite;
use faultweave_model::wiring::Wiring;
use faultweave_search::Limits;
pub use random::Dice;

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
    /// How much work to spend on mutants, in millions of steps, if not the usual amount.
    pub mutant_work: Option<u64>,
}

/// Generates a suite. At a limit it holds the tests found so far, and the other goals are unknown.
pub fn generate(model: &Model, options: &Options, limits: &Limits) -> Suite {
    let is_default = options.criteria.is_empty();
    let withheld = if is_default { mitigated_faults(model) } else { Vec::new() };
    let mut observed = model.clone();
    let mut goals = Vec::new();
    for criterion in
        indexmap::IndexSet::<_>::from_iter(if is_default { Criterion::DEFAULT } else { &options.criteria })
    {
        goals.extend(criterion.goals(&mut observed, options, limits));
    }
    let mut suite = cover::Cover::new(&observed, goals, withheld, options, limits).suite();
    if is_default || options.criteria.contains(&Criterion::Mutants) {
        mutants::extend(&mut suite, model, options, limits);
    }
    if is_default || options.criteria.contains(&Criterion::Failures) {
        failures::extend(&mut suite, model, options, limits);
    }
    if options.criteria.contains(&Criterion::Complete) {
        complete::extend(&mut suite, model, options, limits);
    }
    if options.criteria.contains(&Criterion::Usage) {
        usage::extend(&mut suite, model, options.usage, limits);
    }
    options.max_steps.into_iter().for_each(|most| risk::keep_within(&mut suite, model, most));
    if let Some(most) = options.max_length.filter(|_| options.max_steps.is_none()) {
        let long = suite.tests.iter().filter(|test| test.run.steps.len() > most).count();
        let warning = || format!("--max-length {most} is too short for the goals of {long} of the tests");
        suite.warnings.extend((long > 0).then(warning));
    }
    suite
}

/// The faults whose effects a right implementation does not show, since it mitigates them.
fn mitigated_faults(model: &Model) -> Vec<FaultId> {
    let wiring = Wiring::new(model);
    let mitigated = model.failures.iter().filter(|failure| failure.mitigation.is_some());
    mitigated.flat_map(|failure| wiring.activators[failure.fault].iter().copied()).collect()
}
