//! The runner, against an adapter that misbehaves in every way we know.

#![allow(
    clippy::disallowed_macros,
    clippy::disallowed_methods,
    reason = "tests start an adapter, which prints"
)]

mod harness;
#[allow(dead_code, reason = "a program of its own, named here so that it is formatted and linted")]
mod mock;
mod verdicts;
