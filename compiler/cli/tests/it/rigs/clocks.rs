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

/// Runs the tests of `spec` against a rig that gives each request the reply that `serve` makes.
fn run_against(
    spec: &str,
    options: &str,
    mut serve: impl FnMut(&Value, &TcpStream) -> &'static str + Send + 'static,
) -> Ended {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let command = format!("run a.weave --no-shrink --connect {} {options}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut stream in listener.incoming().map(Result::unwrap) {
            for line in BufReader::new(stream.try_clone().unwrap()).lines().map_while(Result::ok) {
                let reply = serve(&serde_json::from_str(&line).unwrap(), &stream);
                let _ = stream.write_all(reply.as_bytes());
            }
        }
    });
    Folder::with(&[("a.weave", spec)]).faultweave(&command)
}

fn send_later(stream: &TcpStream, delay_ms: u64) {
    let mut stream = stream.try_clone().unwrap();
    thread::spawn(move || {
        thread::sleep(Duration::from_millis(delay_ms));
        stream.write_all(DONE.as_bytes())
    });
}

/// Runs the spec's one test against a rig that sends `done` so long after `go`.
fn run(clock: &'static str, delay_ms: Option<u64>) -> Ended {
    let mut left = None;
    run_against(SPEC, &format!("--cover transitions --clock {clock}"), move |request, stream| {
        match (request["input"].is_string(), request["wait_ms"].as_u64(), left) {
            (true, ..) if clock == "virtual" => left = delay_ms,
            (true, ..) => delay_ms.into_iter().for_each(|ms| send_later(stream, ms)),
            (_, Some(ms), Some(due)) if ms >= due => {
                left = None;
                return DONE;
            }
            (_, Some(ms), Some(due)) => left = Some(due - ms),
            _ => {}
        }
        SILENT
    })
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
/// `done` for those that `is_done` picks.
fn run_slowly(spec: &str, options: &str, delay_ms: u64, is_done: fn(&Value) -> bool) -> Ended {
    run_against(spec, &format!("--clock real {options}"), move |request, _| {
        thread::sleep(Duration::from_millis(delay_ms));
        if is_done(request) { DONE } else { SILENT }
    })
}

#[test]
fn in_real_time_an_output_that_answers_too_early_an_input_fails_however_slowly_it_comes() {
    // Nothing is timed; time does nothing just then; a clock is running; and the output may be late.
    let timer = "after 1h -> A";
    let specs =
        [("", "", "", 300), ("", timer, "", 300), (timer, "", "", 300), (timer, "", "within 3s", 2000)];
    let trials = specs.into_iter().flat_map(|spec| [(spec, 1), (spec, 2)]);
    let runs = trials.map(|((before, after, tolerance, delay_ms), answered)| {
        let spec = format!(
            "tick 3s input go output done {tolerance} machine M {{ initial state A {{ on go -> B }}
            state B {{ on go -> C {{ send done }} {before} }} final state C {{ {after} }} }}"
        );
        (answered, thread::spawn(move || run_lazily(&spec, answered, delay_ms)))
    });
    for (answered, run) in Vec::from_iter(runs) {
        let wrong = "with `go` left out, `done` came when it was not due";
        run.join().unwrap().says(if answered == 2 { "1 passed, 0 failed" } else { wrong });
    }
}

/// Runs a test of `spec` in real time, against a rig that replies to each request at once with nothing,
/// and sends `done` a good while after the input with that number.
fn run_lazily(spec: &str, answered: usize, delay_ms: u64) -> Ended {
    let mut inputs = 0;
    run_against(spec, "--clock real --cover states --slack 1", move |request, stream| {
        inputs =
            if request["reset"] == true { 0 } else { inputs + usize::from(request["input"].is_string()) };
        if request["input"].is_string() && inputs == answered {
            send_later(stream, delay_ms);
        }
        SILENT
    })
}

#[test]
fn by_default_the_real_clock_lets_no_output_pass_that_is_a_tick_late() {
    let spec = |tick| {
        format!(
            "tick {tick} input go output done
            machine M {{ initial state A {{ on go -> B }} state B {{ after 100ms -> C {{ send done }} }} final state C }}"
        )
    };
    let late = |request: &Value, stream: &TcpStream| {
        request["input"].is_string().then(|| send_later(stream, 200));
        SILENT
    };
    run_against(&spec("100ms"), "--clock real --cover states", late).expect(1);
    run_against(&spec("10ms"), "--clock real --cover states", late).expect(2).says("say with --slack");
}

#[test]
fn in_real_time_a_test_cannot_fall_behind_while_no_clock_is_running() {
    let runs = ["", "after 1h {}"].map(|timer| {
        let spec = format!(
            "tick 100ms input go input next output done machine M {{ var n: 0..4 = 0
            initial final state A {{ on go if n < 4 {{ n += 1; send done }} on next if n == 4 -> B }} final state B {{ {timer} }} }}"
        );
        thread::spawn(move || run_slowly(&spec, "--cover states --slack 0.6", 350, |it| it["input"] == "go"))
    });
    runs.into_iter().for_each(|run| _ = run.join().unwrap().expect(0));
}

#[test]
fn in_real_time_the_ticks_after_a_test_have_their_choices() {
    let spec = "tick 1s input go output done within 5s output beat(picked: bool)
        machine M { initial state A { on go -> B { send done } }
        final state B { every 2s { send beat(choose(false, true)) } } }";
    run_slowly(spec, "--cover states", 0, |request| request["choices"].is_array()).expect(0);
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
