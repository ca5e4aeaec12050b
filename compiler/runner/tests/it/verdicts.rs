//! The verdicts that each kind of adapter gets.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use faultweave_model::suite::{Action, Suite, Test};
use faultweave_runner::{Clock, Endpoint, Outcome, Settings, Trouble, Verdict, run};
use tempfile::TempDir;

use crate::harness::{MOCK, assert_all_ended, notes};

/// For an adapter that is meant to answer. No test waits this long.
const AMPLE: Duration = Duration::from_secs(30);
/// For one that is meant to hang.
const SHORT: Duration = Duration::from_secs(1);

struct Trial {
    folder: TempDir,
    tests: Vec<Test>,
    settings: Settings,
}

impl Trial {
    fn new(mode: &str) -> Trial {
        let folder = tempfile::tempdir().unwrap();
        let words = vec![MOCK.clone().into(), mode.into(), folder.path().into()];
        let settings = Settings {
            timed: None,
            endpoint: Endpoint::Command { words, directory: None, job: 1 },
            clock: Clock::Virtual,
            tick_ms: 1000,
            tolerances: Default::default(),
            step_timeout: AMPLE,
            reset_timeout: AMPLE,
            verbose: false,
            interrupted: Arc::new(|| false),
            listener: Arc::new(|_| {}),
        };
        let suite: Suite = serde_json::from_str(include_str!("lamp.json")).unwrap();
        Trial { folder, tests: suite.tests, settings }
    }

    /// An adapter whose reply to the second step of the second test is this line.
    fn saying(line: &str) -> Trial {
        let mut trial = Trial::new("says");
        trial.command().push(line.into());
        trial
    }

    fn command(&mut self) -> &mut Vec<std::ffi::OsString> {
        let Endpoint::Command { words, .. } = &mut self.settings.endpoint else { unreachable!() };
        words
    }

    /// Runs the tests, and checks their verdicts and that no process is left.
    #[track_caller]
    fn expect(&self, verdicts: &str) -> Vec<Outcome> {
        let outcomes = run(&self.tests, &self.settings, |_| {});
        let words = outcomes.iter().map(|outcome| match outcome.verdict {
            Verdict::Pass => "pass",
            Verdict::Fail { .. } => "fail",
            Verdict::Error { trouble: Trouble::GivenUp, .. } => "untried",
            Verdict::Error { .. } => "error",
        });
        assert_eq!(words.collect::<Vec<_>>().join(" "), verdicts, "{outcomes:#?}");
        assert_all_ended(self.folder.path());
        outcomes
    }

    fn starts(&self) -> usize {
        notes(self.folder.path(), "pids").len()
    }
}

#[track_caller]
fn assert_error(outcome: &Outcome, at: usize, message: &str) {
    let Verdict::Error { step, trouble } = &outcome.verdict else { panic!("{outcome:?}") };
    assert!(*step == at && trouble.to_string().contains(message), "step {step}: {trouble}");
}

#[test]
fn requests_are_the_steps_without_their_outputs() {
    let mut trial = Trial::new("right");
    trial.tests.truncate(2);
    trial.tests[1].failure = Some("F1".into());
    trial.tests[1].run.start.choices = vec![5.into()];
    trial.tests[1].run.steps[0].response.choices = vec!["Red".into()];
    trial.expect("pass pass");
    let requests = [
        r#"{"reset":true}"#,
        r#"{"input":"set","args":[1]}"#,
        r#"{"wait_ms":2000}"#,
        r#"{"wait_ms":1000}"#,
        r#"{"reset":true,"choices":[5],"failure":"F1"}"#,
        r#"{"input":"set","args":[1],"choices":["Red"]}"#,
        r#"{"input":"set","args":[2]}"#,
    ];
    assert_eq!(notes(trial.folder.path(), "requests"), requests);
    assert_eq!(trial.starts(), 1);
}

#[test]
fn harmless_habits_pass() {
    for mode in ["windows", "chatty", "parent"] {
        Trial::new(mode).expect("pass pass pass");
    }
    Trial::saying(r#"{"outputs":[{"args":[2],"name":"shine"}],"error":null,"at":3}"#)
        .expect("pass pass pass");
}

#[test]
fn wrong_outputs_fail_and_need_no_restart() {
    let right = r#"{"name":"shine","args":[2]}"#;
    for outputs in [
        "",
        r#"{"name":"shine","args":[3]}"#,
        r#"{"name":"shine","args":["2"]}"#,
        r#"{"name":"shine","args":[2.5]}"#,
        r#"{"name":"shine","args":[2,2]}"#,
        r#"{"name":"shine"}"#,
        &format!("{right},{right}"),
        &format!(r#"{right},{{"name":"undeclared","args":[]}}"#),
    ] {
        let trial = Trial::saying(&format!(r#"{{"outputs":[{outputs}]}}"#));
        assert!(matches!(trial.expect("pass fail pass")[1].verdict, Verdict::Fail { step: 2, .. }));
        assert_eq!(trial.starts(), 1);
    }
}

#[test]
fn nonsense_is_an_error_and_the_adapter_is_restarted() {
    for (line, message) in [
        ("lamp \x1b[1mon", "is not JSON: lamp \\u{1b}[1mon"),
        (r#"{"outputs":[]} {"outputs":[]}"#, "is not JSON"),
        (&"[".repeat(10_000), "is not JSON"),
        ("[[]]", "is not a JSON object"),
        ("{}", "has no list \"outputs\""),
        (r#"{"outputs":null}"#, "has no list \"outputs\""),
        (r#"{"outputs":[["shine",[2]]]}"#, "has an output that is not"),
        (r#"{"outputs":[{"name":"shine","args":2}]}"#, "has an output that is not"),
        (
            r#"{"error":"no such level","outputs":[{"name":"shine","args":[2]}]}"#,
            "reported an error: no such level",
        ),
    ] {
        let trial = Trial::saying(line);
        assert_error(&trial.expect("pass error pass")[1], 2, message);
        assert_eq!(trial.starts(), 2);
    }
}

#[test]
fn a_death_is_told_with_its_status_and_stderr() {
    // The second leaves a child that holds stdout open.
    for mode in ["dies", "parent-dies"] {
        let outcomes = Trial::new(mode).expect("pass error pass");
        assert_error(&outcomes[1], 2, ": 7)");
        assert!(outcomes[1].stderr.contains("blown"));
    }
}

#[test]
fn a_hang_times_out() {
    let mut trial = Trial::new("parent-hangs");
    trial.settings.step_timeout = SHORT;
    assert_error(&trial.expect("pass error pass")[1], 2, "did not reply within 1s");
}

#[test]
fn an_adapter_that_never_answers_is_started_once() {
    for mode in ["mute", "floods-blank-lines"] {
        let mut trial = Trial::new(mode);
        trial.settings.reset_timeout = SHORT;
        // More than a pipe holds, for an adapter that does not read.
        trial.tests[0].failure = Some("F".repeat(1 << 20));
        assert_error(&trial.expect("error untried untried")[0], 0, "did not reply");
        assert_eq!(trial.starts(), 1);
    }
    assert_error(&Trial::new("endless-line").expect("error untried untried")[0], 0, "longer than 4 MiB");

    let mut trial = Trial::new("right");
    *trial.command() = vec![trial.folder.path().join("missing").into()];
    assert_error(&trial.expect("error untried untried")[0], 0, "cannot start");
}

#[test]
fn an_adapter_that_does_not_come_back_is_given_up() {
    let mut trial = Trial::new("dies-for-good");
    trial.tests.extend(vec![trial.tests[2].clone(); 3]);
    trial.expect("pass error error error error untried");
}

#[test]
fn a_line_too_many_is_never_a_pass() {
    assert_error(&Trial::new("last-word").expect("pass pass error")[2], 1, "more lines than it got requests");

    let mut trial = Trial::new("twice");
    trial.tests.truncate(2);
    assert_error(&trial.expect("pass error")[1], 2, "more lines than it got requests");

    // Every line of the flood is the right reply to this test.
    let mut trial = Trial::new("floods");
    trial.tests.truncate(1);
    trial.tests[0].run.steps.retain(|step| step.action == Action::Wait { wait_ms: 2000 });
    trial.expect("error");
}

#[test]
fn a_stop_keeps_the_verdicts_so_far() {
    let mut trial = Trial::new("parent");
    let flag = Arc::new(AtomicBool::new(false));
    let seen = flag.clone();
    trial.settings.interrupted = Arc::new(move || seen.load(Ordering::Relaxed));
    let stop = |done| flag.store(done == 1, Ordering::Relaxed);
    let verdicts = Vec::from_iter(run(&trial.tests, &trial.settings, stop).into_iter().map(|it| it.verdict));
    assert_eq!(verdicts, [Verdict::Pass]);
    assert_all_ended(trial.folder.path());
}
