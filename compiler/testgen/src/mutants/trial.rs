//! Deciding all mutants within a fixed amount of work.
//!
//! First the given tests are played to each mutant. One search of the spec then shows which of the rest sit
//! in a place that no run reaches. Each that remains is hunted, in rounds of growing budgets, and every run
//! found is played to those after it. Threads work on batches whose results are taken in order, so the
//! outcome is the same for any number of them.

use std::sync::OnceLock;

use faultweave_model::interp::{Interpreter, Trace};
use faultweave_model::ir::{FaultId, Model, Transition};
use faultweave_model::part::Part;
use faultweave_model::suite::Run;
use faultweave_search::{Answer, Doubt, Limits, Query, Scope, Searcher, Target, Unknown};
use indexmap::IndexMap;
use rayon::prelude::*;

use super::Mutant;
use super::change::{self, Change};
use super::hunt::{Ground, Hunt, Runs};
use super::script::{Ending, Script};
use super::walks;
use crate::rig::Withheld;

/// How many mutants are played to, and how many are hunted, side by side.
const PLAYED_TOGETHER: usize = 64;
const HUNTED_TOGETHER: usize = 8;

/// The budget of a search in the first round, which settles small specs, and in the second, which is the
/// least that gives the symbolic engine a turn; and by what it grows in each further one.
const FIRST_BUDGET: u64 = 30_000;
const SECOND_BUDGET: u64 = 1_000_000;
const GROWTH: u64 = 6;

/// How many of the latest runs are tried as the beginning of the next, and the budget of each attempt.
const EXTENDED_RUNS: usize = 3;
const EXTENSION_BUDGET: u64 = 20_000;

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

pub struct Trial<'a> {
    ground: Ground<'a>,
    bare: Model,
    mutants: &'a [Mutant],
    rules: Rules<'a>,
    usable: Vec<FaultId>,
    /// The given tests, and then the runs that were found.
    pub scripts: Vec<Script>,
    given: usize,
    /// Made once a search has run out of budget.
    walks: OnceLock<Vec<Script>>,
    pub fates: Vec<Fate>,
    work_left: u64,
}

impl<'a> Trial<'a> {
    pub fn new(
        model: &'a Model,
        mutants: &'a [Mutant],
        tests: Vec<Trace>,
        rules: Rules<'a>,
        work: u64,
        limits: &'a Limits,
    ) -> Self {
        let ground = Ground::new(rules.part.map_or(model, |part| &part.world), limits);
        let scripts = Vec::from_iter(tests.into_iter().map(|trace| {
            Script::new(&ground.spec, trace).expect("each step of a test that was replayed settles")
        }));
        Trial {
            ground,
            bare: change::implementation(model),
            mutants,
            usable: model.faults.indices().filter(|fault| !rules.withheld.contains(fault)).collect(),
            rules,
            given: scripts.len(),
            scripts,
            walks: OnceLock::new(),
            fates: vec![Fate::Open(Doubt::Budget.into()); mutants.len()],
            work_left: work,
        }
    }

    /// Decides what it can of the mutants that are open.
    pub fn decide(&mut self) {
        // Where the work runs out, those that were decided are then a fair sample.
        let mut open =
            Vec::from_iter((0..self.mutants.len()).filter(|&at| matches!(self.fates[at], Fate::Open(_))));
        fastrand::Rng::with_seed(0).shuffle(&mut open);
        let mut open = self.play_given(&open);
        self.settle_unreached(&open);
        let mut budget = FIRST_BUDGET;
        while self.work_left > 0 && !open.is_empty() {
            open.retain(|&at| matches!(&self.fates[at], Fate::Open(it) if it.doubt == Doubt::Budget));
            for batch in open.chunks(HUNTED_TOGETHER) {
                if self.may_go_on() {
                    self.hunt(
                        batch,
                        budget.min(self.work_left.div_ceil(batch.len() as u64).max(SECOND_BUDGET)),
                    );
                }
            }
            budget = budget.saturating_mul(GROWTH).max(SECOND_BUDGET);
        }
        if let Err(doubt) = self.ground.limits.check() {
            for fate in self.fates.iter_mut().filter(|fate| matches!(fate, Fate::Open(_))) {
                *fate = Fate::Open(doubt.clone().into());
            }
        }
    }

    fn may_go_on(&mut self) -> bool {
        if self.ground.limits.check().is_err() {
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
        let mut played = 0;
        let relevant = scripts.into_iter().filter(|&it| self.scripts[it].may_kill(&self.mutants[at]));
        let fate = relevant.take_while(|_| self.ground.limits.check().is_ok()).find_map(|script| match self
            .scripts[script]
            .play(mutant, &mut played)
        {
            Ending::Killed(steps) => Some(Fate::Killed { script, steps }),
            _ => None,
        });
        (fate, self.ground.copy_work() + played * self.ground.step_work)
    }

    /// Plays the given tests to as many of `open` as half of the work allows, and gives those that survive.
    fn play_given(&mut self, open: &[usize]) -> Vec<usize> {
        let (reserve, mut alive) = (self.work_left / 2, Vec::new());
        for batch in open.chunks(PLAYED_TOGETHER) {
            // What no survivor needs may as well go to the others.
            if !self.may_go_on() || self.work_left < reserve.min(alive.len() as u64 * SECOND_BUDGET) {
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
        let mut probed = self.ground.spec.model.clone();
        let mut places = IndexMap::<Target, Vec<usize>>::new();
        for (at, mutant) in open.iter().map(|&at| (at, &self.mutants[at])) {
            let transitions = match (&mutant.change, mutant.taken) {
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
                (_, Some(place)) if !self.scripts.iter().any(|script| script.taken.contains(&place)) => {
                    change::written_at(&probed, place)
                }
                _ => continue,
            };
            places.entry(Target::Took(transitions)).or_default().push(at);
        }
        if places.is_empty() || !self.may_go_on() {
            return;
        }
        let mut searcher =
            Searcher::new(&probed, places.keys().cloned().collect(), Scope::all(&probed), self.ground.limits);
        let answers =
            searcher.reach(&Query { budget: Some(self.work_left / 8), ..Query::about(0..places.len()) });
        self.spend(searcher.work());
        for (mutants, _) in places.values().zip(answers).filter(|(_, answer)| *answer == Answer::Unreachable)
        {
            mutants.iter().for_each(|&at| self.fates[at] = Fate::Equivalent);
        }
    }

    fn hunt(&mut self, batch: &[usize], budget: u64) {
        let known = self.scripts.len();
        let results: Vec<_> = batch.par_iter().map(|&at| self.hunt_one(at, budget)).collect();
        let mut found = Vec::new();
        for (&at, (result, work)) in batch.iter().zip(results) {
            self.spend(work);
            match result {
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
            self.fates[at] = self.play(at, &mutant, fresh).0.unwrap_or_else(|| self.adopt(&mutant, trace));
        }
    }

    /// A new run that kills mutant number `at`, or else its fate; and the work done.
    fn hunt_one(&self, at: usize, budget: u64) -> (Result<Trace, Fate>, u64) {
        let model = self.model_of(at);
        let mutant = Interpreter::new(&model);
        let (fate, mut played) = self.play(at, &mutant, self.given..self.scripts.len());
        if let Some(fate) = fate {
            return (Err(fate), played);
        }
        let all = Vec::from_iter(model.faults.indices());
        let max_faults = self.rules.max_faults.filter(|&most| (most as usize) < self.usable.len());
        let none = Runs { faults: &[], max_faults: None };
        let allowed = if max_faults == Some(0) { none } else { Runs { faults: &self.usable, max_faults } };
        let any = if max_faults.is_some() { allowed } else { Runs { faults: &all, max_faults } };
        let mut stages = vec![none, allowed, any];
        stages.dedup();

        let mut hunt = Hunt::new(&self.ground, &mutant);
        let result = stages.into_iter().find_map(|runs| match hunt.search(runs, None, budget) {
            Answer::Reached(trace) if runs == none || runs == allowed => Some(Ok(trace)),
            Answer::Reached(trace) => {
                let (fault, _) = self.rules.withheld.blame(&model, &trace);
                Some(Err(Fate::Excluded(format!("it shows only under {fault}"))))
            }
            Answer::Unknown(unknown) => {
                let lucky =
                    if budget == FIRST_BUDGET { self.try_walks(at, &mutant, &mut played) } else { None };
                Some(lucky.ok_or(Fate::Open(unknown)))
            }
            Answer::Unreachable => None,
        });
        let unshown = match max_faults {
            Some(most) => Fate::Excluded(format!("no run within --max-faults {most} kills it")),
            None => Fate::Equivalent,
        };
        (result.unwrap_or(Err(unshown)), played + hunt.work)
    }

    /// A short run, cut from a random walk, that kills mutant number `at`. It adds to `work`.
    fn try_walks(&self, at: usize, mutant: &Interpreter<'_>, work: &mut u64) -> Option<Trace> {
        let (ground, mut steps) = (&self.ground, 0);
        let faults = if self.rules.max_faults == Some(0) { &[][..] } else { &self.usable };
        let all = self
            .walks
            .get_or_init(|| walks::walks(ground, faults))
            .iter()
            .take_while(|_| ground.limits.check().is_ok());
        let killing = all.filter(|walk| walk.may_kill(&self.mutants[at])).find_map(|walk| {
            if let Ending::Killed(needed) = walk.play(mutant, &mut steps) {
                Some(walk.beginning(needed))
            } else {
                None
            }
        });
        let shortened = killing.map(|trace| walks::shorten(ground, mutant, trace, &mut steps));
        *work += steps * self.ground.step_work;
        shortened
    }

    /// Adds `trace`, which kills `mutant`, unless one of the latest runs can be led on to do so in fewer steps.
    fn adopt(&mut self, mutant: &Interpreter<'_>, trace: Trace) -> Fate {
        let mut hunt = Hunt::new(&self.ground, mutant);
        let length = |trace: &Trace| Run::record(&self.ground.spec, trace).steps.len();
        // A test of its own costs a reset as well.
        let alone = length(&trace) + 1;
        let extended = (self.given..self.scripts.len()).rev().take(EXTENDED_RUNS).find_map(|at| {
            let (script, faults) = (&self.scripts[at], self.scripts[at].trace.faults());
            let so_far = length(&script.trace);
            if so_far >= self.rules.max_length || faults != trace.faults() {
                return None;
            }
            let longer = hunt
                .search(Runs { faults: &faults, max_faults: None }, Some(script), EXTENSION_BUDGET)
                .into_trace()?;
            (length(&longer) <= self.rules.max_length.min(so_far + alone)).then_some((at, longer))
        });
        let work = hunt.work;
        self.spend(work);
        let (at, trace) = extended.unwrap_or((self.scripts.len(), trace));
        let steps = trace.steps.len();
        let script = Script::new(&self.ground.spec, trace).expect("each step of a run that kills settles");
        self.scripts.splice(at..self.scripts.len().min(at + 1), [script]);
        Fate::Killed { script: at, steps }
    }

    /// Hands the mutants of each run that was found over to the others, if those kill them all.
    pub fn consolidate(&mut self) {
        let mut kept = Vec::from_iter(self.given..self.scripts.len());
        for needless in kept.clone().into_iter().take_while(|_| self.ground.limits.check().is_ok()) {
            let others = || kept.iter().copied().filter(|&other| other != needless);
            let victims = (0..self.fates.len())
                .filter(|&at| matches!(self.fates[at], Fate::Killed { script, .. } if script == needless));
            let handed: Option<Vec<_>> = victims
                .map(|at| Some((at, self.play(at, &Interpreter::new(&self.model_of(at)), others()).0?)))
                .collect();
            if let Some(handed) = handed {
                handed.into_iter().for_each(|(at, fate)| self.fates[at] = fate);
                kept.retain(|&other| other != needless);
            }
        }
    }
}
