//! The engines that work on the miter of one search, and what they learn from each other.
//!
//! The miter takes cells and gates of the two sides to be equal. Simulation shows which of those guesses are wrong.
//! A solver's run that shows another is in turn a state for simulation to go on from.

use std::sync::Arc;

use faultweave_model::interp::{Config, Move};
use faultweave_model::ir::FaultId;
use rustc_hash::FxHashMap;

use super::{Comparison, Follower, Reaction};
use crate::circuit::{Circuit, Lanes, MAX_ROOTS, Miter, Root, System, View};
use crate::engines::bmc::Bmc;
use crate::engines::houdini::Houdini;
use crate::engines::ic3::Ic3;
use crate::engines::induction::Induction;
use crate::engines::seeded_bmc::SeededBmc;
use crate::engines::simulation::{Corpus, Reached, Set, SharedCorpus, Simulation, Stimuli};
use crate::engines::{Engine, Method};
use crate::witness::RawStep;

/// How many words of sample steps gates are compared in at first, and at most.
const FIRST_SAMPLES: usize = 24;
const MAX_SAMPLES: usize = 64;

pub struct Speculation<'c> {
    comparison: &'c Comparison<'c>,
    sides: [&'c Circuit; 2],
    miter: Miter<'c>,
    faults: Vec<FaultId>,
    is_from_start: bool,
    corpus: SharedCorpus,
    /// The systems that have been made since it last learnt something.
    systems: Vec<(View, Arc<System<'c>>)>,
    /// How much the miter had learnt when each engine was made.
    made: FxHashMap<Method, usize>,
    /// Whether the gates have been compared in samples.
    is_sampled: bool,
    /// Whether it has come to IC3, from which on proofs are worth the leader's lemmas.
    is_thorough: bool,
}

impl<'c> Speculation<'c> {
    /// Nothing if a side has no circuit, there are too many ways to start, or the follower departs in one.
    pub fn new(
        comparison: &'c Comparison<'c>,
        from: Option<[&Config; 2]>,
        faults: &[FaultId],
    ) -> Option<Self> {
        let Comparison { leader, follower, .. } = comparison;
        follower.interp.failure.is_none().then_some(())?;
        let sides = [leader.circuit()?, comparison.circuit()?];
        let root = |(start, config, record): &(RawStep, Config, _)| {
            let Reaction::Alike(own) = follower.react(&follower.interp.blank(), &Move::Start, record, config)
            else {
                return None;
            };
            Some(Root { state: encode(follower, sides, [config, &own.end.ok()?]), way: vec![start.clone()] })
        };
        let roots = match from {
            Some(both) => vec![Root { state: encode(follower, sides, both), way: Vec::new() }],
            None => leader.starts()?.iter().map(root).collect::<Option<_>>()?,
        };
        (1..=MAX_ROOTS).contains(&roots.len()).then_some(())?;
        let corpus = SharedCorpus::new(Corpus::new(&roots));
        let miter = Miter::new(follower.leader.model, sides, follower.matching(sides)?, roots);
        let (systems, made) = Default::default();
        Some(Speculation {
            comparison,
            sides,
            miter,
            faults: faults.to_vec(),
            is_from_start: from.is_none(),
            corpus,
            systems,
            made,
            is_sampled: false,
            is_thorough: false,
        })
    }

    /// An engine with a circuit. If it `is_breadth_first`, it takes one tick at a time.
    pub fn engine(&mut self, method: Method, is_breadth_first: bool) -> Option<Box<dyn Engine + 'c>> {
        let leader = self.comparison.leader;
        let engine: Box<dyn Engine> = match method {
            Method::Simulation => Box::new(self.simulation()?),
            Method::SeededBmc => {
                self.separate_cells();
                Box::new(SeededBmc::new(self.simulation()?, self.system(View::Runs), leader.limits))
            }
            Method::Bmc => {
                self.separate_cells();
                Box::new(Bmc::new(
                    self.system(if is_breadth_first { View::Proofs } else { View::Runs }),
                    leader.limits,
                ))
            }
            Method::Induction => {
                self.separate_cells();
                Box::new(Induction::new(self.system(View::Proofs), leader.limits))
            }
            Method::Houdini => {
                self.separate_cells();
                let presimulation = leader.presimulation(&self.faults)?;
                let guesses = self.miter.guesses(self.corpus.read().words());
                Box::new(Houdini::new(
                    self.system(View::Lemmas),
                    presimulation.stimuli.clone(),
                    guesses,
                    leader.limits,
                ))
            }
            _ => {
                self.is_thorough = true;
                self.sample_gates();
                Box::new(Ic3::new(self.system(View::Swept), self.corpus.clone(), leader.limits))
            }
        };
        self.made.insert(method, self.miter.lessons);
        Some(engine)
    }

    fn simulation(&mut self) -> Option<Simulation<'c>> {
        let leader = self.comparison.leader;
        let presimulation = leader.presimulation(&self.faults)?;
        if self.is_from_start && self.corpus.read().seeds.is_empty() {
            let root = |it: &Root| Root { state: self.miter.doubled(&it.state), way: it.way.clone() };
            let checkpoints = Vec::from_iter(presimulation.checkpoints.iter().map(root));
            let first = self.miter.add_extra_roots(checkpoints);
            let starts = leader.starts()?.len();
            let seed = |it: &Reached| {
                let root = it.root.checked_sub(starts).map_or(it.root, |checkpoint| first + checkpoint);
                it.moved(root, self.miter.doubled(&it.state))
            };
            self.corpus.write().seeds = presimulation.corpus.iter().map(seed).collect();
        }
        let system = self.system(View::Simulation);
        Some(Simulation::new(system, presimulation.stimuli.clone(), self.corpus.clone(), leader.limits))
    }

    fn system(&mut self, view: View) -> Arc<System<'c>> {
        if let Some((_, system)) = self.systems.iter().find(|it| it.0 == view) {
            return system.clone();
        }
        let lemmas = if view.proves() && self.is_thorough {
            self.comparison.leader.lemmas(&self.faults)
        } else {
            Arc::default()
        };
        let (system, work) = self.miter.system(&self.faults, &lemmas, view);
        self.comparison.spend(work);
        self.systems.push((view, Arc::new(system)));
        self.system(view)
    }

    fn separate_cells(&mut self) {
        let any = self.corpus.read().apart.iter().fold(false, |any, it| self.miter.separate(&it.state) | any);
        self.systems.retain(|it| !any || it.0 == View::Simulation);
    }

    fn sample_gates(&mut self) {
        self.separate_cells();
        let presimulation = self.comparison.leader.presimulation(&self.faults);
        let (corpus, rng) = (self.corpus.read(), &mut fastrand::Rng::with_seed(0));
        let Some(presimulation) = presimulation
            .filter(|_| !corpus.plain.is_empty() && !std::mem::replace(&mut self.is_sampled, true))
        else {
            return;
        };
        for _ in 0..FIRST_SAMPLES {
            let states = Vec::from_iter((0..Lanes::BITS).map(|_| &corpus.pick(rng).state[..]));
            self.miter.sample(&states, presimulation.stimuli.set(Stimuli::pick(rng, false)).to_vec());
        }
    }

    /// Learns from `raw_steps`, which were taken for bad though the two sides agree in them, and which end with a step
    /// between two states. `inputs` are those of that step, if it shows a guess about gates to be wrong. Says whether
    /// there was anything to learn.
    pub fn refine(
        &mut self,
        method: Method,
        raw_steps: Vec<RawStep>,
        ends: [[&Config; 2]; 2],
        inputs: Option<Vec<bool>>,
    ) -> bool {
        let [before, after] = ends.map(|both| encode(&self.comparison.follower, self.sides, both));
        let presimulation = self.comparison.leader.presimulation(&self.faults);
        let is_news = self.miter.separate(&after);
        // An engine goes on with its system while others learn.
        let is_stale = self.made.get(&method) < Some(&self.miter.lessons);
        self.systems.clear();
        if is_news {
            let root = Root { state: after.clone(), way: raw_steps };
            let number = self.miter.add_extra_roots([root.clone()]);
            self.corpus.write().apart.push(Reached::at((number, &root)));
        }
        let Some((inputs, presimulation)) = inputs.zip(presimulation) else {
            return is_stale || self.miter.compare_exactly();
        };
        if self.miter.samples() >= MAX_SAMPLES {
            self.miter.stop_sweeping();
            return true;
        }
        let others = presimulation.stimuli.set(self.miter.samples() as Set);
        let inputs = others.iter().zip(inputs).map(|(others, bit)| others & !1 | Lanes::from(bit)).collect();
        self.miter.sample(
            &Vec::from_iter(
                (0..Lanes::BITS).map(|lane| if lane % 2 == 0 { &before[..] } else { &after[..] }),
            ),
            inputs,
        );
        true
    }

    /// Whether it is plain that the follower can depart in no way but by a run-time error.
    pub fn departs_only_by_error(&self) -> bool {
        self.miter.departs_only_by_error(&self.faults)
    }

    /// Learns that a step in which the leader has a run-time error was taken for bad. Says whether that was news.
    pub fn stop_at_errors(&mut self) -> bool {
        self.systems.retain(|it| it.0 != View::Swept);
        self.miter.stop_at_errors()
    }
}

fn encode(follower: &Follower<'_>, sides: [&Circuit; 2], [ours, theirs]: [&Config; 2]) -> Vec<bool> {
    [sides[0].encode(follower.leader.model, ours), sides[1].encode(follower.interp.model, theirs)].concat()
}
