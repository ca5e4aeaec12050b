//! `tests`, `verify`, `causes` and `ir`: their exit status and their JSON.

use serde_json::{Value, json};

use crate::faultweave;

const BURNER: &str = include_str!("../../../../tests/specs/gas_burner.weave");
const RAILROAD: &str = include_str!("../../../../tests/specs/railroad.weave");
const FAILING: &str = include_str!("../../../../tests/specs/semantics/range_error.weave");

/// Too many states to list, and multiplication keeps their diagrams large.
const HARD: &str = "input step(k: 1..3)
    machine M {
      var x: 0..1_000_000_006 = 2
      var y: 0..1_000_000_006 = 3
      initial state S {
        on step if x == 77 && y == 78 { }
        on step(k) { let old = x; x = (x * y + k) % 1_000_000_007; y = old }
      }
    }";

fn json_of(spec: &str, command: &str, options: &str) -> (i32, Value) {
    let (status, stdout, stderr) = faultweave(
        &[("a.weave", spec.as_bytes())],
        format!("{command} a.weave --format json {options}").trim(),
    );
    (status, serde_json::from_str(&stdout).unwrap_or_else(|_| panic!("{stderr}")))
}

/// The values of `field` in each object of `list`.
fn each(list: &Value, field: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

#[test]
fn an_infeasible_goal_is_no_finding_and_an_unknown_one_is_a_limit() {
    let (status, suite) = json_of(BURNER, "tests", "--cover transitions");
    assert_eq!(
        (status, &suite["format"], &suite["tick_ms"], &suite["complete"]),
        (0, &json!(1), &json!(1000), &json!(true))
    );
    for limit in ["--max-time 0.3", "--max-memory 30"] {
        let (status, suite) = json_of(HARD, "tests", &format!("--cover transitions {limit}"));
        assert_eq!((status, each(&suite["goals"], "status")), (3, json!(["unknown", "covered"])), "{limit}");
    }
}

#[test]
fn a_bound_on_faults_is_stated_and_proves_nothing_beyond_it() {
    let (_, suite) = json_of(BURNER, "tests", "--cover hazards --max-faults 0");
    assert_eq!((each(&suite["goals"], "status"), &suite["complete"]), (json!(["excluded"]), &json!(false)));
    let (status, report) = json_of(RAILROAD, "verify", "--max-faults 0");
    assert_eq!(
        (status, each(&report["checks"], "complete")),
        (0, json!([true, true, true, true, false, true, false]))
    );
    let (_, report) = json_of(BURNER, "causes", "--max-faults 1");
    assert_eq!(
        (&report["hazards"][0]["complete"], each(&report["hazards"][0]["causes"], "faults")),
        (&json!(false), json!([["Fire.short"], ["gas_valve_stuck"]]))
    );
}

#[test]
fn a_violation_is_a_finding_with_a_run() {
    let (status, report) = json_of(RAILROAD, "verify", "--set HEADWAY=1s");
    assert_eq!((status, &report["checks"][0]["verdict"]), (1, &json!("violated")));
    assert_eq!(
        report["checks"][0]["trace"]["steps"].as_array().unwrap().last().unwrap()["args"],
        json!(["Road"])
    );
}

#[test]
fn causes_given_a_fault_and_those_that_a_tree_misses() {
    let (status, report) = json_of(RAILROAD, "causes", "--hazard Accident --given light_fail");
    let tree = &report["hazards"][0];
    assert_eq!(
        (status, each(&tree["causes"], "faults")),
        (0, json!([["controller_deactivated"], ["controller_fail"], ["gate_stuck_open"]]))
    );
    assert_eq!(each(&tree["missed"], "faults"), json!([["gate_stuck_open"]]));
    let (status, _, stderr) =
        faultweave(&[("a.weave", RAILROAD.as_bytes())], "causes a.weave --given light_fial");
    assert_eq!((status, stderr.contains("did you mean `light_fail`?")), (2, true));
}

#[test]
fn beside_a_run_time_error_no_hazard_is_called_unreachable() {
    let (status, report) = json_of(FAILING, "causes", "");
    assert_eq!(
        (status, &report["hazards"][0]["complete"], each(&report["errors"], "faults")),
        (1, &json!(false), json!([["surge"]]))
    );
}

#[test]
fn ir_gives_the_sum_beside_the_product_and_what_each_event_feeds() {
    let (_, ir) = json_of(BURNER, "ir", "");
    // Machines of 5, 2, 2, 2 and 2 states, five faults of 2, and three gates of 3.
    assert_eq!(
        (&ir["size"]["states"], 10f64.powf(ir["size"]["flat_states_log10"].as_f64().unwrap()).round()),
        (&json!(32), 69120.0)
    );
    assert!(
        ir["feeds"].as_array().unwrap().contains(&json!({"event": "Fire.leak", "gates": ["Fire.long_leak"]}))
    );
}

#[test]
fn no_summary_passes_over_what_narrows_an_answer() {
    let spec =
        "input go fault f permanent machine M { var n: 0..1 = 0 initial final state S { on go { n += 1 } } }
        hazard Two = M.n == 2 invariant Calm tolerates 1 = !active(f)";
    let folder = crate::folder::Folder::with(&[("a.weave", spec)]);
    folder.faultweave("verify a.weave --max-faults 0 -o out").says("0 hold, 1 violated, 3 unknown");
    folder.faultweave("tests a.weave --cover hazards").expect(3).says("a run-time error may hide the answer");
    folder.write("a.weave", spec.replace("0..1", "0..1 clamp"));
    folder
        .faultweave("verify a.weave --max-faults 0 -o out")
        .says("2 hold, 1 only within --max-faults, 0 violated, 1 unknown");
}
