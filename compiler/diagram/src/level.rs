//! One level of a model's nesting: the top, or the inside of a part. It decides which block stands for what.
//!
//! All that a part holds is one block, and so are all the elements of an array. Those are known by their
//! common place in the source, since a quoted name may have brackets without being an element.

use std::collections::HashMap;

use faultweave_model::ir::*;
use indexmap::IndexMap;

use crate::graph::Shape;
use crate::text::{Line, duration};

/// What can send, take, read or be read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Party {
    Part(usize),
    Machine(MachineId),
    /// A signal of no machine.
    Signal(SignalId),
    Fault(FaultId),
    Channel(ChannelId),
    Message(EventId),
    Inputs,
    Outputs,
    NoSender,
    NoReceiver,
    /// The rest of the system, as where an arrow starts.
    FromOutside,
    /// The same, as where one ends.
    ToOutside,
}

impl Party {
    /// Its path and the place of its name, if the spec declares it.
    pub fn declared(self, model: &Model) -> Option<(&str, Span)> {
        Some(match self {
            Party::Part(at) => (&model.parts[at].name, model.parts[at].span),
            Party::Machine(id) => (&model.machines[id].name, model.machines[id].span),
            Party::Signal(id) => (&model.signals[id].name, model.signals[id].span),
            Party::Fault(id) => (&model.faults[id].name, model.faults[id].span),
            Party::Channel(id) => (&model.channels[id].name, model.channels[id].span),
            Party::Message(id) => (&model.events[id].name, model.events[id].span),
            _ => return None,
        })
    }
}

pub struct Level<'m> {
    model: &'m Model,
    /// The part whose inside it is, unless it is the top.
    pub part: Option<usize>,
    /// For each party in it at any depth, the member that it is or lies in.
    members: HashMap<Party, Party>,
    /// Its members, with the elements of each array together.
    arrays: IndexMap<Span, Vec<Party>>,
}

impl<'m> Level<'m> {
    pub fn new(model: &'m Model, part: Option<usize>) -> Level<'m> {
        let inner = model.parts.iter().enumerate().filter(|(_, it)| it.parent == part);
        let inner: HashMap<&str, usize> = inner.map(|(at, it)| (it.name.as_str(), at)).collect();
        let signals = model.signals.indices().filter(|&id| model.signals[id].machine.is_none());
        let parties = (model.machines.indices().map(Party::Machine))
            .chain((0..model.parts.len()).map(Party::Part))
            .chain(signals.map(Party::Signal))
            .chain(model.faults.indices().map(Party::Fault))
            .chain(model.channels.indices().map(Party::Channel))
            .chain(model.events.indices().map(Party::Message));
        let mut level = Level { model, part, members: HashMap::new(), arrays: IndexMap::new() };
        for (party, (name, span)) in parties.filter_map(|it| Some((it, it.declared(model)?))) {
            if part.is_none_or(|part| model.parts[part].holds(name)) {
                let holder = name.match_indices('.').find_map(|(dot, _)| inner.get(&name[..dot]));
                level.members.insert(party, holder.map_or(party, |&at| Party::Part(at)));
                if holder.is_none() {
                    level.arrays.entry(span).or_default().push(party);
                }
            }
        }
        level
    }

    /// The first element of each of its declarations, which stands for the others.
    pub fn blocks(&self) -> impl Iterator<Item = Party> {
        self.arrays.values().map(|elements| elements[0])
    }

    /// The member that `party` is or lies in, unless it is outside.
    pub fn member(&self, party: Party) -> Option<Party> {
        self.members.get(&party).copied()
    }

    /// The block that stands for `party`, which is `outside` if it is declared there.
    pub fn block(&self, party: Party, outside: Party) -> Party {
        match self.member(party) {
            Some(member) => self.elements(member)[0],
            None if party.declared(self.model).is_some() => outside,
            None => party,
        }
    }

    pub fn is_array(&self, block: Party) -> bool {
        self.elements(block).len() > 1
    }

    fn elements(&self, member: Party) -> &[Party] {
        member.declared(self.model).map_or(&[], |(_, span)| &self.arrays[&span])
    }

    /// A path as it is written at this level.
    pub fn local<'n>(&self, path: &'n str) -> &'n str {
        self.part.and_then(|part| below(&self.model.parts[part].name, path)).unwrap_or(path)
    }

    /// The name of `party` as a parameter of a part, if it is one.
    pub fn parameter(&self, party: Party, part: usize) -> Option<&'m str> {
        let (Party::Signal(id), part) = (party, &self.model.parts[part]) else { return None };
        below(&part.name, &self.model.signals[id].name)
            .filter(|name| part.parameters.iter().any(|it| it == name))
    }

    /// Whether `party` is a parameter of the part whose inside this is.
    pub fn is_parameter(&self, party: Party) -> bool {
        self.part.is_some_and(|part| self.parameter(party, part).is_some())
    }

    /// The shape and the label of a block.
    pub fn describe(&self, block: Party) -> (Shape, Vec<Line>) {
        let (model, elements) = (self.model, self.elements(block));
        let beyond = |name, what| (Shape::Other, vec![Line::name(name), Line::faint(what)]);
        let (shape, title, kind) = match block {
            Party::Inputs => return beyond("environment", "inputs"),
            Party::Outputs => return beyond("environment", "outputs"),
            Party::NoSender => return beyond("no machine", "sends these"),
            Party::NoReceiver => return beyond("no machine", "takes these"),
            Party::FromOutside => return beyond("outside", "gives these"),
            Party::ToOutside => return beyond("outside", "uses these"),
            Party::Part(at) => {
                let Part { title, component, .. } = &model.parts[at];
                (Shape::Part, title.as_ref(), Some(component.clone()))
            }
            Party::Machine(id) if model.machines[id].mitigation.is_some() => {
                (Shape::Other, None, Some("mitigation".into()))
            }
            Party::Machine(id) => {
                let Machine { title, role, .. } = &model.machines[id];
                let role = role.map(|role| match role {
                    Role::Plant => "plant",
                    Role::Sensor => "sensor",
                    Role::Controller => "controller",
                    Role::Actuator => "actuator",
                });
                (Shape::Machine, title.as_ref(), role.map(String::from))
            }
            Party::Signal(_) if self.is_parameter(block) => (Shape::State, None, Some("parameter".into())),
            Party::Signal(_) => (Shape::Other, None, Some("signal".into())),
            Party::Fault(_) => (Shape::Other, None, Some("fault".into())),
            Party::Message(_) => (Shape::Other, None, Some("message".into())),
            Party::Channel(id) => {
                let Channel { capacity, deadline, .. } = model.channels[id];
                let within = deadline.map(|it| format!(", within {}", duration(model, it)));
                (Shape::Other, None, Some(format!("channel of {capacity}{}", within.unwrap_or_default())))
            }
        };
        let (name, span) = block.declared(model).unwrap_or(("", Span::NONE));
        let name = match (self.local(name), elements.len()) {
            (name, 1) => name.to_owned(),
            (name, count) => format!("{} × {count}", without_indices(name)),
        };
        let lines = [Line::name(name)].into_iter().chain(title.map(Line::plain)).chain(kind.map(Line::faint));
        (shape, lines.map(|line| line.at(span)).collect())
    }
}

/// The rest of `path` after `outer` and a dot.
pub fn below<'n>(outer: &str, path: &'n str) -> Option<&'n str> {
    path.strip_prefix(outer)?.strip_prefix('.')
}
