//! `--shard` and `merge`, with GNU parallel as the scheduler.

use serde_json::Value;

use super::{Folder, RAILROAD, has, list};

/// Runs three shards of a command into `1.json` to `3.json`.
fn in_shards(folder: &Folder, command: &str, adapter: &str) {
    let line = format!("{command} --shard {{}}/3 -o {{}}.json{adapter}");
    let words = ["parallel", "--will-cite", "--quote", env!("CARGO_BIN_EXE_faultweave")].into_iter();
    folder.execute(&Vec::from_iter(words.chain(line.split(' ')).chain([":::", "1", "2", "3"])));
}

fn sorted(items: &Value, keys: [&str; 2]) -> Vec<String> {
    let mut all = Vec::from_iter(list(items).iter().map(|it| format!("{} {}", it[keys[0]], it[keys[1]])));
    all.sort();
    all
}

#[test]
fn shards_of_a_suite_have_each_goal_once() {
    if !has("parallel") {
        return;
    }
    let (folder, command) = (
        Folder::with(&[("a.weave", RAILROAD)]),
        "tests a.weave --cover transitions,causes,failures,usage --uses 9",
    );
    in_shards(&folder, command, "");
    let whole = folder.faultweave(&format!("{command} --format json")).json();
    folder.faultweave("merge 3.json 1.json 2.json -o all.json").expect(0);
    assert_eq!(
        sorted(&folder.json("all.json")["goals"], ["id", "status"]),
        sorted(&whole["goals"], ["id", "status"])
    );
    assert!(["1.json", "2.json", "3.json"].iter().all(|it| list(&folder.json(it)["goals"]).len() > 5));
    folder.faultweave("export a.weave --suite all.json --to csv").expect(0);
    folder.faultweave("export a.weave --suite 2.json --to csv").expect(0).says("only shard 2/3");

    folder.faultweave("merge 1.json 3.json").expect(2).says("it lacks `--shard 2/3`");
    folder.faultweave("merge 1.json 2.json 2.json").expect(2).says("both shard 2/3");
    folder.faultweave("merge all.json").expect(2).says("with --shard");
    folder.faultweave(&format!("{command} --set HEADWAY=4s --shard 2/3 -o 2.json")).expect(0);
    folder.faultweave("merge 1.json 2.json 3.json").expect(2).says("different jobs");
    folder.faultweave("tests a.weave --shard 0/3").expect(2).says("from 1 to N");
}

#[test]
fn merged_runs_and_mutants_are_those_of_one_machine() {
    if !has("parallel") || !has("python3") {
        return;
    }
    let folder = Folder::pump();
    let command = "run a.weave --sut Control --cover transitions,usage --uses 7 --use-length 4 --no-shrink";
    in_shards(&folder, command, " -- python3 bug.py");
    let whole = folder.faultweave(&format!("{command} --format json -- python3 bug.py")).expect(1);
    assert_eq!(folder.faultweave("merge 1.json 2.json 3.json").expect(1).out, whole.out);

    let command = "mutate a.weave --cover states";
    in_shards(&folder, command, "");
    let (whole, merged) = (
        folder.faultweave(&format!("{command} --format json")).expect(1),
        folder.faultweave("merge 1.json 2.json 3.json"),
    );
    let (whole, merged) = (whole.json(), merged.expect(1).json());
    assert_eq!(sorted(&merged["mutants"], ["id", "verdict"]), sorted(&whole["mutants"], ["id", "verdict"]));
    assert_eq!((&merged["killed"], &merged["survived"]), (&whole["killed"], &whole["survived"]));
}
