//! Where results and messages go.
//!
//! Results go to stdout or to `-o PATH`; everything else goes to stderr. Text may hold the styles
//! of [`style`]: they reach a terminal unless `NO_COLOR` is set, and are left out anywhere else.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use clap::ValueEnum;
use faultweave_diagnostics::wording::listed;
use serde::Serialize;

use crate::files;

/// Endings that promise a form. A command that cannot write it does not write another under that name.
const PROMISING_ENDINGS: [&str; 10] =
    ["json", "sarif", "csv", "xlsx", "html", "xml", "svg", "png", "jpg", "pdf"];

/// Styles for text output, used as in `format!("{GOOD}pass{GOOD:#}")`.
pub mod style {
    use anstyle::{AnsiColor, Style};

    /// A pass, or a property that holds.
    pub const GOOD: Style = AnsiColor::Green.on_default().bold();
    /// A failure or an error.
    pub const BAD: Style = AnsiColor::Red.on_default().bold();
    /// A warning, or an answer that is not known.
    pub const DOUBT: Style = AnsiColor::Yellow.on_default().bold();
    /// A heading or a name.
    pub const STRONG: Style = Style::new().bold();
    /// A detail.
    pub const FAINT: Style = Style::new().dimmed();
}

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
}

impl Output {
    /// Writes the whole result as text, which may be styled.
    pub fn text(&self, text: &str) -> anyhow::Result<()> {
        match self.file() {
            Some(path) => files::replace(path, anstream::adapter::strip_str(text).to_string().as_bytes()),
            None => write_stdout(anstream::stdout().lock(), text.as_bytes()),
        }
    }

    /// Writes the whole result exactly as given.
    pub fn bytes(&self, bytes: &[u8]) -> anyhow::Result<()> {
        match self.file() {
            Some(path) => files::replace(path, bytes),
            None => write_stdout(io::stdout().lock(), bytes),
        }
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
            stderr(gist);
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
        let ending = files::ending(path);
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

    /// Writes the result, of which only the form that is asked for is made.
    pub fn write<J: Serialize>(
        &self,
        text: impl FnOnce() -> String,
        json: impl FnOnce() -> J,
    ) -> anyhow::Result<()> {
        match self.format()? {
            Format::Text => self.output.text(&text()),
            Format::Json => self.output.json(&json()),
        }
    }
}

/// A reader that has seen enough, such as `head`, is no error, and leaves the exit status as it is.
fn write_stdout(mut stdout: impl Write, bytes: &[u8]) -> anyhow::Result<()> {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_gets_no_styles() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        Output { path: Some(path.clone()) }.text(&format!("{0}pass{0:#}\n", style::GOOD)).unwrap();
        assert_eq!(std::fs::read_to_string(&path).unwrap(), "pass\n");
    }
}
