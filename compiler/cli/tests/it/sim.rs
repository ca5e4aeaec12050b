//! `faultweave sim`, steered through its standard input.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

const SPECS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/specs");

/// The exit status, and stdout followed by stderr.
fn faultweave(folder: &Path, command: &str, spec: &str, options: &[&str], input: &str) -> (i32, String) {
    let mut process = Command::new(env!("CARGO_BIN_EXE_faultweave"));
    process.current_dir(folder).args([command, &format!("{SPECS}/{spec}.weave")]).args(options);
    let mut child =
        process.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn saved_steps(folder: &Path) -> serde_json::Value {
    let suite: serde_json::Value =
        serde_json::from_slice(&std::fs::read(folder.join("run.json")).unwrap()).unwrap();
    let steps = suite["tests"][0]["steps"].as_array().unwrap().iter();
    steps.map(|step| step.as_object().unwrap().values().next().unwrap().clone()).collect()
}

#[test]
fn moves_are_made_by_name_or_number_and_taken_back() {
    let folder = tempfile::tempdir().unwrap();
    let input = "2\r\nflame(true)\nwait 5s\ninject stray_spark\nundo 2\nredo\nstate\nsave run.json\n";
    let (status, text) = faultweave(folder.path(), "sim", "gas_burner", &[], input);
    assert!(status == 0 && text.contains("Controller is Burning, demand = true"), "{text}");
    assert_eq!(saved_steps(folder.path()), serde_json::json!(["heat", "flame", 1000, 1000, 2000, 1000]));
}

#[test]
fn choices_are_asked_for_and_a_slip_in_a_script_names_its_line() {
    let folder = tempfile::tempdir().unwrap();
    let (status, text) =
        faultweave(folder.path(), "sim", "semantics/choose", &[], "6\nroll\n9\nColour.Blue\n");
    assert!(status == 0 && text.contains("output show(9, Blue)"), "{text}");
    let (status, text) = faultweave(folder.path(), "sim", "gas_burner", &[], "wait\nflame(true)\n");
    assert!(
        status == 2 && text.contains("line 2 of the input: `flame(true)` is not possible here"),
        "{text}"
    );
}

#[test]
fn any_run_of_the_tool_can_be_loaded() {
    let folder = tempfile::tempdir().unwrap();
    let load = |command, spec, id: &[&str]| {
        faultweave(folder.path(), command, spec, &["-o", "runs.json"], "");
        faultweave(folder.path(), "sim", spec, &[&["--load", "runs.json"], id].concat(), "state\n")
    };
    assert!(
        load("causes", "gas_burner", &["--run", "Fire:false_flame+stray_spark"])
            .1
            .contains("the hazard Fire is reached")
    );
    assert!(load("verify", "gas_burner", &[]).1.contains("the invariant AirShutWhenIdle is false"));
    assert!(load("tests", "gas_burner", &[]).1.contains("holds several runs"));
    let (status, text) = load("verify", "semantics/range_error", &[]);
    assert!(status == 1 && text.contains("2 is outside the type of `M.n`"), "{text}");
}

#[test]
fn a_seed_decides_a_random_run() {
    let folder = tempfile::tempdir().unwrap();
    let random = |seed| {
        faultweave(
            folder.path(),
            "sim",
            "seat_belt",
            &["--random", "40", "--seed", seed, "--with-faults"],
            "",
        )
    };
    assert_eq!(random("1"), random("1"));
    assert_ne!(random("1"), random("2"));
}
