//! Warnings of machines that are stuck for ever outside a `final` state while others move.
//!
//! A small model is searched whole, as by `--liveness`. In a larger one, each state that may have no way on is tried
//! in the first configuration that is found for it.

use faultweave_model::ir::*;
use faultweave_search::{Answer, Graph, Prover, Query, Scope, Target};

use super::liveness::standstills;
use super::{Verification, Warning, WarningId};

/// The most moves of a model that is searched whole, and the most edges of its graph.
const FEW_MOVES: usize = 2000;
const SMALL_GRAPH: usize = 30_000;

/// The work that goes into finding the states, into one question from one of them, and into all of those.
const FINDING: u64 = 1_500_000;
const EACH_QUESTION: u64 = 1_500_000;
const ALL_QUESTIONS: u64 = 4_000_000;

/// Whether the text shows that the environment can always make the machine take a transition in `state`.
fn plainly_moves(model: &Model, state: StateId) -> bool {
    let is_sure = |transition: &Transition| match transition.trigger {
        Trigger::Every(_) => true,
        Trigger::After(_) => transition.target.is_some(),
        Trigger::On(Stimulus::Event(event)) => {
            matches!(model.events[event].kind, EventKind::Input { possible: None, .. })
        }
        _ => false,
    };
    let around = model.ancestry(state).flat_map(|state| &model.states[state].transitions);
    let applying = around.chain(&model.machines[model.states[state].machine].transitions);
    applying.map(|&id| &model.transitions[id]).any(|it| it.guard.is_none() && is_sure(it))
}

impl Verification<'_> {
    pub(super) fn warn_of_stuck_machines(&mut self) {
        let model = self.model;
        let leaves = model.behaviour().flat_map(|(machine, _)| model.leaves(machine));
        let suspects = Vec::from_iter(leaves.filter(|&it| !model.is_final(it) && !plainly_moves(model, it)));
        if suspects.is_empty() || model.behaviour().count() < 2 {
            return;
        }
        let is_narrow = model.moves().nth(FEW_MOVES).is_none();
        let graph = is_narrow.then(|| {
            Graph::new(
                model,
                Target::each_machine_moves(model),
                Scope::fault_free(),
                SMALL_GRAPH,
                self.limits,
            )
        });
        let stuck: Vec<_> = match graph {
            Some(Ok(graph)) => standstills(&graph).into_iter().flatten().map(|(_, state)| state).collect(),
            _ => self.stuck_at_first_sight(&suspects),
        };
        // A machine may only seem stuck because errors end the runs in which it moves.
        if stuck.is_empty() || self.masking.doubt(&Scope::fault_free(), Some(ALL_QUESTIONS)).is_some() {
            return;
        }
        for state in stuck {
            let State { name, machine, span, .. } = &model.states[state];
            let machine = &model.machines[*machine].name;
            let message = format!(
                "{machine} can be stuck for ever in `{name}` while other machines move; give it a way on, or make the state `final`"
            );
            self.warn(Warning { id: WarningId::Stuck(machine.clone()), message, span: *span });
        }
    }

    fn stuck_at_first_sight(&self, suspects: &[StateId]) -> Vec<StateId> {
        let (model, mut observed) = (self.model, self.model.clone());
        let machines = Vec::from_iter(model.behaviour().map(|(machine, _)| machine));
        let mut targets = Target::each_machine_moves(model);
        targets.extend(suspects.iter().map(|&state| Target::Node(observed.watch(Expr::in_state(state)))));
        let query =
            Query { budget: Some(FINDING), any_run: true, ..Query::about(machines.len()..targets.len()) };
        let prover = Prover::new(&observed, targets, Scope::fault_free(), self.limits);
        let (runs, mut stuck) = (prover.reach(&query), Vec::new());
        for (&state, run) in suspects.iter().zip(runs).take_while(|_| prover.work() < FINDING + ALL_QUESTIONS)
        {
            let end = run.into_trace().and_then(|run| prover.interpreter().last_outcome(&run)?.end.ok());
            let Some(config) = end else { continue };
            let ask = |targets| {
                let query =
                    Query { from: Some(&config), first: true, any_run: true, targets, ..Query::default() };
                prover.reach(&Query { budget: Some(EACH_QUESTION), ..query })
            };
            let (own, others) =
                (0..machines.len()).partition(|&at| machines[at] == model.states[state].machine);
            if ask(own)[0].is_unreachable() && ask(others).iter().any(|it| matches!(it, Answer::Reached(_))) {
                stuck.push(state);
            }
        }
        stuck
    }
}
