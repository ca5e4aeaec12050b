//! Seeded random runs with long waits, for a search that neither engine is about to end.
//!
//! A counter that adds up a wide reading is too deep for the explicit engine and too tangled for the symbolic
//! one, yet a boundary value and one long wait often reach the target. A probe only finds runs, and proves nothing.

use faultweave_model::interp::{Config, MAX_TICKS, Menu, Move, Outcome};
use faultweave_model::ir::{FaultId, Type};

use crate::Limits;
use crate::code::Kind;
use crate::explicit::sampled_values;
use crate::space::Space;
use crate::witness::Leg;

/// What a step on the interpreter costs, in the units of a budget.
const STEP_WORK: u64 = 10;

/// How many moves a run has at most, a wait counting as one.
const MAX_MOVES: usize = 12;

/// A wait makes up to `2^MAX_POWER` steps on the interpreter, each of which may stand for many ticks.
const MAX_POWER: u32 = 18;

/// The source of the runs of one question.
pub struct Probe<'a> {
    space: &'a Space<'a>,
    rng: fastrand::Rng,
    /// For each kind of move, the values to try for each scalar of its arguments.
    samples: Vec<Vec<Vec<i64>>>,
    /// The work done so far.
    pub work: u64,
}

impl<'a> Probe<'a> {
    pub fn new(space: &'a Space<'a>) -> Self {
        let samples = space.layout.kinds.iter().map(|kind| match kind {
            Kind::Input(event) => sampled_values(space, &space.layout.arguments[*event]),
            _ => Vec::new(),
        });
        Probe { space, rng: fastrand::Rng::with_seed(0), samples: samples.collect(), work: 0 }
    }

    /// Makes one run from the start that injects only `faults`, and gives a way to each of `wanted` that it meets.
    pub fn run(&mut self, faults: &[FaultId], wanted: &[usize], limits: &Limits) -> Vec<(usize, Vec<Leg>)> {
        let (space, interp) = (self.space, &self.space.interp);
        let (mut config, mut legs, mut used) = (interp.blank(), Vec::<Leg>::new(), Vec::new());
        let mut found: Vec<(usize, Vec<Leg>)> = Vec::new();
        for number in 0..MAX_MOVES {
            let action = if number == 0 { Move::Start } else { self.pick(faults) };
            let Some(now_used) = action.faults_after(&used, space.scope.max_faults) else { continue };
            // Waits grow with the work done, so that one run cannot take more than all before it.
            let longest = (self.work / STEP_WORK).max(64).ilog2().min(MAX_POWER);
            for _ in 0..if action == Move::Tick { 1 << self.rng.u32(..=longest) } else { 1 } {
                if limits.check().is_err() {
                    return found;
                }
                let (mut outcome, positions) = self.step(&config, &action);
                let met = Vec::from_iter(wanted.iter().filter(|&&at| space.targets[at].is_met(&outcome)));
                let leg = Leg { action: action.clone(), positions, faults: Vec::new(), times: 1 };
                for &target in met {
                    if found.iter().all(|(known, _)| *known != target) {
                        found.push((target, [&legs[..], std::slice::from_ref(&leg)].concat()));
                    }
                }
                let is_still = outcome.end.as_ref() == Ok(&config);
                let may_skip = action == Move::Tick && !is_still;
                let times = 1 + if may_skip { interp.idle(&config, &mut outcome, MAX_TICKS >> 8) } else { 0 };
                self.work += STEP_WORK * (1 + 2 * u64::from(times.ilog2()));
                let Ok(next) = outcome.end else { break };
                match legs.last_mut() {
                    Some(last)
                        if last.action == Move::Tick
                            && (&last.action, &last.positions) == (&leg.action, &leg.positions) =>
                    {
                        last.times += times
                    }
                    _ => legs.push(Leg { times, ..leg }),
                }
                config = next;
                used.clone_from(&now_used);
                if is_still {
                    break;
                }
            }
            if legs.is_empty() {
                break;
            }
        }
        found
    }

    fn pick(&mut self, faults: &[FaultId]) -> Move {
        let at = self.rng.u32(..self.samples.len() as u32) as usize;
        match (self.space.layout.kinds[at], self.rng.u8(..8), self.rng.choice(faults)) {
            (_, 0, Some(&fault)) => Move::Inject(fault),
            (_, 1..=2, _) | (Kind::Inject(_) | Kind::Clear(_), _, None) => Move::Tick,
            (Kind::Inject(_), _, Some(&fault)) => Move::Inject(fault),
            (kind, ..) => {
                // The ends of a range are the likeliest to drive a counter to its own.
                let value = |values: &Vec<i64>| match self.rng.u8(..4) {
                    0 => values[values.len() - 1],
                    _ => values[self.rng.u32(..values.len() as u32) as usize],
                };
                kind.with(self.space.interp.model, &Vec::from_iter(self.samples[at].iter().map(value)))
            }
        }
    }

    /// Makes a move with random choices, and gives their positions too.
    fn step(&mut self, config: &Config, action: &Move) -> (Outcome, Vec<u64>) {
        let mut positions = Vec::new();
        let mut chooser = |_: &Type, menu: Menu<'_>| {
            let position = match menu {
                Menu::Range(lo, hi) => self.rng.u64(..=hi.abs_diff(lo)),
                Menu::Among(options) => self.rng.u64(..options.len() as u64),
            };
            positions.push(position);
            menu.get(position)
        };
        let outcome = self.space.interp.step(config, action, &mut chooser);
        self.work += STEP_WORK * outcome.record.taken.len() as u64 / 4;
        (outcome, positions)
    }
}
