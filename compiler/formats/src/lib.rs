//! Other tools' files, read as `.weave` text or fault trees, or written from plain tables and trees.
//! This crate knows nothing of models.

pub mod annotations;
pub mod galileo;
pub mod graphwalker;
pub mod markdown;
pub mod mealy;
pub mod open_psa;
pub mod table;
pub mod trees;
pub mod weave;
pub mod worksheet;

/// A spec made from another tool's file.
#[derive(Clone, Debug)]
pub struct Imported {
    /// Its text, in the standard style.
    pub text: String,
    /// What it holds, in a few words: `18 failure modes`.
    pub summary: String,
    /// What was assumed, or kept only as text.
    pub warnings: Vec<String>,
}

/// Why a file cannot be converted. It names the place, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub String);

/// The text of a file, without its byte-order mark.
fn utf8(bytes: &[u8]) -> Result<&str, Error> {
    let text = str::from_utf8(bytes).map_err(|cause| {
        let line = 1 + bytes[..cause.valid_up_to()].iter().filter(|&&byte| byte == b'\n').count();
        Error(format!("line {line} is not UTF-8; save the file as UTF-8"))
    })?;
    Ok(text.trim_start_matches('\u{feff}'))
}

impl Error {
    pub(crate) fn of(cause: impl ToString) -> Error {
        Error(cause.to_string())
    }
}
