//! Questions about reaching targets in one model.
//!
//! The targets are split into `group`s that can share a search, and those into slices. `reach` shares the work
//! among all the searches, `factory` makes the engines of each, and `causes` asks with which faults.

mod causes;
mod factory;
mod group;
mod reach;
mod shorten;

use std::cell::Cell;

pub use causes::{Cause, Causes, CausesQuery};
pub(crate) use factory::EngineFactory;
use faultweave_model::interp::{Config, Interpreter, Trace};
use faultweave_model::ir::{FaultId, Model};
use indexmap::IndexMap;

use self::group::{Group, Site};
use self::reach::ReachSearch;
use crate::witness::{RawStep, Walk};
use crate::{Answer, Doubt, Limits, Method, Query, Scope, Target};

/// The work spent on [`Prover::tighten`].
const TIGHTENING: u64 = 3_000_000;

/// Answers questions about fixed targets of one model. What it compiles it keeps, so further questions are cheap.
pub struct Prover<'m> {
    interp: Interpreter<'m>,
    limits: &'m Limits,
    groups: Vec<Group<'m>>,
    /// Each target, with its group.
    targets: Vec<(Target, usize)>,
    /// Its twin with every fault in the stored state, once made; and for each group whether that is still worth asking.
    exact: Option<Box<Prover<'m>>>,
    is_loose: Vec<Cell<Option<bool>>>,
    work: Cell<u64>,
}

impl<'m> Prover<'m> {
    /// A prover for `targets`, which queries name by their positions.
    pub fn new(model: &'m Model, targets: Vec<Target>, scope: Scope, limits: &'m Limits) -> Self {
        Prover::with_scopes(model, targets.into_iter().map(|target| (target, scope.clone())), limits)
    }

    /// The same for targets that are each about runs of their own.
    pub fn with_scopes(
        model: &'m Model,
        questions: impl IntoIterator<Item = (Target, Scope)>,
        limits: &'m Limits,
    ) -> Self {
        let (mut groups, mut targets) = (IndexMap::<_, Vec<_>>::new(), Vec::new());
        for (question, (target, scope)) in questions.into_iter().enumerate() {
            let entry = groups.entry((scope, target.memory(model)));
            targets.push((target.clone(), entry.index()));
            entry.or_default().push((question, target));
        }
        let groups =
            Vec::from_iter(groups.into_iter().map(|((scope, _), it)| Group::new(model, scope, it, limits)));
        let is_loose = vec![Cell::new(None); groups.len()];
        Prover {
            interp: Interpreter::new(model),
            limits,
            groups,
            targets,
            exact: None,
            is_loose,
            work: Cell::new(0),
        }
    }

    /// The interpreter of its model.
    pub fn interpreter(&self) -> &Interpreter<'m> {
        &self.interp
    }

    /// The work that it has spent on settling targets so far, in the units of [`Query::budget`].
    pub fn work(&self) -> u64 {
        self.work.get()
    }

    /// Whether some transient faults are kept out of the stored state of the whole model, or of a slice that has
    /// given a run; see [`Scope::free_faults`].
    pub fn has_free_faults(&self) -> bool {
        self.is_loose.iter().any(|it| it.get().is_some())
            || self.groups.iter().any(|group| !group.site(None).space.layout.free.is_empty())
    }

    /// The answer for each of the query's targets, then for each of its optional ones.
    pub fn reach(&self, query: &Query<'_>) -> Vec<Answer> {
        self.reach_reporting_proofs(query, &mut |_, _| {})
    }

    /// The same, which tells of the targets that are proved unreachable as they are, and of its work by then.
    pub(crate) fn reach_reporting_proofs(
        &self,
        query: &Query<'_>,
        on_proofs: &mut dyn FnMut(&[usize], u64),
    ) -> Vec<Answer> {
        ReachSearch::new(self, query, on_proofs).answers()
    }

    /// One of its targets, with the runs that it is about.
    pub(crate) fn question(&self, at: usize) -> (&Target, &Scope) {
        let (target, group) = &self.targets[at];
        (target, &self.groups[*group].scope)
    }

    pub(crate) fn limits(&self) -> &'m Limits {
        self.limits
    }

    /// Replaces a run from the start to `target` by a shorter one with the same `faults`, if a bounded search
    /// finds one in which injecting and clearing count as steps.
    pub fn tighten(&mut self, target: usize, faults: Option<&[FaultId]>, trace: &mut Trace) {
        let is_loose = &self.is_loose[self.targets[target].1];
        if is_loose.get() != Some(true) || trace.faults().is_empty() {
            return;
        }
        let exact = |(target, group): &(Target, usize)| {
            (
                target.clone(),
                Scope {
                    free_faults: false,
                    engine: Some(Method::Explicit),
                    ..self.groups[*group].scope.clone()
                },
            )
        };
        let twin = self.exact.get_or_insert_with(|| {
            Box::new(Prover::with_scopes(self.interp.model, self.targets.iter().map(exact), self.limits))
        });
        match twin.reach(&Query { faults, budget: Some(TIGHTENING), ..Query::about([target]) }).remove(0) {
            Answer::Reached(shorter) if shorter.steps.len() < trace.steps.len() => *trace = shorter,
            answer => is_loose.set(Some(matches!(answer, Answer::Reached(_)))),
        }
    }

    /// The run of the whole model that `raw_steps`, which were found at `site`, stand for.
    fn confirm(
        &self,
        site: Site<'_>,
        from: Option<&Config>,
        question: usize,
        raw_steps: &[RawStep],
    ) -> Result<Trace, Doubt> {
        let (target, group) = &self.targets[question];
        let trace =
            Walk::new(&self.interp, from).completing(site.slice).confirm(raw_steps, target, self.limits)?;
        if !site.space.layout.free.is_empty() && self.is_loose[*group].get().is_none() {
            self.is_loose[*group].set(Some(true));
        }
        // A slice does not count the faults that it lacks.
        let (injected, active) =
            (trace.faults(), from.iter().flat_map(|from| from.injected.iter_enumerated()));
        let count = injected.len()
            + active.filter(|(fault, is_active)| **is_active && !injected.contains(fault)).count();
        let is_allowed = injected.is_empty()
            || self.groups[*group].scope.max_faults.is_none_or(|most| count <= most as usize);
        if is_allowed || site.slice.is_none() { Ok(trace) } else { Err(Doubt::Disagreement) }
    }
}
