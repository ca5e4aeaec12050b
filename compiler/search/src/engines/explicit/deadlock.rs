//! Telling a deadlock from a state that only has to wait.
//!
//! A state in which no move takes a transition may still be waiting for a timer. It is a deadlock only if no
//! sequence of silent steps leads to a transition either. A few ticks settle most cases, and a depth-first search
//! the rest.

use faultweave_model::ir::MachineId;
use rustc_hash::FxHashSet;

use super::stepper::{Menu, Stepper, Successors};
use crate::Doubt;
use crate::space::Space;

/// How many silent steps the quick test follows.
const LOOK_AHEAD: usize = 12;

/// Whether every machine is in a state in which it may rest.
pub fn is_at_rest(space: &Space<'_>, key: &[u64]) -> bool {
    let (model, layout) = (space.interp.model, &space.layout);
    let leaf = |machine: MachineId| {
        layout.leaves[machine][space.executable.packing.read(key, layout.state[machine]) as usize]
    };
    model.behaviour().all(|(machine, _)| model.is_final(leaf(machine)))
}

/// A quick test: whether following the last move on the menu, which is the tick, soon takes a transition.
pub fn wakes_soon(stepper: &mut Stepper<'_>, menu: &Menu, key: &[u64]) -> bool {
    let (mut key, mut successors) = (key.to_vec(), Successors::default());
    for _ in 0..LOOK_AHEAD {
        successors.keys.clear();
        stepper.expand::<0>(menu, &key, &mut successors);
        let Some(last) = successors.keys.rchunks(key.len()).next().filter(|_| !successors.took_any) else {
            break;
        };
        key.copy_from_slice(last);
    }
    successors.took_any
}

/// The states from which some transition is known to be reachable, though none is one step away.
#[derive(Default)]
pub struct Waiting {
    known: FxHashSet<Box<[u64]>>,
}

impl Waiting {
    pub fn bytes(&self, width: usize) -> usize {
        self.known.capacity() * (24 + 8 * width.max(3))
    }

    /// Whether no transition can ever be taken from `key`, by depth-first search over silent steps.
    pub fn is_stuck(&mut self, stepper: &mut Stepper<'_>, menu: &Menu, key: &[u64]) -> Result<bool, Doubt> {
        let (mut seen, mut pending) = (FxHashSet::<Box<[u64]>>::default(), key.len());
        // The path so far, with the successors of each state that are still to be tried.
        let mut path: Vec<(Box<[u64]>, Vec<u64>)> = vec![(Box::default(), key.to_vec())];
        while let Some((_, untried)) = path.last_mut() {
            let Some(start) = untried.len().checked_sub(key.len()) else {
                path.pop();
                continue;
            };
            let next: Box<[u64]> = untried.split_off(start).into();
            pending -= key.len();
            if !seen.insert(next.clone()) {
                continue;
            }
            stepper
                .limits
                .check()
                .and(stepper.limits.allow(seen.len() * (200 + 16 * key.len()) + 8 * pending))?;
            let mut successors = Successors::default();
            if !self.known.contains(&next) {
                stepper.expand::<0>(menu, &next, &mut successors);
            }
            if successors.took_any || self.known.contains(&next) {
                self.known.extend(path.into_iter().skip(1).map(|(state, _)| state));
                return Ok(false);
            }
            successors.doubt.map_or(Ok(()), Err)?;
            pending += successors.keys.len();
            path.push((next, successors.keys));
        }
        Ok(true)
    }
}
