//! A GraphWalker file. Input that is not an object gives, line by line, the scripts of a fixed model.

#![no_main]

use faultweave_formats::graphwalker::from_json;
use serde_json::json;

fn model_around(scripts: &str) -> Vec<u8> {
    let mut lines = scripts.lines();
    let mut next = || lines.next().unwrap_or_default();
    let model = json!({
        "startElementId": "a",
        "actions": [next(), next()],
        "edges": [
            { "id": "go", "sourceVertexId": "a", "targetVertexId": "b", "guard": next(), "actions": [next()] },
            { "id": "back", "sourceVertexId": "b", "targetVertexId": "a", "guard": next(), "actions": [next()] },
        ],
        "vertices": [{ "id": "a", "actions": [next()] }, { "id": "b", "name": next() }],
    });
    json!({ "models": [model] }).to_string().into_bytes()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = match str::from_utf8(bytes) {
        Ok(scripts) if !scripts.starts_with(['{', '/']) => model_around(scripts),
        _ => bytes.to_vec(),
    };
    faultweave_fuzz::assert_imported(from_json(&[("model.json".into(), file)], None));
});
