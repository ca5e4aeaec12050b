//! A machine as a statechart, with what faults add to it and take from it.

use std::collections::HashMap;

use faultweave_model::ir::*;

use crate::graph::{Graph, Shape, Stroke};
use crate::text::{Line, Tone, code, commas, duration};

/// A guard has a line of its own unless it makes one shorter than this with its trigger.
const SHORT_LINE: usize = 36;

/// The states and transitions of a machine.
pub fn graph(model: &Model, id: MachineId) -> Graph {
    let machine = &model.machines[id];
    let mut graph = Graph { caption: members(model, id), ..Graph::default() };
    let start = graph.add(Shape::Start, Vec::new(), None);
    let nodes: HashMap<StateId, usize> = machine.states.iter().copied().zip(start + 1..).collect();
    for state in machine.states.iter().map(|&state| &model.states[state]) {
        let shape = if state.is_final { Shape::Final } else { Shape::State };
        graph.add(shape, state_label(model, state), state.parent.map(|parent| nodes[&parent]));
    }
    graph.connect(start, nodes[&machine.initial], Stroke::Plain, Vec::new());
    for state in &machine.states {
        if let Some(initial) = model.states[*state].initial {
            let start = graph.add(Shape::Start, Vec::new(), Some(nodes[state]));
            graph.connect(start, nodes[&initial], Stroke::Plain, Vec::new());
        }
    }

    let turns = turns(model, machine);
    let blockers = blockers(model);
    let mut anywhere = None;
    if !turns.is_empty() {
        graph.caption.push(Line::faint("Of transitions with one trigger, [1] is tried before [2]."));
    }
    for (id, transition) in model.transitions.iter_enumerated().filter(|(_, it)| it.machine == id) {
        let mut label = transition_label(model, transition, turns.get(&id).copied());
        label.extend(blockers.get(&id).into_iter().flatten().cloned());
        let from = match transition.source {
            Some(state) => nodes[&state],
            None => *anywhere
                .get_or_insert_with(|| graph.add(Shape::Other, vec![Line::name("in any state")], None)),
        };
        let stroke = if transition.fault.is_some() { Stroke::Fault } else { Stroke::Plain };
        match transition.target {
            Some(target) => graph.connect(from, nodes[&target], stroke, label),
            // It runs no `exit` or `entry`, as an arrow back to the state would.
            None => graph.nodes[from].label.extend(label),
        }
    }
    graph.bundle();
    graph
}

/// What belongs to no one state.
fn members(model: &Model, id: MachineId) -> Vec<Line> {
    let machine = &model.machines[id];
    let mut lines = Vec::from_iter(machine.mitigation.map(|it| rule(model, &model.mitigations[it])));
    let instances = model.machines.iter().filter(|it| it.span == machine.span).count();
    if instances > 1 {
        lines.push(Line::faint(format!(
            "This is one of {instances} instances, with the faults that act on this one."
        )));
    }
    for var in machine.vars.iter().map(|&var| &model.vars[var]) {
        let overflow = match var.overflow {
            Overflow::Error => "",
            Overflow::Clamp => " clamp",
            Overflow::Wrap => " wrap",
        };
        let (ty, initial) = (model.show_type(&var.ty), model.show_value(&var.ty, &var.initial));
        lines.push(Line::faint(format!("var {}: {ty}{overflow} = {initial}", var.name)).at(var.span));
    }
    for signal in model.signals.iter().filter(|signal| signal.machine == Some(id)) {
        let value = code(model, signal.value.span);
        lines.push(Line::faint(format!("signal {} = {value}", signal.name)).at(signal.span));
    }
    let timers = machine.timers.iter().map(|&timer| &model.timers[timer]);
    lines.extend(timers.map(|timer| Line::faint(format!("timer {}", timer.name)).at(timer.span)));
    lines.extend(ignored(model, &machine.ignores));
    for fault in &model.faults {
        let acts_here = |effect: &&Effect| match effect.kind {
            EffectKind::Freeze(frozen) => frozen == id,
            EffectKind::Override(signal, _) | EffectKind::Hold(signal) => {
                model.signals[signal].machine == Some(id)
            }
            _ => false,
        };
        let effects = fault.effects.iter().filter(acts_here);
        lines
            .extend(effects.map(|it| {
                Line::fault(format!("fault {}: {}", fault.name, code(model, it.span))).at(it.span)
            }));
    }
    lines
}

fn rule(model: &Model, mitigation: &Mitigation) -> Line {
    let rule = match mitigation.rule {
        Rule::Resume => "resume".into(),
        Rule::Stop => "stop".into(),
        Rule::Rollback { to, stop: false } => format!("rollback {}", model.state_name(to)),
        Rule::Rollback { to, stop: true } => format!("rollback {} and stop", model.state_name(to)),
        Rule::Rollforward(to) => format!("rollforward {}", model.state_name(to)),
        Rule::Deferred(to) => format!("deferred {}", model.state_name(to)),
        Rule::Retry(times) => format!("retry {times}"),
        Rule::Internal => "internal".into(),
    };
    let alongside = if mitigation.alongside { "alongside, " } else { "" };
    Line::faint(format!("{alongside}then {rule}")).at(mitigation.span)
}

fn ignored(model: &Model, stimuli: &[Stimulus]) -> Option<Line> {
    let names = stimuli.iter().map(|stimulus| match *stimulus {
        Stimulus::Event(event) => &model.events[event].name,
        Stimulus::Timer(timer) => &model.timers[timer].name,
    });
    (!stimuli.is_empty()).then(|| Line::faint(format!("ignore {}", commas(names))))
}

fn state_label(model: &Model, state: &State) -> Vec<Line> {
    let mut lines = vec![Line::name(&state.name).at(state.span)];
    lines.extend(state.title.iter().map(|title| Line::plain(title).at(state.span)));
    lines.extend(actions(model, "entry /", &state.entry));
    lines.extend(actions(model, "exit /", &state.exit));
    lines.extend(ignored(model, &state.ignores));
    lines
}

/// A line for each statement, the first after `lead`.
fn actions(model: &Model, lead: &str, block: &[Stmt]) -> Vec<Line> {
    let mut lines = Vec::new();
    statements(model, block, 1, &mut lines);
    if let Some(first) = lines.first_mut() {
        first.text = format!("{lead} {}", first.text);
    }
    lines
}

fn statements(model: &Model, block: &[Stmt], depth: usize, lines: &mut Vec<Line>) {
    for (at, stmt) in block.iter().enumerate() {
        let line = |text: &str| Line { depth, ..Line::faint(text).at(stmt.span) };
        let (opening, body, otherwise) = match &stmt.kind {
            StmtKind::If(condition, then, otherwise)
                if then.len() > 1 || !otherwise.is_empty() || then.iter().any(has_block) =>
            {
                (format!("if {} {{", code(model, condition.span)), then, &otherwise[..])
            }
            StmtKind::For(_, body) if !body.is_empty() => {
                (code(model, Span { end: body[0].span.start, ..stmt.span }), body, &[][..])
            }
            _ => {
                let end = if at + 1 < block.len() && !has_block(stmt) { ";" } else { "" };
                lines.push(line(&format!("{}{end}", code(model, stmt.span).trim_end_matches(';'))));
                continue;
            }
        };
        lines.push(line(&opening));
        statements(model, body, depth + 1, lines);
        if !otherwise.is_empty() {
            lines.push(line("} else {"));
            statements(model, otherwise, depth + 1, lines);
        }
        lines.push(line("}"));
    }
}

fn has_block(stmt: &Stmt) -> bool {
    matches!(stmt.kind, StmtKind::If(..) | StmtKind::For(..))
}

/// The label that a transition has in the spec. The id of one without ends in `#` and a number.
fn own_label<'m>(model: &Model, transition: &'m Transition) -> Option<&'m str> {
    let own = transition.id.strip_prefix(&model.machines[transition.machine].name)?.strip_prefix('.')?;
    own.rsplit_once('#').is_none_or(|(_, number)| number.parse::<u32>().is_err()).then_some(own)
}

/// `[2] label: trigger if guard`, and below it `/ statements`.
fn transition_label(model: &Model, transition: &Transition, turn: Option<usize>) -> Vec<Line> {
    let mut words = Vec::from_iter(turn.map(|turn| format!("[{turn}]")));
    words.extend(transition.fault.map(|fault| format!("fault {}:", model.faults[fault].name)));
    words.extend(transition.priority.then(|| "priority".into()));
    words.extend(own_label(model, transition).map(|label| format!("{label}:")));
    words.push(match &transition.trigger {
        Trigger::On(_) | Trigger::When(_) => code(model, transition.trigger_span),
        Trigger::After(wait) => format!("after {}", duration(model, *wait)),
        Trigger::Every(period) => format!("every {}", duration(model, *period)),
        Trigger::Debounce(condition, wait) => {
            format!("when {} for {}", code(model, condition.span), duration(model, *wait))
        }
    });
    let mut lines = vec![words.join(" ")];
    match transition.guard.as_ref().map(|guard| format!("if {}", code(model, guard.span))) {
        Some(guard) if lines[0].len() + guard.len() < SHORT_LINE => lines[0] += &format!(" {guard}"),
        guard => lines.extend(guard),
    }
    let tone = if transition.fault.is_some() { Tone::Fault } else { Tone::Plain };
    let lines = lines.into_iter().map(|text| Line::new(tone, text).at(transition.span));
    lines.chain(actions(model, "/", &transition.body)).collect()
}

/// The place of each transition among those that are declared beside it and compete for one offer, if any do.
fn turns(model: &Model, machine: &Machine) -> HashMap<TransitionId, usize> {
    #[derive(PartialEq, Eq, Hash)]
    enum Offer {
        On(Stimulus),
        After(u64),
        Every(u64),
        When,
        Debounce,
    }
    let mut rivals = HashMap::<_, Vec<TransitionId>>::new();
    let of_states = machine.states.iter().flat_map(|&state| &model.states[state].transitions);
    for &id in machine.transitions.iter().chain(of_states) {
        let transition = &model.transitions[id];
        let offer = match transition.trigger {
            Trigger::On(stimulus) => Offer::On(stimulus),
            Trigger::After(wait) => Offer::After(wait.ticks),
            Trigger::Every(period) => Offer::Every(period.ticks),
            Trigger::When(_) => Offer::When,
            Trigger::Debounce(..) => Offer::Debounce,
        };
        rivals.entry((transition.source, transition.priority, offer)).or_default().push(id);
    }
    rivals.into_values().filter(|ids| ids.len() > 1).flat_map(|ids| ids.into_iter().zip(1..)).collect()
}

/// For each transition, a line for each fault that blocks it.
fn blockers(model: &Model) -> HashMap<TransitionId, Vec<Line>> {
    let mut lines = HashMap::<_, Vec<_>>::new();
    for fault in &model.faults {
        for effect in &fault.effects {
            if let EffectKind::Block(transition) = effect.kind {
                let label = own_label(model, &model.transitions[transition]).unwrap_or_default();
                lines
                    .entry(transition)
                    .or_default()
                    .push(Line::fault(format!("{label} blocked by {}", fault.name)).at(effect.span));
            }
        }
    }
    lines
}
