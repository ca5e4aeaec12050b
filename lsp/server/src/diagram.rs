//! The request `faultweave/diagram`.

use std::sync::Arc;

use faultweave_analysis::File;
use faultweave_ide::preview::Preview;
use faultweave_syntax::TextRange;
use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp::lsp_types::{Location, Position, Url};

use crate::positions::{Encoding, Lines};
use crate::view::View;

/// A file, and the id of a diagram or the position of the cursor.
#[derive(Deserialize)]
pub struct Params {
    pub uri: Url,
    id: Option<String>,
    position: Option<Position>,
}

/// All that the answer needs, so that it can be drawn without a snapshot.
pub struct Job {
    preview: Preview,
    /// The address and the text of each of its files.
    files: Vec<(Option<Url>, Arc<str>)>,
    encoding: Encoding,
}

impl Job {
    /// `None` if the file's system has errors.
    pub fn new(view: &View, file: File, params: &Params) -> Option<Job> {
        let cursor = params.position.map(|it| view.lines(file).offset(it));
        let preview = view.snapshot.preview(file, params.id.as_deref(), cursor)?;
        let files = preview.files.iter().map(|&it| (view.uri(it), view.snapshot.text(it).clone())).collect();
        Some(Job { preview, files, encoding: view.agreement.encoding })
    }

    pub fn run(self) -> Value {
        let choices = self.preview.choices().into_iter().map(|it| json!({ "id": it.id, "title": it.title }));
        let (svg, spans) = self.preview.draw().map(|it| (it.svg, it.links)).unwrap_or_default();
        let lines =
            Vec::from_iter(self.files.iter().map(|(_, text)| Lines::new(text.clone(), self.encoding)));
        let links = spans.into_iter().map(|span| {
            let range = lines[span.file.index()].range(TextRange::new(span.start.into(), span.end.into()));
            self.files[span.file.index()].0.clone().map(|uri| Location::new(uri, range))
        });
        json!({ "choices": Vec::from_iter(choices), "shown": self.preview.shown, "svg": svg, "links": Vec::from_iter(links) })
    }
}
