//! From a run of the whole system to the stimuli that its part gets.
//!
//! In one step of the world, several messages may reach the part and several values may change. A rig sends
//! them one at a time, and the part settles after each. So a few orders are tried, and the first is taken in
//! which the part alone does what it did in the world. If there is none, the stimuli are still realistic,
//! and the expected outputs are still those of the part alone; but the test may not do what it was made for.

use std::collections::VecDeque;

use super::Part;
use super::edge::Reading;
use crate::interp::{
    Chooser, Config, Interpreter, Menu, Move, Occasion, Outcome, Phase, Record, Recorded, Trace,
};
use crate::ir::*;

/// How many steps of the world are projected one at a time. A run that needs more is cut short.
const MAX_PROJECTED: usize = 2_000_000;

/// A run of a part.
#[derive(Clone, Debug, Default)]
pub struct Projection {
    /// Its moves, on [`Part::alone`]. Each of them settles. There are none if the start does not.
    pub trace: Trace,
    /// In how many steps of the world's trace, from the first, the part alone did just the same.
    pub faithful: usize,
}

/// The value of each reading, in order.
type Values = Vec<Option<Value>>;

/// A turn of one of the part's machines in a step of the world.
enum Turn {
    /// This message from outside reaches it.
    Message(Move),
    /// It looks at its `when` transitions.
    When,
    /// Anything else.
    Other,
}

/// Makes a step of the world, and notes what the part sees of it.
struct WorldRecorder<'a> {
    part: &'a Part,
    world: &'a Interpreter<'a>,
    recorded: Recorded<'a>,
    /// The part's first machine, which is offered each message before the others.
    first: Option<MachineId>,
    is_inside: bool,
    turns: Vec<(Turn, Values)>,
    /// The choices of the part's machines.
    choices: VecDeque<Value>,
}

impl Chooser for WorldRecorder<'_> {
    fn turn(&mut self, machine: MachineId, occasion: Occasion<'_>, config: &Config) {
        self.is_inside = self.part.contains(machine);
        let turn = match occasion {
            Occasion::Event(event, args) if Some(machine) == self.first => {
                match self.part.alone.port(event) {
                    Some(_) => Turn::Message(Move::Input(event, args.to_vec())),
                    None => Turn::Other,
                }
            }
            Occasion::When if self.is_inside => Turn::When,
            Occasion::Time if self.is_inside => Turn::Other,
            _ => return,
        };
        self.turns.push((turn, self.part.values(self.world, config)));
    }

    fn pick(&mut self, ty: &Type, menu: Menu<'_>) -> Option<Value> {
        let value = self.recorded.pick(ty, menu)?;
        self.choices.extend(self.is_inside.then(|| value.clone()));
        Some(value)
    }
}

impl<'a> WorldRecorder<'a> {
    /// Gives the part alone, from `config`, the stimuli of the step that ended in `end`; and says whether it did the same.
    fn replay_alone(
        &self,
        alone: &'a Interpreter<'a>,
        config: &Config,
        own: Option<Move>,
        record: &Record,
        end: &Config,
    ) -> (Attempt<'a>, bool) {
        let last = self.part.values(self.world, end);
        let attempt = |(timing, backwards): (UpdateTiming, bool)| {
            let config = config.clone();
            let choices = self.choices.clone();
            let record = Record::default();
            let mut attempt = Attempt { part: self.part, alone, config, choices, steps: Vec::new(), record };
            // Nothing comes before a reset.
            if timing == UpdateTiming::BeforeTheMove && own != Some(Move::Start) {
                self.turns.iter().take(1).for_each(|(_, values)| attempt.tell(values, backwards));
            }
            own.iter().for_each(|action| attempt.make(action));
            for (turn, values) in &self.turns {
                match turn {
                    Turn::Message(message) if timing == UpdateTiming::Last => attempt.make(message),
                    Turn::Message(message) => {
                        attempt.tell(values, backwards);
                        attempt.make(message);
                    }
                    Turn::When => attempt.tell(values, backwards),
                    Turn::Other => {}
                }
            }
            attempt.tell(&last, backwards);
            attempt
        };
        let tellings = [UpdateTiming::BeforeMessages, UpdateTiming::BeforeTheMove, UpdateTiming::Last];
        let orders = [false, true].into_iter().flat_map(|backwards| tellings.map(|it| (it, backwards)));
        match orders.map(attempt).find(|attempt| attempt.agrees(record, end)) {
            Some(agreeing) => (agreeing, true),
            None => (attempt((UpdateTiming::BeforeMessages, false)), false),
        }
    }
}

/// How soon the part is told of a changed value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum UpdateTiming {
    /// Before the move itself, if it had changed by the part's first turn.
    BeforeTheMove,
    /// After the move, before each message.
    BeforeMessages,
    /// Only when the part looks at its `when` transitions, and at the end.
    Last,
}

/// The part alone, led through the stimuli of one step of the world.
struct Attempt<'a> {
    part: &'a Part,
    alone: &'a Interpreter<'a>,
    config: Config,
    choices: VecDeque<Value>,
    steps: Vec<(Move, Vec<Value>)>,
    record: Record,
}

impl Attempt<'_> {
    /// Makes a move. One that is not possible, or ends in an error, is left out.
    fn make(&mut self, action: &Move) {
        let mut chooser = |_: &Type, menu: Menu<'_>| {
            self.choices.pop_front().filter(|value| menu.offers(value)).or_else(|| menu.get(0))
        };
        let outcome = self.alone.step(&self.config, action, &mut chooser);
        let choices = outcome.choices();
        let Ok(config) = outcome.end else { return };
        self.config = config;
        self.steps.push((action.clone(), choices));
        self.record.outputs.extend(outcome.record.outputs);
        self.record.taken.extend(outcome.record.taken);
    }

    /// After a lone tick from `before`, skips up to `most` more in the part and the world alike, and says how many.
    fn idle(
        &mut self,
        before: &Config,
        (world, theirs, outcome): (&Interpreter<'_>, &Config, &mut Outcome),
        most: u64,
    ) -> usize {
        let mut far = outcome.clone();
        let skipped = world.idle(theirs, &mut far, most);
        let (1.., Ok(end)) = (skipped, &far.end) else { return 0 };
        // Variables move along lines, but a signal might go away and come back.
        let reads_signals = self.part.edge.readings.iter().any(|it| matches!(it, Reading::Signal(_)));
        if self.part.values(world, end) != self.part.values(world, theirs)
            || reads_signals && end.vars != theirs.vars
        {
            return 0;
        }
        let mut ours = self.alone.step_with(before, &Move::Tick, &[]);
        match (self.alone.idle(before, &mut ours, skipped) == skipped, ours.end) {
            (true, Ok(config)) => {
                (self.config, *outcome) = (config, far);
                skipped as usize
            }
            _ => 0,
        }
    }

    /// Sets each reading that has another value than in `values`.
    fn tell(&mut self, values: &Values, backwards: bool) {
        let settings = self.alone.model.ports.iter().filter(|(_, port)| *port == Port::Setting);
        let told = self.part.values(self.alone, &self.config);
        let changes = settings.zip(values.iter().zip(told)).filter(|(_, (now, told))| *now != told);
        let mut moves = Vec::from_iter(
            changes.filter_map(|(&(event, _), (now, _))| Some(Move::Input(event, vec![now.clone()?]))),
        );
        if backwards {
            moves.reverse();
        }
        moves.iter().for_each(|action| self.make(action));
    }

    /// Whether the part has done just what it did in that step of the world, and is left the same.
    fn agrees(&self, record: &Record, end: &Config) -> bool {
        let (model, ours) = (self.alone.model, &self.config);
        let own = |record: &Record| {
            let taken =
                record.taken.iter().copied().filter(|&it| self.part.contains(model.transitions[it].machine));
            (Vec::from_iter(taken), record.outputs.clone())
        };
        let is_same = |(id, machine): (MachineId, &Machine)| {
            ours.states[id] == end.states[id]
                && machine.vars.iter().all(|&it| ours.vars[it] == end.vars[it])
                && machine.timers.iter().all(|&it| ours.timers[it] == end.timers[it])
                && machine.states.iter().all(|&it| ours.clocks[it] == end.clocks[it])
        };
        own(&self.record) == own(record)
            && ours.phase == end.phase
            && model.machines.iter_enumerated().filter(|(id, _)| self.part.contains(*id)).all(is_same)
    }
}

impl Part {
    fn values(&self, interp: &Interpreter<'_>, config: &Config) -> Values {
        self.edge.readings.iter().map(|reading| reading.value(interp, config)).collect()
    }

    /// What the tester of the part does for a move of the world from `config`, besides messages and settings.
    fn own_move(&self, action: &Move, config: &Config) -> Option<Move> {
        let is_own = match action {
            Move::Start | Move::Tick => true,
            Move::Input(event, _) => self.edge.traffic[*event].heard_inside,
            Move::Inject(fault) | Move::Clear(fault) => self.injects(*fault),
            Move::Deliver(channel) => config.channels[*channel].first().is_some_and(|message| {
                matches!(self.alone.events[message.event].kind, EventKind::Message { via: Some(_) })
            }),
            Move::Poll(channel) => {
                self.alone.events.iter().any(|it| it.kind == EventKind::Message { via: Some(*channel) })
            }
        };
        is_own.then(|| action.clone())
    }

    /// The run of the part that `trace` of the whole system gives, in a test of `failure` if there is one.
    pub fn project(&self, failure: Option<FailureId>, trace: &Trace) -> Projection {
        let world = Interpreter { failure, ..Interpreter::new(&self.world) };
        let alone = Interpreter { failure, ..Interpreter::new(&self.alone) };
        let first = self.world.behaviour().map(|(id, _)| id).find(|&id| self.contains(id));
        let mut theirs = world.blank();
        let mut ours = alone.blank();
        let mut done = Projection::default();
        let mut at = 0;
        for _ in 0..MAX_PROJECTED {
            let Some(((action, choices), repeats_end)) = trace.steps.run_at(at) else { break };
            let recorded = Recorded(choices);
            let turns = Vec::new();
            let choices = VecDeque::new();
            let mut recorder = WorldRecorder {
                part: self,
                world: &world,
                recorded,
                first,
                is_inside: false,
                turns,
                choices,
            };
            let mut outcome = world.step(&theirs, action, &mut recorder);
            let Ok(end) = &outcome.end else { break };
            let own = self.own_move(action, &theirs);
            let (mut made, is_faithful) = recorder.replay_alone(&alone, &ours, own, &outcome.record, end);
            if *action == Move::Start && made.steps.first().is_none_or(|(first, _)| first != action) {
                break;
            }
            done.trace.steps.extend(made.steps.iter().cloned());
            let mut times = 1;
            if *action == Move::Tick && made.steps.len() == 1 {
                let skipped =
                    made.idle(&ours, (&world, &theirs, &mut outcome), (repeats_end - at - 1) as u64);
                done.trace.steps.repeat((Move::Tick, Vec::new()), skipped);
                times += skipped;
            }
            let Ok(end) = outcome.end else { break };
            if is_faithful && done.faithful == at {
                done.faithful += times;
            }
            theirs = end;
            ours = made.config;
            at += times;
            // A mitigation that has ended only here lets nothing but a repair follow.
            if ours.phase == Phase::Over && theirs.phase != Phase::Over {
                break;
            }
        }
        done
    }
}
