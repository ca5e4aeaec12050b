//! The search for the causes of one target, which can be broken off and taken up again.
//!
//! There are two ways, which add to one list. In the first, decision diagrams work on all sets of faults at once while
//! the other engines try set after set. That suits few faults. The second goes [order by order](super::order).

use std::rc::Rc;

use faultweave_model::interp::Trace;
use faultweave_model::ir::FaultId;

use super::order::{Known, OrderSearch, Verdict};
use super::sets::{Ending, Set, SetSearch, TOO_MANY};
use super::{Cause, Causes, CausesQuery};
use crate::circuit::Count;
use crate::engines::bdd::Mode;
use crate::engines::{Finding, MAX_CAUSES, folding};
use crate::prover::Prover;
use crate::prover::factory::EngineFactory;
use crate::prover::group::Site;
use crate::schedule::Schedule;
use crate::{Answer, Doubt, Limits, Method, Query, Target};

/// All sets of one size are tried, smallest first, while there are no more than this.
const SMALL_SETS: usize = 250;

/// The work that goes into shorter runs for the causes that were found order by order.
const ROUGH_WORK: u64 = 1_000_000;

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
    /// Whether each way of searching may yet get further.
    pub tries_sets: bool,
    pub tries_orders: bool,
    pub last_order_work: u64,
    /// The order below which it is not asked again whether any causes are left.
    has_more_up_to: Option<u32>,
    /// The causes that were found order by order, by their positions. Their runs are only trimmed.
    rough: Vec<usize>,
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
        let causes = Causes { unknown: Some(Doubt::Budget.into()), ..Causes::default() };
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
            tries_sets: true,
            tries_orders: true,
            last_order_work: 0,
            has_more_up_to: None,
            rough: Vec::new(),
        }
    }

    pub fn bytes(&self) -> usize {
        self.engines.as_ref().map_or(0, |(_, schedule)| schedule.bytes())
    }

    fn site(&self) -> Site<'a> {
        let (prover, target) = (self.prover, self.query.target);
        let group = &prover.groups[prover.targets[target].1];
        group.site(
            group.parts(&prover.interp).iter().find(|it| !self.needs_whole && it.questions.contains(&target)),
        )
    }

    /// How many faults its target depends on.
    pub fn faults(&self) -> usize {
        self.site().space.scope.faults.len()
    }

    /// The lowest order that is not known to be complete.
    pub fn order(&self) -> u32 {
        self.causes.complete_up_to.map_or(0, |order| order + 1)
    }

    /// The search for the causes of that order. Where the order before had none, it first asks whether any are left.
    pub fn next_order(&self, limits: Limits) -> OrderSearch<'a> {
        let (site, order, mut known) = (self.site(), self.order(), Known::default());
        self.causes.found.iter().for_each(|cause| known.add(&cause.faults));
        let is_dry =
            order > 1 && self.causes.found.iter().all(|cause| cause.faults.len() + 1 != order as usize);
        let asks_for_any =
            is_dry && self.query.max_size.is_none() && self.has_more_up_to.is_none_or(|it| it < order);
        let count =
            Count { given: self.query.given.clone(), most: (!asks_for_any).then_some(order as usize) };
        OrderSearch {
            interp: &self.prover.interp,
            site,
            position: site.position(self.query.target),
            count,
            known,
            limits,
        }
    }

    /// Takes in what that search, which had this `most`, has `found`. Says whether it has got further.
    pub fn note(&mut self, most: Option<usize>, found: Vec<Cause>, verdict: Verdict) -> bool {
        let order = self.order();
        self.rough.extend(self.causes.found.len()..self.causes.found.len() + found.len());
        self.causes.found.extend(found);
        match verdict {
            Verdict::Complete => {
                self.causes.complete_up_to = Some(order);
                let needs_none = self.causes.found.iter().any(|cause| cause.faults.is_empty());
                let is_last =
                    self.query.max_size.is_some_and(|it| it <= order) || self.faults() <= order as usize;
                if most.is_none() || needs_none || is_last {
                    (self.causes.unknown, self.engines) = (None, None);
                    (self.tries_sets, self.tries_orders) = (false, false);
                }
            }
            Verdict::TooCoarse => (self.needs_whole, self.sets, self.engines) = (true, None, None),
            Verdict::HasMore => self.has_more_up_to = Some(2 * order),
            // A proof for any number of faults may be far harder than one for a few.
            Verdict::Open(_) if most.is_none() => self.has_more_up_to = Some(order),
            Verdict::Open(Doubt::Budget) => return false,
            Verdict::Open(doubt) => {
                self.tries_orders = false;
                self.tries_sets &= doubt != TOO_MANY;
                if doubt == TOO_MANY
                    || self.causes.unknown.as_ref().is_some_and(|it| it.doubt == Doubt::Budget)
                {
                    self.causes.unknown = Some(self.site().space.unknown(doubt));
                }
            }
        }
        true
    }

    /// Tries sets until its work is `budget`.
    pub fn advance(
        &mut self,
        budget: Option<u64>,
        elsewhere: usize,
        error_free: &mut Vec<usize>,
        on_cause: &mut dyn FnMut(&Cause),
    ) {
        self.causes.unknown = loop {
            match self.attempt(budget, elsewhere, error_free, on_cause) {
                Ok(()) => break None,
                Err(Ending::Unknown(unknown)) => break Some(unknown),
                Err(Ending::Overtaken(sets)) => (self.sets, self.engines) = (Some(sets), None),
                Err(Ending::TooCoarse) if self.needs_whole => break Some(Doubt::Disagreement.into()),
                Err(Ending::TooCoarse) => (self.needs_whole, self.sets, self.engines) = (true, None, None),
            }
        };
        self.tries_sets = self.causes.unknown.as_ref().is_some_and(|unknown| unknown.doubt == Doubt::Budget);
        self.tries_orders &= self.causes.unknown.is_some();
        self.engines.take_if(|_| !self.tries_sets);
    }

    /// Looks for a shortest run of each cause that has none, with at most `budget` of work for each.
    pub fn shorten(&mut self, budget: Option<u64>) {
        let (prover, target, found) = (self.prover, self.query.target, &mut self.causes.found);
        let shorten = |cause: &mut Cause, budget| {
            let query = Query { faults: Some(&cause.trace.faults()), budget, ..Query::about([target]) };
            let shorter = prover.reach(&query).remove(0).into_trace();
            shorter
                .filter(|it| it.steps.len() <= cause.trace.steps.len())
                .into_iter()
                .for_each(|it| cause.trace = it);
        };
        found
            .iter_mut()
            .filter(|cause| self.detours.contains(&cause.trace))
            .for_each(|it| shorten(it, budget));
        let mut left = ROUGH_WORK;
        for &at in &self.rough {
            // The start and the injections are needed anyway.
            if left > 0 && found[at].trace.steps.len() > found[at].faults.len() + 2 {
                let before = prover.work();
                shorten(&mut found[at], Some(left));
                left = left.saturating_sub(prover.work() - before + ROUGH_WORK / 32);
            }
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
        let site = self.site();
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
        let (safe, Causes { found, complete_up_to, .. }) = (&mut self.safe, &mut self.causes);
        let mut search =
            SetSearch { query, limits: prover.limits, all, safe, found, complete_up_to, on_cause };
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
                factory.schedule(Mode::Causes { given: &query.given, most: query.max_size }, None, targets);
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
                (None | Some(Finding::WrongGuess { .. } | Finding::Lemmas(_) | Finding::Inputs(_)), _) => {}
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
