//! The language server: the protocol around `faultweave_ide`.
//!
//! | thread | does |
//! | --- | --- |
//! | the caller's | reads and writes messages (`protocol`), and never computes |
//! | the session's | applies edits and starts requests, in the order in which they came (`session`) |
//! | the readers | answer requests (`requests`) and compute diagnostics, each on a snapshot (`view`) |
//! | the searcher | searches a model of its own, after a pause in typing |
//!
//! An edit cancels the readers and the searcher, and waits only for the readers to unwind.

mod capabilities;
mod convert;
mod diagram;
mod documents;
mod outbox;
mod positions;
mod protocol;
mod requests;
mod session;
mod view;

pub use protocol::{Ending, serve};
