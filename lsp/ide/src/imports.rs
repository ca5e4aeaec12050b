//! The paths in imports.

use std::path::{Path, PathBuf};

use faultweave_analysis::File;
use faultweave_syntax::SyntaxKind;
use faultweave_syntax::ast::{self, AstNode};

use crate::{FileRange, Snapshot, TextEdit};

/// One `import`.
pub(crate) struct Import {
    /// Its string.
    pub place: FileRange,
    pub written: String,
    pub target: File,
}

impl Snapshot {
    pub(crate) fn imports(&self, file: File) -> Vec<Import> {
        let import = |node: ast::Import| {
            let &(_, target) = file.imports(&self.db).iter().find(|(range, _)| *range == node.range())?;
            let range = node.tokens().find(|it| it.kind() == SyntaxKind::String)?.text_range();
            Some(Import { place: FileRange { file, range }, written: node.title()?, target })
        };
        file.parse(&self.db).file().children().filter_map(import).collect()
    }

    /// The edits that keep imports right when files or folders move, each from the first path to the second.
    pub fn move_files(&self, moves: &[(PathBuf, PathBuf)]) -> Vec<TextEdit> {
        let moved = |file| {
            let path = self.path(file);
            let new = moves.iter().find_map(|(old, new)| Some(new.join(path.strip_prefix(old).ok()?)));
            new.map_or_else(|| path.to_owned(), |new| new.components().collect())
        };
        let edit = |Import { place, target, .. }| {
            let path = relative(&moved(place.file), &moved(target));
            let text = format!("\"{}\"", escaped(&path));
            (path != relative(self.path(place.file), self.path(target))).then_some(TextEdit { place, text })
        };
        self.files.iter().flat_map(|&file| self.imports(file)).filter_map(edit).collect()
    }
}

/// How the file `from` names the file `to` in an import.
pub(crate) fn relative(from: &Path, to: &Path) -> String {
    let folder = from.parent().unwrap_or(from);
    let shared = folder.iter().zip(to).take_while(|(a, b)| a == b).count();
    let up = folder.iter().skip(shared).map(|_| "..".into());
    up.chain(to.iter().skip(shared).map(|it| it.to_string_lossy())).collect::<Vec<_>>().join("/")
}

/// Text as it stands between the quotes of a string.
pub(crate) fn escaped(text: &str) -> String {
    text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n")
}
