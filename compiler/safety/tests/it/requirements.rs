//! The examples about requirements: the gaps in lists of them, and the claims of finished designs.

use std::path::Path;

use faultweave::{Context, Spec, Status, causes, verify};
use serde_json::{Value, json};

const BELT_AS_LISTED: &str = "seat_belt/as_listed.weave";
const COLLISION_AS_LISTED: &str = "collision_detection/as_listed.weave";
const COLLISION: &str = "collision_detection/collision_detection.weave";
const BRAKES: &str = "brake_by_wire/brake_by_wire.weave";

fn example(name: &str, constants: &[(&str, &str)]) -> Spec {
    let constants = constants.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples").join(name);
    Context { constants, ..Context::default() }.load(file).unwrap()
}

fn verdicts(spec: &Spec, unspecified: bool) -> (Status, Value) {
    let verdicts = spec.verify(&verify::Options { unspecified, ..Default::default() }).unwrap();
    (verdicts.status(), json!(verdicts))
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// Each unspecified pair, as `State event`.
fn gaps(spec: &str) -> Vec<String> {
    let (status, report) = verdicts(&example(spec, &[]), true);
    assert_eq!((status, &report["complete"]), (Status::Finding, &json!(true)));
    let pairs = report["unspecified"].as_array().unwrap();
    pairs.iter().map(|pair| format!("{} {}", text(&pair["state"]), text(&pair["event"]))).collect()
}

/// The ids of the checks that have this verdict.
fn checks<'a>(report: &'a Value, verdict: &str) -> Vec<&'a str> {
    let all = report["checks"].as_array().unwrap();
    all.iter().filter(|check| text(&check["verdict"]) == verdict).map(|check| text(&check["id"])).collect()
}

/// The causes of the only hazard, each as `a + b`.
fn causes(spec: &str) -> Vec<String> {
    let found = example(spec, &[]).causes(&causes::Options::default()).unwrap();
    let (status, report) = (found.status(), json!(found));
    let hazard = &report["hazards"][0];
    assert_eq!((status, &hazard["complete"]), (Status::Ok, &json!(true)));
    let sets = hazard["causes"].as_array().unwrap();
    sets.iter()
        .map(|set| set["faults"].as_array().unwrap().iter().map(text).collect::<Vec<_>>().join(" + "))
        .collect()
}

#[test]
fn the_seat_belt_lacks_the_four_published_requirements() {
    assert_eq!(
        gaps(BELT_AS_LISTED),
        ["Forward fast_briefly", "Forward slow_for_5s", "Backward fast_briefly", "Backward slow_for_5s"]
    );
}

#[test]
fn collision_detection_lacks_the_seven_published_requirements_and_a_warning() {
    assert_eq!(
        gaps(COLLISION_AS_LISTED),
        [
            "Near_Near_Near away",
            "Near_Near_Away near",
            "Near_Away_Near near",
            "Near_Away_Near crash",
            "Away_Near_Away near",
            "Away_Away_Near away",
            "Away_Away_Near near",
            "Away_Away_Away near"
        ]
    );
}

#[test]
fn finished_collision_detection_has_no_gap_and_one_single_point_of_failure() {
    let (status, report) = verdicts(&example(COLLISION, &[]), true);
    assert_eq!(status, Status::Ok);
    assert_eq!(
        checks(&report, "holds"),
        [
            "hazard:Unwarned",
            "response:AtOnce",
            "response:InTime",
            "response:FallsSilent",
            "response:LossShown",
            "scenario:FalseAlarm",
            "deadlock",
            "errors",
            "unspecified"
        ]
    );
    assert_eq!(causes(COLLISION), ["radar_stuck"]);
}

#[test]
fn the_brakes_tolerate_one_fault_unless_the_fallback_is_late() {
    let (status, report) = verdicts(&example(BRAKES, &[]), false);
    assert_eq!(status, Status::Ok);
    assert_eq!(
        checks(&report, "holds"),
        [
            "hazard:NoBrakes",
            "tolerates:NoBrakes",
            "response:Brakes",
            "property:Releases",
            "scenario:StopOnWire",
            "deadlock",
            "errors"
        ]
    );
    let (status, report) = verdicts(&example(BRAKES, &[("TIMEOUT", "120ms")]), false);
    assert_eq!((status, checks(&report, "violated")), (Status::Finding, vec!["response:Brakes"]));
}

#[test]
fn eleven_pairs_of_faults_lose_the_brakes() {
    assert_eq!(
        causes(BRAKES),
        [
            "bit_stuck + switch_open",
            "bus_cut + switch_open",
            "central_dead + switch_open",
            "seized[FrontLeft] + seized[FrontRight]",
            "seized[FrontLeft] + seized[RearLeft]",
            "seized[FrontLeft] + seized[RearRight]",
            "seized[FrontRight] + seized[RearLeft]",
            "seized[FrontRight] + seized[RearRight]",
            "seized[RearLeft] + seized[RearRight]",
            "supply_lost + switch_open",
            "track_a_stuck + track_b_stuck"
        ]
    );
}
