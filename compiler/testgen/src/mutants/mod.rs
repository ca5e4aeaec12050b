//! Mutants: copies of a spec with one small mistake each, which measure a suite and make it stronger.
//!
//! `catalogue` and `expressions` list the mistakes, each as a `change` of the model and an edit of the
//! `text`. A run of the spec kills one if the mutant, made to follow it, gives other outputs or has a run-time
//! error. `analysis` asks the engines for such runs, and shares the work out among all mutants.
//! Where a rig sees less than every output at once, `rig_check` has the last word on what is killed.

mod analysis;
mod bugs;
mod catalogue;
mod change;
mod diagnosis;
mod expressions;
mod mutant;
mod polling;
mod rig_check;
mod text;

pub use bugs::bugs;
pub use catalogue::mutants;
pub use diagnosis::explanations;
use faultweave_model::interp::{Interpreter, Trace};
use faultweave_model::ir::Model;
use faultweave_model::suite::{Goal, GoalKind, Run, Status, Suite, Test};
use faultweave_search::Limits;
pub use mutant::{Kind, Mutant, Verdict};
use rayon::prelude::*;
pub(crate) use rig_check::{confirm, killed_by};
pub use text::{Diff, Splice};

use self::analysis::{Fate, MutationAnalysis, Rules};
use self::rig_check::RigCheck;
use crate::criteria::Criterion;
use crate::mitigation_tests::{MitigationTests, ONLY_MITIGATED};
use crate::options::Options;
use crate::withheld::{Withheld, is_mitigated};

/// The work spent on mutants: by the default suite, and when they are asked for; and what one of those units is to the engines.
const DEFAULT_WORK: u64 = 30;
const THOROUGH_WORK: u64 = 60;
const WORK_UNIT: u64 = 32_000_000;

/// How many steps a test may grow to, by taking on further mutants.
const MAX_LENGTH: usize = 100;

/// Each mutant of `model` with what `suite` does to it. Mitigation tests do not count, nor do tests that
/// the model disagrees with.
///
/// The suite's goals are taken as proofs of equivalence, so those of a suite from elsewhere must be cleared.
pub fn assess(model: &Model, suite: &Suite, options: &Options, limits: &Limits) -> Vec<(Mutant, Verdict)> {
    let (mutants, (tests, traces)) = (chosen(mutants(model), model, options), counted_tests(model, suite));
    let (part, withheld) = (options.part.as_ref(), Withheld::new(model, options, true));
    let rules = Rules { part, withheld, max_faults: options.max_faults, max_length: 0 };
    let spec = Interpreter::new(rules.part.map_or(model, |part| &part.world));
    let polled = polling::polled(spec.model);
    let specs = [&spec, &Interpreter::new(&polled)];
    let mut analysis = MutationAnalysis::new((model, specs), &mutants, traces, rules, limits);
    let proved = suite.goals.iter().filter(|goal| goal.status == Status::Infeasible);
    let proved: rustc_hash::FxHashSet<_> = proved.map(|goal| &goal.id).collect();
    for (fate, _) in analysis.fates.iter_mut().zip(&mutants).filter(|(_, mutant)| proved.contains(&mutant.id))
    {
        *fate = Fate::Equivalent;
    }
    analysis.decide(0..mutants.len(), work(options, THOROUGH_WORK));
    let verdict = |fate: &Fate| match *fate {
        Fate::Killed { script, .. } if script < tests.len() => {
            Verdict::Killed(suite.tests[tests[script]].id.clone())
        }
        Fate::Killed { script, steps } => Verdict::Survived(analysis.scripts[script].beginning(steps)),
        Fate::Equivalent => Verdict::Equivalent,
        Fate::Excluded(ref reason) => Verdict::Excluded(reason.clone()),
        Fate::Open(ref unknown) => Verdict::Unknown(unknown.clone()),
    };
    let mut verdicts = Vec::from_iter(mutants.iter().cloned().zip(analysis.fates.iter().map(verdict)));
    let mitigation_tests = MitigationTests::new(model, suite, options, limits);
    for (mutant, verdict) in &mut verdicts {
        if *verdict == Verdict::Equivalent && mitigation_tests.kill(|spec| mutant.whole_model(spec)) {
            *verdict = Verdict::Excluded(ONLY_MITIGATED.into());
        }
    }
    if let Some(rig_check) = RigCheck::new(model, options, suite) {
        verdicts
            .par_iter_mut()
            .for_each(|(mutant, verdict)| *verdict = rig_check.review(mutant, verdict.clone()));
    }
    verdicts
}

/// Those of `all` in the machines under test that the options want.
pub(crate) fn chosen(mut all: Vec<Mutant>, model: &Model, options: &Options) -> Vec<Mutant> {
    all.retain(|it| options.wants(&it.id) && options.part.as_ref().is_none_or(|part| it.is_in(part, model)));
    all
}

/// The mutants and the bugs of `model`.
pub(crate) fn mutations(model: &Model) -> impl Iterator<Item = Mutant> {
    mutants(model).into_iter().chain(bugs(model))
}

/// Adds a goal for each mutant and bug that is asked for to `suite`, and tests that catch those that its tests do not.
pub(crate) fn extend(suite: &mut Suite, model: &Model, options: &Options, limits: &Limits) {
    let listed = |criterion, all: fn(&Model) -> Vec<Mutant>| match options.asks_for(criterion) {
        true => chosen(all(model), model, options),
        false => Vec::new(),
    };
    let mut mutants = listed(Criterion::Mutants, mutants);
    let slips = mutants.len();
    mutants.extend(listed(Criterion::Bugs, bugs));
    if mutants.is_empty() {
        return;
    }
    let (mut tests, traces) = counted_tests(model, suite);
    let rules = Rules {
        part: options.part.as_ref(),
        withheld: Withheld::new(model, options, options.keeps_mitigated_faults_out()),
        max_faults: options.max_faults,
        max_length: options.max_length.unwrap_or(MAX_LENGTH),
    };
    let work = work(
        options,
        if options.criteria.contains(&Criterion::Mutants) { THOROUGH_WORK } else { DEFAULT_WORK },
    );
    let spec = Interpreter::new(rules.part.map_or(model, |part| &part.world));
    let polled = polling::polled(spec.model);
    let specs = [&spec, &Interpreter::new(&polled)];
    let mut analysis = MutationAnalysis::new((model, specs), &mutants, traces, rules, limits);
    // The bugs come second, so that the tests of the mutants are the same without them.
    for group in [0..slips, slips..mutants.len()].into_iter().filter(|group| !group.is_empty()) {
        analysis.decide(group, work);
        analysis.consolidate();
        analysis.trim();
        analysis.settle_runs();
    }

    let interp = Interpreter::new(model);
    for script in &analysis.scripts[tests.len()..] {
        tests.push(suite.tests.len());
        suite.tests.push(Test { run: Run::record(&interp, &script.trace), ..Test::default() });
    }
    for (mutant, fate) in mutants.iter().zip(analysis.fates) {
        if let Fate::Killed { script, .. } = fate {
            suite.tests[tests[script]].covers.push(mutant.id.clone());
        }
        let id = mutant.id.clone();
        suite.goals.push(match fate {
            Fate::Killed { .. } => Goal::covered(id),
            Fate::Equivalent if id.kind() == GoalKind::Effect => {
                Goal::missed(id, Status::Infeasible, "no run shows it in an output")
            }
            Fate::Equivalent => {
                Goal::missed(id, Status::Infeasible, "it gives the spec's outputs in every run")
            }
            Fate::Excluded(reason) => Goal::missed(id, Status::Excluded, reason),
            Fate::Open(unknown) => Goal::missed(id, Status::Unknown, unknown.to_string()),
        });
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
