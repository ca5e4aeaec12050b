//! How each kind of move begins.

use faultweave_model::ir::*;

use super::builder::Builder;
use super::expr::Frame;
use super::values::Val;
use super::{Alu, Kind, Presence, Status};

impl Builder<'_> {
    pub fn begin(&mut self, kind: Kind, max_faults: Option<u32>) {
        match kind {
            _ if self.is_too_large() => {}
            Kind::Input(event) => self.input(event),
            Kind::Deliver(channel) => self.deliver(channel),
            Kind::Tick => self.tick(),
            Kind::Inject(fault) => self.inject(fault, max_faults),
            Kind::Clear(fault) => self.clear(fault),
        }
    }

    fn input(&mut self, event: EventId) {
        let Event { kind: EventKind::Input { possible, .. }, params, .. } = &self.model.events[event] else {
            return;
        };
        let args: Vec<_> =
            self.layout.arguments[event].clone().into_iter().map(|cell| self.load(cell)).collect();
        let possible = self.holds(possible, &mut Frame::with(params, &args));
        self.exit_unless(possible, Status::Impossible);
        self.send(event, args);
    }

    fn inject(&mut self, fault: FaultId, max_faults: Option<u32>) {
        let (model, wiring) = (self.model, self.wiring);
        let Presence::Stored(cell) = self.layout.injected[fault] else { return };
        let active = self.is_active(fault);
        self.exit_if(active, Status::Impossible);
        if let Some(most) = max_faults {
            self.use_fault(fault, most);
        }
        let possible = self.holds(&model.faults[fault].possible, &mut Frame::default());
        self.exit_unless(possible, Status::Impossible);

        let mut begun = vec![(fault, Val::TRUE)];
        for &other in &wiring.activates[fault][1..] {
            let active = self.is_active(other);
            begun.push((other, self.not(active)));
        }
        for (slot, hold) in wiring.holds.iter().enumerate() {
            let Some(&(_, begins)) = begun.iter().find(|(fault, _)| *fault == hold.fault) else { continue };
            self.when(begins, |b| {
                let value = b.signal_up_to(hold.signal, hold.after);
                b.layout.held[slot]
                    .clone()
                    .into_iter()
                    .zip(value)
                    .for_each(|(cell, value)| b.store(cell, value));
            });
        }
        self.store(cell, Val::TRUE);
        for (fault, begins) in begun {
            for effect in &model.faults[fault].effects {
                if let EffectKind::Send(event, args) = &effect.kind {
                    self.when(begins, |b| {
                        let args = b.arguments(&model.events[*event].params, args, &mut Frame::default());
                        b.send(*event, args);
                    });
                }
            }
        }
    }

    /// Counts `fault` among those that the run has injected, of which there may be `most`.
    fn use_fault(&mut self, fault: FaultId, most: u32) {
        let total = self.faults_used(most);
        let own = self.layout.used.iter().find(|it| it.0 == fault).map(|it| it.1);
        let own = own.filter(|_| self.model.faults[fault].transient);
        let was_used = own.map_or(Val::FALSE, |cell| self.load(cell));
        own.into_iter().for_each(|cell| self.store(cell, Val::TRUE));
        let others = self.compute(Alu::Sub, total, was_used);
        let allowed = self.compute(Alu::Lt, others, i64::from(most).into());
        self.exit_unless(allowed, Status::Impossible);
    }

    fn clear(&mut self, fault: FaultId) {
        let Presence::Stored(cell) = self.layout.injected[fault] else { return };
        let injected = self.load(cell);
        self.exit_unless(injected, Status::Impossible);
        self.store(cell, Val::FALSE);
        for (slot, hold) in self.wiring.holds.iter().enumerate() {
            if self.wiring.activates[fault].contains(&hold.fault) {
                let active = self.is_active(hold.fault);
                let forget = |b: &mut Self| {
                    b.layout.held[slot]
                        .clone()
                        .into_iter()
                        .for_each(|cell| b.store(cell, b.layout.cells[cell].lo.into()));
                };
                self.branch(active, |_| {}, forget);
            }
        }
    }
}
