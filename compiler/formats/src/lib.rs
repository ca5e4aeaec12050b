//! Other tools' files, read as `.weave` text or fault trees, or written from plain tables and trees.
//! This crate knows nothing of models.

pub mod annotations;
pub mod galileo;
pub mod graphwalker;
pub mod limits;
pub mod markdown;
pub mod mealy;
pub mod open_psa;
pub mod table;
mod text;
pub mod trees;
pub mod weave;
#[cfg(feature = "workbooks")]
pub mod worksheet;

/// A spec made from another tool's file.
#[derive(Clone, Debug)]
pub struct Imported {
    /// Its text, in the standard style.
    pub text: String,
    /// What it holds, in a few words: `18 failure modes`. Further lines may tell how the file was read.
    pub summary: String,
    /// What was assumed, or kept only as text.
    pub warnings: Vec<String>,
}

/// Why a file cannot be converted. It names the place, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub String);

impl Error {
    pub(crate) fn of(cause: impl ToString) -> Error {
        Error(cause.to_string())
    }

    /// The same error, at `place`.
    pub(crate) fn at(self, place: impl std::fmt::Display) -> Error {
        Error(format!("{place}: {self}"))
    }
}
