//! Formatting a spec does not change what it means.

use std::fs;
use std::path::Path;

use faultweave_analysis::{compile, compile_text};
use faultweave_generator::{Options, project_specs, spec};
use faultweave_model::Model;
use serde_json::Value;

fn formatted(text: &str) -> String {
    faultweave_syntax::format::format(&faultweave_syntax::parse(text)).unwrap()
}

/// A model less its places in the text.
fn meaning(model: &Model) -> Value {
    fn without_spans(json: Value) -> Value {
        match json {
            Value::Object(fields) if fields.keys().eq(["file", "start", "end"]) => Value::Null,
            Value::Object(fields) => fields.into_iter().map(|(key, it)| (key, without_spans(it))).collect(),
            Value::Array(items) => items.into_iter().map(without_spans).collect(),
            other => other,
        }
    }
    without_spans(serde_json::to_value(model).unwrap())
}

#[test]
fn formatting_keeps_the_model() {
    let read = |path: &Path| fs::read_to_string(path);
    let read_formatted = |path: &Path| read(path).map(|text| formatted(&text));
    let mut compared = 0;
    for (path, _) in project_specs() {
        // A part of a system may have no model of its own.
        let [before, after] = [compile(&path, &read, &[]), compile(&path, &read_formatted, &[])];
        compared += usize::from(before.is_ok());
        assert!(before.ok().as_ref().map(meaning) == after.ok().as_ref().map(meaning), "{}", path.display());
    }
    assert!(compared > 70);
    for seed in 0..60 {
        let text = spec(seed, &Options::with_additions());
        let [before, after] = [&text, &formatted(&text)].map(|text| meaning(&compile_text(text).unwrap()));
        assert!(before == after, "{text}");
    }
}
