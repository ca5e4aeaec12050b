//! Runs that ask for a delivery where the spec has nothing queued.
//!
//! A mutant that queues a message which the spec does not, or queues it sooner, shows only in such a run. Not every
//! adapter can obey that request, so these runs are looked for last, and are tests of their own.

use faultweave_model::interp::{Interpreter, Move, Trace};
use faultweave_model::ir::Model;

/// The copy of `model` in which a delivery from an empty channel does nothing.
pub fn polled(model: &Model) -> Model {
    let mut model = model.clone();
    model.channels.iter_mut().for_each(|channel| channel.is_polled = true);
    model
}

/// A run of that copy, as a run of the model.
pub fn with_polls(polled: &Interpreter<'_>, trace: &Trace) -> Trace {
    let (mut run, mut before) = (Trace::default(), polled.blank());
    for (stretch, outcome) in polled.stretches(polled.blank(), &trace.steps, None) {
        match trace.steps[stretch.start].0 {
            Move::Deliver(channel) if before.channels[channel].is_empty() => {
                run.steps.push((Move::Poll(channel), Vec::new()))
            }
            _ => run.steps.append(&trace.steps.slice(stretch)),
        }
        before = outcome.end.unwrap_or(before);
    }
    run
}

/// Whether `trace` asks for a delivery where the spec has none.
pub fn has_polls(trace: &Trace) -> bool {
    trace.steps.runs().any(|((action, _), _)| matches!(action, Move::Poll(_)))
}
