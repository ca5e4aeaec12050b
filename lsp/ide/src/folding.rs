//! The stretches of a file that can be folded away.

use faultweave_analysis::File;
use faultweave_syntax::{SyntaxKind as K, TextRange};

use crate::Snapshot;

/// What a fold holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fold {
    /// What stands between brackets, with them.
    Brackets,
    /// Comments on lines in a row.
    Comments,
    /// Imports on lines in a row.
    Imports,
}

impl Snapshot {
    /// The folds of a file that span lines, by their start.
    pub fn folds(&self, file: File) -> Vec<(TextRange, Fold)> {
        let text = self.text(file);
        let mut folds = Vec::<(TextRange, Fold)>::new();
        for element in self.syntax(file).descendants_with_tokens() {
            let range = element.text_range();
            let starts_line = || {
                let before = text[..range.start().into()].trim_end_matches([' ', '\t']);
                before.is_empty() || before.ends_with(['\n', '\r'])
            };
            let fold = match element.kind() {
                K::Body | K::ArgList | K::ParamList | K::Array => Fold::Brackets,
                K::Comment if starts_line() => Fold::Comments,
                K::Import => Fold::Imports,
                _ => continue,
            };
            let adjoins = |last: TextRange| {
                let gap = &text[TextRange::new(last.end().min(range.start()), range.start())];
                gap.trim().is_empty() && gap.matches('\n').count() <= 1
            };
            match folds.last_mut() {
                Some((last, kind)) if *kind == fold && fold != Fold::Brackets && adjoins(*last) => {
                    *last = last.cover(range)
                }
                _ => folds.push((range, fold)),
            }
        }
        folds.retain(|(range, _)| text[*range].contains(['\n', '\r']));
        folds
    }
}
