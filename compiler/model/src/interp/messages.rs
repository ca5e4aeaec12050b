//! The way of an input, output or message, past the faults that tamper with it.

use super::eval::Frame;
use super::step::{Step, bytes_of};
use super::*;

impl Step<'_, '_> {
    /// Sends an output or a message, or lets an input arrive.
    pub fn send(&mut self, by: Sender, event: EventId, args: Vec<Value>, span: Span) -> Result<(), Stop> {
        let declared = &self.model.events[event];
        let mut args = self.check_arguments(&declared.name, &declared.params, args, span)?;
        self.log(|| Act::Sent(by, event, args.clone(), span));
        // Expressions have no effects, so each fault treats all copies alike.
        let (mut copies, mut delay) = (1u64, 0);
        for (at, &(fault, tamper)) in self.interp.wiring.tampers[event].iter().enumerate() {
            if !self.acts(fault) {
                continue;
            }
            match tamper {
                Tamper::Drop(condition) if self.holds(condition, &mut Frame::with(args.clone()))? => {
                    self.log(|| Act::Tampered(at));
                    return Ok(());
                }
                Tamper::Drop(_) => continue,
                Tamper::Corrupt(wrong) => {
                    let values = self.eval_all(wrong, &mut Frame::with(args))?;
                    let span = wrong.first().map_or(span, |first| first.span);
                    args = self.check_arguments(&declared.name, &declared.params, values, span)?;
                }
                Tamper::Duplicate => copies = copies.saturating_mul(2),
                Tamper::Delay(wait) => delay += wait.ticks,
            }
            self.log(|| Act::Tampered(at));
        }
        for _ in 0..copies {
            self.keep(bytes_of(&args))?;
            match delay {
                0 => self.route(event, args.clone(), span)?,
                ticks => self.hold_back(QueuedMessage { event, args: args.clone(), ticks }, span)?,
            }
        }
        Ok(())
    }

    fn hold_back(&mut self, message: QueuedMessage, span: Span) -> Result<(), Stop> {
        let delayed = &self.config.delayed;
        let waiting: Vec<usize> =
            (0..delayed.len()).filter(|&at| delayed[at].event == message.event).collect();
        if waiting.len() == MAX_DELAYED {
            let oldest = self.config.delayed.remove(waiting[0]);
            self.route(oldest.event, oldest.args, span)?;
        }
        self.config.delayed.push(message);
        Ok(())
    }

    /// Puts an event where it goes: among the outputs, on its channel, or on the step's queue.
    pub fn route(&mut self, event: EventId, args: Vec<Value>, span: Span) -> Result<(), Stop> {
        self.log(|| Act::Routed(event, args.clone()));
        match self.model.events[event].kind {
            EventKind::Output { .. } => {
                self.record.sent.push((event, args.clone()));
                self.record.outputs.push(Output { event, args, span });
            }
            EventKind::Message { via: Some(id) } => {
                let channel = &self.model.channels[id];
                if self.config.channels[id].len() == channel.capacity as usize {
                    return Err(RunErrorKind::ChannelFull { channel: channel.name.clone() }.at(span));
                }
                self.config.channels[id].push(QueuedMessage { event, args, ticks: 0 });
            }
            EventKind::Input { .. } | EventKind::Message { via: None } => self.queue.push_back((event, args)),
        }
        Ok(())
    }
}
