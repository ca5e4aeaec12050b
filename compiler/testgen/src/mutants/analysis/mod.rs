//! Deciding all mutants within a fixed amount of work.
//!
//! First the given tests are played to each mutant. One search of the spec then shows which of the rest sit
//! in a place that no run reaches. Each that remains is searched for, in rounds of growing budgets, and every run
//! found is played to those after it. Threads work on batches whose results are taken in order, so the
//! outcome is the same for any number of them.

mod probe;
mod search;
mod trim;

use std::ops::Range;
use std::sync::OnceLock;

use faultweave_model::interp::{Interpreter, Trace};
use faultweave_model::ir::{FaultId, Model, Transition};
use faultweave_model::part::Part;
use faultweave_model::suite::{GoalKind, Run};
use faultweave_search::{
    Comparison, Difference, Doubt, Ending, Equivalence, Follower, Leader, Limits, Masking, Prover, Query,
    Scope, Script, Target, Unknown,
};
use indexmap::IndexMap;
use rayon::prelude::*;

use super::change::{self, Change};
use super::mutant::{Kind, Mutant, MutatedPart};
use super::polling::has_polls;
use crate::withheld::Withheld;

/// How many mutants are played to, and how many are searched for, side by side.
const PLAYED_TOGETHER: usize = 64;
const SEARCHED_TOGETHER: usize = 8;

/// How many bugs stay together when their order is shuffled.
const NEIGHBOURS: usize = 64;

/// The least budget of a search in the first round, which settles most mutants; and by what it grows in each further one.
const FIRST_BUDGET: u64 = 400_000;
const GROWTH: u64 = 7;

/// A round is the last if the work that is left would not give each mutant so many times its budget.
const LAST_ROUND: u64 = 3;

/// No search gets more than this part of all the work. A bug that takes long is nearly always equivalent, and gets less.
const LARGEST_PART: u64 = 3;
const LARGEST_PART_OF_BUGS: u64 = 60;

/// The work that goes into making some of the runs needless.
const CONSOLIDATION: u64 = 20_000_000;

/// The work that goes into ruling out run-time errors of the spec, which could hide a difference.
const ERRORS: u64 = 100_000_000;

/// How many of the latest runs are tried as the beginning of the next, and the budget of each attempt.
const EXTENDED_RUNS: usize = 3;
const EXTENSION_BUDGET: u64 = 20_000;

/// The same for a bug with a probe, for which only the latest run is tried.
const PROBE_BUDGET: u64 = 150_000;

/// What is known of a mutant.
#[derive(Clone, Debug)]
pub enum Fate {
    /// So many steps of that script kill it.
    Killed {
        script: usize,
        steps: usize,
    },
    Equivalent,
    /// No run that the rules allow kills it, for this reason.
    Excluded(String),
    Open(Unknown),
}

/// Which runs may be added.
pub struct Rules<'a> {
    /// The machines under test. Only what they send then kills a mutant.
    pub part: Option<&'a Part>,
    /// The faults that none of them injects.
    pub withheld: Withheld,
    pub max_faults: Option<u32>,
    /// Up to how many steps a run may be led on to kill a further mutant.
    pub max_length: usize,
}

pub struct MutationAnalysis<'a> {
    model: &'a Model,
    spec: &'a Interpreter<'a>,
    leader: Leader<'a>,
    /// The same for the spec that may be asked for deliveries where it has none.
    polled: &'a Interpreter<'a>,
    polled_leader: Leader<'a>,
    /// The mutants that only such a request is known to kill, each with its run.
    polls: Vec<(usize, Trace)>,
    limits: &'a Limits,
    bare: Model,
    mutants: &'a [Mutant],
    differences: Vec<OnceLock<Difference>>,
    rules: Rules<'a>,
    /// The sets of faults that are tried in turn: none, those that a test may inject, and all.
    stages: Vec<Vec<FaultId>>,
    /// The given tests, and then the runs that were found.
    pub scripts: Vec<Script>,
    given: usize,
    pub fates: Vec<Fate>,
    progress: Vec<Progress>,
    work_left: u64,
}

/// How far the search for a run that kills a mutant has come.
#[derive(Clone, Copy, Default)]
struct Progress {
    /// How many of the stages are proved not to kill it, and how many of the runs that were found it has survived.
    stages: usize,
    survived: usize,
    /// The budget of its last search; 0 before the first.
    budget: u64,
}

impl Progress {
    /// The budget of its next search, for which at most `share` can be spared, if that is worth having.
    fn next_budget(self, share: u64) -> Option<u64> {
        if self.budget == 0 {
            return Some((share / GROWTH).clamp(FIRST_BUDGET, FIRST_BUDGET * GROWTH / 2));
        }
        // Each search begins anew, so where no much longer one could follow, this one takes its whole share.
        let wanted = self.budget * GROWTH;
        Some(if wanted * LAST_ROUND > share { share } else { wanted }).filter(|&it| it >= self.budget / 2 * 3)
    }
}

impl<'a> MutationAnalysis<'a> {
    /// The analysis of `mutants` of `model`, which are to follow the runs of `spec`, and of that if it is `polled`.
    pub fn new(
        (model, [spec, polled]): (&'a Model, [&'a Interpreter<'a>; 2]),
        mutants: &'a [Mutant],
        tests: Vec<Trace>,
        mut rules: Rules<'a>,
        limits: &'a Limits,
    ) -> Self {
        let script = |trace| Script::new(spec, trace).expect("each step of a test that was replayed settles");
        let scripts = Vec::from_iter(tests.into_iter().map(script));
        let usable = Vec::from_iter(model.faults.indices().filter(|fault| !rules.withheld.contains(fault)));
        rules.max_faults = rules.max_faults.filter(|&most| (most as usize) < usable.len());
        let mut stages = vec![Vec::new(), usable, spec.model.faults.indices().collect()];
        stages.truncate(rules.max_faults.map_or(3, |most| 1 + usize::from(most > 0)));
        stages.dedup();
        let scope = Scope { max_faults: rules.max_faults, ..Scope::all(spec.model) };
        // The first stage has no faults.
        let progress = |it: &Mutant| Progress { stages: it.fault().map_or(0, |_| 1), ..Progress::default() };
        MutationAnalysis {
            model,
            spec,
            leader: Leader::new(spec, scope.clone(), Equivalence::Outputs, limits).with_known_runs(&scripts),
            polled,
            polled_leader: Leader::new(polled, scope, Equivalence::Outputs, limits),
            polls: Vec::new(),
            limits,
            bare: change::implementation(model),
            mutants,
            differences: vec![OnceLock::new(); mutants.len()],
            rules,
            stages,
            given: scripts.len(),
            scripts,
            fates: vec![Fate::Open(Doubt::Budget.into()); mutants.len()],
            progress: mutants.iter().map(progress).collect(),
            work_left: 0,
        }
    }

    /// Decides what it can of the open mutants in `group`, with so much `work`.
    pub fn decide(&mut self, group: Range<usize>, work: u64) {
        self.work_left = work;
        // Where the work runs out, those that were decided are then a fair sample.
        let mut open = Vec::from_iter(group.clone().filter(|&at| matches!(self.fates[at], Fate::Open(_))));
        // Bugs that stand together are mostly about one state, and one run can take them on in a few steps.
        let are_bugs = self.mutants.get(group.start).is_some_and(|it| it.kind == Kind::Bug);
        let together = if are_bugs { NEIGHBOURS } else { 1 };
        let mut blocks = Vec::from_iter(open.chunks(together));
        fastrand::Rng::with_seed(0).shuffle(&mut blocks);
        open = blocks.concat();
        let mut open = self.play_given(&open);
        let all = Scope { max_faults: self.rules.max_faults, ..Scope::all(self.spec.model) };
        let masked = Masking::new(self.spec.model, self.limits).doubt(&all, Some(ERRORS));
        self.settle_unreached(&open);
        let most =
            FIRST_BUDGET.max(self.work_left / if are_bugs { LARGEST_PART_OF_BUGS } else { LARGEST_PART });
        while !open.is_empty() {
            let mut again = Vec::new();
            for (number, batch) in open.chunks(SEARCHED_TOGETHER).enumerate() {
                // Some will be done early.
                let share =
                    (self.work_left / (open.len() - number * SEARCHED_TOGETHER) as u64 / 3 * 4).min(most);
                let budgets =
                    batch.iter().filter_map(|&at| Some((at, self.progress[at].next_budget(share)?)));
                let batch = Vec::from_iter(budgets);
                if self.may_go_on() {
                    self.search_batch(&batch);
                    again.extend(batch.iter().map(|it| it.0));
                }
            }
            again.retain(|&at| matches!(&self.fates[at], Fate::Open(it) if it.doubt == Doubt::Budget));
            open = again;
        }
        self.adopt_polls();
        for fate in &mut self.fates[group] {
            match (&fate, self.limits.check(), &masked) {
                (Fate::Open(_), Err(doubt), _) => *fate = Fate::Open(doubt.into()),
                (Fate::Equivalent, _, Some(why)) => *fate = Fate::Open(why.clone()),
                _ => {}
            }
        }
    }

    /// Cuts the runs that were found short after their last kill, and drops those without one. They then count as given.
    pub fn settle_runs(&mut self) {
        let mut needed = vec![0; self.scripts.len()];
        for fate in &self.fates {
            if let Fate::Killed { script, steps } = *fate {
                needed[script] = needed[script].max(steps);
            }
        }
        let mut places = Vec::from_iter(0..self.given);
        for (script, &steps) in self.scripts.split_off(self.given).iter().zip(&needed[self.given..]) {
            places.push(self.scripts.len());
            self.scripts.extend(Script::new(self.spec, script.beginning(steps)).filter(|_| steps > 0));
        }
        for fate in &mut self.fates {
            if let Fate::Killed { script, .. } = fate {
                *script = places[*script];
            }
        }
        self.given = self.scripts.len();
    }

    /// Adds the runs with polls that are needed. They come last, so that nothing else depends on them.
    fn adopt_polls(&mut self) {
        for (at, trace) in std::mem::take(&mut self.polls) {
            let (fate, _) =
                self.play(at, &Interpreter::new(&self.model_of(at)), self.given..self.scripts.len());
            self.fates[at] = fate.unwrap_or_else(|| {
                let killed = Fate::Killed { script: self.scripts.len(), steps: trace.steps.len() };
                self.scripts
                    .push(Script::new(self.spec, trace).expect("each step of a run that kills settles"));
                killed
            });
        }
    }

    fn may_go_on(&mut self) -> bool {
        if self.limits.check().is_err() {
            self.work_left = 0;
        }
        self.work_left > 0
    }

    fn spend(&mut self, work: u64) {
        self.work_left = self.work_left.saturating_sub(work);
    }

    fn model_of(&self, at: usize) -> Model {
        let mut model = self.bare.clone();
        self.mutants[at].change.apply(self.mutants[at].place, &mut model);
        match self.rules.part {
            Some(part) => part.world_of(model),
            None => model,
        }
    }

    /// The first of `scripts` that kills mutant number `at`, and the work that it took to tell.
    fn play(
        &self,
        at: usize,
        mutant: &Interpreter<'_>,
        scripts: impl IntoIterator<Item = usize>,
    ) -> (Option<Fate>, u64) {
        let (follower, mut work) = (self.follower(at, mutant), 0);
        let may_kill = |&script: &usize| match self.mutants[at].fault() {
            // Other faults could hide what else the code does about this one.
            Some(fault) if self.mutants[at].id.kind() == GoalKind::Effect => {
                self.scripts[script].trace.faults() == [fault]
            }
            Some(_) => !self.scripts[script].trace.faults().is_empty(),
            None => true,
        };
        let fate = scripts.into_iter().filter(may_kill).take_while(|_| self.limits.check().is_ok()).find_map(
            |script| {
                let Ending::Departs(steps) = self.scripts[script].play(&follower, &mut work) else {
                    return None;
                };
                Some(Fate::Killed { script, steps })
            },
        );
        // Its model was made for this.
        (fate, work + self.copying_work())
    }

    /// The work of making a copy of the model.
    fn copying_work(&self) -> u64 {
        40 * (self.bare.transitions.len() + self.bare.states.len()) as u64
    }

    fn follower<'f>(&'f self, at: usize, mutant: &'f Interpreter<'f>) -> Follower<'f> {
        let difference = self.differences[at].get_or_init(|| self.mutants[at].difference(self.spec));
        Follower {
            leader: self.spec,
            interp: mutant,
            equivalence: Equivalence::Outputs,
            difference: Some(difference),
        }
    }

    /// Plays the given tests to as many of `open` as half of the work allows, and gives those that survive.
    fn play_given(&mut self, open: &[usize]) -> Vec<usize> {
        let (reserve, mut alive) = (self.work_left / 2, Vec::new());
        for batch in open.chunks(PLAYED_TOGETHER) {
            // What no survivor needs may as well go to the others.
            if !self.may_go_on() || self.work_left < reserve.min(alive.len() as u64 * FIRST_BUDGET) {
                break;
            }
            let play = |&at: &usize| self.play(at, &Interpreter::new(&self.model_of(at)), 0..self.given);
            for (&at, (fate, work)) in batch.iter().zip(batch.par_iter().map(play).collect::<Vec<_>>()) {
                self.spend(work);
                match fate {
                    Some(fate) => self.fates[at] = fate,
                    None => alive.push(at),
                }
            }
        }
        alive
    }

    /// Proves those equivalent that only act in a transition that no run takes.
    fn settle_unreached(&mut self, open: &[usize]) {
        let mut probed = self.spec.model.clone();
        let mut places = IndexMap::<Target, Vec<usize>>::new();
        for (at, mutant) in open.iter().map(|&at| (at, &self.mutants[at])) {
            let transitions = match (&mutant.change, mutant.mutated_part) {
                (&Change::Copy(original), _) => {
                    // The state has no transition for this trigger, nor has any state around it, so one
                    // that does nothing changes nothing, and hides no other probe.
                    let probes = change::copy(&mut probed, original, mutant.place);
                    for &id in &probes {
                        let Transition { guard, target, body, .. } = &mut probed.transitions[id];
                        (*guard, *target, *body) = Default::default();
                    }
                    probes
                }
                (_, MutatedPart::Body(place)) if !self.scripts.iter().any(|script| script.takes(place)) => {
                    change::written_at(&probed, place)
                }
                _ => continue,
            };
            places.entry(Target::Took(transitions)).or_default().push(at);
        }
        if places.is_empty() || !self.may_go_on() {
            return;
        }
        let prover = Prover::new(&probed, places.keys().cloned().collect(), Scope::all(&probed), self.limits);
        let answers = prover.reach(&Query {
            budget: Some(self.work_left / 32),
            any_run: true,
            ..Query::about(0..places.len())
        });
        self.spend(prover.work());
        for (mutants, _) in places.values().zip(answers).filter(|(_, answer)| answer.is_unreachable()) {
            mutants.iter().for_each(|&at| self.fates[at] = Fate::Equivalent);
        }
    }

    fn search_batch(&mut self, batch: &[(usize, u64)]) {
        let known = self.scripts.len();
        let results: Vec<_> = batch.par_iter().map(|&(at, budget)| self.search_one(at, budget)).collect();
        let mut found = Vec::new();
        for (&(at, budget), (result, stages, work)) in batch.iter().zip(results) {
            self.spend(work);
            // The latest runs may yet be led on.
            self.progress[at] =
                Progress { stages, survived: (known - self.given).saturating_sub(EXTENDED_RUNS), budget };
            match result {
                Ok(trace) if has_polls(&trace) => {
                    self.fates[at] = Fate::Open(Doubt::Preempted.into());
                    self.polls.push((at, trace));
                }
                Ok(trace) => found.push((at, trace)),
                Err(fate) => self.fates[at] = fate,
            }
        }
        // A long run is the more likely to kill the others too.
        found.sort_by_key(|(_, trace)| std::cmp::Reverse(trace.steps.len()));
        for (at, trace) in found {
            let model = self.model_of(at);
            let mutant = Interpreter::new(&model);
            let fresh = known.saturating_sub(EXTENDED_RUNS).max(self.given)..self.scripts.len();
            self.fates[at] =
                self.play(at, &mutant, fresh).0.unwrap_or_else(|| self.adopt(at, &mutant, trace));
        }
    }

    /// Adds `trace`, which kills `mutant`, unless one of the latest runs can be led on to do so in fewer steps.
    fn adopt(&mut self, number: usize, mutant: &Interpreter<'_>, trace: Trace) -> Fate {
        let comparison = Comparison::new(&self.leader, self.follower(number, mutant));
        let length = |trace: &Trace| Run::record(self.spec, trace).steps.len();
        // A test of its own costs a reset as well.
        let alone = length(&trace) + 1;
        let (probe, mut probing) = (self.probe(number), 0);
        let extended = (self.given..self.scripts.len())
            .rev()
            .take(if probe.is_some() { 1 } else { EXTENDED_RUNS })
            .find_map(|at| {
                let (script, faults) = (&self.scripts[at], self.scripts[at].trace.faults());
                let so_far = length(&script.trace);
                if so_far >= self.rules.max_length || faults != trace.faults() {
                    return None;
                }
                let query = Query {
                    faults: Some(&faults),
                    budget: Some(EXTENSION_BUDGET),
                    any_run: true,
                    ..Query::default()
                };
                let longer = match &probe {
                    Some(probe) => self
                        .catch((probe, &comparison), Some(script), &faults, (PROBE_BUDGET, &mut probing))
                        .run()?,
                    None => comparison.departure(Some(script), &query).into_trace()?,
                };
                let is_longer = longer.steps.len() > script.trace.steps.len();
                (is_longer && length(&longer) <= self.rules.max_length.min(so_far + alone))
                    .then_some((at, longer))
            });
        let work = comparison.work() + probing;
        self.spend(work);
        let (at, trace) = extended.unwrap_or((self.scripts.len(), trace));
        let steps = trace.steps.len();
        let script = Script::new(self.spec, trace).expect("each step of a run that kills settles");
        self.scripts.splice(at..self.scripts.len().min(at + 1), [script]);
        Fate::Killed { script: at, steps }
    }

    /// Hands the mutants of each run that was found over to the others, if those kill them all and that is soon seen.
    pub fn consolidate(&mut self) {
        let found = (self.given..self.scripts.len()).filter(|&at| !has_polls(&self.scripts[at].trace));
        let (mut kept, mut work) = (Vec::from_iter(found), 0);
        for needless in kept.clone() {
            let others = || kept.iter().copied().filter(|&other| other != needless);
            let kills = (0..self.fates.len())
                .filter(|&at| matches!(self.fates[at], Fate::Killed { script, .. } if script == needless));
            let hand_over = |at| {
                (work < CONSOLIDATION && self.limits.check().is_ok()).then_some(())?;
                let (fate, played) = self.play(at, &Interpreter::new(&self.model_of(at)), others());
                work += played;
                Some((at, fate?))
            };
            if let Some(handed) = kills.map(hand_over).collect::<Option<Vec<_>>>() {
                handed.into_iter().for_each(|(at, fate)| self.fates[at] = fate);
                kept.retain(|&other| other != needless);
            }
        }
    }
}
