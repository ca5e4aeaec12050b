//! Runs that only the interpreter gives a meaning, such as those through a mitigation.

use faultweave_model::interp::{Config, Interpreter, Move, Record};
use faultweave_model::ir::{FaultId, Value};

use crate::engines::Finding;
use crate::engines::guided::{Aim, Guided, Position, Problem};
use crate::schedule::{Schedule, costs};
use crate::witness::Walk;
use crate::{Answer, Limits, Sampler};

/// A run that is looked for.
pub struct Route<'a> {
    /// What makes its steps.
    pub interp: &'a Interpreter<'a>,
    /// Where it begins.
    pub from: &'a Config,
    /// The step that it must begin with, if there is one. Further choices may follow the step's own.
    pub opening: Option<&'a (Move, Vec<Value>)>,
    /// The faults that it may inject.
    pub faults: &'a [FaultId],
    /// Whether it may make a move there.
    pub allows: &'a (dyn Fn(&Config, &Move) -> bool + Sync),
    /// What one of its steps must do.
    pub passes: &'a (dyn Fn(&Record) -> bool + Sync),
    /// Where it ends, whether it has done so or not.
    pub ends: &'a (dyn Fn(&Config) -> bool + Sync),
}

impl Route<'_> {
    /// Such a run of at least one step, if so much work finds one.
    pub fn find(&self, sampler: &Sampler, budget: u64, limits: &Limits) -> Answer {
        let problem = Problem {
            interp: self.interp,
            sampler,
            aim: Aim::Route(self),
            from: Position::new(self.from.clone(), None),
            opening: self.opening.cloned(),
            faults: self.faults.to_vec(),
            max_faults: None,
        };
        let mut schedule = Schedule::new(costs::INTERPRETED, limits);
        for grant in costs::INTERPRETED.grants(None) {
            schedule.add(
                grant,
                [(0, 0)],
                Box::new(|| Some(Box::new(Guided::new(problem.clone(), false, limits)))),
            );
        }
        let answer =
            schedule.next(&[0], budget, 0).and_then(|(_, mut findings)| match findings.remove(0).1 {
                Finding::Run { raw_steps, .. } => {
                    Walk::new(self.interp, Some(self.from)).make(&raw_steps, limits).map(Answer::Reached)
                }
                Finding::Proof(proof) => Ok(Answer::Unreachable(proof)),
                _ => unreachable!("the engine finds runs and proofs"),
            });
        answer.unwrap_or_else(|doubt| Answer::Unknown(doubt.into()))
    }
}
