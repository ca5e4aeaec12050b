//! The errors that tower-lsp has no constructor for.

use salsa::Cancelled;
use tokio::task::JoinError;
use tower_lsp::jsonrpc::{Error, ErrorCode};

/// For a request that was valid and could not be met.
pub fn failed(why: impl ToString) -> Error {
    const REQUEST_FAILED: i64 = -32803;
    Error { code: ErrorCode::ServerError(REQUEST_FAILED), message: why.to_string().into(), data: None }
}

/// For a job that an edit has cancelled, or that has panicked. A panic has been printed.
pub fn unwound(error: JoinError) -> Error {
    match error.try_into_panic() {
        Ok(payload) if payload.is::<Cancelled>() => Error::content_modified(),
        _ => Error::internal_error(),
    }
}
