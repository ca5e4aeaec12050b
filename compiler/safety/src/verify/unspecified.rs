//! Missing requirements: events that reach a machine in a state in which the spec says nothing of them.
//!
//! For each such pair a transition that does nothing is added, to be tried last. If some run takes it,
//! the pair can occur.

use faultweave_model::interp::Trace;
use faultweave_model::ir::*;
use faultweave_search::{Answer, Target};
use indexmap::IndexSet;

use super::obligation::{Obligation, Role};
use super::{ANY_FAULTS, Check, CheckId, Verdict, Verification};

/// An event that can arrive in a state and find no transition, though its machine handles it somewhere.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unspecified {
    /// The state.
    pub state: StateId,
    /// The input, message or timer.
    pub stimulus: Stimulus,
    /// Whether the state has transitions for it, whose guards can all be false. Otherwise it has none.
    pub guarded: bool,
    /// A shortest run that gets there, without faults if one does.
    pub trace: Trace,
}

impl Unspecified {
    /// The name of the input, message or timer.
    pub fn event<'m>(&self, model: &'m Model) -> &'m str {
        match self.stimulus {
            Stimulus::Event(event) => &model.events[event].name,
            Stimulus::Timer(timer) => &model.timers[timer].name,
        }
    }

    /// The finding in words.
    pub fn describe(&self, model: &Model) -> String {
        let (event, state) = (self.event(model), model.state_name(self.state));
        match self.guarded {
            true => format!("`{event}` can arrive in {state} with every guard for it false"),
            false => format!("`{event}` can arrive in {state}, which has no transition for it"),
        }
    }
}

/// The pairs that the spec does not settle, whether or not they can occur. They have no runs yet.
fn candidates(model: &Model) -> Vec<Unspecified> {
    let mut found = Vec::new();
    for (id, machine) in model.behaviour() {
        let stimulus = |&t: &TransitionId| {
            if let Trigger::On(stimulus) = model.transitions[t].trigger { Some(stimulus) } else { None }
        };
        let own = machine
            .states
            .iter()
            .flat_map(|&state| &model.states[state].transitions)
            .chain(&machine.transitions);
        let handled: IndexSet<Stimulus> = own.filter_map(stimulus).collect();
        for (state, &event) in
            model.leaves(id).flat_map(|state| handled.iter().map(move |event| (state, event)))
        {
            let around = || model.ancestry(state).map(|state| &model.states[state]);
            let applying = around().flat_map(|state| &state.transitions).chain(&machine.transitions);
            let guards: Vec<_> = applying
                .filter(|t| stimulus(t) == Some(event))
                .map(|&t| model.transitions[t].guard.is_some())
                .collect();
            let ignored = around()
                .flat_map(|state| &state.ignores)
                .chain(&machine.ignores)
                .any(|&ignored| ignored == event);
            if !ignored && guards.iter().all(|&guarded| guarded) {
                found.push(Unspecified {
                    state,
                    stimulus: event,
                    guarded: !guards.is_empty(),
                    trace: Trace::default(),
                });
            }
        }
    }
    found
}

fn add_probe(model: &mut Model, pair: &Unspecified) -> TransitionId {
    let machine = model.states[pair.state].machine;
    let probe = model.transitions.push(Transition {
        guard: Some(Expr::in_state(pair.state)),
        ..Transition::on(machine, pair.stimulus)
    });
    model.machines[machine].transitions.push(probe);
    probe
}

impl Verification<'_> {
    pub(super) fn check_unspecified(&mut self) {
        let (mut probed, (bound, mut verdict)) = (self.model.clone(), self.fault_bound(ANY_FAULTS));
        let mut open: Vec<_> =
            candidates(self.model).into_iter().map(|pair| (add_probe(&mut probed, &pair), pair)).collect();
        let mut found = Vec::new();
        for bound in IndexSet::from([0, bound]) {
            let ask = |&(probe, _): &(_, _)| {
                Obligation::new(&probed, Target::Took(vec![probe]), bound, Role::Needed)
            };
            let answers = self.answer(&probed, &Vec::from_iter(open.iter().map(ask)));
            for ((probe, pair), answer) in std::mem::take(&mut open).into_iter().zip(answers) {
                match answer {
                    Answer::Reached(trace) => found.push(Unspecified { trace, ..pair }),
                    Answer::Unknown(unknown) => verdict = Verdict::Unknown(unknown),
                    // A fault that blocks a guarded transition would look like a gap in the guards.
                    Answer::Unreachable(_) => open.extend((!pair.guarded).then_some((probe, pair))),
                }
            }
        }
        found.sort_by_key(|pair| (pair.guarded, pair.state, pair.stimulus));
        if let Some(first) = found.first() {
            let others = match found.len() - 1 {
                0 => String::new(),
                others => format!(", and {others} more"),
            };
            verdict = Verdict::violated(first.describe(self.model) + &others, Some(first.trace.clone()));
        }
        let check = Check::built_in(
            CheckId::Unspecified,
            "the spec says what each machine does with each of its events in each state",
        );
        self.record(Check { verdict, faults: self.covered(bound), ..check });
        if found.len() >= self.report.unspecified.len() {
            self.report.unspecified = found;
        }
    }
}
