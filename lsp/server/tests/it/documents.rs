//! One file that is open under two URIs.

use serde_json::{Value, json};

use crate::client::Client;

const SAVED: &str = "input  a\n";

/// Clients that have `a.weave` open, each with another name for that file.
fn clients() -> Vec<(Client, String)> {
    let start = || {
        let mut client = Client::start(&[("a.weave", SAVED)], json!({}));
        client.open("a.weave", SAVED);
        client
    };
    let client = start();
    let spelt = client.uri("a.weave").replace("a.weave", "%61.weave");
    let mut all = vec![(client, spelt)];
    if cfg!(unix) {
        for (target, link, name) in [("a.weave", "link.weave", "link.weave"), (".", "link", "link/a.weave")] {
            let client = start();
            #[cfg(unix)]
            std::os::unix::fs::symlink(target, client.path(link)).unwrap();
            all.push((client, name.into()));
        }
    }
    all
}

fn prepend(client: &mut Client, name: &str, version: usize, text: &str) {
    let start = json!({ "line": 0, "character": 0 });
    client.change(name, version, json!([{ "range": { "start": start, "end": start }, "text": text }]));
}

fn formatted(client: &mut Client, name: &str) -> Value {
    client.request("textDocument/formatting", client.at(name, &Value::Null))[0]["newText"].take()
}

#[test]
fn each_document_keeps_its_own_edits() {
    for (mut client, other) in clients() {
        prepend(&mut client, "a.weave", 1, "input b\n");
        client.open(&other, SAVED);
        assert_eq!(formatted(&mut client, "a.weave"), "input b\ninput a\n");
        assert_eq!(formatted(&mut client, &other), "input a\n");

        prepend(&mut client, &other, 1, "input c\n");
        prepend(&mut client, "a.weave", 2, "input d\n");
        assert_eq!(formatted(&mut client, &other), "input c\ninput a\n");
        assert_eq!(formatted(&mut client, "a.weave"), "input d\ninput b\ninput a\n");

        client.notify("textDocument/didClose", client.at("a.weave", &Value::Null));
        prepend(&mut client, &other, 2, "input e\n");
        assert_eq!(formatted(&mut client, &other), "input e\ninput c\ninput a\n");
    }
}

#[test]
fn an_edit_is_for_the_document_that_asked() {
    for (mut client, other) in clients() {
        client.open(&other, SAVED);
        prepend(&mut client, "a.weave", 1, "\n\n");
        let edit =
            client.request("textDocument/rename", client.at(&other, &json!({ "line": 0, "character": 7 })));
        assert_eq!(edit["changes"].as_object().unwrap().len(), 1);
        assert_eq!(edit["changes"][client.uri(&other)][0]["range"]["start"]["line"], 0);
    }
}

#[test]
fn diagnostics_go_to_each_document_that_has_the_checked_text() {
    for (mut client, other) in clients() {
        client.open(&other, SAVED);
        prepend(&mut client, "a.weave", 1, "invariant I = nothing\n");
        let has_error = |all: &[Value]| all.iter().any(|it| it["code"] == "unknown-name");
        let checked = client.diagnostics("a.weave", 1, has_error);
        let note = client.diagnostics(&other, 0, |all| all.iter().any(|it| it["severity"] == 3));
        assert!(note[0]["message"].as_str().unwrap().contains(&client.uri("a.weave")), "{note:?}");

        prepend(&mut client, &other, 1, "invariant I = nothing\n");
        assert_eq!(client.diagnostics(&other, 1, has_error), checked);
    }
}
