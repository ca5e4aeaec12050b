//! For build scripts: check a spec, and make Rust tests of it, whenever one of its files has changed.
//!
//! ```no_run
//! // The `main` of build.rs:
//! faultweave::build::script(|context| {
//!     let spec = context.load("door.weave")?;
//!     faultweave::build::rust_tests(&spec, &spec.test_options()?, "tests/adapter/mod.rs")
//! });
//! ```
//!
//! A file in `tests` then has the line `include!(concat!(env!("OUT_DIR"), "/door.rs"));`. The adapter is the one that
//! `faultweave adapter --lang rust` writes, filled in.
//!
//! Cargo builds a script without optimisation, which makes a search many times slower. Put `opt-level = 2` under
//! `[profile.dev.build-override]` and `[profile.release.build-override]`.

use std::path::{self, Path, PathBuf};
use std::sync::Arc;
use std::{env, fs};

use faultweave_model::hash::digest;
use faultweave_rig::code;

use crate::context::with_stack;
use crate::tests::Options;
use crate::{Context, Error, Notice, Result, Spec, Status};

/// Does the work of a build script, under a context that tells cargo of each file that is read and of each warning.
///
/// An error fails the build. A result is no error, whatever its status, unless it is passed to [`require`].
pub fn script(work: impl FnOnce(Context) -> Result<()>) {
    let listener = Arc::new(|notice: Notice<'_>| match notice {
        Notice::Reading(path) if !out_dir().is_ok_and(|it| path.starts_with(it)) => {
            tell_cargo("rerun-if-changed", &path.to_string_lossy());
        }
        Notice::Loaded(warnings) => tell_cargo("warning", &warnings.short()),
        Notice::Warning(text) | Notice::Hint(text) => tell_cargo("warning", text),
        Notice::Error(text) => tell_cargo("error", text),
        _ => {}
    });
    let jobs = env::var("NUM_JOBS").ok().and_then(|it| it.parse().ok());
    if let Err(error) = work(Context { jobs, listener, ..Context::default() }) {
        tell_cargo("error", &error.to_string());
    }
}

/// Fails with the text of a result, unless all is well with it: `require(verdicts.status(), &verdicts)`.
pub fn require(status: Status, result: &impl std::fmt::Display) -> Result<()> {
    match status {
        Status::Ok => Ok(()),
        Status::Limit => Err(Error::Limit(result.to_string())),
        Status::Finding | Status::Usage => Err(Error::Invalid(result.to_string())),
    }
}

/// Writes the suite of `NAME.weave` to `NAME.rs` in `OUT_DIR`, as tests that use the adapter in this file.
///
/// It fails if a goal is unknown and not accepted. The suite is kept, and used again while the model and the
/// options are the same, so an edit of a comment starts no search.
pub fn rust_tests(spec: &Spec, options: &Options, adapter: impl AsRef<Path>) -> Result<()> {
    let (folder, stem) = (out_dir()?, spec.origin.file.file_stem().unwrap_or_default().to_string_lossy());
    let key = digest(&(env!("CARGO_PKG_VERSION"), spec.model.hash(), format!("{options:?}")));
    let kept = folder.join(format!("{stem}-{}.json", &key[..16]));
    let is_kept = kept.exists();
    let suite = options.suite.clone().or(is_kept.then(|| kept.clone()));
    let tests = spec.tests(&Options { suite, ..options.clone() })?;
    require(tests.status(), &tests.coverage())?;
    if !is_kept && options.suite.is_none() && options.keep.is_none() {
        write(&kept, &serde_json::to_vec(&tests).map_err(Error::usage)?)?;
    }
    let adapter = path::absolute(adapter).map_err(Error::usage)?;
    let suite = tests.chosen(&[])?;
    let module =
        with_stack(|| code::rust_module(&spec.name(), &adapter.to_string_lossy(), &tests.subject, &suite))?;
    write(&folder.join(format!("{stem}.rs")), module.as_bytes())
}

fn out_dir() -> Result<PathBuf> {
    Ok(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set; call this from a build script".to_owned())?.into())
}

/// Writes a file in one step, since the next build trusts what it finds.
fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let unfinished = path.with_extension("tmp");
    let written = fs::write(&unfinished, bytes).and_then(|()| fs::rename(&unfinished, path));
    Ok(written.map_err(|cause| format!("cannot write {}: {cause}", path.display()))?)
}

/// Each line gets the instruction, so that no text of a spec can be read as one.
#[expect(clippy::disallowed_macros, reason = "cargo reads what a script prints")]
fn tell_cargo(instruction: &str, text: &str) {
    text.lines().for_each(|line| println!("cargo::{instruction}={line}"));
}
