//! The search over sets of faults.
//!
//! It tries the largest sets that contain no known cause. If one is safe, so are all its subsets; if not,
//! the run found is shrunk to a new cause, which splits the sets that contain it (Gunopulos and others,
//! "dualize and advance"). Small sets come first: they are cheap, and their causes matter most if time runs out.

use std::collections::BTreeSet;

use faultweave_model::interp::Trace;
use faultweave_model::ir::FaultId;

use super::{Cause, CausesQuery};
use crate::engines::MAX_CAUSES;
use crate::{Doubt, Limits, Unknown};

pub const TOO_MANY: Doubt = Doubt::TooMany(MAX_CAUSES, "causes");

pub type Set = BTreeSet<FaultId>;

/// Gives a run that reaches the target with only these faults, if there is one. It is also told how
/// much work the search over sets has done itself since it last asked.
type Trial<'a> = dyn FnMut(&[FaultId], usize) -> Result<Option<Trace>, Ending> + 'a;

/// Why the search has ended early.
pub enum Ending {
    /// Another method has found all causes.
    Overtaken(Vec<Vec<FaultId>>),
    /// The slice has a run that the whole lacks.
    TooCoarse,
    Unknown(Unknown),
}

pub struct SetSearch<'a> {
    pub query: &'a CausesQuery,
    pub limits: &'a Limits,
    /// The faults that a cause may have.
    pub all: Set,
    /// Sets that are proved not to be critical.
    pub safe: &'a mut Vec<Set>,
    pub found: &'a mut Vec<Cause>,
    /// The size up to which those are all.
    pub complete_up_to: &'a mut Option<u32>,
    pub on_cause: &'a mut dyn FnMut(&Cause),
}

impl SetSearch<'_> {
    /// Finds all causes. Beyond single faults, sets are tried by size while a size has at most `small_sets`.
    pub fn run(&mut self, small_sets: usize, trial: &mut Trial<'_>) -> Result<(), Ending> {
        let bound = self.query.max_size.map(|size| size as usize).filter(|&size| size < self.all.len());
        if self.cause_within(&Set::new()).is_some() || self.examine(&Set::new(), trial)? || bound == Some(0) {
            return Ok(());
        }
        *self.complete_up_to = (*self.complete_up_to).max(Some(0));
        let all = Vec::from_iter(self.all.iter().copied());
        let later = |set: &Set| &all[all.partition_point(|fault| Some(fault) <= set.last())..];
        // The sets of each size are those of the size before that are not critical, each with one later fault.
        let mut stems = vec![Set::new()];
        for size in 1.. {
            for stem in std::mem::take(&mut stems) {
                for &fault in later(&stem) {
                    self.check(stems.len(), size)?;
                    let set = stem.iter().copied().chain([fault]).collect();
                    if self.cause_within(&set).is_none() && !self.examine(&set, trial)? && bound != Some(size)
                    {
                        stems.push(set);
                    }
                }
            }
            *self.complete_up_to = (*self.complete_up_to).max(Some(size as u32));
            let larger = stems.iter().map(|stem| later(stem).len()).sum::<usize>();
            let promising = larger <= small_sets
                && (size == 1 || self.found.iter().any(|cause| cause.faults.len() == size));
            if larger == 0 {
                return Ok(());
            }
            if bound.is_none() && !promising {
                break;
            }
        }
        self.try_largest(trial)
    }

    /// Whether the search may go on, while it holds so many `sets` of this `size` besides the safe ones.
    fn check(&self, sets: usize, size: usize) -> Result<(), Ending> {
        let bytes = (sets + self.safe.len()) * (128 + 16 * size);
        self.limits.check().and(self.limits.allow(bytes)).map_err(|doubt| Ending::Unknown(doubt.into()))
    }

    fn try_largest(&mut self, trial: &mut Trial<'_>) -> Result<(), Ending> {
        let mut candidates = vec![self.all.clone()];
        // A set that is to be split comes before one that is to be tried, since a part of it may contain that one.
        while let Some(at) = candidates
            .iter()
            .rposition(|set| self.cause_within(set).is_some())
            .or(candidates.len().checked_sub(1))
        {
            let set = candidates.remove(at);
            self.check(candidates.len(), set.len())?;
            if self.cause_within(&set).is_none() && !self.examine(&set, trial)? {
                continue;
            }
            for fault in self.cause_within(&set).unwrap_or_default() {
                let smaller: Set = set.iter().copied().filter(|other| other != fault).collect();
                if !candidates.iter().chain(self.safe.iter()).any(|other| smaller.is_subset(other)) {
                    candidates.push(smaller);
                }
            }
        }
        Ok(())
    }

    fn cause_within(&self, set: &Set) -> Option<&[FaultId]> {
        let within = self.found.iter().filter(|cause| cause.faults.iter().all(|fault| set.contains(fault)));
        within.map(|cause| &cause.faults[..]).min_by_key(|faults| faults.len())
    }

    /// Says whether `set`, which contains no known cause, is critical. If so, a cause within it is added.
    fn examine(&mut self, set: &Set, trial: &mut Trial<'_>) -> Result<bool, Ending> {
        let Some(mut cause) = self.try_set(set, trial)? else { return Ok(false) };
        if self.found.len() == MAX_CAUSES {
            return Err(Ending::Unknown(TOO_MANY.into()));
        }
        for fault in cause.faults.clone() {
            if cause.faults.contains(&fault) {
                cause = self
                    .try_set(&cause.faults.iter().copied().filter(|&other| other != fault).collect(), trial)?
                    .unwrap_or(cause);
            }
        }
        (self.on_cause)(&cause);
        self.found.push(cause);
        Ok(true)
    }

    /// A run that reaches the target with faults of `set`, and those that it uses.
    fn try_set(&mut self, set: &Set, trial: &mut Trial<'_>) -> Result<Option<Cause>, Ending> {
        if self.safe.iter().any(|safe| set.is_subset(safe)) {
            return Ok(None);
        }
        let given = &self.query.given;
        let bookkeeping = (self.safe.len() + 1) * (self.found.len() + 1) / 8;
        let Some(trace) = trial(&Vec::from_iter(set.iter().chain(given).copied()), bookkeeping)? else {
            self.safe.retain(|smaller| !smaller.is_subset(set));
            self.safe.push(set.clone());
            return Ok(None);
        };
        Ok(Some(Cause {
            faults: trace.faults().into_iter().filter(|fault| !given.contains(fault)).collect(),
            trace,
        }))
    }
}
