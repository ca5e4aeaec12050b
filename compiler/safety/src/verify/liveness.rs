//! What must stay possible in runs without faults: that each machine moves again, and a return to the start.

use faultweave_model::interp::Config;
use faultweave_search::{Doubt, Graph, Scope, Target};
use rustc_hash::FxHashSet;

use super::paths::Paths;
use super::{Check, Verdict, Verification};

impl Verification<'_> {
    pub(super) fn check_liveness(&mut self) {
        let model = self.model;
        let own = |(machine, _)| {
            Target::Took(
                model.transitions.indices().filter(|&t| model.transitions[t].machine == machine).collect(),
            )
        };
        let stuck = model.behaviour().map(|(_, machine)| Check {
            span: Some(machine.span),
            ..Check::built_in(
                format!("stuck:{}", machine.name),
                format!("{} is never stuck while other machines go on", machine.name),
            )
        });
        let checks: Vec<_> = stuck
            .chain([Check::built_in("reversible", "the system can always get back to its start")])
            .collect();
        let verdicts = match self
            .preempted()
            .map_or_else(|| self.explore(model.behaviour().map(own).collect(), Scope::fault_free()), Err)
        {
            Ok(graph) => self.judge(&graph),
            Err(verdict) => vec![verdict; checks.len()],
        };
        checks.into_iter().zip(verdicts).for_each(|(check, verdict)| self.record(Check { verdict, ..check }));
    }

    /// The graph of the runs of `scope`, or the verdict of the checks that needed it.
    pub(super) fn explore(&self, targets: Vec<Target>, scope: Scope) -> Result<Graph<'_>, Verdict> {
        let most = self.budget.map_or(usize::MAX, |budget| budget as usize / 8);
        Graph::new(self.model, targets, scope, most, self.limits).map_err(Verdict::Unknown)
    }

    /// The verdict for each machine, then that on getting back.
    fn judge(&self, graph: &Graph<'_>) -> Vec<Verdict> {
        let (model, paths) = (self.model, Paths::new(graph));
        let verdict = |found: Option<(u32, String)>| match found
            .map(|(state, summary)| (graph.trace(paths.shortest_to(state)), summary))
        {
            None => Verdict::Holds,
            Some((None, _)) => Verdict::Unknown(Doubt::Disagreement.into()),
            Some((trace, summary)) => Verdict::violated(summary, trace),
        };
        let machines = model.behaviour().count();
        let moves = |state, machine| graph.edges(state).iter().any(|&edge| graph.meets(edge, machine));
        let goes_on = paths.leading_to(|state| (0..machines).any(|machine| moves(state, machine)));
        let stuck = model.behaviour().enumerate().map(|(position, (machine, declared))| {
            let moves_again = paths.leading_to(|state| moves(state, position));
            let still =
                (1..graph.states()).filter(|&state| goes_on[state as usize] && !moves_again[state as usize]);
            let found = still
                .map(|state| (state, graph.config(state).states[machine]))
                .find(|&(_, rests_in)| !model.is_final(rests_in));
            let name = &declared.name;
            verdict(found.map(|(at, rests_in)| {
                (at, format!("{name} can never move again, and {} is not final", model.states[rests_in].name))
            }))
        });

        // Clocks are left out: a system that is otherwise as it was need not be as young.
        let essence = |Config { states, vars, channels, .. }| (states, vars, channels);
        let starts: FxHashSet<_> =
            graph.edges(0).iter().map(|start| essence(graph.config(start.to))).collect();
        let returns = paths.leading_to(|state| state > 0 && starts.contains(&essence(graph.config(state))));
        let lost = (1..graph.states()).find(|&state| !returns[state as usize]);
        stuck
            .chain([verdict(lost.map(|state| {
                (state, "the states, variables and channels can never again be as at the start".into())
            }))])
            .collect()
    }
}
