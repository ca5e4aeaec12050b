//! The lines above hazards, trees and checks.

use faultweave_analysis::{File, Kind, diagnostics, items};
use faultweave_syntax::ast::AstNode;

use crate::{FileRange, Snapshot};

/// A line of text above a declaration.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lens {
    /// What it is about.
    pub place: FileRange,
    /// What it says.
    pub title: String,
    /// What a click on it opens.
    pub report: Option<Report>,
}

/// A document to open beside the spec.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    /// What to call it.
    pub name: String,
    /// Its plain text.
    pub text: String,
}

impl Snapshot {
    /// The lenses of a file, in order. Each claim always has one, so that lines do not jump while a search runs.
    pub fn lenses(&self, file: File) -> Vec<Lens> {
        let (db, mut all) = (&self.db, Vec::new());
        let is_shared = self.systems_of(file).count() > 1;
        for system in self.systems_of(file) {
            let found = self.findings_of(system).into_iter().flat_map(|it| &it.lenses);
            let mut lenses: Vec<_> = found.filter(|it| it.place.file == file).cloned().collect();
            let has_errors = diagnostics(db, system).iter().any(|it| it.is_error());
            let title = if has_errors { "not searched: the spec has errors" } else { "searching…" };
            let claims =
                [Kind::Hazard, Kind::Tree, Kind::Invariant, Kind::Response, Kind::Property, Kind::Scenario];
            for &item in
                items(db, system).iter().filter(|it| it.file(db) == file && claims.contains(&it.kind(db)))
            {
                let place = item.syntax(db).name().map(|it| self.place(item, it.range()));
                if let Some(place) = place.filter(|&place| lenses.iter().all(|it| it.place != place)) {
                    lenses.push(Lens { place, title: title.into(), report: None });
                }
            }
            if is_shared {
                lenses
                    .iter_mut()
                    .for_each(|it| it.title = format!("{}: {}", self.system_name(system), it.title));
            }
            all.extend(lenses);
        }
        all.sort_by_key(|it| it.place.range.start());
        all
    }
}
