//! Editor features as plain data. This crate knows no protocol, starts no thread and reads no file itself.
//!
//! A [`Workspace`] follows edits and files. A [`Snapshot`] of it answers questions on any thread, each feature
//! in a module of its own. The next change cancels those under way by unwinding, so catch [`salsa::Cancelled`].
//! Places are offsets in bytes.
//!
//! What needs a search is in [`findings`], and works on a model of its own, so that it holds up no edit.

pub mod completion;
pub mod diagnostics;
pub mod findings;
pub mod folding;
mod glossary;
pub mod highlighting;
pub mod hover;
mod imports;
pub mod inlay_hints;
mod navigation;
pub mod outline;
pub mod preview;
mod rename;
pub mod signature;
mod snapshot;
mod tokens;
mod workspace;

pub use snapshot::{FileRange, Snapshot, TextEdit};
pub use workspace::{Disk, Workspace};
