//! Changes on the disk.

use std::fs;

use serde_json::{Value, json};

use crate::client::Client;

fn watching() -> Value {
    json!({ "capabilities": { "workspace": { "didChangeWatchedFiles": { "dynamicRegistration": true } } } })
}

fn tell_of_creation(client: &mut Client, names: &[String]) {
    let changes = Vec::from_iter(names.iter().map(|it| json!({ "uri": client.uri(it), "type": 1 })));
    client.notify("workspace/didChangeWatchedFiles", json!({ "changes": changes }));
}

fn symbols(client: &mut Client) -> Vec<Value> {
    let found = client.request("workspace/symbol", json!({ "query": "" }));
    found.as_array().unwrap().iter().map(|it| it["name"].clone()).collect()
}

#[test]
fn files_that_are_created_renamed_and_deleted_are_noticed() {
    let main = "import \"../part.weave\"\nmachine M { initial final state S }";
    let mut client = Client::start(&[("old/main.weave", main)], watching());
    client.wait(|it| it["method"] == "client/registerCapability");
    client.open("part.weave", "invariant I = M is S");
    assert!(client.diagnostics("part.weave", 0, |_| true).is_empty());
    let tell = |client: &mut Client, name: &str, kind: u8| {
        client.notify(
            "workspace/didChangeWatchedFiles",
            json!({ "changes": [{ "uri": client.uri(name), "type": kind }] }),
        );
    };

    fs::rename(client.path("old"), client.path("new")).unwrap();
    tell(&mut client, "old", 3);
    assert_eq!(client.diagnostics("part.weave", 0, |_| true)[0]["code"], "unknown-name");
    tell(&mut client, "new", 1);
    assert!(client.diagnostics("part.weave", 0, |_| true).is_empty());

    let edit = client
        .request("textDocument/rename", client.at("part.weave", &json!({ "line": 0, "character": 14 })));
    assert_eq!(edit["changes"][client.uri("new/main.weave")][0]["newText"], "renamed");

    client.write("new/main.weave", &main.replace(" S ", " T "));
    tell(&mut client, "new/main.weave", 2);
    assert_eq!(client.diagnostics("part.weave", 0, |_| true)[0]["code"], "unknown-name");
}

#[test]
fn a_build_in_an_ignored_or_hidden_folder_is_not_read() {
    let mut client = Client::start(&[(".git/HEAD", ""), (".gitignore", "build/\n*.tmp.weave")], watching());
    assert!(symbols(&mut client).is_empty());
    let mut names =
        Vec::from_iter((0..5000).map(|it| format!("build/{}/{it}.{}", it % 50, ["o", "weave"][it % 2])));
    names.extend([".cache/a.weave", "src/a.tmp.weave", "src/a.txt"].map(String::from));
    names.iter().for_each(|name| client.write(name, "input built"));
    client.write("src/deep/new.weave", "input new");
    names.extend(["build", "build/1", "src/deep/new.weave"].map(String::from));

    tell_of_creation(&mut client, &names);
    assert_eq!(symbols(&mut client), ["new"]);
    let read = client.disk.reads();
    assert_eq!(
        Vec::from_iter(read.iter().filter(|it| !it.ends_with("faultweave.toml"))).len(),
        1,
        "{read:?}"
    );
}

#[test]
fn a_burst_of_events_is_read_together() {
    let mut client = Client::start(&[], watching());
    assert!(symbols(&mut client).is_empty());
    let names = Vec::from_iter((0..200).map(|it| format!("{it}/a.weave")));
    names.iter().for_each(|name| client.write(name, "input new"));
    tell_of_creation(&mut client, &names);
    assert_eq!(symbols(&mut client).len(), names.len());
    assert_eq!(client.disk.reads().iter().filter(|it| it.ends_with("0/faultweave.toml")).count(), 1);
}

#[test]
fn an_ignored_file_is_followed_if_a_spec_imports_it() {
    let mut client = Client::start(&[(".git/HEAD", ""), (".gitignore", "build/")], watching());
    client.open("a.weave", "import \"build/made.weave\"\ninvariant I = M is S");
    assert!(!client.diagnostics("a.weave", 0, |_| true).is_empty());
    client.write("build/made.weave", "machine M { initial final state S }");
    tell_of_creation(&mut client, &["build/made.weave".into()]);
    assert!(client.diagnostics("a.weave", 0, |_| true).is_empty());
}
