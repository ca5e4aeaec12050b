//! Suites in version control: ids, `--keep` and the model's hash.

use faultweave_analysis::analyse_text;
use serde_json::Value;

use super::{Folder, PUMP, RAILROAD, goal, has, list, texts};

const BELL: &str =
    "\ninput knock output ring machine Bell { initial final state Still { on knock { send ring } } }\n";

fn ids(suite: &Value) -> Vec<&str> {
    texts(list(&suite["tests"]), "id")
}

#[test]
fn the_hash_changes_with_the_meaning_and_not_with_the_layout() {
    let hash = |text: &str| analyse_text(text).model().unwrap().hash();
    assert_eq!(
        hash(RAILROAD),
        hash(&format!("// A comment.\n{}", RAILROAD.replace('\n', "\r\n\r\n").replace(" = ", "  = ")))
    );
    assert_ne!(hash(RAILROAD), hash(&RAILROAD.replace("HEADWAY = 3s", "HEADWAY = 4s")));
    let folder = Folder::with(&[("a.weave", PUMP), ("deep/b.weave", PUMP)]);
    for file in ["a.weave", "deep/b.weave"] {
        assert_eq!(
            folder.faultweave(&format!("tests {file} --cover states --format json")).json()["model_hash"],
            hash(PUMP)
        );
    }
}

#[test]
fn an_unrelated_edit_renames_no_test() {
    let folder = Folder::with(&[("a.weave", RAILROAD), ("b.weave", &format!("{RAILROAD}{BELL}"))]);
    let suite = |file| {
        folder.faultweave(&format!("tests {file} --cover transitions,hazards,failures --format json")).json()
    };
    let (before, after) = (suite("a.weave"), suite("b.weave"));
    assert!(ids(&before).contains(&"failure-f3-Gate.Open"));
    assert_eq!(Vec::from_iter(ids(&before).into_iter().filter(|id| !ids(&after).contains(id))), [""; 0]);
}

#[test]
fn keep_changes_nothing_that_is_still_valid_and_adds_what_is_missing() {
    for (spec, options) in [(RAILROAD, ""), (PUMP, " --sut Control,Bell")] {
        let folder = Folder::with(&[("a.weave", &format!("{spec}{BELL}"))]);
        folder.faultweave(&format!("tests a.weave -o old.json{options}")).expect(0);
        let renewed =
            || folder.faultweave(&format!("tests a.weave --keep old.json --format json{options}")).expect(0);
        let runs = |suite: &Value| {
            Vec::from_iter(list(&suite["tests"]).iter().map(|it| (it["id"].clone(), it["steps"].clone())))
        };
        let old = folder.json("old.json");
        assert_eq!((runs(&renewed().json()), &renewed().json()["goals"]), (runs(&old), &old["goals"]));

        folder.write(
            "a.weave",
            format!("{spec}{}input tap", BELL.replace("} } }", "} tapped: on tap { send ring } } }")),
        );
        let new = renewed().json();
        assert_eq!(runs(&new)[..ids(&old).len()], runs(&old));
        assert_eq!(ids(&new)[ids(&old).len()], "transition-Bell.tapped");
        let plain = |suite| ids(suite).into_iter().filter(|id| !id.starts_with("bug-")).count();
        assert!(plain(&new) <= plain(&old) + 2, "{:?}", ids(&new));

        folder.write("a.weave", format!("{spec}{}", BELL.replace("send ring", "send ring; send ring")));
        assert_eq!(
            goal(&renewed().says("were dropped").json(), "transition:Bell.Still#1")["status"],
            "covered"
        );
    }
}

#[test]
fn keep_does_not_believe_what_a_test_says_it_covers() {
    let old = r#"{"format": 1, "tick_ms": 1000, "tests": [{"id": "mine", "covers": ["transition:Bell.Still#1"], "start": {"outputs": []}, "steps": []}]}"#;
    let folder = Folder::with(&[("a.weave", BELL), ("old.json", old)]);
    let suite =
        folder.faultweave("tests a.weave --cover transitions --keep old.json --format json").expect(0).json();
    assert_eq!(ids(&suite), ["mine", "transition-Bell.Still-1"]);
    assert!(list(&suite["tests"][0]["covers"]).is_empty());
}

#[test]
fn run_refuses_a_suite_that_the_spec_no_longer_agrees_with() {
    if !has("python3") {
        return;
    }
    let folder = Folder::pump();
    folder.faultweave("tests a.weave --sut Control -o s.json").expect(0);
    let run = |options: &str| {
        folder.faultweave(&format!("run a.weave --suite s.json{options} -- python3 adapter.py"))
    };
    assert_eq!(run("").expect(0).err, "");
    run(" --sut Sump").expect(2).says("other machines");
    run(" --faults none").expect(2).says("injects `stop_lost`");
    folder.write("a.weave", format!("{PUMP}{BELL}"));
    run("").expect(0).says("the spec or a --set has changed");
    folder.write("a.weave", PUMP.replace("after 6s", "after 7s"));
    run("").expect(2).says("the spec disagrees with test").says("--keep s.json");

    folder.write("a.weave", PUMP);
    folder.write("s.json", folder.read("s.json").replacen("\"excluded\"", "\"unknown\"", 1));
    run("").expect(3).says("1 unknown goal");
}
