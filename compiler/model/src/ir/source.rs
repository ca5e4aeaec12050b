//! The way back from the model to the text.

use std::fmt;

use faultweave_diagnostics::Position;
pub use faultweave_diagnostics::Source;
use index_vec::IndexVec;
use serde::{Serialize, Serializer};

use super::{FileId, Model};

/// Serialises files as their names.
pub(super) fn names<S: Serializer>(files: &IndexVec<FileId, Source>, to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(files.iter().map(Source::name))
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
        let Position { line, column } = file.position(span.start as usize);
        Place { file: file.name().into(), line, column }
    }

    /// The text of `span`, as written.
    pub fn text(&self, span: Span) -> &str {
        &self.files[span.file].text()[span.start as usize..span.end as usize]
    }

    /// The text of `span` on one line, for quoting in a message.
    pub fn quote(&self, span: Span) -> String {
        self.text(span).split_whitespace().collect::<Vec<_>>().join(" ")
    }
}
