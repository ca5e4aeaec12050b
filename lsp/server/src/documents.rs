//! The client's names for files. A file is known by one path, and is reported under the URI that the client uses.
//!
//! A link or another spelling lets a client open one file as several documents, each with a text of its own. The one
//! that was edited last stands for the file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tower_lsp::lsp_types::Url;

/// A buffer of the editor.
#[derive(Clone)]
pub struct Document {
    pub uri: Url,
    pub version: i32,
    pub text: Arc<str>,
}

/// The files and folders that are open in the editor.
#[derive(Clone, Default)]
pub struct Documents {
    open: BTreeMap<PathBuf, Vec<Document>>,
    /// The workspace's folders, each with the client's path to it, which may lead through a link.
    pub folders: BTreeMap<PathBuf, PathBuf>,
}

impl Documents {
    /// The documents of a file. The first stands for it.
    pub fn of(&self, path: &Path) -> &[Document] {
        self.open.get(path).map_or(&[], Vec::as_slice)
    }

    /// Which of a file's documents a URI means. One that was never opened means the first.
    pub fn position(&self, path: &Path, uri: &Url) -> usize {
        self.of(path).iter().position(|it| it.uri == *uri).unwrap_or(0)
    }

    /// Adds a document, behind any others of its file, since they may have unsaved edits.
    pub fn open(&mut self, path: &Path, document: Document) {
        let documents = self.open.entry(path.to_owned()).or_default();
        documents.retain(|it| it.uri != document.uri);
        documents.push(document);
    }

    /// Lets a document stand for its file.
    pub fn prefer(&mut self, path: &Path, uri: &Url) -> Option<&mut Document> {
        let (position, documents) = (self.position(path, uri), self.open.get_mut(path)?);
        documents[..=position].rotate_right(1);
        documents.first_mut()
    }

    /// Removes a document.
    pub fn close(&mut self, path: &Path, uri: &Url) {
        let position = self.position(path, uri);
        self.open.get_mut(path).map(|documents| documents.remove(position));
        self.open.retain(|_, documents| !documents.is_empty());
    }

    /// The file of an open document.
    pub fn path(&self, uri: &Url) -> Option<&PathBuf> {
        self.open.iter().find(|(_, all)| all.iter().any(|it| it.uri == *uri)).map(|(path, _)| path)
    }

    /// The client's name for a file.
    pub fn uri(&self, path: &Path) -> Option<Url> {
        if let Some(document) = self.of(path).first() {
            return Some(document.uri.clone());
        }
        let spelt =
            self.folders.iter().find_map(|(real, spelt)| Some(spelt.join(path.strip_prefix(real).ok()?)));
        Url::from_file_path(spelt.as_deref().unwrap_or(path)).ok()
    }

    /// Whether a path lies in one of the workspace's folders.
    pub fn is_in_folder(&self, path: &Path) -> bool {
        self.folders.keys().any(|folder| path.starts_with(folder))
    }
}
