//! A run told in the spec's own words, with only what changes at each step.

use std::ops::Range;

use crate::interp::{Config, Interpreter, Move, Outcome, RunError, Stop, Trace};
use crate::ir::*;

/// One step of a story, or a wait in which each tick does the same.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scene {
    /// The position of its first step in the trace.
    pub step: usize,
    /// The move: `heat(true)`, `wait 3s`.
    pub action: String,
    /// What it brings about, in the order in which a reader wants it.
    pub events: Vec<Happening>,
    /// The run-time error that ends the run here.
    pub error: Option<RunError>,
}

/// One thing that a step brings about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Happening {
    /// What kind of thing.
    pub kind: HappeningKind,
    /// The thing in words: `Valve: Closed -> Open`, `Tank.level = 3`, `valve(true)`.
    pub text: String,
    /// The place in the spec that it comes from.
    pub span: Span,
}

/// The kinds of [`Happening`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HappeningKind {
    /// `choose` gave values.
    Choice,
    /// A transition was taken.
    Transition,
    /// A variable, a channel or a signal that a fault overrides has a new value.
    Value,
    /// An output was sent.
    Output,
    /// Named events and gates of a tree became true or false.
    Gate,
}

/// A step that takes more transitions than this has the rest summed up.
const MAX_TOLD: usize = 24;

impl Interpreter<'_> {
    /// The story of `trace`. No wait is joined across step number `pause`.
    pub fn story(&self, trace: &Trace, pause: Option<usize>) -> Vec<Scene> {
        let (mut scenes, mut before) = (Vec::new(), self.blank());
        let mut stretches = self.stretches(self.blank(), &trace.steps, pause).peekable();
        while let Some((first, mut outcome)) = stretches.next() {
            let (action, mut ticks) = (&trace.steps[first.start].0, first.len() as u64);
            while *action == Move::Tick && self.is_routine(&before, &outcome) {
                let same = |(next, later): &(Range<usize>, Outcome)| {
                    trace.steps[next.start].0 == Move::Tick
                        && next.end < trace.steps.len()
                        && Some(next.start) != pause
                        && later.record.taken == outcome.record.taken
                        && self.is_routine(&before, later)
                };
                let Some((next, later)) = stretches.next_if(same) else { break };
                (outcome, ticks) = (later, ticks + next.len() as u64);
            }
            let mut scene = Scene { step: first.start, ..self.scene(&before, action, &outcome) };
            if ticks > 1 {
                scene.action = format!("wait {}", self.model.show_ticks(ticks));
                let repeated =
                    scene.events.iter_mut().filter(|event| event.kind == HappeningKind::Transition);
                repeated.for_each(|event| event.text += &format!(", {ticks} times"));
            }
            scenes.push(scene);
            before = outcome.end.unwrap_or(before);
        }
        scenes
    }

    /// Whether a step changed nothing since `before` but the values of variables.
    fn is_routine(&self, before: &Config, outcome: &Outcome) -> bool {
        let same_gates = |after: &Config| self.gates(before, after).next().is_none();
        outcome.record.outputs.is_empty()
            && outcome.record.choices.is_empty()
            && outcome.end.as_ref().is_ok_and(|after| after.states == before.states && same_gates(after))
    }

    /// One step in words.
    pub fn scene(&self, before: &Config, action: &Move, outcome: &Outcome) -> Scene {
        let model = self.model;
        let record = &outcome.record;
        let mut events = Vec::new();
        let mut tell = |kind, text, span| events.push(Happening { kind, text, span });
        if !record.choices.is_empty() {
            let values: Vec<_> =
                record.choices.iter().map(|(ty, value)| model.show_value(ty, value)).collect();
            tell(HappeningKind::Choice, format!("choose {}", values.join(", ")), Span::NONE);
        }
        let mut states = before.states.clone();
        for transition in record.taken.iter().take(MAX_TOLD).map(|&id| &model.transitions[id]) {
            let name = |state: StateId| &model.states[state].name;
            let (machine, from) =
                (&model.machines[transition.machine].name, name(states[transition.machine]));
            let text = match transition.target.map(|target| model.initial_leaf(target)) {
                Some(to) => {
                    states[transition.machine] = to;
                    format!("{machine}: {from} -> {} ({})", name(to), transition.id)
                }
                None => format!("{machine} stays in {from} ({})", transition.id),
            };
            tell(HappeningKind::Transition, text, transition.span);
        }
        if record.taken.len() > MAX_TOLD {
            tell(
                HappeningKind::Transition,
                format!("and {} more transitions", record.taken.len() - MAX_TOLD),
                Span::NONE,
            );
        }
        if let Ok(after) = &outcome.end {
            self.values(before, after)
                .into_iter()
                .for_each(|(text, span)| tell(HappeningKind::Value, text, span));
        }
        for output in &record.outputs {
            tell(HappeningKind::Output, model.show_event(output.event, &output.args), output.span);
        }
        if let Ok(after) = &outcome.end {
            self.gates(before, after).for_each(|(text, span)| tell(HappeningKind::Gate, text, span));
        }
        let error =
            if let Err(Stop::Error(error)) = &outcome.end { Some(RunError::clone(error)) } else { None };
        Scene { step: 0, action: model.show_move(action), events, error }
    }

    fn values(&self, before: &Config, after: &Config) -> Vec<(String, Span)> {
        let (model, mut changes) = (self.model, Vec::new());
        for (id, var) in model.vars.iter_enumerated().filter(|&(id, _)| before.vars[id] != after.vars[id]) {
            changes.push((
                format!("{} = {}", model.var_name(id), model.show_value(&var.ty, &after.vars[id])),
                var.span,
            ));
        }
        for (id, signal) in model.signals.iter_enumerated() {
            let read =
                Expr { kind: ExprKind::Signal(Pick::One(id)), ty: signal.ty.clone(), span: signal.span };
            let faulty =
                |config| self.wiring.overrides[id].iter().any(|&(fault, _)| self.is_active(config, fault));
            if (faulty(before) || faulty(after))
                && let Ok(value) = self.evaluate(after, &read)
                && self.evaluate(before, &read).as_ref() != Ok(&value)
            {
                changes.push((
                    format!("{} reads {}", model.signal_name(id), model.show_value(&signal.ty, &value)),
                    signal.span,
                ));
            }
        }
        for (id, channel) in model.channels.iter_enumerated() {
            let contents = |config: &Config| {
                Vec::from_iter(config.channels[id].iter().map(|l| model.show_event(l.event, &l.args)))
            };
            if contents(before) != contents(after) {
                changes
                    .push((format!("{} holds [{}]", channel.name, contents(after).join(", ")), channel.span));
            }
        }
        changes
    }

    /// For each tree, its named nodes that have become true, and those that have become false.
    fn gates(&self, before: &Config, after: &Config) -> impl Iterator<Item = (String, Span)> {
        let mut changes = indexmap::IndexMap::<TreeId, [Vec<&str>; 2]>::new();
        for (id, node) in self.model.nodes.iter_enumerated() {
            if let (Some(tree), Some(name)) = (node.tree, &node.name)
                && before.nodes[id].value != after.nodes[id].value
            {
                changes.entry(tree).or_default()[usize::from(before.nodes[id].value)].push(name);
            }
        }
        changes.into_iter().map(|(tree, names)| {
            let lists = ["now", "no longer"].into_iter().zip(names).filter(|(_, names)| !names.is_empty());
            let lists: Vec<_> = lists.map(|(word, names)| format!("{word} {}", names.join(", "))).collect();
            let claim = &self.model.trees[tree].claim;
            (format!("{}: {}", claim.name, lists.join("; ")), claim.span)
        })
    }
}
