//! The laws that several targets share.

use faultweave_analysis::compile_text;
use faultweave_formats::trees::{Trees, to_spec};
use faultweave_formats::{Error, Imported, open_psa};

/// The hours at which laws are evaluated.
pub const MISSION: f64 = 8760.0;

/// An importer writes a spec without errors but for its marks, or says what is wrong with the file.
pub fn assert_imported(result: Result<Imported, Error>) {
    match result {
        Ok(Imported { text, .. }) => {
            if let Err(errors) = compile_text(&text)
                && !text.contains("TODO(`")
            {
                panic!("{errors}\n{text}");
            }
        }
        Err(Error(message)) => assert!(!message.is_empty() && !message.contains("report it"), "{message}"),
    }
}

/// Trees that were read can be imported, and what is exported of them can be read again.
pub fn assert_trees(result: Result<Trees, Error>) {
    if let Ok(trees) = &result
        && let Ok((xml, _)) = open_psa::write(&trees.forest)
        && let Err(error) = read_open_psa(&[xml.as_bytes()])
    {
        panic!("{error}\n{xml}");
    }
    assert_imported(result.and_then(|trees| to_spec(&trees, MISSION)));
}

/// Reads the first of `files`, which are called `0`, `1` and so on.
pub fn read_open_psa(files: &[&[u8]]) -> Result<Trees, Error> {
    open_psa::read(&["0".into()], MISSION, &|path| {
        let file = path.to_str().and_then(|name| files.get(name.parse::<usize>().ok()?));
        Ok((path.to_owned(), file.ok_or(std::io::ErrorKind::NotFound)?.to_vec()))
    })
}
