//! Where results and messages go.
//!
//! Results go to stdout or to `-o PATH`; everything else goes to stderr. Text may hold the styles
//! of a terminal: they reach a terminal unless `NO_COLOR` is set, and are left out anywhere else.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, PoisonError};

use anyhow::{Context, ensure};
use clap::ValueEnum;
use faultweave::Status;
use faultweave::check::Diagnostics;
use faultweave::internal::{ending, style};
use faultweave_diagnostics::wording::listed;
use indicatif::{ProgressBar, ProgressDrawTarget};
use serde::Serialize;

use crate::files;

/// Endings that promise a form. A command that cannot write it does not write another under that name.
const PROMISING_ENDINGS: [&str; 10] =
    ["json", "sarif", "csv", "xlsx", "html", "xml", "svg", "png", "jpg", "pdf"];

/// The forms that most results have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// For people
    Text,
    /// One JSON object, for programs
    Json,
}

/// The destination of a command's result. Flatten it into the command's arguments.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Output {
    /// Write the result to this file instead of stdout
    #[arg(short = 'o', long = "output", value_name = "PATH")]
    pub path: Option<PathBuf>,

    /// Also write, for Make or Ninja, which files PATH was made from
    #[arg(long, value_name = "FILE", requires = "path")]
    depfile: Option<PathBuf>,
}

impl Output {
    /// This file.
    pub fn to(path: &Path) -> Output {
        Output { path: Some(path.into()), depfile: None }
    }

    /// Writes the whole result as text, which may be styled.
    pub fn text(&self, text: &str) -> anyhow::Result<()> {
        match self.file() {
            Some(_) => self.bytes(anstream::adapter::strip_str(text).to_string().as_bytes()),
            None => write_stdout(anstream::stdout().lock(), text.as_bytes()),
        }
    }

    /// Writes the whole result exactly as given.
    pub fn bytes(&self, bytes: &[u8]) -> anyhow::Result<()> {
        let Some(path) = self.file() else { return write_stdout(io::stdout().lock(), bytes) };
        // First, so that no result is ever taken to be up to date by an older list.
        if let Some(depfile) = &self.depfile {
            files::replace(depfile, files::dependencies(path)?.as_bytes())?;
        }
        files::replace(path, bytes)
    }

    /// Writes the whole result as JSON.
    pub fn json(&self, object: &impl Serialize) -> anyhow::Result<()> {
        let mut bytes = serde_json::to_vec_pretty(object)?;
        bytes.push(b'\n');
        self.bytes(&bytes)
    }

    /// Tells the gist of the result on stderr, if the result itself goes to a file.
    pub fn sum_up(&self, gist: impl Display) {
        if self.file().is_some() {
            stderr(format_args!("{gist:#}"));
        }
    }

    /// The file, unless the result goes to stdout.
    pub fn file(&self) -> Option<&Path> {
        self.path.as_deref().filter(|path| *path != Path::new("-"))
    }
}

/// `[--format FORMAT] [-o PATH]`. The first form of `F` is the default, and each is also an ending of a file's name.
#[derive(Clone, Debug, clap::Args)]
pub struct Destination<F: ValueEnum + Send + Sync + 'static = Format> {
    /// The form of the result [default: as the ending of PATH says, else the first]
    #[arg(long, value_enum)]
    format: Option<F>,

    #[allow(missing_docs)]
    #[command(flatten)]
    pub output: Output,
}

impl<F: ValueEnum + Send + Sync + 'static> Destination<F> {
    /// The form that the result will have. Ask before the work, so that none is lost to a slip in the path.
    pub fn format(&self) -> anyhow::Result<F> {
        let Some(path) = self.output.file() else {
            return Ok(self.format.clone().unwrap_or_else(|| F::value_variants()[0].clone()));
        };
        files::check_folder(path)?;
        let ending = ending(path);
        if let Some(format) = self.format.clone().or(F::from_str(&ending, false).ok()) {
            return Ok(format);
        }
        let forms = F::value_variants().iter().filter_map(F::to_possible_value);
        ensure!(
            !PROMISING_ENDINGS.contains(&ending.as_str()),
            "the result cannot be written as `.{ending}`; --format has {}",
            listed(forms.map(|it| it.get_name().to_owned()), "and")
        );
        Ok(F::value_variants()[0].clone())
    }
}

impl Destination {
    /// Fails now if [`Destination::write`] is bound to.
    pub fn check(&self) -> anyhow::Result<()> {
        self.format().map(drop)
    }

    /// Writes a result as its text or as its JSON.
    pub fn write(&self, result: &(impl Display + Serialize)) -> anyhow::Result<()> {
        self.write_either(result, result)
    }

    /// The same for a result whose text is not the usual one.
    pub fn write_either(&self, text: impl Display, json: &impl Serialize) -> anyhow::Result<()> {
        match self.format()? {
            Format::Text => self.output.text(&format!("{text:#}")),
            Format::Json => self.output.json(json),
        }
    }
}

/// A reader that has seen enough, such as `head`, is no error, and leaves the exit status as it is.
fn write_stdout(mut stdout: impl Write, bytes: &[u8]) -> anyhow::Result<()> {
    progress_ended();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to stdout"),
    }
}

/// Whether stderr takes colour, for renderers that have to be told.
pub fn stderr_has_colour() -> bool {
    anstream::AutoStream::choice(&io::stderr()) != anstream::ColorChoice::Never
}

/// Writes text to stderr as it stands. Unlike `eprint!`, it does not panic if stderr is closed.
pub fn stderr(text: impl Display) {
    progress_ended();
    let _ = anstream::stderr().write_all(text.to_string().as_bytes());
}

/// Writes a line that starts with `error:` to stderr.
pub fn error(message: impl Display) {
    stderr(format_args!("{0}error{0:#}: {message}\n", style::BAD));
}

/// Writes a line that starts with `warning:` to stderr.
pub fn warning(message: impl Display) {
    stderr(format_args!("{0}warning{0:#}: {message}\n", style::DOUBT));
}

/// Writes a line that starts with `hint:` to stderr.
pub fn hint(message: impl Display) {
    stderr(format_args!("{0}hint{0:#}: {message}\n", style::STRONG));
}

/// Diagnostics with their source quoted, in colour if stderr takes it.
pub fn quoted(diagnostics: &Diagnostics) -> String {
    if stderr_has_colour() { format!("{diagnostics:#}") } else { diagnostics.to_string() }
}

/// Tells why a command, or a part of one, was not done, and gives the status for that.
pub fn failure(cause: impl Into<anyhow::Error>) -> Status {
    let cause = cause.into();
    match cause.downcast_ref() {
        Some(faultweave::Error::Rejected(diagnostics)) => stderr(quoted(diagnostics)),
        _ => error(format_args!("{cause:#}")),
    }
    cause.downcast_ref().map_or(Status::Usage, faultweave::Error::status)
}

/// The line that says how far a search is, while there is one.
static SPINNER: Mutex<Option<ProgressBar>> = Mutex::new(None);

/// Whether progress is shown in place, as it is on a terminal.
pub fn has_spinner() -> bool {
    static IS_SHOWN: LazyLock<bool> = LazyLock::new(|| !ProgressDrawTarget::stderr().is_hidden());
    *IS_SHOWN
}

/// Says how far a search is.
pub fn progress(line: String) {
    if !has_spinner() {
        return stderr(format_args!("{line}\n"));
    }
    SPINNER
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .get_or_insert_with(ProgressBar::new_spinner)
        .set_message(line);
}

/// Takes the spinner away, to make room for other text.
pub fn progress_ended() {
    if let Some(spinner) = SPINNER.lock().unwrap_or_else(PoisonError::into_inner).take() {
        spinner.finish_and_clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_gets_no_styles() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        Output::to(&path).text(&format!("{0}pass{0:#}\n", style::GOOD)).unwrap();
        assert_eq!(std::fs::read_to_string(&path).unwrap(), "pass\n");
    }
}
