//! What is marked in each file: the diagnostics of `check`, and the remarks of searches.

use faultweave_analysis::{File, System, diagnostics, files};
use faultweave_diagnostics::{Code, Fix, Label, Span};
use faultweave_syntax::{TextRange, TextSize};
use indexmap::IndexMap;

use crate::{FileRange, Snapshot};

/// How much a diagnostic matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Level {
    /// The spec is wrong.
    Error,
    /// The spec is suspect.
    Warning,
    /// The spec could be better.
    Hint,
}

/// Who found it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// The compiler, as in `faultweave check`.
    Check,
    /// A search, as in `faultweave verify`.
    Search,
}

/// A mark in the text.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    /// Who found it.
    pub origin: Origin,
    /// How much it matters.
    pub level: Level,
    /// The code of the diagnostic, or the id of the check.
    pub code: String,
    /// What is wrong.
    pub message: String,
    /// What to try.
    pub help: Option<String>,
    /// Where.
    pub place: FileRange,
    /// Whether the text is of no use, and can be greyed out.
    pub is_dead: bool,
    /// Other places that explain it.
    pub labels: Vec<Label<FileRange>>,
    /// Edits that would repair it, the likeliest first.
    pub fixes: Vec<Fix<FileRange>>,
}

impl Snapshot {
    /// The diagnostics of every file that is in a system with an open file.
    pub fn all_diagnostics(&self) -> IndexMap<File, Vec<Diagnostic>> {
        self.diagnostics_of(self.open_systems().flat_map(|it| files(&self.db, it)).copied())
    }

    /// The diagnostics that touch a place.
    pub fn diagnostics_at(&self, place: FileRange) -> Vec<Diagnostic> {
        let all = self.diagnostics_of([place.file]).into_values().flatten();
        all.filter(|it| it.place.range.intersect(place.range).is_some()).collect()
    }

    /// A file may be part of several systems. An error in any of them is an error. But what one does not use
    /// or reach, another may, so anything less is shown only if they all agree.
    fn diagnostics_of(&self, wanted: impl IntoIterator<Item = File>) -> IndexMap<File, Vec<Diagnostic>> {
        let mut by_file: IndexMap<_, _> = wanted.into_iter().map(|file| (file, Vec::new())).collect();
        let mut sharing = IndexMap::<File, usize>::new();
        let mut found = IndexMap::<_, (Diagnostic, Vec<System>)>::new();
        for &system in &self.systems {
            let files = files(&self.db, system);
            if !files.iter().any(|file| by_file.contains_key(file)) {
                continue;
            }
            files.iter().for_each(|&file| *sharing.entry(file).or_default() += 1);
            let checked = diagnostics(&self.db, system).iter().map(|it| from_check(it, files));
            let searched = self.findings_of(system).into_iter().flat_map(|it| it.remarks.iter().cloned());
            for diagnostic in checked.chain(searched) {
                let key = (diagnostic.place, diagnostic.code.clone(), diagnostic.message.clone());
                let (_, systems) = found.entry(key).or_insert((diagnostic, Vec::new()));
                if systems.last() != Some(&system) {
                    systems.push(system);
                }
            }
        }
        for (mut diagnostic, systems) in found.into_values() {
            let Some(shown) = by_file.get_mut(&diagnostic.place.file) else { continue };
            if systems.len() < sharing[&diagnostic.place.file] {
                if diagnostic.level != Level::Error {
                    continue;
                }
                let names: Vec<_> = systems.iter().map(|&it| self.system_name(it)).collect();
                diagnostic.message += &format!(" (as part of {})", names.join(", "));
            }
            shown.push(diagnostic);
        }
        by_file
    }
}

fn from_check(diagnostic: &faultweave_diagnostics::Diagnostic, files: &[File]) -> Diagnostic {
    let size = |offset: usize| TextSize::new(offset as u32);
    let it = diagnostic.map(|it: &Span| FileRange {
        file: files[it.file],
        range: TextRange::new(size(it.start), size(it.end)),
    });
    Diagnostic {
        origin: Origin::Check,
        level: if it.is_error() { Level::Error } else { Level::Warning },
        code: it.code.name().into(),
        is_dead: matches!(it.code, Code::Unused | Code::UnreachableState | Code::ShadowedTransition),
        message: it.message,
        help: it.help,
        place: it.place,
        labels: it.labels,
        fixes: it.fixes,
    }
}
