//! What the server sends, in order.

use std::collections::HashMap;
use std::sync::mpsc::Sender;

use lsp_types::notification::{Notification, PublishDiagnostics, ShowMessage};
use lsp_types::{MessageType, PublishDiagnosticsParams, ShowMessageParams, Url};
use serde_json::{Value, json};

use crate::rpc::{Answer, Id};

pub struct Outbox {
    messages: Sender<Value>,
    /// How many requests have been sent.
    requests: i64,
    published: HashMap<Url, PublishDiagnosticsParams>,
}

impl Outbox {
    pub fn new(messages: Sender<Value>) -> Self {
        Self { messages, requests: 0, published: HashMap::new() }
    }

    fn send(&self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        // Nobody listens once the client has gone.
        let _ = self.messages.send(message);
    }

    pub fn respond(&self, id: Option<Id>, answer: Answer) {
        self.send(match answer {
            Ok(result) => json!({ "id": id, "result": result }),
            Err(error) => json!({ "id": id, "error": error }),
        });
    }

    /// Asks something of the client. Nothing waits for the answer.
    pub fn request(&mut self, method: &str, params: Value) -> Id {
        self.requests += 1;
        let mut message = json!({ "id": self.requests, "method": method });
        if !params.is_null() {
            message["params"] = params;
        }
        self.send(message);
        Id::Number(self.requests)
    }

    fn notify<N: Notification>(&self, params: N::Params) {
        self.send(json!({ "method": N::METHOD, "params": params }));
    }

    /// Tells the user something that has no place in a spec.
    pub fn show(&self, typ: MessageType, message: &str) {
        self.notify::<ShowMessage>(ShowMessageParams { typ, message: message.into() });
    }

    /// Makes `all` the client's diagnostics: sends those that differ, and clears those of other files.
    pub fn publish(&mut self, all: Vec<PublishDiagnosticsParams>) {
        let before = std::mem::replace(
            &mut self.published,
            all.iter().map(|it| (it.uri.clone(), it.clone())).collect(),
        );
        let gone = before.keys().filter(|uri| !self.published.contains_key(uri));
        let cleared = gone.map(|uri| PublishDiagnosticsParams::new(uri.clone(), Vec::new(), None));
        let changed = all.into_iter().filter(|it| before.get(&it.uri) != Some(it));
        cleared.chain(changed).for_each(|it| self.notify::<PublishDiagnostics>(it));
    }
}
