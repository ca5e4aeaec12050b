//! A test in real time, where the adapter sends lines whenever it has outputs.
//!
//! Time counts from the reply to the reset, and each step has its moment in that schedule. An output may come
//! from the slack before its moment until the slack, its tolerance and the lag after it.
//!
//! The *lag* is how far behind the schedule stimuli have been sent. Some is on purpose: a timer that the spec
//! lets run out before an input must have done so in the implementation too. So an input waits for the
//! outputs before it, and each that follows a wait goes a little later than the one that may have started the timer.
//! Where the spec is at rest, no timer minds a delay, so the schedule moves instead and the lag is gone.
//!
//! An output does not say which stimulus it answers. So for each stimulus that is to bring outputs there is a
//! *control run*: the test up to there on the same schedule, without that stimulus, listening for as long as its
//! outputs would have been accepted.

use std::time::{Duration, Instant};

use faultweave_model::interp::Interpreter;
use faultweave_model::suite::{Action, Judge, Output, Step, Test};

use crate::aftermath::{Aftermath, window};
use crate::protocol;
use crate::session::{Halt, Session};
use crate::settings::Settings;
use crate::trouble::Trouble;

/// When the steps of a run are due. All times are in milliseconds.
#[derive(Clone)]
struct Schedule {
    /// When each step ends, with the start first; and last, until when the run listens at least.
    moments: Vec<u64>,
    /// For each step, whether the spec is at rest before it.
    rests: Vec<bool>,
}

struct Lead<'s, 'a> {
    session: &'s mut Session<'a>,
    test: &'s Test,
    judge: Judge<'a>,
    began: Instant,
    schedule: Schedule,
    slack: u64,
    lag: u64,
    /// The outputs that have come in this step, and whether any line has.
    actual: Vec<Output>,
    has_heard: bool,
}

pub fn lead(session: &mut Session<'_>, test: &Test, slack: Duration) -> Result<(), Halt> {
    let (settings, slack) = (session.settings, slack.as_millis().clamp(1, u32::MAX.into()) as u64);
    let kept = perform(session, test, Schedule::of(test, settings), slack)?;
    let needs_control =
        |step: &Step| !matches!(step.action, Action::Wait { .. }) && !step.response.outputs.is_empty();
    for (before, step) in test.run.steps.iter().enumerate().filter(|(_, step)| needs_control(step)) {
        let (control, schedule) = control_run(test, before, &kept, settings, slack);
        session.hear_left_over()?;
        session.left_out = Some((before + 1, step.action.clone()));
        perform(session, &control, schedule, slack)?;
    }
    Ok(())
}

impl Schedule {
    fn of(test: &Test, settings: &Settings) -> Schedule {
        let (steps, mut moments) = (&test.run.steps, vec![0u64]);
        for (before, step) in steps.iter().enumerate() {
            let waited = if let Action::Wait { wait_ms } = step.action { wait_ms } else { 0 };
            moments.push(moments[before].saturating_add(waited));
        }
        moments.push(moments[steps.len()]);
        let rests = settings.timed.as_ref().and_then(|model| {
            test.run.rests(&Interpreter::new(model).for_test(test.failure.as_deref()).ok()?).ok()
        });
        Schedule { moments, rests: rests.unwrap_or_else(|| vec![settings.timed.is_none(); steps.len()]) }
    }
}

/// The first `steps` steps of `test`, which has `kept` that schedule, and then only time in place of the next.
fn control_run(
    test: &Test,
    steps: usize,
    kept: &Schedule,
    settings: &Settings,
    slack: u64,
) -> (Test, Schedule) {
    let mut control = Test { run: test.run.beginning(steps), origin: None, ..test.clone() };
    let tolerances =
        test.run.steps[steps].response.outputs.iter().filter_map(|it| settings.tolerances.get(&it.name));
    let (tolerance, tick_ms) = (tolerances.copied().max().unwrap_or(0), settings.tick_ms);
    let (mut moments, mut end) = (kept.moments[..=steps].to_vec(), kept.moments[steps + 1]);
    if let Some(model) = &settings.timed {
        for response in control.continuation(model).take((tolerance / tick_ms) as usize) {
            control.run.steps.push(Step { action: Action::Wait { wait_ms: tick_ms }, response });
            end = end.saturating_add(tick_ms);
            moments.push(end);
        }
        moments.push(end.saturating_add(margin(most_lag(slack, tick_ms), slack, tick_ms)));
    } else {
        moments.push(end.saturating_add(tolerance).saturating_add(slack));
    }
    (control, Schedule { moments, rests: kept.rests.clone() })
}

/// How far a test may fall behind. If the slack allows it, an output that is a tick off then still fails, even from
/// an implementation that takes all of the slack for itself.
fn most_lag(slack: u64, tick_ms: u64) -> u64 {
    if 3 * slack <= tick_ms { (2 * slack).min(tick_ms - 2 * slack) } else { 2 * slack }
}

/// How long to listen after a moment for outputs that should not come, short of those of the next tick.
fn margin(lag: u64, slack: u64, tick_ms: u64) -> u64 {
    (lag + slack).min(tick_ms.saturating_sub(slack).max(tick_ms / 2))
}

/// Goes through `test` once, and gives the schedule as it has turned out.
fn perform(session: &mut Session<'_>, test: &Test, schedule: Schedule, slack: u64) -> Result<Schedule, Halt> {
    let settings = session.settings;
    session.aftermath = None;
    session.step = 0;
    let started = session.ask(protocol::reset(test), settings.reset_timeout)?;
    let mut lead = Lead {
        session,
        test,
        judge: Judge::new(&settings.tolerances),
        began: Instant::now(),
        schedule,
        slack,
        lag: 0,
        actual: Vec::new(),
        has_heard: true,
    };
    lead.expect_from(0);
    lead.take(started)?;
    (1..=test.run.steps.len()).try_for_each(|step| lead.make(step))?;
    lead.finish()
}

impl Lead<'_, '_> {
    fn now(&self) -> u64 {
        self.began.elapsed().as_millis() as u64
    }

    fn is_wait(&self, step: usize) -> bool {
        step > 0
            && matches!(self.test.run.steps.get(step - 1).map(|it| &it.action), Some(Action::Wait { .. }))
    }

    /// Expects the outputs of a stimulus that is sent now, and those of the waits that follow it.
    fn expect_from(&mut self, stimulus: usize) {
        let waits = (stimulus + 1..).take_while(|&step| self.is_wait(step)).count();
        for step in stimulus..=stimulus + waits {
            let window = window(self.schedule.moments[step], self.slack, self.lag);
            self.judge.expect(step, &self.test.run.response(step).outputs, window);
        }
    }

    fn make(&mut self, step: usize) -> Result<(), Halt> {
        if self.is_wait(step) {
            self.listen_until(self.schedule.moments[step - 1], |_| false)?;
        } else {
            self.await_turn(step)?;
            self.expect_from(step);
        }
        (self.session.step, self.has_heard) = (step, false);
        self.actual.clear();
        self.session.tell(protocol::step(&self.test.run.steps[step - 1]));
        Ok(())
    }

    /// Listens until it is time to send a stimulus.
    fn await_turn(&mut self, step: usize) -> Result<(), Halt> {
        let (settings, moment) = (self.session.settings, self.schedule.moments[step]);
        let most_on_purpose = (self.slack / 2).min(settings.tick_ms / 4);
        let delay =
            if self.is_wait(step - 1) { (self.lag + self.slack / 10).min(most_on_purpose) } else { 0 };
        self.listen_until(moment.saturating_add(delay), |_| false)?;
        self.listen_until(u64::MAX, |lead| lead.judge.settle().is_ok())?;
        if self.schedule.rests[step - 1] {
            let shift = match (self.now().saturating_sub(moment), &settings.timed) {
                (behind, None) => behind,
                (behind, Some(_)) if behind <= self.slack / 4 => 0,
                // Whole ticks, so that an implementation that counts its own stays in step.
                (behind, Some(_)) => behind.next_multiple_of(settings.tick_ms),
            };
            self.schedule.moments[step..].iter_mut().for_each(|it| *it = it.saturating_add(shift));
            self.lag = 0;
            self.listen_until(self.schedule.moments[step], |_| false)?;
        }
        if settings.timed.is_some() {
            self.lag = self.lag.max(self.now().saturating_sub(self.schedule.moments[step]));
        }
        if self.lag > most_lag(self.slack, settings.tick_ms) {
            return Err(Trouble::Behind(Duration::from_millis(self.lag)).into());
        }
        Ok(())
    }

    /// Listens for outputs that should not come, and then for those that are owed. The session judges what follows.
    fn finish(mut self) -> Result<Schedule, Halt> {
        let (settings, last) = (self.session.settings, self.test.run.steps.len());
        let (end, least) = (self.schedule.moments[last], self.schedule.moments[last + 1]);
        let margin = if settings.timed.is_some() {
            margin(self.lag, self.slack, settings.tick_ms)
        } else {
            self.slack
        };
        self.listen_until(end.saturating_add(margin).max(least), |_| false)?;
        if !self.is_wait(last) {
            self.listen_until(end.saturating_add(self.lag + self.slack), |lead| lead.has_heard)?;
        }
        let mut aftermath = Aftermath {
            judge: self.judge,
            continuation: settings.timed.as_deref().map(|model| self.test.continuation(model)),
            began: self.began,
            moment: end,
            tick_ms: settings.tick_ms,
            slack: self.slack,
            lag: self.lag,
            told_until: end,
        };
        if aftermath.judge.deadline().is_some() {
            work_overtime(self.session, self.test, &mut aftermath, margin.min(settings.tick_ms / 2))?;
        }
        self.session.aftermath = Some(aftermath);
        Ok(self.schedule)
    }

    fn listen_until(&mut self, end: u64, is_done: impl Fn(&Self) -> bool) -> Result<(), Halt> {
        // What has come already belongs before whatever follows, even if the time is up.
        while !is_done(self) {
            let has_come = self.listen_once(end)?;
            if self.now() >= if has_come { end.saturating_add(self.slack) } else { end } {
                break;
            }
        }
        Ok(())
    }

    /// Waits for a line, until `end` or until an output is late. Says whether one came.
    fn listen_once(&mut self, end: u64) -> Result<bool, Halt> {
        let line = self.session.listen(patience(&self.judge, self.now(), end))?;
        let has_come = line.is_some();
        self.has_heard |= has_come;
        self.take(line.unwrap_or_default()).map(|()| has_come)
    }

    fn take(&mut self, outputs: Vec<Output>) -> Result<(), Halt> {
        let now = self.now();
        let judged = outputs.iter().try_for_each(|output| self.judge.observe(output, now));
        self.actual.extend(outputs);
        judged.and_then(|()| self.judge.reach(now)).map_err(|miss| {
            // The output that an early one stands for may belong to a step that is still to be sent.
            self.session.step = self.session.step.max(miss.step.unwrap_or(0));
            Halt::Wrong(Box::new(miss), std::mem::take(&mut self.actual))
        })
    }
}

/// How long to wait for a line: until `end`, or until an output is late.
fn patience(judge: &Judge<'_>, now: u64, end: u64) -> Duration {
    let until = judge.deadline().map_or(end, |deadline| end.min(deadline.saturating_add(1)));
    Duration::from_millis(until.saturating_sub(now))
}

/// Lets ticks pass until nothing is owed. It ends no nearer to a tick than `margin`, since what the
/// implementation sends in that tick would be taken for the start of the next test.
fn work_overtime(
    session: &mut Session<'_>,
    test: &Test,
    aftermath: &mut Aftermath<'_>,
    margin: u64,
) -> Result<(), Halt> {
    let (settings, end) = (session.settings, aftermath.moment);
    let listen = |session: &mut Session<'_>, aftermath: &mut Aftermath<'_>, until| {
        let outputs = session.listen(patience(&aftermath.judge, aftermath.now(), until))?.unwrap_or_default();
        aftermath.take(&outputs).map_err(|miss| Halt::Wrong(Box::new(miss), outputs))
    };
    let mut ticks = settings.timed.iter().flat_map(|model| test.continuation(model));
    while aftermath.judge.deadline().is_some() {
        if aftermath.now() >= aftermath.told_until {
            if let Some(tick) = ticks.next().filter(|it| !it.choices.is_empty()) {
                session.tell(protocol::wait(settings.tick_ms, &tick.choices));
            }
            aftermath.told_until = aftermath.told_until.saturating_add(settings.tick_ms);
        }
        let next_tick = aftermath.told_until;
        listen(session, aftermath, next_tick)?;
    }
    let near_for = (aftermath.now().saturating_sub(end) + margin) % settings.tick_ms;
    let clear = aftermath.now() + (2 * margin).saturating_sub(near_for);
    while settings.timed.is_some() && aftermath.now() < clear {
        listen(session, aftermath, clear)?;
    }
    Ok(())
}
