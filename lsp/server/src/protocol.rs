//! tower-lsp, and what it takes to use it safely.
//!
//! Handlers start in order but interleave at each `await`, so each queues its task before its first one.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use faultweave_analysis::File;
use faultweave_ide::Disk;
use faultweave_syntax::TextSize;
use salsa::CancellationToken;
use serde_json::Value;
use tempfile::TempPath;
use tokio::sync::{Notify, mpsc, oneshot};
use tower::ServiceExt;
use tower_lsp::jsonrpc::{Error, ErrorCode, Request, Result};
use tower_lsp::lsp_types::*;
use tower_lsp::{Client, LanguageServer, LspService, Server};

use crate::capabilities::{Agreement, SHOW_REPORT, file_watchers};
use crate::diagram;
use crate::outbox::{Outbox, deliver};
use crate::session::{Failure, Queue, Session};
use crate::view::View;

/// With tower-lsp's four, slow requests would hold back the edit that cancels them.
const HANDLERS_AT_ONCE: usize = 256;

/// The protocol's code for a request that was valid and could not be met.
const REQUEST_FAILED: ErrorCode = ErrorCode::ServerError(-32803);

/// How a client left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// After a `shutdown` request.
    Orderly,
    /// Without one.
    Abrupt,
}

/// Serves one client on stdin and stdout until it leaves. The process should end then: threads are left running.
pub fn serve(disk: Disk) -> io::Result<Ending> {
    let runtime = tokio::runtime::Builder::new_current_thread().build()?;
    let (outbox, notices) = mpsc::unbounded_channel();
    let queue = Session::start(disk, Outbox::new(outbox))?;
    let (service, socket) = LspService::build(|client: Client| {
        runtime.spawn(deliver(notices, client.clone()));
        Backend { client, queue, agreement: OnceLock::new(), reports: Mutex::default() }
    })
    .custom_method("faultweave/entries", Backend::entries)
    .custom_method("faultweave/diagram", Backend::diagram)
    .finish();

    // `serve` outlasts `exit` for as long as stdin stays open.
    let (shut_down, exit) = (Arc::new(AtomicBool::new(false)), Arc::new(Notify::new()));
    let service = service.map_request({
        let (shut_down, exit) = (shut_down.clone(), exit.clone());
        move |request: Request| {
            match request.method() {
                "shutdown" => shut_down.store(true, Ordering::Relaxed),
                "exit" => exit.notify_one(),
                _ => {}
            }
            // tower-lsp refuses the `"params": null` that some clients send.
            match request.params() {
                Some(Value::Null) => {
                    let (method, id, _) = request.into_parts();
                    id.into_iter().fold(Request::build(method), |it, id| it.id(id)).finish()
                }
                _ => request,
            }
        }
    });
    let server =
        Server::new(tokio::io::stdin(), tokio::io::stdout(), socket).concurrency_level(HANDLERS_AT_ONCE);
    runtime.block_on(async {
        tokio::select! {
            () = server.serve(service) => {}
            () = exit.notified() => {}
        }
    });
    runtime.shutdown_background();
    Ok(if shut_down.load(Ordering::Relaxed) { Ending::Orderly } else { Ending::Abrupt })
}

struct Backend {
    client: Client,
    queue: Queue,
    agreement: OnceLock<Agreement>,
    /// The files of the reports that have been shown, which are deleted with this.
    reports: Mutex<Vec<TempPath>>,
}

/// Stops a reader when its request is dropped, which is how tower-lsp cancels.
struct CancelOnDrop(CancellationToken);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

fn failed(why: impl ToString) -> Error {
    Error { code: REQUEST_FAILED, message: why.to_string().into(), data: None }
}

impl Backend {
    /// Answers on a reader. `prepare` runs on the session first, and gives the work.
    async fn read<T: Send + 'static, W: FnOnce(&View) -> T + Send + 'static>(
        &self,
        prepare: impl FnOnce(&Session) -> W + Send + 'static,
    ) -> Result<T> {
        let ((reply, answer), (started, guard)) = (oneshot::channel(), oneshot::channel());
        self.queue.push(move |session| {
            let token = session.read(prepare(session), |result| drop(reply.send(result)));
            drop(started.send(CancelOnDrop(token)));
        });
        let _guard = guard;
        match answer.await {
            Ok(Ok(answer)) => Ok(answer),
            Ok(Err(Failure::Cancelled)) => Err(Error::new(ErrorCode::ContentModified)),
            Ok(Err(Failure::Panicked)) | Err(_) => Err(Error::internal_error()),
        }
    }

    async fn in_file<T: Send + 'static>(
        &self,
        document: TextDocumentIdentifier,
        work: impl FnOnce(&View, File) -> Option<T> + Send + 'static,
    ) -> Result<Option<T>> {
        self.read(move |session| {
            let path = session.path(&document.uri);
            move |view: &View| work(view, view.snapshot.file(&path)?)
        })
        .await
    }

    async fn at<T: Send + 'static>(
        &self,
        TextDocumentPositionParams { text_document, position }: TextDocumentPositionParams,
        work: impl FnOnce(&View, File, TextSize) -> Option<T> + Send + 'static,
    ) -> Result<Option<T>> {
        self.in_file(text_document, move |view, file| work(view, file, view.lines(file).offset(position)))
            .await
    }

    /// The entry files of the systems that a file is part of.
    async fn entries(&self, document: TextDocumentIdentifier) -> Result<Option<Vec<Url>>> {
        self.in_file(document, |view, file| {
            view.snapshot.entries(file).into_iter().map(|it| view.uri(it)).collect()
        })
        .await
    }

    /// A diagram of a file's system; `None` while that has errors.
    async fn diagram(&self, params: diagram::Params) -> Result<Option<Value>> {
        let document = TextDocumentIdentifier::new(params.uri.clone());
        let job = self.in_file(document, move |view, file| diagram::Job::new(view, file, &params)).await?;
        // A reader would hold up the next edit for as long as the layout takes.
        tokio::task::spawn_blocking(|| job.map(diagram::Job::run)).await.map_err(|_| Error::internal_error())
    }

    /// Writes a report to a file that lasts as long as the server.
    fn keep_report(&self, name: &str, text: &str) -> io::Result<Option<Url>> {
        let name = name.replace(|it: char| !it.is_alphanumeric(), "-") + "-";
        let mut file = tempfile::Builder::new().prefix(&name).suffix(".txt").tempfile()?;
        file.write_all(text.as_bytes())?;
        let uri = Url::from_file_path(file.path()).ok();
        self.reports.lock().unwrap_or_else(|it| it.into_inner()).push(file.into_temp_path());
        Ok(uri)
    }
}

#[tower_lsp::async_trait]
impl LanguageServer for Backend {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let agreement = Agreement::new(&params)
            .map_err(|why| Error::invalid_params(format!("initializationOptions: {why}")))?;
        let _ = self.agreement.set(agreement);
        let folders = params.workspace_folders.into_iter().flatten().map(|it| it.uri);
        let mut folders: Vec<_> = params.root_uri.into_iter().chain(folders).collect();
        folders.dedup();
        self.queue.push(move |session| {
            session.agreement = agreement;
            folders.iter().for_each(|it| session.add_folder(it));
        });
        let server_info =
            ServerInfo { name: "faultweave".into(), version: Some(env!("CARGO_PKG_VERSION").into()) };
        Ok(InitializeResult {
            capabilities: agreement.offer().map_err(failed)?,
            server_info: Some(server_info),
        })
    }

    async fn initialized(&self, _: InitializedParams) {
        if self.agreement.get().is_some_and(|it| it.watches_files) {
            let (client, queue) = (self.client.clone(), self.queue.clone());
            tokio::spawn(async move {
                if client.register_capability(vec![file_watchers()]).await.is_err() {
                    queue.push(|session| session.agreement.watches_files = false);
                }
            });
        }
    }

    async fn shutdown(&self) -> Result<()> {
        self.reports.lock().unwrap_or_else(|it| it.into_inner()).clear();
        Ok(())
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        self.queue.push(|session| session.open(params.text_document));
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        self.queue.push(|session| session.edit(params));
    }

    async fn did_save(&self, params: DidSaveTextDocumentParams) {
        self.queue.push(move |session| session.saved(&params.text_document.uri));
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        self.queue.push(move |session| session.close(&params.text_document.uri));
    }

    async fn did_change_watched_files(&self, params: DidChangeWatchedFilesParams) {
        self.queue.push(move |session| params.changes.iter().for_each(|it| session.changed_on_disk(&it.uri)));
    }

    async fn did_rename_files(&self, params: RenameFilesParams) {
        let uris =
            params.files.into_iter().flat_map(|it| [it.old_uri, it.new_uri]).flat_map(|it| Url::parse(&it));
        self.queue.push(|session| uris.for_each(|it| session.changed_on_disk(&it)));
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        self.queue.push(move |session| {
            params.event.removed.iter().for_each(|it| session.remove_folder(&it.uri));
            params.event.added.iter().for_each(|it| session.add_folder(&it.uri));
        });
    }

    async fn will_rename_files(&self, params: RenameFilesParams) -> Result<Option<WorkspaceEdit>> {
        self.read(move |session| {
            let path = |uri| Url::parse(uri).ok().map(|it| session.path(&it));
            let moves: Vec<_> =
                params.files.iter().filter_map(|it| path(&it.old_uri).zip(path(&it.new_uri))).collect();
            move |view: &View| {
                Some(view.snapshot.move_files(&moves)).filter(|it| !it.is_empty()).map(|it| view.edit(it))
            }
        })
        .await
    }

    async fn completion(&self, params: CompletionParams) -> Result<Option<CompletionResponse>> {
        let trigger = params.context.and_then(|it| it.trigger_character);
        self.at(params.text_document_position, move |view, file, at| {
            view.completion(file, at, trigger.as_deref())
        })
        .await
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
        let with_declaration = params.context.include_declaration;
        self.at(params.text_document_position, move |view, file, at| {
            view.references(file, at, with_declaration)
        })
        .await
    }

    async fn document_highlight(
        &self,
        params: DocumentHighlightParams,
    ) -> Result<Option<Vec<DocumentHighlight>>> {
        self.at(params.text_document_position_params, View::highlights).await
    }

    async fn prepare_rename(
        &self,
        params: TextDocumentPositionParams,
    ) -> Result<Option<PrepareRenameResponse>> {
        self.at(params, View::prepare_rename).await
    }

    async fn rename(&self, params: RenameParams) -> Result<Option<WorkspaceEdit>> {
        let name = params.new_name;
        let rename =
            move |view: &View, file, at| Some(view.snapshot.rename(file, at, &name).map(|it| view.edit(it)));
        self.at(params.text_document_position, rename).await?.transpose().map_err(failed)
    }

    async fn document_symbol(&self, params: DocumentSymbolParams) -> Result<Option<DocumentSymbolResponse>> {
        self.in_file(params.text_document, View::document_symbols).await
    }

    async fn symbol(&self, params: WorkspaceSymbolParams) -> Result<Option<Vec<SymbolInformation>>> {
        self.read(|_| move |view: &View| view.workspace_symbols(&params.query)).await
    }

    async fn semantic_tokens_full(
        &self,
        params: SemanticTokensParams,
    ) -> Result<Option<SemanticTokensResult>> {
        self.in_file(params.text_document, |view, file| Some(view.semantic_tokens(file, None).into())).await
    }

    async fn semantic_tokens_range(
        &self,
        params: SemanticTokensRangeParams,
    ) -> Result<Option<SemanticTokensRangeResult>> {
        let range = Some(params.range);
        self.in_file(params.text_document, move |view, file| Some(view.semantic_tokens(file, range).into()))
            .await
    }

    async fn folding_range(&self, params: FoldingRangeParams) -> Result<Option<Vec<FoldingRange>>> {
        self.in_file(params.text_document, View::folding_ranges).await
    }

    async fn inlay_hint(&self, params: InlayHintParams) -> Result<Option<Vec<InlayHint>>> {
        self.in_file(params.text_document, move |view, file| view.inlay_hints(file, params.range)).await
    }

    async fn formatting(&self, params: DocumentFormattingParams) -> Result<Option<Vec<TextEdit>>> {
        self.in_file(params.text_document, |view, file| Some(view.formatting(file)))
            .await?
            .transpose()
            .map_err(failed)
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        self.in_file(params.text_document, move |view, file| view.code_actions(file, params.range)).await
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        self.in_file(params.text_document, View::code_lenses).await
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        let (name, text) = match (params.command.as_str(), &params.arguments[..]) {
            (SHOW_REPORT, [Value::String(name), Value::String(text)]) => (name, text),
            // Some editors run a lens that has no command.
            ("", _) => return Ok(None),
            _ => return Err(Error::invalid_params(format!("expected {SHOW_REPORT} with a name and a text"))),
        };
        let shows_documents = self.agreement.get().is_some_and(|it| it.shows_documents);
        match shows_documents.then(|| self.keep_report(name, text)).transpose().map_err(failed)?.flatten() {
            Some(uri) => {
                let params =
                    ShowDocumentParams { uri, external: None, take_focus: Some(true), selection: None };
                self.client.show_document(params).await?;
            }
            None => self.client.show_message(MessageType::INFO, text).await,
        }
        Ok(None)
    }
}
