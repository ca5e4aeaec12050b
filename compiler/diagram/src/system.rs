//! The machines, with all that passes between them: what they send, and what they read of each other.

use std::collections::HashSet;

use faultweave_model::ir::*;
use indexmap::{IndexMap, IndexSet};

use crate::graph::{Graph, Shape, Stroke};
use crate::text::{Line, duration};

/// A message with more pairs of sender and receiver than this gets a node of its own.
const MAX_PAIRS: usize = 4;

/// Arrays of machines that all read each other make far more lines than the spec has. Those beyond this many are not drawn.
const MAX_LINES: usize = 20_000;

/// What can have a node.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Party {
    Inputs,
    Outputs,
    Machine(MachineId),
    /// A signal of no machine.
    Signal(SignalId),
    Fault(FaultId),
    Channel(ChannelId),
    Message(EventId),
    NoSender,
    NoReceiver,
}

/// A party's use of an event, and the fault without which it has none.
type End = (Party, Option<FaultId>);

struct Builder<'m> {
    model: &'m Model,
    parties: IndexSet<Party>,
    lines: IndexSet<(usize, usize, Stroke, Line)>,
    senders: IndexMap<EventId, IndexSet<End>>,
    receivers: IndexMap<EventId, IndexSet<End>>,
    /// What faults do to each event, and the faults that act on each party or that it asks about.
    tampers: IndexMap<EventId, Vec<Line>>,
    faults: IndexMap<Party, IndexSet<FaultId>>,
    /// The expressions whose reads are still to be drawn.
    unread: Vec<(End, &'m Expr)>,
}

/// The machines of `model`, and the bodies of its mitigations.
pub fn graph(model: &Model) -> Graph {
    let parties = model.machines.indices().map(Party::Machine).collect();
    let mut builder = Builder {
        model,
        parties,
        lines: Default::default(),
        senders: Default::default(),
        receivers: Default::default(),
        tampers: Default::default(),
        faults: Default::default(),
        unread: Default::default(),
    };
    builder.survey_machines();
    builder.survey_faults();
    model.events.indices().for_each(|event| builder.route(event));
    builder.draw_reads();
    builder.finish()
}

impl<'m> Builder<'m> {
    fn survey_machines(&mut self) {
        let model = self.model;
        for (id, machine) in model.machines.iter_enumerated() {
            for state in machine.states.iter().map(|&state| &model.states[state]) {
                self.survey_block((Party::Machine(id), None), &state.entry);
                self.survey_block((Party::Machine(id), None), &state.exit);
            }
        }
        for transition in &model.transitions {
            let end = (Party::Machine(transition.machine), transition.fault);
            if let Trigger::On(Stimulus::Event(event)) = transition.trigger {
                self.receivers.entry(event).or_default().insert(end);
            }
            self.unread.extend(transition.conditions().map(|condition| (end, condition)));
            self.survey_block(end, &transition.body);
        }
        for signal in &model.signals {
            self.unread
                .extend(signal.machine.map(|machine| ((Party::Machine(machine), None), &signal.value)));
        }
    }

    fn survey_block(&mut self, end: End, block: &'m [Stmt]) {
        Stmt::walk(block, &mut |stmt| {
            if let StmtKind::Send(event, _) = stmt.kind {
                self.senders.entry(event).or_default().insert(end);
            }
            self.unread.extend(stmt.operands().into_iter().map(|operand| (end, operand)));
        });
    }

    fn survey_faults(&mut self) {
        let model = self.model;
        for (id, fault) in model.faults.iter_enumerated() {
            for effect in &fault.effects {
                if let EffectKind::Override(signal, value) = &effect.kind {
                    self.unread.push(((self.owner(*signal), Some(id)), value));
                }
                let victim = match &effect.kind {
                    EffectKind::Override(signal, _) | EffectKind::Hold(signal) => self.owner(*signal),
                    EffectKind::Block(it) | EffectKind::Extra(it) => {
                        Party::Machine(model.transitions[*it].machine)
                    }
                    EffectKind::Freeze(machine) => Party::Machine(*machine),
                    EffectKind::Tamper(event, tamper) => {
                        let line =
                            Line::fault(format!("{} by {}", tampered(tamper), fault.name)).at(effect.span);
                        self.tampers.entry(*event).or_default().push(line);
                        continue;
                    }
                    EffectKind::Send(event, _) => {
                        self.senders.entry(*event).or_default().insert((Party::Fault(id), Some(id)));
                        continue;
                    }
                    EffectKind::Triggers(_) => continue,
                };
                self.faults.entry(victim).or_default().insert(id);
            }
        }
    }

    fn owner(&self, signal: SignalId) -> Party {
        self.model.signals[signal].machine.map_or(Party::Signal(signal), Party::Machine)
    }

    fn connect(&mut self, from: Party, to: Party, stroke: Stroke, line: Line) {
        if self.lines.len() == MAX_LINES {
            return;
        }
        let from = self.parties.insert_full(from).0;
        let to = self.parties.insert_full(to).0;
        self.lines.insert((from, to, stroke, line));
    }

    /// Draws the ways of an event from all who send it to all who have a transition on it.
    fn route(&mut self, id: EventId) {
        let event = &self.model.events[id];
        let ends = |uses: Option<IndexSet<End>>, otherwise| match uses {
            // A fault adds nothing to what a machine does anyway.
            Some(uses) => uses
                .iter()
                .copied()
                .filter(|&(party, fault)| fault.is_none() || !uses.contains(&(party, None)))
                .collect(),
            None => vec![(otherwise, None)],
        };
        let (source, sink, hub) = match event.kind {
            EventKind::Input { .. } => (Party::Inputs, Party::NoReceiver, None),
            EventKind::Output { .. } => (Party::NoSender, Party::Outputs, None),
            EventKind::Message { via } => (Party::NoSender, Party::NoReceiver, via.map(Party::Channel)),
        };
        let senders = ends(self.senders.swap_remove(&id), source);
        let receivers = ends(self.receivers.swap_remove(&id), sink);
        let is_crowded =
            senders.len().min(receivers.len()) > 1 && senders.len() * receivers.len() > MAX_PAIRS;
        match hub.or(is_crowded.then_some(Party::Message(id))) {
            Some(hub) => {
                senders.iter().for_each(|&from| self.arrow(id, from, (hub, None), true));
                receivers.iter().for_each(|&to| self.arrow(id, (hub, None), to, false));
            }
            None => {
                for &from in &senders {
                    receivers.iter().for_each(|&to| self.arrow(id, from, to, true));
                }
            }
        }
    }

    fn arrow(&mut self, id: EventId, from: End, to: End, is_first_leg: bool) {
        let (model, event) = (self.model, &self.model.events[id]);
        let needed = IndexSet::<FaultId>::from_iter(from.1.into_iter().chain(to.1));
        let needed = Vec::from_iter(needed.into_iter().map(|fault| model.faults[fault].name.as_str()));
        let (stroke, line) = match needed[..] {
            [] => (Stroke::Plain, Line::plain(&event.name)),
            _ => (Stroke::Fault, Line::fault(format!("{} with {}", event.name, needed.join(" and ")))),
        };
        self.connect(from.0, to.0, stroke, line.at(event.span));
        for tamper in self.tampers.get(&id).filter(|_| is_first_leg).cloned().unwrap_or_default() {
            self.connect(
                from.0,
                to.0,
                stroke,
                Line::fault(format!("{} {}", event.name, tamper.text)).at(tamper.span),
            );
        }
    }

    /// Draws an arrow from each value to those who read it, through functions and signals of no machine.
    fn draw_reads(&mut self) {
        let (model, mut followed) = (self.model, HashSet::<(End, *const Expr)>::new());
        self.unread.reverse();
        while let Some((end, root)) = self.unread.pop().filter(|_| self.lines.len() < MAX_LINES) {
            let (mut reads, mut further) = (Vec::new(), Vec::new());
            root.walk(&mut |expr| match &expr.kind {
                ExprKind::Var(pick) => reads.extend(pick.options().iter().map(|&var| {
                    let Var { machine, name, span, .. } = &model.vars[var];
                    (Party::Machine(*machine), name.as_str(), *span)
                })),
                ExprKind::InState(pick) => reads.extend(pick.options().iter().map(|&state| {
                    let machine = model.states[state].machine;
                    (Party::Machine(machine), "state", model.machines[machine].span)
                })),
                ExprKind::Signal(pick) => {
                    for (&id, signal) in pick.options().iter().map(|id| (id, &model.signals[*id])) {
                        reads.push((self.owner(id), signal.name.as_str(), signal.span));
                        further.extend(
                            signal.machine.is_none().then_some(((Party::Signal(id), None), &signal.value)),
                        );
                    }
                }
                ExprKind::Active(pick) => self.faults.entry(end.0).or_default().extend(pick.options()),
                ExprKind::Len(it) => reads.push((Party::Channel(*it), "len", model.channels[*it].span)),
                ExprKind::Call(function, _) => further.push((end, &model.functions[*function].body)),
                _ => {}
            });
            self.unread.extend(further.into_iter().filter(|&(end, expr)| followed.insert((end, expr))));
            for (owner, name, span) in reads.into_iter().filter(|read| read.0 != end.0) {
                let line = match end.1 {
                    Some(fault) => Line::fault(format!("{name} with {}", model.faults[fault].name)),
                    None => Line::faint(name),
                };
                self.connect(owner, end.0, Stroke::Read, line.at(span));
            }
        }
    }

    fn describe(&self, party: Party) -> (Shape, Vec<Line>) {
        let model = self.model;
        let other = |name: &str, span, kind: &str| {
            (Shape::Other, vec![Line::name(name).at(span), Line::faint(kind).at(span)])
        };
        match party {
            Party::Inputs => other("environment", Span::NONE, "inputs"),
            Party::Outputs => other("environment", Span::NONE, "outputs"),
            Party::NoSender => (Shape::Other, vec![Line::name("no machine"), Line::faint("sends these")]),
            Party::NoReceiver => (Shape::Other, vec![Line::name("no machine"), Line::faint("takes these")]),
            Party::Signal(id) => other(&model.signals[id].name, model.signals[id].span, "signal"),
            Party::Fault(id) => other(&model.faults[id].name, model.faults[id].span, "fault"),
            Party::Message(id) => other(&model.events[id].name, model.events[id].span, "message"),
            Party::Channel(id) => {
                let Channel { name, capacity, deadline, span, .. } = &model.channels[id];
                let within =
                    deadline.map(|it| format!(", within {}", duration(model, it))).unwrap_or_default();
                other(name, *span, &format!("channel of {capacity}{within}"))
            }
            Party::Machine(id) if model.machines[id].mitigation.is_some() => {
                other(&model.machines[id].name, model.machines[id].span, "mitigation")
            }
            Party::Machine(id) => {
                let Machine { name, title, role, span, .. } = &model.machines[id];
                let role = role.map(|role| match role {
                    Role::Plant => "plant",
                    Role::Sensor => "sensor",
                    Role::Controller => "controller",
                    Role::Actuator => "actuator",
                });
                let lines = [Line::name(name)]
                    .into_iter()
                    .chain(title.iter().map(Line::plain))
                    .chain(role.map(Line::faint));
                (Shape::Machine, lines.map(|line| line.at(*span)).collect())
            }
        }
    }

    fn finish(self) -> Graph {
        let mut graph = Graph::default();
        if self.lines.len() == MAX_LINES {
            graph.caption.push(Line::fault(format!(
                "Only the first {MAX_LINES} ways of events and values are drawn."
            )));
        }
        for party in &self.parties {
            let (shape, mut label) = self.describe(*party);
            let faults = self.faults.get(party).into_iter().flatten().map(|&fault| &self.model.faults[fault]);
            label.extend(faults.map(|fault| Line::fault(format!("fault {}", fault.name)).at(fault.span)));
            graph.add(shape, label, None);
        }
        self.lines
            .into_iter()
            .for_each(|(from, to, stroke, line)| graph.connect(from, to, stroke, vec![line]));
        graph.bundle();
        if graph.edges.iter().any(|edge| edge.stroke == Stroke::Read) {
            graph.caption.push(Line::faint("A dotted arrow leads from a value to what reads it."));
        }
        graph
    }
}

/// What becomes of an event that meets `tamper`.
pub fn tampered(tamper: &Tamper) -> &'static str {
    match tamper {
        Tamper::Drop(_) => "dropped",
        Tamper::Corrupt(_) => "corrupted",
        Tamper::Duplicate => "duplicated",
        Tamper::Delay(_) => "delayed",
    }
}
