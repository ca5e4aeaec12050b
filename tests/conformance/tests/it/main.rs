//! The engines and analyses against known answers, and against plain enumeration.

mod certificates;
mod controllers;
mod criteria;
mod diff;
mod engines;
mod failures;
mod known;
mod limits;
mod mutants;
mod properties;
#[path = "../../../skip.rs"]
mod skip;
mod suites;
mod waits;
