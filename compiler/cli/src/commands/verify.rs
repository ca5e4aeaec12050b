//! `faultweave verify`: verdicts on the model.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use faultweave::verify::{Options, Verdicts};
use faultweave::{Error, Status};

use crate::arguments::{SearchArgs, Spec, examples};
use crate::files;
use crate::output::{self, Destination};

/// The arguments of `verify`.
#[derive(Debug, clap::Args)]
#[command(after_help = examples(&[
    "verify fan.weave",
    "verify fan.weave --set RUN_ON=45s --liveness -o verdicts.json",
]))]
pub struct Args {
    #[command(flatten)]
    spec: Spec,

    /// Also check that no machine gets stuck, and that the system can always get back to its start
    #[arg(long)]
    liveness: bool,

    /// Also list the events that can reach a machine in a state in which the spec says nothing of them
    #[arg(long)]
    unspecified: bool,

    /// Stop at the first violation, and leave the open checks unknown
    #[arg(long)]
    fail_fast: bool,

    /// Write a proof that ABC can check into this folder, for each invariant, hazard, `tolerates` and response that holds
    #[arg(long, value_name = "FOLDER")]
    certificates: Option<PathBuf>,

    #[command(flatten)]
    destination: Destination<Format>,

    #[command(flatten)]
    search: SearchArgs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// For people
    Text,
    /// One JSON object, for programs
    Json,
    /// A SARIF log of the checks that do not hold
    Sarif,
    /// The same as annotations for GitHub Actions
    Github,
}

/// Checks the model and writes the verdicts.
pub fn run(args: Args) -> anyhow::Result<Status> {
    let (format, output) = (args.destination.format()?, &args.destination.output);
    let spec = args.spec.load_within(&args.search);
    // Whatever reads the findings must not take a spec that was never verified for a clean one.
    match (&spec, format) {
        (Err(Error::Rejected(errors)), Format::Sarif) => output.bytes(errors.sarif().as_bytes())?,
        (Err(Error::Rejected(errors)), Format::Github) => output.bytes(errors.github().as_bytes())?,
        _ => {}
    }
    let Args { liveness, unspecified, fail_fast, .. } = args;
    let max_faults = args.search.max_faults;
    let verdicts = spec?.verify(&Options { liveness, unspecified, fail_fast, max_faults, budget: None })?;
    match format {
        Format::Text => output.text(&format!("{verdicts:#}"))?,
        Format::Json => output.json(&verdicts)?,
        Format::Sarif => output.bytes(verdicts.sarif().as_bytes())?,
        Format::Github => output.bytes(verdicts.github().as_bytes())?,
    }
    output.sum_up(verdicts.tally());
    let has_all = args.certificates.map_or(Ok(true), |folder| write_certificates(&verdicts, &folder))?;
    Ok(Status::of(verdicts.status() == Status::Finding, verdicts.status() == Status::Limit || !has_all))
}

/// Says whether each check that holds has got its certificate. Any other loses the one that an earlier run has left.
fn write_certificates(verdicts: &Verdicts, folder: &Path) -> anyhow::Result<bool> {
    fs::create_dir_all(folder).with_context(|| format!("cannot make the folder {}", folder.display()))?;
    let mut has_all = true;
    for certificate in verdicts.certificates()? {
        let path = folder.join(certificate.file_name());
        if let Some(Err(why)) = &certificate.aiger {
            output::warning(format_args!("`{}` holds, but has no certificate: {why}", certificate.check));
            has_all = false;
        }
        match certificate.aiger {
            Some(Ok(bytes)) => files::replace(&path, &bytes)?,
            _ if path.exists() => {
                fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?
            }
            _ => {}
        }
    }
    Ok(has_all)
}
