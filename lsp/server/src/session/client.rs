//! What the session tells and asks the client. It never waits for it.

use std::collections::HashMap;
use std::io::{self, Write};

use tokio::sync::watch;
use tower::Service;
use tower_lsp::Client;
use tower_lsp::jsonrpc::Request;
use tower_lsp::lsp_types::*;

use super::Session;
use crate::capabilities::file_watchers;

impl Session {
    /// Tells the user something that has no place in a spec.
    pub fn show(&self, level: MessageType, message: String) {
        let client = self.client.clone();
        tokio::spawn(async move { client.show_message(level, message).await });
    }

    /// Shows the report of a lens, from a file that lasts as long as the session.
    pub fn show_report(&mut self, name: &str, text: String) -> io::Result<()> {
        /// So many characters fit in the name of a file.
        const LONGEST: usize = 50;
        if !self.agreement.shows_documents {
            self.show(MessageType::INFO, text);
            return Ok(());
        }
        let name = name.chars().take(LONGEST).map(|it| if it.is_alphanumeric() { it } else { '-' });
        let prefix = String::from_iter(name) + "-";
        let mut file = tempfile::Builder::new().prefix(&prefix).suffix(".txt").tempfile()?;
        file.write_all(text.as_bytes())?;
        let path = self.reports.push_mut(file.into_temp_path());
        let uri = Url::from_file_path(path).map_err(|()| io::ErrorKind::InvalidFilename)?;
        let params = ShowDocumentParams { uri, external: None, take_focus: Some(true), selection: None };
        let client = self.client.clone();
        tokio::spawn(async move { client.show_document(params).await });
        Ok(())
    }

    /// Asks the client to tell of changes on the disk, if it can.
    pub fn watch_files(&mut self) {
        let (client, queue) = (self.client.clone(), self.queue.clone());
        if self.agreement.watches_files {
            tokio::spawn(async move {
                let is_granted = client.register_capability(vec![file_watchers()]).await.is_ok();
                queue.push(move |session| session.agreement.watches_files = is_granted);
            });
        }
    }

    /// Asks the client to ask again. The methods of `Client` for this send `"params": null`, which JSON-RPC forbids.
    pub(super) fn refresh<R: request::Request>(&self, is_supported: bool) {
        let mut client = self.client.clone();
        if is_supported {
            let request = Request::build(R::METHOD).id(client.next_request_id()).finish();
            tokio::spawn(async move { client.call(request).await });
        }
    }
}

/// Keeps the client's diagnostics the same as `latest`: sends those that differ, and clears those of other files.
pub async fn publish(client: Client, mut latest: watch::Receiver<Vec<PublishDiagnosticsParams>>) {
    let mut published = HashMap::new();
    while latest.changed().await.is_ok() {
        let all = latest.borrow_and_update().clone();
        let now = all.iter().map(|it| (it.uri.clone(), it.clone())).collect();
        let before = std::mem::replace(&mut published, now);
        for uri in before.keys().filter(|uri| !published.contains_key(uri)) {
            client.publish_diagnostics(uri.clone(), Vec::new(), None).await;
        }
        for it in all.into_iter().filter(|it| before.get(&it.uri) != Some(it)) {
            client.publish_diagnostics(it.uri, it.diagnostics, it.version).await;
        }
    }
}
