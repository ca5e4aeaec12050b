//! From a path or a text to diagnostics and a model, in one call.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fmt, io, thread};

use faultweave_diagnostics::wording::{listed, near_miss};
use faultweave_diagnostics::{Code, Diagnostic, Source, render};
use faultweave_model::Model;

use crate::limits::MAX_DECLARATIONS;
use crate::{
    Database, Db, FileSystem, Kind, System, Unreadable, check, diagnostics, files, items, items_of_kind,
    lower, source,
};

/// The model of a system, unless it has an error.
pub fn model(db: &dyn Db, system: System) -> Option<Model> {
    (!diagnostics(db, system).iter().any(Diagnostic::is_error)).then(|| lower::lower(db, system))
}

/// A system that has been read and checked.
pub struct Analysis {
    db: Database,
    system: System,
}

/// Why a system could not even be checked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum UsageError {
    /// The entry file cannot be read.
    #[error("cannot read {path}: {why}")]
    Unreadable {
        /// Its path.
        path: String,
        /// The reason.
        why: String,
    },
    /// A setting names no constant, or does not fit it.
    #[error("{0}")]
    Setting(String),
}

/// Reads and checks the system whose entry file is at `path`. `settings` override constants by name.
pub fn analyse(
    path: &Path,
    files: &dyn FileSystem,
    settings: &[(String, String)],
) -> Result<Analysis, UsageError> {
    let mut db = Database::default();
    let entry = db.open(path, files);
    if let Some(Unreadable::Io(why)) = entry.unreadable(&db) {
        return Err(UsageError::Unreadable { path: path.display().to_string(), why: why.clone() });
    }
    let analysis = Analysis { system: System::new(&db, entry, settings.to_vec()), db };
    analysis.check_from_both_ends();
    analysis.check_settings().map_err(UsageError::Setting)?;
    Ok(analysis)
}

impl Analysis {
    /// Its errors and warnings, in order of place.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        diagnostics(&self.db, self.system)
    }

    /// The files that the diagnostics point into.
    pub fn sources(&self) -> Vec<Source> {
        files(&self.db, self.system).iter().map(|&file| source(&self.db, file).clone()).collect()
    }

    /// Its model, or else its errors.
    pub fn model(&self) -> Result<Model, Rejected> {
        model(&self.db, self.system)
            .ok_or_else(|| Rejected(render::short(self.diagnostics(), &self.sources())))
    }

    /// In a large system, a second thread checks items from the last while this one starts at the first.
    fn check_from_both_ends(&self) {
        const WORTH_A_THREAD: usize = 1000;
        const STACK_BYTES: usize = 64 << 20;
        let system = self.system;
        if !(WORTH_A_THREAD..=MAX_DECLARATIONS).contains(&items(&self.db, system).len()) {
            return;
        }
        let (db, is_done) = (self.db.clone(), &AtomicBool::new(false));
        let help = move || {
            for &item in items(&db, system).iter().rev().take_while(|_| !is_done.load(Ordering::Relaxed)) {
                check(&db, item);
            }
        };
        thread::scope(|scope| {
            // If it cannot be started, this thread does it all.
            let _helper = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, help);
            self.diagnostics();
            is_done.store(true, Ordering::Relaxed);
        });
    }

    fn check_settings(&self) -> Result<(), String> {
        let db = &self.db;
        if let Some(error) = self.diagnostics().iter().find(|it| it.code == Code::BadSetting) {
            return Err(error.message.clone());
        }
        // In a file that is broken or missing, the constant may well be declared.
        if files(db, self.system)
            .iter()
            .any(|it| it.unreadable(db).is_some() || !it.parse(db).errors().is_empty())
        {
            return Ok(());
        }
        let constants = || {
            items_of_kind(db, self.system, Kind::Const)
                .iter()
                .filter(|it| it.variant(db).is_none())
                .map(|it| &**it.name(db))
        };
        let Some((name, _)) =
            self.system.settings(db).iter().find(|(name, _)| constants().all(|it| it != name))
        else {
            return Ok(());
        };
        let hint = match (near_miss(name, constants()), listed(constants(), "and")) {
            (Some(meant), _) => format!("; did you mean `{meant}`?"),
            (None, all) if all.is_empty() => String::new(),
            (None, all) => format!("; it has {all}"),
        };
        Err(format!("cannot set `{name}`: the spec has no such constant{hint}"))
    }
}

/// Why a spec has no model, as a build log would show it. It prints the same when unwrapped.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Rejected(pub String);

impl fmt::Debug for Rejected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{}", self.0)
    }
}

/// The model of the system whose entry file is at `path`. Warnings are ignored.
///
/// To read from the disk, give `&|path: &Path| std::fs::read_to_string(path)` as `files`.
pub fn compile(
    path: &Path,
    files: &dyn FileSystem,
    settings: &[(String, String)],
) -> Result<Model, Rejected> {
    analyse(path, files, settings).map_err(|error| Rejected(error.to_string()))?.model()
}

/// Checks a spec that imports nothing, under the name `spec.weave`.
pub fn analyse_text(text: &str) -> Analysis {
    let entry = Path::new("spec.weave");
    let files =
        |path: &Path| if path == entry { Ok(text.to_owned()) } else { Err(io::ErrorKind::NotFound.into()) };
    analyse(entry, &files, &[]).expect("the entry file is there, and nothing is set")
}

/// The model of a spec that imports nothing. Warnings are ignored.
///
/// ```
/// let model = faultweave_analysis::compile_text("input go  machine M { initial state S { on go -> S } }")?;
/// assert_eq!(model.transitions[0].id, "M.S#1");
/// # Ok::<(), faultweave_analysis::Rejected>(())
/// ```
pub fn compile_text(text: &str) -> Result<Model, Rejected> {
    analyse_text(text).model()
}
