//! `faultweave init`: a small working project.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, ensure};
use faultweave::Status;
use faultweave_diagnostics::wording::listed;
use faultweave_rig::STARTER;

use crate::arguments::examples;
use crate::{files, output};

/// The arguments of `init`.
#[derive(Debug, clap::Args)]
#[command(after_help = examples(&["init demo && cd demo && faultweave run"]))]
pub struct Args {
    /// Where to make it
    #[arg(default_value = ".")]
    folder: PathBuf,
}

/// Writes the project's files, or none if one of them is there already.
pub fn run(Args { folder }: Args) -> anyhow::Result<Status> {
    let names = STARTER.map(|(name, _)| name);
    let there = Vec::from_iter(names.iter().filter(|name| folder.join(name).symlink_metadata().is_ok()));
    ensure!(
        there.is_empty(),
        "{} already has {}, so nothing was written; name a new folder",
        folder.display(),
        listed(&there, "and")
    );
    fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
    STARTER.iter().try_for_each(|(name, text)| files::create(&folder.join(name), text.as_bytes()))?;
    output::stderr(format_args!(
        "Made {} in {}\nThere, with Python 3.10 or later, `faultweave run` tests fan.py against fan.weave.\n",
        listed(names, "and"),
        folder.display()
    ));
    Ok(Status::Ok)
}
