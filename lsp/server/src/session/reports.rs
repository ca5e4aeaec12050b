//! The files in which an editor is shown the reports of lenses.

use std::io::{self, Write};

use lsp_types::Url;
use tempfile::TempPath;

/// The reports that have been shown. Their files are deleted with this.
#[derive(Default)]
pub struct Reports(Vec<TempPath>);

impl Reports {
    /// Writes a report to a file, and gives its address.
    pub fn keep(&mut self, name: &str, text: &str) -> io::Result<Option<Url>> {
        /// So many characters fit in the name of a file.
        const LONGEST: usize = 50;
        let name = name.chars().take(LONGEST).map(|it| if it.is_alphanumeric() { it } else { '-' });
        let prefix = String::from_iter(name) + "-";
        let mut file = tempfile::Builder::new().prefix(&prefix).suffix(".txt").tempfile()?;
        file.write_all(text.as_bytes())?;
        Ok(Url::from_file_path(self.0.push_mut(file.into_temp_path())).ok())
    }
}
