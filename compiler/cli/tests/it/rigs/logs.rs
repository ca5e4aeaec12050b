//! `monitor`.

use std::fs::File;
use std::process::Command;

use serde_json::json;

use super::{Ended, Folder, PUMP};

const STORM: &str = include_str!("../../../../../examples/sump_pump/storm.jsonl");

fn check(log: &str, options: &str) -> Ended {
    Folder::with(&[("a.weave", PUMP), ("log", log)]).faultweave(&format!("monitor a.weave log{options}"))
}

#[test]
fn a_right_log_gives_its_coverage_from_a_file_or_a_pipe() {
    let found = check(STORM, " --sut Control --format json").expect(0).json();
    assert_eq!(
        (&found["steps"], &found["covered"]),
        (&json!(6), &json!(["transition:Control.start", "transition:Control.give_up"]))
    );
    let folder = Folder::with(&[
        ("a.weave", PUMP),
        (
            "log",
            &format!(
                "\u{feff}{}\n",
                STORM.replace('\n', "\r\n").replace("4,", "4.0,").replace("4500", "4500.0")
            ),
        ),
    ]);
    let mut piped = Command::new(env!("CARGO_BIN_EXE_faultweave"));
    piped.args("monitor a.weave - --sut Control --format json".split(' ')).current_dir(folder.path("."));
    let output = piped.stdin(File::open(folder.path("log")).unwrap()).output().unwrap();
    assert_eq!(serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap(), found);
}

#[test]
fn a_hazard_is_a_finding_even_in_the_middle_of_a_wait() {
    let log = r#"{"inject": "stop_lost", "outputs": []}
        {"input": "rain", "args": [2], "outputs": []}
        {"input": "rain", "args": [1], "outputs": [{"name": "pump", "args": [true]}]}
        {"wait_ms": 6000, "outputs": [{"name": "pump", "args": [false]}]}"#;
    check(log, "").expect(1).says("hazard RunsDry is reached at log:4").says("1 output still had time");
}

#[test]
fn a_departure_is_a_finding_and_a_wrong_value_is_wrong_usage() {
    let found = check(&STORM.replace("5500", "6500"), " --sut Control --format json").expect(1).json();
    assert_eq!(found["departure"]["line"], 5);
    assert_eq!(found["departure"]["message"], "`pump(false)` did not come");
    let log = STORM.replace("\"value\": 2", "\"value\": null");
    check(&log, " --sut Control").expect(2).says("log:2: null cannot be read as `value: 0..5`");
}

#[test]
fn what_is_no_log_is_no_pass() {
    check("\n", "").expect(2).says("no steps");
    check("{\"wait_ms\": 1000}", "").expect(2).says("log:1: missing field `outputs`");
    check("{\"outputs\": []}", "").expect(2).says("exactly one of");
    check("{\"reset\": true, \"outputs\": []}\n{\"input\": ", "").expect(2).says("log:2:");
    check("{\"wait_ms\": 18446744073709551615, \"outputs\": []}\n{\"wait_ms\": 1, \"outputs\": []}", "")
        .expect(2);
}
