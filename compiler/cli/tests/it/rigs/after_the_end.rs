//! What an implementation sends after the last step of a test.

use serde_json::{Value, json};

use super::{Ended, Folder, has};

/// Sends the outputs that its first argument lists for each wait, or for the end of its stdin.
const ADAPTER: &str = r#"import json, sys, time
script = json.loads(sys.argv[1])
def say(outputs):
    words = [it.split() for it in outputs]
    print(json.dumps({"outputs": [{"name": it[0], "args": [int(n) for n in it[1:]]} for it in words]}), flush=True)
for line in sys.stdin:
    request = json.loads(line)
    say((script.get("waits") or [[]]).pop(0) if "wait_ms" in request else script.get(request.get("input"), []))
if "end" in script:
    time.sleep(script.get("delay", 0))
    say(script["end"])
"#;

/// Runs a test whose one step is `stop`, which takes the spec to a state with that `body`.
fn run(sends: &str, body: &str, script: Value, options: &str) -> Ended {
    let spec = format!(
        "tick 1s input stop output brake within 3s output gas output beat(n: 0..2)
        channel bus(1) within 1s message ping via bus
        machine M {{ initial state A {{ on stop -> B {{ {sends} }} }} final state B {{ {body} }} on ping {{ send beat(2) }} }}"
    );
    let outputs = if sends.contains("brake") { json!([{"name": "brake"}]) } else { json!([]) };
    let test = json!({"id": "t", "start": {"outputs": []}, "steps": [{"input": "stop", "outputs": outputs}]});
    run_test(&spec, test, script, options)
}

fn run_test(spec: &str, test: Value, script: Value, options: &str) -> Ended {
    let suite = json!({"format": 1, "tick_ms": 1000, "tests": [test]}).to_string();
    let folder = Folder::with(&[("a.weave", spec), ("suite.json", &suite), ("adapter.py", ADAPTER)]);
    let (command, script) =
        (format!("run a.weave --suite suite.json --no-shrink {options}"), script.to_string());
    let words = [env!("CARGO_BIN_EXE_faultweave")].into_iter().chain(command.split_whitespace());
    folder.execute(&Vec::from_iter(words.chain(["--", "python3", "adapter.py", &script])))
}

#[track_caller]
fn assert_blames(ended: Ended, output: Option<&str>) {
    match output {
        None => ended.expect(0).says("1 passed, 0 failed\n"),
        Some(output) => ended
            .expect(1)
            .says(&format!("`{output}` came after the last step, when the spec would not send it"))
            .says("0 passed, 1 failed\n"),
    };
}

#[test]
fn while_an_output_is_awaited_only_what_the_spec_would_send_may_come() {
    if !has("python3") {
        return;
    }
    let beats = "every 2s { send beat(choose(0, 1)) }";
    for (sends, body, waits, blamed) in [
        ("send brake", "", json!([["gas", "brake"]]), Some("gas")),
        ("send brake", "", json!([[], ["brake", "brake"]]), Some("brake")),
        ("send brake", beats, json!([[], ["beat 0"], ["brake"]]), None),
        ("send brake", beats, json!([[], [], ["brake"]]), None),
        ("send brake", beats, json!([["beat 0"], ["brake"]]), Some("beat(0)")),
        ("send brake", beats, json!([[], [], ["beat 0", "brake"]]), Some("beat(0)")),
        ("send brake", beats, json!([[], ["beat 1", "brake"]]), Some("beat(1)")),
        ("send brake", beats, json!([[], ["beat 0", "beat 0", "brake"]]), Some("beat(0)")),
        // No second tick is possible before a delivery.
        ("send brake; send ping", "", json!([[], ["beat 2"], ["brake"]]), None),
        ("send brake; send ping", "", json!([[], ["gas"], ["brake"]]), Some("gas")),
    ] {
        assert_blames(run(sends, body, json!({"waits": waits}), ""), blamed);
    }
}

#[test]
fn on_the_real_clock_the_last_words_of_an_adapter_are_judged() {
    if !has("python3") {
        return;
    }
    let beats = "every 1s { send beat(choose(0, 1)) }";
    for (body, end, delay, blamed) in [
        ("", json!(["gas"]), 0, Some("gas")),
        ("", json!([]), 0, None),
        // Nobody has told it what to choose.
        (beats, json!(["beat 1"]), 1, None),
        (beats, json!(["beat 1", "gas"]), 1, Some("gas")),
    ] {
        let script = json!({"end": end, "delay": delay});
        assert_blames(run("", body, script, "--clock real --timeout 60"), blamed);
    }
    let twice = run("send brake", "", json!({"stop": ["brake"], "end": ["brake"]}), "--clock real");
    assert_blames(twice, Some("brake"));
}

#[test]
fn after_a_mitigation_only_what_its_rule_lets_go_on_may_send() {
    if !has("python3") {
        return;
    }
    for (rule, sent, blamed) in
        [("stop", "beat", None), ("stop", "gas", Some("gas")), ("resume", "gas", None)]
    {
        let spec = format!(
            "tick 1s output brake within 3s output gas output beat fault f permanent
            machine M {{ initial final state A {{ every 1s {{ send gas }} }} }}
            actuator machine Lamp {{ initial final state A {{ every 1s {{ send beat }} }} }}
            mitigation Halt then {rule} {{ initial final state Done {{ entry {{ send brake }} }} }}
            failures T {{ failure F {{ fault: f  mitigation: Halt }} }}"
        );
        let step = json!({"inject": "f", "outputs": [{"name": "brake"}]});
        let test = json!({"id": "t", "failure": "F", "start": {"outputs": []}, "steps": [step]});
        assert_blames(run_test(&spec, test, json!({"waits": [[sent], ["brake"]]}), ""), blamed);
    }
}
