//! The command as a whole: its reports, its exit status, and signals.

use std::fs;
use std::process::{Command, Output};

use serde_json::{Value, json};

#[path = "../../../runner/tests/it/harness.rs"]
mod harness;

use harness::{FOLDER, MOCK};

fn run(flags: &[&str], mode: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_faultweave"));
    command.current_dir(FOLDER).args(["run", "lamp.weave"]).args(flags).arg("--").arg(&*MOCK).arg(mode);
    command
}

/// The exit status, stdout and stderr.
fn told(output: Output) -> (i32, String, String) {
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

fn run_suite(flags: &[&str], mode: &str) -> (i32, String, String) {
    told(run(&[&["--suite", "lamp.json"], flags].concat(), mode).output().unwrap())
}

#[test]
fn a_right_implementation_passes() {
    let report = "pass   t1  3 steps\npass   t2  2 steps\npass   t3  1 step\n\n3 passed, 0 failed\n";
    assert_eq!(run_suite(&[], "right"), (0, report.into(), String::new()));
}

#[test]
fn a_failure_shows_the_steps_the_difference_and_the_line_of_the_spec() {
    let (status, report, _) = run_suite(&[], "never-dims");
    assert_eq!(status, 1);
    assert_eq!(
        report,
        "\
fail   t1  at step 3 of 3
pass   t2  2 steps
pass   t3  1 step

t1 failed at step 3 of 3
     0  start
     1  set(1)   -> shine(1)
     2  wait 2s
     3  wait 1s

    expected   actual     expected because of
  x shine(0)   nothing    lamp.weave:11:29  send shine(0)

  Before this step the spec is in Lamp.Lit.
  In this step it takes:
    Lamp.dim   lamp.weave:11:5
      traces R1: The lamp goes out after 3 s.

Requirements with a failed test:
  R1  The lamp goes out after 3 s.

2 passed, 1 failed
"
    );

    let report: Value = serde_json::from_str(&run_suite(&["--format", "json"], "never-dims").1).unwrap();
    let failure = json!({
        "id": "t1", "verdict": "fail", "step": 3, "expected": [{"name": "shine", "args": [0]}], "actual": [],
        "sources": [{"file": "lamp.weave", "line": 11, "column": 29}], "stderr": "",
        "message": "`shine(0)` did not come", "digest": "3a9a1271be48c700",
        "cause": "`shine` does not come in a wait, in Lamp.Lit",
    });
    let results = json!([failure,
        {"id": "t2", "verdict": "pass", "digest": "8971efc3a9df0d4c"},
        {"id": "t3", "verdict": "pass", "digest": "1eb8b7dcdb4e0d0b"},
    ]);
    assert_eq!(
        report,
        json!({
            "format": 1, "passed": 2, "failed": 1, "errors": 0, "not_run": 0, "unknown_goals": 0,
            "failed_requirements": ["R1"], "failed_failures": [], "results": results,
            "tolerances_ms": {}, "slack_ms": null, "adapters": [format!("{} never-dims", MOCK.display())],
        })
    );
}

#[test]
fn an_error_shows_the_adapters_stderr_as_plain_text() {
    let (status, report, _) = run_suite(&[], "dies");
    assert_eq!(status, 1);
    assert!(
        report.ends_with("stderr ends with:\n  | the bulb has blown\n\n2 passed, 0 failed, 1 error\n"),
        "{report}"
    );
}

#[test]
fn a_bad_exit_after_the_last_test_is_an_error() {
    for (mode, flags, passed, errors) in
        [("leaks", "", 2, 1), ("aborts", "", 2, 1), ("leaks-slowly", "", 2, 1), ("leaks", "--jobs=2", 1, 2)]
    {
        let flags = Vec::from_iter(flags.split_whitespace().chain(["--format=json", "--timeout=60"]));
        let (status, report, _) = run_suite(&flags, mode);
        let report: Value = serde_json::from_str(&report).unwrap();
        assert_eq!(
            (status, &report["passed"], &report["errors"]),
            (1, &json!(passed), &json!(errors)),
            "{mode}"
        );
        let last = &report["results"][2];
        assert_eq!((&last["verdict"], &last["stderr"]), (&json!("error"), &json!("12 bytes leaked\n")));
        assert!(last["message"].as_str().unwrap().starts_with("the adapter failed after its last reply ("));
    }
}

#[test]
fn a_bad_exit_hides_no_failure() {
    let (status, report, _) = run_suite(&["--filter=t1"], "never-dims-and-leaks");
    assert!(status == 1 && report.ends_with("\n0 passed, 1 failed\n"), "{report}");
    assert!(
        report.contains("  | 12 bytes leaked\n  | the adapter failed after its last reply ("),
        "{report}"
    );
    let (status, report, messages) = run_suite(&[], "never-dims-and-leaks");
    assert!(
        messages.contains("while failed tests were shrunk, the adapter failed after its last reply"),
        "{messages}"
    );
    assert!(status == 1 && report.ends_with("\n1 passed, 1 failed, 1 error; 2 causes\n"), "{report}");
}

#[test]
fn junit_shows_a_bad_exit_and_undecided_goals() {
    let folder = tempfile::tempdir().unwrap();
    let [suite, junit] = ["suite.json", "out.xml"].map(|name| folder.path().join(name));
    let mut stored: Value =
        serde_json::from_slice(&fs::read(format!("{FOLDER}/lamp.json")).unwrap()).unwrap();
    stored["goals"] = json!([{"id": "transition:Lamp.dim", "status": "unknown"}]);
    fs::write(&suite, stored.to_string()).unwrap();
    let flags = ["--suite", suite.to_str().unwrap(), "--junit", junit.to_str().unwrap()];
    assert_eq!(told(run(&flags, "leaks").output().unwrap()).0, 1);
    let xml = fs::read_to_string(junit).unwrap();
    assert!(xml.contains(r#"tests="4" failures="0" errors="1" skipped="1""#), "{xml}");
    assert!(xml.contains("12 bytes leaked") && xml.contains("no test for 1 undecided goal"), "{xml}");
}

#[test]
fn junit_fits_the_schema_of_the_xunit_plugin() {
    let Some(schema) = std::env::var_os("FAULTWEAVE_JUNIT_SCHEMA") else {
        return crate::skip("the schema of JUnit");
    };
    let folder = tempfile::tempdir().unwrap();
    let [suite, junit] = ["suite.json", "out.xml"].map(|name| folder.path().join(name));
    let mut stored: Value =
        serde_json::from_slice(&fs::read(format!("{FOLDER}/lamp.json")).unwrap()).unwrap();
    stored["goals"] = json!([{"id": "transition:Lamp.dim", "status": "unknown"}]);
    fs::write(&suite, stored.to_string()).unwrap();
    let flags = ["--suite", suite.to_str().unwrap(), "--junit", junit.to_str().unwrap()];
    assert_eq!(told(run(&flags, "never-dims-and-leaks").output().unwrap()).0, 1);
    let xml = fs::read_to_string(&junit).unwrap();
    assert!(["<failure ", "<error ", "<skipped "].iter().all(|it| xml.contains(it)), "{xml}");
    let Ok(output) =
        std::process::Command::new("xmllint").args(["--noout", "--schema"]).arg(schema).arg(junit).output()
    else {
        return crate::skip("xmllint");
    };
    assert!(output.status.success(), "{output:?}");
}

#[test]
fn an_adapter_that_run_has_to_stop_is_no_error() {
    let (status, report, messages) = run_suite(&["--timeout=2"], "lingers");
    assert!(status == 0 && report.ends_with("\n3 passed, 0 failed\n"), "{report}");
    assert!(
        messages.starts_with("warning: the adapter was stopped, since it did not exit within 2s"),
        "{messages}"
    );
}

#[test]
fn a_suite_that_is_not_the_specs_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("suite.json");
    let right = fs::read_to_string(format!("{FOLDER}/lamp.json")).unwrap();
    let try_suite = |text: &str| {
        fs::write(&path, text).unwrap();
        told(run(&["--suite", path.to_str().unwrap()], "right").output().unwrap())
    };
    for (text, message) in [
        (
            right.replace("\"wait_ms\": 2000", "\"wait_ms\": 1000"),
            "test `t1`: at step 3: the spec gives no output",
        ),
        (right.replace("[3]", "[4]"), "test `t3`: at step 1: 4 is not a value"),
        (right.replace("\"set\"", "\"get\""), "no input `get`"),
        (right.replace("\"tick_ms\": 1000", "\"tick_ms\": 500"), "its tick is 500 ms"),
        (right.replace("\"format\": 1", "\"format\": 2"), "format 2"),
        (right.replace("t3", "t2"), "two of its tests have the id `t2`"),
        (right.replace("\"id\": \"t2\"", "\"id\": \"t2\", \"failure\": \"F9\""), "no failure `F9`"),
        (right[..200].to_owned(), "is not a suite"),
        (r#"{"format": 1, "tick_ms": 1000, "tests": []}"#.to_owned(), "no tests"),
    ] {
        let (status, report, messages) = try_suite(&text);
        assert!(status == 2 && report.is_empty() && messages.contains(message), "{message}: {messages}");
    }
    assert_eq!(try_suite(&format!("\u{feff}{}", right.replace('\n', "\r\n"))).0, 0);
}

#[cfg(unix)]
#[test]
fn a_signal_ends_every_process_and_gives_the_verdicts_so_far() {
    use harness::{assert_all_ended, eventually};

    // The last test has not passed until the adapter has ended.
    for (signal, mode, tally) in [
        ("INT", "parent-hangs", "1 passed, 0 failed; interrupted with 2 tests not run\n"),
        ("TERM", "parent-hangs", "1 passed, 0 failed; interrupted with 2 tests not run\n"),
        ("INT", "lingers", "2 passed, 0 failed; interrupted with 1 test not run\n"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let mut command = run(&["--suite", "lamp.json", "--timeout", "60"], mode);
        let child = command.arg(folder.path()).stdout(std::process::Stdio::piped()).spawn().unwrap();
        eventually("the adapter hung", || folder.path().join("hanging").exists());
        assert!(
            Command::new("sh")
                .arg("-c")
                .arg(format!("kill -{signal} {}", child.id()))
                .status()
                .unwrap()
                .success()
        );
        let (status, report, _) = told(child.wait_with_output().unwrap());
        assert!(status == 3 && report.ends_with(tally), "{report}");
        assert_all_ended(folder.path());
    }
}
