//! Following the editor's buffers and the disk.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lsp_types::{DidChangeTextDocumentParams, MessageType, TextDocumentItem, Url};

use super::Session;
use crate::documents::{self, Document, specs_under};
use crate::positions::Lines;

impl Session {
    pub(super) fn path(&self, uri: &Url) -> PathBuf {
        documents::path(&self.workspace, uri)
    }

    pub(super) fn add_folder(&mut self, uri: &Url) {
        let Ok(spelt) = uri.to_file_path() else { return };
        let path = self.path(uri);
        self.load(&path, None);
        Arc::make_mut(&mut self.documents).folders.insert(path, spelt);
    }

    pub(super) fn remove_folder(&mut self, uri: &Url) {
        let path = self.path(uri);
        Arc::make_mut(&mut self.documents).folders.remove(&path);
    }

    pub(super) fn open(&mut self, TextDocumentItem { uri, version, text, .. }: TextDocumentItem) {
        let path = self.path(&uri);
        self.store(&path, Document { uri, version }, text);
        self.catch_up(&path);
    }

    pub(super) fn edit(&mut self, params: DidChangeTextDocumentParams) {
        let path = self.path(&params.text_document.uri);
        let Some(mut text) = self.workspace.buffer(&path).map(str::to_owned) else { return };
        for change in params.content_changes {
            let range =
                change.range.map(|it| Lines::new(text.as_str().into(), self.agreement.encoding).offsets(it));
            text.replace_range(range.map_or(0..text.len(), Range::from), &change.text);
        }
        self.store(
            &path,
            Document { uri: params.text_document.uri, version: params.text_document.version },
            text,
        );
    }

    fn store(&mut self, path: &Path, document: Document, text: String) {
        self.changed();
        Arc::make_mut(&mut self.documents).open.insert(path.to_owned(), document);
        self.workspace.edit(path, text);
    }

    pub(super) fn close(&mut self, path: &Path) {
        self.changed();
        Arc::make_mut(&mut self.documents).open.remove(path);
        self.workspace.close(path);
    }

    /// Looks for changes on the disk of which no watcher tells, when `path` is opened or saved.
    pub(super) fn catch_up(&mut self, path: &Path) {
        // Those who import a file are most likely beside it, or one folder up.
        let is_in_folder = self.documents.is_in_folder(path);
        for folder in path.ancestors().skip(1).take(2).filter(|it| it.is_absolute()) {
            if !is_in_folder || self.documents.is_in_folder(folder) {
                self.load(folder, Some(1));
            }
        }
        if is_in_folder && !self.agreement.watches_files {
            self.documents.clone().folders.keys().for_each(|folder| self.load(folder, None));
        }
        // Imports may lead out of every folder, or to files that git ignores.
        if self.workspace.load_under(Path::new("")) {
            self.changed();
        }
    }

    /// Reads what is new, changed or gone at or under `path`.
    pub(super) fn load(&mut self, path: &Path, depth: Option<usize>) {
        let mut has_changed = self.workspace.load_under(path);
        for spec in specs_under(path, depth) {
            has_changed |= self.workspace.load(&self.workspace.identify(&spec));
        }
        if has_changed {
            self.changed();
        }
        self.load_projects();
    }

    /// Follows the projects' files, and tells of each new problem with one.
    fn load_projects(&mut self) {
        let (has_changed, problems) = self.workspace.load_projects();
        problems.difference(&self.project_problems).for_each(|it| self.outbox.show(MessageType::ERROR, it));
        self.project_problems = problems;
        if has_changed {
            self.changed();
        }
    }
}
