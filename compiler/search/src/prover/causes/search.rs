//! The search for the causes of one target, which can be broken off and taken up again.
//!
//! Decision diagrams work on all sets of faults at once, while the other engines try set after set.

use std::rc::Rc;

use faultweave_model::interp::Trace;
use faultweave_model::ir::FaultId;

use super::sets::{Ending, Set, SetSearch, TOO_MANY};
use super::{Cause, Causes, CausesQuery};
use crate::engines::bdd::Mode;
use crate::engines::{Finding, MAX_CAUSES, folding};
use crate::prover::Prover;
use crate::prover::factory::EngineFactory;
use crate::prover::group::Site;
use crate::schedule::Schedule;
use crate::{Answer, Doubt, Method, Query, Target};

/// All sets of one size are tried, smallest first, while there are no more than this.
const SMALL_SETS: usize = 250;

pub struct CauseSearch<'a, 'm> {
    prover: &'a Prover<'m>,
    query: &'a CausesQuery,
    pub causes: Causes,
    /// The sets that are proved not to be critical.
    safe: Vec<Set>,
    /// All critical sets, once the diagrams have given them.
    sets: Option<Vec<Vec<FaultId>>>,
    /// The runs that may be longer than they need be.
    detours: Vec<Trace>,
    /// Whether its slice has turned out to have runs that the whole lacks.
    needs_whole: bool,
    engines: Option<(Rc<EngineFactory<'a>>, Schedule<'a>)>,
    work: u64,
}

/// One turn of the search, as far as it is about trying sets.
struct Trials<'t, 'a, 'm> {
    prover: &'a Prover<'m>,
    site: Site<'a>,
    question: usize,
    work: &'t mut u64,
    detours: &'t mut Vec<Trace>,
    budget: Option<u64>,
    elsewhere: usize,
    /// The targets that are run-time errors, and that a search for another has ruled out on its way.
    error_free: &'t mut Vec<usize>,
}

impl<'a, 'm> CauseSearch<'a, 'm> {
    pub fn new(prover: &'a Prover<'m>, query: &'a CausesQuery) -> Self {
        let causes = Causes { found: Vec::new(), unknown: Some(Doubt::Budget.into()) };
        CauseSearch {
            prover,
            query,
            causes,
            safe: Vec::new(),
            sets: None,
            detours: Vec::new(),
            needs_whole: false,
            engines: None,
            work: 0,
        }
    }

    pub fn bytes(&self) -> usize {
        self.engines.as_ref().map_or(0, |(_, schedule)| schedule.bytes())
    }

    /// Works until its work is `budget`, and says whether more would help.
    pub fn advance(
        &mut self,
        budget: Option<u64>,
        elsewhere: usize,
        error_free: &mut Vec<usize>,
        on_cause: &mut dyn FnMut(&Cause),
    ) -> bool {
        self.causes.unknown = loop {
            match self.attempt(budget, elsewhere, error_free, on_cause) {
                Ok(()) => break None,
                Err(Ending::Unknown(unknown)) => break Some(unknown),
                Err(Ending::Overtaken(sets)) => (self.sets, self.engines) = (Some(sets), None),
                Err(Ending::TooCoarse) if self.needs_whole => break Some(Doubt::Disagreement.into()),
                Err(Ending::TooCoarse) => (self.needs_whole, self.sets, self.engines) = (true, None, None),
            }
        };
        let is_open = self.causes.unknown.as_ref().is_some_and(|unknown| unknown.doubt == Doubt::Budget);
        self.engines.take_if(|_| !is_open);
        is_open
    }

    /// Looks for a shortest run of each cause that has none, with at most `budget` of work for each.
    pub fn shorten(&mut self, budget: Option<u64>) {
        for cause in self.causes.found.iter_mut().filter(|cause| self.detours.contains(&cause.trace)) {
            let query =
                Query { faults: Some(&cause.trace.faults()), budget, ..Query::about([self.query.target]) };
            let shorter = self.prover.reach(&query).remove(0).into_trace();
            shorter
                .filter(|it| it.steps.len() <= cause.trace.steps.len())
                .into_iter()
                .for_each(|it| cause.trace = it);
        }
    }

    fn attempt(
        &mut self,
        budget: Option<u64>,
        elsewhere: usize,
        error_free: &mut Vec<usize>,
        on_cause: &mut dyn FnMut(&Cause),
    ) -> Result<(), Ending> {
        let CauseSearch { prover, query, .. } = *self;
        if error_free.contains(&query.target) {
            return Ok(());
        }
        prover.limits.check().map_err(|doubt| Ending::Unknown(doubt.into()))?;
        let group = &prover.groups[prover.targets[query.target].1];
        let part = group
            .parts(&prover.interp)
            .iter()
            .find(|part| !self.needs_whole && part.questions.contains(&query.target));
        let site = group.site(part);
        let space = site.space;
        let position = site.position(query.target);
        let mut trials = Trials {
            prover,
            site,
            question: query.target,
            work: &mut self.work,
            detours: &mut self.detours,
            budget,
            elsewhere,
            error_free,
        };
        if let Some(sets) = &mut self.sets {
            return trials.find_witnesses(query, sets, &mut self.causes.found, on_cause);
        }
        let all = space.scope.faults.iter().copied().filter(|fault| !query.given.contains(fault)).collect();
        let (safe, found) = (&mut self.safe, &mut self.causes.found);
        let mut search = SetSearch { query, limits: prover.limits, all, safe, found, on_cause };
        if 2 * space.layout.free.len() > space.layout.injected.iter().filter(|it| it.cell().is_some()).count()
        {
            // Free faults leave no mark on a state, so the states of all sets at once make a large diagram.
            // Errors are usually ruled out for all faults in one go, and with no search.
            let is_error = space.targets[position] == Target::Error;
            let is_ruled_out = is_error && matches!(trials.ask(&space.scope.faults), Ok(None));
            return if is_ruled_out { Ok(()) } else { search.run(1, &mut |faults, _| trials.ask(faults)) };
        }
        let (factory, schedule) = self.engines.get_or_insert_with(|| {
            let (factory, errors) = (EngineFactory::new(space, None, None, prover.limits), trials.errors());
            let targets = |method| {
                errors.filter(|_| method == Method::Explicit).into_iter().chain([position]).collect()
            };
            let schedule =
                factory.schedule(Mode::Causes { given: &query.given, most: query.max_size }, targets);
            (factory, schedule)
        });
        match folding::findings(space, &factory.origin, &[position]).pop() {
            Some((_, Finding::Proof(_))) => Ok(()),
            Some(_) => Err(Ending::Overtaken(vec![Vec::new()])),
            None => search.run(SMALL_SETS, &mut |faults, bookkeeping| {
                trials.race(factory, schedule, faults, bookkeeping)
            }),
        }
    }
}

impl<'a> Trials<'_, 'a, '_> {
    fn left(&self) -> Option<u64> {
        self.budget.map(|budget| budget.saturating_sub(*self.work))
    }

    /// The position of run-time errors among the targets of the site, if they are another of them.
    fn errors(&self) -> Option<usize> {
        let errors = self.site.space.targets.iter().position(|target| *target == Target::Error);
        errors.filter(|&at| self.site.questions[at] != self.question)
    }

    /// A shortest run that reaches the target and injects only `faults`, if there is one.
    fn ask(&mut self, faults: &[FaultId]) -> Result<Option<Trace>, Ending> {
        let (before, query) = (
            self.prover.work(),
            Query { faults: Some(faults), budget: self.left(), ..Query::about([self.question]) },
        );
        let answer = self.prover.reach(&query).remove(0);
        *self.work += self.prover.work() - before;
        match answer {
            Answer::Unknown(unknown) => Err(Ending::Unknown(unknown)),
            answer => Ok(answer.into_trace()),
        }
    }

    /// Any such run, unless the diagrams are done with all sets first.
    fn race(
        &mut self,
        factory: &EngineFactory<'a>,
        schedule: &mut Schedule<'a>,
        faults: &[FaultId],
        bookkeeping: usize,
    ) -> Result<Option<Trace>, Ending> {
        let space = self.site.space;
        let position = self.site.position(self.question);
        if factory.allow(faults) {
            schedule.restart(|method| method != Method::Bdd);
        }
        schedule.charge(bookkeeping as u64);
        let has_all = space.scope.faults.iter().all(|fault| faults.contains(fault));
        let mut wanted = Vec::from_iter(self.errors().filter(|_| has_all).into_iter().chain([position]));
        wanted.sort_unstable();
        loop {
            let before = schedule.work();
            let result = schedule.next(
                &wanted,
                self.left().map_or(u64::MAX, |left| before.saturating_add(left)),
                self.elsewhere,
            );
            *self.work += schedule.work() - before;
            let (slot, findings) = result.map_err(|doubt| Ending::Unknown(space.unknown(doubt)))?;
            let (own, errors): (Vec<_>, Vec<_>) = findings.into_iter().partition(|it| it.0 == position);
            for (errors, finding) in errors {
                wanted = vec![position];
                let is_proof = matches!(finding, Finding::Proof(_)) && !factory.origin.start_fails;
                self.error_free.extend(is_proof.then_some(self.site.questions[errors]));
            }
            match (own.into_iter().next().map(|it| it.1), schedule.method(slot)) {
                (None | Some(Finding::WrongGuess { .. }), _) => {}
                (Some(Finding::Causes(sets)), _) => return Err(Ending::Overtaken(sets)),
                (Some(Finding::Proof(_)), Method::Bdd) => return Err(Ending::Overtaken(Vec::new())),
                (Some(Finding::Proof(_)), _) => return Ok(None),
                (Some(Finding::Run { raw_steps, is_shortest }), method) => {
                    match self.prover.confirm(self.site, None, self.question, &raw_steps) {
                        Ok(trace) => {
                            self.detours.extend((!is_shortest).then(|| trace.clone()));
                            return Ok(Some(trace));
                        }
                        Err(Doubt::Disagreement) if self.site.slice.is_some() => {
                            return Err(Ending::TooCoarse);
                        }
                        Err(Doubt::Disagreement) if method.has_circuit() => {
                            schedule.dismiss(slot, Doubt::Disagreement)
                        }
                        Err(doubt) => return Err(Ending::Unknown(space.unknown(doubt))),
                    }
                }
            }
        }
    }

    /// Finds a run for each of `sets` that has none yet.
    fn find_witnesses(
        &mut self,
        query: &CausesQuery,
        sets: &mut [Vec<FaultId>],
        found: &mut Vec<Cause>,
        on_cause: &mut dyn FnMut(&Cause),
    ) -> Result<(), Ending> {
        let mut unknown = (sets.len() > MAX_CAUSES).then(|| TOO_MANY.into());
        sets.iter_mut().for_each(|set| set.retain(|fault| !query.given.contains(fault)));
        sets.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
        let known = Vec::from_iter(found.iter().map(|cause| cause.faults.clone()));
        for faults in sets.iter().filter(|set| !known.contains(set)) {
            match self.ask(&[&faults[..], &query.given].concat()) {
                Ok(Some(trace)) => {
                    found.push(Cause { faults: faults.clone(), trace });
                    found.last().into_iter().for_each(&mut *on_cause);
                }
                Err(Ending::Unknown(why)) => unknown = Some(why),
                _ => return Err(Ending::TooCoarse),
            }
            if unknown.is_some() && (self.prover.limits.check().is_err() || self.left() == Some(0)) {
                break;
            }
        }
        unknown.map_or(Ok(()), |unknown| Err(Ending::Unknown(unknown)))
    }
}
