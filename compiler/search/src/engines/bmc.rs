//! Bounded model checking: the solver is asked for a run of one move, then of two, and so on (Biere, Cimatti,
//! Clarke and Zhu, 1999). It finds the runs that need solved data, and proves nothing.

use std::sync::Arc;

use faultweave_model::interp::Move;

use super::{Engine, Finding, Findings, Turn};
use crate::circuit::{System, Unrolling};
use crate::{Doubt, Limits};

/// How many moves a run has at most.
const MAX_DEPTH: usize = 400;

pub struct Bmc<'a> {
    system: Arc<System<'a>>,
    unrolling: Unrolling,
    /// No wanted target is met in a run of this many moves or fewer.
    depth: usize,
}

impl<'a> Bmc<'a> {
    pub fn new(system: Arc<System<'a>>, limits: &Limits) -> Self {
        Bmc { unrolling: Unrolling::from_roots(&system, limits), system, depth: 0 }
    }
}

impl Engine for Bmc<'_> {
    fn advance(&mut self, wanted: &[usize], turn: Turn) -> Result<Findings, Doubt> {
        turn.allows(self.bytes())?;
        let (system, unrolling) = (&*self.system, &mut self.unrolling);
        let bad = Vec::from_iter(wanted.iter().map(|&target| unrolling.bad(system, self.depth, target)));
        let any = unrolling.any(&bad);
        match unrolling.solve(&[any], turn.until) {
            Some(true) => {
                let raw_steps = system.raw_steps(&unrolling.run(self.depth));
                let moves = raw_steps
                    .iter()
                    .filter(|raw_step| raw_step.action != Move::Start)
                    .map(|raw_step| raw_step.times)
                    .sum::<u64>();
                let run = Finding::Run { is_shortest: moves == self.depth as u64 + 1, raw_steps };
                let met = wanted.iter().zip(bad).filter(|&(_, bad)| unrolling.holds(bad));
                return Ok(met.map(|(&target, _)| (target, run.clone())).collect());
            }
            Some(false) if self.depth == MAX_DEPTH => return Err(Doubt::Budget),
            Some(false) => self.depth += 1,
            None => {}
        }
        Ok(Vec::new())
    }

    fn depth(&self, _: usize) -> u64 {
        if self.system.circuit.follows_every_step() { self.depth as u64 } else { 0 }
    }

    fn work(&self) -> u64 {
        self.unrolling.work()
    }

    fn bytes(&self) -> usize {
        self.unrolling.bytes()
    }
}
