//! Whether the two sides send the same outputs, in the same order.
//!
//! Each side has a list of outputs that it may send, each under a guard. The two are compared as in a table of edit
//! distances: for each pair of positions, one wire says whether what is sent from there on is equal.

use faultweave_model::ir::EventId;

use super::Miter;
use crate::circuit::Output;
use crate::circuit::gates::{Bus, Gates, Image, Wire};

impl Miter<'_> {
    /// Where the two surely send the same outputs.
    pub(super) fn same_outputs(&self, gates: &mut Gates, images: [&Image; 2]) -> Wire {
        let [ours, theirs] = [0, 1].map(|side| {
            let copy = |output: &Output| {
                let event = if side == 0 { Some(output.event) } else { self.matching.outputs[output.event] };
                (
                    images[side].of(output.guard),
                    event,
                    Vec::from_iter(output.args.iter().map(|it| images[side].bus(it))),
                )
            };
            Vec::from_iter(self.sides[side].outputs.iter().map(copy).filter(|it| it.0 != Wire::FALSE))
        });
        let pairs_up = |(a, b): &(&Sent, &Sent)| if self.is_exact { a == b } else { a.1 == b.1 };
        let head = ours.iter().zip(&theirs).take_while(pairs_up).count();
        let tail = ours[head..].iter().rev().zip(theirs[head..].iter().rev()).take_while(pairs_up).count();
        let mut same =
            same_sequence(gates, &ours[head..ours.len() - tail], &theirs[head..theirs.len() - tail]);
        for (a, b) in
            ours.iter().zip(&theirs).take(head).chain(ours.iter().rev().zip(theirs.iter().rev()).take(tail))
        {
            if a != b {
                let pair = same_sequence(gates, std::slice::from_ref(a), std::slice::from_ref(b));
                same = gates.and(same, pair);
            }
        }
        same
    }
}

/// Where an output is sent, the leader's output that it is, and its arguments.
type Sent = (Wire, Option<EventId>, Vec<Bus>);

pub(super) fn all_equal(gates: &mut Gates, a: &[Bus], b: &[Bus]) -> Wire {
    let each = Vec::from_iter(a.iter().zip(b).map(|(a, b)| gates.equal(a, b)));
    gates.all(each)
}

/// Where the entries of `ours` that are sent are those of `theirs`, in the same order.
fn same_sequence(gates: &mut Gates, ours: &[Sent], theirs: &[Sent]) -> Wire {
    // For each position in `theirs`, whether what is left from there equals what is left of `ours`.
    let mut row = vec![Wire::TRUE; theirs.len() + 1];
    (0..theirs.len()).rev().for_each(|at| row[at] = gates.and(!theirs[at].0, row[at + 1]));
    for (sent, event, args) in ours.iter().rev() {
        let later = row.clone();
        row[theirs.len()] = gates.and(!*sent, later[theirs.len()]);
        let mut found = Wire::FALSE;
        for (at, other) in theirs.iter().enumerate().rev() {
            let alike = if *event == other.1 { all_equal(gates, args, &other.2) } else { Wire::FALSE };
            let both = gates.and(alike, later[at + 1]);
            found = gates.ite(other.0, both, found);
            row[at] = gates.ite(*sent, found, later[at]);
        }
    }
    row[0]
}
