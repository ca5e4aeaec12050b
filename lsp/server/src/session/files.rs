//! Following the editor's buffers and the disk.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tower_lsp::lsp_types::{DidChangeTextDocumentParams, MessageType, TextDocumentItem, Url};

use super::Session;
use crate::discovery::{specs_among, specs_in};
use crate::documents::Document;
use crate::positions::Lines;

impl Session {
    /// The path that stands for a URI. A buffer with no file, such as `untitled:1`, gets one that is on no disk.
    pub fn path(&self, uri: &Url) -> PathBuf {
        // An open document keeps its path, even if a link on the way to it changes.
        self.documents.path(uri).cloned().unwrap_or_else(|| match uri.to_file_path() {
            Ok(path) if uri.scheme() == "file" => self.workspace.identify(&path),
            _ => uri.as_str().replace('/', "%2F").into(),
        })
    }

    pub fn add_folder(&mut self, uri: &Url) {
        let Ok(spelt) = uri.to_file_path() else { return };
        let path = self.path(uri);
        self.touched.insert(path.clone());
        Arc::make_mut(&mut self.documents).folders.insert(path, spelt);
    }

    pub fn remove_folder(&mut self, uri: &Url) {
        let path = self.path(uri);
        Arc::make_mut(&mut self.documents).folders.remove(&path);
    }

    pub fn open(&mut self, TextDocumentItem { uri, version, text, .. }: TextDocumentItem) {
        let path = self.path(&uri);
        let document = Document { uri: uri.clone(), version, text: text.into() };
        Arc::make_mut(&mut self.documents).open(&path, document);
        self.changed();
        self.load_document(&path);
        self.look_around(&uri);
    }

    pub fn edit(
        &mut self,
        DidChangeTextDocumentParams { text_document, content_changes }: DidChangeTextDocumentParams,
    ) {
        let path = self.path(&text_document.uri);
        let Some(document) = Arc::make_mut(&mut self.documents).prefer(&path, &text_document.uri) else {
            return;
        };
        let mut text = document.text.to_string();
        for change in content_changes {
            let range =
                change.range.map(|it| Lines::new(text.as_str().into(), self.agreement.encoding).offsets(it));
            text.replace_range(range.map_or(0..text.len(), Range::from), &change.text);
        }
        (document.text, document.version) = (text.into(), text_document.version);
        self.changed();
        self.load_document(&path);
    }

    pub fn close(&mut self, uri: &Url) {
        let path = self.path(uri);
        Arc::make_mut(&mut self.documents).close(&path, uri);
        self.changed();
        self.load_document(&path);
    }

    /// Gives a file the text of the document that stands for it, or else the disk's. Says whether that is new.
    pub(super) fn load_document(&mut self, path: &Path) -> bool {
        match self.documents.of(path).first() {
            Some(document) => self.workspace.edit(path, document.text.to_string()),
            None => self.workspace.close(path),
        }
    }

    /// Looks for changes on the disk of which no watcher tells, when a file is opened or saved.
    pub fn look_around(&mut self, uri: &Url) {
        let (path, documents) = (self.path(uri), self.documents.clone());
        let is_in_folder = documents.is_in_folder(&path);
        if is_in_folder && !self.agreement.watches_files {
            self.touched.extend(documents.folders.keys().cloned());
        }
        // Those who import a file are most likely beside it, or one folder up.
        let near = path.ancestors().skip(1).take(2);
        let near = near.filter(|it| it.is_absolute() && (!is_in_folder || documents.is_in_folder(it)));
        // Imports may lead out of every folder, or to files that git ignores, so all known files are read.
        self.load([Path::new("")], near.flat_map(specs_in));
    }

    /// Notes that files or folders have come, changed or gone. A build tells of thousands, so they are read together.
    pub fn touch(&mut self, uris: impl Iterator<Item = Url>) {
        for spelt in uris.filter_map(|it| it.to_file_path().ok()) {
            // A link is found where it lies, and known by where it leads.
            let link = spelt.parent().zip(spelt.file_name()).filter(|_| spelt.is_symlink());
            self.touched.extend(link.map(|(folder, name)| self.workspace.identify(folder).join(name)));
            self.touched.insert(self.workspace.identify(&spelt));
        }
    }

    pub(super) fn load_touched(&mut self) {
        let touched: Arc<BTreeSet<_>> = std::mem::take(&mut self.touched).into();
        if !touched.is_empty() {
            let documents = self.documents.clone();
            let found = documents.folders.keys().flat_map(|folder| specs_among(folder, touched.clone()));
            self.load(touched.iter().map(PathBuf::as_path), found);
        }
    }

    /// Reads the known files at or under `stale`, the specs that were `found`, and their projects' files.
    fn load<'a>(&mut self, stale: impl IntoIterator<Item = &'a Path>, found: impl Iterator<Item = PathBuf>) {
        let mut has_changed = false;
        stale.into_iter().for_each(|path| has_changed |= self.workspace.load_under(path));
        found.for_each(|spec| has_changed |= self.workspace.load(&self.workspace.identify(&spec)));
        let (has_new_settings, problems) = self.workspace.load_projects();
        problems.difference(&self.project_problems).for_each(|it| self.show(MessageType::ERROR, it.clone()));
        self.project_problems = problems;
        if has_changed || has_new_settings {
            self.changed();
        }
    }
}
