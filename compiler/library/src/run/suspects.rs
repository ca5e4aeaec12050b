//! Which kind of step is to blame for a cause.
//!
//! It is one that each of its failed runs has, and that the implementation has passed least often, as in
//! spectrum-based fault localisation. That is a guess, on which no verdict depends.

use std::collections::{HashMap, HashSet};

use faultweave_model::interp::{Config, Interpreter, Record};
use faultweave_model::ir::{MachineId, Model};
use faultweave_model::suite::{Action, Deviation, Test};
use faultweave_rig::Subject;
use indexmap::IndexSet;

use super::campaign::Campaign;
use super::grouping::Cause;

/// How many steps at the end of a failed run are suspected.
const LAST_STEPS: usize = 100;

/// The kinds of step that may be to blame for one cause.
pub struct Suspects {
    /// The likeliest first.
    pub ranked: Vec<Deviation>,
    /// Whether each failed run has the first.
    pub is_in_all: bool,
}

impl Campaign<'_> {
    /// The suspects of each of `causes`.
    pub fn suspects(&self, causes: &[Cause]) -> Vec<Suspects> {
        let subject = &self.suite.subject;
        let mut passes = HashMap::<Deviation, usize>::new();
        for kind in self.passed().tests.iter().flat_map(|test| kinds_of_steps(subject, test)).flatten() {
            *passes.entry(kind).or_default() += 1;
        }
        let suspects = |cause: &Cause| {
            let kinds = |&at: &usize| Some(kinds_of_steps(subject, &self.trials[at].evidence()?.0));
            let runs = cause.members.iter().filter_map(kinds);
            let runs = Vec::from_iter(runs.map(|steps| HashSet::<_>::from_iter(steps.into_iter().flatten())));
            let lacking = |kind: &Deviation| runs.iter().filter(|run| !run.contains(kind)).count();
            let latest = kinds(&cause.example).into_iter().flatten().rev().take(LAST_STEPS).flatten();
            let mut ranked = Vec::from_iter(IndexSet::<_>::from_iter(latest));
            ranked.sort_by_cached_key(|kind| (lacking(kind), passes.get(kind).copied().unwrap_or(0)));
            Suspects { is_in_all: ranked.first().is_some_and(|kind| lacking(kind) == 0), ranked }
        };
        causes.iter().map(suspects).collect()
    }
}

/// For each step of `test`, the kinds that it is of.
fn kinds_of_steps(subject: &Subject, test: &Test) -> Vec<Vec<Deviation>> {
    let mut configs = Vec::new();
    let interp = Interpreter::new(subject.tested()).for_test(test.failure.as_deref());
    let replayed =
        interp.ok().and_then(|it| test.run.replay_watching(&it, |it| configs.push(it.clone())).ok());
    let records = replayed.iter().flat_map(|it| it.records.iter().skip(1));
    let steps = test.run.steps.iter().zip(&configs).zip(records);
    steps.map(|((step, before), record)| kinds_of(subject, &step.action, before, record)).collect()
}

/// The kinds that a step is of, the wider ones first.
fn kinds_of(subject: &Subject, action: &Action, before: &Config, record: &Record) -> Vec<Deviation> {
    let (model, any): (&Model, _) = (&subject.spec, Deviation::default);
    let is_tested = |machine: MachineId| subject.part.as_ref().is_none_or(|part| part.contains(machine));
    let state_of = |machine: MachineId| {
        let tells = is_tested(machine) && model.leaves(machine).nth(1).is_some();
        tells.then(|| model.state_name(before.states[machine]))
    };
    // A part alone has transitions that the spec lacks.
    let taken =
        record.taken.iter().filter_map(|&id| model.transitions.get(id)).filter(|it| is_tested(it.machine));
    let taken =
        Vec::from_iter(taken.map(|it| (Deviation { transition: Some(it.id.clone()), ..any() }, it.machine)));
    let moves = match action.clone() {
        Action::Input { input, args } => {
            let bare = Deviation { input: Some(input), ..any() };
            let exact = (!args.is_empty()).then(|| Deviation { args: Some(args), ..bare.clone() });
            exact.into_iter().chain([bare]).collect()
        }
        Action::Inject { inject } => vec![Deviation { inject: Some(inject), ..any() }],
        Action::Clear { clear } => vec![Deviation { clear: Some(clear), ..any() }],
        Action::Wait { .. } => vec![Deviation { wait: true, ..any() }],
        Action::Deliver { .. } | Action::Set { .. } => Vec::new(),
    };
    let from =
        |kind: &Deviation, machine| Some(Deviation { state: Some(state_of(machine)?), ..kind.clone() });
    let mut kinds =
        IndexSet::<_>::from_iter(taken.iter().map(|it| it.0.clone()).chain(moves.iter().cloned()));
    kinds.extend(taken.iter().filter_map(|(kind, machine)| from(kind, *machine)));
    kinds.extend(
        moves.iter().flat_map(|kind| model.behaviour().filter_map(|(machine, _)| from(kind, machine))),
    );
    kinds.into_iter().collect()
}
