//! Tests of the library, as its users call it.

#![allow(clippy::disallowed_methods, reason = "tests read files and run other tools")]

mod loading;
mod suites;
