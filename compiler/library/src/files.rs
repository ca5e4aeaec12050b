//! Reading the user's files.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;
use faultweave_analysis::FileSystem;
use faultweave_analysis::limits::MAX_FILE_BYTES;
use serde::de::DeserializeOwned;

use crate::memory::free_bytes;
use crate::{Context, Error, Notice, Result};

/// About the most memory that a value of a JSON file takes, once it has been parsed and replayed.
const VALUE_BYTES: usize = 250;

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

/// The error about a file that was not read.
pub fn cannot_read(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::Usage(format!("cannot read {}: {cause}", path.display()))
}

#[doc(hidden)]
impl Context {
    /// Opens a file, and tells the listener so.
    pub fn open(&self, path: &Path) -> io::Result<File> {
        File::open(path).inspect(|_| self.tell(Notice::Reading(path)))
    }

    /// Reads another tool's file.
    pub fn read_foreign(&self, path: &Path) -> io::Result<Vec<u8>> {
        read_at_most(self.open(path)?, faultweave_formats::limits::MAX_BYTES)
    }

    /// Reads a file that the tool wrote, which should be `what`.
    pub fn read_json<T: DeserializeOwned>(&self, path: &Path, what: &str) -> Result<T> {
        let room = usize::try_from(free_bytes()).unwrap_or(usize::MAX);
        // A suite may be as large as the tool can make one, so only the memory is a limit.
        let text =
            self.open(path).and_then(|it| text_of(it, room / 4)).map_err(|it| cannot_read(path, it))?;
        let needed = text.len() + VALUE_BYTES * text.bytes().filter(|byte| b",[{".contains(byte)).count();
        if needed > room {
            let (needed, room) = (needed >> 20, room >> 20);
            return Err(cannot_read(
                path,
                format!("it needs about {needed} MB of memory, and {room} MB are free"),
            ));
        }
        let parsed = serde_json::from_str(text.trim_start_matches('\u{feff}'));
        Ok(parsed.map_err(|cause| format!("{} is not {what}: {cause}", path.display()))?)
    }
}

#[doc(hidden)]
impl FileSystem for Context {
    fn read(&self, path: &Path) -> io::Result<String> {
        text_of(self.open(path)?, MAX_FILE_BYTES)
    }

    fn identify(&self, path: &Path) -> PathBuf {
        identify(path)
    }
}

/// One path for all the ways to name a file.
pub fn identify(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}
