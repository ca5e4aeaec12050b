//! Tests of the analysis, through its public interface.

#![allow(clippy::disallowed_methods, reason = "tests read files")]

mod editing;
mod formatting;
mod limits;
mod mistakes;
mod pages;
mod parts;
mod valid;

use std::fs;
use std::path::{Path, PathBuf};

use faultweave_analysis::{Analysis, analyse};

/// A path within the repository.
fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// The specs and case files directly in a folder of the repository, in order.
fn specs_in(folder: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(repository(folder)).unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|it| it == "weave" || it == "cases")).collect();
    assert!(!paths.is_empty(), "{folder} has no specs");
    paths.sort();
    paths
}

fn valid_specs() -> Vec<PathBuf> {
    ["", "semantics", "additions", "mitigation"]
        .iter()
        .flat_map(|it| specs_in(&format!("tests/specs/{it}")))
        .collect()
}

fn analyse_file(path: &Path) -> Analysis {
    analyse(path, &|path: &Path| fs::read_to_string(path), &[]).unwrap()
}
