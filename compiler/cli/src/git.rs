//! The files of a git repository as they were at one revision.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, ensure};
use faultweave_analysis::FileSystem;

/// One revision. Paths are relative to a folder of the working tree.
pub struct Revision {
    folder: PathBuf,
    name: String,
    commit: String,
}

impl Revision {
    /// The revision `name` of the repository that holds `folder`.
    pub fn new(folder: &Path, name: &str) -> anyhow::Result<Revision> {
        let folder = Path::new(".").join(folder);
        let output = Command::new("git")
            .arg("-C")
            .arg(&folder)
            .args(["rev-parse", "--verify", "--end-of-options", &format!("{name}^{{commit}}")])
            .output()
            .context("cannot run git")?;
        ensure!(
            output.status.success(),
            "git knows no revision `{name}` for {}: {}",
            folder.display(),
            String::from_utf8_lossy(&output.stderr).trim()
        );
        Ok(Revision { folder, name: name.into(), commit: String::from_utf8(output.stdout)?.trim().into() })
    }
}

impl FileSystem for Revision {
    fn read(&self, path: &Path) -> io::Result<String> {
        let mut git = Command::new("git")
            .arg("-C")
            .arg(&self.folder)
            .args(["cat-file", "--batch=%(objecttype)", "--follow-symlinks"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let parts = Vec::from_iter(path.iter().map(|part| part.to_string_lossy()));
        if let Some(mut request) = git.stdin.take() {
            writeln!(request, "{}:./{}", self.commit, parts.join("/"))?;
        }
        let reply = git.wait_with_output()?.stdout;
        let blob = reply.strip_prefix(b"blob\n").and_then(|rest| rest.strip_suffix(b"\n"));
        io::read_to_string(
            blob.ok_or_else(|| {
                io::Error::other(format!("the repository has no such file at {}", self.name))
            })?,
        )
    }
}
