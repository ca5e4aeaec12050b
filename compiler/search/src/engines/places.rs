//! The proof that no run ends in a run-time error, a place at a time.
//!
//! Any step can have an error, so that question has no slice of its own. But each machine, input and fault has one, and
//! the first error of a run is in one of those too. So there is none if no slice has one, and each slice can be left to the
//! engine that suits it. This finds no runs.

use std::collections::VecDeque;

use faultweave_model::ir::Model;

use super::{Engine, Findings, Method, Proof, Turn};
use crate::slice::{Slice, by_place};
use crate::space::Space;
use crate::{Answer, Doubt, Limits, Prover, Query, Scope, Slicing, Target};

/// The work of the first search in each slice, and by what that grows.
const FIRST_BUDGET: u64 = 1_000_000;
const GROWTH: u64 = 4;

pub struct Places<'a> {
    model: &'a Model,
    scope: Scope,
    limits: &'a Limits,
    /// The slices that are not yet known to be free of errors, each with the budget of its next search.
    open: VecDeque<(Slice, u64)>,
    work: u64,
}

impl<'a> Places<'a> {
    /// The engine for the runs of `scope`, unless `model` does not fall apart.
    pub fn new(model: &'a Model, scope: Scope, limits: &'a Limits) -> Option<Self> {
        let space = Space::new(model, vec![Target::Error], scope.clone(), limits);
        space.program.as_ref()?;
        let fallible = model.nodes.indices().filter(|&node| space.layout.observed[node]);
        let slices = Some(by_place(&space.interp, &scope, fallible)).filter(|it| !it.is_empty())?;
        // The transitions of all slices count towards the limit for one step. A circuit bails before it is passed.
        space.circuit(limits)?.follows_every_step().then_some(())?;
        let open = slices.into_iter().map(|slice| (slice, FIRST_BUDGET)).collect();
        Some(Places {
            model,
            scope: Scope { engine: None, slicing: Slicing::Never, ..scope },
            limits,
            open,
            work: 0,
        })
    }
}

impl Engine for Places<'_> {
    fn advance(&mut self, wanted: &[usize], turn: Turn) -> Result<Findings, Doubt> {
        let Some((slice, budget)) = self.open.pop_front() else {
            return Ok(wanted.iter().map(|&target| (target, Proof::by(Method::Places))).collect());
        };
        let (model, limits) = (slice.cut(self.model), Limits { bytes: turn.bytes, ..self.limits.clone() });
        let prover = Prover::new(&model, vec![Target::Error], slice.scope(&self.scope), &limits);
        let answer =
            prover.reach(&Query { budget: Some(budget), any_run: true, ..Query::about([0]) }).remove(0);
        self.work += prover.work() + 100 * model.transitions.len() as u64;
        match answer {
            Answer::Unreachable(_) => {}
            _ if answer.needs_work() => self.open.push_back((slice, budget.saturating_mul(GROWTH))),
            _ => return Err(Doubt::Preempted),
        }
        Ok(Vec::new())
    }

    fn work(&self) -> u64 {
        self.work
    }

    fn bytes(&self) -> usize {
        0
    }
}
