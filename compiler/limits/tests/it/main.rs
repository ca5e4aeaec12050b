//! Which limit is met, and how limits are shared.

#![allow(clippy::disallowed_methods, reason = "a deadline needs the clock")]

use std::sync::Arc;
use std::time::{Duration, Instant};

use faultweave_limits::{Doubt, Limits};

#[test]
fn memory_comes_before_an_interruption_and_that_before_the_time() {
    let late = Limits { deadline: Some(Instant::now()), bytes: 100, ..Limits::default() };
    assert_eq!(late.check_holding(100), Err(Doubt::Time));
    let stopped = Limits { interrupted: Arc::new(|| true), ..late };
    assert_eq!(stopped.check_holding(100), Err(Doubt::Interrupted));
    assert_eq!(stopped.less(1).check_holding(100), Err(Doubt::Memory));
    assert_eq!(Limits::default().check_holding(usize::MAX), Ok(()));
}

#[test]
fn halved_limits_leave_half_of_the_time() {
    let (start, hour) = (Instant::now(), Duration::from_secs(3600));
    let deadline =
        Limits { deadline: Some(start + 2 * hour), ..Limits::default() }.halved().deadline.unwrap();
    assert!((start + hour..=Instant::now() + hour).contains(&deadline));
}
