//! `faultweave lsp`: the language server.

use anyhow::Context;
use faultweave::Status;
use faultweave_lsp::{Ending, serve};

/// The arguments of `lsp`.
#[derive(Debug, clap::Args)]
pub struct Args {
    /// Talk on stdin and stdout. That is the only way, but some editors say so.
    #[arg(long, hide = true)]
    stdio: bool,
}

/// Serves an editor until it leaves. The protocol asks for status 1 if it does so without a `shutdown`.
pub fn run(_: Args) -> anyhow::Result<Status> {
    let ending =
        serve(Box::new(faultweave::Context::default())).context("cannot start the language server")?;
    Ok(if ending == Ending::Orderly { Status::Ok } else { Status::Finding })
}
