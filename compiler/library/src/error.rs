//! Why a job was not done.

use std::fmt;

use crate::Status;
use crate::check::Diagnostics;

/// The result of a job, or why there is none.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a job was not done. It prints as its message, also when it is unwrapped.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The spec has errors.
    #[error("{}", .0.short().trim_end())]
    Rejected(Diagnostics),
    /// Another tool's file has a mistake.
    #[error("{0}")]
    Invalid(String),
    /// An option is wrong, or a file cannot be read or written.
    #[error("{0}")]
    Usage(String),
    /// A limit came before there was anything to give.
    #[error("{0}")]
    Limit(String),
}

impl Error {
    /// The exit status that it calls for.
    pub fn status(&self) -> Status {
        match self {
            Error::Rejected(_) | Error::Invalid(_) => Status::Finding,
            Error::Usage(_) => Status::Usage,
            Error::Limit(_) => Status::Limit,
        }
    }

    pub(crate) fn usage(cause: impl fmt::Display) -> Error {
        Error::Usage(cause.to_string())
    }
}

impl From<String> for Error {
    fn from(message: String) -> Error {
        Error::Usage(message)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
