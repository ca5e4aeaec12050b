//! The examples: their code against generated suites and long random runs, and the published causes.

use std::path::Path;
use std::process::Command;

use faultweave::Spec;
use faultweave_model::interp::{Interpreter, Move, Trace};
use faultweave_model::suite::{Run, Suite, Test};
use faultweave_testgen::RandomMoves;
use serde_json::Value;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// Runs of 200 steps, each of which picks among all the moves that are possible, faults too.
fn random_suite(spec: &str) -> Suite {
    let model = Spec::load(Path::new(ROOT).join(spec)).unwrap().model().clone();
    let interp = Interpreter::new(&model);
    let mut random = RandomMoves::new(&interp, &Vec::from_iter(model.faults.indices()), 1);
    let test = |number| {
        let (mut trace, mut step) =
            (Trace::default(), Some((Move::Start, random.make(&interp, &interp.blank(), &Move::Start))));
        while let Some((action, outcome)) = step.filter(|_| trace.steps.len() < 200) {
            trace.steps.push((action, outcome.choices()));
            step = random.roll(&interp, &outcome.end.unwrap());
        }
        Test {
            id: format!("t{number}"),
            failure: None,
            covers: Vec::new(),
            run: Run::record(&interp, &trace),
            origin: None,
        }
    };
    Suite { tests: (1..=30).map(test).collect(), ..Suite::new(&model) }
}

/// How many of the random runs the adapter fails. None may end in an error.
fn failures(spec: &str, adapter: &[&str]) -> u64 {
    let file = tempfile::NamedTempFile::new().unwrap();
    serde_json::to_writer(&file, &random_suite(spec)).unwrap();
    failures_of(spec, &["--suite", file.path().to_str().unwrap()], adapter)
}

/// How many tests the adapter fails, of the suite that `options` ask for.
fn failures_of(spec: &str, options: &[&str], adapter: &[&str]) -> u64 {
    let mut run = Command::new(env!("CARGO_BIN_EXE_faultweave"));
    // The first reset may have to wait for a build.
    run.current_dir(ROOT).args(["run", spec, "--format", "json", "--reset-timeout", "600"]);
    let output = run.args(options).arg("--").args(adapter).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    assert_eq!(report["errors"], 0, "{report:#}");
    assert_eq!(output.status.success(), report["failed"] == 0);
    report["failed"].as_u64().unwrap()
}

#[test]
fn the_gas_burner_keeps_to_its_spec_unless_its_bug_is_planted() {
    let spec = "examples/gas_burner/gas_burner.weave";
    let adapter = [env!("CARGO"), "run", "--quiet", "--bin", "gas-burner", "--", "--bug"];
    assert_eq!(failures(spec, &adapter[..5]), 0);
    assert_eq!(failures_of(spec, &[], &adapter[..5]), 0);
    assert!(failures_of(spec, &["--cover", "transitions"], &adapter) > 0);
}

#[test]
fn pybreaker_keeps_to_its_spec_unless_a_setting_differs() {
    if !crate::folder::has("pybreaker") {
        return;
    }
    let spec = "examples/circuit_breaker/circuit_breaker.weave";
    let adapter = ["python3", "examples/circuit_breaker/adapter.py"];
    assert_eq!(failures(spec, &adapter), 0);
    assert_eq!(failures_of(spec, &[], &adapter), 0);
    for (setting, right) in [("fail-max", 3), ("success-threshold", 2), ("reset-timeout", 5)] {
        for wrong in [right - 1, right + 1].map(|value| format!("--{setting}={value}")) {
            assert!(failures_of(spec, &[], &[&adapter[..], &[&wrong]].concat()) > 0, "{wrong}");
        }
    }
}

/// Mistakes in the firmware of the exterior lights: what it says, and what it says instead.
const LIGHTS_BUGS: [(&str, &str); 10] = [
    ("if (!in.oncoming) count_down(&ram.glare_left);", ""),
    ("1368, 1463", "1368, 1436"),
    ("TIP_FLASHES = 3", "TIP_FLASHES = 4"),
    ("in.hazard_switch || !ignition()", "in.hazard_switch"),
    ("in.lux > LUX_BRIGHT && low->automatic_left == 0", "in.lux > LUX_BRIGHT"),
    (" || in.doors_closed != previous.doors_closed", ""),
    ("in.steering != 0 && in.steering <=", "in.steering <="),
    ("brake->panic ? in.pedal == 0 : in.pedal < PEDAL_OFF", "in.pedal < PEDAL_OFF"),
    ("CORNER_HOLD = MS(5000)", "CORNER_HOLD = MS(5000) + 1"),
    ("in.battery < BATTERY_LOW", "in.battery <= BATTERY_LOW"),
];

#[test]
fn the_exterior_lights_keep_to_their_spec_unless_a_bug_is_planted() {
    if !crate::folder::has("cc") {
        return;
    }
    let (example, scratch) = (Path::new(ROOT).join("examples/exterior_lights"), tempfile::tempdir().unwrap());
    let [suite, source, adapter] =
        ["suite.json", "lights.c", "adapter"].map(|name| scratch.path().join(name));
    let spec = "examples/exterior_lights/exterior_lights.weave";
    let mut tests = Command::new(env!("CARGO_BIN_EXE_faultweave"));
    assert!(
        tests.current_dir(ROOT).args(["tests", spec, "-o"]).arg(&suite).output().unwrap().status.success()
    );
    let right = std::fs::read_to_string(example.join("lights.c")).unwrap();
    let failures = |firmware: &str| {
        std::fs::write(&source, firmware).unwrap();
        let mut cc = Command::new("cc");
        assert!(
            cc.current_dir(&example)
                .args(["-I.", "adapter.c", "-o"])
                .args([&adapter, &source])
                .status()
                .unwrap()
                .success()
        );
        failures_of(spec, &["--suite", suite.to_str().unwrap()], &[adapter.to_str().unwrap()])
    };
    assert_eq!(failures(&right), 0);
    for (was, bug) in LIGHTS_BUGS {
        assert_eq!(right.matches(was).count(), 1, "{was}");
        assert!(failures(&right.replace(was, bug)) > 0, "{was}");
    }
}

/// The causes of each hazard of an example, each as `a+b`.
fn causes(spec: &str) -> Vec<Vec<String>> {
    let model = Spec::load(Path::new(ROOT).join("examples").join(spec)).unwrap().model().clone();
    let report =
        faultweave_safety::causes::causes(&model, &Default::default(), &Default::default(), &mut |_, _| {});
    assert!(
        report.hazards.iter().all(|hazard| report.caveat(hazard).is_none()) && report.errors.found.is_empty()
    );
    let sets = report
        .hazards
        .iter()
        .map(|hazard| hazard.causes.found.iter().map(|cause| model.fault_names(&cause.faults).join("+")));
    sets.map(Iterator::collect).collect()
}

#[test]
fn personalised_medicine_has_the_published_numbers_of_causes() {
    let counts = ('a'..='i').map(|layout| causes(&format!("medicine/layout_{layout}.weave"))[0].len());
    assert_eq!(Vec::from_iter(counts), [9, 20, 57, 41, 27, 130, 81, 341, 805]);
}

#[test]
fn haemodialysis_has_causes_of_the_published_sizes() {
    let contamination =
        ["bypass_fails+heater_fails", "detector_blind+membrane_ruptures", "membrane_ruptures+valve_sticks"];
    let failed = [
        "blood_pump_stops",
        "heater_fails",
        "membrane_ruptures",
        "preparation_pump_stops",
        "return_pump_stops",
        "ultrafiltration_stops",
    ];
    assert_eq!(causes("haemodialysis/haemodialysis.weave"), [&contamination[..], &failed[..]]);
}

#[test]
fn the_robot_cell_has_the_causes_that_plain_reachability_gives() {
    // Counted outside the language too, by trying sets of faults on the connected groups of robots.
    assert_eq!(causes("robot_cell/robot_cell.weave")[0].len(), 27);
}
