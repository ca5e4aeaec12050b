//! Definitions, references and highlights.

use faultweave_analysis::navigation::references;
use faultweave_analysis::{File, Symbol, System, Usage, files};
use faultweave_syntax::{TextRange, TextSize};
use indexmap::{IndexMap, IndexSet};

use crate::{FileRange, Snapshot};

/// All the places of one name.
#[derive(Default)]
pub(crate) struct Uses {
    pub places: IndexMap<FileRange, Usage>,
    pub systems: IndexSet<System>,
}

impl Snapshot {
    /// Where the name or import at an offset leads. Systems that share a file may each have an answer.
    pub fn definitions(&self, file: File, offset: TextSize) -> Vec<FileRange> {
        let db = &self.db;
        let imports = file.imports(db).iter().filter(|(range, _)| range.contains_inclusive(offset));
        let imported = imports.map(|&(_, file)| FileRange { file, range: TextRange::default() });
        let declared = self
            .names_at(file, offset)
            .filter_map(|(item, it)| self.declared_at(item.system(db), &it.symbol));
        let places = imported.filter(|it| it.file.unreadable(db).is_none()).chain(declared);
        places.collect::<IndexSet<_>>().into_iter().collect()
    }

    /// Every place of the name at an offset, its declaration included.
    pub fn references(&self, file: File, offset: TextSize) -> Vec<(FileRange, Usage)> {
        self.uses(file, offset).places.into_iter().collect()
    }

    /// The places of the name at an offset, within its file.
    pub fn highlights(&self, file: File, offset: TextSize) -> Vec<(FileRange, Usage)> {
        let name = self.names_at(file, offset).next();
        let places =
            name.into_iter().flat_map(|(item, it)| self.places_in(item.system(&self.db), &it.symbol));
        places.filter(|(place, _)| place.file == file).collect()
    }

    fn places_in(&self, system: System, symbol: &Symbol) -> Vec<(FileRange, Usage)> {
        let found = references(&self.db, system, symbol).into_iter();
        found.map(|(item, it)| (self.place(item, it.range), it.usage)).collect()
    }

    /// A place in a shared file ties the systems that share it, so the search spreads from one to the next.
    pub(crate) fn uses(&self, file: File, offset: TextSize) -> Uses {
        let mut uses = Uses::default();
        uses.places
            .extend(self.names_at(file, offset).map(|(item, it)| (self.place(item, it.range), it.usage)));
        let (mut next, mut seen) = (0, IndexSet::new());
        while let Some((&place, _)) = uses.places.get_index(next) {
            next += 1;
            if !seen.insert(place.file) {
                continue;
            }
            for (item, name) in self.names_at(place.file, place.range.start()) {
                let system = item.system(&self.db);
                if uses.systems.insert(system) {
                    uses.places.extend(self.places_in(system, &name.symbol));
                }
            }
        }
        let order: IndexSet<_> = uses.systems.iter().flat_map(|&it| files(&self.db, it)).collect();
        uses.places.sort_by_cached_key(|it, _| (order.get_index_of(&it.file), it.range.start()));
        uses
    }
}
