//! `mutate`: its report, its JSON and its exit status.

use serde_json::{Value, json};

use crate::faultweave;

const LAMP: &str = "tick 1s
input press
output lamp(lit: bool)
machine Lamp {
  initial state Off { on press -> On { send lamp(true) } }
  state On { after 3s -> Off { send lamp(false) } } // by itself
}";

fn mutate(suite: &Value, options: &str) -> (i32, String, String) {
    let suite = suite.to_string();
    faultweave(
        &[("a.weave", LAMP.as_bytes()), ("s.json", suite.as_bytes())],
        format!("mutate a.weave {options}").trim(),
    )
}

fn suite_that_expects(lit: bool) -> Value {
    let press = json!({"input": "press", "outputs": [{"name": "lamp", "args": [lit]}]});
    json!({"format": 1, "tick_ms": 1000, "tests": [{"id": "t", "start": {"outputs": []}, "steps": [press]}],
           "goals": [{"id": "mutant:Lamp.On#1/1", "status": "infeasible"}]})
}

#[test]
fn the_default_suite_leaves_no_survivor() {
    let (status, stdout, _) = mutate(&Value::Null, "--format json");
    let report: Value = serde_json::from_str(&stdout).unwrap();
    assert_eq!((status, &report["survived"], &report["unknown"]), (0, &json!(0), &json!(0)));
    assert_eq!(report["killed"], report["mutants"].as_array().unwrap().len());
}

#[test]
fn a_survivor_is_shown_as_an_edit_with_a_run_whatever_the_suite_claims() {
    let (status, stdout, _) = mutate(&suite_that_expects(true), "--suite s.json");
    let survivor = "survived a.weave:6:20: wrong delay (mutant:Lamp.On#1/1)
  - state On { after 3s -> Off { send lamp(false) } }
  + state On { after 2s -> Off { send lamp(false) } }
  this run would kill it: start; press; wait 1s; wait 1s -> no output\n";
    assert!(status == 1 && stdout.contains(survivor), "{stdout}");
}

#[test]
fn a_suite_that_the_spec_disagrees_with_is_refused() {
    let (status, _, stderr) = mutate(&suite_that_expects(false), "--suite s.json");
    assert!(status == 2 && stderr.contains("the spec disagrees with test `t`"), "{stderr}");
}
