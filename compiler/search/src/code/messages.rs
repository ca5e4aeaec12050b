//! Inputs, outputs and messages: tampering, queues, and what `sent` sees.

use faultweave_model::interp::MAX_DELAYED;
use faultweave_model::ir::*;

use super::builder::Builder;
use super::expr::Frame;
use super::layout::Queue;
use super::outline::Form;
use super::values::Val;
use super::{Alu, CellId, Note, Op, Purpose, Reg, Status};

/// How often one step may send an event whose arguments `sent` tests, before it bails.
const MAX_LOGGED: usize = 8;

/// What a step remembers of one event.
#[derive(Clone)]
pub(super) struct SentLog {
    /// How often it was sent; only whether it was, if no arguments are kept.
    count: Reg,
    /// For each scalar of its arguments, a cell for each time.
    args: Option<Vec<Vec<CellId>>>,
}

impl Builder<'_> {
    /// Makes each step remember whether `event` was sent, and with `arguments`, how.
    pub fn log(&mut self, event: EventId, arguments: bool) {
        let declared = &self.model.events[event];
        let mut column = |bounds| {
            (0..MAX_LOGGED).map(|_| self.layout.add(bounds, Purpose::Scratch, &declared.name, None)).collect()
        };
        let args = arguments.then(|| declared.cell_bounds().map(&mut column).collect());
        let count = self.variable(0, if arguments { MAX_LOGGED as i64 } else { 1 }, 0.into());
        self.sent.insert(event, SentLog { count, args });
    }

    fn note_sent(&mut self, event: EventId, values: &[Val]) {
        let Some(SentLog { count, args }) = self.sent.get(&event).cloned() else { return };
        let Some(args) = args else { return self.set(count, Val::TRUE) };
        let full = self.equal(self.get(count), (MAX_LOGGED as i64).into());
        self.exit_if(full, Status::Bail);
        let position = self.get(count).known_within((0, MAX_LOGGED as i64 - 1));
        args.iter().zip(values).for_each(|(cells, &value)| self.store_at(cells, position, value));
        let more = self.compute(Alu::Add, position, 1.into());
        self.set(count, more);
    }

    pub fn was_sent(
        &mut self,
        event: EventId,
        filter: &Option<(Local, Box<Expr>)>,
        frame: &mut Frame,
    ) -> Val {
        let SentLog { count, args } = self.sent[&event].clone();
        let (Some((first, filter)), Some(args)) = (filter, args) else {
            return self.compute(Alu::Ne, self.get(count), 0.into());
        };
        (0..MAX_LOGGED).fold(Val::FALSE, |found, at| {
            self.or_else(found, |b| {
                let happened = b.compute(Alu::Lt, (at as i64).into(), b.get(count));
                // Cells past the count hold anything, so they are not read even speculatively.
                let matches = b.flag();
                b.when(happened, |b| {
                    let values: Vec<_> = args.iter().map(|cells| b.load(cells[at])).collect();
                    frame.bind(*first, &b.model.events[event].params, &values);
                    let holds = b.scalar(filter, frame);
                    b.set(matches, holds);
                });
                b.get(matches)
            })
        })
    }

    /// Offers an input or a message to each machine.
    pub fn broadcast(&mut self, event: EventId, args: &[Val]) {
        self.note_sent(event, args);
        let frame = Frame::with(&self.model.events[event].params, args);
        for (machine, _) in self.model.behaviour() {
            let candidates = self.candidates(machine, |t| t.trigger == Trigger::On(Stimulus::Event(event)));
            self.offer(&candidates, &frame);
        }
    }

    /// Sends an output or a message, or lets an input arrive. The arguments have been checked.
    pub fn send(&mut self, event: EventId, mut args: Vec<Val>) {
        let params = &self.model.events[event].params;
        let tampers: Vec<_> =
            self.wiring.tampers[event].iter().filter(|(fault, _)| self.may_be_active(*fault)).collect();
        if tampers.is_empty() {
            return self.route(event, &args);
        }
        self.scope(|b, dropped| {
            let (mut copies, mut delay) = (Val::from(1), Val::from(0));
            for &(fault, tamper) in tampers {
                let active = b.is_active(fault);
                match tamper {
                    Tamper::Drop(condition) => {
                        let lost =
                            b.and_then(active, |b| b.holds(condition, &mut Frame::with(params, &args)));
                        b.leave_if(lost, dropped);
                    }
                    Tamper::Corrupt(wrong) => {
                        let corrupt =
                            |b: &mut Self| b.arguments(params, wrong, &mut Frame::with(params, &args));
                        args = b.case(active, 2, |b, at| if at == 1 { corrupt(b) } else { args.clone() });
                    }
                    Tamper::Duplicate => {
                        let more = b.select(active, copies, 0.into());
                        copies = b.arithmetic(BinaryOp::Add, copies, more);
                    }
                    Tamper::Delay(by) => {
                        let more = b.select(active, (by.ticks as i64).into(), 0.into());
                        delay = b.compute(Alu::Add, delay, more);
                    }
                }
            }
            let pass_on = |b: &mut Self| {
                let late = b.compute(Alu::Ne, delay, 0.into());
                b.branch(late, |b| b.hold_back(event, &args, delay), |b| b.route(event, &args));
            };
            if copies.hi == 1 { pass_on(b) } else { b.count_up(1.into(), copies, |b, _, _| pass_on(b)) }
        });
    }

    fn route(&mut self, event: EventId, args: &[Val]) {
        match self.model.events[event].kind {
            // An input only arrives while the queue is empty, so it and its copies need not wait there.
            EventKind::Input { .. } => self.broadcast(event, args),
            EventKind::Output { .. } => {
                self.note_sent(event, args);
                self.transcribe(event, args);
                self.note(|_| Note::Output(event, args.iter().map(|arg| arg.at).collect()));
            }
            EventKind::Message { via: None } => {
                let next = self.handlers.len();
                let handler = *self.handlers.entry(event).or_insert(next);
                self.emit(Op::Push(handler, args.iter().map(|arg| arg.at).collect()));
            }
            EventKind::Message { via: Some(channel) } => {
                self.enqueue(&self.layout.channels[channel].clone(), event, args, 0.into());
            }
        }
    }

    /// Hands over the first message of a channel.
    pub fn deliver(&mut self, channel: ChannelId) {
        let queue = self.layout.channels[channel].clone();
        let len = if queue.events.is_empty() { Val::FALSE } else { self.load(queue.len) };
        let empty =
            if self.form == Form::Program { Op::Exit(Status::Impossible) } else { Op::Note(Note::Vain) };
        let empty = Some(empty).filter(|_| !self.model.channels[channel].is_polled);
        self.branch(
            len,
            |b| b.dequeue(&queue, 0.into(), Self::broadcast),
            |b| empty.into_iter().for_each(|op| b.emit(op)),
        );
    }

    fn hold_back(&mut self, event: EventId, args: &[Val], ticks: Val) {
        let Some(queue) = self.layout.delayed.clone() else { return };
        let len = self.load(queue.len);
        let (mut waiting, mut oldest) = (Val::from(0), Val::from(0));
        for (at, &cell) in queue.tag.iter().enumerate().rev() {
            let filled = self.compute(Alu::Lt, (at as i64).into(), len);
            let tag = self.load(cell);
            let same = self.equal(tag, tag_of(&queue, event));
            let counts = self.and(filled, same);
            waiting = self.compute(Alu::Add, waiting, counts);
            oldest = self.select(counts, (at as i64).into(), oldest);
        }
        let full = self.equal(waiting, (MAX_DELAYED as i64).into());
        self.when(full, |b| b.dequeue(&queue, oldest, Self::route));
        self.enqueue(&queue, event, args, ticks);
    }

    /// Lets a tick pass for the delayed messages, and sends on those that are due.
    pub fn release_delayed(&mut self) {
        let Some(queue) = self.layout.delayed.clone() else { return };
        let last = queue.tag.len() as i64 - 1;
        let next = self.variable(0, last + 1, 0.into());
        self.repeat(|b, end| {
            let len = b.load(queue.len);
            let done = b.compute(Alu::Le, len, b.get(next));
            b.leave_if(done, end);
            let position = b.get(next).known_within((0, last));
            let ticks = b.load_at(&queue.ticks, position);
            let due = b.compute(Alu::Le, ticks, 1.into());
            let wait = |b: &mut Self| {
                let left = b.compute(Alu::Sub, ticks, 1.into());
                b.store_at(&queue.ticks, position, left);
                let following = b.compute(Alu::Add, position, 1.into());
                b.set(next, following);
            };
            b.branch(due, |b| b.dequeue(&queue, position, Self::route), wait);
        });
    }

    fn enqueue(&mut self, queue: &Queue, event: EventId, args: &[Val], ticks: Val) {
        let len = self.load(queue.len);
        let position = self.check(len, (0, queue.tag.len() as i64 - 1));
        self.store_at(&queue.tag, position, tag_of(queue, event));
        self.store_at(&queue.ticks, position, ticks);
        queue.args.iter().zip(args).for_each(|(cells, &arg)| self.store_at(cells, position, arg));
        let longer = self.compute(Alu::Add, position, 1.into());
        self.store(queue.len, longer);
    }

    /// Removes the message at `position`, and passes it to `then`.
    fn dequeue(&mut self, queue: &Queue, position: Val, then: impl Fn(&mut Self, EventId, &[Val])) {
        let tag = self.load_at(&queue.tag, position);
        let args: Vec<_> = queue.args.iter().map(|cells| self.load_at(cells, position)).collect();
        for cells in [&queue.tag, &queue.ticks].into_iter().chain(&queue.args) {
            for (at, &cell) in cells.iter().enumerate() {
                let empty = self.layout.cells[cell].lo.into();
                let behind = cells.get(at + 1).map_or(empty, |&behind| self.load(behind));
                let moves_up = self.compute(Alu::Le, position, (at as i64).into());
                let value =
                    self.case(moves_up, 2, |b, up| vec![if up == 1 { behind } else { b.load(cell) }])[0];
                self.store(cell, value);
            }
        }
        let len = self.load(queue.len).known_within((1, i64::MAX));
        let shorter = self.compute(Alu::Sub, len, 1.into());
        self.store(queue.len, shorter);
        self.switch(tag, queue.events.len(), |b, at| {
            let bounds = b.model.events[queue.events[at]].cell_bounds();
            let own: Vec<_> = args.iter().zip(bounds).map(|(arg, bounds)| arg.known_within(bounds)).collect();
            then(b, queue.events[at], &own);
        });
    }
}

fn tag_of(queue: &Queue, event: EventId) -> Val {
    (queue.events.iter().take_while(|&&other| other != event).count() as i64).into()
}
