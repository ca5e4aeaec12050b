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

#[test]
fn a_rig_that_hangs_up_is_an_error() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let command = format!("run a.weave --cover transitions --connect {}", listener.local_addr().unwrap());
    thread::spawn(move || listener.incoming().for_each(drop));
    let folder = Folder::with(&[("a.weave", SPEC)]);
    folder.faultweave(&command).expect(1).says("without a reply");
    folder.faultweave("run a.weave --connect nowhere").expect(2).says("a host and a port");
}
