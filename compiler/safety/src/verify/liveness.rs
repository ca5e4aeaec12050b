//! What must stay possible in runs without faults: that each machine moves again, and a return to the start.

use faultweave_model::interp::{Config, Interpreter};
use faultweave_model::ir::{MachineId, Model, StateId};
use faultweave_search::{Doubt, Graph, Scope, Target, Traps};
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
        let traps = self.preempted().map_or_else(|| self.traps(&scope), Err);
        let verdicts = traps.map_or_else(|verdict| vec![verdict; checks.len()], |traps| judge(model, traps));
        checks.into_iter().zip(verdicts).for_each(|(check, verdict)| self.record(Check { verdict, ..check }));
    }

    /// The traps, from the graph if that is small enough and else from decision diagrams; or the verdict of all checks.
    fn traps(&mut self, scope: &Scope) -> Result<Traps, Verdict> {
        let listed = match self.explore(self.model, Target::each_machine_moves(self.model), scope.clone()) {
            Ok(graph) if graph.has_errors() => return Err(self.masked(scope)),
            Ok(graph) => return traps_of(&graph).ok_or(Verdict::Unknown(Doubt::Disagreement.into())),
            Err(verdict) => verdict,
        };
        match Traps::find(self.model, self.budget, self.limits) {
            Ok(traps) => self.masking.doubt(scope, self.budget).map(Verdict::Unknown).map_or(Ok(traps), Err),
            Err(why) if why.doubt == Doubt::Budget => Err(Verdict::Unknown(why)),
            Err(_) => Err(listed),
        }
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

/// For each machine, the first state of a graph of [`Target::each_machine_moves`] from which it never moves again while another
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

/// The traps of such a graph, each with a shortest run; nothing if one does not replay.
fn traps_of(graph: &Graph<'_>) -> Option<Traps> {
    let paths = Paths::new(graph);
    let run_into =
        |state: Option<u32>| state.map_or(Some(None), |it| graph.trace(paths.shortest_to(it)).map(Some));
    let stuck = standstills(graph).into_iter().map(|found| run_into(found.map(|(state, _)| state)));

    // Clocks are left out: a system that is otherwise as it was need not be as young.
    let essence = |Config { states, vars, channels, .. }| (states, vars, channels);
    let starts: FxHashSet<_> = graph.edges(0).iter().map(|start| essence(graph.config(start.to))).collect();
    let returns = paths.leading_to(|state| state > 0 && starts.contains(&essence(graph.config(state))));
    let lost = (1..graph.states()).find(|&state| !returns[state as usize]);
    Some(Traps { stuck: stuck.collect::<Option<_>>()?, irreversible: run_into(lost)? })
}

/// The verdict for each machine, then that on getting back.
fn judge(model: &Model, traps: Traps) -> Vec<Verdict> {
    let stuck = model.behaviour().zip(traps.stuck).map(|((id, machine), run)| {
        let Some(run) = run else { return Verdict::Holds };
        let Some(Ok(end)) = Interpreter::new(model).last_outcome(&run).map(|outcome| outcome.end) else {
            return Verdict::Unknown(Doubt::Disagreement.into());
        };
        let state = &model.states[end.states[id]].name;
        Verdict::violated(
            format!("{} can never move again, and {state} is not final", machine.name),
            Some(run),
        )
    });
    let reversible = traps.irreversible.map_or(Verdict::Holds, |run| {
        Verdict::violated("the states, variables and channels can never again be as at the start", Some(run))
    });
    stuck.chain([reversible]).collect()
}
