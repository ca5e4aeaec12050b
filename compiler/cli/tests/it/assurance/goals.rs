//! Goals that need another fault, a real read, or a delivery that the spec does not have.

use super::{by_id, with_spec};

const BACKUP: &str = "tick 1s  input go  output o  output shutdown
machine M { initial state A { on go { send o } } }
fault main_dead permanent { drop o }
fault backup_dead permanent while active(main_dead) { drop go }
failures T mission 1h { failure F2 { fault: backup_dead severity: catastrophic rate: 1e-6/h mitigation: Stop } }
mitigation Stop then stop { initial state a { after 1s -> b { send shutdown } } final state b }";

#[test]
fn a_failure_is_tested_with_the_fault_that_it_needs() {
    let folder = with_spec(BACKUP);
    let suite = folder.faultweave("tests s.weave --format json").expect(0).json();
    assert_eq!(by_id(&suite["goals"], "status")["failure:F2@M.A"], "covered");
    let test = suite["tests"].as_array().unwrap().iter().find(|it| it["failure"] == "F2").unwrap();
    let injected = test["steps"].as_array().unwrap().iter().filter_map(|it| it["inject"].as_str());
    assert_eq!(Vec::from_iter(injected), ["main_dead", "backup_dead"]);
    assert_eq!(test["steps"][2]["outputs"][0]["name"], "shutdown");

    for (options, reason) in [("--max-faults 1", "--max-faults"), ("--faults backup_dead", "`main_dead`")] {
        let suite = folder
            .faultweave(&format!("tests s.weave --cover failures --format json {options}"))
            .expect(0)
            .json();
        assert_eq!(by_id(&suite["goals"], "status")["failure:F2@M.A"], "excluded");
        assert!(by_id(&suite["goals"], "reason")["failure:F2@M.A"].contains(reason), "{suite:#}");
    }
}

#[test]
fn a_failure_that_can_never_strike_still_has_a_goal() {
    let folder = with_spec(&BACKUP.replace("while active(main_dead)", "while !(M is A)"));
    let suite = folder.faultweave("tests s.weave --cover failures --format json").expect(0).json();
    assert_eq!(
        Vec::from_iter(by_id(&suite["goals"], "reason")),
        [("failure:F2@M.A".into(), "not-injectable".into())]
    );
}

/// The status of the use of `M.x` in `read`, and the last step of its test.
fn use_in(declarations: &str, read: &str) -> (String, serde_json::Value) {
    let folder = with_spec(&format!(
        "input set(v: 0..9)  input go(n: 0..3)  output o(b: bool)  {declarations}
         machine M {{ var x: 0..9 = 0  initial state A {{ on set(v) {{ x = v }}  on go(n) {{ send o({read}) }} }} }}"
    ));
    let suite = folder.faultweave("tests s.weave --cover all-uses --format json").json();
    let last = suite["tests"][0]["steps"].as_array().and_then(|it| it.last()).cloned().unwrap_or_default();
    (suite["goals"][0]["status"].as_str().unwrap().into(), last["args"][0].clone())
}

#[test]
fn a_use_is_covered_only_by_a_step_that_reads_the_variable() {
    let covered = |n: i64| ("covered".into(), n.into());
    assert_eq!(use_in("fn f(k: 0..3): bool = k == 2 && M.x > 5", "f(n)"), covered(2));
    assert_eq!(use_in("", "any(i in 0..2: i == 2 ? x > 5 : n != 3)"), covered(3));
    assert_eq!(use_in("", "all(i in 0..2: i == 1 ? x > 5 : n == 1)"), covered(1));
    assert_eq!(use_in("", "any(i in 0..2: i == 0 || x > n)").0, "infeasible");
    assert_eq!(use_in("", "choose(false, true) && x > n").0, "unknown");
}

#[test]
fn a_boundary_is_not_covered_while_an_override_hides_it() {
    let statuses = |instead: &str| {
        let folder = with_spec(&format!(
            "input set(v: 0..9) while v < 5 || active(stuck)  input go  output o
             machine M {{ var x: 0..9 = 0  signal hot: bool = x > 5
               initial state A {{ on set(v) {{ x = v }}  on go if hot {{ send o }} }} }}
             fault stuck permanent {{ override M.hot = {instead} }}"
        ));
        let suite = folder.faultweave("tests s.weave --cover boundaries --format json").expect(0).json();
        ["below", "at", "above"]
            .map(|side| by_id(&suite["goals"], "status")[&format!("boundary:M.hot:1:{side}")].clone())
    };
    assert_eq!(statuses("false"), ["covered", "infeasible", "infeasible"]);
    assert_eq!(statuses("!nominal"), ["covered"; 3]);
}

const SQUIB: &str = "tick 1s  input request(armed: bool)  output boom
channel bus(1) within 1s  message fire via bus
machine Ctl { initial state Ready { on request(armed) if armed -> Done { send fire }  on request -> Done } final state Done }
machine Squib { initial final state S { on fire { send boom } } }";

/// Its first argument says whether it fires unarmed, and its second what it does if nothing is queued.
const SQUIB_ADAPTER: &str = r#"
import json, sys
for line in sys.stdin:
    request, outputs = json.loads(line), []
    assert "empty" not in request
    if "reset" in request:
        done, queue = False, []
    elif "input" in request and not done:
        done, queue = True, ["boom"] if request["args"][0] or sys.argv[1] == "unarmed" else []
    elif "deliver" in request and not queue and sys.argv[2] == "refuses":
        print(json.dumps({"error": "nothing to deliver"}), flush=True)
        continue
    elif "deliver" in request and (queue or sys.argv[2] == "crashes"):
        outputs = [{"name": queue.pop()}]
    print(json.dumps({"outputs": outputs}), flush=True)
"#;

#[test]
fn code_that_queues_what_the_spec_does_not_fails() {
    let folder = with_spec(SQUIB);
    let mutants = folder.faultweave("mutate s.weave --format json").expect(0).json();
    let unarmed = mutants["mutants"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["edits"][0]["after"].as_str().unwrap().contains("if true"));
    assert_eq!(unarmed.unwrap()["verdict"], "killed");
    if !crate::folder::has("python3") {
        return;
    }
    folder.write("a.py", SQUIB_ADAPTER);
    folder.faultweave("tests s.weave -o suite.json").expect(0);
    let run = |how: &str| {
        folder.faultweave(&format!("run s.weave --suite suite.json --format json -- python3 a.py {how}"))
    };
    run("armed obeys").expect(0);
    run("unarmed obeys").expect(1);
    for how in ["armed refuses", "armed crashes"] {
        let results = run(how).expect(3).says("reply with no outputs").json();
        assert!(results["failed"] == 0 && results["unknown_goals"].as_u64() > Some(0), "{results:#}");
    }
}

#[test]
fn a_sum_that_leaves_a_row_out_is_a_lower_bound() {
    let folder = with_spec(
        "fault a permanent  fault b permanent  failures T mission 10h {
           failure A { fault: a severity: critical rate: 1e-6/h }  failure B { fault: b severity: critical } }",
    );
    folder.faultweave("fmeca s.weave").says("at least 1e-5");
    assert_eq!(folder.faultweave("fmeca s.weave --format json").json()["classes"][1]["left_out"], 1);
}

#[test]
fn what_only_a_mitigation_commands_is_neither_infeasible_nor_equivalent() {
    let folder = with_spec(
        "tick 1s  input go  output o  output shut  message close
         machine A { initial state S { x: on go { send o } } }
         actuator machine V { initial final state Open { c: on close -> Closed { send shut } } final state Closed }
         fault f permanent { block A.x }  failures T { failure F { fault: f mitigation: M } }
         mitigation M then stop { initial state D { after 1s -> Safe { send close } } final state Safe }",
    );
    for (options, status) in [("", "covered"), (" --cover transitions", "excluded")] {
        let suite = folder.faultweave(&format!("tests s.weave --format json{options}")).expect(0).json();
        assert_eq!(by_id(&suite["goals"], "status")["transition:V.c"], status);
    }
    for options in ["", " --cover transitions,mutants"] {
        let mutants = folder.faultweave(&format!("mutate s.weave --format json{options}")).expect(0).json();
        let is_silent =
            |it: &&serde_json::Value| it["kind"] == "missing output" && it["edits"][0]["line"] == 3;
        assert_eq!(
            mutants["mutants"].as_array().unwrap().iter().find(is_silent).unwrap()["verdict"],
            "excluded"
        );
    }
}

#[test]
fn a_failure_is_tested_in_a_state_that_only_another_fault_leads_to() {
    let folder = with_spec(
        "input go  output o  signal ok: bool = true
         machine A { initial state Main { on go if ok { send o }  on go -> Backup }  state Backup { z: on go { send o } } }
         fault primary permanent { override ok = false }  fault backup permanent { block A.z }
         failures T { failure F { fault: backup } }",
    );
    let suite = folder.faultweave("tests s.weave --cover failures --format json").expect(0).json();
    assert_eq!(by_id(&suite["goals"], "status")["failure:F@A.Backup"], "covered");
}
