//! Recorded runs against their specs.

use std::sync::Arc;

use faultweave_analysis::analyse_text;
use faultweave_model::interp::{Interpreter, Move};
use faultweave_model::suite::Run;
use faultweave_rig::Subject;
use faultweave_rig::monitor::{Findings, Unreadable, monitor};
use faultweave_testgen::RandomMoves;
use serde_json::json;

const PUMP: &str = include_str!("../../../../examples/sump_pump/sump_pump.weave");
const STORM: &str = include_str!("../../../../examples/sump_pump/storm.jsonl");

/// Judges a log of these machines of the pump, or of the whole.
fn check(log: &str, machines: &[&str]) -> Result<Findings, Unreadable> {
    let model = Arc::new(analyse_text(PUMP).model().unwrap());
    let subject = Subject::new(&model, &Vec::from_iter(machines.iter().map(|it| it.to_string()))).unwrap();
    monitor(&subject, log.as_bytes(), || false)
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
        let found = check(&STORM.replace(from, to), &["Control"]).unwrap();
        assert!(found.is_wrong());
        let departure = found.departure.unwrap();
        assert_eq!((departure.at.line, departure.message.as_str()), (line, message));
    }
}

#[test]
fn a_value_of_another_kind_is_a_line_that_cannot_be_read() {
    let assert_unreadable = |log: &str, machines: &[&str], message: &str| {
        let found = check(log, machines).unwrap_err().to_string();
        assert!(found.starts_with(message), "{found}");
    };
    for value in ["\"2\"", "null", "true", "[2]"] {
        let log = STORM.replace("\"value\": 2", &format!("\"value\": {value}"));
        assert_unreadable(&log, &["Control"], &format!("2: {value} cannot be read as `value: 0..5`"));
        let log = format!("{{\"input\": \"rain\", \"args\": [{value}], \"outputs\": []}}");
        assert_unreadable(&log, &[], &format!("1: {value} cannot be read as"));
    }
    assert_unreadable(&STORM.replace("[true]", "[\"true\"]"), &["Control"], "4: \"true\" cannot be read");
}

/// Random runs of generated specs are accepted, and not with an output added to one step.
#[test]
fn it_agrees_with_the_interpreter() {
    let mut checked = 0;
    for seed in 0..60 {
        let model =
            analyse_text(&faultweave_generator::spec(seed, &faultweave_generator::Options::with_additions()))
                .model()
                .map(Arc::new)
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
        let mut lines = [&[json!(run.start)], &json!(run.steps).as_array().unwrap()[..]].concat();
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
