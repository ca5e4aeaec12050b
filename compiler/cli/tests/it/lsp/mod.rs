//! `faultweave lsp`, over its real protocol. The features themselves are tested in `lsp/ide`.

mod client;
mod diagram;

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use self::client::Client;

const BURNER: &str = include_str!("../../../../../examples/gas_burner/gas_burner.weave");

fn speaking(encoding: &str) -> Value {
    json!({ "capabilities": { "general": { "positionEncodings": [encoding] } } })
}

/// The position at the end of `before`, counted independently of the server.
fn position(before: &str, encoding: &str) -> Value {
    let line = before.rsplit('\n').next().unwrap();
    let character = if encoding == "utf-8" { line.len() } else { line.encode_utf16().count() };
    json!({ "line": before.matches('\n').count(), "character": character })
}

#[test]
fn positions_are_right_after_an_emoji_or_an_accent() {
    let text = "input go // 🔥\r\nmachine M \"é🔥\" { initial state Früh \"🔥\" { on go -> Frühh } }\r\n";
    for encoding in ["utf-16", "utf-8"] {
        let span = |needle: &str| {
            let start = text.find(needle).unwrap();
            json!({ "start": position(&text[..start], encoding), "end": position(&text[..start + needle.len()], encoding) })
        };
        let mut client = Client::start(&[], speaking(encoding));
        client.open("a.weave", text);
        assert_eq!(client.diagnostics("a.weave", 0, |_| true)[0]["range"], span("Frühh"));

        let actions = client.request("textDocument/codeAction", client.at("a.weave", &span("Frühh")["end"]));
        let edit = &actions[0]["edit"]["changes"][client.uri("a.weave")][0];
        assert_eq!(*edit, json!({ "range": span("Frühh"), "newText": "Früh" }));
        client.change("a.weave", 1, json!([{ "range": edit["range"], "text": edit["newText"] }]));
        assert!(client.diagnostics("a.weave", 1, |_| true).is_empty());

        let found = client.request("textDocument/definition", client.at("a.weave", &span("Frühh")["start"]));
        assert_eq!(found, json!([{ "uri": client.uri("a.weave"), "range": span("Früh") }]));
    }
}

#[test]
fn after_a_burst_of_edits_the_diagnostics_are_those_of_a_fresh_check() {
    let (machines, faults) = BURNER.split_at(BURNER.find("invariant NoGas").unwrap());
    let (names, mut dice) = (["main.weave", "faults.weave"], fastrand::Rng::with_seed(7));
    let pieces =
        ["", "", " ", "\r\n", "é", "/*🔥*/", "\"🔥\"", "{", "}", "x", " on heat -> Idle ", "\r\ninput i\r\n"];
    for encoding in ["utf-16", "utf-8"] {
        let original = [format!("import \"faults.weave\"\n{machines}"), faults.to_owned()]
            .map(|it| it.replace("\r\n", "\n").replace('\n', "\r\n"));
        let (mut texts, mut client, mut version) =
            (original.clone(), Client::start(&[], speaking(encoding)), 0);
        names.iter().zip(&texts).for_each(|(name, text)| client.open(name, text));
        for burst in [2, 5, 20, 300] {
            let mut pending = Vec::new();
            for _ in 0..burst {
                version += 1;
                for (name, text) in names.iter().zip(&mut texts) {
                    // The import is spared, or there would be two systems.
                    let places = (23..=text.len())
                        .filter(|&it| text.is_char_boundary(it) && !text[..it].ends_with('\r'));
                    let places: Vec<_> = places.collect();
                    let first = dice.usize(..places.len());
                    let (start, end) =
                        (places[first], places[(first + dice.usize(..4)).min(places.len() - 1)]);
                    let range = json!({ "start": position(&text[..start], encoding), "end": position(&text[..end], encoding) });
                    let piece = pieces[dice.usize(..pieces.len())];
                    text.replace_range(start..end, piece);
                    client.change(name, version, json!([{ "range": range, "text": piece }]));
                    let (hover, id) = (client.at(name, &range["start"]), dice.u8(..4));
                    pending.extend((id == 0).then(|| client.ask("textDocument/completion", hover)));
                }
            }
            for id in pending {
                let code = &client.reply(id)["error"]["code"];
                assert!(
                    code.is_null() || *code == -32801,
                    "only `content modified` may come of an edit: {code}"
                );
            }
            version += 1;
            names.iter().for_each(|name| client.change(name, version, json!([])));
            names.iter().zip(&texts).for_each(|(name, text)| client.write(name, text));
            let mut check = Command::new(env!("CARGO_BIN_EXE_faultweave"));
            let output = check
                .args(["check", "--format=json", names[0]])
                .current_dir(&client.folder)
                .output()
                .unwrap();
            let checked: Value = serde_json::from_slice(&output.stdout).unwrap();
            for (name, text) in names.iter().zip(&texts) {
                let expected =
                    checked["diagnostics"].as_array().unwrap().iter().filter(|it| it["file"] == *name).map(
                        |it| {
                            let [line, column] =
                                ["line", "column"].map(|key| it[key].as_u64().unwrap() as usize - 1);
                            let above: String = text.split_inclusive('\n').take(line).collect();
                            let before: String =
                                above.chars().chain(text[above.len()..].chars().take(column)).collect();
                            json!([position(&before, encoding), it["code"], it["message"]])
                        },
                    );
                let shown = client.diagnostics(name, version, |_| true);
                let shown = (shown.iter().filter(|it| it["source"] == "faultweave")).map(|it| {
                    json!([it["range"]["start"], it["code"], it["message"].as_str().unwrap().lines().next()])
                });
                assert_eq!(shown.collect::<Vec<_>>(), expected.collect::<Vec<_>>(), "{text}");
            }
        }
    }
}

#[test]
fn no_request_fails_in_a_spec_that_is_cut_short() {
    let methods = "completion hover signatureHelp definition references documentHighlight prepareRename documentSymbol \
        semanticTokens/full semanticTokens/range foldingRange inlayHint formatting codeAction codeLens";
    let mut client = Client::start(&[], speaking("utf-16"));
    client.open("untitled:new", "");
    for (version, end) in (1..).zip((0..BURNER.len()).step_by(97)) {
        client.change("untitled:new", version, json!([{ "text": BURNER[..end] }]));
        let beyond = json!({ "line": version, "character": u32::MAX });
        for (name, at) in [
            ("untitled:new", position(&BURNER[..end], "utf-16")),
            ("untitled:new", beyond.clone()),
            ("none.weave", beyond),
        ] {
            for method in methods.split(' ') {
                client.request(&format!("textDocument/{method}"), client.at(name, &at));
            }
        }
    }
}

#[test]
fn files_that_are_created_renamed_and_deleted_are_noticed() {
    let main = "import \"../part.weave\"\nmachine M { initial final state S }";
    let watching = json!({ "capabilities": { "workspace": { "didChangeWatchedFiles": { "dynamicRegistration": true } } } });
    let mut client = Client::start(&[("old/main.weave", main)], watching);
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
fn a_search_follows_a_pause_and_its_findings_go_with_the_next_edit() {
    let able = json!({ "window": { "showDocument": { "support": true } } });
    let mut client = Client::start(
        &[],
        json!({ "capabilities": able, "initializationOptions": { "missingRequirements": false } }),
    );
    client.open("a.weave", BURNER);
    let found =
        client.diagnostics("a.weave", 0, |all| all.iter().any(|it| it["source"] == "faultweave verify"));
    let found: Vec<_> = found.iter().map(|it| json!([it["code"], it["tags"]])).collect();
    assert_eq!(
        found,
        [
            json!(["invariant:AirShutWhenIdle", null]),
            json!(["stuck:AirValve", null]),
            json!(["unreached", [1]])
        ]
    );

    let lenses = client.request("textDocument/codeLens", client.at("a.weave", &Value::Null));
    assert_eq!(lenses[2]["command"]["title"], "violated: show the run");
    client.request("workspace/executeCommand", lenses[2]["command"].clone());
    let shown = client.wait(|it| it["method"] == "window/showDocument");
    let report = url::Url::parse(shown["params"]["uri"].as_str().unwrap()).unwrap().to_file_path().unwrap();
    assert!(fs::read_to_string(&report).unwrap().contains("Controller: NotBurning -> Idle"));

    client.change("a.weave", 1, json!([{ "text": format!("\n{BURNER}") }]));
    assert!(client.diagnostics("a.weave", 1, |_| true).is_empty());

    client.request("shutdown", Value::Null);
    client.notify("exit", Value::Null);
    // `wait` would close stdin, and the server must end without that.
    let _stdin = client.server.stdin.take();
    assert_eq!(client.server.wait().unwrap().code(), Some(0));
    assert!(!report.exists());
}

#[test]
fn a_malformed_message_gets_an_error_and_the_next_its_answer() {
    let mut client = Client::start(&[], speaking("utf-16"));
    client.open("a.weave", "input go");
    let (deep, large) = ("[".repeat(100_000), " ".repeat(faultweave_lsp::MAX_MESSAGE_BYTES + 1));
    let cases = [
        ("{\"id\": 1, ", -32700),
        ("", -32700),
        (&deep, -32700),
        (&large, -32700),
        ("[]", -32600),
        (r#"{"id": {}, "method": "shutdown"}"#, -32600),
        (r#"{"id": "a", "method": "textDocument/hover", "params": 7}"#, -32602),
        (r#"{"id": "b", "method": "textDocument/unheardOf"}"#, -32601),
        (r#"{"id": "c", "method": "initialize"}"#, -32600),
    ];
    for (text, code) in cases {
        client.send_text(text);
        assert_eq!(client.wait(|it| it["error"].is_object())["error"]["code"], code);
        let symbols = client.request("textDocument/documentSymbol", client.at("a.weave", &Value::Null));
        assert_eq!(symbols[0]["name"], "go");
    }
    client.change("a.weave", 1, json!("no list"));
    let told = client.wait(|it| it["method"] == "window/showMessage");
    assert!(told["params"]["message"].as_str().unwrap().contains("textDocument/didChange"), "{told}");
}
