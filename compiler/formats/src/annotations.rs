//! Findings for a build service to show beside the source: SARIF 2.1.0, and GitHub's workflow commands.

use std::path::Path;

use faultweave_diagnostics::Position;
use indexmap::IndexMap;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rustc_hash::FxHashMap;
use serde_json::{Value as Json, json};

/// The characters that stand for themselves in the path of a URI are those not in this set.
const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// A stretch of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// The file's path, from the root of the repository if it is relative.
    pub file: String,
    /// Its first character.
    pub start: Position,
    /// The character after its last.
    pub end: Position,
}

/// One finding.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Annotation {
    /// The id of the diagnostic or the check.
    pub rule: String,
    /// What that is about, in a line.
    pub summary: String,
    /// What that means and what to do about it, in Markdown that also reads as plain text.
    pub help: String,
    /// A hash by which the finding is known again after its file has been edited.
    pub fingerprint: String,
    /// Whether it is an error, and not a warning.
    pub is_error: bool,
    /// What is wrong here.
    pub message: String,
    /// Where.
    pub location: Location,
    /// The steps that lead to it.
    pub steps: Vec<(Location, String)>,
}

impl Annotation {
    fn level(&self) -> &'static str {
        if self.is_error { "error" } else { "warning" }
    }
}

/// A SARIF log of one run of the tool in that `version`.
pub fn sarif(annotations: &[Annotation], version: &str) -> String {
    let mut rules = IndexMap::new();
    let mut occurrences = FxHashMap::<String, usize>::default();
    let mut result = |it: &Annotation| {
        let occurrence = occurrences.entry(it.fingerprint.clone()).or_default();
        *occurrence += 1;
        let rule = rules.entry(it.rule.clone());
        let mut result = json!({
            "ruleId": it.rule,
            "ruleIndex": rule.index(),
            "level": it.level(),
            "message": message(&it.message),
            "locations": [{"physicalLocation": physical(&it.location)}],
            // GitHub reads no other key.
            "partialFingerprints": {"primaryLocationLineHash": format!("{}:{occurrence}", it.fingerprint)},
        });
        rule.or_insert_with(|| {
            let mut help = message(&it.help);
            help["markdown"] = help["text"].clone();
            let summary = message(&it.summary);
            json!({"id": it.rule, "shortDescription": summary, "fullDescription": summary, "help": help})
        });
        if !it.steps.is_empty() {
            let step = |(at, text): &(Location, String)| json!({"location": {"physicalLocation": physical(at), "message": message(text)}});
            result["codeFlows"] =
                json!([{"threadFlows": [{"locations": Vec::from_iter(it.steps.iter().map(step))}]}]);
        }
        result
    };
    let results = Vec::from_iter(annotations.iter().map(&mut result));
    let driver =
        json!({"name": "Faultweave", "version": version, "rules": Vec::from_iter(rules.into_values())});
    let log = json!({
        "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}],
    });
    format!("{log:#}\n")
}

/// In SARIF, braces make a placeholder and `[a](b)` a link.
fn message(text: &str) -> Json {
    let text = text.replace('{', "{{").replace('}', "}}");
    let has_link = text.contains("](");
    json!({"text": if has_link { text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]") } else { text }})
}

fn physical(Location { file, start, end }: &Location) -> Json {
    let path = file.replace(std::path::MAIN_SEPARATOR, "/");
    let scheme = if Path::new(file).is_absolute() { "file:///" } else { "" };
    let uri = format!(
        "{scheme}{}",
        utf8_percent_encode(path.trim_start_matches("./").trim_start_matches('/'), ENCODED)
    );
    let region = json!({"startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column});
    json!({"artifactLocation": {"uri": uri}, "region": region})
}

/// A workflow command for each annotation, one to a line.
pub fn github(annotations: &[Annotation]) -> String {
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let command = |it: &Annotation| {
        let Location { file, start: Position { line, column }, .. } = &it.location;
        let (file, title) = (property(file.trim_start_matches("./")), property(&it.rule));
        format!(
            "::{} file={file},line={line},col={column},title={title}::{}\n",
            it.level(),
            data(&it.message)
        )
    };
    annotations.iter().map(command).collect()
}
