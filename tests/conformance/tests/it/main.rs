//! The engines and analyses against known answers, and against plain enumeration.

mod engines;
mod known;
mod limits;
mod properties;
mod suites;
