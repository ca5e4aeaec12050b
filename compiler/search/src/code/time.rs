//! The tick.

use faultweave_model::ir::*;

use super::builder::Builder;
use super::expr::Frame;
use super::values::Val;
use super::{Alu, CellId, Status};

impl Builder<'_> {
    pub fn tick(&mut self) {
        for (channel, queue) in self.model.channels.iter().zip(self.layout.channels.clone()) {
            let Some(deadline) = channel.deadline else { continue };
            let len = self.load(queue.len);
            let oldest = self.load(queue.ticks[0]);
            let overdue = self.equal(oldest, (deadline.ticks as i64).into());
            self.exit_if(overdue, Status::Impossible);
            for (at, cell) in (0..).zip(queue.ticks) {
                let waits = self.compute(Alu::Lt, at.into(), len);
                self.advance(cell, waits);
            }
        }
        if let Some(ticked) = self.ticked {
            self.set(ticked, Val::TRUE);
        }
        let mut periods = Vec::new();
        for cell in self.layout.phases.clone() {
            let phase = self.load(cell);
            let due = self.equal(phase, phase.hi.into());
            let later = self.compute(Alu::Add, phase, 1.into());
            let next = self.select(due, 0.into(), later);
            self.store(cell, next);
            periods.push(due);
        }
        self.release_delayed();
        for (machine, _) in self.model.behaviour() {
            self.tick_machine(machine, &periods);
        }
    }

    /// Adds a tick to a clock if `runs`, which implies that it has room.
    fn advance(&mut self, clock: CellId, runs: Val) -> Val {
        let time = self.load(clock);
        let later = self.compute(Alu::Add, time, runs).known_within((time.lo, time.hi));
        self.store(clock, later);
        later
    }

    fn tick_machine(&mut self, machine: MachineId, periods: &[Val]) {
        let (model, wiring) = (self.model, self.wiring);
        let mut offers = self.advance_state_clocks(machine);

        for &timer in &model.machines[machine].timers {
            let left = self.load(self.layout.timers[timer]);
            let due = self.equal(left, 1.into());
            let less = self.compute(Alu::Sub, left, 1.into());
            let less = self.compute(Alu::Max, less, 0.into());
            self.store(self.layout.timers[timer], less);
            let flag = self.variable(0, 1, due);
            self.due.insert(timer, flag);
            offers.push((
                self.get(flag),
                self.candidates(machine, |t| t.trigger == Trigger::On(Stimulus::Timer(timer))),
            ));
        }
        for (&due, &period) in periods.iter().zip(&wiring.periods) {
            offers.push((
                due,
                self.candidates(machine, |t| matches!(t.trigger, Trigger::Every(p) if p.ticks == period)),
            ));
        }
        let mut debounces = Vec::new();
        for &id in &wiring.tried[machine] {
            let Some(clock) = wiring.debounce_slot(id).map(|slot| self.layout.debounces[slot]) else {
                continue;
            };
            let age = self.load(clock);
            let runs = self.is_within(age, (1, age.hi - 1));
            self.advance(clock, runs);
            debounces.push((id, clock, runs));
        }

        for (due, candidates) in offers {
            self.when(due, |b| b.offer(&candidates, &Frame::default()));
        }
        for (id, clock, ran) in debounces {
            // Read afresh: an earlier offer may have left the state, which stops the clock.
            let age = self.load(clock);
            let stable = self.equal(age, age.hi.into());
            let due = self.and(ran, stable);
            self.when(due, |b| b.offer(&[id], &Frame::default()));
        }
        self.due.clear();
    }

    /// Advances the time in state at each depth, and gives the `after` offers, innermost first.
    fn advance_state_clocks(&mut self, machine: MachineId) -> Vec<(Val, Vec<TransitionId>)> {
        let (model, wiring) = (self.model, self.wiring);
        let mut offers = Vec::new();
        for (depth, clock) in self.layout.clocks[machine].clone().into_iter().enumerate().rev() {
            let at_depth = |b: &Self, state: StateId| b.depth(state) == depth;
            let mut longest = Val::from(0);
            for &state in &model.machines[machine].states {
                if wiring.longest_after[state] > 0 && at_depth(self, state) {
                    let inside = self.is_in(state);
                    longest = self.select(inside, (wiring.longest_after[state] as i64).into(), longest);
                }
            }
            let time = self.load(clock);
            let runs = self.compute(Alu::Lt, time, longest);
            let later = self.advance(clock, runs);
            let waits = |t: &Transition| {
                matches!(t.trigger, Trigger::After(_)) && t.source.is_some_and(|s| at_depth(self, s))
            };
            let candidates = self.candidates(machine, waits);
            // With one `after` a state, nothing is due before the clock's end, and most ticks need no look.
            let only_last = candidates.iter().map(|&id| &model.transitions[id]).all(|t| {
                matches!((&t.trigger, t.source), (Trigger::After(wait), Some(s)) if wait.ticks == wiring.longest_after[s])
            });
            let at_end = if only_last { self.equal(later, longest) } else { Val::TRUE };
            offers.push((self.and(runs, at_end), candidates));
        }
        offers
    }
}
