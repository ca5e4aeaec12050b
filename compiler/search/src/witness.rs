//! From an engine's way through its states to a run that the interpreter has confirmed.

use faultweave_model::interp::{Config, Interpreter, MAX_MADE, MAX_TICKS, Menu, Move, Outcome, Stop, Trace};
use faultweave_model::ir::{FaultId, Type, Value};

use crate::{Doubt, Limits, Target};

/// How many steps are replayed in search of detours.
const MAX_REPLAYED: u64 = 30_000;

/// A step as an engine knows it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Leg {
    pub action: Move,
    /// The position of the option that each `choose` picks.
    pub positions: Vec<u64>,
    /// The free faults that must be active, or not, during the step.
    pub faults: Vec<(FaultId, bool)>,
    /// How many times in a row it is made.
    pub times: u64,
}

impl Leg {
    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        let args = if let Move::Input(_, args) = &self.action { &args[..] } else { &[] };
        128 + 8 * (self.positions.len() + self.faults.len()) + args.iter().map(Value::bytes).sum::<usize>()
    }
}

/// A run that is being made on the interpreter.
pub struct Walk<'a, 'm> {
    interp: &'a Interpreter<'m>,
    config: Config,
    pub trace: Trace,
    /// How many steps the interpreter has made, and may make.
    made: u64,
    most: u64,
}

impl<'a, 'm> Walk<'a, 'm> {
    pub fn new(interp: &'a Interpreter<'m>, from: Option<&Config>) -> Self {
        Walk {
            interp,
            config: from.cloned().unwrap_or_else(|| interp.blank()),
            trace: Trace::default(),
            made: 0,
            most: MAX_MADE,
        }
    }

    /// Injects and clears what `leg` needs, then makes its move once.
    pub fn take(&mut self, leg: &Leg) -> Outcome {
        for &(fault, active) in &leg.faults {
            if self.config.injected[fault] != active {
                self.step(&if active { Move::Inject(fault) } else { Move::Clear(fault) }, &[]);
            }
        }
        self.step(&leg.action, &leg.positions)
    }

    fn step(&mut self, action: &Move, positions: &[u64]) -> Outcome {
        let mut positions = positions.iter();
        let outcome = self
            .interp
            .step(&self.config, action, &mut |_: &Type, menu: Menu<'_>| menu.get(*positions.next()?));
        self.trace.steps.push((action.clone(), outcome.choices()));
        if let Ok(config) = &outcome.end {
            self.config.clone_from(config);
        }
        outcome
    }

    /// Follows `legs` up to the first step that meets `target`.
    pub fn confirm(&mut self, legs: &[Leg], target: &Target, limits: &Limits) -> Result<Trace, Doubt> {
        let length = legs.iter().map(|leg| leg.times).fold(0, u64::saturating_add);
        if length > MAX_TICKS {
            return Err(Doubt::TooLong);
        }
        for (leg, mut left) in legs.iter().map(|leg| (leg, leg.times)) {
            while left > 0 {
                // A run that was found in time is still given, unless it is so long that this takes a while.
                self.made += 1;
                if self.made > self.most {
                    return Err(Doubt::TooLong);
                } else if self.made.is_multiple_of(1 << 18) {
                    limits.check()?;
                }
                let before = (left > 2).then(|| self.config.clone());
                let mut outcome = self.take(leg);
                match outcome.end {
                    _ if target.is_met(&outcome) => return Ok(std::mem::take(&mut self.trace)),
                    Ok(_) => left -= 1,
                    Err(Stop::TooMuchWork) => return Err(Doubt::TooMuchWork),
                    Err(_) => return Err(Doubt::Disagreement),
                }
                let skipped = before.map_or(0, |before| self.interp.idle(&before, &mut outcome, left));
                if let (1.., Ok(config)) = (skipped, outcome.end) {
                    self.trace.steps.repeat((Move::Tick, Vec::new()), skipped as usize);
                    (self.config, left) = (config, left - skipped);
                }
            }
        }
        if *target == Target::Deadlock {
            Ok(std::mem::take(&mut self.trace))
        } else {
            Err(Doubt::Disagreement)
        }
    }
}

/// Leaves out each move of `legs`, but for waits, without which the run still reaches `target`.
pub fn drop_detours(
    interp: &Interpreter<'_>,
    from: Option<&Config>,
    legs: &mut Vec<Leg>,
    target: &Target,
    limits: &Limits,
) {
    // A step cannot show a deadlock, so a shorter run to one could not be confirmed.
    let mut allowed = if *target == Target::Deadlock { 0 } else { MAX_REPLAYED };
    let movable = (0..legs.len()).rev().filter(|&at| !matches!(legs[at].action, Move::Start | Move::Tick));
    for at in Vec::from_iter(movable) {
        if allowed == 0 {
            return;
        }
        let (leg, mut walk) = (legs.remove(at), Walk { most: allowed, ..Walk::new(interp, from) });
        if walk.confirm(legs, target, limits).is_err() {
            legs.insert(at, leg);
        }
        allowed = allowed.saturating_sub(walk.made);
    }
}
