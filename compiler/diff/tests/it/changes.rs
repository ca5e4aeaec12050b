//! What a change does to runs, causes and figures.

use faultweave::Status::{self, Finding, Ok};
use faultweave_analysis::compile_text;
use faultweave_model::interp::Interpreter;
use faultweave_model::suite::Run;
use serde_json::{Value, json};

use crate::diff;

const RAILROAD: &str = include_str!("../../../../tests/specs/railroad.weave");

fn report(old: &str, new: &str) -> (Status, Value) {
    let judged = diff(old, new, "any");
    (judged.status, judged.json())
}

#[test]
fn a_slower_gate_gives_a_run_of_one_side_only() {
    let slower = RAILROAD.replace("GATE_TRAVEL = 2s", "GATE_TRAVEL = 5s");
    let (status, json) = report(RAILROAD, &slower);
    let run: Run = serde_json::from_value(json["trace"].clone()).unwrap();
    let replays =
        [RAILROAD, &slower].map(|text| run.replay(&Interpreter::new(&compile_text(text).unwrap())).is_ok());
    assert_eq!(
        (status, &json["equivalent"], replays, run.steps.len()),
        (Finding, &json!(false), [false, true], 3)
    );
    assert_eq!(json["checks"][0]["id"], "invariant:GateDownForTrain");
    assert_eq!(json["hazards"][0]["added"], json!([[]]));
    assert_eq!(json["declarations"].as_array().unwrap().len(), 1);
    assert!(!json["tests"]["broken"].as_array().unwrap().is_empty());
}

#[test]
fn redundancy_is_no_new_cause() {
    let spec = |hazard: &str| {
        format!(
            "machine M {{ initial final state S }} fault a permanent fault b permanent hazard H = {hazard}"
        )
    };
    let (single, double) = (spec("active(a)"), spec("active(a) && active(b)"));
    assert_eq!(diff(&single, &double, "new-cause").status, Ok);
    assert_eq!(diff(&single, &double, "any").status, Finding);
    assert_eq!(diff(&double, &single, "new-cause").status, Finding);
}

#[test]
fn figures_and_requirements_are_named() {
    let new = RAILROAD.replace("rate: 2e-5/h", "rate: 4e-5/h");
    let (status, json) = report(RAILROAD, &new);
    assert_eq!(
        (status, &json["equivalent"], &json["figures"][0]["name"]),
        (Finding, &json!(true), &json!("f2"))
    );
    assert_eq!(json["requirements"], json!([{"name": "MM2", "through": ["failure Crossing.f2"]}]));
    assert_eq!(diff(&new, RAILROAD, "criticality").status, Ok);
}

#[test]
fn a_likelier_event_moves_the_top() {
    let tree = |chance: &str| {
        format!("tree T {{ top = and(a, b)  event a probability 0.5  event b probability {chance} }}")
    };
    let (status, json) = report(&tree("0.1"), &tree("0.2"));
    assert_eq!(json["figures"][0], json!({"measure": "probability", "name": "T", "old": 0.05, "new": 0.1}));
    assert_eq!((status, &json["equivalent"]), (Finding, &json!(true)));
    assert_eq!(
        [("0.1", "0.2"), ("0.2", "0.1")].map(|(a, b)| diff(&tree(a), &tree(b), "probability").status),
        [Finding, Ok]
    );
}

#[test]
fn a_machine_that_only_watches_is_no_change_however_hard_the_rest_is() {
    let spec = include_str!("../../../../examples/pipeline_trip/pipeline_trip.weave");
    let watcher = |action: &str| {
        format!(
            "{spec}\nmachine Log {{ var peak: Reading = 0  initial final state On {{ on pressure(p) {{ {action} }} }} }}"
        )
    };
    assert_eq!(report(spec, &watcher("peak = max(peak, p)")).1["equivalent"], true);
    assert_eq!(report(spec, &watcher("if p == 50000 { send leak_alarm }")).1["equivalent"], false);
}

const LAMPS: &str = "tick 1s  input press  output lamp(n: 0..1)
    component Lamp(powered: bool, const N: 0..1) {
      requirement R1 \"It lights.\"
      machine Logic { initial final state Dark { go: on press if powered { send lamp(N) } traces R1 } }
      fault dead permanent { override powered = false }
      hazard Out = !powered
    }
    component Horn { fault dead permanent }
    component Wing { part light[n: 0..1] = Lamp(powered: true, N: n)  part horn = Horn }
    part wing = Wing";

fn edits(json: &Value) -> Vec<String> {
    let edit = |it: &Value| ["edit", "kind", "name"].map(|field| it[field].as_str().unwrap()).join(" ");
    json["declarations"].as_array().unwrap().iter().map(edit).collect()
}

#[test]
fn a_changed_argument_is_an_edit_of_its_part_and_touches_the_component() {
    let (status, json) = report(LAMPS, &LAMPS.replace("N: n)", "N: 1 - n)"));
    assert_eq!((status, edits(&json)), (Finding, vec!["changed part Wing.light".to_owned()]));
    assert_eq!(json["requirements"][1]["name"], "wing.light[1].R1");
}

#[test]
fn renaming_a_part_or_something_in_a_component_adds_no_cause() {
    for (old, new, edit) in [
        ("part wing", "part side", "renamed part side"),
        ("part light", "part bulb", "renamed part Wing.bulb"),
        ("dead permanent { override", "blown permanent { override", "renamed fault Lamp.blown"),
        ("Lamp(", "Bulb(", "renamed component Bulb"),
    ] {
        let judged = diff(LAMPS, &LAMPS.replace(old, new), "new-cause");
        assert_eq!((judged.status, edits(&judged.json())), (Ok, vec![edit.to_owned()]));
    }
}
