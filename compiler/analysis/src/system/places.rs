//! Turns places that are relative to an item, or name a symbol, into spans of files.

use faultweave_diagnostics::Span;
use faultweave_syntax::{TextRange, TextSize};
use rustc_hash::FxHashMap;

use super::source;
use crate::facts::Place;
use crate::navigation::declaration;
use crate::{Db, File, Item, Kind, System, files, items, items_of_kind};

pub(super) struct Places<'db> {
    db: &'db dyn Db,
    system: System,
    indices: FxHashMap<File, usize>,
}

impl<'db> Places<'db> {
    pub fn new(db: &'db dyn Db, system: System) -> Self {
        Self {
            db,
            system,
            indices: files(db, system).iter().enumerate().map(|(index, &file)| (file, index)).collect(),
        }
    }

    /// The span of a place that `item` names.
    pub fn span(&self, item: Item<'db>, place: &Place) -> Span {
        match place {
            Place::Here(range) => self.within(item, *range),
            Place::Declaration(symbol) => match declaration(self.db, self.system, symbol) {
                Some((declarer, range)) => self.within(declarer, range),
                None => self.within(item, TextRange::default()),
            },
            Place::Room(kind) => self.room(item, *kind),
        }
    }

    fn within(&self, item: Item<'db>, range: TextRange) -> Span {
        let db = self.db;
        let range = range + item.offset(db);
        Span { file: self.indices[&item.file(db)], start: range.start().into(), end: range.end().into() }
    }

    /// The place above the file's first item of this kind, or else above its first item.
    fn room(&self, near: Item<'db>, kind: Kind) -> Span {
        let (db, file) = (self.db, near.file(self.db));
        let first = items_of_kind(db, self.system, kind)
            .iter()
            .chain(items(db, self.system))
            .find(|it| it.file(db) == file && it.variant(db).is_none());
        let (source, mut offset) =
            (source(db, file), first.map_or(TextSize::new(0), |it| it.offset(db)).into());
        // Doc comments stay with their declaration.
        let lines_above = (1..source.line(offset)).rev().map(|line| source.line_range(line));
        if let Some(doc) =
            lines_above.take_while(|line| source.text()[line.clone()].trim_start().starts_with("///")).last()
        {
            offset = doc.start;
        }
        Span { file: self.indices[&file], start: offset, end: offset }
    }
}
