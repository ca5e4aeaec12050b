//! Other tools' fault trees.

use std::path::{Path, PathBuf};

use faultweave_formats::trees::Trees;
use faultweave_formats::{Error, galileo, open_psa};

use crate::files::{cannot_read, ending};
use crate::{Context, Result};

/// Whether a file's ending says that it is another tool's fault tree.
pub fn is_foreign(path: &Path) -> bool {
    matches!(ending(path).as_str(), "xml" | "dft")
}

impl Context {
    /// Reads one Galileo file, or Open-PSA files. The inner error is a mistake in what they say.
    #[doc(hidden)]
    pub fn read_trees(&self, files: &[PathBuf], mission: f64) -> Result<Result<Trees, Error>> {
        ensure!(!files.is_empty(), "name a file of fault trees");
        if let [file] = files
            && ending(file) == "dft"
        {
            let bytes = self.read_foreign(file).map_err(|it| cannot_read(file, it))?;
            return Ok(galileo::read(&bytes).map_err(|cause| Error(format!("{}: {cause}", file.display()))));
        }
        for file in files {
            ensure!(ending(file) == "xml", "only Open-PSA files (.xml) can be read together");
            regular(file).map_err(|it| cannot_read(file, it))?;
        }
        Ok(open_psa::read(files, mission, &|path| Ok((regular(path)?, self.read_foreign(path)?))))
    }
}

/// The canonical path of a file. An include must not lead to a device or a pipe, which might never end.
fn regular(path: &Path) -> std::io::Result<PathBuf> {
    let path = path.canonicalize()?;
    if path.is_file() { Ok(path) } else { Err(std::io::Error::other("it is not a regular file")) }
}
