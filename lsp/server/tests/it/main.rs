//! The server, over its real protocol. The features themselves are tested in `lsp/ide`.

#![allow(clippy::disallowed_methods, reason = "tests write files")]

mod capabilities;
mod client;
mod diagram;
mod disk;
mod documents;
mod editing;
mod protocol;
mod search;

use serde_json::{Value, json};

const BURNER: &str = include_str!("../../../../examples/gas_burner/gas_burner.weave");

fn speaking(encoding: &str) -> Value {
    json!({ "capabilities": { "general": { "positionEncodings": [encoding] } } })
}

/// The position at the end of `before`, counted independently of the server.
fn position(before: &str, encoding: &str) -> Value {
    let line = before.rsplit('\n').next().unwrap();
    let character = if encoding == "utf-8" { line.len() } else { line.encode_utf16().count() };
    json!({ "line": before.matches('\n').count(), "character": character })
}
