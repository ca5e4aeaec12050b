//! The lines above hazards, trees and checks.

use faultweave_analysis::{File, Item, Kind, diagnostics, items};
use faultweave_syntax::ast::AstNode;
use indexmap::IndexMap;

use crate::{FileRange, Snapshot};

/// How many different answers are shown for the instances of one declaration.
const MAX_ANSWERS: usize = 6;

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

/// What a search has found of one thing, for a lens or for hover.
#[derive(Clone, Debug)]
pub(crate) struct Answer {
    /// Its id, if it is in a part or an array, where others may share its text.
    pub instance: Option<String>,
    pub lens: Lens,
}

/// The lenses for some answers. Instances with the same answer share one, which opens the report of the first.
pub(crate) fn merged<'a>(answers: impl Iterator<Item = &'a Answer>) -> Vec<Lens> {
    let mut places = IndexMap::<_, IndexMap<_, Vec<_>>>::new();
    for answer in answers {
        places.entry(answer.lens.place).or_default().entry(&answer.lens.title).or_default().push(answer);
    }
    let mut lenses = Vec::new();
    for (place, titles) in places {
        for (title, alike) in titles.iter().take(MAX_ANSWERS) {
            let title = match (&alike[0].instance, alike.len() - 1) {
                (None, _) => title.to_string(),
                (Some(id), 0) => format!("{id}: {title}"),
                (Some(id), more) => format!("{id} and {more} more: {title}"),
            };
            lenses.push(Lens { title, ..alike[0].lens.clone() });
        }
        let rest: usize = titles.values().skip(MAX_ANSWERS).map(Vec::len).sum();
        let title = format!("and {rest} more, which the command line shows");
        lenses.extend((rest > 0).then_some(Lens { place, title, report: None }));
    }
    lenses
}

impl Snapshot {
    /// The lenses of a file, in order. Each claim always has one, so that lines do not jump while a search runs.
    pub fn lenses(&self, file: File) -> Vec<Lens> {
        let (db, mut all) = (&self.db, Vec::new());
        let is_shared = self.systems_of(file).count() > 1;
        for system in self.systems_of(file) {
            let findings = self.findings_of(system);
            let answers = findings.into_iter().flat_map(|it| &it.lenses);
            let mut lenses = merged(answers.filter(|it| it.lens.place.file == file));
            let has_errors = diagnostics(db, system).iter().any(|it| it.is_error());
            let title = |item: Item<'_>| match findings.is_some_and(|it| it.is_complete) {
                _ if has_errors => "not searched: the spec has errors",
                true if item.variant(db).is_some() => "not searched: the system has no such part",
                _ => "searching…",
            };
            let claims =
                [Kind::Hazard, Kind::Tree, Kind::Invariant, Kind::Response, Kind::Property, Kind::Scenario];
            for &item in
                items(db, system).iter().filter(|it| it.file(db) == file && claims.contains(&it.kind(db)))
            {
                let place = item.syntax(db).name().map(|it| self.place(item, it.range()));
                if let Some(place) = place.filter(|&place| lenses.iter().all(|it| it.place != place)) {
                    lenses.push(Lens { place, title: title(item).into(), report: None });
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
