//! The order and the times of outputs.

use faultweave_model::suite::{Judge, Output, Tolerances, Window};

/// Judges outputs at their times, where `a`, `late` and `b` are due at 1 s, and `late` has another 2 s.
fn judge(actual: &[(&str, u64)]) -> Result<(), String> {
    let output = |name: &str| Output { name: name.into(), args: Vec::new() };
    let tolerances = Tolerances::from([("late".into(), 2000)]);
    let mut judge = Judge::new(&tolerances);
    judge.expect(0, &["a", "late", "b"].map(output), Window::at(1000));
    let observed = actual.iter().try_for_each(|&(name, time)| judge.observe(&output(name), time));
    observed.and_then(|()| judge.reach(u64::MAX)).map_err(|miss| miss.wrong.to_string())
}

#[test]
fn an_output_with_a_tolerance_may_come_out_of_order_and_late_but_not_early() {
    assert_eq!(judge(&[("late", 1000), ("a", 1000), ("b", 1000)]), Ok(()));
    assert_eq!(judge(&[("a", 1000), ("b", 1000), ("late", 3000)]), Ok(()));
    assert_eq!(judge(&[("late", 3001)]).unwrap_err(), "`late` did not come within 2s");
    assert_eq!(judge(&[("late", 999)]).unwrap_err(), "`late` came 1ms early");
}

#[test]
fn the_others_come_in_order_and_once() {
    assert_eq!(judge(&[("b", 1000)]).unwrap_err(), "`b` came when `a` was next");
    assert_eq!(judge(&[("a", 1000), ("late", 1000)]).unwrap_err(), "`b` did not come");
    assert_eq!(judge(&[("a", 1000), ("b", 1000), ("b", 1000)]).unwrap_err(), "`b` came when it was not due");
}
