//! The machines as graphs: machines, states, pairs of transitions and prime paths.

use faultweave_model::ir::*;
use faultweave_model::suite::GoalKind;
use faultweave_search::Target;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashSet;

use super::listing::{Listing, MAX_GOALS, too_many};
use crate::goal::Goal;

pub fn machines(model: &Model) -> Vec<Goal> {
    let goal = |(id, machine): (MachineId, &Machine)| {
        let own = Vec::from_iter(model.transitions.indices().filter(|&t| model.transitions[t].machine == id));
        (!own.is_empty()).then(|| {
            Goal::unless(
                GoalKind::Machine.id(&machine.name),
                Target::Took(own),
                "no run makes it take a transition",
            )
        })
    };
    model.behaviour().filter_map(goal).collect()
}

/// A state counts even if it is left again within the step.
pub fn states(model: &mut Model) -> Vec<Goal> {
    let start = Target::Node(model.watch(Expr::truth(true)));
    let goal = |&state: &StateId| {
        let target = model.entering(state).map_or(start.clone(), Target::Took);
        Goal {
            required_state: Some(state),
            ..Goal::unless(GoalKind::State.id(model.state_name(state)), target, "no run enters it")
        }
    };
    model.behaviour().flat_map(|(_, machine)| &machine.states).map(goal).collect()
}

/// One machine's own transitions as edges between its innermost states.
pub struct Diagram {
    /// The transitions that apply in each state, and where each leaves the machine.
    pub edges: IndexMap<StateId, Vec<(TransitionId, StateId)>>,
    /// Taking any of its transitions, a fault's too, and taking one that has a target.
    any: Vec<Site>,
    pub moves: Vec<Site>,
}

impl Diagram {
    pub fn of(model: &Model, machine: MachineId) -> Diagram {
        let all = || model.transitions.iter_enumerated().filter(move |(_, t)| t.machine == machine);
        let from = |leaf: StateId| {
            let applying = all().filter(|(_, t)| {
                t.fault.is_none() && t.source.is_none_or(|source| model.is_within(leaf, source))
            });
            (
                leaf,
                applying
                    .map(|(id, t)| (id, t.target.map_or(leaf, |target| model.initial_leaf(target))))
                    .collect(),
            )
        };
        Diagram {
            edges: model.leaves(machine).map(from).collect(),
            any: all().map(|(id, _)| Site::Taken(id)).collect(),
            moves: all().filter(|(_, t)| t.target.is_some()).map(|(id, _)| Site::Taken(id)).collect(),
        }
    }

    /// Each path from `from` that changes state at each transition and repeats none, but may end where it began.
    /// With its transitions come the states that it visits. If they are very many or very long, it leaves
    /// some out and sets `is_cut`.
    pub fn simple_paths(
        &self,
        model: &Model,
        from: StateId,
        is_cut: &mut bool,
    ) -> Vec<(Vec<TransitionId>, Vec<StateId>)> {
        let mut paths = vec![(Vec::new(), vec![from])];
        let mut next = 0;
        while let Some((transitions, states)) = paths.get(next).cloned() {
            next += 1;
            let here = states[states.len() - 1];
            if here == from && !transitions.is_empty() {
                continue;
            }
            let mut onward = self.edges[&here]
                .iter()
                .filter(|&&(id, to)| model.transitions[id].target.is_some() && !states[1..].contains(&to));
            if paths.len() > 4 * MAX_GOALS || transitions.len() + 3 > Sequence::MAX_STAGES {
                *is_cut |= onward.next().is_some();
                continue;
            }
            paths.extend(
                onward.map(|&(id, to)| ([&transitions[..], &[id]].concat(), [&states[..], &[to]].concat())),
            );
        }
        paths
    }

    /// The [`Diagram::simple_paths`] from where `transition` leaves the machine, each with the state that it ends in.
    pub fn paths_after(
        &self,
        model: &Model,
        transition: TransitionId,
        is_cut: &mut bool,
    ) -> Vec<(Vec<TransitionId>, StateId)> {
        let landings = self.edges.values().flatten().filter(|(id, _)| *id == transition).map(|&(_, to)| to);
        (IndexSet::<_>::from_iter(landings).into_iter())
            .flat_map(|from| self.simple_paths(model, from, is_cut))
            .map(|(path, states)| (path, states[states.len() - 1]))
            .collect()
    }
}

/// The ids of `transitions`, in order.
pub fn chain(model: &Model, transitions: &[TransitionId]) -> String {
    Vec::from_iter(transitions.iter().map(|&id| model.transitions[id].id.as_str())).join(">")
}

pub fn stage(transition: TransitionId) -> Vec<SiteVisit> {
    vec![Site::Taken(transition).into()]
}

fn path_goal(model: &mut Model, kind: GoalKind, path: &[TransitionId], breakers: &[Site]) -> Goal {
    let (id, required_state) = (kind.id(chain(model, path)), model.transitions[path[0]].source);
    let sequence =
        Sequence { stages: path.iter().copied().map(stage).collect(), breakers: breakers.to_vec() };
    Goal {
        required_state,
        ..Goal::following(
            model,
            id,
            sequence,
            "no run makes the machine take these transitions one after the other",
        )
    }
}

pub fn transition_pairs(model: &mut Model) -> Vec<Goal> {
    let mut listing = Listing::default();
    for machine in Vec::from_iter(model.behaviour().map(|(id, _)| id)) {
        let diagram = Diagram::of(model, machine);
        let pairs = diagram
            .edges
            .values()
            .flatten()
            .flat_map(|&(first, to)| diagram.edges[&to].iter().map(move |&(second, _)| [first, second]));
        let (prefix, mut seen) = (GoalKind::Pair.id(&model.machines[machine].name), FxHashSet::default());
        let each = pairs
            .filter(|&pair| seen.insert(pair))
            .map(|pair| path_goal(model, GoalKind::Pair, &pair, &diagram.any));
        listing.extend(&prefix, diagram.any.len(), each);
    }
    listing.goals
}

/// A prime path is a simple path that is part of no longer one.
pub fn prime_paths(model: &mut Model) -> Vec<Goal> {
    let mut goals = Vec::new();
    for machine in Vec::from_iter(model.behaviour().map(|(id, _)| id)) {
        let diagram = Diagram::of(model, machine);
        let mut is_cut = false;
        let paths = diagram
            .edges
            .keys()
            .flat_map(|&from| diagram.simple_paths(model, from, &mut is_cut))
            .filter(|(path, _)| !path.is_empty());
        let paths: Vec<_> = paths.take(4 * MAX_GOALS).collect();
        let parts: IndexSet<_> = paths
            .iter()
            .flat_map(|(path, states)| [(&path[1..], states[1]), (&path[..path.len() - 1], states[0])])
            .collect();
        let prime: IndexSet<_> = paths
            .iter()
            .filter(|(path, states)| !parts.contains(&(&path[..], states[0])))
            .map(|(path, _)| path)
            .collect();
        goals.extend(
            prime.iter().take(MAX_GOALS).map(|path| path_goal(model, GoalKind::Path, path, &diagram.moves)),
        );
        if prime.len() > MAX_GOALS || paths.len() == 4 * MAX_GOALS || is_cut {
            goals.push(too_many(&GoalKind::Path.id(&model.machines[machine].name)));
        }
    }
    goals
}
