//! `faultweave fmt`: puts specs in the standard style.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use faultweave::Status;
use faultweave::internal::{cannot_read, text_of};
use faultweave_analysis::limits::MAX_FILE_BYTES;
use faultweave_diagnostics::{Source, Span, render};
use faultweave_syntax::TextRange;
use faultweave_syntax::format::{Refusal, format};

use crate::arguments::examples;
use crate::files;
use crate::output::{self, Output};

/// The arguments of `fmt`.
#[derive(Debug, clap::Args)]
#[command(after_help = examples(&["fmt fan.weave", "fmt --check"]))]
pub struct Args {
    /// Change nothing: list the files that are not formatted, and exit with 1 if there are any
    #[arg(long)]
    check: bool,

    /// Files, folders to search for .weave files, or `-` to format stdin to stdout
    #[arg(default_value = ".", value_name = "PATH")]
    paths: Vec<PathBuf>,
}

/// Formats each file. One that cannot be read or parsed does not keep the others from it.
pub fn run(args: Args) -> anyhow::Result<Status> {
    let mut status = Status::Ok;
    let mut note = |result: anyhow::Result<Status>| {
        status = status.worst(result.unwrap_or_else(output::failure));
    };
    for path in &args.paths {
        if path == Path::new("-") {
            note(format_stdin(args.check));
        } else {
            match specs_in(path) {
                Ok(files) => files.iter().for_each(|file| note(format_file(file, args.check))),
                Err(error) => note(Err(error)),
            }
        }
    }
    Ok(status)
}

/// A file itself, or the specs in a folder, less those that are hidden or that Git ignores.
fn specs_in(path: &Path) -> anyhow::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = Vec::new();
    for entry in ignore::WalkBuilder::new(path).sort_by_file_name(Ord::cmp).build() {
        let file = entry?.into_path();
        if file.extension().is_some_and(|extension| extension == "weave") && file.is_file() {
            files.push(file);
        }
    }
    ensure!(!files.is_empty(), "there is no .weave file in {}", path.display());
    Ok(files)
}

fn format_file(path: &Path, check: bool) -> anyhow::Result<Status> {
    let name = path.display().to_string();
    let text = File::open(path)
        .and_then(|file| text_of(file, MAX_FILE_BYTES))
        .map_err(|it| cannot_read(path, it))?;
    match formatted(&name, &text)? {
        None => Ok(Status::Finding),
        Some(result) if check => compare(&name, &text, &result),
        // A file that is right keeps its time stamp, so that nothing is rebuilt.
        Some(result) if result == text => Ok(Status::Ok),
        Some(result) => files::replace(path, result.as_bytes()).map(|()| Status::Ok),
    }
}

fn format_stdin(check: bool) -> anyhow::Result<Status> {
    let text = text_of(io::stdin(), MAX_FILE_BYTES).context("cannot read stdin")?;
    let result = formatted("<stdin>", &text)?;
    if !check {
        // An editor replaces its buffer with what comes out, so text with errors goes through as it is.
        Output::default().bytes(result.as_ref().unwrap_or(&text).as_bytes())?;
    }
    match result {
        None => Ok(Status::Finding),
        Some(result) if check => compare("<stdin>", &text, &result),
        Some(_) => Ok(Status::Ok),
    }
}

/// The text in the standard style, or nothing once its syntax errors have been shown.
fn formatted(name: &str, text: &str) -> anyhow::Result<Option<String>> {
    let file = faultweave_syntax::parse(text);
    match format(&file) {
        Err(Refusal::SyntaxErrors) => {
            let span =
                |range: &TextRange| Span { file: 0, start: range.start().into(), end: range.end().into() };
            let errors: Vec<_> = file.errors().iter().map(|error| error.map(span)).collect();
            output::stderr(render::rich(&errors, &[Source::new(name, text)], output::stderr_has_colour()));
            Ok(None)
        }
        result => result.map(Some).with_context(|| format!("cannot format {name}")),
    }
}

fn compare(name: &str, text: &str, result: &str) -> anyhow::Result<Status> {
    if text == result {
        return Ok(Status::Ok);
    }
    let same =
        text.split_inclusive('\n').zip(result.split_inclusive('\n')).take_while(|(a, b)| a == b).count();
    Output::default().text(&format!("{name}:{}: not formatted\n", same + 1))?;
    Ok(Status::Finding)
}
