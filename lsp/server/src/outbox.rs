//! What the server tells the client unasked, in order.

use std::collections::HashMap;

use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender};
use tower_lsp::Client;
use tower_lsp::lsp_types::{MessageType, PublishDiagnosticsParams, Url};

pub enum Notice {
    Diagnostics(PublishDiagnosticsParams),
    /// Something is wrong that has no place in a spec.
    Problem(String),
    LensesChanged,
    ColoursChanged,
    HintsChanged,
}

pub struct Outbox {
    notices: UnboundedSender<Notice>,
    published: HashMap<Url, PublishDiagnosticsParams>,
}

impl Outbox {
    pub fn new(notices: UnboundedSender<Notice>) -> Self {
        Self { notices, published: HashMap::new() }
    }

    pub fn send(&self, notice: Notice) {
        // Nobody listens once the client has gone.
        let _ = self.notices.send(notice);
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
        cleared.chain(changed).for_each(|it| self.send(Notice::Diagnostics(it)));
    }
}

/// Passes notices on. A request to refresh is not waited for, so a slow client holds up no diagnostics.
pub async fn deliver(mut notices: UnboundedReceiver<Notice>, client: Client) {
    while let Some(notice) = notices.recv().await {
        let client = client.clone();
        match notice {
            Notice::Diagnostics(it) => client.publish_diagnostics(it.uri, it.diagnostics, it.version).await,
            Notice::Problem(it) => client.show_message(MessageType::ERROR, it).await,
            Notice::LensesChanged => drop(tokio::spawn(async move { client.code_lens_refresh().await })),
            Notice::ColoursChanged => {
                drop(tokio::spawn(async move { client.semantic_tokens_refresh().await }))
            }
            Notice::HintsChanged => drop(tokio::spawn(async move { client.inlay_hint_refresh().await })),
        }
    }
}
