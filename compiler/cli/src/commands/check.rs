//! `faultweave check`: syntax, names, types and compatibility, with no search.

use std::path::PathBuf;

use faultweave::Status;
use faultweave::check::Diagnostics;
use faultweave_diagnostics::Code;
use faultweave_diagnostics::wording::counted;

use crate::arguments::{Settings, examples};
use crate::output::{self, Destination};

/// The arguments of `check`.
#[derive(Debug, clap::Args)]
#[command(after_help = examples(&[
    "check fan.weave",
    "check fan.weave --deny-warnings -o findings.sarif",
]))]
pub struct Args {
    /// Entry files, each checked with what it imports [default: those of faultweave.toml]
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    settings: Settings,
    /// Exit with status 1 on a warning too
    #[arg(long)]
    deny_warnings: bool,
    #[command(flatten)]
    destination: Destination<Format>,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum Format {
    /// With the source quoted, on stderr
    Text,
    /// One line each, on stderr, for build logs
    Short,
    /// One JSON object, on stdout
    Json,
    /// A SARIF log, on stdout
    Sarif,
    /// Annotations for GitHub Actions, on stdout
    Github,
}

/// Checks each file.
pub fn run(args: Args) -> anyhow::Result<Status> {
    let (format, output) = (args.destination.format()?, &args.destination.output);
    let (context, mut status) = (args.settings.context(), Status::Ok);
    let each = args
        .files
        .iter()
        .filter_map(|file| context.check(file).map_err(|it| status = output::failure(it)).ok());
    let found = Diagnostics::merge(each);
    // A file that could not be read must not pass for a clean one.
    let is_unread = status == Status::Usage && found.diagnostics.is_empty();
    let tell = |text: String| {
        if output.path.is_some() {
            output.text(&text)
        } else {
            output::stderr(text);
            Ok(())
        }
    };
    match format {
        Format::Json | Format::Sarif if is_unread => {}
        Format::Text if is_unread => tell(String::new())?,
        Format::Text => tell(output::quoted(&found) + &tally(&found))?,
        Format::Short => tell(found.short())?,
        Format::Json => output.json(&found)?,
        Format::Sarif => output.bytes(found.sarif().as_bytes())?,
        Format::Github => output.bytes(found.github().as_bytes())?,
    }
    let is_denied = args.deny_warnings && !found.diagnostics.is_empty();
    Ok(status.worst(found.status()).worst(Status::of(is_denied, false)))
}

fn tally(found: &Diagnostics) -> String {
    let Some(code) = found.diagnostics.iter().filter_map(|it| Code::from_name(it.code)).min() else {
        return "No errors or warnings.\n".into();
    };
    let (errors, all) = (found.errors(), found.diagnostics.len());
    format!(
        "{}, {}. For more about one, try `faultweave explain {code}`.\n",
        counted(errors, "error"),
        counted(all - errors, "warning")
    )
}
