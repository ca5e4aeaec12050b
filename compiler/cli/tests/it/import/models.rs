//! GraphWalker models and Mealy machines.

use serde_json::Value;

use super::files;
use crate::folder::Folder;

/// The status of each goal of a criterion, for what an import gives.
#[track_caller]
fn goals(folder: &Folder, arguments: &str, criterion: &str) -> Vec<String> {
    folder.faultweave(&format!("import {arguments} -o a.weave")).expect(0);
    statuses(folder, criterion)
}

#[track_caller]
fn statuses(folder: &Folder, criterion: &str) -> Vec<String> {
    let suite =
        folder.faultweave(&format!("tests a.weave --cover {criterion} --format json")).expect(0).json();
    suite["goals"].as_array().unwrap().iter().map(|it| it["status"].as_str().unwrap().into()).collect()
}

/// Changes a GraphWalker file.
fn edit(folder: &Folder, name: &str, change: impl Fn(&mut Value)) {
    let mut file = folder.json(name);
    change(&mut file["models"]);
    folder.write(name, file.to_string());
}

#[test]
fn only_the_actions_of_the_visited_copy_of_a_shared_vertex_run() {
    let (folder, name) = (files(), "shared_vertex_action.json");
    assert_eq!(goals(&folder, name, "transitions"), ["covered"; 3]);
    // An edge out of the other copy is guarded by what that copy's actions leave.
    for (guard, status) in [("global.items == 0", "covered"), ("global.items == 1", "infeasible")] {
        edit(&folder, name, |models| models[1]["edges"][0]["guard"] = guard.into());
        assert_eq!(goals(&folder, name, "transitions"), ["covered", "covered", status]);
    }
}

#[test]
fn a_guard_that_is_not_understood_must_be_written() {
    let folder = files();
    folder.faultweave("import unreadable_guard.json -o a.weave").expect(0).says("is marked TODO");
    folder.faultweave("check a.weave").expect(1).says("unwritten").says("TODO(`Math.abs(n) < 1`)");
    assert_eq!(folder.faultweave("tests a.weave").expect(1).out, "");
    folder.write("a.weave", folder.read("a.weave").replace("TODO(`Math.abs(n) < 1`)", "abs(Model.n) < 1"));
    assert_eq!(statuses(&folder, "transitions"), ["covered"; 4]);
}

#[test]
fn so_must_an_action_of_a_model_a_vertex_or_an_edge() {
    let folder = files();
    edit(&folder, "start_requirement.json", |models| {
        let actions = serde_json::json!(["list.push(`a\n\"b`) // }"]);
        models[0]["actions"] = actions.clone();
        models[0]["vertices"][1]["actions"] = actions.clone();
        models[0]["edges"][0]["actions"] = actions;
    });
    folder.faultweave("import start_requirement.json -o a.weave").expect(0).says("3 scripts not understood");
    let checked = folder.faultweave("check a.weave").expect(1);
    assert_eq!((checked.out + &checked.err).matches("[unwritten]").count(), 3);
}

#[test]
fn the_requirement_of_the_start_is_covered() {
    assert_eq!(goals(&files(), "start_requirement.json", "requirements"), ["covered"; 2]);
}

#[test]
fn an_option_names_the_start() {
    let folder = files();
    folder.faultweave("import start_in_java.json").expect(2).says("--start NAME");
    folder.faultweave("import start_in_java.json --start v_None").expect(2).says("no vertex or edge");
    for start in ["v_Open", "b", "Door.b", "e_Shut"] {
        assert_eq!(
            goals(&folder, &format!("start_in_java.json --start {start}"), "transitions"),
            ["covered"; 2]
        );
        assert!(folder.read("a.weave").contains("initial state v_Open"));
    }
    folder.faultweave("import slash_in_input.dot --start s1").expect(0).says("initial state s1");
    folder
        .faultweave("import predefined_path.json start_requirement.json")
        .expect(2)
        .says("choose with --start");
}

#[test]
fn a_predefined_path_is_not_dropped_in_silence() {
    let message = "the predefined path of model Door is not carried over: o, s, o, s, o";
    let ended = files().faultweave("import predefined_path.json").expect(0);
    assert!(ended.err.contains(message) && ended.out.contains(message));
}

#[test]
fn an_input_may_have_a_slash() {
    let folder = files();
    let spec = folder.faultweave("import slash_in_input.dot").expect(0).out;
    assert!(spec.starts_with(
        "enum In { `GET /login`, `GET /logout`, `POST /cart` }\nenum Out { `200`, `302`, `201` }"
    ));
    for (label, message) in [("GET /login/200", "or `input / output`"), ("a/b / c", "could be `a` or `a/b`")]
    {
        folder.write("a.dot", format!("digraph {{ s -> t [label=\"a/x\"] t -> s [label=\"{label}\"] }}"));
        folder.faultweave("import a.dot").expect(2).says(message);
    }
}

/// A model whose first edge counts, and whose second has a guard.
fn counter(folder: &Folder, initial: &str, action: &str, guard: &str) {
    let edge = |id, to, guard, action| serde_json::json!({"id": id, "sourceVertexId": "a", "targetVertexId": to, "guard": guard, "actions": [action]});
    let model = serde_json::json!({
        "name": "M", "startElementId": "a", "actions": [initial], "vertices": [{"id": "a"}, {"id": "b"}],
        "edges": [edge("count", "a", "", action), edge("leave", "b", guard, "")],
    });
    folder.write("a.json", serde_json::json!({"models": [model]}).to_string());
}

#[test]
fn a_goal_beyond_a_guessed_range_is_unknown() {
    let folder = files();
    counter(&folder, "n = 0; k = 0", "n += 50; k++", "k > 20 && n > k");
    folder.faultweave("import a.json -o a.weave").expect(0).says("`n` is given the range 0..100");
    let suite = folder.faultweave("tests a.weave --cover transitions --format json").expect(3).json();
    assert_eq!([&suite["goals"][0]["status"], &suite["goals"][1]["status"]], ["covered", "unknown"]);
}

#[test]
fn an_initial_value_is_not_guessed() {
    let folder = files();
    counter(&folder, "", "n = 1", "n == 2");
    folder.faultweave("import a.json -o a.weave").expect(0).says("the initial value of `n`");
    folder.faultweave("check a.weave").expect(1).says("unwritten");
    // A variable that every walk sets before it reads it needs none.
    counter(&folder, "k = 0", "n = 1; k = n", "k == 1");
    assert_eq!(goals(&folder, "a.json", "transitions"), ["covered"; 2]);
}
