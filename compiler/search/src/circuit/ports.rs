//! What each input of a system stands for: how to wait, the kind of move, its arguments and its choices.

use std::ops::Range;

use super::gates::{Bus, Wire};
use super::{Circuit, number, width};
use crate::code::{CellId, Kind};

/// The inputs that make a tick skip to the next deadline, and stop one tick short of it.
pub const LEAP: usize = 0;
pub const SHORT: usize = 1;

impl Circuit {
    /// The inputs of a system that hold the number of the kind of move.
    pub fn selector(&self) -> Range<usize> {
        SHORT + 1..SHORT + 1 + width((0, self.kinds.len() as i64 - 1))
    }

    /// The input of a system that stands for one of an argument or a choice.
    pub fn port(&self, wire: Wire) -> usize {
        self.selector().end + self.free.binary_search(&wire).expect("it is an argument or a choice")
    }

    pub(super) fn argument_cells(&self, kind: Kind) -> &[CellId] {
        if let Kind::Input(event) = kind { &self.layout.arguments[event] } else { &[] }
    }

    pub(super) fn argument_wires(&self, kind: Kind) -> impl Iterator<Item = Wire> {
        self.argument_cells(kind).iter().flat_map(|&cell| &self.cells[cell]).copied()
    }

    /// For each scalar of the arguments of a kind of move, the inputs of a system that hold it.
    pub fn argument_ports(&self, kind: Kind) -> impl Iterator<Item = Vec<usize>> {
        self.argument_cells(kind)
            .iter()
            .map(|&cell| self.cells[cell].iter().map(|&wire| self.port(wire)).collect())
    }

    /// The inputs of a system that say how many ticks are skipped, where that can be any number.
    pub fn wait_ports(&self) -> Range<usize> {
        let first = self.selector().end + self.free.len();
        first..first + self.leap.ticks.len()
    }

    /// The inputs of a system that pick choices.
    pub fn choice_ports(&self) -> impl Iterator<Item = usize> {
        self.choices.iter().flat_map(|choice| &choice.inputs).map(|&wire| self.port(wire))
    }

    /// The value of each scalar of the arguments of a move, with the bounds that it must have.
    pub(super) fn arguments(&self, kind: Kind, bit: impl Fn(Wire) -> Wire) -> Vec<(Bus, (i64, i64))> {
        let value = |&cell: &CellId| {
            let bounds = (self.layout.cells[cell].lo, self.layout.cells[cell].hi);
            (number(bounds, self.cells[cell].iter().copied().map(&bit)), bounds)
        };
        self.argument_cells(kind).iter().map(value).collect()
    }
}
