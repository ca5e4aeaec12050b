//! The way back from the model to the text.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;

use super::{FileId, Model};

/// A file of the system.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SourceFile {
    /// The path as messages show it.
    pub path: String,
    /// The whole text, as read.
    #[serde(skip)]
    pub text: Arc<str>,
}

/// A range of bytes in a file, without surrounding comments or white space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub struct Span {
    /// The file.
    pub file: FileId,
    /// The first byte.
    pub start: u32,
    /// The byte after the last.
    pub end: u32,
}

impl Span {
    /// The span of something that the tool made and nobody wrote.
    pub const NONE: Span = Span { file: FileId::from_raw_unchecked(0), start: 0, end: 0 };
}

/// A place as people name it. It displays as `path:line:column`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, serde::Deserialize, schemars::JsonSchema)]
pub struct Place {
    /// The file's path.
    pub file: String,
    /// The line, from 1.
    pub line: usize,
    /// The column in characters, from 1.
    pub column: usize,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

impl Model {
    /// Where `span` starts.
    pub fn place(&self, span: Span) -> Place {
        let file = &self.files[span.file];
        let before = file.text[..span.start as usize].trim_start_matches('\u{feff}');
        let line = before.rsplit('\n').next().unwrap_or_default();
        Place {
            file: file.path.clone(),
            line: before.matches('\n').count() + 1,
            column: line.chars().count() + 1,
        }
    }

    /// The text of `span`, as written.
    pub fn text(&self, span: Span) -> &str {
        &self.files[span.file].text[span.start as usize..span.end as usize]
    }

    /// The text of `span` on one line, for quoting in a message.
    pub fn quote(&self, span: Span) -> String {
        self.text(span).split_whitespace().collect::<Vec<_>>().join(" ")
    }
}
