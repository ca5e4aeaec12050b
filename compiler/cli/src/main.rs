//! The `faultweave` command. It parses arguments, calls the library, and writes what comes back.

#![allow(clippy::disallowed_methods, reason = "the program owns the files and the terminal")]

mod arguments;
mod commands;
mod files;
mod interrupt;
mod listener;
mod output;
mod project;
mod sim;

use std::process::ExitCode;
use std::sync::LazyLock;
use std::{panic, thread};

/// The passes over a spec recurse as deep as it nests. A main thread has only 1 MiB on Windows.
const STACK_BYTES: usize = 256 << 20;

fn main() -> ExitCode {
    LazyLock::force(&listener::STARTED);
    let outcome = thread::Builder::new()
        .name("faultweave".into())
        .stack_size(STACK_BYTES)
        .spawn(|| project::command_line(std::env::args_os().collect())?.command.run())
        .map_err(|error| anyhow::Error::new(error).context("cannot start a thread"))
        .and_then(|work| work.join().unwrap_or_else(|payload| panic::resume_unwind(payload)));
    output::progress_ended();
    outcome.unwrap_or_else(output::failure).into()
}
