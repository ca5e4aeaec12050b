//! How large an explored run may be, so that the adapter is done with it in good time.

use std::time::Duration;

use faultweave_model::suite::{Action, Run};
use faultweave_runner::{Clock, Settings};
use faultweave_testgen::explore::{Purpose, Size};

/// The steps and the ticks of the first run, and the most of any.
const FIRST: Size = Size { steps: 20, ticks: 1000 };
const MOST: Size = Size { steps: 20_000, ticks: 1 << 36 };

/// By how much the waiting grows after a run that was quick.
const GROWTH: u64 = 4;

/// What has been learnt of the speed of one adapter.
pub struct Pace {
    clock: Clock,
    tick_ms: u64,
    /// The longest that a run should take, and the time within which its waiting counts as quick.
    share: Duration,
    quick: Duration,
    ticks: u64,
    /// The least time that a step has taken, on average in a run.
    step_time: Option<Duration>,
}

impl Pace {
    /// The pace for exploring on `rig` for that long in all.
    pub fn new(rig: &Settings, duration: Duration) -> Pace {
        // Even if all of the time goes into one wait, the next one then ends well before the timeout.
        let quick = (duration / 50).min(rig.step_timeout / (4 * GROWTH as u32));
        let (clock, tick_ms) = (rig.clock, rig.tick_ms);
        Pace { clock, tick_ms, share: duration / 4, quick, ticks: FIRST.ticks, step_time: None }
    }

    /// The size of the next run, with so much time `left`.
    pub fn size(&self, left: Duration) -> Size {
        let time = self.share.min(left);
        if self.clock != Clock::Virtual {
            return Size { ticks: (time.as_millis() as u64 / self.tick_ms).min(MOST.ticks), ..FIRST };
        }
        let steps = self.step_time.map_or(FIRST.steps, |it| time.div_duration_f64(it) as usize);
        Size { steps: steps.clamp(1, MOST.steps), ticks: self.ticks }
    }

    /// How many steps of `run` fit in its share of the time that is `left`. In real time each stimulus that is to
    /// bring outputs costs another run up to there.
    pub fn fitting(&self, run: &Run, left: Duration) -> usize {
        let Clock::Real { slack } = self.clock else { return run.steps.len() };
        let (mut waited, mut controls) = (slack, Duration::ZERO);
        let fits = |step: &&faultweave_model::suite::Step| {
            waited = waited.saturating_add(Duration::from_millis(step.action.wait_ms()));
            if !matches!(step.action, Action::Wait { .. }) && !step.response.outputs.is_empty() {
                controls = controls.saturating_add(waited);
            }
            waited.saturating_add(controls) <= (2 * self.share).min(left)
        };
        run.steps.iter().take_while(fits).count()
    }

    /// Learns from a run that has passed in that time.
    pub fn note(&mut self, run: &Run, purpose: Purpose, took: Duration) {
        let steps = run.steps.len() as u32 + 1;
        let step_time =
            self.step_time.unwrap_or(Duration::MAX).min(took / steps).max(Duration::from_nanos(1));
        self.step_time = Some(step_time);
        let (ticks, waiting) = (run.waited_ms() / self.tick_ms, took.saturating_sub(step_time * steps));
        if waiting <= self.quick {
            self.ticks = self.ticks.max(ticks.saturating_mul(GROWTH)).min(MOST.ticks);
        } else if purpose == Purpose::Leap && waiting > self.quick * GROWTH as u32 {
            self.ticks = (self.ticks / 2).max(FIRST.ticks);
        }
    }
}
