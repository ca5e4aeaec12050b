//! What the session does with each message. Every request gets exactly one answer.

use std::path::PathBuf;

use lsp_types::notification::{self, Notification};
use lsp_types::request::{self, Request};
use lsp_types::*;
use serde_json::{Value, json};

use super::reports::Reports;
use super::{Phase, Queue, Session, guarded};
use crate::capabilities::{Agreement, SHOW_REPORT, file_watchers};
use crate::diagram;
use crate::questions::{self, Question};
use crate::rpc::{Answer, Error, Id, Message, parse};
use crate::view::View;

impl Queue {
    /// Answers a pending request, unless it has been cancelled.
    fn answer(&self, id: Id, answer: Answer) {
        self.push(move |session| {
            if session.pending.remove(&id).is_some() {
                session.outbox.respond(Some(id), answer);
            }
        });
    }
}

impl Session {
    pub fn receive(&mut self, message: Message) {
        match message {
            Message::Request { id, method, params } => {
                let answer = guarded(|| self.request(&id, &method, params)).flatten().transpose();
                answer.into_iter().for_each(|it| self.outbox.respond(Some(id.clone()), it));
            }
            Message::Notification { method, params } if self.phase == Phase::Serving => {
                // An edit that is lost leaves every finding about another text than the user sees.
                if let Err(why) = self.notification(&method, &params) {
                    self.outbox.show(MessageType::ERROR, &format!("cannot follow {method}: {}", why.message));
                }
            }
            Message::Response { id, is_error: true } if id.is_some() && id == self.registration => {
                self.agreement.watches_files = false;
            }
            Message::Malformed { id, error } => self.outbox.respond(id, Err(error)),
            Message::Notification { .. } | Message::Response { .. } => {}
        }
    }

    /// Notes that no message will follow.
    pub fn leave(&mut self) {
        self.has_left = true;
    }

    pub fn cancel_all(&mut self) {
        Vec::from_iter(self.pending.keys().cloned()).into_iter().for_each(|id| self.cancel(id));
    }

    fn cancel(&mut self, id: Id) {
        if let Some(token) = self.pending.remove(&id) {
            token.cancel();
            self.outbox.respond(Some(id), Err(Error::new(Error::CANCELLED, "the request was cancelled")));
        }
    }

    /// The result of a request, or `None` if it is pending.
    fn request(&mut self, id: &Id, method: &str, params: Value) -> Result<Option<Value>, Error> {
        let invalid = |why| Err(Error::new(Error::INVALID_REQUEST, why));
        match (self.phase, method) {
            _ if self.pending.contains_key(id) => return invalid("a pending request has this id"),
            (Phase::Uninitialized, request::Initialize::METHOD) => {
                return self.initialize(parse(&params)?).map(Some);
            }
            (Phase::Uninitialized, _) => {
                return Err(Error::new(Error::NOT_INITIALIZED, "`initialize` comes first"));
            }
            (Phase::ShutDown, _) => return invalid("the server is shut down"),
            (_, request::Initialize::METHOD) => return invalid("the server is initialized already"),
            (_, request::Shutdown::METHOD) => {
                (self.phase, self.reports) = (Phase::ShutDown, Reports::default());
                return Ok(Some(Value::Null));
            }
            (_, request::ExecuteCommand::METHOD) => {
                return self.execute(parse(&params)?).map(|()| Some(Value::Null));
            }
            (_, request::WorkspaceSymbolRequest::METHOD) => {
                let WorkspaceSymbolParams { query, .. } = parse(&params)?;
                self.answer_later(id, move |view| Ok(json!(view.workspace_symbols(&query))));
            }
            (_, request::WillRenameFiles::METHOD) => {
                let moves = self.moves(parse(&params)?);
                self.answer_later(id, move |view| {
                    let edits = view.snapshot.move_files(&moves);
                    Ok(json!((!edits.is_empty()).then(|| view.edit(edits))))
                });
            }
            (_, "faultweave/diagram") => self.draw(id, self.subject(&params)?, parse(&params)?),
            _ => {
                let unknown = || Error::new(Error::METHOD_NOT_FOUND, format!("there is no request {method}"));
                let (handler, path) =
                    (questions::handler(method).ok_or_else(unknown)?, self.subject(&params)?);
                self.answer_later(id, move |view| match view.snapshot.file(&path) {
                    Some(file) => handler(view, file, &Question(params)),
                    None => Ok(Value::Null),
                });
            }
        }
        Ok(None)
    }

    fn notification(&mut self, method: &str, params: &Value) -> Result<(), Error> {
        match method {
            notification::Initialized::METHOD if self.agreement.watches_files => {
                let params = RegistrationParams { registrations: vec![file_watchers()] };
                self.registration =
                    Some(self.outbox.request(request::RegisterCapability::METHOD, json!(params)));
            }
            notification::Cancel::METHOD => self.cancel(parse(&params["id"])?),
            notification::DidOpenTextDocument::METHOD => self.open(parse(&params["textDocument"])?),
            notification::DidChangeTextDocument::METHOD => self.edit(parse(params)?),
            notification::DidSaveTextDocument::METHOD => self.catch_up(&self.subject(params)?),
            notification::DidCloseTextDocument::METHOD => self.close(&self.subject(params)?),
            notification::DidChangeWatchedFiles::METHOD => {
                let DidChangeWatchedFilesParams { changes } = parse(params)?;
                changes.iter().for_each(|it| self.load(&self.path(&it.uri), None));
            }
            notification::DidRenameFiles::METHOD => {
                for (old, new) in self.moves(parse(params)?) {
                    self.load(&old, None);
                    self.load(&new, None);
                }
            }
            notification::DidChangeWorkspaceFolders::METHOD => {
                let DidChangeWorkspaceFoldersParams { event } = parse(params)?;
                event.removed.iter().for_each(|it| self.remove_folder(&it.uri));
                event.added.iter().for_each(|it| self.add_folder(&it.uri));
            }
            _ => {}
        }
        Ok(())
    }

    fn initialize(&mut self, params: InitializeParams) -> Answer {
        self.agreement = Agreement::new(&params)
            .map_err(|why| Error::new(Error::INVALID_PARAMS, format!("initializationOptions: {why}")))?;
        self.phase = Phase::Serving;
        let folders = params.workspace_folders.into_iter().flatten().map(|it| it.uri);
        let mut folders: Vec<_> = params.root_uri.into_iter().chain(folders).collect();
        folders.dedup();
        folders.iter().for_each(|it| self.add_folder(it));
        let server = json!({ "name": "faultweave", "version": env!("CARGO_PKG_VERSION") });
        Ok(json!({ "capabilities": self.agreement.offer(), "serverInfo": server }))
    }

    /// The file that a message is about.
    fn subject(&self, params: &Value) -> Result<PathBuf, Error> {
        Ok(self.path(&parse(&params.get("textDocument").unwrap_or(params)["uri"])?))
    }

    /// The old and the new path of each file that moves.
    fn moves(&self, params: RenameFilesParams) -> Vec<(PathBuf, PathBuf)> {
        let path = |uri| Url::parse(uri).ok().map(|it| self.path(&it));
        params.files.iter().filter_map(|it| path(&it.old_uri).zip(path(&it.new_uri))).collect()
    }

    fn answer_later(&mut self, id: &Id, work: impl FnOnce(&View) -> Answer + Send + 'static) {
        let (queue, own) = (self.queue.clone(), id.clone());
        let token = self.read(work, move |answer| queue.answer(own, answer.flatten()));
        self.pending.insert(id.clone(), token);
    }

    /// Answers with a diagram. On a reader, the layout would hold up the next edit.
    fn draw(&mut self, id: &Id, path: PathBuf, params: diagram::Params) {
        let (queue, own) = (self.queue.clone(), id.clone());
        let prepare = move |view: &View| diagram::Job::new(view, view.snapshot.file(&path)?, &params);
        let token = self.read(prepare, move |job| {
            queue.push(|session| {
                let queue = session.queue.clone();
                let paint = |job: Option<diagram::Job>| guarded(|| json!(job.map(diagram::Job::run)));
                session.painter.spawn_fifo(move || queue.answer(own, job.and_then(paint)));
            })
        });
        self.pending.insert(id.clone(), token);
    }

    fn execute(&mut self, params: ExecuteCommandParams) -> Result<(), Error> {
        let (name, text) = match (params.command.as_str(), &params.arguments[..]) {
            (SHOW_REPORT, [Value::String(name), Value::String(text)]) => (name, text),
            // Some editors run a lens that has no command.
            ("", _) => return Ok(()),
            _ => {
                let why = format!("expected {SHOW_REPORT} with a name and a text");
                return Err(Error::new(Error::INVALID_PARAMS, why));
            }
        };
        let kept = self.agreement.shows_documents.then(|| self.reports.keep(name, text));
        match kept.transpose().map_err(Error::failed)?.flatten() {
            Some(uri) => {
                self.outbox.request(request::ShowDocument::METHOD, json!({ "uri": uri, "takeFocus": true }));
            }
            None => self.outbox.show(MessageType::INFO, text),
        }
        Ok(())
    }
}
