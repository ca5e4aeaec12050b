//! Tests of the `faultweave` command, a module to a command.

mod fmt;
mod run;
