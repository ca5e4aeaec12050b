//! The files that an editor works on, and the systems that they make up.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use faultweave_analysis::{Database, File, FileSystem, System, files};
use faultweave_project::Project;
use rustc_hash::{FxHashMap, FxHashSet};
use salsa::Setter;

use crate::Snapshot;
use crate::findings::Findings;

/// Where the files come from that are not open.
pub type Disk = Box<dyn FileSystem + Send>;

/// The disk, with the editor's buffers over it.
struct Overlay {
    disk: Disk,
    buffers: BTreeMap<PathBuf, String>,
}

impl FileSystem for Overlay {
    fn read(&self, path: &Path) -> io::Result<String> {
        self.buffers.get(path).map_or_else(|| self.disk.read(path), |text| Ok(text.clone()))
    }

    /// Goes by the folder, so that a file has the same path before it is created and after it is deleted.
    fn identify(&self, path: &Path) -> PathBuf {
        match (path.parent(), path.file_name()) {
            (Some(folder), Some(name)) => self.disk.identify(&self.identify(folder).join(name)),
            _ => self.disk.identify(path),
        }
    }
}

/// Files, with all that is known of them. Its methods take the paths that [`Workspace::identify`] gives.
///
/// A change waits until every [`Snapshot`] has been dropped.
pub struct Workspace {
    db: Database,
    overlay: Overlay,
    /// Every file that was found, opened or imported, each with the system that it would be the entry of.
    known: BTreeMap<PathBuf, System>,
    /// The entry files that projects name, each with the constants that its project sets.
    entries: BTreeMap<PathBuf, Vec<(String, String)>>,
    /// Why the latest reading of a file failed.
    failures: FxHashMap<File, io::ErrorKind>,
    findings: FxHashMap<System, Arc<Findings>>,
}

impl Workspace {
    /// A workspace that knows no file yet.
    pub fn new(disk: Disk) -> Self {
        Self {
            db: Database::default(),
            overlay: Overlay { disk, buffers: BTreeMap::new() },
            known: BTreeMap::new(),
            entries: BTreeMap::new(),
            failures: FxHashMap::default(),
            findings: FxHashMap::default(),
        }
    }

    /// One path for all the ways to name a file.
    pub fn identify(&self, path: &Path) -> PathBuf {
        self.overlay.identify(path)
    }

    /// The text of an open file.
    pub fn buffer(&self, path: &Path) -> Option<&str> {
        self.overlay.buffers.get(path).map(String::as_str)
    }

    /// Opens or edits a file, and says whether that made a difference. Its text stands in for that on the disk
    /// until it is closed.
    pub fn edit(&mut self, path: &Path, text: String) -> bool {
        self.overlay.buffers.insert(path.to_owned(), text);
        self.load(path)
    }

    /// Goes back to what the disk has, and says whether that made a difference.
    pub fn close(&mut self, path: &Path) -> bool {
        self.overlay.buffers.remove(path);
        self.load(path)
    }

    /// Reads a file that is new, has changed or is gone, and says whether that made a difference.
    pub fn load(&mut self, path: &Path) -> bool {
        let file = match self.db.file(path) {
            Some(file) if self.read_again(file) => file,
            Some(_) => return false,
            None => self.db.open(path, &self.overlay),
        };
        let mut unseen = vec![file];
        while let Some(file) = unseen.pop() {
            let db = &self.db;
            self.known.entry(file.path(db).clone()).or_insert_with(|| System::new(db, file, Vec::new()));
            unseen.extend(self.imports(file).filter(|it| !self.known.contains_key(it.path(db))));
        }
        true
    }

    /// Loads every known file at or under `path`, and says whether that made a difference.
    pub fn load_under(&mut self, path: &Path) -> bool {
        let from_here = self.known.range(path.to_owned()..).map(|(it, _)| it);
        let paths: Vec<_> = from_here.take_while(|it| it.starts_with(path)).cloned().collect();
        paths.iter().filter(|path| self.load(path)).count() > 0
    }

    /// Reads the `faultweave.toml` above each known file. Says whether that made a difference, and what is
    /// wrong with those that cannot be used.
    pub fn load_projects(&mut self) -> (bool, BTreeSet<String>) {
        let (mut entries, mut problems) = (BTreeMap::new(), BTreeSet::new());
        for folder in BTreeSet::from_iter(self.known.keys().filter_map(|path| path.parent())) {
            match Project::find(folder, |path| self.overlay.read(path)) {
                Ok(project) => {
                    let specs = project.iter().flat_map(|it| &it.specs);
                    entries.extend(specs.map(|spec| (self.identify(&spec.file), spec.settings())));
                }
                Err(problem) => _ = problems.insert(problem.to_string()),
            }
        }
        if entries == self.entries {
            return (false, problems);
        }
        entries.keys().for_each(|path| _ = self.load(path));
        for (path, &system) in &self.known {
            let settings = entries.get(path).cloned().unwrap_or_default();
            if *system.settings(&self.db) != settings {
                system.set_settings(&mut self.db).to(settings);
            }
        }
        self.entries = entries;
        (true, problems)
    }

    fn read_again(&mut self, file: File) -> bool {
        let path = file.path(&self.db);
        let is_open = self.overlay.buffers.contains_key(path);
        let read = self.overlay.read(path);
        // Editors do not count a byte-order mark that they have not sent.
        let text = read.as_ref().map(|it| if is_open { it } else { it.trim_start_matches('\u{feff}') });
        let before = file.unreadable(&self.db).is_none().then(|| &**file.parse(&self.db).text());
        let fails_anew = text.is_err_and(|it| self.failures.insert(file, it.kind()) != Some(it.kind()));
        if text.ok() == before && !fails_anew {
            return false;
        }
        let text = text.map_err(|error| io::Error::new(error.kind(), error.to_string()));
        self.db.update(file, text, &self.overlay);
        true
    }

    /// Keeps what a search has found. It is shown only while the system's text is the one that was searched.
    pub fn record(&mut self, findings: Findings) {
        self.findings.insert(findings.system, Arc::new(findings));
    }

    /// The workspace as it is now.
    pub fn snapshot(&self) -> Snapshot {
        let db = &self.db;
        let open: Vec<_> = self.overlay.buffers.keys().filter_map(|path| db.file(path)).collect();
        let exists = |it: &System| it.entry(db).unreadable(db).is_none() || open.contains(&it.entry(db));
        let candidates: Vec<_> = self.known.values().copied().filter(exists).collect();
        Snapshot {
            db: db.clone(),
            systems: self.outermost(&candidates),
            files: candidates.iter().map(|it| it.entry(db)).collect(),
            open,
            findings: self.findings.clone(),
        }
    }

    fn imports(&self, file: File) -> impl Iterator<Item = File> {
        file.imports(&self.db).iter().map(|&(_, import)| import)
    }

    /// The systems that a project names, and those that are part of no other. Of files that import each other, the first stands for all.
    fn outermost(&self, candidates: &[System]) -> Vec<System> {
        let db = &self.db;
        let imported: FxHashSet<_> = candidates.iter().flat_map(|it| self.imports(it.entry(db))).collect();
        let (rest, mut systems): (Vec<System>, Vec<System>) =
            candidates.iter().partition(|it| imported.contains(&it.entry(db)));
        let mut covered: FxHashSet<File> = systems.iter().flat_map(|&it| files(db, it)).copied().collect();
        for system in rest {
            if !covered.contains(&system.entry(db)) {
                systems.retain(|it| !files(db, system).contains(&it.entry(db)));
                systems.push(system);
                covered.extend(files(db, system));
            }
        }
        let is_named = |it: &&System| self.entries.contains_key(it.entry(db).path(db));
        let named =
            Vec::from_iter(candidates.iter().filter(is_named).filter(|it| !systems.contains(it)).copied());
        [systems, named].concat()
    }
}
