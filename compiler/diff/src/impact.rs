//! The tests and the requirements that a change affects.

use faultweave_model::interp::Interpreter;
use faultweave_model::ir::{Model, RequirementId};
use faultweave_model::suite::Test;
use faultweave_search::Limits;
use faultweave_testgen::{Criterion, generate};
use indexmap::{IndexMap, IndexSet};

use crate::declarations::Outline;
use crate::{Diff, Divergence, Options, Side, Verdict};

/// How the old side's tests fare on the new.
#[derive(Clone, Debug, PartialEq)]
pub struct Tests {
    /// How many there are.
    pub total: usize,
    /// How many of them a limit left untried.
    pub untried: usize,
    /// The id of each that the new side disagrees with, and where and why it does.
    pub broken: Vec<(String, String)>,
    /// The shortest differing run among them.
    pub(crate) divergence: Option<Divergence>,
}

/// A requirement that a change may bear on.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, schemars::JsonSchema)]
pub struct Requirement {
    /// Its name.
    pub name: String,
    /// What in the change traces to it.
    pub through: Vec<String>,
}

impl Tests {
    pub(crate) fn of(models: [&Model; 2], options: &Options<'_>, limits: &Limits) -> Tests {
        let (criteria, max_faults) = (vec![Criterion::Transitions], options.max_faults);
        let wanted = faultweave_testgen::Options { criteria, max_faults, ..Default::default() };
        let tests =
            options.suite.map_or_else(|| generate(models[0], &wanted, limits).tests, |it| it.tests.clone());
        let plain = models.map(Interpreter::new);
        let (mut broken, mut runs) = (Vec::new(), Vec::new());
        let mut tried = 0;
        for Test { id, failure, run, .. } in tests.iter().take_while(|_| limits.check().is_ok()) {
            tried += 1;
            match plain.each_ref().map(|interp| interp.for_test(failure.as_deref())) {
                [_, Err(problem)] => broken.push((id.clone(), problem)),
                [old, Ok(new)] => {
                    broken.extend(run.replay(&new).err().map(|refusal| (id.clone(), refusal.to_string())));
                    runs.extend(old.ok().and_then(|old| Divergence::of(&[old, new], Side::Old, run)));
                }
            }
        }
        Tests {
            total: tests.len(),
            untried: tests.len() - tried,
            broken,
            divergence: runs.into_iter().min_by_key(|run| run.length),
        }
    }
}

/// `named` has the old model under the new names.
pub fn requirements(
    models: [&Model; 2],
    named: [&Model; 2],
    diff: &Diff,
    outline: &Outline<'_>,
) -> Vec<Requirement> {
    let all = models.into_iter().rev().flat_map(|model| &model.requirements);
    let mut affected =
        IndexMap::<&str, IndexSet<String>>::from_iter(all.map(|it| (&*it.name, IndexSet::new())));
    let mut note = |model: &Model, traces: &[RequirementId], through: String| {
        for &id in traces {
            affected[&*model.requirements[id].name].insert(through.clone());
        }
    };
    let changed = diff.hazards.iter().filter(|it| !it.added.is_empty() || !it.removed.is_empty());
    let changed = IndexSet::<&String>::from_iter(changed.map(|it| &it.name));
    for (side, model) in named.into_iter().enumerate() {
        for (claim, _) in model.all_hazards().filter(|(claim, _)| changed.contains(&claim.name)) {
            note(model, &claim.traces, format!("the causes of {}", claim.name));
        }
        for check in diff.checks.iter().filter_map(|check| check.sides[side].as_ref()) {
            note(model, &check.traces, format!("the verdict of {}", check.id));
        }
    }
    if let Verdict::Differs(Some(divergence)) = &diff.behaviour.verdict {
        let model = models[divergence.side.index()];
        let interp = Interpreter::new(model).for_test(divergence.failure.as_deref());
        let records =
            interp.ok().and_then(|interp| divergence.run.replay(&interp).ok()).unwrap_or_default().records;
        for transition in records.iter().flat_map(|it| &it.taken).map(|&id| &model.transitions[id]) {
            note(model, &transition.traces, format!("transition {}", transition.id));
        }
    }
    let parts = Vec::from_iter(models.into_iter().flat_map(|model| &model.parts));
    for (key, words) in outline.touched() {
        let own = Vec::from_iter(parts.iter().filter(|it| Some(&it.component) == key.component.as_ref()));
        let through =
            if key.kind == "requirement" { "its own text".into() } else { format!("{} {key}", key.kind) };
        for word in words {
            for name in own.iter().map(|part| format!("{}.{word}", part.name)).chain([word.clone()]) {
                affected.get_mut(&*name).into_iter().for_each(|all| all.extend([through.clone()]));
            }
        }
    }
    let affected = affected.into_iter().filter(|(_, through)| !through.is_empty());
    affected
        .map(|(name, through)| Requirement { name: name.into(), through: through.into_iter().collect() })
        .collect()
}
