//! A test in real time, where the adapter sends lines whenever it has outputs.
//!
//! Time counts from the reply to the reset, and each step has its moment in that schedule. An output may come
//! from the slack before its moment until the slack, its tolerance and the lag after it.
//!
//! The *lag* is how far behind the schedule stimuli have been sent. Some is on purpose: a timer that the spec
//! lets run out before an input must have done so in the implementation too. So an input waits for the
//! outputs before it, and each that follows a wait goes a little later than the one that may have started the timer.
//! If time does nothing in the spec, there is no lag: the schedule moves with each stimulus.
//!
//! An output does not say which stimulus it answers, so it must be shown not to come without the one that is to
//! bring it. Where the spec is at rest, the schedule has a *pause* before that stimulus. Where a clock is running, a
//! pause would change the test. There a *rehearsal* runs the test once more, stops short of the stimulus, and listens.

use std::time::{Duration, Instant};

use faultweave_model::interp::Interpreter;
use faultweave_model::suite::{Action, Judge, Miss, Output, Test, Window};

use super::protocol;
use super::session::{Halt, Session};
use super::trouble::Trouble;

/// How many lines of an earlier test are passed over before a reset.
const MAX_LEFT_OVER: usize = 10_000;

struct Lead<'s, 'a> {
    session: &'s mut Session<'a>,
    test: &'s Test,
    judge: Judge<'a>,
    began: Instant,
    /// When each step ends in the schedule, with the start first. All times are in milliseconds.
    moments: Vec<u64>,
    slack: u64,
    lag: u64,
    /// The outputs that have come in this step, and whether any line has.
    actual: Vec<Output>,
    has_heard: bool,
}

pub fn lead(session: &mut Session<'_>, test: &Test, slack: Duration) -> Result<(), Halt> {
    let (settings, steps) = (session.settings, &test.run.steps);
    let slack = slack.as_millis().clamp(1, u32::MAX.into()) as u64;
    let (rests, pause) = match &settings.timed {
        None => (vec![true; steps.len()], slack),
        Some(model) => {
            let interp = Interpreter::new(model).for_test(test.failure.as_deref());
            let rests = interp.ok().and_then(|interp| test.run.rests(&interp).ok());
            // Whole ticks, so that an implementation with a cycle of its own stays in step.
            let pause = (slack + most_lag(slack, settings.tick_ms)).next_multiple_of(settings.tick_ms);
            (rests.unwrap_or_else(|| vec![false; steps.len()]), pause)
        }
    };
    let (mut moments, mut rehearsals) = (vec![0u64], Vec::new());
    for (before, step) in steps.iter().enumerate() {
        let takes = match step.action {
            Action::Wait { wait_ms } => wait_ms,
            _ if step.response.outputs.is_empty() => 0,
            _ if rests[before] => pause,
            _ => {
                rehearsals.push(before);
                0
            }
        };
        moments.push(moments[before].saturating_add(takes));
    }
    perform(session, test, &moments, slack)?;
    rehearsals.into_iter().try_for_each(|steps| {
        let beginning = Test { run: test.run.beginning(steps), origin: None, ..test.clone() };
        perform(session, &beginning, &moments[..=steps], slack)
    })
}

/// How far a test may fall behind. If the slack allows it, an output that is a tick off then still fails.
fn most_lag(slack: u64, tick_ms: u64) -> u64 {
    if 2 * slack < tick_ms { (2 * slack).min(tick_ms - slack - 1) } else { 2 * slack }
}

/// Goes through `test` once, with each step at its moment.
fn perform(session: &mut Session<'_>, test: &Test, moments: &[u64], slack: u64) -> Result<(), Halt> {
    let settings = session.settings;
    for _ in 0..MAX_LEFT_OVER {
        if !session.has_answered || session.listen(Duration::ZERO)?.is_none() {
            break;
        }
    }
    session.step = 0;
    let started = session.ask(protocol::reset(test), settings.reset_timeout)?;
    let mut lead = Lead {
        session,
        test,
        judge: Judge::new(&settings.tolerances),
        began: Instant::now(),
        moments: moments.to_vec(),
        slack,
        lag: 0,
        actual: Vec::new(),
        has_heard: true,
    };
    lead.expect_from(0);
    lead.take(started, Judge::observe)?;
    (1..=test.run.steps.len()).try_for_each(|step| lead.make(step))?;
    lead.finish()
}

impl<'a> Lead<'_, 'a> {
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
            let due = self.moments[step];
            let (earliest, latest) =
                (due.saturating_sub(self.slack), due.saturating_add(self.lag + self.slack));
            self.judge.expect(step, &self.test.run.response(step).outputs, Window { earliest, due, latest });
        }
    }

    fn make(&mut self, step: usize) -> Result<(), Halt> {
        let tick_ms = self.session.settings.tick_ms;
        if self.is_wait(step) {
            self.listen_until(self.moments[step - 1], |_| false)?;
        } else {
            let moment = self.moments[step];
            let most_on_purpose = (self.slack / 2).min(tick_ms / 4);
            let delay =
                if self.is_wait(step - 1) { (self.lag + self.slack / 10).min(most_on_purpose) } else { 0 };
            self.listen_until(moment.saturating_add(delay), |_| false)?;
            self.listen_until(u64::MAX, |lead| lead.judge.settle().is_ok())?;
            let behind = self.now().saturating_sub(moment);
            if self.session.settings.timed.is_some() {
                self.lag = self.lag.max(behind);
            } else {
                self.moments[step..].iter_mut().for_each(|it| *it = it.saturating_add(behind));
            }
            if self.lag > most_lag(self.slack, tick_ms) {
                return Err(Trouble::Behind(Duration::from_millis(self.lag)).into());
            }
            self.expect_from(step);
        }
        (self.session.step, self.has_heard) = (step, false);
        self.actual.clear();
        self.session.tell(protocol::step(&self.test.run.steps[step - 1]));
        Ok(())
    }

    /// Listens for outputs that should not come, but not into the next tick; and then for those that are owed.
    fn finish(&mut self) -> Result<(), Halt> {
        let last = self.test.run.steps.len();
        let settings = self.session.settings;
        let margin = if settings.timed.is_some() {
            (self.lag + self.slack).min(settings.tick_ms / 2)
        } else {
            self.slack
        };
        self.listen_until(self.moments[last].saturating_add(margin), |_| false)?;
        if !self.is_wait(last) {
            self.listen_until(self.moments[last].saturating_add(self.lag + self.slack), |lead| {
                lead.has_heard
            })?;
        }
        if self.judge.deadline().is_some() { self.work_overtime(margin) } else { Ok(()) }
    }

    /// Lets ticks pass until nothing is owed. It ends no nearer to a tick than `margin`, since what the
    /// implementation sends in that tick would be taken for the start of the next test.
    fn work_overtime(&mut self, margin: u64) -> Result<(), Halt> {
        let (settings, test, end) = (self.session.settings, self.test, self.moments[self.moments.len() - 1]);
        let mut overtime = settings.timed.iter().flat_map(|model| test.overtime(model));
        let mut next_tick = end;
        while self.judge.deadline().is_some() {
            if self.now() >= next_tick {
                if let Some(choices) = overtime.next().filter(|it| !it.is_empty()) {
                    self.session.tell(protocol::wait(settings.tick_ms, &choices));
                }
                next_tick = next_tick.saturating_add(settings.tick_ms);
            }
            self.listen_once(next_tick, Judge::observe_after_end)?;
        }
        let near_for = (self.now().saturating_sub(end) + margin) % settings.tick_ms;
        let clear = self.now() + (2 * margin).saturating_sub(near_for);
        while settings.timed.is_some() && self.now() < clear {
            self.listen_once(clear, Judge::observe_after_end)?;
        }
        Ok(())
    }

    fn listen_until(&mut self, end: u64, is_done: impl Fn(&Self) -> bool) -> Result<(), Halt> {
        // What has come already belongs before whatever follows, even if the time is up.
        while !is_done(self) {
            let has_come = self.listen_once(end, Judge::observe)?;
            if self.now() >= if has_come { end.saturating_add(self.slack) } else { end } {
                break;
            }
        }
        Ok(())
    }

    /// Waits for a line, until `end` or until an output is late. Says whether one came.
    fn listen_once(&mut self, end: u64, observe: Observer<'a>) -> Result<bool, Halt> {
        let until = self.judge.deadline().map_or(end, |deadline| end.min(deadline.saturating_add(1)));
        let line = self.session.listen(Duration::from_millis(until.saturating_sub(self.now())))?;
        let has_come = line.is_some();
        self.has_heard |= has_come;
        self.take(line.unwrap_or_default(), observe).map(|()| has_come)
    }

    fn take(&mut self, outputs: Vec<Output>, observe: Observer<'a>) -> Result<(), Halt> {
        let now = self.now();
        let judged = outputs.iter().try_for_each(|output| observe(&mut self.judge, output, now));
        self.actual.extend(outputs);
        judged.and_then(|()| self.judge.reach(now)).map_err(|miss| {
            // The output that an early one stands for may belong to a step that is still to be sent.
            self.session.step = self.session.step.max(miss.step.unwrap_or(0));
            Halt::Wrong(Box::new(miss), std::mem::take(&mut self.actual))
        })
    }
}

type Observer<'a> = fn(&mut Judge<'a>, &Output, u64) -> Result<(), Miss>;
