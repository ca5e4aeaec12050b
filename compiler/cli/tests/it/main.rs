//! Tests of the `faultweave` command, a module to a command.

#![allow(clippy::disallowed_methods, reason = "tests read files and run other tools")]

mod annotations;
mod assurance;
mod bugs;
#[cfg(unix)]
mod builds;
mod check;
#[cfg(unix)]
mod conventions;
mod diagram;
mod diff;
mod examples;
mod failures;
mod fmt;
mod folder;
mod formats;
mod fta;
mod import;
mod limits;
mod lsp;
#[cfg(unix)]
mod manual;
mod mutate;
mod report;
#[cfg(unix)]
mod revisions;
mod rigs;
mod run;
mod search;
mod sim;
#[path = "../../../../tests/skip.rs"]
mod skip;
mod spin;
mod suites;

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;

use folder::{Ended, Folder, repository};
use skip::skip;

/// A folder of other people's files, which lie beside the repository. Without it, the test is skipped.
fn public(name: &str) -> Option<PathBuf> {
    let folder = repository("../shared/data").join(name);
    if !folder.exists() {
        skip(&format!("the files in {}", folder.display()));
        return None;
    }
    Some(folder)
}

/// A [`public`] folder, with the rows of a table in it; none if the test is skipped.
fn public_table(name: &str, table: &str) -> (PathBuf, Vec<HashMap<String, String>>) {
    let Some(folder) = public(name) else { return Default::default() };
    let table = fs::read_to_string(folder.join(table)).unwrap();
    let mut lines = table.lines().map(|line| line.split(',').map(String::from));
    let header = lines.next().unwrap();
    (folder, lines.map(|cells| header.clone().zip(cells).collect()).collect())
}

/// The exit status, stdout and stderr of a command in a folder with these files.
fn faultweave(files: &[(&str, &[u8])], args: &str) -> (i32, String, String) {
    let folder = Folder::with(&[]);
    files.iter().for_each(|(name, bytes)| folder.write(name, bytes));
    let Ended { status, out, err } = folder.faultweave(args);
    (status, out, err)
}
