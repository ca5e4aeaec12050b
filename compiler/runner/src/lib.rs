//! Running a suite against an implementation, through an adapter that speaks JSON Lines.
//!
//! From the bottom up: `link` carries lines and never blocks past a deadline; `peer` is the other end, a
//! `process` with all that it starts or a connection; `protocol` turns steps into requests and replies into
//! outputs. A `session` leads one start of the adapter through a test, in `virtual_time` or `real_time`, and
//! `runner` restarts it as needed. `aftermath` judges what comes after a test in real time. `batch` uses several
//! adapters, and shrinks what failed to a run with the same `symptom`. `stream` runs tests that are made on the way.

#![allow(clippy::disallowed_methods, reason = "the runner starts processes, and follows the real clock")]

mod aftermath;
mod batch;
mod link;
mod peer;
mod process;
mod protocol;
mod real_time;
mod runner;
mod session;
mod settings;
mod stream;
mod symptom;
mod trouble;
mod virtual_time;

pub use batch::{run_side_by_side, shrink_failures};
pub use peer::Endpoint;
pub use protocol::{Reply, Request};
pub use runner::{Outcome, run};
pub use session::Verdict;
pub use settings::{Clock, Remark, Settings};
pub use stream::{Source, run_stream};
pub use symptom::{Defect, Symptom};
pub use trouble::{Trouble, excerpt};
