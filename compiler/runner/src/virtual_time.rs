//! A test in virtual time, where each request gets one reply.
//!
//! Steps are sent as they stand, unless an output with a tolerance is still owed. Then a wait stops at its
//! deadline, and after the last step time goes on a tick at a time until it has come or is late.
//! Only what the spec would send in those ticks may come with it.

use std::time::Duration;

use faultweave_model::suite::{Action, Judge, Miss, Output, Test, Window};

use crate::protocol;
use crate::session::{Halt, Session};

/// How long to listen after a wrong reply. A further line shows that the replies are out of step,
/// which is the adapter's fault and not the implementation's.
const TIME_FOR_STRAYS: Duration = Duration::from_millis(5);

pub fn lead(session: &mut Session<'_>, test: &Test) -> Result<(), Halt> {
    let settings = session.settings;
    let (mut judge, mut now, timeout) = (Judge::new(&settings.tolerances), 0u64, settings.step_timeout);
    let late = |miss| Halt::Wrong(Box::new(miss), Vec::new());
    exchange(session, protocol::reset(test), settings.reset_timeout, |actual| {
        judge.reply(0, &test.run.start.outputs, actual, 0)
    })?;
    for (number, step) in (1..).zip(&test.run.steps) {
        session.step = number;
        let (mut request, mut end) = (protocol::step(step), now);
        if let Action::Wait { wait_ms } = step.action {
            end = now.saturating_add(wait_ms);
            while let Some(deadline) = judge.deadline().filter(|&deadline| deadline < end) {
                judge.reach(now + 1).map_err(late)?;
                exchange(session, protocol::wait(deadline - now, &[]), timeout, |it| {
                    judge.reply(number, &[], it, deadline)
                })?;
                (now, request) = (deadline, protocol::wait(end - deadline, &[]));
            }
        }
        now = end;
        exchange(session, request, timeout, |actual| {
            judge.reply(number, &step.response.outputs, actual, now)
        })?;
    }
    let mut continuation =
        judge.deadline().and(settings.timed.as_deref()).map(|model| test.continuation(model));
    while judge.deadline().is_some() {
        now = now.saturating_add(settings.tick_ms);
        judge.reach(now).map_err(late)?;
        let choices = continuation.as_mut().map(|it| it.allow_tick(&mut judge, Window::at(now), true));
        let request = protocol::wait(settings.tick_ms, &choices.unwrap_or_default());
        exchange(session, request, timeout, |actual| {
            actual.iter().try_for_each(|output| judge.observe_after_end(output, now))
        })?;
    }
    Ok(())
}

fn exchange(
    session: &mut Session<'_>,
    request: String,
    timeout: Duration,
    check: impl FnOnce(&[Output]) -> Result<(), Miss>,
) -> Result<(), Halt> {
    let actual = session.ask(request, timeout)?;
    let checked = check(&actual);
    session.stray(if checked.is_ok() { Duration::ZERO } else { TIME_FOR_STRAYS })?;
    checked.map_err(|miss| Halt::Wrong(Box::new(miss), actual))
}
