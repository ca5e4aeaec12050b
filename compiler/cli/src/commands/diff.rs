//! `faultweave diff`: what a change to a spec does.

use std::path::PathBuf;

use faultweave::diff::{Gate, Options};
use faultweave::{Error, Status};

use crate::arguments::{Mission, SearchArgs, Settings, examples};
use crate::output::{self, Destination};

/// The arguments of `diff`.
#[derive(Debug, clap::Args)]
#[command(
    override_usage = "faultweave diff [OPTIONS] OLD NEW\n       faultweave diff [OPTIONS] --git REV FILE"
)]
#[command(after_help = examples(&[
    "diff old.weave fan.weave",
    "diff --git HEAD fan.weave --fail-on new-cause,violation,rise -o review.md",
]))]
pub struct Args {
    /// The entry file of the old spec; with --git, of both
    #[arg(value_name = "OLD")]
    old: PathBuf,

    /// The entry file of the new spec
    #[arg(value_name = "NEW", required_unless_present = "git", conflicts_with = "git")]
    new: Option<PathBuf>,

    /// Compare the spec and its imports as they were at this revision with the working tree
    #[arg(long, value_name = "REV")]
    git: Option<String>,

    #[command(flatten)]
    settings: Settings,

    #[command(flatten)]
    mission: Mission,

    /// The changes that give exit status 1
    #[arg(long, value_name = "CHANGE,..", value_enum, value_delimiter = ',', default_value = "any")]
    fail_on: Vec<Gate>,

    /// Say which tests of this suite the change breaks [default: one that covers the old transitions]
    #[arg(long, value_name = "SUITE.json")]
    suite: Option<PathBuf>,

    #[command(flatten)]
    destination: Destination<Format>,

    #[command(flatten)]
    search: SearchArgs,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Format {
    /// For people.
    Text,
    /// One JSON object, for programs.
    Json,
    /// For a pull request.
    #[value(alias = "md")]
    Markdown,
}

/// Compares the two specs and writes what differs.
pub fn run(args: Args) -> anyhow::Result<Status> {
    let (format, output) = (args.destination.format()?, &args.destination.output);
    let context = args.settings.context_within(&args.search);
    let old = match &args.git {
        Some(revision) => context.load_revision(&args.old, revision),
        None => context.load(&args.old),
    };
    let load_new = || context.load(args.new.as_ref().unwrap_or(&args.old));
    let old = match old {
        // The errors of both sides are told.
        Err(rejection @ Error::Rejected(_)) => {
            let status = output::failure(rejection);
            load_new()?;
            return Ok(status);
        }
        loaded => loaded?,
    };
    let options = Options {
        suite: args.suite.clone(),
        mission: args.mission.hours,
        max_faults: args.search.max_faults,
    };
    let change = load_new()?.diff(&old, &options)?;
    match format {
        Format::Text => output.text(&format!("{change:#}"))?,
        Format::Markdown => output.bytes(change.markdown().as_bytes())?,
        Format::Json => output.json(&change)?,
    }
    Ok(change.status(&args.fail_on))
}
