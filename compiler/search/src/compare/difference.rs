//! Where a follower is written otherwise than its leader.
//!
//! From the same configuration, the two make the same step unless it comes by that place. So a follower need only
//! make the steps of a run that do, and those after them until it has caught up with the leader again.

use faultweave_model::interp::{Config, Interpreter, QueuedMessage, Record};
use faultweave_model::ir::{EventId, StateId, Stimulus, TransitionId, Trigger};

/// The steps in which a follower can do otherwise than its leader, from the same configuration.
#[derive(Clone, Debug)]
pub struct Difference(Vec<StepPattern>);

/// A step that has all of what is given.
#[derive(Clone, Debug, Default)]
struct StepPattern {
    /// It takes one of these.
    takes: Option<Vec<TransitionId>>,
    /// It begins in this state.
    within: Option<StateId>,
    offers: Option<EventId>,
}

impl Difference {
    /// Any step.
    pub fn anywhere() -> Self {
        Difference(vec![StepPattern::default()])
    }

    /// The steps that take one of `transitions`.
    pub fn taking(transitions: Vec<TransitionId>) -> Self {
        Difference(vec![StepPattern { takes: Some(transitions), ..StepPattern::default() }])
    }

    /// The steps in which a machine is at some point in one of the given states, if there is one, and is offered the
    /// event of the trigger beside it, if that has one.
    pub fn trying<'t>(
        leader: &Interpreter<'_>,
        places: impl IntoIterator<Item = (Option<StateId>, Option<&'t Trigger>)>,
    ) -> Self {
        let (model, mut patterns) = (leader.model, Vec::new());
        for (within, trigger) in places {
            let offers =
                if let Some(&Trigger::On(Stimulus::Event(event))) = trigger { Some(event) } else { None };
            patterns.push(StepPattern { takes: None, within, offers });
            if let Some(state) = within {
                let enters = |&id: &TransitionId| {
                    model.transitions[id]
                        .target
                        .is_some_and(|it| model.is_within(model.initial_leaf(it), state))
                };
                let takes = leader.wiring.tried[model.states[state].machine].iter().copied().filter(enters);
                patterns.push(StepPattern { takes: Some(takes.collect()), within: None, offers });
            }
        }
        Difference(patterns)
    }

    /// The transitions, if it is just the steps that take some.
    pub(super) fn transitions(&self) -> Option<&[TransitionId]> {
        let [StepPattern { takes, within: None, offers: None }] = &self.0[..] else { return None };
        takes.as_deref()
    }

    /// Whether the leader's step from `before`, which has that `record`, is one of them.
    pub(super) fn is_in(&self, leader: &Interpreter<'_>, before: &Config, record: &Record) -> bool {
        self.0.iter().any(|StepPattern { takes, within, offers }| {
            offers.is_none_or(|event| record.sent.iter().any(|it| it.0 == event))
                && takes.as_ref().is_none_or(|any| record.taken.iter().any(|it| any.contains(it)))
                && within.is_none_or(|state| leader.is_in(before, state))
        })
    }
}

/// What a follower keeps of a message on a channel: it has no deadlines.
fn without_deadline(message: &QueuedMessage) -> QueuedMessage {
    QueuedMessage { ticks: 0, ..message.clone() }
}

/// Whether a follower's configuration is that of its leader. It has no observers. It may have a further state, further
/// variables with any values, and further timers that are stopped.
pub(super) fn is_level(own: &Config, lead: &Config) -> bool {
    let Config { states, vars, clocks, timers, phases, debounces, channels, delayed, injected, held, .. } =
        lead;
    let is_same_queue = |(own, lead): (&Vec<QueuedMessage>, &Vec<QueuedMessage>)| {
        own.iter().cloned().eq(lead.iter().map(without_deadline))
    };
    (&own.states, &own.phases, &own.delayed, &own.injected, &own.held)
        == (states, phases, delayed, injected, held)
        && own.vars.raw.starts_with(&vars.raw)
        && own
            .timers
            .raw
            .strip_prefix(&timers.raw[..])
            .is_some_and(|further| further.iter().all(|&it| it == 0))
        && own
            .debounces
            .strip_prefix(&debounces[..])
            .is_some_and(|further| further.iter().all(Option::is_none))
        && own.clocks.raw.starts_with(&clocks.raw)
        && own.channels.iter().zip(channels).all(is_same_queue)
}

/// Moves a follower that [is level](is_level) with its leader on to where the leader has come since.
pub(super) fn catch_up(own: Config, lead: &Config) -> Config {
    let mut clocks = lead.clocks.clone();
    clocks.resize(own.clocks.len(), 0);
    let channels =
        lead.channels.iter().map(|messages| messages.iter().map(without_deadline).collect()).collect();
    let Config { mut vars, mut timers, mut debounces, nodes, .. } = own;
    vars.raw[..lead.vars.len()].clone_from_slice(&lead.vars.raw);
    timers.raw[..lead.timers.len()].copy_from_slice(&lead.timers.raw);
    debounces[..lead.debounces.len()].copy_from_slice(&lead.debounces);
    Config { clocks, channels, vars, timers, debounces, nodes, ..lead.clone() }
}
