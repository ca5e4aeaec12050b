//! What crosses between a part and the rest of its system.

use std::collections::BTreeSet;

use super::models::name_lengths;
use crate::ir::*;
use crate::wiring::{Override, Wiring};

/// Which side sends an event, and which handles it. The `send` of a fault counts as from outside.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traffic {
    pub sent_inside: bool,
    pub sent_outside: bool,
    pub heard_inside: bool,
    pub heard_outside: bool,
}

impl Traffic {
    /// Whether a message passes between machines of the part.
    pub fn is_internal(self) -> bool {
        self.sent_inside && self.heard_inside
    }

    pub fn is_inbound(self) -> bool {
        self.sent_outside && self.heard_inside
    }

    pub fn is_outbound(self) -> bool {
        self.sent_inside && (self.heard_outside || !self.heard_inside)
    }
}

/// Something of an outside machine that the part reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reading {
    State(MachineId),
    Var(VarId),
    Signal(SignalId),
}

#[derive(Clone, Debug)]
pub struct Edge {
    pub inside: IndexVec<MachineId, bool>,
    pub traffic: IndexVec<EventId, Traffic>,
    pub readings: BTreeSet<Reading>,
    /// The channels whose length the part reads, though they also serve the rest.
    pub lengths: BTreeSet<ChannelId>,
    /// The faults that act inside.
    pub injected: IndexVec<FaultId, bool>,
    pub obstacles: IndexVec<FailureId, Option<String>>,
    /// The observers that the part needs, to detect its failures.
    pub nodes: BTreeSet<NodeId>,
    /// The signals, other than readings, whose value the part computes.
    signals: BTreeSet<SignalId>,
    functions: BTreeSet<FunctionId>,
    /// The faults and channels that the part's expressions ask about.
    asked_faults: BTreeSet<FaultId>,
    asked_channels: BTreeSet<ChannelId>,
}

impl Edge {
    pub fn find(model: &Model, machines: &[MachineId]) -> Edge {
        let edge = Edge::with_mitigations(model, machines);
        let shared = model.events.iter().zip(&edge.traffic).filter_map(|(event, traffic)| match event.kind {
            EventKind::Message { via }
                if traffic.sent_outside || traffic.sent_inside && !traffic.heard_inside =>
            {
                via
            }
            _ => None,
        });
        let lengths = BTreeSet::from_iter(shared.filter(|channel| edge.asked_channels.contains(channel)));
        if lengths.is_empty() {
            return edge;
        }
        let mut named = model.clone();
        name_lengths(&mut named, &lengths, &edge.inside);
        Edge { lengths, ..Edge::with_mitigations(&named, machines) }
    }

    fn with_mitigations(model: &Model, machines: &[MachineId]) -> Edge {
        let mut inside: IndexVec<_, _> = model.machines.indices().map(|id| machines.contains(&id)).collect();
        // Whether a mitigation belongs to the part is decided by the ordinary machines.
        let plain = Edge::survey(model, inside.clone(), BTreeSet::new());
        let obstacles: IndexVec<_, _> = model.failures.iter().map(|it| plain.obstacle(model, it)).collect();
        let mut detected = Vec::new();
        for (failure, _) in model.failures.iter().zip(&obstacles).filter(|(_, why)| why.is_none()) {
            let Some(mitigation) = failure.mitigation else { continue };
            model.mitigations[mitigation].machine.into_iter().for_each(|body| inside[body] = true);
            detected.extend(failure.detected);
        }
        let mut edge = Edge { obstacles, ..Edge::survey(model, inside, model.cone(detected)) };
        for (failure, obstacle) in model.failures.iter().zip(&edge.obstacles) {
            edge.injected[failure.fault] |= failure.mitigation.is_some() && obstacle.is_none();
        }
        edge
    }

    fn survey(model: &Model, inside: IndexVec<MachineId, bool>, nodes: BTreeSet<NodeId>) -> Edge {
        let mut edge = Edge {
            traffic: traffic(model, &inside),
            inside,
            nodes,
            readings: BTreeSet::new(),
            lengths: BTreeSet::new(),
            injected: IndexVec::new(),
            obstacles: IndexVec::new(),
            signals: BTreeSet::new(),
            functions: BTreeSet::new(),
            asked_faults: BTreeSet::new(),
            asked_channels: BTreeSet::new(),
        };
        let wiring = Wiring::new(model);
        let mut pending = edge.own_expressions(model);
        while let Some(root) = pending.pop() {
            root.walk(&mut |expr| edge.note(model, &wiring, expr, &mut pending));
        }
        let acts = |&fault: &FaultId| {
            edge.asked_faults.contains(&fault)
                || model.faults[fault].effects.iter().any(|effect| edge.is_inside(model, &effect.kind))
        };
        edge.injected = wiring.activates.iter().map(|faults| faults.iter().any(acts)).collect();
        edge
    }

    /// The expressions that the part evaluates itself, before calls and signals are followed.
    fn own_expressions<'m>(&mut self, model: &'m Model) -> Vec<&'m Expr> {
        let own = model.transitions.iter().filter(|it| self.inside[it.machine]);
        let mut found = Vec::from_iter(own.flat_map(Transition::conditions));
        for (_, block) in model.blocks().filter(|(machine, _)| self.inside[*machine]) {
            Stmt::walk(block, &mut |stmt| found.extend(stmt.operands()));
        }
        for effect in model.faults.iter().flat_map(|fault| &fault.effects) {
            match &effect.kind {
                EffectKind::Tamper(..) if !self.is_inside(model, &effect.kind) => {}
                EffectKind::Tamper(_, Tamper::Drop(condition)) => found.extend(condition),
                EffectKind::Tamper(_, Tamper::Corrupt(args)) => found.extend(args),
                _ => {}
            }
        }
        for &node in &self.nodes {
            match &model.nodes[node].gate {
                Gate::Condition(condition) => found.push(condition),
                Gate::Basic(fault) => self.asked_faults.extend([*fault]),
                _ => {}
            }
        }
        found
    }

    fn note<'m>(&mut self, model: &'m Model, wiring: &Wiring<'m>, expr: &Expr, pending: &mut Vec<&'m Expr>) {
        let is_outside = |machine: MachineId| !self.inside[machine];
        match &expr.kind {
            ExprKind::Var(pick) => {
                let outside = pick.options().iter().filter(|&&var| is_outside(model.vars[var].machine));
                self.readings.extend(outside.map(|&var| Reading::Var(var)));
            }
            ExprKind::InState(pick) => {
                let machines = pick.options().iter().map(|&state| model.states[state].machine);
                self.readings.extend(machines.filter(|&it| is_outside(it)).map(Reading::State));
            }
            ExprKind::Signal(pick) => {
                for &signal in pick.options() {
                    if model.signals[signal].machine.is_some_and(is_outside) {
                        self.readings.insert(Reading::Signal(signal));
                    } else if self.signals.insert(signal) {
                        pending.push(&model.signals[signal].value);
                        pending.extend(wiring.overrides[signal].iter().filter_map(
                            |(_, change)| match change {
                                Override::Value(value) => Some(*value),
                                Override::Hold(_) => None,
                            },
                        ));
                    }
                }
            }
            ExprKind::Call(function, _) if self.functions.insert(*function) => {
                pending.push(&model.functions[*function].body)
            }
            ExprKind::Active(pick) => self.asked_faults.extend(pick.options()),
            ExprKind::Len(channel) => self.asked_channels.extend([*channel]),
            _ => {}
        }
    }

    /// Whether an effect acts inside. What happens to a message between the part and the rest happens outside.
    pub fn is_inside(&self, model: &Model, effect: &EffectKind) -> bool {
        match effect {
            EffectKind::Override(signal, _) | EffectKind::Hold(signal) => self.signals.contains(signal),
            // The events that `models` adds are all on the edge.
            EffectKind::Tamper(event, _) => {
                self.traffic.get(*event).is_some_and(|it| match model.events[*event].kind {
                    EventKind::Input { .. } => it.heard_inside,
                    EventKind::Output { .. } => it.sent_inside,
                    EventKind::Message { .. } => it.is_internal(),
                })
            }
            EffectKind::Block(id) | EffectKind::Extra(id) => self.inside[model.transitions[*id].machine],
            EffectKind::Freeze(machine) => self.inside[*machine],
            EffectKind::Send(..) | EffectKind::Triggers(_) => false,
        }
    }

    /// Where the behaviour of the part is written.
    pub fn text(&self, model: &Model) -> Vec<Span> {
        let is_own = |machine: MachineId| self.inside[machine];
        let blocks = model.blocks().filter(|(machine, _)| is_own(*machine)).flat_map(|(_, block)| block);
        (blocks.map(|stmt| stmt.span))
            .chain(model.transitions.iter().filter(|it| is_own(it.machine)).map(|it| it.span))
            .chain(model.states.iter().filter(|it| is_own(it.machine)).map(|it| it.span))
            .chain(model.vars.iter().filter(|it| is_own(it.machine)).map(|it| it.initial_span))
            .chain(self.signals.iter().map(|&it| model.signals[it].value.span))
            .chain(self.functions.iter().map(|&it| model.functions[it].body.span))
            .collect()
    }

    /// Whether `fault` has no effects, and so is where its `while` looks: in the part, or nowhere in particular.
    fn is_only_reported(&self, model: &Model, fault: &Fault) -> bool {
        let mut named = Vec::new();
        fault.possible.iter().for_each(|condition| {
            model.walk_deep(condition, &mut |expr| match &expr.kind {
                ExprKind::Var(pick) => named.extend(pick.options().iter().map(|&it| model.vars[it].machine)),
                ExprKind::InState(pick) => {
                    named.extend(pick.options().iter().map(|&it| model.states[it].machine))
                }
                _ => {}
            })
        });
        fault.effects.is_empty() && (named.is_empty() || named.iter().any(|&machine| self.inside[machine]))
    }

    fn obstacle(&self, model: &Model, failure: &Failure) -> Option<String> {
        let mitigation = &model.mitigations[failure.mitigation?];
        let name = &mitigation.name;
        if let Rule::Rollback { to: state, .. } | Rule::Rollforward(state) | Rule::Deferred(state) =
            mitigation.rule
            && !self.inside[model.states[state].machine]
        {
            return Some(format!(
                "the rule of `{name}` names `{}`, which is not under test",
                model.state_name(state)
            ));
        }
        let own = outputs_of(model, |machine| self.inside[machine]);
        let others = outputs_of(model, |it| !self.inside[it] && model.machines[it].mitigation.is_none());
        let sent = outputs_of(model, |machine| Some(machine) == mitigation.machine);
        if let Some(&output) = sent.iter().find(|it| others.contains(it) && !own.contains(it)) {
            let output = &model.events[output].name;
            return Some(format!(
                "`{name}` sends `{output}`, the output of a machine that is not under test"
            ));
        }
        let fault = &model.faults[failure.fault];
        (!self.injected[failure.fault] && !self.is_only_reported(model, fault)).then(|| {
            format!(
                "a test of `{name}` must inject `{}`, which acts only outside the machines under test",
                fault.name
            )
        })
    }
}

/// Visits each `send` of a machine.
fn each_send(model: &Model, mut visit: impl FnMut(MachineId, EventId)) {
    for (machine, block) in model.blocks() {
        Stmt::walk(block, &mut |stmt| {
            if let StmtKind::Send(event, _) = stmt.kind {
                visit(machine, event);
            }
        });
    }
}

fn outputs_of(model: &Model, is_sender: impl Fn(MachineId) -> bool) -> BTreeSet<EventId> {
    let mut outputs = BTreeSet::new();
    each_send(model, |machine, event| {
        if is_sender(machine) && matches!(model.events[event].kind, EventKind::Output { .. }) {
            outputs.insert(event);
        }
    });
    outputs
}

fn traffic(model: &Model, inside: &IndexVec<MachineId, bool>) -> IndexVec<EventId, Traffic> {
    let mut all: IndexVec<_, _> = model.events.iter().map(|_| Traffic::default()).collect();
    each_send(model, |machine, event| {
        let traffic: &mut Traffic = &mut all[event];
        *(if inside[machine] { &mut traffic.sent_inside } else { &mut traffic.sent_outside }) = true;
    });
    for effect in model.faults.iter().flat_map(|fault| &fault.effects) {
        if let EffectKind::Send(event, _) = effect.kind {
            all[event].sent_outside = true;
        }
    }
    let handled = model.transitions.iter().filter_map(|it| match it.trigger {
        Trigger::On(stimulus) => Some((it.machine, stimulus)),
        _ => None,
    });
    let of_machines = model.machines.iter_enumerated().map(|(id, it)| (id, &it.ignores));
    let ignored = of_machines.chain(model.states.iter().map(|it| (it.machine, &it.ignores)));
    let ignored = ignored.flat_map(|(machine, stimuli)| stimuli.iter().map(move |&it| (machine, it)));
    for (machine, stimulus) in handled.chain(ignored) {
        if let Stimulus::Event(event) = stimulus {
            let traffic = &mut all[event];
            *(if inside[machine] { &mut traffic.heard_inside } else { &mut traffic.heard_outside }) = true;
        }
    }
    all
}
