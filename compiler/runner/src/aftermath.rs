//! What an implementation sends in real time after the last step of a test, until it is reset or ends.

use std::time::Instant;

use faultweave_model::suite::{Continuation, Judge, Miss, Output, Window};

/// The spec left running beside the implementation. All times are in milliseconds since `began`.
pub struct Aftermath<'a> {
    pub judge: Judge<'a>,
    /// `None` if time does nothing in the spec.
    pub continuation: Option<Continuation<'a>>,
    pub began: Instant,
    /// The moment of the latest tick that the spec has made.
    pub moment: u64,
    pub tick_ms: u64,
    pub slack: u64,
    pub lag: u64,
    /// The implementation is told the choices of the ticks up to this moment.
    pub told_until: u64,
}

impl Aftermath<'_> {
    pub fn now(&self) -> u64 {
        self.began.elapsed().as_millis() as u64
    }

    /// Judges outputs that have just come, and the time that has passed.
    pub fn take(&mut self, outputs: &[Output]) -> Result<(), Miss> {
        let now = self.now();
        while let Some(continuation) = &mut self.continuation
            && !outputs.is_empty()
            && self.moment.saturating_add(self.tick_ms) <= now + self.slack
        {
            self.moment += self.tick_ms;
            let window = window(self.moment, self.slack, self.lag);
            continuation.allow_tick(&mut self.judge, window, self.moment <= self.told_until);
        }
        outputs.iter().try_for_each(|output| self.judge.observe_after_end(output, now))?;
        self.judge.reach(now)
    }
}

/// When an output that is `due` may come.
pub fn window(due: u64, slack: u64, lag: u64) -> Window {
    Window { earliest: due.saturating_sub(slack), due, latest: due.saturating_add(lag + slack) }
}
