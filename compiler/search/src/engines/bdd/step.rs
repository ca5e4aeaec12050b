//! A relation between the states before a step and after it, kept as a conjunction of parts.
//!
//! One diagram of the whole relation can be far larger than its parts. An image therefore conjoins the parts one by
//! one, and quantifies each variable as soon as no later part reads it (a partitioned relation with early
//! quantification).

use faultweave_bdd::{Bdd, Level, Manager, Result};

use super::order::{BETWEEN, NEXT};

/// A cell that a step can change: the levels of its bits, and the relation that gives them their next values.
#[derive(Clone, Copy)]
pub struct Change<'a> {
    pub levels: &'a [Level],
    pub becomes: Bdd,
}

#[derive(Clone, Copy)]
struct Part {
    relation: Bdd,
    /// The variables of the state before that no later part reads.
    finished: Bdd,
    /// The variables of the state after that only this part is about.
    own: Bdd,
}

#[derive(Clone)]
pub struct Step {
    parts: Vec<Part>,
    /// The bits that it can change, as they are before it and after.
    before: Bdd,
    after: Bdd,
    /// What the environment decides, unless that is quantified already.
    inputs: Bdd,
}

/// The bits of `changes`, before the step and after it.
fn cubes(bdd: &mut Manager, changes: &[Change<'_>]) -> Result<(Bdd, Bdd)> {
    let levels = || changes.iter().flat_map(|change| change.levels);
    Ok((bdd.cube(levels().copied())?, bdd.cube(levels().map(|level| level + NEXT as Level))?))
}

impl Step {
    /// The step that makes `changes` where `guard` holds, in parts of about `max_part` nodes.
    pub fn new(
        bdd: &mut Manager,
        guard: Bdd,
        changes: &[Change<'_>],
        mut inputs: Bdd,
        max_part: usize,
    ) -> Result<Step> {
        let (mut parts, mut last) =
            (Vec::new(), Part { relation: guard, finished: Bdd::TRUE, own: Bdd::TRUE });
        for change in changes {
            if bdd.size(last.relation) > max_part {
                parts.push(std::mem::replace(
                    &mut last,
                    Part { relation: Bdd::TRUE, finished: Bdd::TRUE, own: Bdd::TRUE },
                ));
            }
            let (_, own) = cubes(bdd, &[*change])?;
            last.relation = bdd.and(last.relation, change.becomes)?;
            last.own = bdd.and(last.own, own)?;
        }
        if parts.is_empty() {
            last.relation = bdd.exists(last.relation, std::mem::replace(&mut inputs, Bdd::TRUE))?;
        }
        let (before, after) = cubes(bdd, changes)?;
        parts.push(last);
        let mut unread = &bdd.support(before) | &bdd.support(inputs);
        for part in parts[1..].iter_mut().rev() {
            let read = bdd.support(part.relation);
            part.finished = bdd.cube(unread.extract_if(.., |level| read.contains(level)))?;
        }
        parts[0].finished = bdd.cube(unread)?;
        Ok(Step { parts, before, after, inputs })
    }

    /// The same for a step with nothing to decide, in parts that do not read what the others change, so that
    /// it can be [doubled](Step::doubled). Clocks that run side by side then cost their sum, not their product.
    /// There is none if more than `max_entangled` cells would have to share a part.
    pub fn independent(
        bdd: &mut Manager,
        guard: Bdd,
        changes: &[Change<'_>],
        max_entangled: usize,
    ) -> Result<Option<Step>> {
        let (before, after) = cubes(bdd, changes)?;
        if changes.is_empty() {
            return Ok(None);
        }
        // The part of a group of cells, if they go their own way: whether and how they step does not depend on the others.
        let alone = |bdd: &mut Manager, group: &[Change<'_>]| -> Result<Option<Part>> {
            let (finished, own) = cubes(bdd, group)?;
            let others = bdd.exists(before, finished)?;
            let own_guard = bdd.exists(guard, others)?;
            let their_guard = bdd.exists(guard, finished)?;
            if bdd.and(own_guard, their_guard)? != guard {
                return Ok(None);
            }
            let exact = group.iter().try_fold(guard, |exact, change| bdd.and(exact, change.becomes))?;
            let relation = bdd.exists(exact, others)?;
            Ok((bdd.and(relation, guard)? == exact).then_some(Part { relation, finished, own }))
        };
        let (mut parts, mut entangled) = (Vec::new(), Vec::new());
        for change in changes {
            match alone(bdd, &[*change])? {
                Some(part) => parts.push(part),
                None => entangled.push(*change),
            }
        }
        if entangled.len() > max_entangled {
            return Ok(None);
        }
        if !entangled.is_empty() {
            match alone(bdd, &entangled)? {
                Some(part) => parts.push(part),
                None if changes.len() > max_entangled => return Ok(None),
                None => parts = Vec::from_iter(alone(bdd, changes)?),
            }
        }
        Ok(Some(Step { parts, before, after, inputs: Bdd::TRUE }))
    }

    /// Two [independent](Step::independent) steps in a row.
    pub fn doubled(&self, bdd: &mut Manager) -> Result<Step> {
        let mut twice = self.clone();
        for part in &mut twice.parts {
            let first = bdd.shift(part.relation, part.own, BETWEEN - NEXT)?;
            let second = bdd.shift(part.relation, part.finished, BETWEEN)?;
            let between = bdd.shift(part.finished, part.finished, BETWEEN)?;
            part.relation = bdd.and_exists(first, second, between)?;
        }
        Ok(twice)
    }

    /// Where it leads from `states`.
    pub fn image(&self, bdd: &mut Manager, states: Bdd) -> Result {
        let next = self
            .parts
            .iter()
            .try_fold(states, |states, part| bdd.and_exists(states, part.relation, part.finished))?;
        bdd.shift(next, self.after, -NEXT)
    }

    /// From where it leads into `states`.
    pub fn preimage(&self, bdd: &mut Manager, states: Bdd) -> Result {
        let next = bdd.shift(states, self.before, NEXT)?;
        let sources = self
            .parts
            .iter()
            .try_fold(next, |states, part| bdd.and_exists(states, part.relation, part.own))?;
        bdd.exists(sources, self.inputs)
    }

    pub fn diagrams(&self) -> impl Iterator<Item = Bdd> {
        self.parts.iter().flat_map(|part| [part.relation, part.finished, part.own]).chain([
            self.before,
            self.after,
            self.inputs,
        ])
    }
}
