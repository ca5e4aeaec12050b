//! Reading and writing the user's files.
//!
//! Every file is written here, and in one step: a kill or a full disk leaves what was there before.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, bail, ensure};
use atomic_write_file::AtomicWriteFile;
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::de::DeserializeOwned;

use crate::memory::free_bytes;

/// About the most memory that a value of a JSON file takes, once it has been parsed and replayed.
const VALUE_BYTES: usize = 250;

/// The files that no result may replace, by their canonical paths.
static INPUTS: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// The ending of a file's name, in lower case.
pub fn ending(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// A stream of text as UTF-8, also if it is UTF-16 as PowerShell writes it. A UTF-8 stream is left as it is.
pub fn decoded(stream: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).build(stream)
}

/// All of a stream, unless it has more than `most` bytes.
fn read_at_most(stream: impl Read, most: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    stream.take(most as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > most {
        let problem = format!("it is larger than {} MiB", most >> 20);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, problem));
    }
    Ok(bytes)
}

/// All the text of a stream, unless it has more than `most` bytes.
pub fn text_of(stream: impl Read, most: usize) -> io::Result<String> {
    String::from_utf8(read_at_most(decoded(stream), most)?).map_err(|error| {
        let before = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = 1 + before.iter().filter(|&&byte| byte == b'\n').count();
        io::Error::new(
            io::ErrorKind::InvalidData,
            format!("line {line} is not UTF-8; save the file as UTF-8"),
        )
    })
}

/// Opens a file that the command must then not replace.
pub fn open(path: &Path) -> io::Result<File> {
    let file = fs::canonicalize(path).ok().filter(|it| it.is_file());
    INPUTS.lock().unwrap_or_else(PoisonError::into_inner).extend(file);
    File::open(path)
}

/// Reads another tool's file.
pub fn read_foreign(path: &Path) -> io::Result<Vec<u8>> {
    read_at_most(open(path)?, faultweave_formats::limits::MAX_BYTES)
}

/// Reads a file that the tool wrote, which should be `what`.
pub fn read_json<T: DeserializeOwned>(path: &Path, what: &str) -> anyhow::Result<T> {
    parse_json(open(path), path, what)
}

/// As [`read_json`], of a file that the command may write anew.
pub fn read_json_to_renew<T: DeserializeOwned>(path: &Path, what: &str) -> anyhow::Result<T> {
    parse_json(File::open(path), path, what)
}

fn parse_json<T: DeserializeOwned>(file: io::Result<File>, path: &Path, what: &str) -> anyhow::Result<T> {
    // A suite may be as large as the tool can make one, so only the memory is a limit.
    let room = usize::try_from(free_bytes()).unwrap_or(usize::MAX);
    let text = file.and_then(|file| text_of(file, room / 4)).with_context(|| cannot_read(path))?;
    let needed = text.len() + VALUE_BYTES * text.bytes().filter(|byte| b",[{".contains(byte)).count();
    ensure!(
        needed <= room,
        "{}: it needs about {} MB of memory, and {} MB are free",
        cannot_read(path),
        needed >> 20,
        room >> 20
    );
    serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .with_context(|| format!("{} is not {what}", path.display()))
}

/// What comes before the cause, in the message about a file that was not read.
pub fn cannot_read(path: &Path) -> String {
    format!("cannot read {}", path.display())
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

/// Writes a file, or replaces it unless the command has [opened](open) it.
///
/// The file keeps its permissions, and a symbolic link keeps pointing at it.
pub fn replace(path: &Path, bytes: &[u8]) -> anyhow::Result<()> {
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
