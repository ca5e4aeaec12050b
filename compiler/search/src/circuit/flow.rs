//! The state of a step on one way through its code, and how two such ways join.

use std::rc::Rc;

use super::gates::Wire;
use super::words::{Word, Words};

/// An output or a message, which is there only where its guard is true.
#[derive(Clone, PartialEq)]
pub struct Sent {
    pub guard: Wire,
    /// The number of the output, or of the message's handler.
    pub tag: usize,
    pub args: Rc<[Word]>,
    /// How many messages, each sent on receiving the one before, have led to it.
    pub generation: usize,
}

#[derive(Clone)]
pub struct Flow {
    /// Where control comes this way, unless the step has stopped before.
    pub path: Wire,
    pub cells: Vec<Word>,
    /// The registers that can be set, in the order of their definitions.
    pub variables: Vec<Word>,
    pub queue: Vec<Sent>,
    pub outputs: Vec<Sent>,
    /// For each `when`, whether something that it reads may have been written since it was tried.
    pub stale: Vec<bool>,
    /// Where the rest of this pass over them is left out.
    pub is_paused: Wire,
    /// The most transitions that can have been taken.
    pub transitions: usize,
}

impl Flow {
    /// About what it costs to copy.
    pub fn size(&self) -> u64 {
        (self.cells.len() + self.variables.len() + self.outputs.len() + self.stale.len() / 16) as u64 / 8
    }

    /// `first` where `select` is true and `second` elsewhere. Either may have come to an end.
    pub fn join(words: &mut Words, select: Wire, first: Option<Flow>, second: Option<Flow>) -> Option<Flow> {
        let Some(first) = first else { return second };
        let Some(mut joined) = second else { return Some(first) };
        joined.path = words.gates.or(first.path, joined.path);
        joined.variables.truncate(first.variables.len());
        let values = joined.cells.iter_mut().zip(first.cells);
        for (value, other) in values.chain(joined.variables.iter_mut().zip(first.variables)) {
            if *value != other {
                *value = words.select(select, other, *value);
            }
        }
        joined.queue = join_lists(words, select, &first.queue, &joined.queue);
        joined.outputs = join_lists(words, select, &first.outputs, &joined.outputs);
        joined.stale.iter_mut().zip(first.stale).for_each(|(stale, other)| *stale |= other);
        joined.is_paused = words.gates.ite(select, first.is_paused, joined.is_paused);
        joined.transitions = joined.transitions.max(first.transitions);
        Some(joined)
    }
}

/// One list that is `first` where `select` is true and `second` elsewhere. Like entries share a place.
fn join_lists(words: &mut Words, select: Wire, mut first: &[Sent], mut second: &[Sent]) -> Vec<Sent> {
    let mut joined = Vec::with_capacity(first.len().max(second.len()));
    loop {
        match (first, second) {
            ([], []) => return joined,
            ([a, after_a @ ..], [b, after_b @ ..]) if a.tag == b.tag => {
                (first, second) = (after_a, after_b);
                if a == b {
                    joined.push(a.clone());
                    continue;
                }
                let args = a.args.iter().zip(&*b.args).map(|(&a, &b)| words.select(select, a, b)).collect();
                let guard = words.gates.ite(select, a.guard, b.guard);
                joined.push(Sent { guard, args, generation: a.generation.max(b.generation), ..a.clone() });
            }
            ([a, after @ ..], _) if second.iter().all(|b| b.tag != a.tag) => {
                first = after;
                joined.push(Sent { guard: words.gates.ite(select, a.guard, Wire::FALSE), ..a.clone() });
            }
            _ => {
                let b = second
                    .split_off_first()
                    .expect("it has an entry like the other's next, or all that are left");
                joined.push(Sent { guard: words.gates.ite(select, Wire::FALSE, b.guard), ..b.clone() });
            }
        }
    }
}
