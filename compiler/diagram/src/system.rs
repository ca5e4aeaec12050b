//! The blocks of one level, with all that passes between them: what they send, and what they read of each other.

use std::collections::{HashMap, HashSet};

use faultweave_model::ir::*;
use indexmap::{IndexMap, IndexSet};

use crate::graph::{Graph, Shape, Stroke};
use crate::level::{Level, Party, below};
use crate::text::Line;

/// A message with more pairs of sender and receiver than this gets a node of its own.
const MAX_PAIRS: usize = 4;

/// Machines that all call one function can make far more lines than the spec has. Those beyond this many are not drawn.
const MAX_LINES: usize = 20_000;

/// A party's use of an event, and the fault without which it has none.
type End = (Party, Option<FaultId>);

struct Builder<'m> {
    model: &'m Model,
    level: Level<'m>,
    blocks: IndexSet<Party>,
    lines: IndexSet<(usize, usize, Stroke, Option<Line>)>,
    senders: IndexMap<EventId, IndexSet<End>>,
    receivers: IndexMap<EventId, IndexSet<End>>,
    /// What faults do to each event, and the faults that act on each block or that it asks about.
    tampers: IndexMap<EventId, Vec<Line>>,
    faults: IndexMap<Party, IndexSet<FaultId>>,
    /// The expressions whose reads are still to be drawn.
    unread: Vec<(End, &'m Expr)>,
    /// Whether a label names a parameter, which the caption must then explain.
    has_arguments: bool,
}

/// The inside of a part, or else the top level.
pub fn graph(model: &Model, part: Option<usize>) -> Graph {
    let level = Level::new(model, part);
    let blocks = level.blocks().filter(|it| matches!(it, Party::Machine(_) | Party::Part(_))).collect();
    let mut builder = Builder {
        model,
        level,
        blocks,
        lines: Default::default(),
        senders: Default::default(),
        receivers: Default::default(),
        tampers: Default::default(),
        faults: Default::default(),
        unread: Default::default(),
        has_arguments: false,
    };
    builder.survey_machines();
    builder.survey_faults();
    builder.survey_signals();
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
    }

    /// Beside machines, a signal of the top level waits until something reads it or a fault acts on it.
    /// The others there serve only to state properties.
    fn survey_signals(&mut self) {
        let has_machines = self.model.behaviour().next().is_some();
        for (id, signal) in self.model.signals.iter_enumerated() {
            let owner = self.owner(id);
            let block = self.level.block(owner, Party::ToOutside);
            let waits = has_machines && self.level.part.is_none() && matches!(block, Party::Signal(_));
            if !waits || self.faults.contains_key(&block) {
                self.blocks.extend(self.level.member(owner).map(|_| block));
                self.unread.push(((owner, None), &signal.value));
            }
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
                        let line = Line::fault(format!("{} by {}", tampered(tamper), self.fault_name(id)));
                        let line = line.at(effect.span);
                        self.tampers.entry(*event).or_default().push(line);
                        continue;
                    }
                    EffectKind::Send(event, _) => {
                        self.senders.entry(*event).or_default().insert((Party::Fault(id), Some(id)));
                        continue;
                    }
                    EffectKind::Triggers(_) => continue,
                };
                self.blame(victim, &[id]);
            }
        }
    }

    fn owner(&self, signal: SignalId) -> Party {
        self.model.signals[signal].machine.map_or(Party::Signal(signal), Party::Machine)
    }

    fn blame(&mut self, party: Party, faults: &[FaultId]) {
        if self.level.member(party).is_some() {
            self.faults.entry(self.level.block(party, party)).or_default().extend(faults);
        }
    }

    fn fault_name(&self, id: FaultId) -> String {
        without_indices(self.level.local(&self.model.faults[id].name))
    }

    fn connect(&mut self, from: Party, to: Party, stroke: Stroke, line: Option<Line>) {
        if self.lines.len() == MAX_LINES {
            return;
        }
        let from = self.blocks.insert_full(self.level.block(from, Party::FromOutside)).0;
        let to = self.blocks.insert_full(self.level.block(to, Party::ToOutside)).0;
        self.lines.insert((from, to, stroke, line));
    }

    /// Draws the ways of an event from all who send it to all who have a transition on it.
    fn route(&mut self, id: EventId) {
        let (source, sink, hub) = match self.model.events[id].kind {
            EventKind::Input { .. } => (Party::Inputs, Party::NoReceiver, None),
            EventKind::Output { .. } => (Party::NoSender, Party::Outputs, None),
            EventKind::Message { via } => (Party::NoSender, Party::NoReceiver, via.map(Party::Channel)),
        };
        let [senders, receivers] =
            [&mut self.senders, &mut self.receivers].map(|uses| uses.swap_remove(&id).unwrap_or_default());
        let home = self.level.member(Party::Message(id));
        let mut users = senders.iter().chain(&receivers).map(|end| end.0).chain(hub);
        let is_private = matches!(self.model.events[id].kind, EventKind::Message { .. })
            && matches!(home, Some(Party::Part(_)))
            && users.all(|it| self.level.member(it) == home);
        if is_private {
            return;
        }
        let ends = |uses: IndexSet<End>, outside, otherwise| {
            let uses = uses.into_iter().map(|(party, fault)| (self.level.block(party, outside), fault));
            let uses = IndexSet::<End>::from_iter(uses);
            // A fault adds nothing to what a block does anyway.
            let needed =
                uses.iter().filter(|(block, fault)| fault.is_none() || !uses.contains(&(*block, None)));
            Vec::from_iter(needed.copied().chain(uses.is_empty().then_some((otherwise, None))))
        };
        let senders = ends(senders, Party::FromOutside, source);
        let receivers = ends(receivers, Party::ToOutside, sink);
        let is_crowded = home.is_some()
            && senders.len().min(receivers.len()) > 1
            && senders.len() * receivers.len() > MAX_PAIRS;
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
        if [from.0, to.0, Party::Message(id)].into_iter().all(|it| self.level.member(it).is_none()) {
            return;
        }
        let event = &self.model.events[id];
        // An event has no indices of its own, so brackets there are part of its name.
        let name = self.level.local(&event.name);
        let (parts, own) = name.split_at(name.rfind('.').unwrap_or(0));
        let name = without_indices(parts) + own;
        let needed = IndexSet::<FaultId>::from_iter(from.1.into_iter().chain(to.1));
        let needed = Vec::from_iter(needed.into_iter().map(|fault| self.fault_name(fault)));
        let (stroke, line) = match needed[..] {
            [] => (Stroke::Plain, Line::plain(&name)),
            _ => (Stroke::Fault, Line::fault(format!("{name} with {}", needed.join(" and ")))),
        };
        self.connect(from.0, to.0, stroke, Some(line.at(event.span)));
        for tamper in self.tampers.get(&id).filter(|_| is_first_leg).cloned().unwrap_or_default() {
            let line = Line::fault(format!("{name} {}", tamper.text)).at(tamper.span);
            self.connect(from.0, to.0, stroke, Some(line));
        }
    }

    /// Draws an arrow from each value to those who read it, through functions and signals of no machine.
    fn draw_reads(&mut self) {
        let (model, mut followed) = (self.model, HashSet::<(End, *const Expr)>::new());
        self.unread.reverse();
        while let Some((end, root)) = self.unread.pop().filter(|_| self.lines.len() < MAX_LINES) {
            let end = if self.level.member(end.0).is_some() { end } else { (Party::ToOutside, None) };
            let mut further = Vec::new();
            root.walk(&mut |expr| match &expr.kind {
                ExprKind::Var(pick) => {
                    for (id, owner) in self.samples(pick, |id| Party::Machine(model.vars[id].machine)) {
                        self.read(owner, &model.var_name(id), model.vars[id].span, end);
                    }
                }
                ExprKind::InState(pick) => {
                    for (id, owner) in self.samples(pick, |id| Party::Machine(model.states[id].machine)) {
                        let Machine { name, span, .. } = &model.machines[model.states[id].machine];
                        self.read(owner, &format!("{name}.state"), *span, end);
                    }
                }
                ExprKind::Signal(pick) => {
                    for (id, owner) in self.samples(pick, |id| self.owner(id)) {
                        let Signal { machine, value, span, .. } = &model.signals[id];
                        self.read(owner, &model.signal_name(id), *span, end);
                        further.extend(machine.is_none().then_some(((owner, None), value)));
                    }
                }
                ExprKind::Active(pick) => self.blame(end.0, pick.options()),
                ExprKind::Len(id) => {
                    let Channel { name, span, .. } = &model.channels[*id];
                    self.read(Party::Channel(*id), &format!("{name}.len"), *span, end);
                }
                ExprKind::Call(function, _) => further.push((end, &model.functions[*function].body)),
                _ => {}
            });
            self.unread.extend(further.into_iter().filter(|&(end, expr)| followed.insert((end, expr))));
        }
    }

    /// Enough of what `pick` may pick to give all its arrows, each with its owner. The options come from one
    /// declaration, so the first and the last stand for the rest: both overall, and of those at this level.
    fn samples<Id: Copy>(&self, pick: &Pick<Id>, owner: impl Fn(Id) -> Party) -> Vec<(Id, Party)> {
        let mut all = pick.options().iter().map(|&id| (id, owner(id)));
        let ends = [all.next(), all.next_back()];
        let mut here = all.filter(|it| self.level.member(it.1).is_some());
        ends.into_iter().chain([here.next(), here.next_back()]).flatten().collect()
    }

    /// Draws the arrow for the value at `path`, which `owner` has. It says what the blocks at its ends do not.
    fn read(&mut self, owner: Party, path: &str, span: Span, (reader, fault): End) {
        let (from, to) = (self.level.member(owner), self.level.member(reader));
        // An argument belongs to the level above.
        if from == to || from.is_none() && fault.is_none() && self.level.is_parameter(reader) {
            return;
        }
        let source = from.and_then(|it| it.declared(self.model));
        let value = source.map_or(Some(path), |(name, _)| below(name, path)).map(without_indices);
        let parameter = if let Some(Party::Part(at)) = to { self.level.parameter(reader, at) } else { None };
        let parameter = parameter.filter(|&name| path.rsplit('.').next() != Some(name));
        self.has_arguments |= parameter.is_some();
        let words = (value.into_iter().chain(parameter.map(|name| format!("→ {name}"))))
            .chain(fault.map(|fault| format!("with {}", self.fault_name(fault))));
        let text = Vec::from_iter(words).join(" ");
        let line = if fault.is_some() { Line::fault(&text) } else { Line::faint(&text) };
        self.connect(owner, reader, Stroke::Read, (!text.is_empty()).then(|| line.at(span)));
    }

    /// The faults of a block. Those that a part declares are counted, and its own diagram names them.
    fn fault_lines(&self, block: Party, counts: &HashMap<Party, usize>) -> IndexSet<Line> {
        let is_counted = |fault| {
            matches!(block, Party::Part(_))
                && self.level.block(Party::Fault(fault), Party::ToOutside) == block
        };
        let count = counts.get(&block).filter(|_| matches!(block, Party::Part(_))).map(|&count| {
            let each = if self.level.is_array(block) { " each" } else { "" };
            Line::fault(format!("{count} fault{}{each}", if count == 1 { "" } else { "s" }))
        });
        let named = self.faults.get(&block).into_iter().flatten().filter(|&&fault| !is_counted(fault));
        let named = named
            .map(|&id| Line::fault(format!("fault {}", self.fault_name(id))).at(self.model.faults[id].span));
        count.into_iter().chain(named).collect()
    }

    fn finish(mut self) -> Graph {
        let mut graph = Graph::default();
        if let Some(Part { name, component, span, .. }) = self.level.part.map(|at| &self.model.parts[at]) {
            let which = match self.model.parts.iter().filter(|it| it.component == *component).count() {
                1 => "its only part".into(),
                count => format!("one of its {count} parts"),
            };
            graph.caption.push(Line::faint(format!("The frame is {name}, {which}.")).at(*span));
        }
        if self.lines.len() == MAX_LINES {
            graph.caption.push(Line::fault(format!(
                "Only the first {MAX_LINES} ways of events and values are drawn."
            )));
        }
        let mut counts = HashMap::new();
        for id in self.model.faults.indices() {
            self.level
                .member(Party::Fault(id))
                .into_iter()
                .for_each(|it| *counts.entry(it).or_default() += 1);
        }
        if self.level.part.is_some() {
            // The level above has counted the faults, so one that is on no block or event gets a block.
            let blamed: HashSet<_> = self.faults.values().flatten().collect();
            let is_tamper = |effect: &Effect| matches!(effect.kind, EffectKind::Tamper(..));
            let is_unseen =
                |id: FaultId| !blamed.contains(&id) && !self.model.faults[id].effects.iter().any(is_tamper);
            self.blocks
                .extend(self.level.blocks().filter(|&it| matches!(it, Party::Fault(id) if is_unseen(id))));
        }
        let is_framed = |block: &Party| self.level.part.is_some() && self.level.member(*block).is_some();
        let frame = self.blocks.len();
        for block in &self.blocks {
            let (shape, mut label) = self.level.describe(*block);
            label.extend(self.fault_lines(*block, &counts));
            let node = graph.add(shape, label, is_framed(block).then_some(frame));
            graph.nodes[node].is_array = self.level.is_array(*block);
        }
        if let Some(part) = self.level.part.filter(|_| self.blocks.iter().any(is_framed)) {
            graph.add(Shape::Frame, vec![Line::name(&self.model.parts[part].component)], None);
        }
        for (from, to, stroke, line) in self.lines {
            graph.connect(from, to, stroke, Vec::from_iter(line));
        }
        graph.bundle();
        if graph.edges.iter().any(|edge| edge.stroke == Stroke::Read) {
            let more = if self.has_arguments { ", through the parameter after →" } else { "" };
            graph
                .caption
                .push(Line::faint(format!("A dotted arrow leads from a value to what reads it{more}.")));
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
