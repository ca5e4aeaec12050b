//! What the server offers, and what the client has agreed to.

use lsp_types::*;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::convert::{TOKEN_MODIFIERS, TOKEN_TYPES};
use crate::positions::Encoding;

/// The command behind a lens. Its arguments are the name and the text of a report.
pub const SHOW_REPORT: &str = "faultweave.showReport";

/// The client's `initializationOptions`.
#[derive(Clone, Copy, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    pub search: bool,
    pub missing_requirements: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self { search: true, missing_requirements: true }
    }
}

/// What the client can do and has asked for.
#[derive(Clone, Copy, Default)]
pub struct Agreement {
    pub settings: Settings,
    pub encoding: Encoding,
    pub snippets: bool,
    pub versioned_edits: bool,
    pub watches_files: bool,
    pub shows_documents: bool,
    pub refreshes_lenses: bool,
    pub refreshes_colours: bool,
    pub refreshes_hints: bool,
}

impl Agreement {
    pub fn new(params: &InitializeParams) -> Result<Self, serde_json::Error> {
        let offered = serde_json::to_value(&params.capabilities)?;
        let can = |pointer| offered.pointer(pointer) == Some(&Value::Bool(true));
        let encodings = params.capabilities.general.as_ref().and_then(|it| it.position_encodings.as_ref());
        let has_utf8 = encodings.is_some_and(|it| it.contains(&PositionEncodingKind::UTF8));
        Ok(Self {
            settings: params
                .initialization_options
                .as_ref()
                .map_or(Ok(Settings::default()), Settings::deserialize)?,
            encoding: if has_utf8 { Encoding::Utf8 } else { Encoding::Utf16 },
            snippets: can("/textDocument/completion/completionItem/snippetSupport"),
            versioned_edits: can("/workspace/workspaceEdit/documentChanges"),
            watches_files: can("/workspace/didChangeWatchedFiles/dynamicRegistration"),
            shows_documents: can("/window/showDocument/support"),
            refreshes_lenses: can("/workspace/codeLens/refreshSupport"),
            refreshes_colours: can("/workspace/semanticTokens/refreshSupport"),
            refreshes_hints: can("/workspace/inlayHint/refreshSupport"),
        })
    }

    pub fn offer(&self) -> Value {
        let moves = json!({ "filters": [
            { "scheme": "file", "pattern": { "glob": "**/*.weave", "matches": "file" } },
            { "scheme": "file", "pattern": { "glob": "**", "matches": "folder" } },
        ] });
        json!({
            "positionEncoding": if self.encoding == Encoding::Utf8 { "utf-8" } else { "utf-16" },
            "textDocumentSync": { "openClose": true, "change": TextDocumentSyncKind::INCREMENTAL, "save": true },
            "completionProvider": { "triggerCharacters": [".", " ", "\"", "/"] },
            "signatureHelpProvider": { "triggerCharacters": ["(", ","] },
            "hoverProvider": true,
            "definitionProvider": true,
            "referencesProvider": true,
            "documentHighlightProvider": true,
            "renameProvider": { "prepareProvider": true },
            "documentSymbolProvider": true,
            "workspaceSymbolProvider": true,
            "foldingRangeProvider": true,
            "inlayHintProvider": true,
            "documentFormattingProvider": true,
            "codeActionProvider": { "codeActionKinds": ["quickfix"] },
            "codeLensProvider": { "resolveProvider": false },
            "executeCommandProvider": { "commands": [SHOW_REPORT] },
            "semanticTokensProvider": {
                "legend": { "tokenTypes": TOKEN_TYPES, "tokenModifiers": TOKEN_MODIFIERS },
                "full": true,
                "range": true,
            },
            "workspace": {
                "workspaceFolders": { "supported": true, "changeNotifications": true },
                "fileOperations": { "willRename": moves, "didRename": moves },
            },
        })
    }
}

/// Asks to be told of specs, and of anything that comes or goes, since a folder's event stands for its files.
pub fn file_watchers() -> Registration {
    let watchers = json!([
        { "globPattern": "**/*.weave", "kind": WatchKind::Change },
        { "globPattern": "**/faultweave.toml", "kind": WatchKind::Change },
        { "globPattern": "**/*", "kind": WatchKind::Create | WatchKind::Delete },
    ]);
    Registration {
        id: "specs".into(),
        method: "workspace/didChangeWatchedFiles".into(),
        register_options: Some(json!({ "watchers": watchers })),
    }
}
