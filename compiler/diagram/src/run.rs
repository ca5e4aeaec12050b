//! A run as a sequence chart. Its steps are numbered as in its story, and its arrows come from the interpreter's journal.

use std::collections::VecDeque;

use faultweave_model::interp::{Act, Config, Interpreter, Move, Sender, Stop, Trace};
use faultweave_model::ir::*;
use faultweave_model::story::{HappeningKind, Scene};
use indexmap::IndexSet;

use crate::chart::{Chart, Row};
use crate::system::tampered;
use crate::text::{Line, code};

/// Of a run with more steps than twice this, so many are drawn from each end.
const STEPS_AT_EACH_END: usize = 150;

/// The rest of a step with more rows than this is summed up.
const MAX_ROWS_OF_STEP: usize = 100;

/// What can have a lifeline, in their order from the left.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Lane {
    Environment,
    Fault(FaultId),
    Machine(MachineId),
    Channel(ChannelId),
    /// The messages that a fault holds back.
    Delayed,
}

/// An event on its way.
struct PendingEvent {
    from: Lane,
    event: EventId,
    label: Line,
    is_taken: bool,
}

struct ChartBuilder<'a> {
    interp: &'a Interpreter<'a>,
    lanes: IndexSet<Lane>,
    rows: Vec<Row>,
    /// Each machine's state, as the rows so far have it.
    states: IndexVec<MachineId, StateId>,
}

/// The chart of `trace`, whose steps from number `loop_start` on repeat for ever.
pub fn chart(interp: &Interpreter<'_>, trace: &Trace, loop_start: Option<usize>) -> Chart {
    let (scenes, mut before) = (interp.story(trace, loop_start), interp.blank());
    let lanes = IndexSet::from([Lane::Environment]);
    let mut builder = ChartBuilder { interp, lanes, rows: Vec::new(), states: before.states.clone() };
    let left_out = STEPS_AT_EACH_END..scenes.len().saturating_sub(STEPS_AT_EACH_END);
    let mut stretches = interp.stretches(interp.blank(), &trace.steps, loop_start).peekable();
    for (number, scene) in scenes.iter().enumerate() {
        let next = scenes.get(number + 1).map_or(trace.steps.len(), |next| next.step);
        let (mut end, mut alarms) = (Ok(before.clone()), IndexSet::new());
        while let Some((steps, outcome)) = stretches.next_if(|(steps, _)| steps.start < next) {
            let earlier = std::mem::replace(&mut end, outcome.end);
            alarms.extend(self::alarms(
                interp.model,
                earlier.as_ref().ok().filter(|_| steps.start > 0),
                &end,
            ));
        }
        if loop_start == Some(scene.step) {
            builder.rows.push(Row::Divider(Line::fault(format!("from step {number} on, over and over"))));
        }
        if !left_out.contains(&number) {
            builder.rows.push(Row::Divider(Line::name(format!("{number}. {}", scene.action))));
            builder.step(&before, &trace.steps[scene.step], next - scene.step);
            builder.results(scene, &end);
            builder.rows.extend(alarms.into_iter().map(Row::Remark));
        } else if number == left_out.start {
            let text = format!("steps {number} to {} are not drawn", left_out.end - 1);
            builder.rows.push(Row::Divider(Line::fault(text)));
        }
        before = end.unwrap_or(before);
    }
    builder.finish()
}

/// What has gone wrong in a step from `before`, which the start does not have.
fn alarms(model: &Model, before: Option<&Config>, end: &Result<Config, Stop>) -> Vec<Line> {
    let after = match end {
        Ok(after) => after,
        Err(Stop::Error(error)) => return vec![Line::fault(format!("error: {error}"))],
        Err(_) => return vec![Line::fault("this step cannot be made, and the run ends")],
    };
    let became = |node: NodeId, value| {
        after.nodes[node].value == value && before.is_none_or(|it| it.nodes[node].value != value)
    };
    let reached = model.all_hazards().filter(|&(_, node)| became(node, true));
    let reached = reached.map(|(claim, _)| Line::fault(format!("{} is reached", claim.name)).at(claim.span));
    let broken = model.invariants.iter().filter(|it| became(it.node, false));
    reached
        .chain(
            broken.map(|it| Line::fault(format!("invariant {} is false", it.claim.name)).at(it.claim.span)),
        )
        .collect()
}

impl ChartBuilder<'_> {
    fn lane(&mut self, lane: Lane) -> usize {
        self.lanes.insert_full(lane).0
    }

    fn note(&mut self, lane: Lane, line: Line) {
        let lane = self.lane(lane);
        match self.rows.last_mut() {
            Some(Row::Note(last, lines)) if *last == lane && lines.len() < 8 => lines.push(line),
            _ => self.rows.push(Row::Note(lane, vec![line])),
        }
    }

    fn arrow(&mut self, from: Lane, to: Lane, label: Line) {
        if from == to {
            return self.note(to, Line::plain(format!("{}, to itself", label.text)).at(label.span));
        }
        let row = Row::Arrow(self.lane(from), self.lane(to), label);
        self.rows.push(row);
    }

    /// Tells the first of `times` steps that take the same transitions.
    fn step(&mut self, before: &Config, (action, choices): &(Move, Vec<Value>), times: usize) {
        let (model, first_row) = (self.interp.model, self.rows.len());
        self.states.clone_from(&before.states);
        if *action == Move::Start {
            let more = model.behaviour().skip(MAX_ROWS_OF_STEP).count();
            let unseen = Line::fault(format!("the initial states of {more} machines are not drawn"));
            self.rows.extend((more > 0).then_some(Row::Remark(unseen)));
            for (id, machine) in model.behaviour().take(MAX_ROWS_OF_STEP) {
                let state = &model.states[model.initial_leaf(machine.initial)];
                self.note(Lane::Machine(id), Line::plain(&state.name).at(state.span));
            }
        }
        let journal = self.interp.journal(before, action, choices);
        if times > 1 && !journal.is_empty() {
            self.rows.push(Row::Remark(Line::faint(format!(
                "the first of {times} ticks that take the same transitions:"
            ))));
        }
        // What is routed before anything is sent has been held back since an earlier step.
        let (mut sent, mut offered) = (None::<PendingEvent>, None::<PendingEvent>);
        let mut queue = VecDeque::from_iter(if let Move::Deliver(it) = action {
            Some((Lane::Channel(*it), None))
        } else {
            None
        });
        for (done, act) in journal.iter().enumerate() {
            if self.rows.len() - first_row >= MAX_ROWS_OF_STEP {
                let rest = journal[done..].iter().filter(|act| matches!(act, Act::Took(_))).count();
                let text = format!("the rest of this step, with {rest} more transitions, is not drawn");
                return self.rows.push(Row::Remark(Line::fault(text)));
            }
            let pending = |from, event, args: &[Value], span| PendingEvent {
                from,
                event,
                label: Line::plain(model.show_event(event, args)).at(span),
                is_taken: false,
            };
            match act {
                Act::Sent(by, event, args, span) => {
                    let from = match *by {
                        Sender::Environment => Lane::Environment,
                        Sender::Machine(machine) => Lane::Machine(machine),
                        Sender::Fault(fault) => Lane::Fault(fault),
                    };
                    sent = Some(pending(from, *event, args, *span));
                }
                Act::Tampered(at) => sent.iter_mut().for_each(|sent| self.tamper(sent, *at)),
                Act::Routed(event, args) => {
                    let declared = &model.events[*event];
                    let (from, span) =
                        sent.as_ref().map_or((Lane::Delayed, declared.span), |it| (it.from, it.label.span));
                    let PendingEvent { label, .. } = pending(from, *event, args, span);
                    match declared.kind {
                        EventKind::Output { .. } => self.arrow(from, Lane::Environment, label),
                        EventKind::Message { via: Some(channel) } => {
                            self.arrow(from, Lane::Channel(channel), label)
                        }
                        _ => queue.push_back((from, Some(span))),
                    }
                }
                Act::Offered(event, args) => {
                    self.end_offer(offered.take());
                    let at = |span: Option<Span>| span.unwrap_or(model.events[*event].span);
                    offered = queue.pop_front().map(|(from, span)| pending(from, *event, args, at(span)));
                }
                Act::Took(id) => {
                    let transition = &model.transitions[*id];
                    match (&transition.trigger, &mut offered) {
                        (Trigger::On(Stimulus::Event(_)), Some(offer)) => {
                            offer.is_taken = true;
                            self.arrow(offer.from, Lane::Machine(transition.machine), offer.label.clone());
                        }
                        _ => self.end_offer(offered.take()),
                    }
                    self.take(transition);
                }
            }
        }
        self.end_offer(offered);
    }

    fn tamper(&mut self, sent: &mut PendingEvent, at: usize) {
        let (fault, tamper) = self.interp.wiring.tampers[sent.event][at];
        let fault = &self.interp.model.faults[fault];
        let line =
            Line::fault(format!("{} {} by {}", sent.label.text, tampered(tamper), fault.name)).at(fault.span);
        if matches!(tamper, Tamper::Corrupt(_)) {
            // Its new arguments show when it arrives.
            sent.label = Line::plain(&self.interp.model.events[sent.event].name).at(sent.label.span);
        }
        if matches!(tamper, Tamper::Delay(_)) && sent.from != Lane::Delayed {
            self.arrow(std::mem::replace(&mut sent.from, Lane::Delayed), Lane::Delayed, line);
        } else {
            self.note(sent.from, line);
        }
    }

    fn end_offer(&mut self, offer: Option<PendingEvent>) {
        if let Some(PendingEvent { from, label, is_taken: false, .. }) = offer {
            self.note(from, Line::faint(format!("{}: no machine takes it", label.text)).at(label.span));
        }
    }

    fn take(&mut self, transition: &Transition) {
        let model = self.interp.model;
        let state = &mut self.states[transition.machine];
        let from = &model.states[*state].name;
        let text = match transition.target {
            Some(target) => {
                *state = model.initial_leaf(target);
                format!("{from} → {}", model.states[*state].name)
            }
            None => format!("stays in {from}"),
        };
        // An arrow shows the event that a transition is taken on, but nothing shows another trigger.
        let text = match transition.trigger {
            Trigger::On(Stimulus::Event(_)) => text,
            _ => format!("{}: {text}", code(model, transition.trigger_span)),
        };
        let line = match transition.fault {
            Some(fault) => Line::fault(format!("{text}, by {}", model.faults[fault].name)),
            None => Line::plain(text),
        };
        self.note(Lane::Machine(transition.machine), line.at(transition.span));
    }

    /// Tells what is different once a scene is over.
    fn results(&mut self, scene: &Scene, end: &Result<Config, Stop>) {
        // A mitigation's rule moves machines without a transition, and so does the part of a step that is not drawn.
        let states = end.iter().flat_map(|after| after.states.iter_enumerated());
        let moved =
            states.filter(|&(machine, &state)| self.states[machine] != state).map(|(machine, &state)| {
                let State { name, span, .. } = &self.interp.model.states[state];
                (Some(Lane::Machine(machine)), Line::plain(format!("is in {name}")).at(*span))
            });
        let is_undrawn =
            |kind| matches!(kind, HappeningKind::Choice | HappeningKind::Value | HappeningKind::Gate);
        let undrawn = scene.events.iter().filter(|event| is_undrawn(event.kind));
        let mut changes =
            Vec::from_iter(moved.chain(undrawn.map(|it| (None, Line::faint(&it.text).at(it.span)))));
        if changes.len() > MAX_ROWS_OF_STEP {
            let more = changes.drain(MAX_ROWS_OF_STEP..).count();
            changes.push((None, Line::fault(format!("{more} more changes are not drawn"))));
        }
        for (lane, line) in changes {
            match lane {
                Some(lane) => self.note(lane, line),
                None => self.rows.push(Row::Remark(line)),
            }
        }
    }

    /// Puts the lanes in order.
    fn finish(mut self) -> Chart {
        let (model, mut sorted) = (self.interp.model, self.lanes.clone());
        sorted.sort_unstable();
        let moved = Vec::from_iter(self.lanes.iter().filter_map(|lane| sorted.get_index_of(lane)));
        for row in &mut self.rows {
            match row {
                Row::Arrow(from, to, _) => (*from, *to) = (moved[*from], moved[*to]),
                Row::Note(lane, _) => *lane = moved[*lane],
                Row::Divider(_) | Row::Remark(_) => {}
            }
        }
        let name = |lane| match lane {
            Lane::Environment => Line::name("environment"),
            Lane::Fault(id) => {
                Line::name(format!("fault {}", model.faults[id].name)).at(model.faults[id].span)
            }
            Lane::Machine(id) => Line::name(&model.machines[id].name).at(model.machines[id].span),
            Lane::Channel(id) => {
                Line::name(format!("channel {}", model.channels[id].name)).at(model.channels[id].span)
            }
            Lane::Delayed => Line::name("delayed messages"),
        };
        Chart { lanes: sorted.into_iter().map(name).collect(), rows: self.rows }
    }
}
