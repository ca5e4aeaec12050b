//! Where results and messages go.
//!
//! Results go to stdout or to `-o PATH`; everything else goes to stderr. Text may hold the styles
//! of [`style`]: they reach a terminal unless `NO_COLOR` is set, and are left out anywhere else.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, ensure};
use atomic_write_file::AtomicWriteFile;
use serde::Serialize;

/// The version of every JSON object that a command prints.
pub const JSON_FORMAT: u32 = 1;

/// The files that no result may replace, by their canonical paths.
static INPUTS: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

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

/// The form of a result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For people.
    #[default]
    Text,
    /// One JSON object, for programs.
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
    /// The format that was asked for, or else the one that the file's name suggests.
    pub fn format(&self, asked: Option<Format>) -> Format {
        self.format_among(asked, &[("json", Format::Json)]).unwrap_or_default()
    }

    /// The format that was asked for, or else that one of `endings` which the file's name has.
    pub fn format_among<F: Copy>(&self, asked: Option<F>, endings: &[(&str, F)]) -> Option<F> {
        let ending = self.file().and_then(Path::extension).unwrap_or_default();
        asked.or(endings
            .iter()
            .find(|(known, _)| ending.eq_ignore_ascii_case(known))
            .map(|&(_, format)| format))
    }

    /// Writes the whole result as text, which may be styled.
    pub fn text(&self, text: &str) -> anyhow::Result<()> {
        match self.file() {
            Some(path) => write_file(path, anstream::adapter::strip_str(text).to_string().as_bytes()),
            None => write_stdout(anstream::stdout().lock(), text.as_bytes()),
        }
    }

    /// Writes the whole result exactly as given.
    pub fn bytes(&self, bytes: &[u8]) -> anyhow::Result<()> {
        match self.file() {
            Some(path) => write_file(path, bytes),
            None => write_stdout(io::stdout().lock(), bytes),
        }
    }

    /// Writes the whole result as one JSON object: `"format": 1`, then the fields of `object`.
    pub fn json(&self, object: &impl Serialize) -> anyhow::Result<()> {
        let serde_json::Value::Object(fields) = serde_json::to_value(object)? else {
            anyhow::bail!("the result is not a JSON object");
        };
        let mut versioned = serde_json::Map::from_iter([("format".to_owned(), JSON_FORMAT.into())]);
        versioned.extend(fields);
        let mut bytes = serde_json::to_vec_pretty(&versioned)?;
        bytes.push(b'\n');
        self.bytes(&bytes)
    }

    /// The file, unless the result goes to stdout.
    pub fn file(&self) -> Option<&Path> {
        self.path.as_deref().filter(|path| *path != Path::new("-"))
    }
}

/// `[--format FORMAT] [-o PATH]`. Flatten it into the arguments of a command whose result is text or JSON.
#[derive(Clone, Debug, clap::Args)]
pub struct Destination {
    /// The form of the result [default: json for a PATH that ends in .json, else text]
    #[arg(long, value_enum)]
    format: Option<Format>,

    #[command(flatten)]
    output: Output,
}

impl Destination {
    /// The form that the result will have.
    pub fn format(&self) -> Format {
        self.output.format(self.format)
    }

    /// Writes a result that is already text in the [`Destination::format`].
    pub fn write_rendered(&self, result: &str) -> anyhow::Result<()> {
        match self.format() {
            Format::Text => self.output.text(result),
            Format::Json => self.output.bytes(result.as_bytes()),
        }
    }

    /// Writes the result, of which only the form that is asked for is made.
    pub fn write<J: Serialize>(
        &self,
        text: impl FnOnce() -> String,
        json: impl FnOnce() -> J,
    ) -> anyhow::Result<()> {
        match self.format() {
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

/// Notes that the command reads `path`, so that [`write_file`] refuses to replace it.
pub fn protect(path: &Path) {
    let file = fs::canonicalize(path).ok().filter(|it| it.is_file());
    INPUTS.lock().unwrap_or_else(PoisonError::into_inner).extend(file);
}

/// Replaces a file in one step, so that a crash or a full disk leaves its old contents.
///
/// The file keeps its permissions, and a symbolic link keeps pointing at it.
pub fn write_file(path: &Path, bytes: &[u8]) -> anyhow::Result<()> {
    let is_input = |it: PathBuf| INPUTS.lock().unwrap_or_else(PoisonError::into_inner).contains(&it);
    ensure!(
        !fs::canonicalize(path).is_ok_and(is_input),
        "{} is an input of this command, and was left as it is",
        path.display()
    );
    let replace = |target: &Path| {
        let mut file = AtomicWriteFile::open(target)?;
        file.write_all(bytes)?;
        file.commit()
    };
    match fs::metadata(path) {
        // A device or a named pipe must be written to, not replaced.
        Ok(existing) if !existing.is_file() => fs::write(path, bytes),
        Ok(existing) if existing.permissions().readonly() => Err(io::Error::other("it is read-only")),
        Ok(_) => fs::canonicalize(path).and_then(|target| replace(&target)),
        Err(_) => replace(path),
    }
    .with_context(|| format!("cannot write {}", path.display()))
}

/// Writes a file that the user will edit, and so never replaces one.
pub fn create_file(path: &Path, bytes: &[u8]) -> anyhow::Result<()> {
    match fs::File::create_new(path).and_then(|mut file| file.write_all(bytes)) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            anyhow::bail!("{} is already there, and was left as it is", path.display())
        }
        written => written.with_context(|| format!("cannot write {}", path.display())),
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
    fn a_file_gets_no_styles_and_json_gets_its_version_first() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        let output = Output { path: Some(path.clone()) };
        output.text(&format!("{0}pass{0:#}\n", style::GOOD)).unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "pass\n");
        output.json(&serde_json::json!({"passed": 2})).unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "{\n  \"format\": 1,\n  \"passed\": 2\n}\n");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[cfg(unix)]
    #[test]
    fn replacing_a_file_keeps_links_and_permissions() {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let folder = tempfile::tempdir().unwrap();
        let (real, link) = (folder.path().join("real"), folder.path().join("link"));
        fs::write(&real, "old").unwrap();
        fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
        symlink(&real, &link).unwrap();
        write_file(&link, b"new").unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read_to_string(&real).unwrap(), "new");
        assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o640);
    }
}
