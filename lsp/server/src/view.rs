//! A snapshot as the client sees it: with URIs, versions and positions.

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use faultweave_analysis::File;
use faultweave_ide::diagnostics::{self, Level, Origin};
use faultweave_ide::{FileRange, Snapshot};
use indexmap::IndexMap;
use tower_lsp::lsp_types::*;

use crate::capabilities::Agreement;
use crate::documents::Documents;
use crate::positions::Lines;

/// What a job works with.
pub struct View {
    pub snapshot: Snapshot,
    pub agreement: Agreement,
    documents: Arc<Documents>,
    lines: RefCell<IndexMap<File, Rc<Lines>>>,
}

impl View {
    pub fn new(snapshot: Snapshot, agreement: Agreement, documents: Arc<Documents>) -> Self {
        Self { snapshot, agreement, documents, lines: RefCell::default() }
    }

    pub fn lines(&self, file: File) -> Rc<Lines> {
        let index = || Rc::new(Lines::new(self.snapshot.text(file).clone(), self.agreement.encoding));
        self.lines.borrow_mut().entry(file).or_insert_with(index).clone()
    }

    fn path(&self, file: File) -> &Path {
        self.snapshot.path(file)
    }

    pub fn uri(&self, file: File) -> Option<Url> {
        self.documents.uri(self.path(file))
    }

    pub fn range(&self, place: FileRange) -> Range {
        self.lines(place.file).range(place.range)
    }

    pub fn place(&self, file: File, range: Range) -> FileRange {
        FileRange { file, range: self.lines(file).offsets(range) }
    }

    pub fn location(&self, place: FileRange) -> Option<Location> {
        Some(Location::new(self.uri(place.file)?, self.range(place)))
    }

    /// Edits, each tied to the version that it was made for if the client can check that.
    pub fn edit(&self, edits: Vec<faultweave_ide::TextEdit>) -> WorkspaceEdit {
        let mut by_file = IndexMap::<File, Vec<TextEdit>>::new();
        for it in edits {
            by_file.entry(it.place.file).or_default().push(TextEdit::new(self.range(it.place), it.text));
        }
        let by_file = by_file.into_iter().filter_map(|(file, edits)| Some((file, self.uri(file)?, edits)));
        if !self.agreement.versioned_edits {
            return WorkspaceEdit::new(by_file.map(|(_, uri, edits)| (uri, edits)).collect());
        }
        let changes = by_file.map(|(file, uri, edits)| TextDocumentEdit {
            text_document: OptionalVersionedTextDocumentIdentifier {
                uri,
                version: self.documents.of(self.path(file)).first().map(|it| it.version),
            },
            edits: edits.into_iter().map(OneOf::Left).collect(),
        });
        WorkspaceEdit {
            document_changes: Some(DocumentChanges::Edits(changes.collect())),
            ..Default::default()
        }
    }

    pub fn diagnostic(&self, it: &diagnostics::Diagnostic) -> Diagnostic {
        let related = it.labels.iter().filter_map(|label| {
            Some(DiagnosticRelatedInformation {
                location: self.location(label.place)?,
                message: label.message.clone(),
            })
        });
        Diagnostic {
            range: self.range(it.place),
            severity: Some(match it.level {
                Level::Error => DiagnosticSeverity::ERROR,
                Level::Warning => DiagnosticSeverity::WARNING,
                Level::Hint => DiagnosticSeverity::HINT,
            }),
            code: Some(NumberOrString::String(it.code.clone())),
            source: Some(if it.origin == Origin::Check { "faultweave" } else { "faultweave verify" }.into()),
            message: it.help.iter().fold(it.message.clone(), |message, help| format!("{message}\n{help}")),
            related_information: (!it.labels.is_empty()).then(|| related.collect()),
            tags: it.is_dead.then(|| vec![DiagnosticTag::UNNECESSARY]),
            ..Diagnostic::default()
        }
    }

    /// The diagnostics of every file that has to do with an open one.
    pub fn all_diagnostics(&self) -> Vec<PublishDiagnosticsParams> {
        let mut all = Vec::new();
        for (file, found) in self.snapshot.all_diagnostics() {
            let Some(uri) = self.uri(file) else { continue };
            let diagnostics = Vec::from_iter(found.iter().map(|it| self.diagnostic(it)));
            let documents = self.documents.of(self.path(file));
            for it in documents {
                let shown =
                    if it.text == documents[0].text { diagnostics.clone() } else { vec![unchecked(&uri)] };
                all.push(PublishDiagnosticsParams::new(it.uri.clone(), shown, Some(it.version)));
            }
            all.extend(documents.is_empty().then(|| PublishDiagnosticsParams::new(uri, diagnostics, None)));
        }
        all
    }
}

/// The note on a document whose file is checked with the text of another.
fn unchecked(other: &Url) -> Diagnostic {
    Diagnostic {
        severity: Some(DiagnosticSeverity::INFORMATION),
        source: Some("faultweave".into()),
        message: format!(
            "this file is also open as {other} with another text, which is the one being checked"
        ),
        ..Diagnostic::default()
    }
}
