//! Questions about reaching targets.

use std::collections::BTreeMap;

use faultweave_bdd::Budget;
use faultweave_model::interp::{Interpreter, Trace};
use faultweave_model::ir::{FaultId, Model};

use crate::race::{Event, Race};
use crate::space::{Origin, Space};
use crate::symbolic::{Exploration, Finding, Mode, Symbolic};
use crate::witness::{Leg, Walk, drop_detours};
use crate::{Answer, Doubt, Engines, Limits, Query, Scope, Target};

/// The work that optional targets get once the others are settled.
const GRACE: u64 = 8_000_000;

/// The least work that is spent on making the symbolic engine's runs as short as can be.
const SHORTENING: u64 = 4_000_000;

/// The work spent on [`Searcher::tighten`].
const TIGHTENING: u64 = 3_000_000;

/// A breadth-first search for a shortest run is made only if a run of at most this many steps is known.
const MAX_SHORTENED: u64 = 100;

/// Answers questions about fixed targets of one model. Compiling is done once, so further questions are cheap.
pub struct Searcher<'m> {
    pub(crate) space: Space<'m>,
    pub(crate) limits: &'m Limits,
    pub(crate) symbolic: Option<Symbolic>,
    pub(crate) conceivable: Vec<bool>,
    /// Its twin with every fault in the stored state, once made; and whether that is still worth asking.
    exact: (Option<Box<Searcher<'m>>>, bool),
    work: u64,
}

impl<'m> Searcher<'m> {
    /// Compiles `model` for `targets`, which queries name by their positions.
    pub fn new(model: &'m Model, targets: Vec<Target>, scope: Scope, limits: &'m Limits) -> Self {
        let space = Space::new(model, targets, scope, limits);
        let program = space.program.as_ref().filter(|_| space.scope.engines != Engines::Explicit);
        let symbolic = program.and_then(|program| Symbolic::new(&space, program));
        Searcher {
            conceivable: space.conceivable(),
            exact: (None, !space.layout.free.is_empty()),
            space,
            limits,
            symbolic,
            work: 0,
        }
    }

    /// The interpreter of its model.
    pub fn interpreter(&self) -> &Interpreter<'m> {
        &self.space.interp
    }

    /// The work that [`Searcher::reach`] has spent on settling targets so far, in the units of [`Query::budget`].
    pub fn work(&self) -> u64 {
        self.work
    }

    /// Whether some transient faults are kept out of the stored state; see [`Scope::free_faults`].
    pub fn has_free_faults(&self) -> bool {
        !self.space.layout.free.is_empty()
    }

    /// The answer for each of the query's targets, then for each of its optional ones.
    pub fn reach(&mut self, query: &Query<'_>) -> Vec<Answer> {
        let origin = self.space.origin(query.from, self.limits);
        let faults = query.faults.unwrap_or(&self.space.scope.faults).to_vec();
        let mut tally = Tally { query, open: Vec::new(), ways: BTreeMap::new(), roundabout: Vec::new() };
        for &target in query.targets.iter().chain(&query.optional) {
            match origin.hits.iter().find(|(hit, _)| *hit == target) {
                Some((_, start)) => drop(tally.ways.insert(target, vec![start.clone()])),
                None if self.conceivable[target] || origin.doubt.is_some() => tally.open.push(target),
                None => {}
            }
        }
        let (doubt, work) = self.race(&origin, &faults, &mut tally);
        self.work += work;
        self.shorten(&origin, &faults, &mut tally, work);

        let answer =
            |target: &usize| match tally.ways.get(target).map(|legs| self.confirm(query, *target, legs)) {
                Some(Ok(trace)) => Answer::Reached(trace),
                Some(Err(doubt)) => Answer::Unknown(self.space.unknown(doubt)),
                None if tally.open.contains(target) => Answer::Unknown(self.space.unknown(doubt.clone())),
                None => Answer::Unreachable,
            };
        query.targets.iter().chain(&query.optional).map(answer).collect()
    }

    /// Replaces a run from the start to `target` by a shorter one with the same `faults`, if a bounded search
    /// finds one in which injecting and clearing count as steps.
    pub fn tighten(&mut self, target: usize, faults: Option<&[FaultId]>, trace: &mut Trace) {
        let (Space { interp, targets, scope, .. }, (twin, worthwhile)) = (&self.space, &mut self.exact);
        if !*worthwhile || trace.faults().is_empty() {
            return;
        }
        let exact = Scope { free_faults: false, engines: Engines::Explicit, ..scope.clone() };
        let twin = twin.get_or_insert_with(|| {
            Box::new(Searcher::new(interp.model, targets.clone(), exact, self.limits))
        });
        match twin.reach(&Query { faults, budget: Some(TIGHTENING), ..Query::about([target]) }).remove(0) {
            Answer::Reached(shorter) if shorter.steps.len() < trace.steps.len() => *trace = shorter,
            answer => *worthwhile = matches!(answer, Answer::Reached(_)),
        }
    }

    fn confirm(&self, query: &Query<'_>, target: usize, legs: &[Leg]) -> Result<Trace, Doubt> {
        Walk::new(&self.space.interp, query.from).confirm(legs, &self.space.targets[target], self.limits)
    }

    /// Settles what it can. Gives the reason why the other targets are open, and the work done.
    fn race(&mut self, origin: &Origin, faults: &[FaultId], tally: &mut Tally<'_>) -> (Doubt, u64) {
        let (space, query) = (&self.space, tally.query);
        let code = self.symbolic.as_mut().zip(space.program.as_ref());
        let rival = code
            .map(|(engine, program)| Exploration::new(engine, (space, program), origin, faults, Mode::Fast));
        let mut race = Race::new(space, self.limits, origin, rival);
        race.budget = query.budget;
        let mut heat = race.heat(faults);
        let doubt = loop {
            if tally.open.is_empty()
                || query.first && query.targets.iter().any(|target| tally.ways.contains_key(target))
            {
                break Doubt::Preempted;
            }
            if query.targets.iter().all(|target| !tally.open.contains(target)) {
                race.budget = Some(race.budget.unwrap_or(u64::MAX).min(race.work() + GRACE));
            }
            match race.next(&mut heat, &tally.open) {
                Ok(Event::Reached(found)) => {
                    found.into_iter().for_each(|(target, legs)| tally.reach(target, legs))
                }
                Ok(Event::Exhausted { .. }) => tally.open.clear(),
                Ok(Event::Symbolic(findings)) => {
                    for (target, finding) in findings {
                        tally.open.retain(|&open| open != target);
                        if let Finding::Reached(legs) = finding {
                            tally.roundabout.push(target);
                            tally.reach(target, legs);
                        }
                    }
                }
                Err(doubt) => break doubt,
            }
        };
        (doubt, race.work())
    }

    /// Looks breadth first for the targets that the symbolic engine reached by whatever way it met first.
    fn shorten(&mut self, origin: &Origin, faults: &[FaultId], tally: &mut Tally<'_>, work: u64) {
        let space = &self.space;
        let Some((engine, program)) = self.symbolic.as_mut().zip(space.program.as_ref()) else { return };
        // Breadth first, a long wait takes an image for each tick. Runs that have one only lose their detours.
        let is_brief = |legs: &[Leg]| legs.iter().map(|leg| leg.times).sum::<u64>() <= MAX_SHORTENED;
        let (mut wanted, long): (Vec<usize>, Vec<usize>) =
            tally.roundabout.iter().partition(|&target| is_brief(&tally.ways[target]));
        for (&target, legs) in tally.ways.iter_mut().filter(|(target, _)| long.contains(target)) {
            drop_detours(&space.interp, tally.query.from, legs, &space.targets[target], self.limits);
        }
        let limits = self.limits.clone();
        engine.bdd.set_budget(Budget {
            work: engine.bdd.work() + tally.query.budget.unwrap_or(SHORTENING.max(4 * work)),
            bytes: limits.bytes,
            cancelled: std::sync::Arc::new(move || limits.check().is_err()),
        });
        let mut exploration = Exploration::new(engine, (space, program), origin, faults, Mode::Shortest);
        while !wanted.is_empty() && exploration.advance(&wanted).is_ok() {
            for (target, finding) in exploration.findings.drain(..) {
                wanted.retain(|&open| open != target);
                if let Finding::Reached(legs) = finding {
                    tally.ways.insert(target, legs);
                }
            }
        }
    }
}

/// What is known of a query's targets. One that is neither open nor has a way is unreachable.
struct Tally<'a> {
    query: &'a Query<'a>,
    open: Vec<usize>,
    ways: BTreeMap<usize, Vec<Leg>>,
    /// The targets whose ways may be longer than they need be.
    roundabout: Vec<usize>,
}

impl Tally<'_> {
    fn reach(&mut self, target: usize, legs: Vec<Leg>) {
        self.open.retain(|&open| open != target);
        self.ways.insert(target, legs);
    }
}
