//! Settling, unrolled: the queued messages are offered, and the first enabled `when` is taken until none is left.
//!
//! A *pass* tries each `when` in order. After one is taken, those up to it that read what it wrote come first again.
//! They can be taken then and there, inside its branch. That needs one pass and follows nearly every step, but the
//! nesting grows exponentially with chains of machines that wake each other. Or the pass *pauses* if one of them is
//! enabled, and the next takes over. That is linear, but a step that needs more passes than there are bails.

use super::Execution;
use crate::circuit::flow::Flow;
use crate::circuit::gates::Wire;
use crate::code::{Status, When};

/// How often the `when` transitions under one are followed round again, and how long a chain of messages is.
const MAX_REPEATS: usize = 32;
const MAX_GENERATIONS: usize = 24;
/// Each further pass makes every question about the step harder.
const MAX_PASSES: usize = 5;
/// From this depth of nesting on, the solver is asked whether each `when` can be enabled there.
const DEEP: usize = 4;

/// What becomes of a `when` that a later one has enabled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Settling {
    /// It is taken in the branch of that one.
    Nested,
    /// It is taken in the next pass.
    Passes,
}

impl Execution<'_> {
    pub(super) fn settle(&mut self, mut flow: Flow) -> Option<Flow> {
        let mut goes_on = Wire::TRUE;
        for _ in 0..MAX_PASSES {
            flow.stale.fill(true);
            flow = self.pass(Flow { is_paused: !goes_on, ..flow }, self.outline.whens.len())?;
            goes_on = self.words.gates.and(goes_on, flow.is_paused);
            if !self.can_be(goes_on) {
                return Some(flow);
            }
        }
        self.when(flow, goes_on, |this, flow| this.stop(Status::Bail, flow))
    }

    /// Offers the queued messages, and takes `when` transitions until none of the first `count` is enabled.
    fn pass(&mut self, flow: Flow, count: usize) -> Option<Flow> {
        let mut flow = self.drain(flow)?;
        for (at, when) in self.outline.whens[..count].iter().enumerate() {
            if !std::mem::take(&mut flow.stale[at]) {
                continue;
            }
            if self.nesting.is_empty() {
                self.repeats = MAX_REPEATS;
            }
            let enabled;
            (flow, enabled) = self.try_when(when, flow)?;
            if self.settling == Settling::Passes && !self.nesting.is_empty() {
                flow.is_paused = self.words.gates.or(flow.is_paused, enabled);
                continue;
            }
            let is_repeat = self.nesting.contains(&at);
            let path = self.words.gates.and(flow.path, enabled);
            if (is_repeat || self.nesting.len() >= DEEP) && !self.can_be(path) {
                continue;
            }
            flow = self.when(flow, enabled, |this, mut flow| {
                // It stays enabled unless it writes what it reads.
                flow.stale[at] = true;
                if is_repeat && this.repeats == 0 || this.nesting.len() > 4 * MAX_REPEATS {
                    return this.stop(Status::Bail, flow);
                }
                this.repeats -= usize::from(is_repeat);
                this.nesting.push(at);
                let taken = this.block(&when.take, Flow { is_paused: Wire::FALSE, ..flow });
                let settled = taken.and_then(|flow| this.pass(flow, at + 1));
                this.nesting.pop();
                settled
            })?;
        }
        Some(flow)
    }

    /// Runs the test of a `when` unless the pass is paused, and says where that finds it enabled.
    fn try_when(&mut self, when: &When, flow: Flow) -> Option<(Flow, Wire)> {
        let (is_running, visible, mut enabled) = (!flow.is_paused, flow.variables.len(), Wire::FALSE);
        let flow = self.when(flow, is_running, |this, flow| {
            let mut flow = this.sequence(&when.test, flow)?;
            enabled = this.test(when.enabled, &flow);
            flow.variables.truncate(visible);
            Some(flow)
        })?;
        Some((flow, self.words.gates.and(is_running, enabled)))
    }

    fn drain(&mut self, mut flow: Flow) -> Option<Flow> {
        // What a handler sends joins the flow's queue, behind the messages that are taken out here.
        while let batch @ [_, ..] = &std::mem::take(&mut flow.queue)[..] {
            for sent in batch {
                let path = self.words.gates.and(flow.path, sent.guard);
                if sent.generation >= DEEP && !self.can_be(path) {
                    continue;
                }
                let handler = &self.outline.program.handlers[sent.tag];
                handler.params.iter().zip(&*sent.args).for_each(|(&param, &arg)| self.define(param, arg));
                self.generation = sent.generation + 1;
                let end = self.when(flow, sent.guard, |this, flow| match sent.generation {
                    MAX_GENERATIONS.. => this.stop(Status::Bail, flow),
                    _ => this.block(&handler.body, flow),
                });
                self.generation = 0;
                flow = end?;
            }
        }
        Some(flow)
    }
}
