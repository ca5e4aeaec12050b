//! Steps that the compiled code leaves to the interpreter.

use std::ops::ControlFlow;

use faultweave_model::interp::{Config, Move, Stop};

use super::stepper::{Menu, Stepper, Successors};
use crate::Doubt;
use crate::witness::RawStep;

impl Stepper<'_> {
    /// Adds to `successors` every outcome of `action` from `key`, for every setting of the free faults.
    #[cold]
    pub(super) fn interpret(
        &self,
        menu: &Menu,
        action: &Move,
        key: &[u64],
        too_many: u64,
        successors: &mut Successors,
    ) {
        if successors.is_halted {
            return;
        }
        let space = self.space;
        let before = space.executable.packing.unpack(key);
        let used: Vec<_> = space.layout.used.iter().filter(|&&(_, cell)| before[cell] == 1).collect();
        if let (Move::Inject(fault), Some(most)) = (action, space.scope.max_faults)
            && used.iter().filter(|(other, _)| other != fault).count() >= most as usize
        {
            return;
        }
        let mut config = space.layout.decode(&space.interp, &before);
        let allowed = !menu.banned & ((1 << space.layout.free.len()) - 1);
        let mut active = 0u64;
        loop {
            let faults: Vec<_> =
                (0..).zip(&space.layout.free).map(|(at, &fault)| (fault, active >> at & 1 == 1)).collect();
            faults.iter().for_each(|&(fault, active)| config.injected[fault] = active);
            let encode = |config: &Config| {
                let mut values = space.layout.encode(space.interp.model, config);
                used.iter().for_each(|&&(_, cell)| values[cell] = 1);
                space.executable.packing.pack(&values)
            };
            let raw_step = RawStep { action: action.clone(), positions: Vec::new(), faults, times: 1 };
            if self.each_outcome(&config, &raw_step, key, too_many, successors, encode).is_break() {
                return;
            }
            active = active.wrapping_sub(allowed) & allowed;
            if active == 0 {
                return;
            }
        }
    }

    /// Adds to `successors` the outcome of the move of `raw_step` under each sequence of choices.
    pub(crate) fn each_outcome(
        &self,
        config: &Config,
        raw_step: &RawStep,
        key: &[u64],
        too_many: u64,
        successors: &mut Successors,
        encode: impl Fn(&Config) -> Vec<u64>,
    ) -> ControlFlow<()> {
        self.space.interp.each_outcome(config, &raw_step.action, |outcome, positions| {
            let raw_step = || RawStep { positions: positions.to_vec(), ..raw_step.clone() };
            successors.took_any |= !outcome.record.taken.is_empty();
            match &outcome.end {
                Ok(config) => {
                    let marks = self.space.marks(
                        (0..self.space.targets.len()).filter(|&at| self.space.targets[at].is_met(&outcome)),
                    );
                    successors.note(&marks, raw_step);
                    let next = encode(config);
                    if next != key || successors.raw_steps.is_some() {
                        successors.keys.extend(next);
                        successors
                            .raw_steps
                            .iter_mut()
                            .for_each(|raw_steps| raw_steps.push((raw_step(), marks.clone())));
                    }
                }
                Err(Stop::Error(_)) => successors.fail(&self.error_marks, raw_step),
                // Nothing can be proved any more, and each further such step would take as long.
                Err(Stop::TooMuchWork) => successors.halt(Doubt::TooMuchWork),
                Err(Stop::Impossible | Stop::BadChoice) => {}
            }
            successors.steps += u64::from(outcome.end != Err(Stop::Impossible));
            if self.review(successors, too_many) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })
    }
}
