//! The engines and analyses against known answers, and against plain enumeration.

mod criteria;
mod diff;
mod engines;
mod failures;
mod known;
mod limits;
mod mutants;
mod properties;
mod suites;
mod waits;
