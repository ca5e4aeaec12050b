//! Findings from search, and their reports.

use std::fs;

use faultweave_lsp::Ending;
use serde_json::{Value, json};
use tower_lsp::lsp_types::Url;

use crate::BURNER;
use crate::client::Client;

#[test]
fn a_search_follows_a_pause_and_its_findings_go_with_the_next_edit() {
    let able = json!({ "window": { "showDocument": { "support": true } } });
    let mut client = Client::start(
        &[],
        json!({ "capabilities": able, "initializationOptions": { "missingRequirements": false } }),
    );
    client.open("a.weave", BURNER);
    // Findings come bit by bit.
    let found = client.diagnostics("a.weave", 0, |all| {
        all.iter().filter(|it| it["source"] == "faultweave verify").count() >= 3
    });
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
    let report = Url::parse(shown["params"]["uri"].as_str().unwrap()).unwrap().to_file_path().unwrap();
    assert!(fs::read_to_string(&report).unwrap().contains("Controller: NotBurning -> Idle"));

    client.change("a.weave", 1, json!([{ "text": format!("\n{BURNER}") }]));
    assert!(client.diagnostics("a.weave", 1, |_| true).is_empty());

    client.request("shutdown", Value::Null);
    client.notify("exit", Value::Null);
    assert_eq!(client.ending(), Ending::Orderly);
    assert!(!report.exists());
}
