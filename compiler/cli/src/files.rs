//! Writing the user's files.
//!
//! Every file is written here, and in one step: a kill or a full disk leaves what was there before.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, bail, ensure};
use atomic_write_file::AtomicWriteFile;

/// The files that the command has read, by their canonical paths. No result may replace one.
static INPUTS: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

fn inputs() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    INPUTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Notes that the command has read a file.
pub fn note_input(path: &Path) {
    inputs().extend(fs::canonicalize(path).ok().filter(|it| it.is_file()));
}

/// A rule for Make or Ninja that `target` depends on the files that were read.
///
/// Each of those gets an empty rule too, so that a build goes on when an import has been removed.
pub fn dependencies(target: &Path) -> anyhow::Result<String> {
    let spelled = |path: &Path| {
        let text = (path.to_str())
            .map(|it| it.trim_start_matches(r"\\?\").replace(std::path::MAIN_SEPARATOR, "/"))
            .filter(|it| !it.contains(['\n', '\r', '\t', ';', '=', '|', '*', '?', '[', '%', '\\']))
            .with_context(|| format!("a depfile cannot name {path:?}; rename it"))?;
        let text = text.replace('$', "$$").replace(' ', "\\ ").replace('#', "\\#");
        // On Windows a colon can only follow a drive, where the tools expect it.
        anyhow::Ok(if cfg!(windows) { text } else { text.replace(':', "\\:") })
    };
    let inputs = inputs().iter().map(|it| spelled(it)).collect::<anyhow::Result<Vec<_>>>()?;
    let empty_rules = String::from_iter(inputs.iter().map(|input| format!("{input}:\n")));
    Ok(format!("{}: {}\n{empty_rules}", spelled(target)?, inputs.join(" ")))
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Fails if there is no place for a file at `path`.
pub fn check_folder(path: &Path) -> anyhow::Result<()> {
    let folder = folder_of(path);
    ensure!(folder.is_dir(), "{}: there is no folder {}", cannot_write(path), folder.display());
    ensure!(!path.is_dir(), "{}: it is a folder", cannot_write(path));
    Ok(())
}

/// Writes a file, or replaces it unless the command has [read](note_input) it.
///
/// The file keeps its permissions, and a symbolic link keeps pointing at it.
pub fn replace(path: &Path, bytes: &[u8]) -> anyhow::Result<()> {
    let is_input = |it: PathBuf| inputs().contains(&it);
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
    .with_context(|| cannot_write(path))
}

/// Writes a file that the user will edit, and so never replaces one.
pub fn create(path: &Path, bytes: &[u8]) -> anyhow::Result<()> {
    let create = || {
        // Made as any other file is, and so with the usual permissions.
        let mut file = tempfile::Builder::new().make_in(folder_of(path), |it| File::create_new(it))?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        io::Result::Ok(file.persist_noclobber(path).map(drop)?)
    };
    match create() {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            bail!("{} is already there, and was left as it is", path.display())
        }
        written => written.with_context(|| cannot_write(path)),
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn replacing_a_file_keeps_links_and_permissions() {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let folder = tempfile::tempdir().unwrap();
        let (real, link) = (folder.path().join("real"), folder.path().join("link"));
        fs::write(&real, "old").unwrap();
        fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
        symlink(&real, &link).unwrap();
        replace(&link, b"new").unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read_to_string(&real).unwrap(), "new");
        assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o640);
    }
}
