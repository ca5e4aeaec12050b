//! The relation of each kind of move, and images under it.

use faultweave_bdd::{Bdd, Level, Manager, Result};
use faultweave_model::ir::IndexVec;

use super::Symbolic;
use super::bits::Bits;
use super::execute::{Effect, Execution};
use super::order::{BETWEEN, NEXT};
use crate::Target;
use crate::code::{CellId, Kind, Layout, Program, Purpose, TOOK_ANY};
use crate::space::Space;

/// Waiting is sped up only if something that ticks change has this many bits.
const LONG_CLOCK: u32 = 6;

pub struct Relation {
    /// States before, with the changed bits after.
    pub step: Bdd,
    /// The bits that the move can change, as they are before it and after.
    before: Bdd,
    after: Bdd,
    /// For each target, the states from which the move can reach it.
    pub reaches: Vec<Bdd>,
    /// The states from which it can take a transition.
    pub takes: Bdd,
    /// The states from which the compiled code cannot follow it.
    pub bails: Bdd,
}

impl Relation {
    pub fn diagrams(&self) -> impl Iterator<Item = Bdd> {
        [self.step, self.before, self.after, self.takes, self.bails]
            .into_iter()
            .chain(self.reaches.iter().copied())
    }

    /// Where `step`, which is this move or a power of it, leads from `states`.
    pub fn image(&self, bdd: &mut Manager, step: Bdd, states: Bdd) -> Result {
        let next = bdd.and_exists(states, step, self.before)?;
        bdd.shift(next, self.after, -NEXT)
    }

    /// From where `step` leads into `states`.
    pub fn preimage(&self, bdd: &mut Manager, step: Bdd, states: Bdd) -> Result {
        let next = bdd.shift(states, self.before, NEXT)?;
        bdd.and_exists(next, step, self.after)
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
            changes.extend(
                self.order.cells[id].iter().enumerate().map(|(bit, &level)| (level, offset.bit(bit), id)),
            );
        }
        changes.sort_unstable_by_key(|&(level, ..)| std::cmp::Reverse(level));
        let mut step = effect.settled;
        for &(level, value, _) in &changes {
            let next = bdd.var(level + NEXT as Level)?;
            let differs = bdd.xor(next, value)?;
            step = bdd.and(step, !differs)?;
        }

        let inputs = bdd.cube(self.order.inputs(layout))?;
        let reach = |(at, target): (usize, &Target)| match target {
            Target::Error => bdd.exists(effect.error, inputs),
            _ => bdd.and_exists(effect.marks[at + 1], effect.settled, inputs),
        };
        let relation = Relation {
            reaches: space.targets.iter().enumerate().map(reach).collect::<Result<_>>()?,
            step: bdd.exists(step, inputs)?,
            before: bdd.cube(changes.iter().map(|&(level, ..)| level))?,
            after: bdd.cube(changes.iter().map(|&(level, ..)| level + NEXT as Level))?,
            takes: bdd.exists(effect.marks[TOOK_ANY], inputs)?,
            bails: bdd.exists(effect.bail, inputs)?,
        };
        if layout.kinds[position] == Kind::Tick
            && changes.iter().any(|&(.., cell)| layout.cells[cell].bits() >= LONG_CLOCK)
        {
            let control =
                changes.iter().filter(|&&(.., cell)| layout.cells[cell].purpose == Purpose::Control);
            self.waits =
                vec![self.quiet_tick(step, &effect, control.map(|&(level, ..)| level).collect(), inputs)?];
        }
        self.relations.push(relation);
        Ok(())
    }

    /// The ticks that need nothing decided and leave the `control` bits alone. From each state there is one at most.
    fn quiet_tick(&mut self, mut step: Bdd, effect: &Effect, control: Vec<Level>, inputs: Bdd) -> Result {
        let bdd = &mut self.bdd;
        for level in control {
            let (before, after) = (bdd.var(level)?, bdd.var(level + NEXT as Level)?);
            let differs = bdd.xor(before, after)?;
            step = bdd.and(step, !differs)?;
        }
        for &(asked, _) in &effect.choices {
            step = bdd.and(step, !asked)?;
        }
        let no_faults = bdd.assignment(self.order.decisions.iter().map(|&level| (level, false)))?;
        bdd.and_exists(step, no_faults, inputs)
    }

    /// The relation of `2^power` quiet ticks, or `None` if waiting is not sped up. The tick is move number `tick`.
    pub(super) fn wait(&mut self, tick: usize, power: usize) -> Result<Option<Bdd>> {
        let Relation { before, after, .. } = self.relations[tick];
        while let Some(&half) = self.waits.last().filter(|_| self.waits.len() <= power) {
            let (first, second) =
                (self.bdd.shift(half, after, BETWEEN - NEXT)?, self.bdd.shift(half, before, BETWEEN)?);
            let between = self.bdd.shift(before, before, BETWEEN)?;
            self.waits.push(self.bdd.and_exists(first, second, between)?);
        }
        Ok(self.waits.get(power).copied())
    }
}
