//! A workspace at one moment, and the look-ups that every feature needs.

use std::path::Path;
use std::sync::Arc;

use faultweave_analysis::navigation::{declaration, item_at, reach, reference_at};
use faultweave_analysis::{Database, File, Item, Kind, Reference, Symbol, System, files, items};
use faultweave_syntax::format::{Refusal, format};
use faultweave_syntax::literal::name;
use faultweave_syntax::{SyntaxNode, SyntaxToken, TextRange, TextSize};
use rustc_hash::FxHashMap;

use crate::findings::Findings;
use crate::tokens;

/// A stretch of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileRange {
    /// The file.
    pub file: File,
    /// The bytes.
    pub range: TextRange,
}

/// Replaces a stretch of a file.
pub type TextEdit = faultweave_diagnostics::Edit<FileRange>;

/// A workspace at one moment. Drop it soon: the next change waits for that.
pub struct Snapshot {
    pub(crate) db: Database,
    /// The systems that are part of no other.
    pub(crate) systems: Vec<System>,
    pub(crate) files: Vec<File>,
    pub(crate) open: Vec<File>,
    pub(crate) findings: FxHashMap<System, Arc<Findings>>,
}

impl Snapshot {
    /// The file at a path, if it is known.
    pub fn file(&self, path: &Path) -> Option<File> {
        self.db.file(path)
    }

    /// The path of a file.
    pub fn path(&self, file: File) -> &Path {
        file.path(&self.db)
    }

    /// The text of a file.
    pub fn text(&self, file: File) -> &Arc<str> {
        file.parse(&self.db).text()
    }

    /// The entry files of the systems that a file is part of.
    pub fn entries(&self, file: File) -> Vec<File> {
        self.systems_of(file).map(|it| it.entry(&self.db)).collect()
    }

    /// A file in the standard style.
    pub fn formatted(&self, file: File) -> Result<String, Refusal> {
        format(file.parse(&self.db))
    }

    /// A way to stop the work on this snapshot from another thread.
    pub fn cancellation_token(&self) -> salsa::CancellationToken {
        salsa::Database::cancellation_token(&self.db)
    }

    pub(crate) fn syntax(&self, file: File) -> SyntaxNode {
        file.parse(&self.db).syntax()
    }

    pub(crate) fn systems_of(&self, file: File) -> impl Iterator<Item = System> {
        self.systems.iter().copied().filter(move |&it| files(&self.db, it).contains(&file))
    }

    /// The systems that have an open file.
    pub(crate) fn open_systems(&self) -> impl Iterator<Item = System> {
        let has_open_file = |it: &System| files(&self.db, *it).iter().any(|file| self.open.contains(file));
        self.systems.iter().copied().filter(has_open_file)
    }

    /// The name of a system's entry file, to tell it from others.
    pub(crate) fn system_name(&self, system: System) -> String {
        self.path(system.entry(&self.db)).file_name().unwrap_or_default().display().to_string()
    }

    /// The declarations of a file that touch a range, as its first system has them. A component precedes its own.
    pub(crate) fn items_in(&self, place: FileRange) -> impl Iterator<Item = Item<'_>> {
        let db = &self.db;
        let touches = move |it: &Item<'_>| {
            it.file(db) == place.file
                && self.place(*it, it.syntax(db).text_range()).range.intersect(place.range).is_some()
        };
        self.systems_of(place.file).take(1).flat_map(move |it| items(db, it)).copied().filter(touches)
    }

    /// The declaration at or before an offset in each of the file's systems, and that offset from its start.
    pub(crate) fn items_at(
        &self,
        file: File,
        offset: TextSize,
    ) -> impl Iterator<Item = (Item<'_>, TextSize)> {
        self.systems_of(file).filter_map(move |system| item_at(&self.db, system, file, offset))
    }

    /// The name at an offset, as each of the file's systems resolves it.
    pub(crate) fn names_at(
        &self,
        file: File,
        offset: TextSize,
    ) -> impl Iterator<Item = (Item<'_>, &Reference)> {
        self.items_at(file, offset).filter_map(|(item, at)| Some((item, reference_at(&self.db, item, at)?)))
    }

    /// The declaration of some `kinds` that the path which ends with `last` leads to from a place in an item.
    pub(crate) fn reach<'a>(
        &'a self,
        at: (Item<'a>, TextSize),
        last: &SyntaxToken,
        kinds: &[Kind],
    ) -> Option<Item<'a>> {
        let path = tokens::path(last);
        reach(&self.db, at, &Vec::from_iter(path.iter().map(|it| name(it.text()))), kinds)
    }

    /// Where a range that counts from the start of `item` is.
    pub(crate) fn place(&self, item: Item<'_>, range: TextRange) -> FileRange {
        FileRange { file: item.file(&self.db), range: range + item.offset(&self.db) }
    }

    /// The name in a symbol's declaration.
    pub(crate) fn declared_at(&self, system: System, symbol: &Symbol) -> Option<FileRange> {
        declaration(&self.db, system, symbol).map(|(item, range)| self.place(item, range))
    }
}
