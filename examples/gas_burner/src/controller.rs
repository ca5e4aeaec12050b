//! The firmware: the code under test.
//!
//! It knows nothing of Faultweave, allocates nothing, and reaches the hardware only through [`Board`].

/// What the controller needs of its hardware.
pub trait Board {
    /// A free-running millisecond counter, which wraps.
    fn millis(&self) -> u32;
    /// The thermostat's latest command, once: whether it wants heat.
    fn take_heat_command(&mut self) -> Option<bool>;
    /// Whether the detector reports a flame.
    fn flame_seen(&self) -> bool;
    /// Drives the air valve's relay.
    fn set_air(&mut self, open: bool);
    /// Drives the gas valve's relay.
    fn set_gas(&mut self, open: bool);
    /// Drives the igniter's relay.
    fn set_spark(&mut self, on: bool);
}

/// The times of the burner's sequence.
#[derive(Clone, Copy)]
pub struct Timing {
    /// How long the spark lasts: the time to light, and the time to prove the flame.
    pub ignition_ms: u32,
    /// How long the gas stays on once the flame or the demand has gone.
    pub shut_off_ms: u32,
}

impl Timing {
    pub const STANDARD: Timing = Timing { ignition_ms: 2000, shut_off_ms: 1000 };
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Standby,
    Ignition { since: u32 },
    Run,
    ShutOff { since: u32 },
}

pub struct Controller {
    timing: Timing,
    phase: Phase,
    demand: bool,
}

impl Controller {
    pub const fn new(timing: Timing) -> Controller {
        Controller { timing, phase: Phase::Standby, demand: false }
    }

    /// One round of the main loop.
    pub fn poll(&mut self, board: &mut impl Board) {
        let now = board.millis();

        if let Some(wanted) = board.take_heat_command() {
            self.demand = wanted;
            // Only a fresh command lights the burner: it never retries by itself.
            if wanted && self.phase == Phase::Standby {
                board.set_air(true);
                board.set_gas(true);
                board.set_spark(true);
                self.phase = Phase::Ignition { since: now };
            }
        }

        match self.phase {
            Phase::Ignition { since } if now.wrapping_sub(since) >= self.timing.ignition_ms => {
                board.set_spark(false);
                self.phase = Phase::Run;
            }
            Phase::ShutOff { since } if now.wrapping_sub(since) >= self.timing.shut_off_ms => {
                board.set_gas(false);
                self.phase = Phase::Standby;
            }
            _ => {}
        }

        // Last, so that a failed ignition is noticed in the round that ends it.
        if self.phase == Phase::Run && !(self.demand && board.flame_seen()) {
            self.phase = Phase::ShutOff { since: now };
        }
    }
}
