//! A layer around tower-lsp's router, for the messages that it would refuse, or drop in silence.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::oneshot;
use tower::Service;
use tower_lsp::jsonrpc::{Error, Request, Response};
use tower_lsp::lsp_types::*;
use tower_lsp::{ExitedError, LspService};

use super::frames::MALFORMED;
use super::handlers::Handlers;

/// The service that tower-lsp's transport calls.
pub struct Middleware {
    router: LspService<Handlers>,
    /// Closes once `initialize` or `shutdown` is answered. A message that overtook either would be lost or cancel it.
    barrier: Option<oneshot::Receiver<()>>,
}

impl Middleware {
    pub fn new(router: LspService<Handlers>) -> Self {
        Self { router, barrier: None }
    }
}

impl Service<Request> for Middleware {
    type Response = Option<Response>;
    type Error = ExitedError;
    type Future = <LspService<Handlers> as Service<Request>>::Future;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), ExitedError>> {
        if let Some(barrier) = &mut self.barrier {
            let _closed = ready!(Pin::new(barrier).poll(context));
            self.barrier = None;
        }
        self.router.poll_ready(context)
    }

    fn call(&mut self, request: Request) -> Self::Future {
        let (method, id, params) = request.into_parts();
        let params = params.unwrap_or_default();
        if method == MALFORMED {
            let error = Error::deserialize(params).unwrap_or_else(|_| Error::invalid_request());
            return Box::pin(async { Ok(id.map(|id| Response::from_error(id, error))) });
        }
        // An edit that is lost leaves every finding about another text than the user sees.
        if let Some(why) = defect(&method, &params) {
            let message = format!("cannot follow {method}: {why}");
            self.router.inner().queue.push(|session| session.show(MessageType::ERROR, message));
        }
        let (answered, barrier) = oneshot::channel();
        self.barrier = matches!(&*method, "initialize" | "shutdown").then_some(barrier);
        let mut request = Request::build(method.clone());
        if let Some(params) = essentials(&method, params) {
            request = request.params(params);
        }
        if let Some(id) = id.clone() {
            request = request.id(id);
        }
        let response = self.router.call(request.finish());
        Box::pin(async move {
            let _answered = answered;
            // The router does not answer an unknown request whose name begins with `$/`.
            Ok(response.await?.or(id.map(|id| Response::from_error(id, Error::method_not_found()))))
        })
    }
}

/// The parameters without the parts that the server does not use, since any odd value there would fail the message.
fn essentials(method: &str, mut params: Value) -> Option<Value> {
    match (method, params.is_object()) {
        ("shutdown", _) => return None,
        // Each version of the protocol adds values here, so the handler gets the whole as plain JSON.
        ("initialize", true) => params = json!({ "capabilities": {}, "initializationOptions": params }),
        ("initialized", _) => params = json!({}),
        ("textDocument/signatureHelp", true) => params["context"] = Value::Null,
        ("textDocument/formatting", true) => params["options"] = json!(FormattingOptions::default()),
        ("textDocument/completion", true) => {
            let typed = &params["context"]["triggerCharacter"];
            params["context"] =
                json!({ "triggerKind": CompletionTriggerKind::INVOKED, "triggerCharacter": typed });
        }
        ("textDocument/codeAction", true) => {
            params["context"] = json!({ "diagnostics": [], "only": params["context"]["only"] });
        }
        _ => {}
    }
    Some(params)
}

/// Why a notification about files cannot be read.
fn defect(method: &str, params: &Value) -> Option<serde_json::Error> {
    match method {
        "textDocument/didOpen" => DidOpenTextDocumentParams::deserialize(params).err(),
        "textDocument/didChange" => DidChangeTextDocumentParams::deserialize(params).err(),
        "textDocument/didSave" => DidSaveTextDocumentParams::deserialize(params).err(),
        "textDocument/didClose" => DidCloseTextDocumentParams::deserialize(params).err(),
        "workspace/didChangeWatchedFiles" => DidChangeWatchedFilesParams::deserialize(params).err(),
        "workspace/didChangeWorkspaceFolders" => DidChangeWorkspaceFoldersParams::deserialize(params).err(),
        "workspace/didRenameFiles" => RenameFilesParams::deserialize(params).err(),
        _ => None,
    }
}
