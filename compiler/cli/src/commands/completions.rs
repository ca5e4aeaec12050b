//! `faultweave completions`: a script that lets a shell complete commands and options.

use clap_complete::Shell;
use faultweave::Status;

use crate::arguments::examples;
use crate::output::Output;

/// The arguments of `completions`.
#[derive(Debug, clap::Args)]
#[command(after_help = examples(&[
    "completions bash >> ~/.bash_completion",
    "completions fish -o faultweave.fish  # for ~/.config/fish/completions",
    "completions zsh -o _faultweave       # for a folder in $fpath",
]))]
pub struct Args {
    /// The shell
    shell: Shell,

    #[command(flatten)]
    output: Output,
}

/// Writes the script.
pub fn run(args: Args, mut cli: clap::Command) -> anyhow::Result<Status> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut cli, "faultweave", &mut script);
    args.output.bytes(&script)?;
    Ok(Status::Ok)
}
