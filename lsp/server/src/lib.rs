//! The language server: the protocol around `faultweave_ide`, on tower-lsp and tokio.
//!
//! A message passes through `protocol` to the `session`, which applies edits and starts requests in the order in
//! which they came. A request is answered by a blocking job (`requests`) on a snapshot (`view`). An edit cancels
//! those jobs and the search, and waits only for the jobs to unwind.

#![allow(clippy::disallowed_methods, reason = "the server reads the disk, and waits for pauses in typing")]

mod capabilities;
mod convert;
mod diagram;
mod discovery;
mod documents;
mod errors;
mod positions;
mod protocol;
mod requests;
mod session;
mod view;

use std::io;

use faultweave_ide::Disk;
pub use protocol::{MAX_MESSAGE_BYTES, serve_on};

/// How a client left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// After a `shutdown` request.
    Orderly,
    /// Without one.
    Abrupt,
}

/// Serves one client on stdin and stdout until it leaves.
pub fn serve(disk: Disk) -> io::Result<Ending> {
    serve_on(disk, io::stdin().lock(), io::stdout())
}
