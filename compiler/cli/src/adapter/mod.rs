//! Running a suite against an implementation, through an adapter that speaks JSON Lines.
//!
//! From the bottom up: `link` carries lines and never blocks past a deadline; `process` owns the
//! child and all that it starts; `protocol` turns steps into requests and replies into outputs;
//! `runner` gives the verdicts, and knows no model; `report` tells them in the words of the spec.

mod link;
mod process;
mod protocol;
mod report;
mod runner;
mod suite;
mod trouble;

pub use report::Report;
pub use runner::{Outcome, Settings, Verdict, run};
pub use suite::{CheckedSuite, read_suite};
pub use trouble::Trouble;
