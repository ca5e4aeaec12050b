//! Skipping the ticks before the next deadline, so that a wait of any length is one move.
//!
//! This only guides a search. Skipping none is always possible, so no run is lost, and a run that skips
//! ticks in which something does happen fails to replay.

use faultweave_model::ir::*;

use super::builder::Builder;
use super::values::Val;
use super::{Alu, Block, CellId, Operand, Purpose};

pub struct Leap {
    /// The code that finds whether any clock runs, and how many ticks can pass before the one in which one falls due.
    pub measure: Block,
    pub runs: Operand,
    pub room: Operand,
    /// The code that lets as many ticks pass as the cell says.
    pub ticks: CellId,
    pub skip: Block,
}

/// A count of ticks, where it runs, and in how many ticks it next falls due.
struct Clock {
    cell: CellId,
    /// [`Alu::Add`] or [`Alu::Sub`].
    counts: Alu,
    runs: Val,
    left: Val,
}

impl Builder<'_> {
    pub fn leap(&mut self) -> Leap {
        let clocks = self.layout.cells.iter().filter(|cell| cell.purpose == Purpose::Clock);
        let longest = clocks.map(|cell| cell.hi).max().unwrap_or(0);
        let ticks = self.layout.add((0, longest), Purpose::Argument, "a wait", None);
        let (measure, (runs, room)) = self.capture(|b| {
            let clocks = b.clocks().into_iter().chain(b.phases());
            clocks.fold((Val::FALSE, Val::from(longest)), |(any, room), Clock { runs, left, .. }| {
                let before = b.compute(Alu::Sub, left, 1.into());
                let before = b.clamp(before, (0, longest));
                let own = b.select(runs, before, longest.into());
                (b.or(any, runs), b.compute(Alu::Min, room, own))
            })
        });
        let (skip, ()) = self.capture(|b| {
            let ticks = b.load(ticks);
            for Clock { cell, counts, runs, .. } in b.clocks() {
                let time = b.load(cell);
                let passed = b.select(runs, ticks, 0.into());
                let later = b.compute(counts, time, passed);
                b.store(cell, later);
            }
            // A period goes round whether or not anything waits for it.
            for cell in b.layout.phases.clone() {
                let phase = b.load(cell);
                let later = b.compute(Alu::Add, phase, ticks);
                let later = b.compute(Alu::Rem, later, (phase.hi + 1).into());
                b.store(cell, later);
            }
        });
        Leap { measure, runs: runs.at, room: room.at, ticks, skip }
    }

    /// A clock that counts up to `due` where it is `active`.
    fn rising(&mut self, cell: CellId, active: Val, due: Val) -> Clock {
        let time = self.load(cell);
        let early = self.compute(Alu::Lt, time, due);
        let left = self.compute(Alu::Sub, due, time);
        Clock { cell, counts: Alu::Add, runs: self.and(active, early), left }
    }

    /// A clock that counts down, and stands at 0.
    fn falling(&mut self, cell: CellId) -> Clock {
        let left = self.load(cell);
        Clock { cell, counts: Alu::Sub, runs: self.compute(Alu::Ne, left, 0.into()), left }
    }

    fn clocks(&mut self) -> Vec<Clock> {
        let model = self.model;
        let layout = self.layout.clone();
        let mut clocks = Vec::new();
        for (machine, _) in model.behaviour() {
            for (depth, &cell) in layout.clocks[machine].iter().enumerate() {
                let due = self.next_after(machine, depth, cell);
                clocks.push(self.rising(cell, Val::TRUE, due));
            }
        }
        let delayed = layout.delayed.iter().flat_map(|queue| &queue.ticks);
        clocks.extend(layout.timers.iter().chain(delayed).map(|&cell| self.falling(cell)));
        for &cell in &layout.debounces {
            let age = self.load(cell);
            let holds = self.compute(Alu::Ne, age, 0.into());
            clocks.push(self.rising(cell, holds, age.hi.into()));
        }
        for (channel, queue) in model.channels.iter().zip(&layout.channels) {
            let Some(deadline) = channel.deadline else { continue };
            for (at, &cell) in (0..).zip(&queue.ticks) {
                let len = self.load(queue.len);
                let waits = self.compute(Alu::Lt, at.into(), len);
                clocks
                    .push(Clock { runs: waits, ..self.rising(cell, waits, (deadline.ticks as i64).into()) });
            }
        }
        for (id, node) in model.nodes.iter_enumerated() {
            if let Gate::Held(limit, input) | Gate::Within(limit, input) | Gate::Total(limit, input) =
                node.gate
                && let (Some(cell), Some(input)) = (layout.node_count[id], layout.node_value[input])
            {
                let counts = self.load(input);
                clocks.push(self.rising(cell, counts, (limit.ticks as i64).into()));
            }
        }
        clocks
    }

    /// The time in state at which the next `after` at that `depth` falls due; 0 if none will.
    fn next_after(&mut self, machine: MachineId, depth: usize, clock: CellId) -> Val {
        let afters = self.wiring.tried[machine].iter().filter_map(|&id| match &self.model.transitions[id] {
            Transition { trigger: Trigger::After(wait), source: Some(state), .. } => {
                Some((wait.ticks, *state))
            }
            _ => None,
        });
        let afters = std::collections::BTreeSet::from_iter(afters.filter(|it| self.depth(it.1) == depth));
        afters.into_iter().rev().fold(Val::FALSE, |later, (ticks, state)| {
            let time = self.load(clock);
            let inside = self.is_in(state);
            let due = Val::from(ticks as i64);
            let early = self.compute(Alu::Lt, time, due);
            let is_ahead = self.and(inside, early);
            self.select(is_ahead, due, later)
        })
    }

    /// The periods, each of which counts as running where a transition waits for it.
    fn phases(&mut self) -> Vec<Clock> {
        let mut clocks = Vec::new();
        for (cell, &period) in self.layout.phases.clone().into_iter().zip(&self.wiring.periods) {
            let mut awaited = Val::FALSE;
            for (machine, _) in self.model.behaviour() {
                for id in
                    self.candidates(machine, |t| matches!(t.trigger, Trigger::Every(p) if p.ticks == period))
                {
                    let applies = self.applies(id, false);
                    awaited = self.or(awaited, applies);
                }
            }
            clocks.push(self.rising(cell, awaited, (period as i64).into()));
        }
        clocks
    }
}
