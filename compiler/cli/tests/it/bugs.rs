//! The bugs of code: the default suite catches them, exploring goes on from there, and one does not hide the next.

use serde_json::Value;

use crate::folder::{Folder, has};

/// An adapter in Python, around the `body` of its loop. That gets the request `r`, and lists its outputs in `out`.
fn adapter(body: &str) -> String {
    let body = String::from_iter(body.lines().map(|line| format!("    {}\n", line.trim())));
    format!(
        "import json, sys\nfor line in sys.stdin:\n    r, out = json.loads(line), []\n{body}    \
         print(json.dumps({{'outputs': [{{'name': name}} for name in out]}}), flush=True)\n"
    )
}

/// A spec, and code for it that is wrong if `BUG` is true.
const CASES: [(&str, &str); 8] = [
    // A cleared fault stays on.
    (
        "input go  output o  machine M { initial state A { on go { send o } } }  fault mute transient { drop o }",
        "if r.get('reset') or 'clear' in r and not BUG: mute = False
         elif 'inject' in r: mute = True
         elif 'input' in r and not mute: out = ['o']",
    ),
    // The count of a debounce is not cleared.
    (
        "tick 1s  input level(high: bool)  output trip
         machine M { var hi: bool = false
           initial state Ok { on level(high) { hi = high }  when hi for 3s -> Tripped { send trip } }
           final state Tripped }",
        "if r.get('reset'): hi, ms, tripped = False, 0, False
         elif 'input' in r: hi = r['args'][0]; ms *= hi or BUG
         elif hi and not tripped: ms += r['wait_ms']; tripped = ms >= 3000; out = ['trip'] * tripped",
    ),
    // An input in mid-wait starts the wait again.
    (
        "tick 1s  input start  output stop
         machine M { initial state Idle { on start -> Heating }
           state Heating { ignore start  after 10s -> Idle { send stop } } }",
        "if r.get('reset'): left = 0
         elif 'input' in r and (left <= 0 or BUG): left = 10000
         elif 'wait_ms' in r and left > 0: left -= r['wait_ms']; out = ['stop'] * (left <= 0)",
    ),
    // Each new reading starts a debounce again.
    (
        "tick 1s  input level(v: 0..100)  output trip
         machine M { var raw: 0..100 = 0  on level(v) { raw = v }
           initial state Ok { when raw >= 70 for 3s -> Tripped { send trip } }  final state Tripped }",
        "if r.get('reset'): raw, ms, tripped = 0, 0, False
         elif 'input' in r: v = r['args'][0]; ms *= v >= 70 and (v == raw or not BUG); raw = v
         elif raw >= 70 and not tripped: ms += r['wait_ms']; tripped = ms >= 3000; out = ['trip'] * tripped",
    ),
    // The wrong one of two faults wins.
    (
        "input set(v: bool)  output flip
         machine M { var raw: bool = false  signal s: bool = raw  on set(v) { raw = v }
           initial state Off { when s -> On { send flip } }  state On { when !s -> Off { send flip } } }
         fault low permanent { override M.s = false }  fault stuck permanent { hold M.s }",
        "if r.get('reset'): raw, s, faults = False, False, []
         elif 'inject' in r: faults.append(r['inject']); held = s if r['inject'] == 'stuck' else 'stuck' in faults and held
         elif 'input' in r: raw = r['args'][0]
         now = held and not (BUG and 'low' in faults) if 'stuck' in faults else raw and 'low' not in faults
         out, s = ['flip'] * (now != s), now",
    ),
    // An injection is ignored.
    (
        "input go(v: 0..200)  output o  machine M { initial state A { on go { send o } } }
         fault deaf permanent { drop go if v > 150 && v < 160 }",
        "if 'input' not in r and 'wait_ms' not in r: deaf = 'inject' in r and not BUG
         elif 'input' in r and not (deaf and 150 < r['args'][0] < 160): out = ['o']",
    ),
    // A state without a timer ends by itself.
    (
        "tick 1s  input trip  input unlock  output released
         machine M { initial state Run { on trip -> Locked }  state Locked { on unlock -> Run { send released } } }",
        "if r.get('reset'): locked = False
         elif r.get('input') == 'trip': locked = True
         elif locked and ('input' in r or BUG): locked, out = False, ['released']",
    ),
    // A timer is not cancelled.
    (
        "tick 1s  input start  input cancel  output gas
         machine M { initial state Idle { on start -> Purge }
           state Purge { on cancel -> Idle  after 10s -> Idle { send gas } } }",
        "if r.get('reset'): purging, left = False, 0
         elif r.get('input') == 'start' and not purging: purging, left = True, 10000
         elif r.get('input') == 'cancel': purging, left = False, left * BUG
         elif 'wait_ms' in r and left > 0: left -= r['wait_ms']; purging &= left > 0; out = ['gas'] * (left <= 0)",
    ),
];

#[test]
fn the_default_suite_catches_the_smallest_bug_of_each_kind() {
    for (spec, code) in CASES.into_iter().filter(|_| has("python3")) {
        for (bug, status) in [("False", 0), ("True", 1)] {
            let folder = Folder::with(&[("s.weave", spec), ("a.py", &adapter(&code.replace("BUG", bug)))]);
            folder.faultweave("run s.weave --no-shrink -- python3 a.py").expect(status);
        }
    }
}

/// A folder with the burner and its default suite, if there is Python to run it.
fn burner() -> Option<Folder> {
    let folder = has("python3").then(|| Folder::with(&[]))?;
    folder.copy("examples/burner", "");
    folder.faultweave("tests burner.weave -o suite.json").expect(0);
    Some(folder)
}

#[test]
fn the_default_suite_of_the_burner_misses_only_what_takes_hundreds_of_laps_or_weeks() {
    let Some(folder) = burner() else { return };
    let status = |bug: &str| {
        folder
            .faultweave(
                format!("run burner.weave --suite suite.json --no-shrink -- python3 burner.py {bug}").trim(),
            )
            .status
    };
    assert_eq!(status(""), 0);
    let bugs = folder.shell("python3 burner.py --list");
    let bugs = Vec::from_iter(bugs.out.lines().filter_map(|line| line.split(':').next()));
    assert_eq!(bugs.len(), 25);
    assert_eq!(Vec::from_iter(bugs.into_iter().filter(|bug| status(bug) != 1)), ["starts_u8", "millis_u32"]);
    let tests = folder.json("suite.json")["tests"].take();
    let steps = tests.as_array().unwrap().iter().map(|test| test["steps"].as_array().unwrap().len());
    assert!(steps.sum::<usize>() <= 1500);
}

const LAMPS: &str = "input a  input b  input c  output x  output y  output z
machine M { initial state S { first: on a { send x }  second: on b { send y }  third: on c { send z } } }";

/// The lamps, with code that sends what `table` says for each input.
fn lamps(table: &str) -> Folder {
    Folder::with(&[("s.weave", LAMPS), ("a.py", &adapter(&format!("out = {table}.get(r.get('input'), [])")))])
}

#[test]
fn one_bug_does_not_hide_the_next() {
    if !has("python3") {
        return;
    }
    let folder = lamps("{'a': [], 'b': ['y'], 'c': ['z', 'z']}");
    let run =
        |flags: &str| folder.faultweave(&format!("run s.weave --cover transitions {flags} -- python3 a.py"));
    let results = run("--format=json").expect(1).json();
    let causes = results["results"].as_array().unwrap().iter().filter_map(|it| it["cause"].as_str());
    assert_eq!(std::collections::BTreeSet::from_iter(causes).len(), 2, "{results:#}");
    assert_eq!(results["unconfirmed_goals"], Value::from(["transition:M.first", "transition:M.third"]));
    run("--format=text").says("2 causes; 1 of 3 goals confirmed");
    run("--no-detours").says("0 passed, 1 failed");
}

#[test]
fn suites_go_round_a_known_deviation_and_say_so() {
    if !has("python3") {
        return;
    }
    let folder = lamps("{'a': [], 'b': ['y'], 'c': ['z']}");
    folder.faultweave("run s.weave -- python3 a.py").expect(1).says("[[spec.deviation]]");
    let project = |step: &str| {
        let entry =
            format!("[[spec]]\nfile = 's.weave'\n[[spec.deviation]]\n{step}\nreason = 'No lamp yet.'");
        folder.write("faultweave.toml", entry);
    };
    project("transition = 'M.first'");
    folder.faultweave("run --explore 0.3 -- python3 a.py").expect(0).says("takes `M.first`: No lamp yet.");
    let suite = folder.faultweave("tests --format json").expect(0).json();
    let goals = suite["goals"].as_array().unwrap();
    assert_eq!(goals.iter().find(|it| it["id"] == "transition:M.first").unwrap()["status"], "excluded");
    folder.faultweave("report").says("which is a known deviation: No lamp yet.");
    project("transition = 'M.frist'");
    folder.faultweave("tests").expect(2).says("did you mean `M.first`?");
}

#[test]
fn exploring_finds_a_count_that_overflows_and_saves_a_suite_that_replays_it() {
    if !has("python3") {
        return;
    }
    let spec = "input a  output x  machine M { initial state S { on a { send x } } }";
    let code = "count = 0 if r.get('reset') else count + 1
                out = ['x'] * ('input' in r and count != 256)";
    let folder = Folder::with(&[("s.weave", spec), ("a.py", &adapter(code))]);
    folder.faultweave("run s.weave -- python3 a.py").expect(0);
    folder.faultweave("run s.weave --explore 3s --shrink-time 2 -- python3 a.py").expect(1);
    let replayed = folder.faultweave("run s.weave --suite s.failures.json --no-shrink -- python3 a.py");
    replayed.expect(1).says("at step 256 of 256");
}

#[test]
fn a_crash_is_shrunk() {
    if !has("python3") {
        return;
    }
    let folder = lamps("{'a': ['x'], 'b': ['y'], 'c': 1 / (r.get('input') != 'c')}");
    let results =
        folder.faultweave("run s.weave --cover transitions --format json -- python3 a.py").expect(1).json();
    assert_eq!(results["results"][0]["verdict"], "error");
    assert_eq!(results["results"][0]["shrunk"]["steps"].as_array().unwrap().len(), 1, "{results:#}");
}

#[test]
fn random_uses_wait_out_the_times_of_the_spec() {
    let spec = "tick 10ms  input go  output late
                machine M { initial state A { on go -> B }  state B { after 5min -> A { send late } } }";
    let suite =
        Folder::with(&[("s.weave", spec)]).faultweave("tests s.weave --cover usage --uses 5 --format json");
    let tests = suite.json()["tests"].take();
    assert_eq!(tests.as_array().unwrap().iter().filter(|test| test.to_string().contains("late")).count(), 5);
}
