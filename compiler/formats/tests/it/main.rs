//! Tests of the readers, through their public interface.

mod limits;
mod mealy;
mod trees;
mod worksheet;

use faultweave_formats::Error;
use faultweave_formats::trees::Trees;

#[track_caller]
fn assert_refused<T>(result: Result<T, Error>, message: &str) {
    let Error(found) = result.err().expect("it is refused");
    assert!(found.contains(message), "{found}");
}

fn dot(bytes: &[u8]) -> Result<faultweave_formats::Imported, Error> {
    faultweave_formats::mealy::from_dot(bytes, None)
}

/// Reads a model whose files are called `0`, `1` and so on.
fn open_psa(file: impl Fn(usize) -> String) -> Result<Trees, Error> {
    faultweave_formats::open_psa::read(&["0".into()], 1.0, &|path| {
        Ok((path.to_owned(), file(path.to_str().unwrap().parse().unwrap()).into_bytes()))
    })
}

/// `text` as Windows saves "Unicode".
fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}
