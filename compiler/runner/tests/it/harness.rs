//! Building the mock adapter, and watching its processes. The tests of the command line use this too.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

pub const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../runner/tests/it");

/// The mock adapter's executable.
pub static MOCK: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let name = format!("mock-adapter{}", env::consts::EXE_SUFFIX);
    let (built, kept) = (folder.path().join(&name), Path::new(env!("CARGO_TARGET_TMPDIR")).join(&name));
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
    assert!(
        rustc
            .args(["--edition=2024", "mock.rs", "-o"])
            .arg(&built)
            .current_dir(FOLDER)
            .status()
            .unwrap()
            .success()
    );
    // Renamed into place, because a test runner may have several processes here at once.
    fs::rename(built, &kept).unwrap();
    kept
});

/// Waits for something that another process brings about.
pub fn eventually(what: &str, holds: impl Fn() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(20), "it never happened that {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

/// The lines that the mock has noted in a file.
pub fn notes(folder: &Path, file: &str) -> Vec<String> {
    fs::read_to_string(folder.join(file)).unwrap_or_default().lines().map(str::to_owned).collect()
}

/// Checks that every process of the mock has ended. It needs `/proc`, and elsewhere checks nothing.
pub fn assert_all_ended(folder: &Path) {
    for pid in notes(folder, "pids") {
        let is_running =
            || fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "));
        eventually(&format!("process {pid} ended"), || !is_running());
    }
}
