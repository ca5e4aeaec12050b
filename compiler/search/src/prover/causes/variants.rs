//! Further causes from the run of one: the same moves with another fault in the place of one of its own.
//!
//! A system has many like parts, so most causes have neighbours, and a word of the circuit tries 128 of them at once.

use std::hash::BuildHasher;

use faultweave_model::ir::FaultId;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::circuit::{Lanes, Run, System, Wire, everywhere};
use crate::code::Kind;
use crate::engines::simulation::{GATES_PER_UNIT, each_lane};

const LANES: usize = Lanes::BITS as usize;

/// Varies the runs of a system that counts faults.
pub struct Variants<'s, 'a> {
    system: &'s System<'a>,
    bad: Wire,
    /// The position among the kinds of move of the injection of each fault that counts.
    injections: FxHashMap<FaultId, usize>,
    /// A hash of each run that has been varied, without the fault that was replaced in it.
    tried: FxHashSet<u64>,
    values: Vec<Lanes>,
    steps: u64,
}

impl<'s, 'a> Variants<'s, 'a> {
    pub fn new(system: &'s System<'a>, target: usize) -> Self {
        let injection = |&(fault, _): &(FaultId, usize)| {
            Some((fault, system.circuit.layout.kinds.iter().position(|&kind| kind == Kind::Inject(fault))?))
        };
        Variants {
            system,
            bad: system.bad[target],
            injections: system.counted.iter().filter_map(injection).collect(),
            tried: FxHashSet::default(),
            values: vec![0; system.gates.len()],
            steps: 0,
        }
    }

    pub fn work(&self) -> u64 {
        self.steps * (8 + self.values.len() as u64 / GATES_PER_UNIT)
    }

    /// The fault that counts and that a step with these inputs injects, if there is one.
    fn injected(&self, inputs: &[bool]) -> Option<FaultId> {
        let circuit = self.system.circuit;
        let at = circuit.selector().rev().fold(0, |at, port| 2 * at + usize::from(inputs[port]));
        let &Kind::Inject(fault) = circuit.layout.kinds.get(at)? else { return None };
        self.injections.contains_key(&fault).then_some(fault)
    }

    /// The faults of a run that count, in order.
    pub fn faults(&self, run: &Run) -> Vec<FaultId> {
        let mut faults = Vec::from_iter(run.steps.iter().filter_map(|inputs| self.injected(inputs)));
        faults.sort_unstable();
        faults.dedup();
        faults
    }

    /// `run` without the steps that it can do without; nothing if it does not meet the target.
    pub fn trimmed(&mut self, mut run: Run) -> Option<Run> {
        let mut first = 0;
        while first < run.steps.len() {
            // Lane 0 keeps all. Each other one leaves out a step, and in the upper half also those before it here.
            let left_out = |step: usize| match step.checked_sub(first).filter(|&it| it < LANES / 2 - 1) {
                Some(nth) => 2 << nth | Lanes::MAX << (LANES / 2 + nth),
                None => 0,
            };
            let (hits, made) = self.replay(&run, |step, _| !left_out(step));
            let length = |lane: u32| made.iter().filter(|lanes| *lanes >> lane & 1 == 1).count();
            let lane = each_lane(hits).min_by_key(|&lane| length(lane))?;
            first += if length(lane) == run.steps.len() { LANES / 2 - 1 } else { 0 };
            run = in_lane(&run, &made, lane);
        }
        Some(run)
    }

    /// The runs that meet the target with another fault in the place of one of those of `run`, and whose faults are wanted.
    pub fn neighbours(&mut self, run: &Run, is_wanted: impl Fn(&[FaultId]) -> bool) -> Vec<Run> {
        let (own, selector, mut found) = (self.faults(run), self.system.circuit.selector(), Vec::new());
        for &old in &own {
            let is_replaced = Vec::from_iter(run.steps.iter().map(|it| self.injected(it) == Some(old)));
            let rest = run.steps.iter().zip(&is_replaced).map(|(it, &is)| (!is).then(|| self.essence(it)));
            if !self.tried.insert(FxBuildHasher.hash_one((run.root, Vec::from_iter(rest)))) {
                continue;
            }
            let suits = |new: &FaultId| {
                let mut faults = Vec::from_iter(own.iter().map(|&it| if it == old { *new } else { it }));
                faults.sort_unstable();
                !own.contains(new) && is_wanted(&faults)
            };
            let others = self.system.counted.iter().map(|it| it.0).filter(suits);
            for kinds in Vec::from_iter(others.map(|it| self.injections[&it])).chunks(LANES) {
                let (hits, made) = self.replay(run, |step, inputs| {
                    for (bit, port) in selector.clone().enumerate().filter(|_| is_replaced[step]) {
                        inputs[port] =
                            kinds.iter().rev().fold(0, |lanes, kind| lanes << 1 | (kind >> bit & 1) as Lanes);
                    }
                    Lanes::MAX >> (LANES - kinds.len())
                });
                for lane in each_lane(hits) {
                    let mut varied = run.clone();
                    for (inputs, _) in varied.steps.iter_mut().zip(&is_replaced).filter(|it| *it.1) {
                        selector
                            .clone()
                            .zip(0..)
                            .for_each(|(port, bit)| inputs[port] = kinds[lane as usize] >> bit & 1 == 1);
                    }
                    found.push(in_lane(&varied, &made, lane));
                }
            }
        }
        found
    }

    /// What tells a step from others. An injection has no arguments.
    fn essence<'i>(&self, inputs: &'i [bool]) -> &'i [bool] {
        if self.injected(inputs).is_some() { &inputs[self.system.circuit.selector()] } else { inputs }
    }

    /// Makes `run` in every lane. `vary` may change the inputs of each step, and says which lanes make it. Gives the
    /// lanes that meet the target, and for each step those that have made it before they did.
    fn replay(
        &mut self,
        run: &Run,
        mut vary: impl FnMut(usize, &mut [Lanes]) -> Lanes,
    ) -> (Lanes, Vec<Lanes>) {
        let (system, mut hits, mut made) = (self.system, 0, Vec::new());
        self.values[system.latches()].copy_from_slice(&everywhere(&system.roots[run.root].state));
        for (step, inputs) in run.steps.iter().enumerate() {
            self.values[1..=system.inputs].copy_from_slice(&everywhere(inputs));
            let lanes = vary(step, &mut self.values[1..=system.inputs]) & !hits;
            system.evaluate(&mut self.values);
            let meets = self.bad.read(&self.values) & lanes;
            let moves = system.settles.read(&self.values) & lanes | meets;
            system.clock(&mut self.values, moves);
            made.push(moves);
            hits |= meets;
        }
        self.steps += run.steps.len() as u64;
        (hits, made)
    }
}

/// The steps of `run` that were `made` in one lane.
fn in_lane(run: &Run, made: &[Lanes], lane: u32) -> Run {
    let steps = run.steps.iter().zip(made).filter(|(_, lanes)| *lanes >> lane & 1 == 1);
    Run { root: run.root, steps: steps.map(|it| it.0.clone()).collect() }
}
