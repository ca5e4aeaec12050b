//! What `verify` and `causes` say beside run-time errors, bounds on faults and claims that say nothing.

use super::{by_id, with_spec};

const TANK: &str = "tick 1s  input fill  input beep  output ok
machine Tank {
  var strokes: 0..3 = 0
  var level: 0..10 clamp = 0
  initial final state S { on fill { strokes += 1; level += 1; send ok } }
}
machine Horn { var n: 0..9 = 0  initial final state S { on beep if n < 4 { n += 1 } } }
invariant NoOverflow = Tank.level <= 5
hazard Spill = Tank.level > 5
scenario Full = Tank.level == 6
property Low = always(Tank.level <= 5)
invariant Quiet = Horn.n <= 4
property StaysQuiet = always(Horn.n <= 4)
";

fn verdicts(spec: &str, options: &str, status: i32) -> Vec<String> {
    let json =
        with_spec(spec).faultweave(&format!("verify s.weave --format json{options}")).expect(status).json();
    by_id(&json["checks"], "verdict").into_iter().map(|(id, verdict)| format!("{id} {verdict}")).collect()
}

#[test]
fn an_error_leaves_unknown_the_checks_that_it_may_hide_and_no_others() {
    assert_eq!(
        verdicts(TANK, "", 1),
        [
            "deadlock unknown",
            "errors violated",
            "hazard:Spill unknown",
            "invariant:NoOverflow unknown",
            "invariant:Quiet holds",
            "property:Low unknown",
            "property:StaysQuiet holds",
            "scenario:Full unknown",
        ]
    );
    with_spec(TANK)
        .faultweave("verify s.weave")
        .says("may hide the answer, so mend that first: 4 is outside")
        .says("0..3 (s.weave:5:");
}

#[test]
fn an_error_that_needs_more_faults_than_a_check_allows_leaves_it_alone() {
    let spec = "input go  signal step: 0..9 = 0
        machine M { var x: 0..3 = 0  initial final state S { on go { x = step } } }
        fault f permanent { override step = 9 }
        invariant Plain = M.x < 3  invariant Tolerant tolerates 1 = M.x < 3";
    let expected =
        ["deadlock holds", "errors violated", "invariant:Plain holds", "invariant:Tolerant unknown"];
    assert_eq!(verdicts(spec, "", 1), expected);
}

#[test]
fn a_goal_behind_an_error_is_unknown() {
    let folder = with_spec(TANK);
    let suite = folder.faultweave("tests s.weave --format json").expect(3).json();
    let goals = by_id(&suite["goals"], "status");
    assert_eq!([&goals["hazard:Spill"], &goals["scenario:Full"]], ["unknown", "unknown"]);
    assert!(goals.values().all(|status| status != "infeasible"), "{goals:?}");
}

#[test]
fn causes_are_not_all_known_where_an_error_may_hide_one() {
    let complete = |error: &str, status| {
        let folder = with_spec(&format!(
            "input go  signal step: 0..9 = 0
             machine M {{ var x: 0..3 = 0  var y: 0..9 = 0  initial final state S {{ on go {{ x = {error}  y = step }} }} }}
             fault a permanent  fault b permanent {{ override step = 9 }}
             hazard H = active(a) || M.y == 9
             hazard Apart = active(a)"
        ));
        let json = folder.faultweave("causes s.weave --format json").expect(status).json();
        Vec::from_iter(json["hazards"].as_array().unwrap().iter().map(|it| it["complete"].as_bool().unwrap()))
    };
    assert_eq!(complete("step", 1), [false, true]);
    assert_eq!(complete("0", 0), [true, true]);
}

const PAIR: &str = "fault a permanent rate 1e-6/h  fault b permanent rate 1e-6/h  common Silt beta 0.1 = a, b
    tree T tolerates N { top = and(x, y)  event x = active(a)  event y = active(b) }";

#[test]
fn a_claim_of_more_faults_than_were_searched_is_unknown() {
    let spec = PAIR.replace("tolerates N", "tolerates 2");
    assert!(verdicts(&spec, " --max-faults 1", 3).contains(&"tolerates:T unknown".into()));
    assert!(verdicts(&spec, "", 1).contains(&"tolerates:T violated".into()));
}

#[test]
fn each_check_says_which_faults_it_covers() {
    let folder = with_spec(&(PAIR.replace("tolerates N", "tolerates 1") + " invariant I = true"));
    let faults =
        by_id(&folder.faultweave("verify s.weave --format json").expect(0).json()["checks"], "faults");
    let one = "in runs with any one fault, but not the 2 of the common cause Silt together";
    assert_eq!(faults["tolerates:T"], one);
    assert_eq!(
        [&faults["invariant:I"], &faults["errors"]],
        ["in runs without faults", "in runs with any faults"]
    );
    folder.faultweave("verify s.weave").says(&format!("T cannot happen ({one})"));
}

fn warnings(spec: &str) -> Vec<String> {
    let json = with_spec(spec).faultweave("verify s.weave --format json").expect(0).json();
    by_id(&json["warnings"], "message").into_keys().collect()
}

#[test]
fn what_says_nothing_gets_a_warning() {
    let spec = "tick 1s  input go
        machine M { var heat: 0..9 = 0  initial state A { on go -> B { heat = 5 } } state B { on go -> A { heat = 0 } } }
        invariant Safe tolerates 1 = M.heat > LIMIT => M is B
        invariant Each = all(i in 0..2: M.heat > LIMIT + i => M is B)
        property Live = always(M.heat > LIMIT => eventually(M is B))
        fault never permanent while M.heat > LIMIT { freeze M }";
    assert_eq!(
        warnings(&spec.replace("LIMIT", "5")),
        ["not-injectable:never", "vacuous:Each", "vacuous:Live", "vacuous:Safe"]
    );
    assert_eq!(warnings(&spec.replace("LIMIT", "4")), [""; 0]);
}

#[test]
fn a_machine_that_is_stuck_while_another_moves_gets_a_warning() {
    for reading in ["0..1", "0..1000000"] {
        let spec = |rest: &str| {
            format!(
                "input go  input temp(t: {reading})
                 machine T {{ var h: {reading} = 0  initial final state S {{ on temp(t) {{ h = t }} }} }}
                 machine C {{ var used: bool = false
                   initial state Off {{ on go if T.h > 0 -> On {{ used = true }} }}  {rest} }}"
            )
        };
        assert!(warnings(&spec("state On { on go if !used -> Off }")).contains(&"stuck:C".into()));
        assert_eq!(warnings(&spec("state On { on go if used -> Off }")), [""; 0]);
        assert_eq!(warnings(&spec("final state On")), [""; 0]);
    }
}

#[test]
fn a_claim_that_is_weakened_through_a_signal_of_a_machine_fails_the_gate() {
    let spec = |limit: u32| {
        format!(
            "tick 1s  input press
             machine K[i: 0..1] {{ var t: 0..20 clamp = 0  signal too_long: bool = t > {limit}
               initial state Idle {{ on press -> On {{ t = 0 }} }}
               state On {{ every 1s {{ t += 1 }}  after {limit}s -> Idle }} }}
             invariant One = !K[0].too_long  invariant All = all(k in 0..1: !K[k].too_long)"
        )
    };
    let folder = with_spec(&spec(5));
    folder.write("longer.weave", spec(9));
    folder.faultweave("diff s.weave longer.weave --fail-on violation").expect(1).says("2 claims weakened");
    folder.faultweave("diff longer.weave s.weave --fail-on violation").expect(0);
}

#[test]
fn an_error_that_ends_all_runs_makes_no_machine_stuck() {
    let spec = "tick 1s
        machine A { var n: 0..2 = 0  initial final state S { every 1s { n += 1 } } }
        machine B { initial state Waiting { after 5s -> Done }  final state Done }";
    assert!(verdicts(spec, " --liveness", 1).contains(&"stuck:B unknown".into()));
}

#[test]
fn a_bound_allows_for_a_proof_test_that_falls_within_a_mission() {
    // With a test every 9 h, the mission from 80 to 90 h begins 8 h after one; with 11 h, that from 10 to 20 h begins 10 h after one.
    for (interval, exposure) in [(9, 18.0), (11, 20.0), (5, 10.0), (30, 30.0)] {
        let folder = with_spec(&format!(
            "fault a permanent rate 1e-6/h tested {interval}h  tree T {{ top = latched(x)  event x = active(a) }}"
        ));
        let json = |command: &str| {
            folder.faultweave(&format!("{command} s.weave --mission 10h --format json")).expect(0).json()
        };
        let expected = -f64::exp_m1(-1e-6 * exposure);
        let tree = &json("fta")["trees"][0];
        let of_tree = if tree["probability"].is_null() { &tree["upper_bound"] } else { &tree["probability"] };
        for figure in [&json("causes")["hazards"][0]["upper_bound"], of_tree] {
            assert!((figure.as_f64().unwrap() / expected - 1.0).abs() < 1e-9, "{interval}: {figure}");
        }
    }
}
