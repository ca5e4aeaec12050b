//! The client's names for files. A file is known by one path, and is reported under the URI that the client uses.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use faultweave_ide::Workspace;
use lsp_types::Url;

/// How many files and folders one search for specs looks at. A workspace may be a whole home folder.
const MAX_ENTRIES: usize = 100_000;

/// A file that is open in the editor.
#[derive(Clone)]
pub struct Document {
    pub uri: Url,
    pub version: i32,
}

#[derive(Clone, Default)]
pub struct Documents {
    pub open: BTreeMap<PathBuf, Document>,
    /// The workspace's folders, each with the client's path to it, which may lead through a link.
    pub folders: BTreeMap<PathBuf, PathBuf>,
}

impl Documents {
    pub fn uri(&self, path: &Path) -> Option<Url> {
        if let Some(document) = self.open.get(path) {
            return Some(document.uri.clone());
        }
        let spelt =
            self.folders.iter().find_map(|(real, spelt)| Some(spelt.join(path.strip_prefix(real).ok()?)));
        Url::from_file_path(spelt.as_deref().unwrap_or(path)).ok()
    }

    pub fn version(&self, path: &Path) -> Option<i32> {
        self.open.get(path).map(|it| it.version)
    }

    /// Whether a path lies in one of the workspace's folders.
    pub fn is_in_folder(&self, path: &Path) -> bool {
        self.folders.keys().any(|folder| path.starts_with(folder))
    }
}

/// The path that stands for a URI. A buffer with no file, such as `untitled:1`, gets one that is on no disk.
pub fn path(workspace: &Workspace, uri: &Url) -> PathBuf {
    match uri.to_file_path() {
        Ok(path) if uri.scheme() == "file" => workspace.identify(&path),
        _ => uri.as_str().replace('/', "%2F").into(),
    }
}

/// The specs at or under a path, less those that are hidden or that git ignores.
pub fn specs_under(path: &Path, depth: Option<usize>) -> impl Iterator<Item = PathBuf> + use<> {
    let found = ignore::WalkBuilder::new(path)
        .max_depth(depth)
        .build()
        .take(MAX_ENTRIES)
        .flatten()
        .map(|it| it.into_path());
    found.filter(|it| it.extension().is_some_and(|it| it == "weave") && it.is_file())
}
