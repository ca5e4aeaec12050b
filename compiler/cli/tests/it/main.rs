//! Tests of the `faultweave` command, a module to a command.

mod annotations;
mod check;
mod diagram;
mod diff;
mod examples;
mod failures;
mod fmt;
mod fta;
mod lsp;
mod manual;
mod mutate;
mod report;
mod requirements;
mod rigs;
mod run;
mod search;
mod sim;
mod spin;
mod suites;

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Says that a test is skipped for want of a tool, or fails it where all tools must be there.
fn skip(tool: &str) {
    use std::io::Write;
    assert!(std::env::var_os("FAULTWEAVE_REQUIRE_TOOLS").is_none(), "this test needs {tool}");
    // `eprintln!` would be captured and never shown.
    let _ = writeln!(std::io::stderr(), "skipped a test that needs {tool}");
}

/// A folder of other people's files, which lie beside the repository. Without it, the test is skipped.
fn public(name: &str) -> Option<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data").join(name);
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
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    let output = Command::new(env!("CARGO_BIN_EXE_faultweave"))
        .current_dir(&folder)
        .args(args.split(' '))
        .output()
        .unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}
