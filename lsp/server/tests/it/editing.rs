//! Edits, and the positions in what follows from them.

use std::io;
use std::path::Path;

use faultweave_analysis::{Database, System, diagnostics, files};
use serde_json::{Value, json};

use crate::client::Client;
use crate::{BURNER, position, speaking};

/// The start, code and message of each file's diagnostics, from a compiler that has seen no edit.
fn fresh_check(names: [&str; 2], texts: &[String; 2], encoding: &str) -> [Vec<Value>; 2] {
    let read = |path: &Path| {
        let index = names.iter().position(|it| path.ends_with(it)).ok_or(io::ErrorKind::NotFound)?;
        Ok(texts[index].clone())
    };
    let mut db = Database::default();
    let entry = db.open(Path::new(names[0]), &read);
    let system = System::new(&db, entry, Vec::new());
    let mut found = [Vec::new(), Vec::new()];
    for it in diagnostics(&db, system) {
        let index = usize::from(files(&db, system)[it.place.file] != entry);
        let start = position(&texts[index][..it.place.start], encoding);
        found[index].push(json!([start, it.code.name(), it.message]));
    }
    found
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
            for ((name, text), expected) in names.iter().zip(&texts).zip(fresh_check(names, &texts, encoding))
            {
                let shown = client.diagnostics(name, version, |_| true);
                let shown = (shown.iter().filter(|it| it["source"] == "faultweave")).map(|it| {
                    json!([it["range"]["start"], it["code"], it["message"].as_str().unwrap().lines().next()])
                });
                assert_eq!(shown.collect::<Vec<_>>(), expected, "{text}");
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
