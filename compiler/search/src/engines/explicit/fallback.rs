//! Steps that the compiled code leaves to the interpreter.

use std::ops::ControlFlow;

use faultweave_model::interp::{Config, Move, Stop};

use super::stepper::{Fan, Menu, Stepper};
use crate::Doubt;
use crate::witness::Leg;

impl Stepper<'_> {
    /// Adds to `fan` every outcome of `action` from `key`, for every setting of the free faults.
    #[cold]
    pub(super) fn interpret(&self, menu: &Menu, action: &Move, key: &[u64], too_many: u64, fan: &mut Fan) {
        if fan.is_halted {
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
            let leg = Leg { action: action.clone(), positions: Vec::new(), faults, times: 1 };
            if self.each_outcome(&config, &leg, key, too_many, fan, encode).is_break() {
                return;
            }
            active = active.wrapping_sub(allowed) & allowed;
            if active == 0 {
                return;
            }
        }
    }

    /// Adds to `fan` the outcome of the move of `leg` under each sequence of choices.
    pub(crate) fn each_outcome(
        &self,
        config: &Config,
        leg: &Leg,
        key: &[u64],
        too_many: u64,
        fan: &mut Fan,
        encode: impl Fn(&Config) -> Vec<u64>,
    ) -> ControlFlow<()> {
        self.space.interp.each_outcome(config, &leg.action, |outcome, positions| {
            let leg = || Leg { positions: positions.to_vec(), ..leg.clone() };
            fan.took_any |= !outcome.record.taken.is_empty();
            match &outcome.end {
                Ok(config) => {
                    let marks = self.space.marks(
                        (0..self.space.targets.len()).filter(|&at| self.space.targets[at].is_met(&outcome)),
                    );
                    fan.note(&marks, leg);
                    let next = encode(config);
                    if next != key || fan.legs.is_some() {
                        fan.keys.extend(next);
                        fan.legs.iter_mut().for_each(|legs| legs.push((leg(), marks.clone())));
                    }
                }
                Err(Stop::Error(_)) => fan.fail(&self.error_marks, leg),
                // Nothing can be proved any more, and each further such step would take as long.
                Err(Stop::TooMuchWork) => fan.halt(Doubt::TooMuchWork),
                Err(Stop::Impossible | Stop::BadChoice) => {}
            }
            fan.steps += u64::from(outcome.end != Err(Stop::Impossible));
            if self.review(fan, too_many) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })
    }
}
