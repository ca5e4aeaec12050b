//! A whole suite, from the criteria that are asked for.
//!
//! Cheap work comes first, so that a limit cuts off the least: the goals that a short search settles, then failures,
//! mutants and random uses, and only then the hard goals. Last, the tests are fitted to the rig and named,
//! and those that run into a known deviation are replaced.

use faultweave_model::ir::Model;
use faultweave_model::suite::Suite;
use faultweave_search::Limits;

use crate::cover::Cover;
use crate::criteria::Criterion;
use crate::detour::go_round;
use crate::keep::Kept;
use crate::naming::{name_goals, name_tests};
use crate::options::Options;
use crate::part::{exclude_outside, project};
use crate::withheld::Withheld;
use crate::{complete, failures, mitigated, mutants, risk, usage};

/// Generates a suite. At a limit it holds the tests found so far, and the other goals are unknown.
pub fn generate(model: &Model, options: &Options, limits: &Limits) -> Suite {
    let asks_for = |criterion| options.asks_for(criterion);
    let withheld = Withheld::new(model, options, options.keeps_mitigated_faults_out());
    let mut observed = model.clone();
    let mut goals = Vec::new();
    for criterion in options.each_criterion() {
        goals.extend(criterion.goals(&mut observed, options.max_faults, limits));
    }
    name_goals(&mut goals);
    goals.retain(|goal| options.wants(&goal.id));
    options.part.iter().for_each(|part| exclude_outside(&mut goals, &observed, part));

    let kept = Kept::new(model, options, &withheld);
    let (earlier, open) = kept.credit(&observed, &goals);
    let (mut suite, hard) = Cover::new(&observed, open, &withheld, options, limits).first_pass();
    suite.tests.splice(0..0, earlier);
    // Mutants may take all the time there is, so these are woven first.
    let woven = asks_for(Criterion::Failures).then(|| failures::suite(model, options, limits));
    mutants::extend(&mut suite, model, options, limits);
    if let Some(Suite { tests, goals, warnings, .. }) = woven {
        suite.tests.extend(tests);
        suite.goals.extend(goals);
        suite.warnings.extend(warnings);
        kept.credit_failures(&mut suite, model);
    }
    if asks_for(Criterion::Usage) {
        usage::extend(&mut suite, model, options, limits);
    }
    if !hard.is_empty() && !options.is_hurried {
        Cover::new(&observed, hard, &withheld, options, limits).second_pass(&mut suite);
    }
    if let Some(part) = &options.part {
        let again =
            |goals| Cover::new(&observed, goals, &withheld, options, limits).one_by_one().suite().tests;
        project(&mut suite, &observed, part, &goals, again);
    }
    if asks_for(Criterion::Complete) && options.shard.has_name("complete") {
        let Options { complete, max_length, .. } = *options;
        complete::extend(
            &mut suite,
            options.tested(model),
            options.part.is_some(),
            complete,
            max_length,
            limits,
        );
    }
    kept.finish(&mut suite, options.part.is_some());
    mutants::confirm(&mut suite, model, options);
    name_tests(&mut suite);
    mitigated::review(&mut suite, [model, &observed], &goals, options, limits);
    go_round(&mut suite, model, options, limits);
    suite.criteria = Some(options.criteria.iter().map(|it| it.describe().0.into()).collect());
    options.max_steps.into_iter().for_each(|most| risk::keep_within(&mut suite, model, most));
    if let Some(most) = options.max_length.filter(|_| options.max_steps.is_none()) {
        let long = suite.tests.iter().filter(|test| test.run.steps.len() > most).count();
        let warning = || format!("--max-length {most} is too short for the goals of {long} of the tests");
        suite.warnings.extend((long > 0).then(warning));
    }
    suite
}
