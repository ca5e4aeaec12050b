//! From an engine's way through its states to a run that the interpreter has confirmed.

use faultweave_model::interp::{
    Chooser, Config, Interpreter, MAX_MADE, MAX_TICKS, Menu, Move, Occasion, Outcome, Stop, Trace,
};
use faultweave_model::ir::{ChannelId, FaultId, MachineId, Span, Type, Value};

use crate::slice::Slice;
use crate::{Doubt, Limits, Sampler, Target};

/// Going breadth first takes a solver's frame or an image for each tick, so it is for runs of at most this many steps.
pub const MAX_BREADTH_FIRST_STEPS: usize = 100;

/// How many steps are replayed in search of detours.
const MAX_REPLAYED: u64 = 30_000;

/// How many argument lists of one input are tried for the sake of a shorter wait.
const LISTS_FOR_A_SHORTER_WAIT: usize = 4;

/// How many deliveries are added to make one move of a slice possible.
const MAX_DELIVERIES: usize = 256;

/// A step as an engine knows it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RawStep {
    pub action: Move,
    /// The position of the option that each `choose` picks.
    pub positions: Vec<u64>,
    /// The free faults that must be active, or not, during the step.
    pub faults: Vec<(FaultId, bool)>,
    /// How many times in a row it is made.
    pub times: u64,
}

impl RawStep {
    /// A step of a trace, which is made from `config`.
    pub fn of(interp: &Interpreter<'_>, config: &Config, (action, choices): &(Move, Vec<Value>)) -> RawStep {
        let mut positions = Vec::new();
        if !choices.is_empty() {
            interp.step(config, action, &mut |_: &Type, menu: Menu<'_>| {
                let value = choices.get(positions.len())?;
                positions.push(menu.position(value)?);
                Some(value.clone())
            });
        }
        RawStep { action: action.clone(), positions, faults: Vec::new(), times: 1 }
    }

    /// Adds it to a run. Like ticks in a row are one raw step.
    pub fn append_to(self, raw_steps: &mut Vec<RawStep>) {
        match raw_steps.last_mut() {
            Some(last)
                if last.action == Move::Tick && RawStep { times: self.times, ..last.clone() } == self =>
            {
                last.times += self.times
            }
            _ => raw_steps.push(self),
        }
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        let args = if let Move::Input(_, args) = &self.action { &args[..] } else { &[] };
        128 + 8 * (self.positions.len() + self.faults.len()) + args.iter().map(Value::bytes).sum::<usize>()
    }
}

/// A run that is being made on the interpreter.
pub struct Walk<'a, 'm> {
    interp: &'a Interpreter<'m>,
    /// The slice that the raw steps are of, unless they are of the whole.
    slice: Option<&'a Slice>,
    config: Config,
    pub trace: Trace,
    /// How many steps the interpreter has made, and may make.
    made: u64,
    most: u64,
    /// How many of its steps have not settled.
    stops: usize,
}

/// Picks the options at a raw step's positions, and the first of each `choose` that its slice lacks.
struct Picker<'a> {
    positions: &'a [u64],
    slice: Option<&'a Slice>,
    machine: MachineId,
    is_cut: bool,
}

impl Chooser for Picker<'_> {
    fn turn(&mut self, machine: MachineId, _: Occasion<'_>, _: &Config) {
        self.machine = machine;
    }

    fn ask(&mut self, place: Span) {
        self.is_cut = self.slice.is_some_and(|slice| !slice.has_choice(self.machine, place));
    }

    fn pick(&mut self, _: &Type, menu: Menu<'_>) -> Option<Value> {
        menu.get(if self.is_cut { 0 } else { *self.positions.split_off_first()? })
    }
}

impl<'a, 'm> Walk<'a, 'm> {
    pub fn new(interp: &'a Interpreter<'m>, from: Option<&Config>) -> Self {
        let config = from.cloned().unwrap_or_else(|| interp.blank());
        Walk { interp, slice: None, config, trace: Trace::default(), made: 0, most: MAX_MADE, stops: 0 }
    }

    /// The same for raw steps of `slice`, to which it adds what the whole needs.
    pub fn completing(self, slice: Option<&'a Slice>) -> Self {
        Walk { slice, ..self }
    }

    /// Injects and clears what `raw_step` needs, then makes its move once.
    pub fn take(&mut self, raw_step: &RawStep) -> Outcome {
        for &(fault, active) in &raw_step.faults {
            if self.config.injected[fault] != active {
                self.step(&if active { Move::Inject(fault) } else { Move::Clear(fault) }, &[]);
            }
        }
        // A channel that the slice lacks may be full, or keep time from passing.
        for _ in 0..MAX_DELIVERIES {
            let is_cut = |&channel: &ChannelId| self.slice.is_some_and(|slice| !slice.has_channel(channel));
            let mut waiting = self
                .config
                .channels
                .indices()
                .filter(is_cut)
                .filter(|&it| !self.config.channels[it].is_empty());
            let Some(channel) =
                waiting.next().filter(|_| self.attempt(&raw_step.action, &raw_step.positions).end.is_err())
            else {
                break;
            };
            self.step(&Move::Deliver(channel), &[]);
        }
        self.step(&raw_step.action, &raw_step.positions)
    }

    fn attempt(&self, action: &Move, positions: &[u64]) -> Outcome {
        let mut picker = Picker { positions, slice: self.slice, machine: MachineId::new(0), is_cut: false };
        self.interp.step(&self.config, action, &mut picker)
    }

    fn step(&mut self, action: &Move, positions: &[u64]) -> Outcome {
        let outcome = self.attempt(action, positions);
        self.trace.steps.push((action.clone(), outcome.choices()));
        match &outcome.end {
            Ok(config) => self.config.clone_from(config),
            Err(_) => self.stops += 1,
        }
        outcome
    }

    /// Follows `raw_steps` up to the first step that meets `target`.
    pub fn confirm(
        &mut self,
        raw_steps: &[RawStep],
        target: &Target,
        limits: &Limits,
    ) -> Result<Trace, Doubt> {
        let is_met = self.follow(raw_steps, |outcome| target.is_met(outcome), limits)?;
        (is_met || *target == Target::Deadlock)
            .then(|| std::mem::take(&mut self.trace))
            .ok_or(Doubt::Disagreement)
    }

    /// Follows `raw_steps` to their end.
    pub fn make(mut self, raw_steps: &[RawStep], limits: &Limits) -> Result<Trace, Doubt> {
        self.follow(raw_steps, |_| false, limits).map(|_| self.trace)
    }

    /// Follows `raw_steps` until a step `is_end`, and says whether one was.
    fn follow(
        &mut self,
        raw_steps: &[RawStep],
        is_end: impl Fn(&Outcome) -> bool,
        limits: &Limits,
    ) -> Result<bool, Doubt> {
        if length(raw_steps) > MAX_TICKS {
            return Err(Doubt::TooLong);
        }
        for (raw_step, mut left) in raw_steps.iter().map(|raw_step| (raw_step, raw_step.times)) {
            if matches!(raw_step.action, Move::Input(event, _) if event >= self.interp.model.events.next_idx())
            {
                // It is the input by which a slice stands for the moves that it lacks.
                return Err(Doubt::Disagreement);
            }
            while left > 0 {
                // A run that was found in time is still given, unless it is so long that this takes a while.
                self.made += 1;
                if self.made > self.most {
                    return Err(Doubt::TooLong);
                } else if self.made.is_multiple_of(1 << 18) {
                    limits.check()?;
                }
                let (before, steps) = ((left > 2).then(|| self.config.clone()), self.trace.steps.len());
                let mut outcome = self.take(raw_step);
                match outcome.end {
                    _ if self.stops > usize::from(outcome.end.is_err()) => return Err(Doubt::Disagreement),
                    _ if is_end(&outcome) => return Ok(true),
                    Ok(_) => left -= 1,
                    Err(Stop::TooMuchWork) => return Err(Doubt::TooMuchWork),
                    Err(_) => return Err(Doubt::Disagreement),
                }
                let before =
                    before.filter(|_| raw_step.action == Move::Tick && self.trace.steps.len() == steps + 1);
                let skipped = before.map_or(0, |before| self.interp.idle(&before, &mut outcome, left));
                if let (1.., Ok(config)) = (skipped, outcome.end) {
                    self.trace.steps.repeat((Move::Tick, Vec::new()), skipped as usize);
                    (self.config, left) = (config, left - skipped);
                }
            }
        }
        Ok(false)
    }
}

/// How many steps `raw_steps` have.
pub fn length(raw_steps: &[RawStep]) -> u64 {
    raw_steps.iter().map(|raw_step| raw_step.times).fold(0, u64::saturating_add)
}

/// Makes a run shorter by trying changes to it, with a bounded number of steps in all.
pub struct Editor<'a, 'm> {
    interp: &'a Interpreter<'m>,
    from: Option<&'a Config>,
    target: &'a Target,
    limits: &'a Limits,
    allowed: u64,
}

impl<'a, 'm> Editor<'a, 'm> {
    pub fn new(
        interp: &'a Interpreter<'m>,
        from: Option<&'a Config>,
        target: &'a Target,
        limits: &'a Limits,
    ) -> Self {
        // A step cannot show a deadlock, so a shorter run to one could not be confirmed.
        Editor {
            interp,
            from,
            target,
            limits,
            allowed: if *target == Target::Deadlock { 0 } else { MAX_REPLAYED },
        }
    }

    /// After how many steps `raw_steps` reach the target, if they do.
    fn steps(&mut self, raw_steps: &[RawStep]) -> Option<u64> {
        let mut walk =
            Walk { most: Some(self.allowed).filter(|&most| most > 0)?, ..Walk::new(self.interp, self.from) };
        let trace = walk.confirm(raw_steps, self.target, self.limits);
        self.allowed = self.allowed.saturating_sub(walk.made);
        Some(trace.ok()?.steps.len() as u64)
    }

    /// Leaves out each move, but for waits, without which the run still reaches the target.
    pub fn drop_detours(&mut self, raw_steps: &mut Vec<RawStep>) {
        let movable = (0..raw_steps.len())
            .rev()
            .filter(|&at| !matches!(raw_steps[at].action, Move::Start | Move::Tick));
        for at in Vec::from_iter(movable) {
            let raw_step = raw_steps.remove(at);
            if self.steps(raw_steps).is_none() {
                raw_steps.insert(at, raw_step);
            }
        }
    }

    /// Gives each argument the value with which the run reaches the target soonest, as a higher rate fills a tank.
    pub fn shorten_waits(&mut self, raw_steps: &mut Vec<RawStep>, sampler: &Sampler) {
        let (model, mut best) = (self.interp.model, length(raw_steps));
        for at in (0..raw_steps.len()).rev() {
            let Move::Input(event, args) = raw_steps[at].action.clone() else { continue };
            let mut scalars = Vec::from_iter(args.iter().flat_map(Value::cells));
            for (scalar, values) in sampler
                .values(model, event, LISTS_FOR_A_SHORTER_WAIT)
                .into_iter()
                .enumerate()
                .take(LISTS_FOR_A_SHORTER_WAIT)
            {
                for value in values {
                    let before = std::mem::replace(&mut scalars[scalar], value);
                    raw_steps[at].action = Move::Input(event, model.events[event].assemble(&scalars));
                    match self.steps(raw_steps).filter(|&steps| steps < best) {
                        Some(steps) => best = steps,
                        None => scalars[scalar] = before,
                    }
                }
            }
            raw_steps[at].action = Move::Input(event, model.events[event].assemble(&scalars));
        }
        // What follows the step that meets the target goes.
        raw_steps.retain_mut(|raw_step| {
            raw_step.times = raw_step.times.min(best);
            best -= raw_step.times;
            raw_step.times > 0
        });
    }
}
