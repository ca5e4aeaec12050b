//! `--format sarif` and `--format github`.

use std::collections::BTreeSet;
use std::process::Command;

use serde_json::{Value, json};

use crate::{faultweave, skip};

const SPEC: &str = r#"input go
machine M { initial final state A { on go -> B } final state B }
invariant `a, b: 100%` "</script> \"q\" | {0} [x](y)\n::error::`" = M is A
"#;

fn run(spec: &str, args: &str) -> (i32, String) {
    let (status, out, _) =
        faultweave(&[("sub/ä#1.weave", spec.as_bytes())], &format!("{args} sub/ä#1.weave"));
    (status, out)
}

#[test]
fn a_violation_has_its_place_and_its_run() {
    let (status, out) = run(SPEC, "verify --format sarif");
    let log: Value = serde_json::from_str(&out).unwrap();
    let (result, rules) = (&log["runs"][0]["results"][0], &log["runs"][0]["tool"]["driver"]["rules"]);
    assert_eq!(
        (status, &result["ruleId"], &result["level"]),
        (1, &json!("invariant:a, b: 100%"), &json!("error"))
    );
    assert_eq!(
        result["locations"][0]["physicalLocation"],
        json!({"artifactLocation": {"uri": "sub/%C3%A4%231.weave"}, "region": {"startLine": 3, "startColumn": 11, "endLine": 3, "endColumn": 23}})
    );
    assert_eq!(result["codeFlows"][0]["threadFlows"][0]["locations"].as_array().unwrap().len(), 2);
    assert_eq!(rules[0]["shortDescription"]["text"], "</script> \"q\" | {{0}} \\[x\\](y)\n::error::`");
}

#[test]
fn each_rule_has_help_and_each_finding_a_fingerprint_that_outlasts_an_edit() {
    let twice = "invariant I = nothing || nothing";
    for (spec, command, help, findings) in
        [(SPEC, "verify", "searches the runs", 1), (twice, "check", "Check its spelling", 2)]
    {
        let [before, after] =
            [spec.to_owned(), format!("// A remark.\n\n  {spec}\n// Another.")].map(|spec| {
                let log: Value =
                    serde_json::from_str(&run(&spec, &format!("{command} --format sarif")).1).unwrap();
                let rule = &log["runs"][0]["tool"]["driver"]["rules"][0];
                assert!(rule["help"]["text"].as_str().unwrap().contains(help), "{rule}");
                assert!(rule["fullDescription"]["text"].is_string(), "{rule}");
                let results = log["runs"][0]["results"].as_array().unwrap().iter();
                BTreeSet::from_iter(results.map(|it| {
                    it["partialFingerprints"]["primaryLocationLineHash"].as_str().unwrap().to_owned()
                }))
            });
        assert_eq!((before.len(), &before), (findings, &after));
    }
}

#[test]
fn a_workflow_command_is_one_line() {
    let (_, out) = run(SPEC, "verify --format github");
    assert!(
        out.starts_with("::error file=sub/ä#1.weave,line=3,col=11,title=invariant%3Aa%2C b%3A 100%25::"),
        "{out}"
    );
    assert_eq!(out.lines().count(), 1);
}

#[test]
fn a_spec_with_errors_is_never_a_clean_log() {
    for command in ["check", "verify"] {
        let (status, out) = run("invariant I = nothing", &format!("{command} --format github"));
        assert!(status == 1 && out.starts_with("::error file=sub/ä#1.weave,line=1,col=15,"), "{out}");
    }
}

#[test]
fn the_logs_fit_the_schema() {
    let Some(schema) = std::env::var_os("FAULTWEAVE_SARIF_SCHEMA") else {
        return skip("the schema of SARIF");
    };
    let folder = tempfile::tempdir().unwrap();
    let cases = [
        (SPEC, "verify"),
        (SPEC, "check"),
        ("invariant I = nothing", "check"),
        ("machine M { initial state S state T }", "verify"),
    ];
    let logs = cases.iter().enumerate().map(|(number, (spec, command))| {
        let path = folder.path().join(format!("{number}.json"));
        std::fs::write(&path, run(spec, &format!("{command} --format sarif")).1).unwrap();
        path
    });
    let Ok(output) = Command::new("check-jsonschema")
        .args(["--regex-variant=python", "--schemafile"])
        .arg(schema)
        .args(logs)
        .output()
    else {
        return skip("check-jsonschema");
    };
    assert!(output.status.success(), "{output:?}");
}
