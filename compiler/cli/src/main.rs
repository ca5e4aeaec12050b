//! The `faultweave` command: parses the arguments and hands them to their command.

use std::process::ExitCode;
use std::sync::LazyLock;
use std::{panic, thread};

use faultweave::{Status, output, project, search};

/// The passes over a spec recurse as deep as it nests. A main thread has only 1 MiB on Windows.
const STACK_BYTES: usize = 256 << 20;

fn main() -> ExitCode {
    LazyLock::force(&search::STARTED);
    let outcome = thread::Builder::new()
        .name("faultweave".into())
        .stack_size(STACK_BYTES)
        .spawn(|| project::command_line(std::env::args_os().collect())?.command.run())
        .map_err(|error| anyhow::Error::new(error).context("cannot start a thread"))
        .and_then(|work| work.join().unwrap_or_else(|payload| panic::resume_unwind(payload)));
    match outcome {
        Ok(status) => status.into(),
        Err(error) => {
            output::error(format_args!("{error:#}"));
            Status::Usage.into()
        }
    }
}
