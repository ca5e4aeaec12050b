//! Why the interpreter refuses or stops a step.

use faultweave_analysis::compile_text;
use faultweave_model::interp::{Interpreter, Move, Stop};
use faultweave_model::ir::Value;

/// The arguments of the outputs when `go` arrives and runs `body`, with these choices.
fn go(body: &str, choices: &[i64]) -> Result<Vec<Value>, Stop> {
    let text = format!(
        "input go  output o(n: 0..9)  machine M {{ var x: 0..3 = 3  initial final state S {{ on go {{ {body} }} }} }}"
    );
    let model = compile_text(&text).unwrap();
    let interp = Interpreter::new(&model);
    let started = interp.step_with(&interp.blank(), &Move::Start, &[]).end.unwrap();
    let choices = Vec::from_iter(choices.iter().map(|&it| Value::Scalar(it)));
    let outcome = interp.step_with(&started, &Move::Input(0.into(), Vec::new()), &choices);
    outcome.end.map(|_| outcome.record.outputs.into_iter().flat_map(|it| it.args).collect())
}

#[test]
fn a_step_takes_just_the_choices_that_it_asks_for() {
    let body = "x = choose(1..2); send o(x)";
    assert_eq!(go(body, &[2]), Ok(vec![Value::Scalar(2)]));
    for choices in [&[][..], &[3], &[1, 1]] {
        assert_eq!(go(body, choices), Err(Stop::BadChoice), "{choices:?}");
    }
}

#[test]
fn a_run_time_error_stops_the_step() {
    for (body, message) in
        [("x += 1", "4 is outside the type of"), ("send o(1 / (x - 3))", "division by zero")]
    {
        let stop = go(body, &[]).unwrap_err();
        assert!(matches!(stop, Stop::Error(_)) && stop.to_string().starts_with(message), "{stop}");
    }
}
