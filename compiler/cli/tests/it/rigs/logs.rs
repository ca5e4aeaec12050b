//! `monitor`.

use std::fs::File;
use std::process::Command;

use faultweave_analysis::analyse_text;
use faultweave_model::interp::{Interpreter, Move};
use faultweave_model::suite::Run;
use faultweave_rig::Subject;
use faultweave_rig::monitor::monitor;
use faultweave_testgen::RandomMoves;
use serde_json::json;

use super::{Ended, Folder, PUMP, list};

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
fn the_first_departure_is_named() {
    for (from, to, line, message) in [
        ("1200", "3000", 6, "`siren(Flood)` did not come within 2s"),
        ("5500", "4500", 5, "`pump(false)` came when it was not due"),
        ("5500", "6500", 5, "`pump(false)` did not come"),
        ("[true]", "[false]", 4, "`pump(false)` came when `pump(true)` was next"),
        ("\"value\": 2", "\"value\": 9", 2, "9 is not a value of `value: 0..5`"),
    ] {
        let found = check(&STORM.replace(from, to), " --sut Control --format json").expect(1).json();
        assert_eq!(
            (&found["departure"]["line"], &found["departure"]["message"]),
            (&json!(line), &json!(message))
        );
    }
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
fn a_value_of_another_kind_is_a_line_that_cannot_be_read() {
    for value in ["\"2\"", "null", "true", "[2]"] {
        let log = STORM.replace("\"value\": 2", &format!("\"value\": {value}"));
        check(&log, " --sut Control")
            .expect(2)
            .says(&format!("log:2: {value} cannot be read as `value: 0..5`"));
        let log = format!("{{\"input\": \"rain\", \"args\": [{value}], \"outputs\": []}}");
        check(&log, "").expect(2).says(&format!("log:1: {value} cannot be read as"));
    }
    check(&STORM.replace("[true]", "[\"true\"]"), " --sut Control")
        .expect(2)
        .says("log:4: \"true\" cannot be read");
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

/// Random runs of generated specs are accepted, and not with an output added to one step.
#[test]
fn it_agrees_with_the_interpreter() {
    let mut checked = 0;
    for seed in 0..60 {
        let model =
            analyse_text(&faultweave_generator::spec(seed, &faultweave_generator::Options::with_additions()))
                .model()
                .map(std::sync::Arc::new)
                .unwrap();
        let (interp, subject) = (Interpreter::new(&model), Subject::new(&model, &[]).unwrap());
        let mut random = RandomMoves::new(&interp, &Vec::from_iter(model.faults.indices()), seed);
        let (mut run, mut step) =
            (Run::default(), Some((Move::Start, random.make(&interp, &interp.blank(), &Move::Start))));
        while let Some((action, outcome)) = step.filter(|(_, it)| it.end.is_ok() && run.steps.len() < 300) {
            run.push(&model, &action, &outcome.record, run.steps.len() % 2 == 0);
            step = random.roll(&interp, &outcome.end.unwrap());
        }
        if run.steps.is_empty() {
            continue;
        }
        let mut lines = [&[json!(run.start)], list(&json!(run.steps))].concat();
        lines[0]["reset"] = true.into();
        let read = |lines: &[serde_json::Value]| {
            monitor(
                &subject,
                String::from_iter(lines.iter().map(|line| format!("{line}\n"))).as_bytes(),
                || false,
            )
            .unwrap()
        };
        assert_eq!(read(&lines).steps, lines.len() as u64, "seed {seed}");
        lines.last_mut().unwrap()["outputs"].as_array_mut().unwrap().push(json!({"name": "stray"}));
        assert_eq!(read(&lines).departure.unwrap().at.line, lines.len() as u64, "seed {seed}");
        checked += lines.len();
    }
    assert!(checked > 3000, "{checked}");
}
