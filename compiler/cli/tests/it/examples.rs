//! The examples, against long random runs of their specs.

use std::path::Path;
use std::process::Command;

use faultweave::spec::Settings;
use faultweave_model::interp::{Interpreter, Move, Trace};
use faultweave_model::suite::{FORMAT, Run, Suite, Test};
use serde_json::Value;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// Runs of 200 steps, each of which picks among all the moves that are possible, faults too.
fn random_suite(spec: &str) -> Suite {
    let model = Settings::default().load(&Path::new(ROOT).join(spec)).unwrap().unwrap();
    let interp = Interpreter::new(&model);
    let mut dice = fastrand::Rng::with_seed(1);
    let moves: Vec<Move> = model.moves().collect();
    let test = |number| {
        let (mut trace, mut config, mut action) = (Trace::default(), interp.blank(), &Move::Start);
        while trace.steps.len() < 200 {
            // Without this bias, permanent faults would come at once and long timers never.
            let is_put_off = matches!(action, Move::Inject(_)) && dice.u8(..10) > 0;
            if !is_put_off && let Ok(next) = interp.step_with(&config, action, &[]).end {
                trace.steps.push((action.clone(), Vec::new()));
                config = next;
            }
            action = if dice.bool() { &Move::Tick } else { &moves[dice.usize(..moves.len())] };
        }
        Test {
            id: format!("t{number}"),
            failure: None,
            covers: Vec::new(),
            run: Run::record(&interp, &trace),
        }
    };
    Suite { format: FORMAT, tick_ms: model.tick_ms, tests: (1..=30).map(test).collect(), goals: Vec::new() }
}

/// How many of the random runs the adapter fails. None may end in an error.
fn failures(spec: &str, adapter: &[&str]) -> u64 {
    let file = tempfile::NamedTempFile::new().unwrap();
    serde_json::to_writer(&file, &random_suite(spec)).unwrap();
    let mut run = Command::new(env!("CARGO_BIN_EXE_faultweave"));
    // The first reset may have to wait for a build.
    run.current_dir(ROOT).args(["run", spec, "--format", "json", "--reset-timeout", "600", "--suite"]);
    let output = run.arg(file.path()).arg("--").args(adapter).output().unwrap();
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
    assert!(failures(spec, &adapter) > 0);
}

#[test]
fn pybreaker_keeps_to_its_spec_unless_a_setting_differs() {
    let imports = Command::new("python3").args(["-c", "import pybreaker, time_machine"]).output();
    if !imports.is_ok_and(|it| it.status.success()) {
        return crate::skip("python3 with the packages of examples/circuit_breaker/requirements.txt");
    }
    let spec = "examples/circuit_breaker/circuit_breaker.weave";
    let adapter = ["python3", "examples/circuit_breaker/adapter.py"];
    assert_eq!(failures(spec, &adapter), 0);
    for setting in ["--fail-max=2", "--success-threshold=3", "--reset-timeout=4", "--reset-timeout=6"] {
        assert!(failures(spec, &[&adapter[..], &[setting]].concat()) > 0, "{setting}");
    }
}
