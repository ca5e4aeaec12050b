//! States from which something can never happen again: a transition, one of a machine, or a return to the start.
//!
//! The states from which it can happen are a backward fixed point among the reachable ones, in which waits are sped up as
//! they are going forward. All the others are a trap.

use std::sync::Arc;

use faultweave_bdd::{Bdd, Exhausted, Result};
use faultweave_model::interp::Trace;
use faultweave_model::ir::{MachineId, Model};

use super::explore::{Exploration, MAX_POWER, Mode};
use super::{Bits, Halt};
use crate::code::Kind;
use crate::space::Space;
use crate::witness::Walk;
use crate::{Doubt, Limits, Scope, Target, Unknown};

/// The traps of a model's runs without faults, each as a run into it. Steps that end in an error are left out.
pub struct Traps {
    /// For each machine: where it never moves again, outside a `final` state, while another can.
    pub stuck: Vec<Option<Trace>>,
    /// Where the states, variables and channels can never again be as after a start.
    pub irreversible: Option<Trace>,
}

impl Traps {
    /// Finds them with decision diagrams, in at most `budget` of work.
    pub fn find(model: &Model, budget: Option<u64>, limits: &Limits) -> std::result::Result<Traps, Unknown> {
        let space = Space::new(model, Target::each_machine_moves(model), Scope::fault_free(), limits);
        let origin = Arc::new(space.origin(None, limits));
        let mut exploration = Exploration::new(&space, origin.clone(), &[], Mode::Fast, limits)
            .ok_or_else(|| space.unknown(origin.doubt.clone().unwrap_or(Doubt::TooWide)))?;
        let doubt = |halt| match halt {
            Halt::Stuck => Doubt::TooWide,
            Halt::Exhausted(Exhausted::Memory) => Doubt::Memory,
            Halt::Exhausted(_) => limits.check().err().unwrap_or(Doubt::Budget),
        };
        let known =
            exploration.reachable(budget.unwrap_or(u64::MAX)).map_err(|halt| space.unknown(doubt(halt)))?;
        let mut run_into = |machine: Option<(usize, MachineId)>| {
            let trap = match machine {
                Some(machine) => exploration.stuck(known, machine),
                None => exploration.irreversible(known),
            };
            let way = trap
                .and_then(|trap| (trap != Bdd::FALSE).then(|| exploration.way_to(trap, None)).transpose());
            let way = way.map_err(|exhausted| space.unknown(doubt(exhausted.into())))?;
            way.map(|it| Walk::new(&space.interp, None).make(&it, limits).map_err(Unknown::from)).transpose()
        };
        let machines = model.behaviour().map(|(machine, _)| machine).enumerate();
        let stuck = machines.map(|machine| run_into(Some(machine))).collect::<std::result::Result<_, _>>()?;
        Ok(Traps { stuck, irreversible: run_into(None)? })
    }
}

impl Exploration<'_> {
    /// The states of `known` in which no move takes a transition, though some machine may not rest.
    pub(super) fn standstills(&mut self, known: Bdd) -> Result {
        let mut is_busy = Bdd::FALSE;
        for (machine, _) in self.space.interp.model.behaviour() {
            let own = self.outside_final(machine)?;
            is_busy = self.engine.bdd.or(is_busy, own)?;
        }
        let engine = &mut self.engine;
        let quiet = engine.relations.iter().try_fold(known, |quiet, it| engine.bdd.and(quiet, !it.takes))?;
        engine.bdd.and(quiet, is_busy)
    }

    /// Those of them from which none can ever be taken again.
    pub(super) fn deadlocks(&mut self, known: Bdd) -> Result {
        // A silent step changes no machine's state, so one that leaves these leads to where a transition is taken.
        let standstills = self.standstills(known)?;
        self.trap_within(known, standstills)
    }

    /// The states of `known` in which a machine, whose target has that position, is stuck while another is not.
    fn stuck(&mut self, known: Bdd, (position, machine): (usize, MachineId)) -> Result {
        let is_busy = self.outside_final(machine)?;
        let misses = self.missing(known, position..position + 1)?;
        let waits = self.engine.bdd.and(misses, is_busy)?;
        let stuck = self.trap_within(known, waits)?;
        // No step leaves those, so another machine can move from one of them only if it does in one of them.
        let all_miss = self.missing(stuck, 0..self.space.targets.len())?;
        self.engine.bdd.and(stuck, !all_miss)
    }

    /// The states of `known` that lead to none which is like a root but for its clocks.
    fn irreversible(&mut self, known: Bdd) -> Result {
        let (layout, engine) = (&self.space.layout, &mut self.engine);
        let queued =
            layout.channels.iter().flat_map(|queue| queue.contents().chain(queue.ticks.iter().copied()));
        let kept = layout.state.iter().chain(layout.vars.iter().flatten()).copied().chain(queued);
        let kept = rustc_hash::FxHashSet::from_iter(kept);
        let others = engine.order.cells.iter_enumerated().filter(|(cell, _)| !kept.contains(cell));
        let others = engine.bdd.cube(others.flat_map(|(_, levels)| levels).copied())?;
        let at_start = engine.bdd.exists(self.layers[0].known, others)?;
        let away = engine.bdd.and(known, !at_start)?;
        self.trap_within(known, away)
    }

    fn outside_final(&mut self, machine: MachineId) -> Result {
        let (model, layout, engine) = (self.space.interp.model, &self.space.layout, &mut self.engine);
        let state = engine.variable(layout, layout.state[machine])?;
        let mut positions = (0..).zip(&layout.leaves[machine]).filter(|(_, leaf)| !model.is_final(**leaf));
        positions.try_fold(Bdd::FALSE, |any, (position, _)| {
            let is_there = state.equals(&Bits::from(position), &mut engine.bdd)?;
            engine.bdd.or(any, is_there)
        })
    }

    /// Those of `states` from which no step reaches one of `targets`.
    fn missing(&mut self, states: Bdd, targets: std::ops::Range<usize>) -> Result {
        let engine = &mut self.engine;
        let mut ways = engine.relations.iter().flat_map(|relation| &relation.reaches[targets.clone()]);
        ways.try_fold(states, |states, &way| engine.bdd.and(states, !way))
    }

    /// Those of `states` from which no run leaves them. `known` has all that are reachable.
    fn trap_within(&mut self, known: Bdd, mut states: Bdd) -> Result {
        loop {
            let before = states;
            for (position, &kind) in self.space.layout.kinds.iter().enumerate() {
                for power in 0..=if kind == Kind::Tick { MAX_POWER } else { 0 } {
                    if states == Bdd::FALSE {
                        return Ok(states);
                    }
                    self.collect_garbage(false, &[before, states]);
                    let outside = self.engine.bdd.and(known, !states)?;
                    let Some(step) = self.engine.step(position, power)? else { break };
                    let escapes = step.preimage(&mut self.engine.bdd, outside)?;
                    let fewer = self.engine.bdd.and(states, !escapes)?;
                    if std::mem::replace(&mut states, fewer) == fewer {
                        break;
                    }
                }
            }
            if states == before {
                return Ok(states);
            }
        }
    }
}
