//! Reads the spec that a command is about.

use std::path::{Path, PathBuf};
use std::{fs, io};

use faultweave_analysis::limits::MAX_FILE_BYTES;
use faultweave_analysis::{Analysis, FileSystem};
use faultweave_diagnostics::{Diagnostic, render};
use faultweave_model::Model;

use crate::{files, output, project};

/// `FILE [--set NAME=VALUE]..`. Flatten it into the command's arguments.
#[derive(Clone, Debug, clap::Args)]
pub struct Spec {
    /// The spec's entry file [default: that of faultweave.toml]
    #[arg(value_name = "FILE")]
    pub file: PathBuf,
    /// The constants to override.
    #[command(flatten)]
    pub settings: Settings,
}

/// `[--set NAME=VALUE]..`, for a command that names its files in another way.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Settings {
    /// Give a constant another value; VALUE is a constant expression
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = setting)]
    pub values: Vec<(String, String)>,
}

fn setting(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((faultweave_syntax::literal::name(name.trim()).to_owned(), value.trim().to_owned()))
}

impl Spec {
    /// The name of the entry file, without its folder.
    pub fn name(&self) -> String {
        self.file.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// See [`Settings::load`].
    pub fn load(&self) -> anyhow::Result<Option<Model>> {
        self.settings.load(&self.file)
    }
}

impl Settings {
    /// What the project sets for `file`, then what the command line does. Of two values for one constant, the later counts.
    pub fn all(&self, file: &Path, files: &dyn FileSystem) -> anyhow::Result<Vec<(String, String)>> {
        let stored = project::entry_for(file, files)?.map(|(_, spec)| spec.settings()).unwrap_or_default();
        Ok([stored, self.values.clone()].concat())
    }

    /// Reads and checks the system whose entry file is `file`, among `files`.
    pub fn analyse(&self, file: &Path, files: &dyn FileSystem) -> anyhow::Result<Analysis> {
        Ok(faultweave_analysis::analyse(file, files, &self.all(file, files)?)?)
    }

    /// Reads and checks the system whose entry file is `file`, and gives [`model_of`] it.
    pub fn load(&self, file: &Path) -> anyhow::Result<Option<Model>> {
        Ok(model_of(&self.analyse(file, &Disk)?))
    }
}

/// Prints a spec's diagnostics to stderr, and gives its model, which holds its files.
///
/// `None` means that it has errors, and the command ends with [`crate::Status::Finding`].
pub fn model_of(analysis: &Analysis) -> Option<Model> {
    let (diagnostics, sources) = (analysis.diagnostics(), analysis.sources());
    // Warnings must not push the command's own result off the screen.
    output::stderr(if diagnostics.iter().any(Diagnostic::is_error) {
        render::rich(diagnostics, &sources, output::stderr_has_colour())
    } else {
        render::short(diagnostics, &sources)
    });
    analysis.model().ok()
}

/// The files on the disk.
pub struct Disk;

impl FileSystem for Disk {
    fn read(&self, path: &Path) -> io::Result<String> {
        files::text_of(files::open(path)?, MAX_FILE_BYTES)
    }

    fn identify(&self, path: &Path) -> PathBuf {
        fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())
    }
}
