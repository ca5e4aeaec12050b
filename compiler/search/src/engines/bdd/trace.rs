//! From a set of reached states back to a run.
//!
//! Each layer knows the move that made it. So one state is picked, its preimage under that move is taken, and the
//! earliest layer that meets the preimage gives the state before. That is repeated down to a root.

use std::collections::BTreeSet;

use faultweave_bdd::{Bdd, Level, Manager, Result};
use faultweave_model::interp::Move;
use faultweave_model::ir::IndexVec;

use super::Bits;
use super::execute::Execution;
use super::explore::Exploration;
use crate::Target;
use crate::code::{CellId, Kind, Purpose};
use crate::witness::RawStep;

/// One state: the variables that are true in it.
type Point = BTreeSet<Level>;

/// What a step must do.
enum Aim<'a> {
    Enter(&'a Point),
    Reach(usize),
}

impl Exploration<'_> {
    /// A run into `states`, which are known; then with `last`, that move on to that target.
    pub(super) fn way_to(&mut self, states: Bdd, last: Option<(usize, usize)>) -> Result<Vec<RawStep>> {
        let (mut layer, mut point) = self.earliest(states)?;
        let mut raw_steps = Vec::new();
        if let Some((position, target)) = last {
            raw_steps.push(self.raw_step(&point, position, Aim::Reach(target))?);
        }
        while let Some((position, power)) = self.layers[layer].via {
            let engine = &mut self.engine;
            let stored = self.space.layout.cells.iter_enumerated().filter(|(_, cell)| cell.is_stored());
            let levels =
                stored.flat_map(|(cell, _)| &engine.order.cells[cell]).chain(engine.order.allowed.values());
            let here = engine.bdd.assignment(levels.map(|&level| (level, point.contains(&level))))?;
            let step = engine.step(position, power)?.expect("a layer was made by a step that exists");
            let sources = step.preimage(&mut engine.bdd, here)?;
            let (earlier, source) = self.earliest(sources)?;
            raw_steps.push(if power == 0 {
                self.raw_step(&source, position, Aim::Enter(&point))?
            } else {
                let faults = self.space.layout.free.iter().map(|&fault| (fault, false)).collect();
                RawStep { action: Move::Tick, positions: Vec::new(), faults, times: 1 << power }
            });
            (layer, point) = (earlier, source);
        }
        let key = self.space.executable.packing.pack(&self.values(&point));
        raw_steps.extend(
            self.origin.roots.iter().find(|(root, _)| *root == key).and_then(|(_, start)| start.clone()),
        );
        raw_steps.reverse();
        Ok(raw_steps)
    }

    /// The first layer that meets `states`, and the least state in both.
    fn earliest(&mut self, states: Bdd) -> Result<(usize, Point)> {
        let (mut misses, mut meets) = (0, self.layers.len() - 1);
        while misses < meets {
            let middle = misses.midpoint(meets);
            match self.engine.bdd.and(states, self.layers[middle].known)? {
                Bdd::FALSE => misses = middle + 1,
                _ => meets = middle,
            }
        }
        let both = self.engine.bdd.and(states, self.layers[meets].known)?;
        Ok((meets, self.engine.bdd.least(both).expect("a known state was reached from a known state")))
    }

    fn values(&self, point: &Point) -> IndexVec<CellId, i64> {
        let offset = |levels: &[Level]| {
            levels.iter().rev().fold(0u64, |n, level| n << 1 | u64::from(point.contains(level)))
        };
        let cells = self.space.layout.cells.iter().zip(&self.engine.order.cells);
        cells.map(|(cell, levels)| cell.lo.wrapping_add_unsigned(offset(levels))).collect()
    }

    /// The arguments, choices and faults with which the move at `position` does what it must from `from`.
    fn raw_step(&mut self, from: &Point, position: usize, aim: Aim<'_>) -> Result<RawStep> {
        let (space, layout) = (self.space, &self.space.layout);
        let mut cells = IndexVec::new();
        for ((id, cell), value) in layout.cells.iter_enumerated().zip(self.values(from)) {
            cells.push(if cell.purpose == Purpose::Argument {
                self.engine.variable(layout, id)?
            } else {
                value.into()
            });
        }
        let next = if let Aim::Enter(point) = aim { self.values(point) } else { IndexVec::new() };
        let (bdd, order) = (&mut self.engine.bdd, &self.engine.order);
        let allowed = |_: &mut Manager, fault| Ok(from.contains(&order.allowed[&fault]).into());
        let effect = Execution::run(
            bdd,
            (layout, self.program, order),
            position,
            cells,
            allowed,
            space.targets.len() + 1,
        )?;

        let mut fits = match aim {
            Aim::Reach(target) if space.targets[target] == Target::Error => effect.error,
            Aim::Reach(target) => bdd.and(effect.settled, effect.marks[target + 1])?,
            Aim::Enter(_) => effect.settled,
        };
        for (cell, &value) in next.iter_enumerated().filter(|&(cell, _)| layout.cells[cell].is_stored()) {
            let same = effect.cells[cell].equals(&Bits::from(value), bdd)?;
            fits = bdd.and(fits, same)?;
        }
        // Were there no solution, the run would not replay, and would be reported as a fault of the tool.
        let solution = bdd.least(fits).unwrap_or_default();
        let holds = |f: Bdd| bdd.evaluate(f, |level| solution.contains(&level));
        let arguments: Vec<_> = match layout.kinds[position] {
            Kind::Input(event) => {
                layout.arguments[event].iter().map(|&cell| effect.cells[cell].value(holds)).collect()
            }
            _ => Vec::new(),
        };
        let asked = effect.choices.iter().filter(|(path, _)| holds(*path));
        let decided = layout.free.iter().zip(&effect.decisions).filter(|(_, (asked, _))| holds(*asked));
        Ok(RawStep {
            action: layout.kinds[position].with(space.interp.model, &arguments),
            positions: asked.map(|(_, position)| position.value(holds) as u64).collect(),
            faults: decided.map(|(&fault, &(_, active))| (fault, holds(active))).collect(),
            times: 1,
        })
    }
}
