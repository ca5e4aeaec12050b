//! The causes of one order, once those of all lower orders are known (Bozzano, Cimatti, Griggio and Mattarei, 2015).
//!
//! The engines look for any run with at most so many faults, among which is no known cause. Its faults are then a cause,
//! since no smaller set is. That and its `variants` are excluded, and the same engines go on, until one proves that no
//! such run is left.

use std::collections::VecDeque;
use std::sync::Arc;

use faultweave_model::interp::Interpreter;
use faultweave_model::ir::FaultId;
use rustc_hash::FxHashSet;

use super::Cause;
use super::sets::TOO_MANY;
use super::variants::Variants;
use crate::circuit::{Count, Run, System, View};
use crate::engines::bdd::Mode;
use crate::engines::{Finding, MAX_CAUSES, folding};
use crate::prover::factory::EngineFactory;
use crate::prover::group::Site;
use crate::witness::{RawStep, Walk};
use crate::{Doubt, Limits};

/// The search for the causes of one order.
pub struct OrderSearch<'a> {
    /// The interpreter of the whole model.
    pub interp: &'a Interpreter<'a>,
    pub site: Site<'a>,
    /// The position of its target at the site.
    pub position: usize,
    /// Without a most, it only asks whether there are any further causes.
    pub count: Count,
    pub known: Known,
    pub limits: Limits,
}

/// How that search has ended.
pub enum Verdict {
    Complete,
    /// It had no most, and there are further causes.
    HasMore,
    /// The slice has a run that the whole lacks.
    TooCoarse,
    Open(Doubt),
}

/// Causes, each with its faults in order.
#[derive(Default)]
pub struct Known {
    list: Vec<Vec<FaultId>>,
    set: FxHashSet<Vec<FaultId>>,
}

impl Known {
    pub fn add(&mut self, faults: &[FaultId]) {
        self.list.extend(self.set.insert(faults.to_vec()).then(|| faults.to_vec()));
    }

    /// Whether one of them is among `faults`, which are in order.
    fn is_within(&self, faults: &[FaultId]) -> bool {
        if faults.len() >= 16 || self.list.len() < 1 << faults.len() {
            return self.list.iter().any(|cause| cause.iter().all(|it| faults.contains(it)));
        }
        let mut part = Vec::with_capacity(faults.len());
        (0..1u32 << faults.len()).any(|mask| {
            part.clear();
            part.extend(faults.iter().enumerate().filter(|(at, _)| mask >> at & 1 == 1).map(|it| *it.1));
            self.set.contains(&part)
        })
    }
}

impl OrderSearch<'_> {
    /// Adds the causes that about so much `work` finds to `found`, and notes what its engines have `spent`.
    pub fn run(mut self, work: u64, (found, spent): (&mut Vec<Cause>, &mut u64)) -> Verdict {
        let (space, limits) = (self.site.space, self.limits.clone());
        let may_count = |fault: &FaultId| self.count.most != Some(0) && !self.known.is_within(&[*fault]);
        let faults =
            space.scope.faults.iter().copied().filter(|it| self.count.given.contains(it) || may_count(it));
        let (faults, origin) = (Vec::from_iter(faults), Arc::new(space.origin(None, &limits)));
        if let Some((_, finding)) = folding::findings(space, &origin, &[self.position]).pop() {
            return self.conclude(finding, found);
        }
        let factory =
            EngineFactory::counting(space, origin, (Some(&faults), Some(self.count.clone())), &limits);
        let Some(system) = factory.system(View::Swept) else {
            return Verdict::Open(limits.check().err().unwrap_or(Doubt::GaveUp));
        };
        let (mut variants, wanted) = (Variants::new(&system, self.position), [self.position]);
        let (mut schedule, mut excluded) = (factory.schedule(Mode::Fast, None, |_| wanted.to_vec()), 0);
        loop {
            let bit = |fault: &FaultId| Some(system.counted.iter().find(|it| it.0 == *fault)?.1);
            let news = self.known.list[excluded..].iter().filter_map(|cause| cause.iter().map(bit).collect());
            schedule.shared.excluded.extend(news.collect::<Vec<Vec<_>>>());
            excluded = self.known.list.len();
            let (slot, mut findings) = match schedule.next(&wanted, work.saturating_sub(variants.work()), 0) {
                Ok(turn) => turn,
                Err(doubt) => return Verdict::Open(doubt),
            };
            *spent = schedule.work();
            let run = match findings.remove(0).1 {
                Finding::Inputs(_) if self.count.most.is_none() => return Verdict::HasMore,
                Finding::Inputs(run) => run,
                other => return self.conclude(other, found),
            };
            match self.spread(run, (&system, &mut variants), found) {
                Ok(()) => {}
                Err(Doubt::Disagreement) if self.site.slice.is_some() => return Verdict::TooCoarse,
                // A circuit takes a step that it cannot follow for a bad one.
                Err(Doubt::Disagreement) => schedule.dismiss(slot, Doubt::Disagreement),
                Err(doubt) => return Verdict::Open(doubt),
            }
        }
    }

    /// The verdict, given a proof or a run in which no fault counts.
    fn conclude(&self, finding: Finding, found: &mut Vec<Cause>) -> Verdict {
        match finding {
            Finding::Proof(_) => Verdict::Complete,
            Finding::Run { raw_steps, .. } => match self.confirm(&raw_steps, &[]) {
                Ok(cause) => {
                    found.push(cause);
                    Verdict::Complete
                }
                Err(Doubt::Disagreement) if self.site.slice.is_some() => Verdict::TooCoarse,
                Err(doubt) => Verdict::Open(doubt),
            },
            _ => Verdict::Open(Doubt::Disagreement),
        }
    }

    /// Adds the cause of `run`, and all that variants of it lead to.
    fn spread(
        &mut self,
        run: Run,
        (system, variants): (&System<'_>, &mut Variants<'_, '_>),
        found: &mut Vec<Cause>,
    ) -> Result<(), Doubt> {
        let mut pending = VecDeque::from([run]);
        while let Some(run) = pending.pop_front() {
            self.limits.check()?;
            if self.known.set.contains(&variants.faults(&run)) {
                continue;
            }
            let run = variants.trimmed(run).ok_or(Doubt::Disagreement)?;
            let faults = variants.faults(&run);
            if self.known.is_within(&faults) {
                continue;
            } else if self.known.list.len() >= MAX_CAUSES {
                return Err(TOO_MANY);
            } else if Some(faults.len()) != self.count.most {
                // The lower orders are complete, so this is a step that the circuit cannot follow.
                return Err(Doubt::Disagreement);
            }
            found.push(self.confirm(&system.raw_steps(&run), &faults)?);
            self.known.add(&faults);
            pending.extend(variants.neighbours(&run, |faults| !self.known.is_within(faults)));
        }
        Ok(())
    }

    /// The cause that `faults` are, if the interpreter agrees that `raw_steps` reach the target with just those.
    fn confirm(&self, raw_steps: &[RawStep], faults: &[FaultId]) -> Result<Cause, Doubt> {
        let target = &self.site.space.targets[self.position];
        let trace = Walk::new(self.interp, None).completing(self.site.slice).confirm(
            raw_steps,
            target,
            &self.limits,
        )?;
        let mut own = trace.faults();
        own.retain(|fault| !self.count.given.contains(fault));
        (own == faults).then_some(Cause { faults: own, trace }).ok_or(Doubt::Disagreement)
    }
}
