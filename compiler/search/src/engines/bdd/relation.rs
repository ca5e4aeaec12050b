//! The relation of each kind of move, and of long waits.
//!
//! A tick is quiet if it needs nothing decided and leaves the control cells alone. A state has at most one such
//! tick, so the relation can be composed with itself to give waits of 2, 4, 8, .. ticks. Where that would tie too
//! many cells together, a simpler kind of tick is sped up instead.

use faultweave_bdd::{Bdd, Level, Manager, Result};
use faultweave_model::ir::IndexVec;

use super::Bits;
use super::Symbolic;
use super::execute::Execution;
use super::order::NEXT;
use super::step::{Change, Step};
use crate::Target;
use crate::code::{CellId, Kind, Layout, Program, Purpose, TOOK_ANY};
use crate::space::Space;

/// Waiting is sped up only if something that ticks change has this many bits.
const LONG_CLOCK: usize = 6;

/// A relation is split into parts of about this many nodes. Clocks that run together multiply its size, though
/// few of their combinations are ever reached, so a tick with long clocks is split sooner.
const MAX_PART: usize = 300_000;
const MAX_TIMED_PART: usize = 2000;

/// How many cells may depend on each other in a quiet tick before a simpler kind of tick is sped up instead.
const MAX_ENTANGLED: usize = 3;

pub struct Relation {
    pub step: Step,
    /// For each target, the states from which the move can reach it.
    pub reaches: Vec<Bdd>,
    /// The states from which it can take a transition.
    pub takes: Bdd,
    /// The states from which the compiled code cannot follow it.
    pub bails: Bdd,
}

impl Relation {
    pub fn diagrams(&self) -> impl Iterator<Item = Bdd> {
        self.step.diagrams().chain([self.takes, self.bails]).chain(self.reaches.iter().copied())
    }
}

impl Symbolic {
    /// The value of a cell in terms of its own variables.
    pub(super) fn variable(&mut self, layout: &Layout, cell: CellId) -> Result<Bits> {
        let bits: Vec<_> =
            self.order.cells[cell].iter().map(|&level| self.bdd.var(level)).collect::<Result<_>>()?;
        Bits::unsigned(bits).plus(&layout.cells[cell].lo.into(), &mut self.bdd)
    }

    /// The states in which every cell is within its bounds.
    pub(super) fn valid(&mut self, layout: &Layout) -> Result {
        let mut stored = layout.cells.iter_enumerated().rev().filter(|(_, cell)| cell.is_stored());
        stored.try_fold(Bdd::TRUE, |valid, (id, cell)| {
            let beyond = Bits::from(cell.hi).is_less(&self.variable(layout, id)?, &mut self.bdd)?;
            self.bdd.and(valid, !beyond)
        })
    }

    /// The state whose stored cells have these values.
    pub(super) fn state(&mut self, layout: &Layout, values: &IndexVec<CellId, i64>) -> Result {
        let stored = layout.cells.iter_enumerated().filter(|(_, cell)| cell.is_stored());
        self.bdd.assignment(stored.flat_map(|(id, cell)| {
            let offset = values[id].abs_diff(cell.lo);
            self.order.cells[id].iter().enumerate().map(move |(bit, &level)| (level, offset >> bit & 1 == 1))
        }))
    }

    /// Builds the relation of the next kind of move.
    pub(super) fn relate(&mut self, space: &Space<'_>, program: &Program) -> Result<()> {
        let (layout, position) = (&space.layout, self.relations.len());
        let before: IndexVec<CellId, Bits> =
            layout.cells.indices().map(|cell| self.variable(layout, cell)).collect::<Result<_>>()?;
        let allowed = |bdd: &mut Manager, fault| bdd.var(self.order.allowed[&fault]);
        let code = (layout, program, &self.order);
        let effect =
            Execution::run(&mut self.bdd, code, position, before.clone(), allowed, space.targets.len() + 1)?;

        let (bdd, mut changes) = (&mut self.bdd, Vec::new());
        for (id, cell) in layout
            .cells
            .iter_enumerated()
            .filter(|&(id, cell)| cell.is_stored() && effect.cells[id] != before[id])
        {
            let offset = effect.cells[id].minus(&cell.lo.into(), bdd)?;
            let levels = &self.order.cells[id];
            let becomes = levels.iter().enumerate().try_fold(Bdd::TRUE, |all, (bit, &level)| {
                let same = is_next(bdd, level, offset.bit(bit))?;
                bdd.and(all, same)
            })?;
            changes.push((id, Change { levels, becomes }));
        }
        changes.sort_by_key(|(_, change)| std::cmp::Reverse(change.levels.last().copied()));
        let is_timed = layout.kinds[position] == Kind::Tick
            && changes.iter().any(|(_, change)| change.levels.len() >= LONG_CLOCK);
        let inputs = bdd.cube(self.order.inputs(layout))?;
        let max_part = if is_timed { MAX_TIMED_PART } else { MAX_PART };
        let reach = |(at, target): (usize, &Target)| match target {
            Target::Error => bdd.exists(effect.error, inputs),
            _ => bdd.and_exists(effect.marks[at + 1], effect.settled, inputs),
        };
        let relation = Relation {
            reaches: space.targets.iter().enumerate().map(reach).collect::<Result<_>>()?,
            step: Step::new(
                bdd,
                effect.settled,
                &Vec::from_iter(changes.iter().map(|&(_, change)| change)),
                inputs,
                max_part,
            )?,
            takes: bdd.exists(effect.marks[TOOK_ANY], inputs)?,
            bails: bdd.exists(effect.bail, inputs)?,
        };
        if is_timed {
            // A quiet tick needs nothing decided and leaves the control cells alone. A state has one at most.
            let undecided =
                bdd.assignment(self.order.inputs(layout).into_iter().map(|level| (level, false)))?;
            let mut quiet = effect
                .choices
                .iter()
                .try_fold(effect.settled, |quiet, &(asked, _)| bdd.and(quiet, !asked))?;
            let mut counting = Vec::new();
            for (cell, change) in changes {
                if layout.cells[cell].purpose == Purpose::Control {
                    let stays = effect.cells[cell].equals(&before[cell], bdd)?;
                    quiet = bdd.and(quiet, stays)?;
                } else {
                    counting.push(Change {
                        becomes: bdd.and_exists(change.becomes, undecided, inputs)?,
                        ..change
                    });
                }
            }
            // Re-entering a state is quiet too, which speeds up polling, unless it ties too many clocks together.
            let calm = bdd.and(quiet, !effect.entered)?;
            for (guard, max_entangled) in [(quiet, MAX_ENTANGLED), (calm, usize::MAX)] {
                let guard = bdd.and_exists(guard, undecided, inputs)?;
                self.waits = Vec::from_iter(Step::independent(bdd, guard, &counting, max_entangled)?);
                if !self.waits.is_empty() {
                    break;
                }
            }
        }
        self.relations.push(relation);
        Ok(())
    }

    /// The move at `position`; with a `power` above 0, a wait of `2^power` quiet ticks, if waiting is sped up.
    pub(super) fn step(&mut self, position: usize, power: usize) -> Result<Option<Step>> {
        if power == 0 {
            return Ok(Some(self.relations[position].step.clone()));
        }
        while let Some(half) = self.waits.last().filter(|_| self.waits.len() <= power) {
            self.waits.push(half.doubled(&mut self.bdd)?);
        }
        Ok(self.waits.get(power).cloned())
    }
}

/// Whether the bit at `level` is `value` after the step.
fn is_next(bdd: &mut Manager, level: Level, value: Bdd) -> Result {
    let next = bdd.var(level + NEXT as Level)?;
    Ok(!bdd.xor(next, value)?)
}
