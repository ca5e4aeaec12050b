//! The two models of a part. Both only add to the spec's tables, so its ids stay valid.

use std::collections::BTreeSet;

use super::edge::{Edge, Reading};
use crate::interp::{Config, Interpreter};
use crate::ir::*;

const SILENT: EventKind = EventKind::Message { via: None };
const STIMULUS: EventKind = EventKind::Input { possible: None, weight: 1 };

impl Edge {
    /// The whole system, whose outputs are what the part sends across the edge.
    pub fn world(&self, mut model: Model) -> Model {
        name_lengths(&mut model, &self.lengths, &self.inside);
        for (event, traffic) in self.traffic.iter_enumerated() {
            match model.events[event].kind {
                EventKind::Message { .. } if traffic.is_inbound() && traffic.is_internal() => {
                    self.split(&mut model, event)
                }
                EventKind::Output { .. } if traffic.sent_outside => {
                    let unseen = model.events.push(Event { kind: SILENT, ..model.events[event].clone() });
                    self.redirect(&mut model, event, unseen);
                }
                _ => {}
            }
        }
        let first_free = slots_used(&model);
        for (event, traffic) in self.traffic.iter_enumerated() {
            if traffic.is_outbound() && matches!(model.events[event].kind, EventKind::Message { .. }) {
                let kind = EventKind::Output { tolerance: None };
                let tap = model.events.push(Event { kind, ..model.events[event].clone() });
                edit_sends(
                    &mut model,
                    event,
                    |machine| self.inside[machine],
                    |stmt| send_both(stmt, tap, first_free),
                );
            }
        }
        model
    }

    /// Lets the outside send `twin` in place of `event`. Faults and observers treat the two alike.
    fn redirect(&self, model: &mut Model, event: EventId, twin: EventId) {
        edit_sends(
            model,
            event,
            |machine| !self.inside[machine],
            |stmt| {
                if let StmtKind::Send(sent, _) = &mut stmt.kind {
                    *sent = twin;
                }
            },
        );
        for fault in &mut model.faults {
            for mut effect in std::mem::take(&mut fault.effects) {
                match &mut effect.kind {
                    EffectKind::Send(sent, _) if *sent == event => *sent = twin,
                    EffectKind::Tamper(target, how) if *target == event => fault
                        .effects
                        .push(Effect { kind: EffectKind::Tamper(twin, how.clone()), span: effect.span }),
                    _ => {}
                }
                fault.effects.push(effect);
            }
        }
        for node in &mut model.nodes {
            let Gate::Condition(condition) = &mut node.gate else { continue };
            condition.edit(&mut |expr| {
                if let ExprKind::Sent(sent, filter) = &expr.kind
                    && *sent == event
                {
                    *expr = expr.clone().or(Expr::condition(ExprKind::Sent(twin, filter.clone())));
                }
            });
        }
    }

    /// Makes two messages of one that both sides send, so that a run shows where each came from.
    fn split(&self, model: &mut Model, event: EventId) {
        let twin = model.events.push(model.events[event].clone());
        self.redirect(model, event, twin);
        for original in model.transitions.indices() {
            if model.transitions[original].trigger != Trigger::On(Stimulus::Event(event)) {
                continue;
            }
            let trigger = Trigger::On(Stimulus::Event(twin));
            let copy = model.transitions.push(Transition { trigger, ..model.transitions[original].clone() });
            let of_states = model.states.iter_mut().map(|state| &mut state.transitions);
            for list in of_states.chain(model.machines.iter_mut().map(|machine| &mut machine.transitions)) {
                list.extend(list.contains(&original).then_some(copy));
            }
            for fault in &mut model.faults {
                let copies = fault.effects.iter().filter_map(|effect| {
                    let kind = match effect.kind {
                        EffectKind::Block(id) if id == original => EffectKind::Block(copy),
                        EffectKind::Extra(id) if id == original => EffectKind::Extra(copy),
                        _ => return None,
                    };
                    Some(Effect { kind, span: effect.span })
                });
                fault.effects.extend(copies.collect::<Vec<_>>());
            }
        }
    }

    /// The part without the rest of `world`, whose machines only keep the values that the tester sets.
    pub fn alone(&self, world: Model) -> Model {
        let interp = Interpreter::new(&world);
        let blank = interp.blank();
        let mut model = world.clone();
        self.strip(&world, &mut model);
        for (id, event) in model.events.iter_mut_enumerated() {
            let is_heard =
                |it: &Transition| self.inside[it.machine] && it.trigger == Trigger::On(Stimulus::Event(id));
            match (&event.kind, self.traffic.get(id)) {
                (EventKind::Input { .. }, Some(traffic)) if traffic.heard_inside => event.kind = STIMULUS,
                (EventKind::Output { .. }, traffic) if traffic.is_none_or(|it| it.sent_inside) => {}
                (EventKind::Message { .. }, Some(traffic)) if traffic.is_internal() => {}
                (EventKind::Message { .. }, traffic)
                    if traffic
                        .map_or_else(|| world.transitions.iter().any(is_heard), |it| it.is_inbound()) =>
                {
                    event.kind = STIMULUS;
                    model.ports.push((id, Port::Message));
                }
                _ => event.kind = SILENT,
            }
        }
        for &reading in &self.readings {
            add_setting(&mut model, reading, reading.value(&interp, &blank));
        }
        model
    }

    /// Takes out all that the outside does, and all that limits or watches the tester's moves.
    fn strip(&self, world: &Model, model: &mut Model) {
        for state in model.states.iter_mut().filter(|it| !self.inside[it.machine]) {
            (state.entry, state.exit, state.transitions) = Default::default();
        }
        for (_, machine) in model.machines.iter_mut_enumerated().filter(|(id, _)| !self.inside[*id]) {
            machine.transitions.clear();
        }
        for transition in model.transitions.iter_mut().filter(|it| !self.inside[it.machine]) {
            transition.trigger = Trigger::When(Expr::truth(false));
            transition.guard = None;
            transition.body = Vec::new();
        }
        for fault in &mut model.faults {
            fault.possible = None;
            fault
                .effects
                .retain(|it| matches!(it.kind, EffectKind::Triggers(_)) || self.is_inside(world, &it.kind));
        }
        for (_, node) in model.nodes.iter_mut_enumerated().filter(|(id, _)| !self.nodes.contains(id)) {
            node.gate = Gate::Condition(Expr::truth(false));
        }
        model.failures.iter_mut().for_each(|failure| failure.applies = None);
        (model.hazards, model.trees, model.invariants, model.scenarios) = Default::default();
        (model.responses, model.properties) = Default::default();
        model.nodes.iter_mut().for_each(|node| node.tree = None);
    }
}

/// Makes the length of each of `channels` a signal of the first machine outside, so that the tester sets it.
pub fn name_lengths(model: &mut Model, channels: &BTreeSet<ChannelId>, inside: &IndexVec<MachineId, bool>) {
    let machine = model.behaviour().map(|(id, _)| id).find(|&id| !inside[id]);
    for &channel in channels {
        let (signal, length) = (model.signals.next_idx(), ExprKind::Len(channel));
        model.edit_expressions(&mut |expr| {
            if expr.kind == length {
                expr.kind = ExprKind::Signal(Pick::One(signal));
            }
        });
        let Channel { name, capacity, span, .. } = &model.channels[channel];
        let name = format!("len({name})");
        let ty = Type::Int { lo: 0, hi: (*capacity).into() };
        let span = *span;
        model.signals.push(Signal {
            name,
            machine,
            ty: ty.clone(),
            value: Expr { kind: length, ty, span },
            span,
        });
    }
}

impl Reading {
    /// Its value in `config`; `None` if a signal has none there.
    pub fn value(self, interp: &Interpreter<'_>, config: &Config) -> Option<Value> {
        match self {
            Reading::State(machine) => {
                let position = interp.model.leaves(machine).position(|leaf| leaf == config.states[machine]);
                position.map(|position| Value::Scalar(position as i64))
            }
            Reading::Var(var) => Some(config.vars[var].clone()),
            Reading::Signal(signal) => {
                let (ty, span) = (interp.model.signals[signal].ty.clone(), Span::NONE);
                interp.evaluate(config, &Expr { kind: ExprKind::Signal(Pick::One(signal)), ty, span }).ok()
            }
        }
    }
}

/// Adds the input that sets `reading`, and the transitions that do so.
fn add_setting(model: &mut Model, reading: Reading, initial: Option<Value>) {
    let event = model.events.next_idx();
    let argument =
        |ty: &Type| Expr { kind: ExprKind::Local(Local::new(0)), ty: ty.clone(), span: Span::NONE };
    let assign = |model: &mut Model, var: VarId| {
        let Var { machine, ty, span, .. } = model.vars[var].clone();
        let kind = StmtKind::Assign { var, indices: Vec::new(), op: None, value: argument(&ty) };
        add_transition(model, machine, event).body.push(Stmt { kind, span: Span::NONE });
        (model.var_name(var), ty, span)
    };
    let (name, ty, span) = match reading {
        Reading::State(machine) => {
            let leaves = Vec::from_iter(model.leaves(machine));
            let Machine { name, span, .. } = model.machines[machine].clone();
            let values = leaves.iter().map(|&leaf| model.states[leaf].name.clone()).collect();
            let id = model.enums.push(Enum { name: format!("{name}State"), values, span });
            let ty = Type::Enum { id, len: leaves.len() as u32 };
            for (position, leaf) in (0..).zip(leaves) {
                let setter = add_transition(model, machine, event);
                setter.guard = Some(Expr::binary(BinaryOp::Eq, argument(&ty), Expr::integer(position)));
                setter.target = Some(leaf);
            }
            (name, ty, span)
        }
        Reading::Var(var) => assign(model, var),
        Reading::Signal(signal) => {
            let var = store_signal(model, signal, initial);
            assign(model, var)
        }
    };
    model.events.push(Event { name, params: vec![Param { name: "value".into(), ty }], kind: STIMULUS, span });
    model.ports.push((event, Port::Setting));
}

/// Makes an outside machine's signal read a new variable of the same name.
fn store_signal(model: &mut Model, signal: SignalId, initial: Option<Value>) -> VarId {
    let Signal { name, machine, ty, span, .. } = model.signals[signal].clone();
    let machine = machine.expect("only a machine's signal is outside");
    let initial = initial.unwrap_or_else(|| ty.assemble(&mut || ty.bounds().0));
    let (overflow, initial_span) = (Overflow::Error, Span::NONE);
    let var = model.vars.push(Var { name, machine, ty: ty.clone(), overflow, initial, initial_span, span });
    model.machines[machine].vars.push(var);
    model.signals[signal].value = Expr { kind: ExprKind::Var(Pick::One(var)), ty, span: Span::NONE };
    var
}

fn add_transition(model: &mut Model, machine: MachineId, event: EventId) -> &mut Transition {
    let id = model.transitions.push(Transition::on(machine, Stimulus::Event(event)));
    model.machines[machine].transitions.push(id);
    &mut model.transitions[id]
}

/// Edits each statement with which one of some machines sends `event`.
fn edit_sends(
    model: &mut Model,
    event: EventId,
    is_sender: impl Fn(MachineId) -> bool,
    edit: impl Fn(&mut Stmt),
) {
    for (_, block) in model.blocks_mut().filter(|(machine, _)| is_sender(*machine)) {
        Stmt::edit(block, &mut |stmt| {
            if matches!(stmt.kind, StmtKind::Send(sent, _) if sent == event) {
                edit(stmt);
            }
            true
        });
    }
}

/// Makes a `send` send `tap` first. Its arguments are evaluated once, since they may `choose`.
fn send_both(stmt: &mut Stmt, tap: EventId, first_free: usize) {
    let StmtKind::Send(event, args) = stmt.kind.clone() else { return };
    let slots = || (first_free..).map(Local::new).zip(&args);
    let kept = Vec::from_iter(slots().map(|(slot, arg)| Expr { kind: ExprKind::Local(slot), ..arg.clone() }));
    let kinds = slots().map(|(slot, arg)| StmtKind::Let(slot, arg.clone()));
    let kinds = kinds.chain([StmtKind::Send(tap, kept.clone()), StmtKind::Send(event, kept)]);
    let block = kinds.map(|kind| Stmt { kind, span: stmt.span }).collect();
    stmt.kind = StmtKind::If(Expr::truth(true), block, Vec::new());
}

/// A number of slots that no block's frame exceeds.
fn slots_used(model: &Model) -> usize {
    let mut used = model.events.iter().map(|event| event.params.len()).max().unwrap_or(0);
    let mut note = |local: Local| used = used.max(local.index() + 1);
    for (_, block) in model.blocks() {
        Stmt::walk(block, &mut |stmt| {
            match &stmt.kind {
                StmtKind::Let(local, _) => note(*local),
                StmtKind::For(counter, _) => note(counter.local),
                _ => {}
            }
            for operand in stmt.operands() {
                operand.walk(&mut |expr| {
                    if let ExprKind::Quantified(_, counter, _) = &expr.kind {
                        note(counter.local);
                    }
                });
            }
        });
    }
    used
}
