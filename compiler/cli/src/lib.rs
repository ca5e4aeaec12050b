//! The command line of Faultweave: arguments, files, the terminal and child processes.
//!
//! No algorithm lives here. This library exists for the `faultweave` binary and its tests, and is
//! not a stable interface.

mod acceptance;
pub mod adapter;
pub mod commands;
pub mod files;
mod generation;
pub mod git;
mod interrupt;
mod json;
mod memory;
pub mod output;
mod progress;
pub mod project;
pub mod render;
pub mod search;
mod sim;
pub mod spec;
mod status;
mod suites;
mod trees;

pub use status::Status;
