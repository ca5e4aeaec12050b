//! One step: a move, then settling, then the observers.

use std::collections::VecDeque;

use faultweave_limits::{MAX_STEP_BYTES, MAX_STEP_WORK};
use rustc_hash::{FxHashMap, FxHashSet};

use super::eval::Frame;
use super::machines::Offer;
use super::*;

/// The inputs and messages that wait to be offered in this step.
type Queue = VecDeque<(EventId, Vec<Value>)>;

/// After how many rounds of settling a step of a search begins to look out for a loop.
const PATIENCE: usize = 32;

/// A step under way.
pub(super) struct Step<'a, 'm> {
    pub interp: &'a Interpreter<'m>,
    pub model: &'m Model,
    pub chooser: &'a mut dyn Chooser,
    pub config: Config,
    pub record: Record,
    pub queue: Queue,
    /// Whether the move is a tick.
    pub ticked: bool,
    /// The timers that have run out in this tick and were not started or stopped since.
    pub due_timers: Vec<TimerId>,
    /// The observers as they were before this step; filled when they are updated.
    pub earlier: IndexVec<NodeId, Memory>,
    /// For each sequence that this step has moved: its stages so far, and whether the last has come.
    pub sequences: FxHashMap<NodeId, Memory>,
    /// All that has decided which way it went, if that is asked for.
    pub control_path: Option<Vec<i64>>,
    /// Who has done what, if that is asked for.
    pub journal: Option<Vec<Act>>,
    /// Whether a step that goes round in a loop fails at once, and not only at the limit on transitions.
    pub detects_loops: bool,
    /// What counts against [`MAX_STEP_WORK`] and [`MAX_STEP_BYTES`].
    pub work: u64,
    kept: usize,
}

impl<'a, 'm> Step<'a, 'm> {
    pub fn new(interp: &'a Interpreter<'m>, config: Config, chooser: &'a mut dyn Chooser) -> Self {
        Step {
            interp,
            model: interp.model,
            chooser,
            config,
            record: Record::default(),
            queue: Queue::new(),
            ticked: false,
            due_timers: Vec::new(),
            earlier: IndexVec::new(),
            sequences: FxHashMap::default(),
            control_path: None,
            journal: None,
            detects_loops: false,
            work: 0,
            kept: 0,
        }
    }

    pub fn run(mut self, action: &Move) -> Outcome {
        let result = self.make(action);
        Outcome { record: self.record, work: self.work, end: result.map(|()| self.config) }
    }

    pub fn make(&mut self, action: &Move) -> Result<(), Stop> {
        if let &Move::Poll(channel) = action {
            return require(self.config.channels[channel].is_empty());
        }
        self.begin(action)?;
        self.settle()?;
        self.mitigate()?;
        self.observe()
    }

    fn begin(&mut self, action: &Move) -> Result<(), Stop> {
        let model = self.model;
        if self.begin_mitigated(action)? {
            return Ok(());
        }
        match action {
            Move::Start => model.behaviour().try_for_each(|(_, machine)| self.enter(None, machine.initial)),
            Move::Input(event, args) => {
                let Event { kind: EventKind::Input { possible, .. }, params, span, .. } =
                    &model.events[*event]
                else {
                    return Err(Stop::Impossible);
                };
                require(
                    params.len() == args.len() && params.iter().zip(args).all(|(p, arg)| p.ty.admits(arg)),
                )?;
                require(self.holds(possible, &mut Frame::with(args.clone()))?)?;
                self.send(Sender::Environment, *event, args.clone(), *span)
            }
            Move::Deliver(channel) | Move::Poll(channel) if self.config.channels[*channel].is_empty() => {
                require(model.channels[*channel].is_polled)
            }
            Move::Deliver(channel) | Move::Poll(channel) => {
                let message = self.config.channels[*channel].remove(0);
                self.queue.push_back((message.event, message.args));
                Ok(())
            }
            Move::Tick => self.tick(),
            Move::Inject(fault) => self.inject(*fault),
            Move::Clear(fault) => self.clear(*fault),
        }
    }

    pub fn require_injectable(&mut self, fault: FaultId) -> Result<(), Stop> {
        let model = self.model;
        require(!self.is_active(fault))?;
        require(self.holds(&model.faults[fault].possible, &mut Frame::default())?)
    }

    pub fn inject(&mut self, fault: FaultId) -> Result<(), Stop> {
        let (model, wiring) = (self.model, &self.interp.wiring);
        self.require_injectable(fault)?;
        let begun: Vec<FaultId> =
            wiring.activates[fault].iter().copied().filter(|&f| !self.is_active(f)).collect();
        for (slot, hold) in wiring.holds.iter().enumerate().filter(|(_, hold)| begun.contains(&hold.fault)) {
            self.config.held[slot] = Some(self.signal_up_to(hold.signal, hold.after)?);
        }
        self.config.injected[fault] = true;
        for fault in begun {
            for effect in &model.faults[fault].effects {
                if let EffectKind::Send(event, args) = &effect.kind {
                    let args = self.eval_all(args, &mut Frame::default())?;
                    self.send(Sender::Fault(fault), *event, args, effect.span)?;
                }
            }
        }
        Ok(())
    }

    fn clear(&mut self, fault: FaultId) -> Result<(), Stop> {
        require(self.config.injected[fault] && self.model.faults[fault].transient)?;
        self.deactivate(fault);
        Ok(())
    }

    pub fn deactivate(&mut self, fault: FaultId) {
        self.config.injected[fault] = false;
        for (slot, hold) in self.interp.wiring.holds.iter().enumerate() {
            if !self.is_active(hold.fault) {
                self.config.held[slot] = None;
            }
        }
    }

    pub fn settle(&mut self) -> Result<(), Stop> {
        // Without a choice, a loop runs into the limit on transitions. With one it might be left again,
        // so from the first choice on, the step remembers where it has been.
        let (mut visited, mut checkpoint) = (FxHashSet::default(), None);
        for round in 0usize.. {
            if !self.record.choices.is_empty() {
                self.keep(
                    self.config.bytes() + self.queue.iter().map(|(_, args)| bytes_of(args)).sum::<usize>(),
                )?;
                if !visited.insert((self.config.clone(), self.queue.clone())) {
                    return Err(self.livelock(RunErrorKind::Loop));
                }
            } else if self.detects_loops && round >= PATIENCE {
                // Brent's method: a loop comes back to the checkpoint once the gaps between checkpoints outgrow it.
                if round.is_power_of_two() {
                    checkpoint = Some((self.config.clone(), self.queue.clone(), self.config.bytes()));
                } else if let Some((config, queue, bytes)) =
                    checkpoint.as_ref().filter(|it| it.1.len() == self.queue.len())
                {
                    self.spend((bytes / 256 + queue.len()) as u64)?;
                    if (config, queue) == (&self.config, &self.queue) {
                        return Err(self.livelock(RunErrorKind::TooManyTransitions));
                    }
                }
            }
            if let Some((event, args)) = self.queue.pop_front() {
                self.log(|| Act::Offered(event, args.clone()));
                let is_input = matches!(self.model.events[event].kind, EventKind::Input { .. })
                    && self.model.port(event).is_none();
                for machine in self.interp.machines(&self.config) {
                    if !(is_input && self.interp.is_deaf(&self.config, machine)) {
                        self.offer(machine, Offer::On(Stimulus::Event(event), &args))?;
                    }
                }
                self.record.sent.push((event, args));
            } else if !self.take_first_when()? {
                break;
            }
        }
        Ok(())
    }

    fn livelock(&self, kind: RunErrorKind) -> Stop {
        kind.at(self.record.taken.last().map_or(Span::NONE, |&last| self.model.transitions[last].span))
    }

    fn take_first_when(&mut self) -> Result<bool, Stop> {
        for machine in self.interp.machines(&self.config) {
            if self.offer(machine, Offer::When)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn is_active(&self, fault: FaultId) -> bool {
        self.interp.is_active(&self.config, fault)
    }

    /// Whether the effects of `fault` apply.
    pub fn acts(&self, fault: FaultId) -> bool {
        self.interp.acts(&self.config, fault)
    }

    /// Counts so many operations against the limit. Whatever can repeat without end calls this.
    pub fn spend(&mut self, work: u64) -> Result<(), Stop> {
        self.work += work;
        if self.work > MAX_STEP_WORK { Err(Stop::TooMuchWork) } else { Ok(()) }
    }

    /// Counts memory that is held until the step ends.
    pub fn keep(&mut self, bytes: usize) -> Result<(), Stop> {
        self.kept += bytes;
        if self.kept > MAX_STEP_BYTES { Err(Stop::TooMuchWork) } else { Ok(()) }
    }
}

/// About how much memory it takes to note an event with these arguments, or a choice of this value.
pub(super) fn bytes_of(values: &[Value]) -> usize {
    128 + values.iter().map(Value::bytes).sum::<usize>()
}

/// Stops a move whose precondition fails.
pub(super) fn require(possible: bool) -> Result<(), Stop> {
    if possible { Ok(()) } else { Err(Stop::Impossible) }
}
