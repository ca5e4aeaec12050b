//! Minimal critical sets: the least sets of faults with which a target can be reached.

mod sets;

use faultweave_model::interp::Trace;
use faultweave_model::ir::{FaultId, Model};

use self::sets::{Ending, SetSearch};
use crate::race::{Event, Race};
use crate::space::Origin;
use crate::symbolic::{Exploration, Finding, Mode};
use crate::witness::Walk;
use crate::{Answer, Doubt, Query, Searcher, Target, Unknown};

/// The explicit engine tries all sets of one size, smallest first, while there are no more than this.
const SMALL_SETS: usize = 250;

/// How many causes of one target are listed. They can be exponentially many, and each has a run.
pub(crate) const MAX_CAUSES: usize = 20_000;
const TOO_MANY: Doubt = Doubt::TooMany(MAX_CAUSES, "causes");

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

impl Searcher<'_> {
    /// Finds the causes of a target, and tells `on_cause` of each as soon as it is known.
    pub fn causes(&mut self, query: &CausesQuery, on_cause: &mut dyn FnMut(&Cause)) -> Causes {
        let (layout, origin) = (&self.space.layout, self.space.origin(None, self.limits));
        let all =
            self.space.scope.faults.iter().copied().filter(|fault| !query.given.contains(fault)).collect();
        let mut causes = Causes::default();
        let mut search = SetSearch {
            query,
            limits: self.limits,
            all,
            safe: Vec::new(),
            found: &mut causes.found,
            on_cause,
        };
        let ending = if origin.hits.iter().any(|(target, _)| *target == query.target) {
            Err(Ending::Overtaken(vec![Vec::new()]))
        } else if !self.conceivable[query.target] && origin.doubt.is_none() {
            Ok(())
        } else if 2 * layout.free.len()
            > layout.injected.iter().filter(|presence| presence.cell().is_some()).count()
        {
            // Free faults leave no mark on a state, so the states of all sets at once make a large diagram.
            let scope = self.space.scope.faults.clone();
            // Errors are usually ruled out for all faults in one go, and with no search.
            let ruled_out = self.space.targets[query.target] == Target::Error
                && matches!(self.try_faults(query, &scope), Ok(None));
            if ruled_out { Ok(()) } else { search.run(1, &mut |faults, _| self.try_faults(query, faults)) }
        } else {
            self.race_sets(&origin, &mut search, &mut causes.error_free)
        };
        causes.error_free &= !origin.start_fails;
        match ending {
            Ok(()) => {}
            Err(Ending::Unknown(unknown)) => causes.unknown = Some(unknown),
            Err(Ending::Overtaken(sets)) => self.illustrate(query, sets, &mut causes, on_cause),
        }
        causes
    }

    /// A run that reaches the target and injects only `faults`, if there is one.
    fn try_faults(&mut self, query: &CausesQuery, faults: &[FaultId]) -> Result<Option<Trace>, Ending> {
        match self
            .reach(&Query { faults: Some(faults), budget: query.budget, ..Query::about([query.target]) })
            .remove(0)
        {
            Answer::Unknown(unknown) => Err(Ending::Unknown(unknown)),
            answer => Ok(answer.into_trace()),
        }
    }

    /// Lets the explicit engine try set after set, while the symbolic one works on all at once.
    fn race_sets(
        &mut self,
        origin: &Origin,
        search: &mut SetSearch<'_>,
        error_free: &mut bool,
    ) -> Result<(), Ending> {
        let (space, limits, query) = (&self.space, self.limits, search.query);
        let mode = Mode::Causes { given: &query.given, most: query.max_size };
        let code = self.symbolic.as_mut().zip(space.program.as_ref());
        let rival = code.map(|(engine, program)| {
            Exploration::new(engine, (space, program), origin, &space.scope.faults, mode)
        });
        let mut race = Race::new(space, limits, origin, rival);
        race.budget = query.budget;
        let unknown = |doubt| Ending::Unknown(space.unknown(doubt));
        search.run(SMALL_SETS, &mut |faults, bookkeeping| {
            race.charge(bookkeeping);
            let mut heat = race.heat(faults);
            match race.next(&mut heat, &[query.target]).map_err(unknown)? {
                Event::Reached(found) => Walk::new(&space.interp, None)
                    .confirm(&found[0].1, &space.targets[query.target], limits)
                    .map(Some)
                    .map_err(unknown),
                Event::Exhausted { errors } => {
                    *error_free |= !errors && space.scope.faults.iter().all(|fault| faults.contains(fault));
                    Ok(None)
                }
                Event::Symbolic(mut findings) => Err(Ending::Overtaken(match findings.remove(0).1 {
                    Finding::Causes(sets) => sets,
                    Finding::Reached(_) | Finding::Unreachable => Vec::new(),
                })),
            }
        })
    }

    /// Finds a run for each of `sets` that has none yet.
    fn illustrate(
        &mut self,
        query: &CausesQuery,
        mut sets: Vec<Vec<FaultId>>,
        causes: &mut Causes,
        on_cause: &mut dyn FnMut(&Cause),
    ) {
        causes.unknown = (sets.len() > MAX_CAUSES).then(|| TOO_MANY.into());
        sets.iter_mut().for_each(|set| set.retain(|fault| !query.given.contains(fault)));
        sets.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
        sets.retain(|set| causes.found.iter().all(|cause| cause.faults != *set));
        for faults in sets {
            match self.try_faults(query, &[&faults[..], &query.given].concat()) {
                Ok(Some(trace)) => {
                    causes.found.push(Cause { faults, trace });
                    causes.found.last().into_iter().for_each(&mut *on_cause);
                }
                Err(Ending::Unknown(unknown)) => causes.unknown = Some(unknown),
                _ => causes.unknown = Some(Doubt::Disagreement.into()),
            }
            if causes.unknown.is_some() && self.limits.check().is_err() {
                return;
            }
        }
    }
}
