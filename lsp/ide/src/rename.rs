//! Renaming. The edit is tried on a copy first, and refused if any name would then mean something else.

use std::io;
use std::path::Path;

use faultweave_analysis::{Database, File, Symbol, System, check, diagnostics, files, items};
use faultweave_syntax::literal::{name, spell_name};
use faultweave_syntax::{TextRange, TextSize};
use rustc_hash::FxHashMap;

use crate::{FileRange, Snapshot, TextEdit};

impl Snapshot {
    /// The name at an offset, if it can be renamed.
    pub fn renamable(&self, file: File, offset: TextSize) -> Option<TextRange> {
        self.names_at(file, offset).next().map(|(item, it)| self.place(item, it.range).range)
    }

    /// The edits that give the name at an offset a new spelling everywhere, or why there are none.
    pub fn rename(&self, file: File, offset: TextSize, new_name: &str) -> Result<Vec<TextEdit>, String> {
        let new_name = name(new_name.trim());
        if new_name.is_empty() || new_name.contains(['`', '\n', '\r']) {
            return Err("a name cannot be empty, or hold a backtick or a line end".into());
        }
        let uses = self.uses(file, offset);
        if uses.places.is_empty() {
            return Err("there is no declared name here".into());
        }
        let edit = |&place: &FileRange| TextEdit { place, text: spell_name(new_name).into_owned() };
        let edits: Vec<_> = uses.places.keys().map(edit).collect();
        for &system in &uses.systems {
            let (db, renamed) = self.edited_copy(system, &edits);
            let errors = |db, system| diagnostics(db, system).iter().filter(|it| it.is_error());
            let is_new = |new: &&faultweave_diagnostics::Diagnostic| {
                errors(&db, renamed).filter(|it| it.code == new.code).count()
                    > errors(&self.db, system).filter(|it| it.code == new.code).count()
            };
            if let Some(error) = errors(&db, renamed).find(is_new) {
                return Err(format!("cannot rename to `{new_name}`: {}", error.message));
            }
            // Names that were errors may come to resolve; that is how a declaration is made to fit its uses.
            let repairs = errors(&db, renamed).count() < errors(&self.db, system).count();
            let (before, after) = (meanings(&self.db, system), meanings(&db, renamed));
            if !self.means_the_same(&before, &after, &edits) || (!repairs && before.len() != after.len()) {
                return Err(format!("cannot rename to `{new_name}`: one name would hide another"));
            }
        }
        Ok(edits)
    }

    /// Whether the names that meant one thing still do, and those that meant different things still do.
    fn means_the_same(&self, before: &Meanings<'_>, after: &Meanings<'_>, edits: &[TextEdit]) -> bool {
        let (mut forth, mut back) = (FxHashMap::default(), FxHashMap::default());
        before.iter().all(|(&(path, offset), &old)| {
            let earlier =
                edits.iter().filter(|it| it.place.range.start() < offset && self.path(it.place.file) == path);
            let moved = earlier.fold(offset, |at, it| at + TextSize::of(&it.text) - it.place.range.len());
            after.get(&(path, moved)).is_some_and(|&new| {
                *forth.entry(old).or_insert(new) == new && *back.entry(new).or_insert(old) == old
            })
        })
    }

    /// A system with `edits`, which are in order, made to it.
    fn edited_copy(&self, system: System, edits: &[TextEdit]) -> (Database, System) {
        let copies = Copies { snapshot: self, system, edits };
        let mut db = Database::default();
        let entry = db.open(self.path(system.entry(&self.db)), &copies);
        let system = System::new(&db, entry, system.settings(&self.db).clone());
        (db, system)
    }
}

/// The files of a system, with edits.
struct Copies<'a> {
    snapshot: &'a Snapshot,
    system: System,
    edits: &'a [TextEdit],
}

impl faultweave_analysis::FileSystem for Copies<'_> {
    fn read(&self, path: &Path) -> io::Result<String> {
        let db = &self.snapshot.db;
        let file = db.file(path).filter(|it| it.unreadable(db).is_none()).ok_or(io::ErrorKind::NotFound)?;
        let mut text = self.snapshot.text(file).to_string();
        for edit in self.edits.iter().rev().filter(|it| it.place.file == file) {
            text.replace_range(std::ops::Range::<usize>::from(edit.place.range), &edit.text);
        }
        Ok(text)
    }

    /// Imports lead where they lead in the original, also through links.
    fn identify(&self, path: &Path) -> std::path::PathBuf {
        let snapshot = self.snapshot;
        let mut imports = files(&snapshot.db, self.system).iter().flat_map(|&it| snapshot.imports(it));
        let import =
            imports.find(|it| snapshot.path(it.place.file).with_file_name("").join(&it.written) == path);
        import.map_or(path, |it| snapshot.path(it.target)).to_owned()
    }
}

/// What the name at each offset of each file means.
type Meanings<'db> = FxHashMap<(&'db Path, TextSize), &'db Symbol>;

fn meanings(db: &Database, system: System) -> Meanings<'_> {
    let names =
        items(db, system).iter().flat_map(|&item| check(db, item).names.iter().map(move |it| (item, it)));
    names
        .map(|(item, it)| {
            ((item.file(db).path(db).as_path(), item.offset(db) + it.range.start()), &it.symbol)
        })
        .collect()
}
