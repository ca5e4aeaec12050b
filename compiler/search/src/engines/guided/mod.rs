//! Best-first search on the interpreter, which finds runs as an engineer would.
//!
//! It tries threshold values, waits for the next thing to happen in one move, and goes on first from the states
//! that show something new. It needs no compiled step, so it also serves the runs that only the interpreter gives
//! a meaning. If it runs out of states, it goes over them again breadth first with all arguments; where that leaves
//! nothing out, it is a proof.

mod novelty;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use faultweave_model::interp::{Config, Interpreter, MAX_TICKS, Memory, Move, Outcome, Phase, Record, Stop};
use faultweave_model::ir::{EventKind, FaultId, Gate, Value};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use self::novelty::{Novelty, atoms};
use super::{Engine, Finding, Findings, Method, Proof, Turn};
use crate::compare::{Follower, Reaction};
use crate::moves::{Sampler, USUAL_WAYS};
use crate::witness::RawStep;
use crate::{Doubt, Limits, Route, Target};

/// An input with no more argument lists than the first number has them all tried, and else about the second.
const FIRST_LISTS: (usize, usize) = (32, 256);
/// The same when it goes breadth first; and how many ways to answer a step's choices it then tries.
const ALL_LISTS: (usize, usize) = (4096, 512);
const ALL_WAYS: usize = 1 << 15;
/// How many ticks of a wait are made one at a time before it is put back in the queue.
const PATIENCE: usize = 64;
/// Of so many states that are expanded, one is the oldest and not the most promising.
const OLDEST_EVERY: u64 = 3;

/// What the search is for.
#[derive(Clone, Copy)]
pub enum Aim<'a> {
    Targets(&'a [Target]),
    /// The one target is a step in which this model does otherwise.
    Departure(&'a Follower<'a>),
    /// The one target is the end of this route.
    Route(&'a Route<'a>),
}

/// A state of the search.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Position {
    config: Config,
    follower: Option<Config>,
    /// The faults injected so far, if those are counted.
    used: Vec<FaultId>,
    /// Whether a route has passed what it must.
    has_passed: bool,
}

impl Position {
    pub fn new(config: Config, follower: Option<Config>) -> Position {
        let used = config.injected.iter_enumerated().filter(|it| *it.1).map(|it| it.0).collect();
        Position { config, follower, used, has_passed: false }
    }

    fn atoms(&self) -> Vec<u64> {
        atoms([&self.config].into_iter().chain(&self.follower), self.has_passed)
    }
}

/// A question for the engine.
#[derive(Clone)]
pub struct Problem<'a> {
    pub interp: &'a Interpreter<'a>,
    pub sampler: &'a Sampler,
    pub aim: Aim<'a>,
    pub from: Position,
    /// The step that a run must begin with, if there is one. Further choices may follow its own.
    pub opening: Option<(Move, Vec<Value>)>,
    pub faults: Vec<FaultId>,
    pub max_faults: Option<u32>,
}

/// How a state was come to: from which, unless that is the beginning; by what; and in how many steps in all.
type Way = (Option<usize>, RawStep, u64);

pub struct Guided<'a> {
    problem: Problem<'a>,
    limits: &'a Limits,
    is_breadth_first: bool,
    moves: Vec<Move>,
    /// Whether no move or choice has been left out.
    is_whole: bool,
    /// A run-time error that a route has come upon, and that may hide its end.
    masking: Option<Doubt>,
    /// Whether what observers remember can be dropped from a state.
    forgets: bool,
    /// The states, each with its way and whether it has been expanded.
    states: IndexMap<Position, (Way, bool), FxBuildHasher>,
    /// The states that showed something new, by how new and then by how near; and the next one by age.
    promising: BinaryHeap<Reverse<(u8, u64, usize)>>,
    oldest: usize,
    expanded: u64,
    novelty: Novelty,
    /// The shortest way to each target so far, and whether it has been told.
    hits: FxHashMap<usize, (Way, bool)>,
    work: u64,
    bytes: usize,
}

impl<'a> Guided<'a> {
    pub fn new(problem: Problem<'a>, is_breadth_first: bool, limits: &'a Limits) -> Self {
        let model = problem.interp.model;
        let (whole, sampled) = if is_breadth_first { ALL_LISTS } else { FIRST_LISTS };
        let (mut moves, mut is_whole) = (Vec::new(), true);
        for (id, _) in
            model.events.iter_enumerated().filter(|it| matches!(it.1.kind, EventKind::Input { .. }))
        {
            let sample = problem.sampler.moves(model, id, whole, sampled);
            moves.extend(sample.items);
            is_whole &= sample.is_whole;
        }
        moves.extend(model.channels.indices().map(Move::Deliver).chain([Move::Tick]));
        moves.extend(
            problem.faults.iter().copied().map(Move::Inject).chain(model.faults.indices().map(Move::Clear)),
        );
        let mut forgets = false;
        if let Aim::Departure(follower) = problem.aim {
            moves.retain(|action| follower.translate(action).is_some());
            // Observers matter only by failing, which their memory has no part in unless a condition reads one.
            let mut gates = model.nodes.iter().chain(&follower.interp.model.nodes).map(|node| &node.gate);
            forgets = gates.all(|gate| !matches!(gate, Gate::Condition(_)) || gate.reads().is_empty());
        }
        let work = moves.len() as u64 * 4;
        Guided {
            problem,
            limits,
            is_breadth_first,
            moves,
            is_whole,
            masking: None,
            forgets,
            states: Default::default(),
            promising: Default::default(),
            oldest: 0,
            expanded: 0,
            novelty: Default::default(),
            hits: Default::default(),
            work,
            bytes: 0,
        }
    }

    /// The next state to expand.
    fn next(&mut self) -> Option<usize> {
        if !self.expanded.is_multiple_of(OLDEST_EVERY) {
            while let Some(Reverse((.., at))) = self.promising.pop() {
                if !self.states[at].1 {
                    return Some(at);
                }
            }
        }
        self.oldest = (self.oldest..self.states.len()).find(|&at| !self.states[at].1)?;
        Some(self.oldest)
    }

    fn expand(&mut self, at: Option<usize>, wanted: &[usize]) -> Result<(), Doubt> {
        let (from, length) = match at.and_then(|at| self.states.get_index_mut(at)) {
            Some((position, ((.., length), is_expanded))) => {
                *is_expanded = true;
                (position.clone(), *length)
            }
            None => (self.problem.from.clone(), 0),
        };
        let (&Problem { interp, sampler, aim, .. }, before) = (&self.problem, from.atoms());
        let opening = self.problem.opening.clone().filter(|_| at.is_none());
        for number in 0..if opening.is_some() { 1 } else { self.moves.len() } {
            let (action, fixed) = opening.clone().unwrap_or_else(|| (self.moves[number].clone(), Vec::new()));
            let is_vain = match (&action, aim) {
                (Move::Clear(fault), _) if !from.config.injected[*fault] => true,
                (_, Aim::Route(route)) => opening.is_none() && !(route.allows)(&from.config, &action),
                _ => false,
            };
            let Some(used) = action.faults_after(&from.used, self.problem.max_faults).filter(|_| !is_vain)
            else {
                continue;
            };
            self.limits.check()?;
            let most = if self.is_breadth_first { ALL_WAYS } else { USUAL_WAYS };
            let sample = sampler.ways(interp, &from.config, (&action, &fixed), most);
            self.is_whole &= sample.is_whole;
            for (outcome, positions) in sample.items {
                let may_wait = action == Move::Tick
                    && positions.is_empty()
                    && opening.is_none()
                    && !self.is_breadth_first;
                let way = (
                    at,
                    RawStep { action: action.clone(), positions, faults: Vec::new(), times: 1 },
                    length + 1,
                );
                let Some((next, record)) = self.follow(&from, outcome, &way, wanted)? else { continue };
                let next = Position { used: used.clone(), ..next };
                if may_wait && next != from {
                    self.wait(next.clone(), &record, way.clone(), &before, wanted)?;
                }
                self.add(next, way, &before, None);
            }
        }
        Ok(())
    }

    /// Notes the targets that a step meets, and gives where the search goes on from it, with its record.
    fn follow(
        &mut self,
        from: &Position,
        outcome: Outcome,
        way: &Way,
        wanted: &[usize],
    ) -> Result<Option<(Position, Record)>, Doubt> {
        self.work += step_work(&outcome);
        let mut follower = None;
        let mut has_passed = from.has_passed;
        let mut met = Vec::new();
        match (self.problem.aim, &outcome.end, &from.follower) {
            (_, Err(Stop::TooMuchWork), _) => return Err(Doubt::TooMuchWork),
            (Aim::Targets(targets), ..) => {
                met.extend(wanted.iter().filter(|&&at| targets[at].is_met(&outcome)))
            }
            (Aim::Departure(model), Ok(after), Some(config)) => {
                match model.react(config, &way.1.action, &outcome.record, after) {
                    Reaction::Alike(step) => {
                        self.work += step_work(&step);
                        follower = step.end.ok();
                    }
                    Reaction::Departs => met.push(0),
                    Reaction::Unclear => return Err(Doubt::TooMuchWork),
                }
            }
            (Aim::Route(_), Err(Stop::Error(error)), _) => {
                self.masking
                    .get_or_insert_with(|| crate::masking::doubt_from(self.problem.interp.model, error));
            }
            (Aim::Route(route), Ok(config), _) => {
                has_passed |= (route.passes)(&outcome.record);
                if (route.ends)(config) {
                    has_passed.then(|| self.hit(0, way));
                    return Ok(None);
                }
            }
            _ => {}
        }
        met.into_iter().for_each(|target| self.hit(target, way));
        let next = |config| Position { config, used: from.used.clone(), follower, has_passed };
        let next =
            outcome.end.ok().map(next).filter(|next| next.follower.is_some() == from.follower.is_some());
        Ok(next.map(|next| (next, outcome.record)))
    }

    fn hit(&mut self, target: usize, way: &Way) {
        if self.hits.get(&target).is_none_or(|(known, _)| way.2 < known.2) {
            self.hits.insert(target, (way.clone(), false));
        }
    }

    /// Goes on from a tick with that `record` while ticks do the same. Adds the states before and after the change.
    fn wait(
        &mut self,
        mut here: Position,
        record: &Record,
        mut way: Way,
        before: &[u64],
        wanted: &[usize],
    ) -> Result<(), Doubt> {
        let Problem { interp, aim, .. } = self.problem;
        let later = |way: &Way, ticks: u64| {
            (way.0, RawStep { times: way.1.times + ticks, ..way.1.clone() }, way.2 + ticks)
        };
        for _ in 0..PATIENCE {
            let outcome = interp.step_with(&here.config, &Move::Tick, &[]);
            if let Err(Stop::BadChoice | Stop::Impossible) = outcome.end {
                break;
            }
            let Some((mut next, now)) = self.follow(&here, outcome.clone(), &later(&way, 1), wanted)? else {
                return Ok(());
            };
            if next == here {
                return Ok(());
            } else if now != *record {
                self.add(here, way.clone(), before, None);
                self.add(next, later(&way, 1), before, None);
                return Ok(());
            }
            let (mut outcome, most) = (outcome, (MAX_TICKS >> 8).saturating_sub(way.2));
            let skipped = match (aim, &here.follower, &mut next.follower) {
                (Aim::Departure(follower), Some(before), Some(after)) => {
                    follower.idle([&here.config, before], &mut outcome, after, most)
                }
                _ => interp.idle(&here.config, &mut outcome, most),
            };
            self.work += step_work(&outcome)
                * if now == Record::default() { 2 } else { 1 + 2 * u64::from((1 + skipped).ilog2()) };
            next.config = outcome.end.unwrap_or(next.config);
            (here, way) = (next, later(&way, 1 + skipped));
            if skipped == 0 && now != Record::default() {
                self.add(here, way, before, None);
                return Ok(());
            }
        }
        self.add(here, way, before, Some(2));
        Ok(())
    }

    /// Adds a state, which counts as new to at least the degree `promise`.
    fn add(&mut self, mut position: Position, way: Way, before: &[u64], promise: Option<u8>) {
        if self.forgets {
            [&mut position.config]
                .into_iter()
                .chain(&mut position.follower)
                .for_each(|it| it.nodes.raw.fill(Memory::default()));
        }
        if matches!(self.problem.aim, Aim::Route(_)) && position.config.phase != Phase::Sound {
            // A route ends before a failure is repaired, so where that would go back to cannot matter.
            position.config.checkpoint = None;
        }
        let (at, length) = (self.states.len(), way.2);
        let indexmap::map::Entry::Vacant(entry) = self.states.entry(position) else { return };
        let bytes = entry.key().config.bytes() + entry.key().follower.as_ref().map_or(0, Config::bytes);
        (self.bytes, self.work) = (self.bytes + 2 * bytes + way.1.bytes(), self.work + bytes as u64 / 32);
        if !self.is_breadth_first {
            let novelty = self.novelty.of(before, &entry.key().atoms()).or(promise);
            self.promising.extend(novelty.map(|novelty| Reverse((novelty, length, at))));
        }
        entry.insert((way, false));
    }

    /// The hits that have not been told, if no promising state is nearer.
    fn runs(&mut self, is_over: bool) -> Findings {
        let nearest =
            self.promising.peek().filter(|it| it.0.0 == 1 && !is_over).map_or(u64::MAX, |it| it.0.1 + 1);
        let mut findings = Findings::new();
        for (&target, (way, is_told)) in self.hits.iter_mut().filter(|(_, hit)| !hit.1 && hit.0.2 <= nearest)
        {
            let ways = std::iter::successors(Some(&*way), |way| way.0.map(|at| &self.states[at].0));
            let mut raw_steps = Vec::from_iter(ways.map(|way| way.1.clone()));
            raw_steps.reverse();
            findings.push((target, Finding::Run { raw_steps, is_shortest: self.is_breadth_first }));
            *is_told = true;
        }
        findings.sort_by_key(|it| it.0);
        findings
    }
}

/// What a step on the interpreter costs, in units of work.
pub fn step_work(outcome: &Outcome) -> u64 {
    12 + outcome.work / 3
        + outcome.end.as_ref().map_or(0, |it| (it.vars.len() + it.clocks.len() / 8) as u64 / 4)
}

impl Engine for Guided<'_> {
    fn advance(&mut self, wanted: &[usize], turn: Turn) -> Result<Findings, Doubt> {
        turn.allows(self.bytes())?;
        let next = if self.expanded == 0 { Some(None) } else { self.next().map(Some) };
        self.expanded += 1;
        next.map_or(Ok(()), |at| self.expand(at, wanted))?;
        self.hits.retain(|target, _| wanted.contains(target));
        let runs = self.runs(next.is_none() || self.work >= turn.until);
        if next.is_some() || !runs.is_empty() {
            return Ok(runs);
        }
        let unreached = Vec::from_iter(wanted.iter().filter(|target| !self.hits.contains_key(target)));
        match (self.is_whole, self.is_breadth_first) {
            _ if unreached.is_empty() => Err(Doubt::Budget),
            (true, _) if let Some(doubt) = &self.masking => Err(doubt.clone()),
            (true, _) => {
                Ok(unreached.into_iter().map(|&target| (target, Proof::by(Method::Guided))).collect())
            }
            (false, true) => Err(Doubt::TooWide),
            (false, false) => {
                *self = Guided { work: self.work, ..Guided::new(self.problem.clone(), true, self.limits) };
                Ok(Vec::new())
            }
        }
    }

    fn work(&self) -> u64 {
        self.work
    }

    fn bytes(&self) -> usize {
        self.bytes + self.novelty.bytes()
    }
}
