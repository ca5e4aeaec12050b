//! Bounded model checking from states that simulation has come to. It finds the runs that are long and then need
//! solved data or exact timing, which neither finds alone. This proves nothing.

use std::sync::Arc;

use fastrand::Rng;

use super::simulation::{Reached, Simulation};
use super::{Engine, Finding, Findings, Turn};
use crate::circuit::{System, Unrolling};
use crate::{Doubt, Limits};

/// How many states the solver picks from at a time, and how many moves it makes from them at most.
const STATES: usize = 24;
const MAX_DEPTH: usize = 9;

pub struct SeededBmc<'a> {
    simulation: Simulation<'a>,
    system: Arc<System<'a>>,
    limits: &'a Limits,
    rng: Rng,
    stage: Option<Stage>,
    /// The work of the solvers that it is done with.
    earlier: u64,
}

/// The search from some states.
struct Stage {
    states: Vec<Reached>,
    unrolling: Unrolling,
    depth: usize,
}

impl<'a> SeededBmc<'a> {
    /// `system` has the same step as that of `simulation`.
    pub fn new(simulation: Simulation<'a>, system: Arc<System<'a>>, limits: &'a Limits) -> Self {
        let rng = Rng::with_seed(simulation.corpus().rounds as u64);
        SeededBmc { simulation, system, limits, rng, stage: None, earlier: 0 }
    }

    fn latches(&self, reached: &Reached) -> Vec<bool> {
        self.system.bits.iter().map(|&bit| reached.state[bit]).collect()
    }
}

impl Engine for SeededBmc<'_> {
    fn advance(&mut self, wanted: &[usize], turn: Turn) -> Result<Findings, Doubt> {
        turn.allows(self.bytes())?;
        let (system, left) = (self.system.clone(), turn.until.saturating_sub(self.work()));
        let Some(mut stage) = self.stage.take() else {
            let findings = self.simulation.advance(wanted, turn)?;
            let states =
                Vec::from_iter((0..STATES).map(|_| self.simulation.corpus().pick(&mut self.rng).clone()));
            let unrolling = Unrolling::from_states(
                &Vec::from_iter(states.iter().map(|it| self.latches(it))),
                self.limits,
            );
            self.stage = Some(Stage { states, unrolling, depth: 0 });
            return Ok(findings);
        };
        let bad =
            Vec::from_iter(wanted.iter().map(|&target| stage.unrolling.bad(&system, stage.depth, target)));
        let (any, mut findings) = (stage.unrolling.any(&bad), Findings::new());
        match stage.unrolling.solve(&[any], stage.unrolling.work() + left) {
            Some(true) => {
                let run = stage.unrolling.run(stage.depth);
                let from = &stage.states[run.root];
                let raw_steps =
                    system.follow_from(&self.latches(from), self.simulation.way_to(from), &run.steps).0;
                let met = wanted.iter().zip(bad).filter(|&(_, bad)| stage.unrolling.holds(bad));
                findings.extend(met.map(|(&target, _)| {
                    (target, Finding::Run { raw_steps: raw_steps.clone(), is_shortest: false })
                }));
            }
            Some(false) => stage.depth += 1,
            None => {}
        }
        // Other states may be nearer, so none gets more than a part of the work.
        if stage.depth == MAX_DEPTH || stage.unrolling.work() > self.earlier / 2 + 1_000_000 {
            self.earlier += stage.unrolling.work();
        } else {
            self.stage = Some(stage);
        }
        Ok(findings)
    }

    fn work(&self) -> u64 {
        self.earlier + self.simulation.work() + self.stage.as_ref().map_or(0, |stage| stage.unrolling.work())
    }

    fn bytes(&self) -> usize {
        self.simulation.bytes() + self.stage.as_ref().map_or(0, |stage| stage.unrolling.bytes())
    }
}
