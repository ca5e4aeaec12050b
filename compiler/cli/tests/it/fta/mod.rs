//! `fta`, the figures of `causes`, and fault trees to and from other tools.

mod exposure;
mod foreign;
mod public;
mod specs;

use serde_json::Value;

use crate::faultweave;

/// The trees that `fta` finds in one file.
#[track_caller]
fn trees(name: &str, text: &str, options: &str) -> Vec<Value> {
    let (status, out, errors) =
        faultweave(&[(name, text.as_bytes())], format!("fta {name} --format json {options}").trim());
    assert_eq!(status, 0, "{errors}\n{text}");
    serde_json::from_str::<Value>(&out).unwrap()["trees"].as_array().unwrap().clone()
}

/// The first tree of a spec.
#[track_caller]
fn tree(spec: &str, options: &str) -> Value {
    trees("a.weave", spec, options).remove(0)
}

/// The spec that `import` makes of a file, and its messages.
#[track_caller]
fn import(name: &str, text: &str, options: &str) -> (String, String) {
    let (status, spec, messages) =
        faultweave(&[(name, text.as_bytes())], format!("import {name} {options}").trim());
    assert_eq!(status, 0, "{messages}");
    (spec, messages)
}

/// Compares to the six digits that other tools print.
#[track_caller]
fn assert_near(found: &Value, expected: f64) {
    assert!(
        found.as_f64().is_some_and(|it| (it - expected).abs() <= 1e-5 * expected),
        "{found}, not {expected:e}"
    );
}

fn exposed(mean: f64) -> f64 {
    -(-mean).exp_m1()
}
