//! What must stay possible in runs without faults: that each machine moves again, and a return to the start.

use faultweave_model::interp::Config;
use faultweave_model::ir::{MachineId, Model, State, StateId};
use faultweave_search::{Doubt, Graph, Scope, Target};
use rustc_hash::FxHashSet;

use super::paths::Paths;
use super::{Check, CheckId, Verdict, Verification};

impl Verification<'_> {
    pub(super) fn check_liveness(&mut self) {
        let model = self.model;
        let stuck = model.behaviour().map(|(_, machine)| Check {
            span: Some(machine.span),
            ..Check::built_in(
                CheckId::Stuck(machine.name.clone()),
                format!("{} is never stuck while other machines go on", machine.name),
            )
        });
        let checks: Vec<_> = stuck
            .chain([Check::built_in(CheckId::Reversible, "the system can always get back to its start")])
            .collect();
        let scope = Scope::fault_free();
        let graph =
            self.preempted().map_or_else(|| self.explore(model, own_transitions(model), scope.clone()), Err);
        let verdicts = match graph {
            Ok(graph) if graph.has_errors() => vec![self.masked(&scope); checks.len()],
            Ok(graph) => judge(&graph),
            Err(verdict) => vec![verdict; checks.len()],
        };
        checks.into_iter().zip(verdicts).for_each(|(check, verdict)| self.record(Check { verdict, ..check }));
    }

    /// The graph of the runs of `scope`, or the verdict of the checks that needed it.
    pub(super) fn explore<'m>(
        &self,
        model: &'m Model,
        targets: Vec<Target>,
        scope: Scope,
    ) -> Result<Graph<'m>, Verdict> {
        let most = self.budget.map_or(usize::MAX, |budget| budget as usize / 8);
        Graph::new(model, targets, scope, most, self.limits).map_err(Verdict::Unknown)
    }

    /// The verdict of a check of the graph of `scope`, in which some runs end in an error.
    pub(super) fn masked(&mut self, scope: &Scope) -> Verdict {
        Verdict::Unknown(self.masking.doubt(scope, self.budget).unwrap_or(Doubt::Disagreement.into()))
    }
}

/// For each machine, the target that it takes a transition.
pub(super) fn own_transitions(model: &Model) -> Vec<Target> {
    let own =
        |machine| model.transitions.indices().filter(move |&it| model.transitions[it].machine == machine);
    model.behaviour().map(|(machine, _)| Target::Took(own(machine).collect())).collect()
}

/// For each machine, the first state of a graph of [`own_transitions`] from which it never moves again while another
/// does, with the state that it is in there. A `final` one does not count.
pub(super) fn standstills(graph: &Graph<'_>) -> Vec<Option<(u32, StateId)>> {
    let (model, paths) = (graph.interpreter().model, Paths::new(graph));
    let machines = model.behaviour().count();
    let moves = |state, machine| graph.edges(state).iter().any(|&edge| graph.meets(edge, machine));
    let goes_on = paths.leading_to(|state| (0..machines).any(|machine| moves(state, machine)));
    let first = |(position, (machine, _)): (usize, (MachineId, _))| {
        let moves_again = paths.leading_to(|state| moves(state, position));
        let still =
            (1..graph.states()).filter(|&state| goes_on[state as usize] && !moves_again[state as usize]);
        let mut resting = still.map(|state| (state, graph.config(state).states[machine]));
        resting.find(|&(_, rests_in)| !model.is_final(rests_in))
    };
    model.behaviour().enumerate().map(first).collect()
}

/// The verdict for each machine, then that on getting back.
fn judge(graph: &Graph<'_>) -> Vec<Verdict> {
    let (model, paths) = (graph.interpreter().model, Paths::new(graph));
    let violated = |state, summary: String| match graph.trace(paths.shortest_to(state)) {
        None => Verdict::Unknown(Doubt::Disagreement.into()),
        trace => Verdict::violated(summary, trace),
    };
    let stuck = standstills(graph).into_iter().map(|found| {
        let Some((at, state)) = found else { return Verdict::Holds };
        let State { name, machine, .. } = &model.states[state];
        violated(
            at,
            format!("{} can never move again, and {name} is not final", model.machines[*machine].name),
        )
    });

    // Clocks are left out: a system that is otherwise as it was need not be as young.
    let essence = |Config { states, vars, channels, .. }| (states, vars, channels);
    let starts: FxHashSet<_> = graph.edges(0).iter().map(|start| essence(graph.config(start.to))).collect();
    let returns = paths.leading_to(|state| state > 0 && starts.contains(&essence(graph.config(state))));
    let reversible = match (1..graph.states()).find(|&state| !returns[state as usize]) {
        Some(lost) => {
            violated(lost, "the states, variables and channels can never again be as at the start".into())
        }
        None => Verdict::Holds,
    };
    stuck.chain([reversible]).collect()
}
