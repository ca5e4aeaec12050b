//! Where a Markov chain is at a given time, by uniformisation (Jensen, 1953).
//!
//! Moves are tried at the ticks of one Poisson clock, as fast as the busiest state. The answer is then a mean over the
//! number of ticks. All its terms are positive, so a tiny probability keeps its digits.

use super::chain::{Chain, Move};
use super::{Solution, Unsolved};
use crate::Limits;

/// A probability below this counts as zero.
const NEGLIGIBLE: f64 = 1e-300;

/// More ticks than this would take too long, and their rounding errors would add up to show.
const MAX_TICKS: usize = 100_000_000;

/// Two bounds that agree this closely differ only by rounding.
const ROUNDING: f64 = 1e-11;

pub(super) fn solve(chain: &Chain, time: f64, limits: &Limits) -> Result<Solution, Unsolved> {
    let leaving: Vec<f64> = chain.moves.iter().map(|moves| moves.iter().map(|it| it.weight).sum()).collect();
    let clock = leaving.iter().copied().fold(NEGLIGIBLE, f64::max);
    let staying = leaving.iter().map(|rate| (clock - rate) / clock).collect();
    let solver =
        Solver { chain, clock, staying, ticks: Poisson::new(clock * time).ok_or_else(too_stiff)?, limits };
    if chain.starts.iter().chain(chain.moves.iter().flatten()).all(|it| it.targets.len() == 1) {
        return solver.forwards().map(Solution::Joint);
    }
    if chain.outcomes.iter().any(|values| values.len() > 1) {
        return Err(Unsolved::Because("the order of dependent failures is left open, and matters".into()));
    }
    let least = solver.backwards(f64::min)?;
    let most = solver.backwards(f64::max)?.min(1.0);
    Ok(if most - least <= most * ROUNDING {
        Solution::Joint(vec![(vec![true], most), (vec![false], 1.0 - most)])
    } else {
        Solution::Between(least, most)
    })
}

fn too_stiff() -> Unsolved {
    Unsolved::Because("order matters, and the rates are too high for a mission of this length".into())
}

/// The probabilities of the numbers of ticks from `first` on.
struct Poisson {
    first: usize,
    weights: Vec<f64>,
}

impl Poisson {
    /// Works outwards from the likeliest number, which nothing can underflow, and scales afterwards.
    fn new(mean: f64) -> Option<Poisson> {
        let mode = (mean < 1e11).then_some(mean as usize)?;
        let run = |ratios: &mut dyn Iterator<Item = f64>| -> Vec<f64> {
            let next = |weight: &mut f64, ratio| {
                *weight *= ratio;
                (*weight > NEGLIGIBLE).then_some(*weight)
            };
            ratios.scan(1.0, next).collect()
        };
        let below = run(&mut (1..=mode).rev().map(|k| k as f64 / mean));
        let above = run(&mut (mode + 1..).map(|k| mean / k as f64));
        let all = || below.iter().rev().chain(&[1.0]).chain(&above);
        let sum: f64 = all().sum();
        Some(Poisson { first: mode - below.len(), weights: all().map(|it| it / sum).collect() })
    }
}

struct Solver<'a> {
    chain: &'a Chain,
    /// The rate of the ticks.
    clock: f64,
    /// For each state, the probability that a tick leaves it as it is.
    staying: Vec<f64>,
    ticks: Poisson,
    limits: &'a Limits,
}

impl Solver<'_> {
    fn targets(&self, step: &Move) -> impl Iterator<Item = usize> {
        self.chain.targets[step.targets.clone()].iter().copied()
    }

    /// The mean over the number of ticks of a vector that starts as `now`, and that `tick` adds its successor from.
    fn mean(&self, mut now: Vec<f64>, tick: impl Fn(&[f64], &mut [f64])) -> Result<Vec<f64>, Unsolved> {
        let Poisson { first, weights } = &self.ticks;
        let mut mean = vec![0.0; now.len()];
        let mut next = now.clone();
        for count in 0..MAX_TICKS {
            if count.is_multiple_of(1 + 100_000 / now.len()) {
                self.limits.check()?;
            }
            next.iter_mut()
                .zip(&now)
                .zip(&self.staying)
                .for_each(|((next, now), staying)| *next = now * staying);
            tick(&now, &mut next);
            next.iter_mut().filter(|it| **it < NEGLIGIBLE).for_each(|it| *it = 0.0);
            let (rest, is_settled) = (&weights[count.saturating_sub(*first)..], next == now);
            let weight = match () {
                () if is_settled => rest.iter().sum(),
                () if count < *first => 0.0,
                () => rest[0],
            };
            mean.iter_mut().zip(&now).for_each(|(mean, now)| *mean += weight * now);
            if is_settled || count + 1 == first + weights.len() {
                return Ok(mean);
            }
            std::mem::swap(&mut now, &mut next);
        }
        Err(too_stiff())
    }

    /// The probability of each outcome, in a chain that leaves nothing open.
    fn forwards(&self) -> Result<Vec<(Vec<bool>, f64)>, Unsolved> {
        let spread = |moves: &[Move], mass: f64, onto: &mut [f64]| {
            moves.iter().for_each(|step| self.targets(step).for_each(|to| onto[to] += mass * step.weight));
        };
        let mut start = vec![0.0; self.staying.len()];
        spread(&self.chain.starts, 1.0, &mut start);
        let states = self.mean(start, |now, next| {
            self.chain.moves.iter().zip(now).for_each(|(moves, mass)| spread(moves, mass / self.clock, next));
        })?;
        let mut outcomes: Vec<_> = self.chain.outcomes.iter().map(|values| (values.clone(), 0.0)).collect();
        self.chain.outcome_of.iter().zip(states).for_each(|(&outcome, mass)| outcomes[outcome].1 += mass);
        Ok(outcomes)
    }

    /// The probability of the only exit if `pick` settles each open order, knowing even how many ticks are to come.
    /// No real way to settle them can do better, or worse.
    fn backwards(&self, pick: fn(f64, f64) -> f64) -> Result<f64, Unsolved> {
        let gather = |moves: &[Move], values: &[f64]| -> f64 {
            let value = |step| self.targets(step).map(|to| values[to]).reduce(pick).unwrap_or(0.0);
            moves.iter().map(|step| step.weight * value(step)).sum()
        };
        let end =
            self.chain.outcome_of.iter().map(|&it| f64::from(u8::from(self.chain.outcomes[it][0]))).collect();
        let values = self.mean(end, |now, next| {
            self.chain
                .moves
                .iter()
                .zip(next)
                .for_each(|(moves, next)| *next += gather(moves, now) / self.clock);
        })?;
        Ok(gather(&self.chain.starts, &values))
    }
}
