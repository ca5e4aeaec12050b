//! The errors and warnings of a spec.
#![allow(missing_docs, reason = "a comment on a field is its description in the schema, and some need none")]

use std::collections::HashSet;
use std::fmt;
use std::path::{Path, PathBuf};

use faultweave_diagnostics::{self as compiler, Source, Span, render};
use faultweave_formats::annotations::{self, Annotation};
use faultweave_model::ir::Place;
use faultweave_model::suite::Version;
use schemars::JsonSchema;
use serde::Serialize;

use crate::Status;
use crate::files::identify;
use crate::verify::annotations::of_diagnostics;

/// The mistakes in a spec.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Diagnostics {
    format: Version,
    pub diagnostics: Vec<Diagnostic>,
    /// The same as the compiler gave them, with the files that they point into, for each entry file.
    #[serde(skip)]
    systems: Vec<(Vec<compiler::Diagnostic>, Vec<Source>)>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Diagnostic {
    /// What `faultweave explain` knows it by.
    pub code: &'static str,
    pub severity: Severity,
    pub message: String,
    #[serde(flatten)]
    pub range: Range,
    /// What to try.
    pub help: Option<String>,
    /// Other places that bear on it.
    pub labels: Vec<Label>,
    /// Ways to mend it.
    pub fixes: Vec<Fix>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Range {
    #[serde(flatten)]
    pub start: Place,
    pub end_line: usize,
    /// The column just after it.
    pub end_column: usize,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Label {
    pub message: String,
    #[serde(flatten)]
    pub range: Range,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Fix {
    pub title: String,
    pub edits: Vec<Edit>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Edit {
    /// What replaces the range.
    pub text: String,
    #[serde(flatten)]
    pub range: Range,
}

impl Diagnostics {
    pub(crate) fn of(diagnostics: Vec<compiler::Diagnostic>, sources: Vec<Source>) -> Diagnostics {
        let mut all = Diagnostics::default();
        all.add(diagnostics, sources);
        all
    }

    /// Those of several specs as one. A file that they share has its mistakes reported once.
    pub fn merge(each: impl IntoIterator<Item = Diagnostics>) -> Diagnostics {
        let (mut all, mut seen) = (Diagnostics::default(), HashSet::<(PathBuf, _, _)>::new());
        for (mut diagnostics, sources) in each.into_iter().flat_map(|it| it.systems) {
            let paths = Vec::from_iter(sources.iter().map(|it| identify(Path::new(it.name()))));
            diagnostics
                .retain(|it| seen.insert((paths[it.place.file].clone(), it.place.start, it.message.clone())));
            all.add(diagnostics, sources);
        }
        all
    }

    /// How many are errors.
    pub fn errors(&self) -> usize {
        self.diagnostics.iter().filter(|it| it.severity == Severity::Error).count()
    }

    /// All is well if none is an error.
    pub fn status(&self) -> Status {
        Status::of(self.errors() > 0, false)
    }

    /// A line for each, for a build log.
    pub fn short(&self) -> String {
        self.systems.iter().map(|(diagnostics, sources)| render::short(diagnostics, sources)).collect()
    }

    /// As a SARIF log.
    pub fn sarif(&self) -> String {
        annotations::sarif(&self.annotations(), env!("CARGO_PKG_VERSION"))
    }

    /// As annotations for GitHub Actions.
    pub fn github(&self) -> String {
        annotations::github(&self.annotations())
    }

    fn annotations(&self) -> Vec<Annotation> {
        self.systems.iter().flat_map(|(diagnostics, sources)| of_diagnostics(diagnostics, sources)).collect()
    }

    fn add(&mut self, diagnostics: Vec<compiler::Diagnostic>, sources: Vec<Source>) {
        let range = |span: Span| {
            let source = &sources[span.file];
            let (start, end) = (source.position(span.start), source.position(span.end));
            let start = Place { file: source.name().into(), line: start.line, column: start.column };
            Range { start, end_line: end.line, end_column: end.column }
        };
        let fix = |fix: &compiler::Fix| Fix {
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
        self.systems.push((diagnostics, sources));
    }
}

/// Each with its source quoted.
impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut systems = self.systems.iter();
        systems.try_for_each(|(diagnostics, sources)| {
            f.write_str(&render::rich(diagnostics, sources, f.alternate()))
        })
    }
}
