//! `faultweave check`: syntax, names, types and compatibility, with no search.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use faultweave_analysis::FileSystem;
use faultweave_diagnostics::wording::counted;
use faultweave_diagnostics::{Diagnostic, render};
use faultweave_formats::annotations::{github, sarif};

use super::examples;
use crate::Status;
use crate::json::check::Diagnostics;
use crate::output::{self, Destination};
use crate::render::annotations::of_diagnostics;
use crate::spec::{Disk, Settings};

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
    let (mut text, mut json, mut codes) = (String::new(), Diagnostics::default(), Vec::new());
    let (mut errors, mut status, mut findings) = (0, Status::Ok, Vec::new());
    // A file that several systems import has its mistakes reported once.
    let mut seen = HashSet::new();
    for file in &args.files {
        let analysis = match args.settings.analyse(file, &Disk) {
            Ok(analysis) => analysis,
            Err(error) => {
                output::error(format_args!("{error:#}"));
                status = Status::Usage;
                continue;
            }
        };
        let sources = analysis.sources();
        let paths: Vec<_> = sources.iter().map(|it| Disk.identify(Path::new(it.name()))).collect();
        let is_new = |it: &&Diagnostic| {
            seen.insert((paths[it.place.file].clone(), it.place.start, it.message.clone()))
        };
        let diagnostics: Vec<_> = analysis.diagnostics().iter().filter(is_new).cloned().collect();
        errors += diagnostics.iter().filter(|it| it.is_error()).count();
        codes.extend(diagnostics.iter().map(|it| it.code));
        match format {
            Format::Text => text += &render::rich(&diagnostics, &sources, output::stderr_has_colour()),
            Format::Short => text += &render::short(&diagnostics, &sources),
            Format::Json => json.add(&diagnostics, &sources),
            Format::Sarif | Format::Github => findings.extend(of_diagnostics(&diagnostics, &sources)),
        }
        // The process is about to end, which frees a large system much sooner than dropping it does.
        if args.files.len() == 1 {
            std::mem::forget(analysis);
        }
    }
    if format == Format::Text && (status == Status::Ok || !codes.is_empty()) {
        let counts = format!("{}, {}", counted(errors, "error"), counted(codes.len() - errors, "warning"));
        text += &codes.iter().min().map_or("No errors or warnings.\n".into(), |code| {
            format!("{counts}. For more about one, try `faultweave explain {code}`.\n")
        });
    }
    match format {
        Format::Json | Format::Sarif if status == Status::Usage && codes.is_empty() => {}
        Format::Sarif => output.bytes(sarif(&findings, env!("CARGO_PKG_VERSION")).as_bytes())?,
        Format::Github => output.bytes(github(&findings).as_bytes())?,
        Format::Json => output.json(&json)?,
        _ if output.path.is_some() => output.text(&text)?,
        _ => output::stderr(text),
    }
    let fails = errors > 0 || args.deny_warnings && !codes.is_empty();
    Ok(status.worst(Status::of(fails, false)))
}
