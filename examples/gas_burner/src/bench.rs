//! A test bench in place of the hardware: valves, igniter, flame and clock, and ways to break them.

use crate::controller::Board;

/// Something that can be seen to move.
#[derive(Clone, Copy)]
pub enum Actuator {
    AirValve,
    GasValve,
    Igniter,
}

#[derive(Default)]
pub struct Bench {
    pub now_ms: u32,
    pub heat_command: Option<bool>,
    pub flame: bool,

    pub gas_valve_stuck: bool,
    pub igniter_stuck: bool,
    pub false_flame: bool,

    /// Each change of an actuator, in order.
    pub movements: Vec<(Actuator, bool)>,
    is_on: [bool; 3],
}

impl Bench {
    /// A bench whose clock is about to wrap, so that every test also tries that.
    pub fn new() -> Bench {
        Bench { now_ms: u32::MAX - 1500, ..Bench::default() }
    }

    fn drive(&mut self, actuator: Actuator, on: bool) {
        if std::mem::replace(&mut self.is_on[actuator as usize], on) != on {
            self.movements.push((actuator, on));
        }
    }
}

impl Board for Bench {
    fn millis(&self) -> u32 {
        self.now_ms
    }

    fn take_heat_command(&mut self) -> Option<bool> {
        self.heat_command.take()
    }

    fn flame_seen(&self) -> bool {
        self.flame || self.false_flame
    }

    fn set_air(&mut self, open: bool) {
        self.drive(Actuator::AirValve, open);
    }

    fn set_gas(&mut self, open: bool) {
        if open || !self.gas_valve_stuck {
            self.drive(Actuator::GasValve, open);
            self.flame &= open;
        }
    }

    fn set_spark(&mut self, on: bool) {
        if on || !self.igniter_stuck {
            self.drive(Actuator::Igniter, on);
        }
    }
}
