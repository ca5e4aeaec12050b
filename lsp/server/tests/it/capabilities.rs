//! What a client says of itself, and of what it wants.

use serde_json::{Value, json};

use crate::client::Client;
use crate::position;

const SPEC: &str = "/// Twice *n*.\nfn twice(n: int): int = 2 * n\ninput go\n\
    machine M { initial state Idle { on go -> Idel } }\nconst C = twice(1)\n";

/// A client with [`SPEC`] open and these capabilities for text documents.
fn able(capabilities: Value) -> Client {
    let mut client = Client::start(&[], json!({ "capabilities": { "textDocument": capabilities } }));
    client.open("a.weave", SPEC);
    client
}

/// Parameters for the place where `needle` begins.
fn before(client: &Client, needle: &str) -> Value {
    client.at("a.weave", &position(&SPEC[..SPEC.find(needle).unwrap()], "utf-16"))
}

fn ask(client: &mut Client, method: &str, needle: &str) -> Value {
    client.request(&format!("textDocument/{method}"), before(client, needle))
}

#[test]
fn initialize_passes_over_what_it_cannot_read() {
    let mut client = Client::connect(&[("a.weave", "input go")]);
    let params = json!({
        "processId": "none",
        "trace": "compact",
        "clientInfo": {},
        "rootUri": "no uri",
        "workspaceFolders": [7, { "uri": client.uri("") }],
        "initializationOptions": { "search": "yes" },
        "capabilities": {
            "general": { "positionEncodings": [8, "utf-7", "utf-8"] },
            "window": [],
            "workspace": { "workspaceEdit": { "resourceOperations": ["copy"], "failureHandling": "retry" } },
            "textDocument": { "hover": { "contentFormat": ["html", "markdown"] }, "rename": { "prepareSupport": 1 } },
        },
    });
    let offer = client.request("initialize", params)["capabilities"].take();
    assert_eq!(offer["positionEncoding"], "utf-8");
    assert_eq!(offer["renameProvider"], true);
    let told = client.wait(|it| it["method"] == "window/showMessage");
    assert!(told["params"]["message"].as_str().unwrap().contains("initializationOptions"), "{told}");
    let hover = client.request("textDocument/hover", client.at("a.weave", &position("input g", "utf-8")));
    assert_eq!(hover["contents"]["kind"], "markdown");
}

#[test]
fn a_request_does_not_fail_on_a_part_that_is_not_used() {
    let mut client = able(json!({}));
    for (method, needle) in
        [("codeAction", "Idel"), ("signatureHelp", "1)"), ("completion", "Idel"), ("formatting", "fn")]
    {
        let mut params = before(&client, needle);
        params["context"] =
            json!({ "diagnostics": [{ "code": 1.5 }], "activeSignatureHelp": { "activeParameter": -1 } });
        params["options"] = json!({ "tabSize": -1 });
        let answer = client.request(&format!("textDocument/{method}"), params);
        assert!(!answer.is_null());
        assert_eq!(answer, ask(&mut client, method, needle));
    }
}

#[test]
fn prose_is_markdown_only_where_the_client_prefers_that() {
    let (yes, no) = (json!(["markdown", "plaintext"]), json!(["plaintext", "markdown"]));
    for formats in [[&yes, &no, &Value::Null], [&Value::Null, &yes, &no], [&no, &Value::Null, &yes]] {
        let mut client = able(json!({
            "hover": { "contentFormat": formats[0] },
            "signatureHelp": { "signatureInformation": { "documentationFormat": formats[1] } },
            "completion": { "completionItem": { "documentationFormat": formats[2] } },
        }));
        let [in_hover, in_signature, in_completion] = formats.map(|it| *it == yes);

        let hover = ask(&mut client, "hover", "twice(1")["contents"].take();
        let text = hover["value"].as_str().unwrap();
        assert_eq!(hover["kind"], if in_hover { "markdown" } else { "plaintext" });
        assert_eq!((text.starts_with("```"), text.contains("Twice *n*.")), (in_hover, !in_hover), "{text}");

        let marked = json!({ "kind": "markdown", "value": r"Twice \*n\*." });
        let signature = ask(&mut client, "signatureHelp", "1)")["signatures"][0].take();
        assert_eq!(signature["documentation"], if in_signature { marked } else { json!("Twice *n*.") });

        let items = ask(&mut client, "completion", "twice(1");
        let docs = items.as_array().unwrap().iter().find_map(|it| it.get("documentation")).unwrap();
        assert_eq!((docs["kind"] == "markdown", docs.is_string()), (in_completion, !in_completion));
    }
}

#[test]
fn symbols_are_nested_only_for_a_client_that_can_nest_them() {
    let mut client = able(json!({ "documentSymbol": { "hierarchicalDocumentSymbolSupport": true } }));
    let machine = ask(&mut client, "documentSymbol", "fn")[2].take();
    assert_eq!(machine["children"][0]["name"], "Idle");

    let mut client = able(json!({}));
    let flat = ask(&mut client, "documentSymbol", "fn");
    let names = Vec::from_iter(flat.as_array().unwrap().iter().map(|it| &it["name"]));
    assert_eq!(names, ["twice", "go", "M", "Idle", "C"]);
    assert_eq!(flat[3]["containerName"], "M");
    assert_eq!(
        flat[3]["location"],
        json!({ "uri": client.uri("a.weave"), "range": machine["children"][0]["range"] })
    );
}

#[test]
fn a_client_that_lists_no_kinds_gets_only_the_oldest() {
    let kinds = json!({ "valueSet": [1] });
    let listing = json!({
        "textDocument": { "documentSymbol": { "symbolKind": kinds }, "completion": { "completionItemKind": kinds } },
        "workspace": { "symbol": { "symbolKind": kinds } },
    });
    for (capabilities, gets_newer) in [(listing, true), (json!({}), false)] {
        let mut client = Client::start(&[], json!({ "capabilities": capabilities }));
        client.open("a.weave", SPEC);
        let symbols = client.request("workspace/symbol", json!({ "query": "" }));
        for list in
            [symbols, ask(&mut client, "documentSymbol", "fn"), ask(&mut client, "completion", "Idel")]
        {
            let newest =
                list.as_array().unwrap().iter().map(|it| it["kind"].as_u64().unwrap()).max().unwrap();
            assert_eq!(newest > 18, gets_newer, "{list}");
        }
    }
}

#[test]
fn a_part_has_a_colour_and_its_snippet_names_the_arguments() {
    let text = "component C(open: bool, level: 0..3, const N: int = 1) {}\npart p = C";
    let snippets =
        json!({ "textDocument": { "completion": { "completionItem": { "snippetSupport": true } } } });
    let mut client = Client::connect(&[]);
    let offer = client.request("initialize", json!({ "capabilities": snippets }))["capabilities"].take();
    client.open("a.weave", text);
    let end = client.at("a.weave", &position(text, "utf-16"));
    let offered = client.request("textDocument/completion", end.clone());
    assert_eq!(offered[0]["textEdit"]["newText"], "C(open: ${1:open}, level: ${2:level})");

    let colours = client.request("textDocument/semanticTokens/full", end);
    let legend = &offer["semanticTokensProvider"]["legend"]["tokenTypes"];
    let words = colours["data"].as_array().unwrap().chunks(5);
    let types: Vec<_> = words.map(|it| legend[it[3].as_u64().unwrap() as usize].as_str().unwrap()).collect();
    assert_eq!(types[types.len() - 3..], ["keyword", "namespace", "class"]);
}

#[test]
fn code_actions_are_of_the_kinds_that_were_asked_for() {
    let mut client = able(json!({}));
    let cases = [
        (json!(null), true),
        (json!([""]), true),
        (json!(["refactor", "quickfix"]), true),
        (json!(["source.organizeImports"]), false),
        (json!(["quickfix.other"]), false),
        (json!(["quick"]), false),
    ];
    for (only, has_fixes) in cases {
        let mut params = before(&client, "Idel");
        params["context"]["only"] = only.clone();
        assert_eq!(client.request("textDocument/codeAction", params) != json!([]), has_fixes, "{only}");
    }
}
