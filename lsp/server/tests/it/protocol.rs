//! Frames, the order of messages, cancelling, and the end of a talk.

use faultweave_lsp::Ending;
use serde_json::{Value, json};

use crate::client::Client;
use crate::speaking;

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
        (r#"{"id": "b", "method": "$/unheardOf"}"#, -32601),
        (r#"{"id": "b", "method": 7}"#, -32600),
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

#[test]
fn messages_need_not_wait_for_the_answer_to_initialize_or_shutdown() {
    let mut client = Client::connect(&[]);
    let early = client.ask("workspace/symbol", json!({ "query": "" }));
    client.ask("initialize", json!({}));
    client.open("a.weave", "input go");
    let symbols = client.ask("workspace/symbol", json!({ "query": "" }));
    assert_eq!(client.reply(early)["error"]["code"], -32002);
    assert_eq!(client.reply(symbols)["result"][0]["name"], "go");

    let shutdown = client.ask("shutdown", json!({}));
    let late = client.ask("workspace/symbol", json!({ "query": "" }));
    client.notify("exit", Value::Null);
    assert_eq!(client.ending(), Ending::Orderly);
    assert_eq!(client.reply(shutdown).get("result"), Some(&Value::Null));
    assert_eq!(client.reply(late)["error"]["code"], -32600);
}

#[test]
fn requests_are_answered_after_the_input_has_ended() {
    let mut client = Client::start(&[], speaking("utf-16"));
    client.open("a.weave", "input go");
    let id = client.ask("workspace/symbol", json!({ "query": "" }));
    client.hang_up();
    assert_eq!(client.ending(), Ending::Abrupt);
    assert_eq!(client.reply(id)["result"][0]["name"], "go");
}

#[test]
fn a_request_is_cancelled_behind_any_number_that_wait() {
    let mut client = Client::start(&[], speaking("utf-16"));
    let disk = client.disk.clone();
    let stall = disk.stall();
    client.open("a.weave", "input go");
    let ids = Vec::from_iter((0..500).map(|_| client.ask("workspace/symbol", json!({ "query": "" }))));
    client.notify("$/cancelRequest", json!({ "id": ids[499] }));
    assert_eq!(client.reply(ids[499])["error"]["code"], -32800);
    drop(stall);
    ids[..499].iter().for_each(|&id| assert_eq!(client.reply(id)["result"][0]["name"], "go"));
}

#[test]
fn a_client_that_does_not_read_holds_nothing_up() {
    let mut client = Client::start(&[], speaking("utf-16"));
    // Each answer repeats the name, and so fills a pipe. The client reads only when it waits.
    let unknown = "x".repeat(1 << 17);
    for _ in 0..10 {
        client.ask(&unknown, Value::Null);
    }
    client.open("b.weave", &format!("import \"last.weave\"{}", " ".repeat(1 << 20)));
    client.disk.wait_for_read_of("last.weave");
    assert!(!client.diagnostics("b.weave", 0, |_| true).is_empty());
}

#[test]
fn the_server_outlives_a_panic() {
    let mut client = Client::start(&[], speaking("utf-16"));
    client.open("a.weave", "input go");
    client.open("b.weave", "import \"panic.weave\"");
    let symbols = client.request("textDocument/documentSymbol", client.at("a.weave", &Value::Null));
    assert_eq!(symbols[0]["name"], "go");
    client.disk.wait_for_read_of("panic.weave");
}
