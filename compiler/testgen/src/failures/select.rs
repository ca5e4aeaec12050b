//! The criteria C1 to C4: which pairs of position and failure are tested.
//!
//! C1 takes every pair. C2 takes one position for each failure in each state. C3 does so too, but spreads them so
//! that every behavioural test is used. C4 takes each failure once and each state once. Positions are chosen
//! greedily, with a preference for those at which the fault shows.

use std::collections::{BTreeMap, BTreeSet};

use faultweave_model::interp::{Config, Interpreter, Phase};
use faultweave_model::ir::*;
use faultweave_model::suite::{Goal, GoalId, GoalKind, Names, Obstacle, Status};
use indexmap::IndexMap;

use super::paths::paused_clock;
use super::positions::{Attempt, FailureInjector, Pair, Position, gave_up};
use super::reach::MAX_DOUBTS;
use crate::pair_criterion::Criterion;

/// At how many positions a goal looks for one where no paused clock is running.
const MAX_TRIES: usize = 32;

/// A pair that is tested.
#[derive(Clone, Debug)]
pub struct Choice {
    /// The failure and the position.
    pub pair: Pair,
    /// The goals that it is there for.
    pub goals: Vec<GoalId>,
    /// The ids of its tests.
    pub tests: Vec<String>,
}

/// What a criterion tests.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// The pairs, by failure and then by position.
    pub chosen: Vec<Choice>,
    /// The goals.
    pub goals: Vec<Goal>,
    /// What its tests cannot show, or show only of code that can pause.
    pub warnings: Vec<String>,
}

struct Selector<'s, 'a> {
    injector: &'s mut FailureInjector<'a>,
    interp: Interpreter<'a>,
    /// The pairs so far, with their goals.
    pairs: BTreeMap<Pair, Vec<GoalId>>,
    /// How many of them each behavioural test has.
    load: Vec<usize>,
    goals: Vec<Goal>,
}

impl FailureInjector<'_> {
    /// Chooses the pairs of a criterion.
    pub fn select(&mut self, criterion: Criterion) -> Selection {
        let (interp, load) = (self.plain.clone(), vec![0; self.tests.len()]);
        let served: Vec<_> =
            (0..self.entries.len()).filter(|&at| self.entries[at].unserved.is_none()).collect();
        let mut selector =
            Selector { injector: self, interp, pairs: BTreeMap::new(), load, goals: Vec::new() };
        match criterion {
            Criterion::C1 => selector.every_pair(&served),
            Criterion::C2 => selector.place(&served, false),
            Criterion::C3 => {
                selector.place(&served, true);
                selector.use_every_test(&served);
            }
            Criterion::C4 => {
                let entries = selector.one_for_each_state(&served);
                selector.place(&entries, true);
            }
        }
        selector.finish()
    }
}

impl Selector<'_, '_> {
    fn attempt(&mut self, pair: Pair) -> std::sync::Arc<Attempt> {
        self.interp.failure = Some(pair.0);
        self.injector.attempt(&self.interp, pair)
    }

    fn candidates(&self, entry: usize) -> impl Iterator<Item = Pair> {
        let entry = &self.injector.entries[entry];
        self.injector.candidates(entry.failure, entry.state).map(|position| (entry.failure, position))
    }

    fn take(&mut self, pair: Pair, id: GoalId) -> Goal {
        let goals = self.pairs.entry(pair).or_default();
        self.load[pair.1.test] += usize::from(goals.is_empty());
        goals.push(id.clone());
        Goal::covered(id)
    }

    fn every_pair(&mut self, entries: &[usize]) {
        for pair in BTreeSet::from_iter(entries.iter().flat_map(|&entry| self.candidates(entry))) {
            let id = self.injector.pair_id(pair);
            let goal = match &*self.attempt(pair) {
                Attempt::Inapplicable => continue,
                Attempt::NoPath => Goal::missed(id, Status::Infeasible, Obstacle::NoPath),
                Attempt::Unknown(doubt) => Goal::missed(id, Status::Unknown, gave_up(doubt)),
                Attempt::Woven(_) => self.take(pair, id),
            };
            self.goals.push(goal);
        }
    }

    /// Gives each entry a position, those with the least choice first.
    fn place(&mut self, entries: &[usize], spread: bool) {
        let mut turns: Vec<_> =
            entries.iter().map(|&entry| (Vec::from_iter(self.candidates(entry)), entry)).collect();
        turns.sort_by_key(|(pairs, _)| pairs.len());
        let mut goals = BTreeMap::new();
        for (mut pairs, entry) in turns {
            pairs.sort_by_cached_key(|pair| {
                (self.pairs.contains_key(pair), if spread { self.load[pair.1.test] } else { 0 })
            });
            let id = self.injector.entries[entry].id(self.injector.model);
            let pair = self.best(&pairs).expect("a position serves the entry");
            goals.insert(entry, self.take(pair, id));
        }
        self.goals.extend(goals.into_values());
    }

    /// The first of `pairs` at which the fault shows or no paused clock runs, or else the first that has tests.
    fn best(&mut self, pairs: &[Pair]) -> Option<Pair> {
        let (mut fallback, mut tries, mut doubts) = (None, 0, 0);
        for &pair in pairs {
            self.interp.failure = Some(pair.0);
            let is_new = !self.injector.tried.contains_key(&pair);
            if is_new && doubts > MAX_DOUBTS
                || fallback.is_some() && (tries > MAX_TRIES || self.pauses_at_once(pair))
            {
                continue;
            }
            let is_ideal = match &*self.attempt(pair) {
                Attempt::Woven(_) if self.interp.mitigated().is_none() => {
                    self.injector.changes_an_output(&self.interp, pair)
                }
                Attempt::Woven(strike) => {
                    tries += 1;
                    strike.paths.iter().all(|path| path.paused.is_none())
                }
                other => {
                    doubts += usize::from(matches!(other, Attempt::Unknown(_)));
                    continue;
                }
            };
            if is_ideal {
                return Some(pair);
            }
            fallback = fallback.or(Some(pair));
        }
        fallback
    }

    /// Whether the mitigation would start at the pair's position with a paused clock running.
    fn pauses_at_once(&self, (_, position): Pair) -> bool {
        self.interp.mitigated().is_some_and(|(failure, mitigation)| {
            let running = Config { phase: Phase::Running, ..Config::clone(self.injector.config(position)) };
            failure.detected.is_none()
                && !matches!(mitigation.rule, Rule::Deferred(_))
                && paused_clock(&self.interp, &running).is_some()
        })
    }

    fn use_every_test(&mut self, entries: &[usize]) {
        for test in 0..self.load.len() {
            if self.load[test] > 0 {
                continue;
            }
            let pairs =
                entries.iter().flat_map(|&entry| self.candidates(entry)).filter(|pair| pair.1.test == test);
            let pairs: BTreeSet<(Position, FailureId)> =
                pairs.map(|(failure, position)| (position, failure)).collect();
            let mut pairs = pairs.into_iter().map(|(position, failure)| (failure, position));
            if let Some(pair) = pairs.find(|&pair| matches!(*self.attempt(pair), Attempt::Woven(_))) {
                let goal = self.take(pair, self.injector.pair_id(pair));
                self.goals.push(goal);
            }
        }
    }

    /// C4's entries: each failure once, and then each state that is left with its cheapest failure.
    fn one_for_each_state(&mut self, served: &[usize]) -> Vec<usize> {
        let (mut of_failure, mut of_state) = (IndexMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
        for &at in served {
            of_failure.entry(self.injector.entries[at].failure).or_default().push(at);
            of_state.entry(self.injector.entries[at].state).or_default().push(at);
        }
        of_failure.sort_by(|_, a, _, b| a.len().cmp(&b.len()));
        let (mut chosen, mut uses) = (BTreeSet::new(), BTreeMap::new());
        for (&failure, entries) in &of_failure {
            let free =
                entries.iter().find(|&&at| of_state.remove(&self.injector.entries[at].state).is_some());
            chosen.insert(*free.unwrap_or(&entries[0]));
            uses.insert(failure, 1);
        }
        for entries in of_state.into_values() {
            let failure = |at: usize| self.injector.entries[at].failure;
            let cheapest =
                entries.into_iter().min_by_key(|&at| (self.tests_for_a_pair(at), uses[&failure(at)]));
            if let Some(at) = cheapest {
                chosen.insert(at);
                *uses.entry(failure(at)).or_default() += 1;
            }
        }
        chosen.into_iter().collect()
    }

    fn tests_for_a_pair(&self, entry: usize) -> Option<usize> {
        self.candidates(entry).find_map(|pair| match &**self.injector.tried.get(&pair)? {
            Attempt::Woven(strike) => Some(self.injector.test_count(pair.0, strike)),
            _ => None,
        })
    }

    fn finish(mut self) -> Selection {
        let model = self.injector.model;
        let mut selection = Selection { goals: std::mem::take(&mut self.goals), ..Selection::default() };
        for entry in &self.injector.entries {
            selection.goals.extend(
                entry
                    .unserved
                    .iter()
                    .map(|(status, why)| Goal::missed(entry.id(model), *status, why.clone())),
            );
        }
        // Only a spec without machines has a failure without a state.
        for failure in model.failures.iter().filter(|_| model.behaviour().next().is_none()) {
            let why = "the spec has no machine in which it could strike";
            selection.goals.push(Goal::missed(GoalKind::Failure.id(&failure.name), Status::Infeasible, why));
        }
        if let Some(why) = &self.injector.doubt {
            selection.goals.push(Goal::missed(
                GoalKind::Failure.id("behavioural-tests"),
                Status::Unknown,
                &**why,
            ));
        }
        let mut names = Names::default();
        let (mut taken, mut paused) =
            (BTreeMap::<_, BTreeSet<TransitionId>>::new(), BTreeMap::<_, Vec<_>>::new());
        let mut shown = BTreeMap::<FailureId, bool>::new();
        for (pair @ (failure, _), goals) in std::mem::take(&mut self.pairs) {
            let Attempt::Woven(strike) = &*self.attempt(pair) else { continue };
            let tests =
                (0..self.injector.test_count(failure, strike)).map(|_| names.after(&goals[0])).collect();
            let choice = Choice { pair, goals, tests };
            if let Some(mitigation) = model.failures[failure].mitigation {
                taken.entry(mitigation).or_default().extend(strike.paths.iter().flat_map(|path| &path.taken));
                if let Some(clock) = strike.paths.iter().find_map(|path| path.paused) {
                    paused
                        .entry(mitigation)
                        .or_default()
                        .extend(choice.tests.iter().map(|id| (id.clone(), clock)));
                }
            } else if shown.get(&failure) != Some(&true) {
                shown.insert(failure, self.injector.changes_an_output(&self.interp, pair));
            }
            selection.chosen.push(choice);
        }
        selection.warnings = warnings(model, &shown, &paused, &taken);
        selection
    }
}

fn warnings(
    model: &Model,
    shown: &BTreeMap<FailureId, bool>,
    paused: &BTreeMap<MitigationId, Vec<(String, TransitionId)>>,
    taken: &BTreeMap<MitigationId, BTreeSet<TransitionId>>,
) -> Vec<String> {
    let mut warnings = Vec::new();
    for failure in shown.iter().filter(|(_, shows)| !**shows).map(|(&id, _)| &model.failures[id]) {
        warnings.push(format!(
            "the fault of `{}` changes no output of its tests, so they would pass without it ({})",
            failure.name,
            model.place(failure.span)
        ));
    }
    for (&id, tests) in paused {
        let ((test, clock), mitigation) = (&tests[0], &model.mitigations[id]);
        let others = if tests.len() > 1 { format!(" and {} more", tests.len() - 1) } else { String::new() };
        warnings.push(format!(
            "in test {test}{others}, a clock such as that of `{}` stands still while `{}` runs; if the code keeps its timers running, write `mitigation {1} alongside` ({})",
            model.transitions[*clock].id,
            mitigation.name,
            model.place(mitigation.span)
        ));
    }
    for (id, transition) in model.transitions.iter_enumerated() {
        let mitigation = model.machines[transition.machine].mitigation;
        if mitigation.and_then(|it| taken.get(&it)).is_some_and(|taken| !taken.contains(&id)) {
            warnings.push(format!(
                "no test takes `{}` of a mitigation ({})",
                transition.id,
                model.place(transition.span)
            ));
        }
    }
    warnings
}
