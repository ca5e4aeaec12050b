//! What `check` writes.

use faultweave_diagnostics::{Source, Span};
use faultweave_model::ir::Place;
use faultweave_model::suite::Version;
use schemars::JsonSchema;
use serde::Serialize;

/// The mistakes in a spec.
#[derive(Default, Serialize, JsonSchema)]
pub struct Diagnostics {
    format: Version,
    diagnostics: Vec<Diagnostic>,
}

#[derive(Serialize, JsonSchema)]
struct Diagnostic {
    /// What `faultweave explain` knows it by.
    code: &'static str,
    severity: Severity,
    message: String,
    #[serde(flatten)]
    range: Range,
    /// What to try.
    help: Option<String>,
    /// Other places that bear on it.
    labels: Vec<Label>,
    /// Ways to mend it.
    fixes: Vec<Fix>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Severity {
    Error,
    Warning,
}

#[derive(Serialize, JsonSchema)]
struct Range {
    #[serde(flatten)]
    start: Place,
    end_line: usize,
    /// The column just after it.
    end_column: usize,
}

#[derive(Serialize, JsonSchema)]
struct Label {
    message: String,
    #[serde(flatten)]
    range: Range,
}

#[derive(Serialize, JsonSchema)]
struct Fix {
    title: String,
    edits: Vec<Edit>,
}

#[derive(Serialize, JsonSchema)]
struct Edit {
    /// What replaces the range.
    text: String,
    #[serde(flatten)]
    range: Range,
}

impl Diagnostics {
    /// Adds those of one system.
    pub fn add(&mut self, diagnostics: &[faultweave_diagnostics::Diagnostic], sources: &[Source]) {
        let range = |span: Span| {
            let source = &sources[span.file];
            let (start, end) = (source.position(span.start), source.position(span.end));
            let start = Place { file: source.name().into(), line: start.line, column: start.column };
            Range { start, end_line: end.line, end_column: end.column }
        };
        let fix = |fix: &faultweave_diagnostics::Fix| Fix {
            title: fix.title.clone(),
            edits: fix
                .edits
                .iter()
                .map(|it| Edit { text: it.text.clone(), range: range(it.place) })
                .collect(),
        };
        self.diagnostics.extend(diagnostics.iter().map(|it| Diagnostic {
            code: it.code.name(),
            severity: if it.is_error() { Severity::Error } else { Severity::Warning },
            message: it.message.clone(),
            range: range(it.place),
            help: it.help.clone(),
            labels: Vec::from_iter(
                it.labels.iter().map(|it| Label { message: it.message.clone(), range: range(it.place) }),
            ),
            fixes: it.fixes.iter().map(fix).collect(),
        }));
    }
}
