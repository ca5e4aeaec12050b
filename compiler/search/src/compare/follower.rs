//! What it means for one model to follow the runs of another.

use faultweave_model::interp::{Config, Interpreter, Menu, Move, Outcome, Record, Stop};
use faultweave_model::ir::{Event, EventKind, Model, Type, Value};
use faultweave_model::suite::{Action, Response};

use super::Difference;
use crate::circuit::{Circuit, Matching};
use crate::code::Kind;

/// What a follower must have in common with its leader in each step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Equivalence {
    /// The outputs, as a test sees them; and it has no run-time error. The two have the same ids. Where its `choose`
    /// is not offered the leader's next choice it takes the first option, and a move that it cannot make does nothing.
    Outputs,
    /// Those, and the messages on each channel.
    Queues,
    /// The move, the choices and the outputs, all by name.
    Runs,
}

/// A model that is made to follow the runs of another.
#[derive(Clone, Copy)]
pub struct Follower<'a> {
    /// The other model.
    pub leader: &'a Interpreter<'a>,
    /// Its own.
    pub interp: &'a Interpreter<'a>,
    /// What it must match.
    pub equivalence: Equivalence,
    /// Where it is written otherwise, if it is a copy of the other but for observers and deadlines.
    pub difference: Option<&'a Difference>,
}

/// How a follower does in a step.
#[expect(clippy::large_enum_variant, reason = "the large variant is the usual one, and is never stored")]
pub enum Reaction {
    Alike(Outcome),
    Departs,
    /// The step is too much work for the interpreter.
    Unclear,
}

impl Follower<'_> {
    /// Its move for one of the leader's, if it has one.
    pub fn translate(&self, action: &Move) -> Option<Move> {
        let (from, to) = (self.leader.model, self.interp.model);
        match (self.equivalence == Equivalence::Runs).then(|| Action::of(from, action)).flatten() {
            None => Some(action.clone()),
            Some(Action::Wait { .. }) => (from.tick_ms == to.tick_ms).then_some(Move::Tick),
            Some(named) => named.resolve(to).ok().map(|(action, _)| action),
        }
    }

    /// Makes a move with as many of `choices` as fit.
    pub fn follow(interp: &Interpreter<'_>, config: &Config, action: &Move, choices: &[Value]) -> Outcome {
        let mut choices = choices.iter();
        let action = if let &Move::Poll(channel) = action { &Move::Deliver(channel) } else { action };
        interp.step(config, action, &mut |_: &Type, menu: Menu<'_>| {
            choices.next().filter(|value| menu.offers(value)).cloned().or_else(|| menu.get(0))
        })
    }

    /// Follows a step of the leader, which has that `record` and ends in `after`.
    pub(crate) fn react(&self, config: &Config, action: &Move, record: &Record, after: &Config) -> Reaction {
        if self.equivalence == Equivalence::Runs {
            return self.react_by_name(config, action, record);
        }
        let mut outcome = Follower::follow(
            self.interp,
            config,
            action,
            &Vec::from_iter(record.choices.iter().map(|it| it.1.clone())),
        );
        match outcome.end {
            Err(Stop::Error(_)) => return Reaction::Departs,
            Err(Stop::TooMuchWork | Stop::BadChoice) => return Reaction::Unclear,
            Err(Stop::Impossible) => outcome.end = Ok(config.clone()),
            Ok(_) => {}
        }
        let [given, expected] =
            [&outcome.record, record].map(|it| it.outputs.iter().map(|output| (output.event, &output.args)));
        let queues_differ = |own: &Config| {
            own.channels.iter().zip(&after.channels).any(|(own, other)| {
                !own.iter().map(|it| (it.event, &it.args)).eq(other.iter().map(|it| (it.event, &it.args)))
            })
        };
        let departs = !given.eq(expected)
            || self.equivalence == Equivalence::Queues && outcome.end.as_ref().is_ok_and(queues_differ);
        if departs { Reaction::Departs } else { Reaction::Alike(outcome) }
    }

    fn react_by_name(&self, config: &Config, action: &Move, record: &Record) -> Reaction {
        let model = self.interp.model;
        let expected = Response::of(self.leader.model, record);
        let (Some(action), mut choices) = (self.translate(action), expected.choices.iter()) else {
            return Reaction::Departs;
        };
        let outcome = self
            .interp
            .step(config, &action, &mut |ty: &Type, _: Menu<'_>| model.from_json(ty, choices.next()?));
        match outcome.end {
            Err(Stop::TooMuchWork) => Reaction::Unclear,
            Ok(_) if Response::of(model, &outcome.record) == expected => Reaction::Alike(outcome),
            _ => Reaction::Departs,
        }
    }

    /// Lets as many ticks pass, up to `most`, as both sides can [skip](Interpreter::idle), and says how many.
    /// The two were in `before`, and a tick has led to `lead` and to `own`.
    pub(crate) fn idle(&self, before: [&Config; 2], lead: &mut Outcome, own: &mut Config, most: u64) -> u64 {
        let room = self.leader.idle(before[0], &mut lead.clone(), most);
        let mut outcome = self.interp.step_with(before[1], &Move::Tick, &[]);
        let (mut skipping, ticks) = (lead.clone(), self.interp.idle(before[1], &mut outcome, room));
        match outcome.end {
            Ok(config) if ticks > 0 && self.leader.idle(before[0], &mut skipping, ticks) == ticks => {
                (*lead, *own) = (skipping, config);
                ticks
            }
            _ => 0,
        }
    }

    /// Which moves and outputs of the two circuits are the same, unless some number their values differently.
    pub(crate) fn matching(&self, [ours, theirs]: [&Circuit; 2]) -> Option<Matching> {
        let (leader, own) = (self.leader.model, self.interp.model);
        let by_name = self.equivalence == Equivalence::Runs;
        let is_port = |event: &Event| !matches!(event.kind, EventKind::Message { .. });
        let twin = |event: &Event| {
            leader.events.position(|it| {
                it.name == event.name
                    && is_port(it)
                    && std::mem::discriminant(&it.kind) == std::mem::discriminant(&event.kind)
            })
        };
        let outputs: index_vec::IndexVec<_, _> =
            own.events.iter_enumerated().map(|(id, it)| if by_name { twin(it) } else { Some(id) }).collect();
        let is_alike = |(event, twin): (&Event, &Option<_>)| {
            let types = |model: &Model, event: &Event| {
                Vec::from_iter(event.params.iter().map(|it| numbering(model, &it.ty)))
            };
            twin.is_none_or(|twin| types(own, event) == types(leader, &leader.events[twin]))
        };
        let kind = |kind: &Kind| {
            let own = match *kind {
                _ if !by_name => *kind,
                Kind::Input(event) => Kind::Input(outputs.position(|&twin| twin == Some(event))?),
                Kind::Deliver(id) => {
                    Kind::Deliver(own.channels.position(|it| it.name == leader.channels[id].name)?)
                }
                Kind::Tick => Some(Kind::Tick).filter(|_| own.tick_ms == leader.tick_ms)?,
                Kind::Inject(id) => {
                    Kind::Inject(own.faults.position(|it| it.name == leader.faults[id].name)?)
                }
                Kind::Clear(id) => Kind::Clear(own.faults.position(|it| it.name == leader.faults[id].name)?),
            };
            Some(theirs.layout.kinds.iter().position(|&kind| kind == own))
        };
        // A move that the follower has by name, and its circuit lacks, could not be compared.
        let kinds = ours
            .layout
            .kinds
            .iter()
            .map(|it| kind(it).map_or(Some(None), |at| at.map(Some)))
            .collect::<Option<_>>()?;
        (!by_name || own.events.iter().zip(&outputs).all(is_alike)).then_some(Matching {
            kinds,
            outputs,
            equivalence: self.equivalence,
            differs_in: self.difference.and_then(Difference::transitions).map(<[_]>::to_vec),
        })
    }
}

/// A text that two types share if they give the same numbers to the same values.
fn numbering(model: &Model, ty: &Type) -> String {
    match ty {
        Type::Array { element, len, .. } => format!("[{}; {len}]", numbering(model, element)),
        Type::Enum { id, .. } => format!("{:?}", model.enums[*id].values),
        Type::Bool | Type::Int { .. } => model.show_type(ty),
    }
}
