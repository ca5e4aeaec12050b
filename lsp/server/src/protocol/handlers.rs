//! What each request and notification asks of the session.
//!
//! Handlers start in order, but overtake each other at any `.await`. So each puts its task on the session's queue
//! before it first waits. They share one thread, so none computes.

use std::sync::Arc;

use faultweave_analysis::File;
use faultweave_syntax::TextSize;
use serde_json::Value;
use tokio::sync::Mutex;
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::*;
use tower_lsp::{Client, LanguageServer};

use crate::capabilities::{Agreement, SHOW_REPORT};
use crate::session::{Queue, Session};
use crate::view::View;
use crate::{diagram, errors};

/// The server, as tower-lsp sees it.
pub struct Handlers {
    pub client: Client,
    pub queue: Queue,
    /// Held while a diagram is laid out, so that diagrams leave threads free for other requests.
    layout: Arc<Mutex<()>>,
}

impl Handlers {
    pub fn new(client: Client, queue: Queue) -> Self {
        Self { client, queue, layout: Arc::default() }
    }

    /// Answers a request about a file, or with `null` if the file is not known.
    async fn about<T: Send + 'static>(
        &self,
        document: TextDocumentIdentifier,
        work: impl FnOnce(&View, File) -> Option<T> + Send + 'static,
    ) -> Result<Option<T>> {
        self.queue.ask(move |session| session.read_file(&document.uri, work)).await?.result().await
    }

    /// Answers a request about a position.
    async fn at<T: Send + 'static>(
        &self,
        TextDocumentPositionParams { text_document, position }: TextDocumentPositionParams,
        work: impl FnOnce(&View, File, TextSize) -> Option<T> + Send + 'static,
    ) -> Result<Option<T>> {
        self.about(text_document, move |view, file| work(view, file, view.lines(file).offset(position))).await
    }

    /// Answers `faultweave/entries`.
    pub async fn entries(&self, document: TextDocumentIdentifier) -> Result<Option<Vec<Url>>> {
        self.about(document, View::entries).await
    }

    /// Answers `faultweave/diagram`. The layout needs no snapshot, so it holds up no edit.
    pub async fn diagram(&self, params: diagram::Params) -> Result<Option<Value>> {
        let document = TextDocumentIdentifier::new(params.uri.clone());
        let job = self.about(document, move |view, file| diagram::Job::new(view, file, &params)).await?;
        let turn = self.layout.clone().lock_owned().await;
        let draw = move || {
            let _turn = turn;
            job.map(diagram::Job::run)
        };
        tokio::task::spawn_blocking(draw).await.map_err(errors::unwound)
    }
}

#[tower_lsp::async_trait]
impl LanguageServer for Handlers {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        // The middleware has put all the parameters here.
        let params = params.initialization_options.unwrap_or_default();
        let agreement = Agreement::new(&params);
        self.queue.push(move |session| session.initialize(agreement, &params));
        serde_json::from_value(agreement.offer()).map_err(errors::failed)
    }

    async fn initialized(&self, _: InitializedParams) {
        self.queue.push(Session::watch_files);
    }

    async fn shutdown(&self) -> Result<()> {
        self.queue.ask(Session::shut_down).await
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        self.queue.push(|session| session.open(params.text_document));
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        self.queue.push(|session| session.edit(params));
    }

    async fn did_save(&self, params: DidSaveTextDocumentParams) {
        self.queue.push(move |session| session.look_around(&params.text_document.uri));
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        self.queue.push(move |session| session.close(&params.text_document.uri));
    }

    async fn did_change_watched_files(&self, params: DidChangeWatchedFilesParams) {
        self.queue.push(|session| session.touch(params.changes.into_iter().map(|it| it.uri)));
    }

    async fn did_rename_files(&self, params: RenameFilesParams) {
        self.queue.push(|session| session.touch(moves(params).flatten()));
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        self.queue.push(move |session| {
            params.event.removed.iter().for_each(|it| session.remove_folder(&it.uri));
            params.event.added.iter().for_each(|it| session.add_folder(&it.uri));
        });
    }

    async fn will_rename_files(&self, params: RenameFilesParams) -> Result<Option<WorkspaceEdit>> {
        let start = |session: &mut Session| {
            let moves = Vec::from_iter(moves(params).map(|uris| uris.map(|it| session.path(&it)).into()));
            session.read(move |view| view.move_files(&moves))
        };
        self.queue.ask(start).await?.result().await
    }

    async fn symbol(&self, params: WorkspaceSymbolParams) -> Result<Option<Vec<SymbolInformation>>> {
        let work = move |view: &View| view.workspace_symbols(&params.query);
        self.queue.ask(|session| session.read(work)).await?.result().await
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        match (params.command.as_str(), <[Value; 2]>::try_from(params.arguments)) {
            (SHOW_REPORT, Ok([Value::String(name), Value::String(text)])) => {
                self.queue
                    .ask(move |session| session.show_report(&name, text))
                    .await?
                    .map_err(errors::failed)?;
                Ok(None)
            }
            // Some editors run a lens that has no command.
            ("", _) => Ok(None),
            _ => Err(Error::invalid_params(format!("expected {SHOW_REPORT} with a name and a text"))),
        }
    }

    async fn completion(&self, params: CompletionParams) -> Result<Option<CompletionResponse>> {
        let trigger = params.context.and_then(|it| it.trigger_character);
        self.at(params.text_document_position, |view, file, at| view.completion(file, at, trigger)).await
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        self.at(params.text_document_position_params, View::hover).await
    }

    async fn signature_help(&self, params: SignatureHelpParams) -> Result<Option<SignatureHelp>> {
        self.at(params.text_document_position_params, View::signature_help).await
    }

    async fn goto_definition(&self, params: GotoDefinitionParams) -> Result<Option<GotoDefinitionResponse>> {
        self.at(params.text_document_position_params, View::definition).await
    }

    async fn references(&self, params: ReferenceParams) -> Result<Option<Vec<Location>>> {
        let (place, context) = (params.text_document_position, params.context);
        self.at(place, move |view, file, at| view.references(file, at, context.include_declaration)).await
    }

    async fn document_highlight(
        &self,
        it: DocumentHighlightParams,
    ) -> Result<Option<Vec<DocumentHighlight>>> {
        self.at(it.text_document_position_params, View::highlights).await
    }

    async fn prepare_rename(&self, it: TextDocumentPositionParams) -> Result<Option<PrepareRenameResponse>> {
        self.at(it, View::prepare_rename).await
    }

    async fn rename(&self, params: RenameParams) -> Result<Option<WorkspaceEdit>> {
        let (place, name) = (params.text_document_position, params.new_name);
        self.at(place, move |view, file, at| Some(view.rename(file, at, &name))).await?.transpose()
    }

    async fn document_symbol(&self, params: DocumentSymbolParams) -> Result<Option<DocumentSymbolResponse>> {
        self.about(params.text_document, View::document_symbols).await
    }

    async fn semantic_tokens_full(&self, it: SemanticTokensParams) -> Result<Option<SemanticTokensResult>> {
        self.about(it.text_document, |view, file| Some(view.semantic_tokens(file, None).into())).await
    }

    async fn semantic_tokens_range(
        &self,
        SemanticTokensRangeParams { text_document, range, .. }: SemanticTokensRangeParams,
    ) -> Result<Option<SemanticTokensRangeResult>> {
        self.about(text_document, move |view, file| Some(view.semantic_tokens(file, Some(range)).into()))
            .await
    }

    async fn folding_range(&self, params: FoldingRangeParams) -> Result<Option<Vec<FoldingRange>>> {
        self.about(params.text_document, View::folding_ranges).await
    }

    async fn inlay_hint(&self, params: InlayHintParams) -> Result<Option<Vec<InlayHint>>> {
        self.about(params.text_document, move |view, file| view.inlay_hints(file, params.range)).await
    }

    async fn formatting(&self, params: DocumentFormattingParams) -> Result<Option<Vec<TextEdit>>> {
        self.about(params.text_document, |view, file| Some(view.formatting(file))).await?.transpose()
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        let (range, only) = (params.range, params.context.only);
        self.about(params.text_document, move |view, file| view.code_actions(file, range, only)).await
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        self.about(params.text_document, View::code_lenses).await
    }
}

/// The old and the new URI of each file that moves.
fn moves(params: RenameFilesParams) -> impl Iterator<Item = [Url; 2]> {
    params.files.into_iter().filter_map(|it| Some([it.old_uri.parse().ok()?, it.new_uri.parse().ok()?]))
}
