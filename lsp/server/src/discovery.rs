//! Finding specs on the disk, less those that are hidden or that git ignores.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::WalkBuilder;

/// How many files and folders one search for specs looks at. A workspace may be a whole home folder.
const MAX_ENTRIES: usize = 100_000;

/// The specs that lie directly in a folder.
pub fn specs_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    specs(WalkBuilder::new(folder).max_depth(Some(1)))
}

/// The specs of a folder that are at or under any of `paths`.
///
/// The walk starts at the folder, since one that started inside an ignored folder would not see that it is ignored.
pub fn specs_among(folder: &Path, paths: Arc<BTreeSet<PathBuf>>) -> impl Iterator<Item = PathBuf> + use<> {
    specs(WalkBuilder::new(folder).filter_entry(move |entry| {
        let path = entry.path();
        let leads_to_one = paths.range(path.to_owned()..).next().is_some_and(|it| it.starts_with(path));
        leads_to_one || path.ancestors().any(|it| paths.contains(it))
    }))
}

fn specs(walk: &WalkBuilder) -> impl Iterator<Item = PathBuf> + use<> {
    let found = walk.build().take(MAX_ENTRIES).flatten().map(|it| it.into_path());
    found.filter(|it| it.extension().is_some_and(|it| it == "weave") && it.is_file())
}
