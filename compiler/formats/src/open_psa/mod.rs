//! The Open-PSA Model Exchange Format: its fault trees, with their parameters and common-cause groups.
//!
//! Where the format leaves a choice, this follows SCRAM, so that a model gives the same figures in both: a random
//! deviate counts as its mean, and alpha factors are those of non-staggered testing.

mod common_cause;
mod expression;
mod files;
mod names;
mod periodic;
mod read;
mod write;

pub use files::Open;
pub use read::read;
pub use write::write;
