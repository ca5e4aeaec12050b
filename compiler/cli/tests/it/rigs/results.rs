//! JUnit, filters, several adapters at once, and shrinking.

use serde_json::json;

use super::{Folder, has, list, texts};

#[test]
fn junit_is_read_by_another_parser_whatever_the_adapter_writes() {
    if !has("python3") {
        return;
    }
    let folder = Folder::pump();
    folder.write(
        "bug.py",
        folder.read("bug.py").replace("self.level = value", r#"self.level = value; print("\x01]]><a & b>")"#),
    );
    let report = folder
        .faultweave("run a.weave --sut Control --junit out.xml --format json -- python3 bug.py")
        .expect(1)
        .json();
    let script = "import json, xml.etree.ElementTree as tree
root = tree.parse('out.xml').getroot()
cases = [[it.get('name'), 'pass' if it.find('failure') is None else 'fail'] for it in root.iter('testcase')]
print(json.dumps([int(root[0].get('tests')), int(root[0].get('failures')), cases]))
assert 'pump(true)' in next(root.iter('failure')).get('message') and any('<a & b>' in it.text for it in root.iter('system-err'))";
    let cases = Vec::from_iter(list(&report["results"]).iter().map(|it| json!([it["id"], it["verdict"]])));
    assert_eq!(
        folder.execute(&["python3", "-c", script]).expect(0).json(),
        json!([cases.len(), report["failed"], cases])
    );
}

#[test]
fn a_failed_test_is_shrunk_to_a_run_that_is_itself_a_failing_test() {
    if !has("python3") {
        return;
    }
    let folder = Folder::pump();
    folder.write("bug.py", folder.read("adapter.py").replace("== 6000", "== 7000"));
    let options = "--sut Control --cover usage --uses 8 --use-length 60 --format json";
    let report = folder
        .faultweave(&format!("run a.weave {options} --shrink-time 60 -- python3 bug.py"))
        .expect(1)
        .json();
    assert_eq!(report["failed_requirements"], json!(["R3"]));
    let longest = list(&report["results"]).iter().max_by_key(|it| it["step"].as_u64()).unwrap();
    let shrunk = &longest["shrunk"];
    assert!(list(&shrunk["steps"]).len() < longest["step"].as_u64().unwrap() as usize, "{longest:#}");
    folder.write("s.json", json!({"format": 1, "tick_ms": 1000, "tests": [shrunk]}).to_string());
    folder.faultweave("run a.weave --sut Control --suite s.json -- python3 bug.py").expect(1);
    folder.faultweave("run a.weave --sut Control --suite s.json -- python3 adapter.py").expect(0);
}

#[test]
fn shrinking_leaves_only_the_steps_that_matter() {
    if !has("python3") {
        return;
    }
    let spec = "input a input b output seen machine M { initial final state S { on a on b { send seen } } }";
    let adapter = "import sys\nfor line in sys.stdin:\n    n = 0 if 'reset' in line else n + ('\"b\"' in line)\n    \
        print('{\"outputs\": [%s]}' % ('{\"name\": \"seen\"}' if '\"b\"' in line and n < 3 else ''), flush=True)";
    let folder = Folder::with(&[("a.weave", spec), ("bug.py", adapter)]);
    let report = folder
        .faultweave("run a.weave --cover usage --uses 5 --format json -- python3 bug.py")
        .expect(1)
        .json();
    let longest = list(&report["results"]).iter().max_by_key(|it| it["step"].as_u64()).unwrap();
    assert_eq!(texts(list(&longest["shrunk"]["steps"]), "input"), ["b", "b", "b"]);
}

#[test]
fn several_adapters_give_the_report_of_one() {
    if !has("python3") {
        return;
    }
    let folder = Folder::pump();
    let noting = "import os\nopen('job' + os.environ['FAULTWEAVE_JOB'], 'w')\nimport bug\nbug.main()";
    folder.write("noting.py", noting);
    let run = |jobs| {
        folder
            .faultweave(&format!(
                "run a.weave --sut Control --cover usage --uses 7{jobs} -- python3 noting.py"
            ))
            .expect(1)
            .out
    };
    let alone = run("");
    assert!(!folder.path("job2").exists());
    assert_eq!(run(" --jobs 3"), alone);
    assert!(folder.path("job3").exists());
}

#[test]
fn a_filter_takes_ids_and_goals_and_must_match() {
    let folder = Folder::pump();
    let ids = |filter: &str| {
        let command = format!("export a.weave --to csv --cover usage,hazards --uses 12 --filter {filter}");
        let table = folder.faultweave(&command).expect(0).out;
        let mut ids = Vec::from_iter(table.lines().skip(1).map(|row| row.split(',').next().unwrap()));
        ids.dedup();
        ids.join(" ")
    };
    assert_eq!(ids("usage-1"), "usage-1");
    assert_eq!(ids("us*:1"), "usage-1 usage-10 usage-11 usage-12");
    assert_eq!(ids("RunsDry --filter usage-2"), "hazard-RunsDry usage-2");
    folder
        .faultweave("run a.weave --cover states --filter nothing -- adapter")
        .expect(2)
        .says("matches no test");
}

#[test]
fn a_result_never_replaces_an_input() {
    let folder = Folder::pump();
    folder.write("b.weave", "import \"a.weave\"");
    folder.write("a.dft", "toplevel a; a lambda=1;");
    folder.write("log.jsonl", "{\"reset\": true, \"outputs\": []}");
    folder.faultweave("tests a.weave --cover transitions -o suite.json").expect(0);
    folder.faultweave("causes a.weave --tree -o tree.weave");
    folder.faultweave("export tree.weave --to open-psa -o a.xml").expect(0);
    for (command, input) in [
        ("causes a.weave --tree -o", "./a.weave"),
        ("tests b.weave --cover states -o", "a.weave"),
        ("export a.weave --suite suite.json --to csv -o", "suite.json"),
        ("monitor a.weave log.jsonl -o", "log.jsonl"),
        ("fta a.dft -o", "a.dft"),
        ("fta a.xml --format text -o", "a.xml"),
    ] {
        let before = folder.read(input);
        folder.faultweave(&format!("{command} {input}")).expect(2).says("is an input of this command");
        assert_eq!(folder.read(input), before);
    }
    folder.faultweave("tests a.weave --keep suite.json -o suite.json").expect(0);
}
