//! Inputs as a tester sees them: in pairs, in each state, and after each canonical sequence.

use faultweave_model::ir::*;
use faultweave_model::suite::{GoalId, GoalKind};
use faultweave_search::{Graph, Limits, Scope, Target};
use indexmap::IndexSet;

use super::listing::{MAX_COMBINED, MAX_GOALS, too_many, unlisted};
use crate::goal::Goal;

/// How many steps of the graph are explored for the canonical sequences.
const MAX_EDGES: usize = 4_000_000;

pub fn inputs(model: &Model) -> Vec<EventId> {
    model
        .events
        .indices()
        .filter(|&event| matches!(model.events[event].kind, EventKind::Input { .. }))
        .collect()
}

fn arrives(input: EventId) -> Expr {
    Expr::condition(ExprKind::Sent(input, None))
}

/// A goal for each of `inputs` that it arrives in the step after one in which `before` was true.
fn after(
    model: &mut Model,
    prefix: &GoalId,
    before: Expr,
    inputs: &[EventId],
    explanation: &str,
) -> Vec<Goal> {
    let before = model.watch(before);
    let goal = |&input: &EventId| {
        let target = Target::Node(model.watch(Expr::previously(before).and(arrives(input))));
        Goal::unless(prefix.with(format_args!(">{}", model.events[input].name)), target, explanation)
    };
    inputs.iter().map(goal).collect()
}

/// Each input right after each input; and in each state, each input that the machine handles only elsewhere.
pub fn event_pairs(model: &mut Model) -> Vec<Goal> {
    let (inputs, mut goals) = (inputs(model), Vec::new());
    for &first in &inputs {
        if goals.len() >= MAX_COMBINED {
            goals.push(too_many(&GoalKind::Events.into()));
            break;
        }
        let prefix = GoalKind::Events.id(&model.events[first].name);
        goals.extend(after(
            model,
            &prefix,
            arrives(first),
            &inputs,
            "the second input is never possible right after the first",
        ));
    }
    let pairs = goals.len();
    for state in Vec::from_iter(model.behaviour().flat_map(|(machine, _)| model.leaves(machine))) {
        if goals.len() >= pairs + MAX_COMBINED {
            goals.push(too_many(&GoalKind::NoEffect.into()));
            break;
        }
        let is_out_of_place = |&input: &EventId| {
            let own = model
                .transitions
                .iter()
                .filter(|t| t.machine == model.states[state].machine && t.fault.is_none());
            let mut handlers = own.filter(|t| t.trigger == Trigger::On(Stimulus::Event(input))).peekable();
            handlers.peek().is_some()
                && handlers.all(|t| t.source.is_some_and(|source| !model.is_within(state, source)))
        };
        let (idle, prefix) = (
            Vec::from_iter(inputs.iter().copied().filter(is_out_of_place)),
            GoalKind::NoEffect.id(model.state_name(state)),
        );
        let found = after(
            model,
            &prefix,
            Expr::in_state(state),
            &idle,
            "the input is never possible while the machine rests in that state",
        );
        goals.extend(found.into_iter().map(|goal| Goal { required_state: Some(state), ..goal }));
    }
    goals
}

/// Each input after each class of histories, where histories that leave every machine in the same state are alike.
pub fn canonical_sequences(model: &mut Model, limits: &Limits) -> Vec<Goal> {
    let classes: IndexSet<Vec<StateId>> =
        match Graph::new(model, Vec::new(), Scope::fault_free(), MAX_EDGES, limits) {
            Ok(graph) => (1..graph.states())
                .map(|state| graph.config(state).states)
                .map(|all| model.behaviour().map(|(id, _)| all[id]).collect())
                .collect(),
            Err(unknown) => {
                return vec![unlisted(
                    &GoalKind::Sequence.into(),
                    format!("the classes of histories are not known: {unknown}"),
                )];
            }
        };
    let (inputs, mut goals) = (inputs(model), Vec::new());
    for class in &classes {
        if goals.len() >= MAX_GOALS {
            goals.push(too_many(&GoalKind::Sequence.into()));
            break;
        }
        let varying =
            class.iter().filter(|&&state| model.machines[model.states[state].machine].states.len() > 1);
        let prefix =
            GoalKind::Sequence.id(Vec::from_iter(varying.map(|&state| model.state_name(state))).join("+"));
        let there = class.iter().map(|&state| Expr::in_state(state)).fold(Expr::truth(true), Expr::and);
        goals.extend(after(
            model,
            &prefix,
            there,
            &inputs,
            "the sequence is illegal: the input is never possible there",
        ));
    }
    goals
}
