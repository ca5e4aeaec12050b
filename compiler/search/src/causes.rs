//! Minimal critical sets: the least sets of faults with which a target can be reached.
//!
//! The explicit engine tries the largest sets that contain no known cause. If one is safe, so are all
//! its subsets; if not, the run found is shrunk to a new cause, which splits the sets that contain it
//! (Gunopulos and others, "dualize and advance"). The symbolic engine races it, for all sets at once.

use std::collections::BTreeSet;

use faultweave_model::interp::Trace;
use faultweave_model::ir::{FaultId, Model};

use crate::race::{Event, Race};
use crate::space::Space;
use crate::symbolic::{Exploration, Finding, Mode};
use crate::witness::Walk;
use crate::{Answer, Doubt, Limits, Query, Searcher, Unknown};

type Set = BTreeSet<FaultId>;

/// A question about the causes of one target, among the faults in scope.
#[derive(Clone, Debug, Default)]
pub struct CausesQuery {
    /// The target, as a position among the searcher's.
    pub target: usize,
    /// Faults that may be injected without counting.
    pub given: Vec<FaultId>,
    /// The size of the largest causes to look for.
    pub max_size: Option<u32>,
    /// How much work to spend at most, as in [`Query::budget`].
    pub budget: Option<u64>,
}

/// A set of faults that is proved both critical and minimal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cause {
    /// The faults, in declaration order and without the given ones.
    pub faults: Vec<FaultId>,
    /// A run that reaches the target with them.
    pub trace: Trace,
}

/// The causes of a target.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Causes {
    /// The causes, in the order found.
    pub found: Vec<Cause>,
    /// Why there may be others within the size asked for, if there may.
    pub unknown: Option<Unknown>,
    /// Whether the search also happened to prove that no run in scope ends in a run-time error.
    pub error_free: bool,
}

impl Causes {
    /// Orders the causes by size, then by the names of their faults.
    pub fn sort(&mut self, model: &Model) {
        self.found.sort_by_cached_key(|cause| (cause.faults.len(), model.fault_names(&cause.faults)));
    }
}

/// Why the search over sets has ended early.
enum Ending {
    /// The symbolic engine has found all causes.
    Overtaken(Vec<Vec<FaultId>>),
    Doubt(Doubt),
}

impl Searcher<'_> {
    /// Finds the causes of a target, and tells `on_cause` of each as soon as it is known.
    pub fn causes(&mut self, query: &CausesQuery, on_cause: &mut dyn FnMut(&Cause)) -> Causes {
        let (space, origin) = (&self.space, self.space.origin(None, self.limits));
        let mut causes = Causes::default();
        let ending = if origin.hits.iter().any(|(target, _)| *target == query.target) {
            Err(Ending::Overtaken(vec![Vec::new()]))
        } else if !self.conceivable[query.target] && origin.doubt.is_none() {
            Ok(())
        } else {
            let mode = Mode::Causes { given: &query.given, most: query.max_size };
            let code = self.symbolic.as_mut().zip(space.program.as_ref());
            let rival = code.map(|(engine, program)| {
                Exploration::new(engine, (space, program), &origin, &space.scope.faults, mode)
            });
            let mut race = Race::new(space, self.limits, &origin, rival);
            race.budget = query.budget;
            SetSearch {
                space,
                limits: self.limits,
                race,
                query,
                safe: Vec::new(),
                causes: &mut causes,
                on_cause,
            }
            .run()
        };
        causes.error_free &= !origin.start_fails;
        match ending {
            Ok(()) => {}
            Err(Ending::Doubt(doubt)) => causes.unknown = Some(self.space.unknown(doubt)),
            Err(Ending::Overtaken(sets)) => self.illustrate(query, sets, &mut causes, on_cause),
        }
        causes
    }

    /// Finds a run for each of `sets` that has none yet.
    fn illustrate(
        &mut self,
        query: &CausesQuery,
        mut sets: Vec<Vec<FaultId>>,
        causes: &mut Causes,
        on_cause: &mut dyn FnMut(&Cause),
    ) {
        sets.iter_mut().for_each(|set| set.retain(|fault| !query.given.contains(fault)));
        sets.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
        sets.retain(|set| causes.found.iter().all(|cause| cause.faults != *set));
        for faults in sets {
            let allowed = [&faults[..], &query.given].concat();
            match self
                .reach(&Query {
                    faults: Some(&allowed),
                    budget: query.budget,
                    ..Query::about([query.target])
                })
                .remove(0)
            {
                Answer::Reached(trace) => {
                    causes.found.push(Cause { faults, trace });
                    causes.found.last().into_iter().for_each(&mut *on_cause);
                }
                Answer::Unreachable => causes.unknown = Some(self.space.unknown(Doubt::Disagreement)),
                Answer::Unknown(unknown) => causes.unknown = Some(unknown),
            }
        }
    }
}

struct SetSearch<'a, 'b> {
    space: &'a Space<'a>,
    limits: &'a Limits,
    race: Race<'a>,
    query: &'b CausesQuery,
    /// Sets that are proved not to be critical.
    safe: Vec<Set>,
    causes: &'b mut Causes,
    on_cause: &'b mut dyn FnMut(&Cause),
}

impl SetSearch<'_, '_> {
    fn run(mut self) -> Result<(), Ending> {
        let all: Set = self
            .space
            .scope
            .faults
            .iter()
            .copied()
            .filter(|fault| !self.query.given.contains(fault))
            .collect();
        // Small sets are cheap to try, and their causes are the ones that matter most if time runs out.
        let mut small = vec![Set::new()];
        let bound = self.query.max_size.filter(|&size| (size as usize) < all.len());
        for size in 0..=bound.unwrap_or(1) {
            if size > 0 {
                let grown = small.iter().flat_map(|set| {
                    let later = all.iter().filter(|&fault| set.last() < Some(fault));
                    later.map(|&fault| set.iter().copied().chain([fault]).collect())
                });
                small = grown.collect();
            }
            for set in std::mem::take(&mut small) {
                if self.cause_within(&set).is_none() && !self.examine(&set)? {
                    small.push(set);
                }
            }
        }
        let mut candidates = if bound.is_some() { Vec::new() } else { vec![all] };
        while let Some(set) = candidates.pop() {
            self.race.charge(candidates.len() + self.safe.len() + self.causes.found.len());
            if self.cause_within(&set).is_none() && !self.examine(&set)? {
                continue;
            }
            for fault in self.cause_within(&set).unwrap_or_default() {
                let smaller: Set = set.iter().copied().filter(|other| other != fault).collect();
                if !candidates.iter().any(|other| smaller.is_subset(other)) && !self.is_safe(&smaller) {
                    candidates.push(smaller);
                }
            }
        }
        Ok(())
    }

    fn cause_within(&self, set: &Set) -> Option<&[FaultId]> {
        let within =
            self.causes.found.iter().filter(|cause| cause.faults.iter().all(|fault| set.contains(fault)));
        within.map(|cause| &cause.faults[..]).min_by_key(|faults| faults.len())
    }

    fn is_safe(&self, set: &Set) -> bool {
        self.safe.iter().any(|safe| set.is_subset(safe))
    }

    /// Says whether `set`, which contains no known cause, is critical. If so, a cause within it is added.
    fn examine(&mut self, set: &Set) -> Result<bool, Ending> {
        let Some(mut cause) = self.try_set(set)? else { return Ok(false) };
        for fault in cause.faults.clone() {
            if cause.faults.contains(&fault) {
                cause = self
                    .try_set(&cause.faults.iter().copied().filter(|&other| other != fault).collect())?
                    .unwrap_or(cause);
            }
        }
        (self.on_cause)(&cause);
        self.causes.found.push(cause);
        Ok(true)
    }

    /// A run that reaches the target with faults of `set`, and those that it uses.
    fn try_set(&mut self, set: &Set) -> Result<Option<Cause>, Ending> {
        if self.is_safe(set) {
            return Ok(None);
        }
        let (space, target) = (self.space, self.query.target);
        let allowed: Vec<_> = set.iter().chain(&self.query.given).copied().collect();
        let mut heat = self.race.heat(&allowed);
        match self.race.next(&mut heat, &[target]).map_err(Ending::Doubt)? {
            Event::Reached(found) => {
                let walk = Walk::new(&space.interp, None);
                let trace =
                    walk.confirm(&found[0].1, &space.targets[target], self.limits).map_err(Ending::Doubt)?;
                let faults =
                    trace.faults().into_iter().filter(|fault| !self.query.given.contains(fault)).collect();
                Ok(Some(Cause { faults, trace }))
            }
            Event::Exhausted { errors } => {
                self.causes.error_free |=
                    !errors && space.scope.faults.iter().all(|fault| allowed.contains(fault));
                self.safe.retain(|smaller| !smaller.is_subset(set));
                self.safe.push(set.clone());
                Ok(None)
            }
            Event::Symbolic(mut findings) => Err(Ending::Overtaken(match findings.remove(0).1 {
                Finding::Causes(sets) => sets,
                Finding::Reached(_) | Finding::Unreachable => Vec::new(),
            })),
        }
    }
}
