//! Imported Mealy machines and GraphWalker models, short tours and complete suites.

use std::fs;

use serde_json::Value;

use crate::{faultweave, public_table};

const TURNSTILE: &str = include_str!("../../../../examples/turnstile/turnstile.dot");
const SHOP: &str = include_str!("../../../../examples/turnstile/ticket_shop.json");

/// The spec and the messages that importing gives.
fn import(files: &[(&str, &[u8])]) -> (String, String) {
    let names = Vec::from_iter(files.iter().map(|file| file.0)).join(" ");
    let (status, spec, messages) = faultweave(files, &format!("import {names}"));
    assert_eq!(status, 0, "{messages}");
    (spec, messages)
}

fn suite(spec: &str, options: &str) -> Value {
    let (status, json, messages) =
        faultweave(&[("a.weave", spec.as_bytes())], &format!("tests a.weave --format json {options}"));
    assert!(status == 0 || status == 3, "{messages}");
    serde_json::from_str(&json).unwrap()
}

fn tests(suite: &Value) -> impl Iterator<Item = &Vec<Value>> {
    suite["tests"].as_array().unwrap().iter().map(|test| test["steps"].as_array().unwrap())
}

/// The inputs and the resets.
fn steps(suite: &Value) -> usize {
    tests(suite).map(|steps| steps.len() + 1).sum()
}

fn count(suite: &Value, status: &str) -> usize {
    suite["goals"].as_array().unwrap().iter().filter(|goal| goal["status"] == status).count()
}

#[test]
fn public_mealy_machines_get_optimal_tours() {
    let (folder, rows) = public_table("mealy", "mealy.csv");
    for row in rows {
        let (spec, _) = import(&[("m.dot", &fs::read(folder.join(&row["file"])).unwrap())]);
        let suite = suite(&spec, "--cover transitions");
        assert_eq!(count(&suite, "covered").to_string(), row["transitions"], "{}", row["file"]);
        assert_eq!(steps(&suite).to_string(), row["tour_steps"], "{}", row["file"]);
    }
}

#[test]
fn public_graphwalker_models_get_short_tours() {
    let (folder, rows) = public_table("graphwalker", "graphwalker.csv");
    for row in rows.iter().filter(|row| !row["tour_steps"].is_empty()) {
        let names = [&row["file"], &row["load_with"]].into_iter().filter(|name| !name.is_empty());
        let files = Vec::from_iter(names.map(|name| (name.as_str(), fs::read(folder.join(name)).unwrap())));
        let (spec, _) = import(&Vec::from_iter(files.iter().map(|(name, bytes)| (*name, &bytes[..]))));
        let suite = suite(&spec, "--cover transitions");
        assert_eq!(count(&suite, "covered").to_string(), row["coverable_edges"], "{}", row["file"]);
        assert!(10 * steps(&suite) <= 11 * row["tour_steps"].parse::<usize>().unwrap(), "{}", row["file"]);
    }
}

#[test]
fn dialects_of_dot_give_one_machine() {
    let plain = "digraph { __start0 -> b; a -> b [label=\"x/1 & 2\"]; a -> b [label=\"y/1 & 2\"]; b -> a [label=\"x / p/q\"] }";
    let fancy = "\u{feff}/* é */ digraph \"g\" {\r\n\tlabel=\"\"\r\n\tb [color=red]\r\n\tsubgraph { a -> b [label=<x | y<br />1 &amp; 2>] }\r\n\tb:n -> a [label=<<table><tr><td>x</td><td>/</td><td>p/q</td></tr></table>>]\r\n}";
    let (spec, _) = import(&[("m.dot", plain.as_bytes())]);
    assert_eq!(spec, import(&[("m.dot", fancy.as_bytes())]).0);
    let suite = suite(&spec, "--cover transitions");
    // `y` is not tried in `b`, which has no edge for it.
    assert_eq!((steps(&suite), count(&suite, "covered")), (5, 3));
    assert_eq!(suite["tests"][0]["steps"][0]["outputs"][0]["args"][0], "p/q");
}

#[test]
fn what_cannot_be_imported_is_named() {
    for (name, text, message) in [
        ("m.dot", "digraph {\na -> b [label=\"x/1\"]\na -> a [label=\"x/1\"] }", "lines 2 and 3"),
        ("m.dot", "digraph {\na -> b }", "line 2: the edge a -> b needs a label"),
        ("m.dot", "digraph { a -> b [label=\"x/1\"]", "expected `}`"),
        ("m.json", "{\"models\": [{\"vertices\": [{\"id\": \"v\"}]}]}", "no model has a startElementId"),
        ("m.json", "/*\n*/{\"models\": 1}", "line 2"),
    ] {
        let (status, _, messages) = faultweave(&[(name, text.as_bytes())], &format!("import {name}"));
        assert!(status == 2 && messages.contains(message), "{messages}");
    }
    let odd = SHOP.replace("tickets++", "tickets = fetch()").replace("tickets > 0", "cart.length > 0");
    let (spec, messages) = import(&[("m.json", odd.as_bytes())]);
    assert!(messages.contains("tickets = fetch();`") && messages.contains("cart.length > 0`"), "{messages}");
    let (status, _, messages) = faultweave(&[("a.weave", spec.as_bytes())], "tests a.weave");
    assert!(status == 1 && messages.contains("error[unwritten]"), "{messages}");
}

#[test]
fn guards_and_shared_states_are_obeyed() {
    let suite = suite(&import(&[("m.json", SHOP.as_bytes())]).0, "--cover transitions");
    let inputs = Vec::from_iter(tests(&suite).flatten().map(|step| step["input"].as_str().unwrap()));
    assert_eq!(inputs, ["open_shop", "add_ticket", "check_out", "pay"]);
}

#[test]
fn tests_keep_to_their_length() {
    let (spec, _) = import(&[("m.dot", TURNSTILE.as_bytes())]);
    let timed = "tick 1s input a input b output o machine M { initial state A { on a -> B; on b -> C }
        state B { after 9s -> A { send o }; on a -> A } state C { after 5s -> A; on a -> A; on b -> B } }";
    for (spec, cover, most) in [(&*spec, "transitions", 3), (&spec, "complete", 6), (timed, "transitions", 3)]
    {
        let suite = suite(spec, &format!("--cover {cover} --max-length {most}"));
        assert!(tests(&suite).all(|steps| steps.len() <= most), "{cover}");
        assert_eq!(count(&suite, "covered"), suite["goals"].as_array().unwrap().len());
    }
    let short = suite(&spec, "--cover transitions --max-length 1");
    assert!(short["warnings"][0].as_str().unwrap().contains("--max-length 1 is too short"));
}

#[test]
fn a_complete_suite_says_what_it_guarantees_or_why_it_cannot() {
    let (spec, _) = import(&[("m.dot", TURNSTILE.as_bytes())]);
    let own = suite(&spec, "--cover complete --extra-states 1");
    assert_eq!(own["goals"][0]["id"], "complete:4-states");
    assert!(steps(&own) < steps(&suite(&spec, "--cover complete --extra-states 1 --method wp")));

    let door = "input open while Door is Shut input shut while Door is Open output click
        machine Door { initial state Shut { on open -> Open } state Open { on shut -> Shut { send click } } }";
    assert_eq!(count(&suite(door, "--cover complete"), "covered"), 1);
    assert_eq!(count(&suite(door, "--cover complete --method ds"), "infeasible"), 1);

    let counter = "input up output value(n: 0..9999) machine M { var n: 0..9999 wrap = 0
        initial state A { on up { n += 1; send value(n) } } }";
    assert_eq!(count(&suite(counter, "--cover complete"), "unknown"), 1);
}
