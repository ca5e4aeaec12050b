//! What the server offers, and what the client has agreed to.

use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp::lsp_types::*;

use crate::convert::{Markup, TOKEN_MODIFIERS, TOKEN_TYPES};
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

impl Settings {
    /// The settings among the parameters of `initialize`.
    pub fn new(params: &Value) -> Result<Self, serde_json::Error> {
        Option::deserialize(&params["initializationOptions"]).map(Option::unwrap_or_default)
    }
}

/// What the client can do and has asked for.
#[derive(Clone, Copy, Default)]
pub struct Agreement {
    pub settings: Settings,
    pub encoding: Encoding,
    pub hover_markup: Markup,
    pub completion_markup: Markup,
    pub signature_markup: Markup,
    pub snippets: bool,
    pub nested_symbols: bool,
    /// Whether an outline may have kinds that the first version of the protocol lacks.
    pub any_outline_kind: bool,
    /// The same for the symbols of the workspace.
    pub any_symbol_kind: bool,
    /// The same for completions.
    pub any_completion_kind: bool,
    pub prepares_renames: bool,
    pub versioned_edits: bool,
    pub watches_files: bool,
    pub shows_documents: bool,
    pub refreshes_lenses: bool,
    pub refreshes_colours: bool,
    pub refreshes_hints: bool,
}

impl Agreement {
    /// Reads the parameters of `initialize`. A capability with an unknown value or the wrong type is not offered.
    pub fn new(params: &Value) -> Self {
        let offered = |pointer| params["capabilities"].pointer(pointer).unwrap_or(&Value::Null);
        let can = |pointer| offered(pointer) == true;
        let list = |pointer| offered(pointer).as_array().into_iter().flatten();
        // The client lists the formats in the order in which it prefers them.
        let markup = |pointer| list(pointer).find_map(|it| Markup::deserialize(it).ok()).unwrap_or_default();
        let has_utf8 = list("/general/positionEncodings").any(|it| it == "utf-8");
        Self {
            settings: Settings::new(params).unwrap_or_default(),
            encoding: if has_utf8 { Encoding::Utf8 } else { Encoding::Utf16 },
            hover_markup: markup("/textDocument/hover/contentFormat"),
            completion_markup: markup("/textDocument/completion/completionItem/documentationFormat"),
            signature_markup: markup("/textDocument/signatureHelp/signatureInformation/documentationFormat"),
            nested_symbols: can("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport"),
            // A client that lists its kinds promises to cope with all others.
            any_outline_kind: offered("/textDocument/documentSymbol/symbolKind/valueSet").is_array(),
            any_symbol_kind: offered("/workspace/symbol/symbolKind/valueSet").is_array(),
            any_completion_kind: offered("/textDocument/completion/completionItemKind/valueSet").is_array(),
            prepares_renames: can("/textDocument/rename/prepareSupport"),
            snippets: can("/textDocument/completion/completionItem/snippetSupport"),
            versioned_edits: can("/workspace/workspaceEdit/documentChanges"),
            watches_files: can("/workspace/didChangeWatchedFiles/dynamicRegistration"),
            shows_documents: can("/window/showDocument/support"),
            refreshes_lenses: can("/workspace/codeLens/refreshSupport"),
            refreshes_colours: can("/workspace/semanticTokens/refreshSupport"),
            refreshes_hints: can("/workspace/inlayHint/refreshSupport"),
        }
    }

    /// The result of `initialize`.
    pub fn offer(&self) -> Value {
        let moves = json!({ "filters": [
            { "scheme": "file", "pattern": { "glob": "**/*.weave", "matches": "file" } },
            { "scheme": "file", "pattern": { "glob": "**", "matches": "folder" } },
        ] });
        let capabilities = json!({
            "positionEncoding": if self.encoding == Encoding::Utf8 { "utf-8" } else { "utf-16" },
            "textDocumentSync": { "openClose": true, "change": TextDocumentSyncKind::INCREMENTAL, "save": true },
            "completionProvider": { "triggerCharacters": [".", " ", "\"", "/"] },
            "signatureHelpProvider": { "triggerCharacters": ["(", ","] },
            "hoverProvider": true,
            "definitionProvider": true,
            "referencesProvider": true,
            "documentHighlightProvider": true,
            "renameProvider": if self.prepares_renames { json!({ "prepareProvider": true }) } else { json!(true) },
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
        });
        let server = json!({ "name": "faultweave", "version": env!("CARGO_PKG_VERSION") });
        json!({ "capabilities": capabilities, "serverInfo": server })
    }
}

/// The workspace's folders, from the parameters of `initialize`.
pub fn folders(params: &Value) -> Vec<Url> {
    let listed = params["workspaceFolders"].as_array().into_iter().flatten().map(|it| &it["uri"]);
    listed.chain([&params["rootUri"]]).filter_map(|it| Url::deserialize(it).ok()).collect()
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
