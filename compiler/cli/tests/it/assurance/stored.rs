//! Suites that were stored before a change, and goals that a project accepts.

use super::{by_id, with_spec};

const LAMP: &str =
    "input go  output o  output off  input estop  machine M { initial state A { g: on go { send o } } }";

#[test]
fn a_stored_suite_is_open_once_the_spec_has_goals_that_it_misses() {
    let folder = with_spec(LAMP);
    let export = |suite: &str| folder.faultweave(&format!("export s.weave --to csv --suite {suite}"));
    folder.faultweave("tests s.weave --cover basic -o all.json").expect(0);
    folder.faultweave("tests s.weave --cover states -o states.json").expect(0);
    let mut by_hand = folder.json("all.json");
    by_hand.as_object_mut().unwrap().retain(|key, _| ["format", "tick_ms", "tests"].contains(&key.as_str()));
    folder.write("by_hand.json", by_hand.to_string());

    let mut cut = folder.json("all.json");
    cut["tests"].as_array_mut().unwrap().truncate(1);
    cut["tests"][0]["steps"] = serde_json::json!([]);
    cut["tests"][0]["covers"] = serde_json::json!([]);
    folder.write("cut.json", cut.to_string());
    export("cut.json").expect(3).says("tests have been taken out of cut.json");

    folder.write("s.weave", format!("{LAMP} invariant I = true"));
    export("all.json").expect(0);
    folder.write("s.weave", format!("{LAMP} scenario Stopped = sent(estop)"));
    export("all.json").expect(3).says("`scenario:Stopped`");

    folder.write("s.weave", LAMP.replace("g: on go", "e: on estop { send off } g: on go"));
    export("all.json")
        .expect(3)
        .says("`transition:M.e`")
        .says("faultweave tests --keep all.json -o all.json");
    export("states.json").expect(0);
    export("by_hand.json").expect(0);
    folder.faultweave("tests s.weave --keep all.json -o all.json").expect(0);
    export("all.json").expect(0);
}

#[test]
fn a_project_accepts_an_unknown_goal_until_its_text_changes() {
    // The error keeps `far` unknown.
    let spec = "input go  output o  const STEP = 1
        machine M { var n: 0..1 = 0  initial state A { far: on go if n == 1 { n += STEP }  on go { n = 1; send o } } }";
    let folder = with_spec(spec);
    let tests = || folder.faultweave("tests s.weave --cover transitions --format json");
    let advice = tests().expect(3).err;
    let entry = advice.lines().find(|line| line.contains("goal = \"transition:M.far\"")).unwrap();
    let project = |entry: &str| {
        folder.write("faultweave.toml", format!("[[spec]]\nfile = \"s.weave\"\naccept = [{entry}]"))
    };
    project(entry);
    tests().expect(2).says("empty `reason`");

    project(&entry.replace("\"\"", "\"it is dead code\""));
    let suite = tests().expect(0).json();
    assert_eq!(by_id(&suite["goals"], "status")["transition:M.far"], "unknown");
    assert_eq!(by_id(&suite["goals"], "accepted")["transition:M.far"], "it is dead code");
    assert_eq!(suite["complete"], false);
    folder.write("suite.json", suite.to_string());
    folder.faultweave("report s.weave --suite suite.json --format html").says("it is dead code");

    folder.write("s.weave", format!("// a remark\n{spec}  invariant I = true"));
    tests().expect(0);
    folder.write("s.weave", spec.replace("n == 1", "n >= 1"));
    tests().expect(3).says("has lapsed");
    folder.write("s.weave", spec.replace("STEP = 1", "STEP = 2"));
    tests().expect(3).says("has lapsed");

    // What a stored suite says of acceptance does not count.
    folder.write("s.weave", spec);
    project("");
    folder.faultweave("export s.weave --to csv --suite suite.json").expect(3);
}
