//! The files of a git repository as they were at one revision.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, ensure};
use faultweave_analysis::FileSystem;
use faultweave_analysis::limits::MAX_FILE_BYTES;

use crate::files;
use crate::spec::Disk;

/// One revision. Its files are asked for by the absolute paths that they have in the working tree.
pub struct Revision {
    root: PathBuf,
    name: String,
    commit: String,
}

impl Revision {
    /// The revision `name` of the repository that holds `folder`.
    pub fn new(folder: &Path, name: &str) -> anyhow::Result<Revision> {
        let output = Command::new("git")
            .arg("-C")
            .arg(folder)
            .args([
                "rev-parse",
                "--show-toplevel",
                "--verify",
                "--end-of-options",
                &format!("{name}^{{commit}}"),
            ])
            .output()
            .context("cannot run git")?;
        ensure!(
            output.status.success(),
            "git knows no revision `{name}` for {}: {}",
            folder.display(),
            String::from_utf8_lossy(&output.stderr).trim()
        );
        let reply = String::from_utf8(output.stdout)?;
        let (root, commit) = reply.trim_end().rsplit_once('\n').context("git did not name the repository")?;
        Ok(Revision { root: Disk.identify(Path::new(root)), name: name.into(), commit: commit.into() })
    }

    /// `path` as git spells it, from the root of the repository.
    fn within(&self, path: &Path) -> Option<String> {
        let path = self.identify(path);
        Some(
            Vec::from_iter(path.strip_prefix(&self.root).ok()?.iter().map(|part| part.to_string_lossy()))
                .join("/"),
        )
    }

    /// A file's name for messages: `main:specs/pump.weave`.
    pub fn show(&self, path: &Path) -> String {
        format!("{}:{}", self.name, self.within(path).unwrap_or_default())
    }
}

impl FileSystem for Revision {
    fn read(&self, path: &Path) -> io::Result<String> {
        let missing = || {
            io::Error::new(
                io::ErrorKind::NotFound,
                format!("the repository has no such file at {}", self.name),
            )
        };
        let path = self.within(path).ok_or_else(missing)?;
        let mut git = Command::new("git")
            .arg("-C")
            .arg(&self.root)
            .args(["cat-file", "--batch=%(objecttype)", "--follow-symlinks"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        if let Some(mut request) = git.stdin.take() {
            writeln!(request, "{}:{path}", self.commit)?;
        }
        let reply = git.wait_with_output()?.stdout;
        let bytes = reply.strip_prefix(b"blob\n").and_then(|it| it.strip_suffix(b"\n"));
        files::text_of(bytes.ok_or_else(missing)?, MAX_FILE_BYTES)
    }
}
