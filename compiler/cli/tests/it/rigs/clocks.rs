//! Tolerances in virtual and in real time, against a rig that listens on the loopback interface.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;
use std::time::Duration;

use serde_json::Value;

use super::{Ended, Folder};

const SPEC: &str = "tick 500ms input go output done within 2s
    machine M { initial state A { on go -> B } state B { after 2s -> C { send done } } final state C }";

const SILENT: &str = "{\"outputs\": []}\n";
const DONE: &str = "{\"outputs\": [{\"name\": \"done\"}]}\n";

/// Runs the spec's one test against a rig that sends `done` so long after `go`.
fn run(clock: &'static str, delay_ms: Option<u64>) -> Ended {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    thread::spawn(move || {
        listener.incoming().for_each(|stream| serve(stream.unwrap(), clock == "virtual", delay_ms))
    });
    let command = format!("run a.weave --cover transitions --no-shrink --connect {address} --clock {clock}");
    Folder::with(&[("a.weave", SPEC)]).faultweave(&command)
}

fn serve(mut stream: TcpStream, is_virtual: bool, delay_ms: Option<u64>) {
    let mut left = None;
    for line in BufReader::new(stream.try_clone().unwrap()).lines().map_while(Result::ok) {
        let request: Value = serde_json::from_str(&line).unwrap();
        let mut reply = SILENT;
        match (request["input"].is_string(), request["wait_ms"].as_u64(), left) {
            (true, ..) if is_virtual => left = delay_ms,
            (true, ..) => delay_ms.into_iter().for_each(|ms| {
                let mut stream = stream.try_clone().unwrap();
                thread::spawn(move || {
                    thread::sleep(Duration::from_millis(ms));
                    stream.write_all(DONE.as_bytes())
                });
            }),
            (_, Some(ms), Some(due)) if ms >= due => (reply, left) = (DONE, None),
            (_, Some(ms), Some(due)) => left = Some(due - ms),
            _ => {}
        }
        let _ = stream.write_all(reply.as_bytes());
    }
}

#[test]
fn in_virtual_time_an_output_may_be_as_late_as_its_tolerance_and_no_later() {
    for delay in [2000, 2500, 4000] {
        run("virtual", Some(delay)).expect(0);
    }
    run("virtual", Some(1500)).expect(1).says("nothing    done");
    run("virtual", Some(4500)).expect(1).says("`done` did not come within 2s");
    run("virtual", None).expect(1).says("`done` did not come within 2s");
}

#[test]
fn in_real_time_an_output_within_its_tolerance_passes_and_an_early_late_or_missing_one_fails() {
    let runs = [Some(3000), Some(100), Some(7000), None]
        .map(|delay| thread::spawn(move || run("real --slack 0.45", delay)));
    let [within, early, late, missing] = runs.map(|run| run.join().unwrap());
    within.expect(0);
    early.expect(1).says("early");
    late.expect(1).says("`done` did not come within");
    missing.expect(1).says("`done` did not come within");
}

/// Runs the tests of `spec` in real time, against a rig that takes `delay_ms` over each request and sends
/// `done` for those that `is_done` picks. It is told how many inputs have come since the reset.
fn run_slowly(spec: &str, options: &str, delay_ms: u64, is_done: fn(&Value, usize) -> bool) -> Ended {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    thread::spawn(move || {
        for mut stream in listener.incoming().map(Result::unwrap) {
            let mut inputs = 0;
            for line in BufReader::new(stream.try_clone().unwrap()).lines().map_while(Result::ok) {
                let request: Value = serde_json::from_str(&line).unwrap();
                inputs = if request["reset"] == true {
                    0
                } else {
                    inputs + usize::from(request["input"].is_string())
                };
                thread::sleep(Duration::from_millis(delay_ms));
                let _ = stream.write_all(if is_done(&request, inputs) { DONE } else { SILENT }.as_bytes());
            }
        }
    });
    let command = format!("run a.weave --no-shrink --connect {address} --clock real {options}");
    Folder::with(&[("a.weave", spec)]).faultweave(&command)
}

#[test]
fn in_real_time_an_output_that_comes_an_input_too_soon_fails() {
    for timer in ["", "after 1h -> A"] {
        let spec = format!(
            "tick 10s input go output done machine M {{ initial state A {{ on go -> B }}
            state B {{ on go -> C {{ send done }} {timer} }} final state C }}"
        );
        let options = "--cover states --slack 2";
        run_slowly(&spec, options, 20, |_, inputs| inputs == 2).expect(0);
        run_slowly(&spec, options, 20, |_, inputs| inputs == 1).expect(1).says("0 passed, 1 failed");
    }
}

#[test]
fn in_real_time_a_test_cannot_fall_behind_if_nothing_is_timed() {
    let spec = "input go input next output done machine M { var n: 0..12 = 0
        initial final state A { on go if n < 12 { n += 1; send done } on next if n == 12 -> B } final state B }";
    let is_done = |request: &Value, _| request["input"] == "go";
    run_slowly(spec, "--cover states --slack 0.4", 100, is_done).expect(0);
}

#[test]
fn in_real_time_the_ticks_after_a_test_have_their_choices() {
    let spec = "tick 1s input go output done within 5s output beat(picked: bool)
        machine M { initial state A { on go -> B { send done } }
        final state B { every 2s { send beat(choose(false, true)) } } }";
    run_slowly(spec, "--cover states", 0, |request, _| request["choices"].is_array()).expect(0);
}

#[test]
fn a_rig_that_hangs_up_is_an_error() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let command = format!("run a.weave --cover transitions --connect {}", listener.local_addr().unwrap());
    thread::spawn(move || listener.incoming().for_each(drop));
    let folder = Folder::with(&[("a.weave", SPEC)]);
    folder.faultweave(&command).expect(1).says("without a reply");
    folder.faultweave("run a.weave --connect nowhere").expect(2).says("a host and a port");
}
