//! Who did what within a step, in order. It is kept only when asked for, so no search pays for it.

use super::*;

/// One thing that happens within a step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Act {
    /// A machine takes this transition.
    Took(TransitionId),
    /// An event sets out, from the `send` at that place.
    Sent(Sender, EventId, Vec<Value>, Span),
    /// The event last sent meets the tamper at this position in its [`Wiring::tampers`], which acts on it.
    Tampered(usize),
    /// An event joins the outputs, its channel or the step's queue. It is the one last sent, or a delayed one.
    Routed(EventId, Vec<Value>),
    /// An event leaves the step's queue, and is offered to each machine.
    Offered(EventId, Vec<Value>),
}

/// Where an event comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Sender {
    Environment,
    Machine(MachineId),
    Fault(FaultId),
}

impl Interpreter<'_> {
    /// All that happens when `action` is made from `config`, up to where the step stops if it does.
    pub fn journal(&self, config: &Config, action: &Move, choices: &[Value]) -> Vec<Act> {
        let mut chooser = Recorded(choices);
        let mut step = Step::new(self, config.clone(), &mut chooser);
        step.journal = Some(Vec::new());
        // How the step ends is for its outcome to say.
        let _ = step.make(action);
        step.journal.unwrap_or_default()
    }
}

impl Step<'_, '_> {
    /// Adds to the journal, if one is kept.
    pub fn log(&mut self, act: impl FnOnce() -> Act) {
        if let Some(journal) = &mut self.journal {
            journal.push(act());
        }
    }
}
