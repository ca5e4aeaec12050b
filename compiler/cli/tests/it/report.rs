//! `faultweave report`.

use faultweave_model::suite::Suite;
use serde_json::json;

use crate::faultweave;
use crate::folder::Folder;

const SPEC: &str = r#"input press  output lit
requirement Lights "=1+1 </script> \"q\" | `x`"
requirement Orphan "Nothing does this."
requirement Dead "Nothing can do this."
requirement Proved "This is only checked."
machine M {
  initial final state A { go: on press -> B { send lit } traces Lights }
  final state B { never: on press if M is A traces Dead }
}
invariant Sound = M is A || M is B traces Proved
"#;

/// The status and the output of a report on `spec`, with `verdict` as the result of the test of `SPEC`.
fn report(spec: &str, verdict: &str, options: &str) -> (i32, String, String) {
    let (_, suite, _) =
        faultweave(&[("s.weave", SPEC.as_bytes())], "tests s.weave --cover transitions --format json");
    let suite: Suite = serde_json::from_str(&suite).unwrap();
    let results =
        suite.tests.iter().map(|test| json!({"id": test.id, "verdict": verdict, "digest": test.digest()}));
    let results = json!({
        "format": 1, "passed": 0, "failed": 0, "errors": 0, "not_run": 0, "unknown_goals": 0,
        "failed_requirements": [], "failed_failures": [], "tolerances_ms": {}, "slack_ms": 900, "adapters": ["rig"],
        "results": Vec::from_iter(results),
    });
    let results = results.to_string();
    let files = [("s.weave", spec.as_bytes()), ("r.json", results.as_bytes())];
    faultweave(&files, format!("report s.weave --cover transitions {options}").trim())
}

/// The last two columns of each row of the traceability.
fn outcomes(verdict: &str, options: &str) -> Vec<String> {
    let (_, csv, _) = report(SPEC, verdict, &format!("--format csv {options}"));
    let last_two = |line: &str| line.rsplitn(3, ',').take(2).collect::<Vec<_>>().join(" ");
    csv.lines().skip(1).map(last_two).collect()
}

#[test]
fn each_gap_is_marked() {
    let rest = ["yes nothing traces to it", "yes no test", " holds"];
    for (verdict, options, first) in [
        ("pass", "--results r.json", " pass"),
        ("fail", "--results r.json", "yes fail"),
        ("pass", "", "yes not run"),
    ] {
        let rows = outcomes(verdict, options);
        assert!(rows[0] == first && rows[1..4] == rest && rows[4].starts_with("yes"), "{rows:?}");
    }
}

#[test]
fn it_leads_with_what_is_wrong() {
    let (status, page, _) = report(SPEC, "error", "--results r.json");
    let first = page.split("<li>").nth(1).unwrap();
    assert!(status == 1 && first.contains("the implementation fails 1 of 1 test"), "{first}");
    assert_eq!(report(SPEC, "pass", "--results r.json").0, 0);
}

#[test]
fn the_result_of_another_test_is_refused() {
    let (status, page, error) = report(&SPEC.replace("send lit", ""), "pass", "--results r.json");
    assert!(status == 2 && page.is_empty() && error.contains("has no test with the steps"), "{error}");
}

#[test]
fn titles_stay_text() {
    let (_, page, _) = report(SPEC, "pass", "");
    assert!(page.contains("=1+1 &lt;/script&gt; &quot;q&quot; | `x`") && !page.contains("script>"));
    let (_, csv, _) = report(SPEC, "pass", "--format csv");
    assert!(csv.contains("Lights,\"'=1+1 </script> \"\"q\"\" |"), "{csv}");
}

#[test]
fn it_states_its_basis_and_is_the_same_on_any_number_of_threads() {
    let spec = format!(
        "{SPEC} const N = 1  fault a permanent  fault b permanent  hazard H = active(a) && active(b)"
    );
    let [one, two] =
        [1, 2].map(|jobs| report(&spec, "pass", &format!("--set N=2 --max-faults 1 --jobs {jobs}")).1);
    assert_eq!(one, two);
    for words in
        [env!("CARGO_PKG_VERSION"), "N = 2", "only runs with at most 1 fault were considered", "not complete"]
    {
        assert!(one.contains(words), "{words}");
    }
    assert!(!one.contains("unreachable"));
}

#[test]
fn the_files_that_were_read_are_not_replaced() {
    let suite = br#"{"format": 1, "tick_ms": 1000, "tests": []}"#;
    let diff = faultweave(
        &[("s.weave", SPEC.as_bytes()), ("t.json", suite)],
        "diff s.weave s.weave --suite t.json -o t.json",
    );
    for (status, _, error) in [report(SPEC, "pass", "--results r.json --format html -o r.json"), diff] {
        assert!(status == 2 && error.contains("is an input of this command"), "{error}");
    }
}

#[test]
fn a_goal_is_not_called_infeasible_on_the_word_of_an_older_suite() {
    let folder = Folder::with(&[("s.weave", SPEC)]);
    folder.faultweave("tests s.weave --cover transitions -o suite.json").expect(0);
    folder.faultweave("report s.weave --suite suite.json").expect(0).says("<td>infeasible</td>");
    folder.write("s.weave", SPEC.replace("if M is A", "if M is B"));
    let page = folder.faultweave("report s.weave --suite suite.json").expect(3).out;
    assert!(!page.contains("<td>infeasible</td>") && page.contains("no test covers this"));
}

#[test]
fn a_pass_counts_only_on_the_terms_that_it_was_earned_on() {
    let (status, _, error) =
        report(&SPEC.replace("output lit", "tick 1s output lit within 1s"), "pass", "--results r.json");
    assert!(status == 2 && error.contains("other tolerances"), "{error}");
    let timed = format!("tick 1s {SPEC} machine Clock {{ initial final state S {{ every 1s {{}} }} }}");
    let folder =
        Folder::with(&[("s.weave", &timed), ("t.json", r#"{"format": 1, "tick_ms": 1000, "tests": []}"#)]);
    let mut results = json!({"format": 1, "tolerances_ms": {}, "slack_ms": 900, "adapters": ["./rig"]});
    ["passed", "failed", "errors", "not_run", "unknown_goals"].iter().for_each(|it| results[it] = json!(0));
    ["failed_requirements", "failed_failures", "results"].iter().for_each(|it| results[it] = json!([]));
    folder.write("r.json", results.to_string());
    let page = folder.faultweave("report s.weave --suite t.json --results r.json");
    page.says("./rig").says("real, with a slack of 900ms").says("a tick off may have passed");
}

#[test]
fn a_failure_that_its_tests_do_not_show_is_a_gap() {
    let row = |effect: &str| {
        let spec = format!(
            "{SPEC} fault f permanent {{ {effect} }} failures T {{ failure F {{ fault: f; applies: M.A; traces: Orphan }} }}"
        );
        let csv = Folder::with(&[("s.weave", &spec)]).faultweave("report s.weave --format csv").out;
        csv.lines().find(|line| line.starts_with("Orphan")).unwrap().to_owned()
    };
    assert!(row("block M.never").ends_with("its tests would pass without it,yes"));
    assert!(row("block M.go").ends_with("not run,yes"));
}

#[test]
fn a_transition_counts_as_tested_only_where_an_output_shows_it() {
    let spec = r#"input arm  input fire  output bang
        requirement Arms "It can be armed."
        machine M { var armed: bool = false
          initial state S { arm: on arm { armed = true } traces Arms  on fire if armed { send bang } } }"#;
    let folder = Folder::with(&[("s.weave", spec)]);
    let start = json!({"outputs": []});
    let test = json!({"id": "t", "start": start, "steps": [{"input": "arm", "outputs": []}]});
    folder.write("arm.json", json!({"format": 1, "tick_ms": 1000, "tests": [test]}).to_string());
    folder.faultweave("report s.weave --format csv --suite arm.json").says("its tests would pass without it");
    folder.faultweave("report s.weave --format csv").says(",not run,");
}
