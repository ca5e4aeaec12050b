//! Few tests for many goals.
//!
//! Where the fault-free graph is small, the [`Postman`] tours it. Otherwise one search from the start shows which goals can be covered, and how. A test then goes from where it is
//! to the nearest goal that is still open, for as long as a bounded search finds one. Goals that a machine
//! is about to leave behind for good come first. Last, tests that others make needless are dropped.

use std::collections::BTreeMap;

use faultweave_model::interp::{Config, Interpreter, Trace};
use faultweave_model::ir::{FaultId, Model, StateId, TransitionId};
use faultweave_model::suite::Run;
use faultweave_search::{Answer, Graph, Limits, Prover, Query, Scope, Target, in_rounds};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::goal::{Goal, groups};
use crate::postman::Postman;

/// The work spent on looking for a test's next goal.
const EXTENSION_BUDGET: u64 = 400_000;

/// What each goal adds to the budget of a search from the start.
const WORK_PER_GOAL: u64 = 500_000;

/// How many ways of a test are tried for whether it can do without them.
const MAX_DETOURS: usize = 8;

/// The most edges of a graph that is toured as a whole, besides so many for each goal.
const SMALL_GRAPH: usize = 50_000;
const EDGES_PER_GOAL: usize = 500;

/// A test under construction.
struct PartialTest {
    trace: Trace,
    config: Config,
    /// Each goal that it reaches, with how many steps it has by then.
    reached: IndexMap<usize, usize>,
    /// Where each way that it was led on begins, with the goals that it meets.
    ways: Vec<(usize, FxHashSet<usize>)>,
}

pub struct Tour<'a> {
    interp: Interpreter<'a>,
    goals: &'a [Goal],
    which: &'a [usize],
    /// Of `which`, the goals that each transition meets, and those that are about no transition.
    by_transition: FxHashMap<TransitionId, Vec<usize>>,
    others: Vec<usize>,
    /// How many steps a test should have at most.
    max_length: Option<usize>,
    scope: &'a Scope,
    limits: &'a Limits,
    /// The goals that are known to be possible and are not yet covered, each with a run from the start.
    open: BTreeMap<usize, Trace>,
    partials: Vec<PartialTest>,
    /// For each innermost state met so far, the states that its machine's transitions can lead on to.
    ahead: FxHashMap<StateId, FxHashSet<StateId>>,
}

impl<'a> Tour<'a> {
    /// A tour of `which` of the goals.
    pub fn new(
        model: &'a Model,
        goals: &'a [Goal],
        which: &'a [usize],
        scope: &'a Scope,
        limits: &'a Limits,
    ) -> Self {
        let (mut by_transition, mut others) = (FxHashMap::<_, Vec<_>>::default(), Vec::new());
        for &goal in which {
            match &goals[goal].target {
                Target::Took(any) => {
                    any.iter().for_each(|&it| by_transition.entry(it).or_default().push(goal))
                }
                _ => others.push(goal),
            }
        }
        let interp = Interpreter::new(model);
        Tour {
            interp,
            goals,
            which,
            by_transition,
            others,
            max_length: None,
            scope,
            limits,
            open: Default::default(),
            partials: Default::default(),
            ahead: Default::default(),
        }
    }

    /// Keeps each test to so many steps, unless one goal alone needs more.
    pub fn within(self, max_length: Option<usize>) -> Self {
        Tour { max_length, ..self }
    }

    /// Makes the tests, and gives the goals that they miss, each with the search's answer. The groups of goals take
    /// turns, and each gets at most `budget` of work for a search from the start.
    pub fn plan(&mut self, budget: Option<u64>) -> Vec<(usize, Answer)> {
        let (groups, mut missed) = (groups(self.interp.model, self.goals, self.which), BTreeMap::new());
        in_rounds(groups.len(), budget, |at, budget| {
            let is_open =
                |goal: &usize| missed.get(goal).is_none_or(Answer::needs_work) && !self.has_reached(*goal);
            let group = Vec::from_iter(groups[at].iter().copied().filter(is_open));
            let answers = self.cover(&group, budget);
            let needs_work = answers.iter().any(|(_, answer)| answer.needs_work());
            missed.extend(answers);
            needs_work
        });
        missed.into_iter().filter(|(goal, _)| !self.has_reached(*goal)).collect()
    }

    fn has_reached(&self, goal: usize) -> bool {
        self.partials.iter().any(|partial| partial.reached.contains_key(&goal))
    }

    /// Adds tests for the goals of `group`, and gives those that they miss.
    fn cover(&mut self, group: &[usize], budget: Option<u64>) -> Vec<(usize, Answer)> {
        if let Err(doubt) = self.limits.check() {
            return group.iter().map(|&goal| (goal, Answer::Unknown(doubt.clone().into()))).collect();
        }
        let targets = Vec::from_iter(group.iter().map(|&goal| self.goals[goal].target.clone()));
        if let Some(unreachable) =
            if group.is_empty() { Some(Vec::new()) } else { self.tour_graph(&targets, group) }
        {
            return unreachable;
        }
        let (prover, mut missed) =
            (Prover::new(self.interp.model, targets, self.scope.clone(), self.limits), Vec::new());
        let budget = budget.map(|budget| budget.saturating_add(WORK_PER_GOAL * group.len() as u64));
        for (&goal, answer) in
            group.iter().zip(prover.reach(&Query { budget, any_run: true, ..Query::about(0..group.len()) }))
        {
            match answer {
                Answer::Reached(trace) => drop(self.open.insert(goal, trace)),
                _ => missed.push((goal, answer)),
            }
        }
        if let Some(mut last) = self.partials.pop() {
            self.extend(&mut last, &prover, group);
            self.partials.push(last);
        }
        while let Some(way) = self.open.values().min_by_key(|way| way.steps.len()).cloned() {
            let mut partial = self.blank();
            let open = self.open.len();
            // Beginning with the bare start lets the first goal be chosen like any other.
            self.follow(&mut partial, &Trace { steps: way.steps.slice(..1) });
            self.extend(&mut partial, &prover, group);
            if self.open.len() == open {
                self.follow(&mut partial, &Trace { steps: way.steps.slice(1..) });
                assert!(self.open.len() < open, "a run that the interpreter confirmed covers its goal");
                self.extend(&mut partial, &prover, group);
            }
            let partial = self.without_detours(partial);
            self.partials.push(partial);
        }
        missed
    }

    /// Makes the first tests on the whole graph, if it is small. Gives the goals of `group` that no edge meets.
    fn tour_graph(&mut self, targets: &[Target], group: &[usize]) -> Option<Vec<(usize, Answer)>> {
        if !self.scope.faults.is_empty() || !self.partials.is_empty() {
            return None;
        }
        let most = SMALL_GRAPH + EDGES_PER_GOAL * group.len().min(2000);
        let graph =
            Graph::new(self.interp.model, targets.to_vec(), self.scope.clone(), most, self.limits).ok()?;
        let longest = self.max_length.map_or(usize::MAX, |most| most.saturating_add(1));
        let mut postman = Postman::new(&graph, group.len(), longest);
        // The postman counts each tick, though a wait of any length is one step.
        let miscounts = self.interp.is_timed() && (!postman.is_exact() || self.max_length.is_some());
        if miscounts || !postman.is_quick() {
            return None;
        }
        let paths = postman.tour(self.limits).ok()?;
        for trace in paths.into_iter().map(|path| graph.trace(path)).collect::<Option<Vec<_>>>()? {
            let mut partial = self.blank();
            self.follow(&mut partial, &trace);
            self.partials.push(partial);
        }
        // The interpreter has the last word: if it saw less than the graph promised, searching takes over.
        let reached = FxHashSet::from_iter(self.partials.iter().flat_map(|partial| partial.reached.keys()));
        let missed = group.iter().zip(graph.proofs()).filter(|(goal, _)| !reached.contains(goal));
        let missed =
            missed.map(|(&goal, proof)| Some((goal, Answer::Unreachable(proof?)))).collect::<Option<_>>();
        self.partials.retain(|_| missed.is_some());
        missed
    }

    fn blank(&self) -> PartialTest {
        PartialTest {
            trace: Trace::default(),
            config: self.interp.blank(),
            reached: IndexMap::new(),
            ways: Vec::new(),
        }
    }

    /// Whether a test that goes on by `way` stays within the bound on its length.
    fn has_room(&self, partial: &PartialTest, way: &Trace) -> bool {
        self.max_length.is_none_or(|most| {
            let whole = partial.trace.clone().then(way);
            whole.steps.len() - 1 <= most || Run::record(&self.interp, &whole).steps.len() <= most
        })
    }

    fn follow(&mut self, partial: &mut PartialTest, way: &Trace) {
        let earlier = partial.trace.steps.len();
        partial.trace.steps.append(&way.steps);
        partial.ways.push((earlier, FxHashSet::default()));
        for (stretch, outcome) in self.interp.stretches(partial.config.clone(), &way.steps, None) {
            let taken = outcome.record.taken.iter().filter_map(|it| self.by_transition.get(it)).flatten();
            let others = self.others.iter().filter(|&&goal| self.goals[goal].target.is_met(&outcome));
            let mut met = Vec::from_iter(taken.chain(others).copied());
            met.sort_unstable();
            partial.ways.last_mut().into_iter().for_each(|way| way.1.extend(&met));
            for goal in met {
                partial.reached.entry(goal).or_insert(earlier + stretch.start + 1);
                self.open.remove(&goal);
            }
            partial.config = outcome.end.expect("each step of a run that reaches a goal settles");
        }
    }

    /// A test without those of its ways whose goals it meets again later, where the rest still does all that it did.
    fn without_detours(&mut self, mut partial: PartialTest) -> PartialTest {
        let (mut at, mut attempts) = (1, MAX_DETOURS);
        while let Some([(begin, goals), later @ ..]) =
            partial.ways.get(at..).filter(|ways| ways.len() > 1 && attempts > 0)
        {
            at += 1;
            let is_first = |goal: &&usize| partial.reached[*goal] > *begin;
            if !goals.iter().filter(is_first).all(|goal| later.iter().any(|way| way.1.contains(goal))) {
                continue;
            }
            attempts -= 1;
            let (steps, end) = (&partial.trace.steps, later[0].0);
            let rest = Trace { steps: steps.slice(..*begin) }.then(&Trace { steps: steps.slice(end..) });
            if self.interp.last_outcome(&rest).is_none_or(|outcome| outcome.end.is_err()) {
                continue;
            }
            let (mut shorter, ends) =
                (self.blank(), partial.ways[1..].iter().map(|way| way.0).chain([steps.len()]));
            for (way, end) in partial.ways.iter().zip(ends).filter(|(way, _)| way.0 != *begin) {
                let open = std::mem::take(&mut self.open);
                self.follow(&mut shorter, &Trace { steps: steps.slice(way.0..end) });
                self.open = open;
            }
            if partial.reached.keys().all(|goal| shorter.reached.contains_key(goal)) {
                self.open.retain(|goal, _| !shorter.reached.contains_key(goal));
                (partial, at) = (shorter, at - 1);
            }
        }
        partial
    }

    /// Leads a test on from goal to goal of `group`, which are the targets of `prover`.
    fn extend(&mut self, partial: &mut PartialTest, prover: &Prover<'_>, group: &[usize]) {
        loop {
            let used = partial.trace.faults();
            let open: Vec<_> = (0..group.len()).filter(|&at| self.open.contains_key(&group[at])).collect();
            let (urgent, others): (Vec<_>, Vec<_>) =
                open.into_iter().partition(|&at| self.is_urgent(group[at], &partial.config));
            let faults = self.faults_after(&used);
            let next =
                [urgent, others].into_iter().filter(|targets| !targets.is_empty()).find_map(|targets| {
                    let query = Query {
                        from: Some(&partial.config),
                        faults,
                        first: true,
                        any_run: true,
                        budget: Some(EXTENSION_BUDGET),
                        ..Query::about(targets)
                    };
                    let ways = prover.reach(&query).into_iter().filter_map(Answer::into_trace);
                    ways.filter(|way| self.is_within_bound(&used, way) && self.has_room(partial, way))
                        .min_by_key(|way| way.steps.len())
                });
            match next {
                Some(way) => self.follow(partial, &way),
                None => return,
            }
        }
    }

    /// The faults that a test may go on with, once it has injected `used`; `None` for all in scope.
    fn faults_after<'f>(&self, used: &'f [FaultId]) -> Option<&'f [FaultId]> {
        self.scope.max_faults.is_some_and(|most| used.len() >= most as usize).then_some(used)
    }

    fn is_within_bound(&self, used: &[FaultId], way: &Trace) -> bool {
        let all: IndexSet<_> = used.iter().copied().chain(way.faults()).collect();
        self.scope.max_faults.is_none_or(|most| all.len() <= most as usize)
    }

    /// Whether the goal's machine can get to it from `config` and, as far as its transitions show, back again.
    fn is_urgent(&mut self, goal: usize, config: &Config) -> bool {
        let (model, goal) = (self.interp.model, &self.goals[goal]);
        let Some(required_state) = goal.required_state else { return false };
        let here = config.states[model.states[required_state].machine];
        let lands = match &goal.target {
            Target::Took(transitions) => model.transitions[transitions[0]].target.unwrap_or(required_state),
            _ => required_state,
        };
        self.leads(here, required_state) && self.leads(model.initial_leaf(lands), here)
    }

    fn leads(&mut self, from: StateId, to: StateId) -> bool {
        let (model, wiring) = (self.interp.model, &self.interp.wiring);
        let ahead = self.ahead.entry(from).or_insert_with(|| {
            let (mut ahead, mut pending) = (FxHashSet::default(), vec![from]);
            let mut onward = FxHashMap::<Option<StateId>, Vec<StateId>>::default();
            for transition in
                wiring.tried[model.states[from].machine].iter().map(|&id| &model.transitions[id])
            {
                onward
                    .entry(transition.source)
                    .or_default()
                    .extend(transition.target.map(|target| model.initial_leaf(target)));
            }
            while let Some(leaf) = pending.pop() {
                ahead.extend(model.ancestry(leaf));
                pending.extend(
                    model
                        .ancestry(leaf)
                        .map(Some)
                        .chain([None])
                        .filter_map(|source| onward.remove(&source))
                        .flatten(),
                );
            }
            ahead
        });
        ahead.contains(&to)
    }

    /// The tests that are needed, each with its goals and cut short after the last of them.
    pub fn tests(mut self) -> Vec<(Trace, Vec<usize>)> {
        let mut times = FxHashMap::<usize, usize>::default();
        self.partials
            .iter()
            .flat_map(|partial| partial.reached.keys())
            .for_each(|&goal| *times.entry(goal).or_default() += 1);
        self.partials.retain(|partial| {
            let needed = partial.reached.keys().any(|goal| times[goal] == 1);
            if !needed {
                partial.reached.keys().for_each(|goal| *times.entry(*goal).or_default() -= 1);
            }
            needed
        });
        // The end of a test is dropped as far as other tests do all that it does, the last tests first.
        for partial in self.partials.iter_mut().rev() {
            let needed =
                partial.reached.iter().filter(|(goal, _)| times[*goal] == 1).map(|(_, &at)| at).max();
            partial.reached.retain(|goal, at| {
                let stays = Some(*at) <= needed;
                *times.entry(*goal).or_default() -= usize::from(!stays);
                stays
            });
        }
        let mut assigned = FxHashSet::default();
        let tests = self.partials.into_iter().map(|PartialTest { mut trace, mut reached, .. }| {
            reached.retain(|&goal, _| assigned.insert(goal));
            trace.steps.truncate(reached.values().copied().max().unwrap_or(1));
            (trace, reached.into_keys().collect())
        });
        tests.collect()
    }
}
