//! Work on a snapshot, away from the session's thread.

use std::sync::{Arc, mpsc};

use faultweave_analysis::File;
use salsa::CancellationToken;
use tokio::task::{JoinHandle, spawn_blocking};
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::Url;

use super::Session;
use crate::errors;
use crate::view::View;

/// Work that is under way. Dropping it stops the work, and that is how tower-lsp cancels a request.
pub struct Job<T>(JoinHandle<T>, CancellationToken);

impl<T> Job<T> {
    /// Waits for the work to end.
    pub async fn result(mut self) -> Result<T> {
        (&mut self.0).await.map_err(errors::unwound)
    }
}

impl<T> Drop for Job<T> {
    fn drop(&mut self) {
        self.1.cancel();
    }
}

impl Session {
    /// Starts `work` on the files as they are now.
    pub fn read<T: Send + 'static>(&mut self, work: impl FnOnce(&View) -> T + Send + 'static) -> Job<T> {
        self.load_touched();
        let (snapshot, agreement, documents) =
            (self.workspace.snapshot(), self.agreement, self.documents.clone());
        let token = snapshot.cancellation_token();
        Job(spawn_blocking(move || work(&View::new(snapshot, agreement, documents))), token)
    }

    /// Starts `work` on a file, with the text that the client has under this very URI.
    pub fn read_file<T: Send + 'static>(
        &mut self,
        uri: &Url,
        work: impl FnOnce(&View, File) -> Option<T> + Send + 'static,
    ) -> Job<Option<T>> {
        let (path, usual) = (self.path(uri), self.documents.clone());
        let ((running, ended), subject) = (mpsc::channel::<()>(), path.clone());
        let work = move |view: &View| {
            let _running = running;
            work(view, view.snapshot.file(&subject)?)
        };
        if usual.position(&path, uri) == 0 {
            return self.read(work);
        }
        // The file is open twice. This document stands for it until the work has ended.
        Arc::make_mut(&mut self.documents).prefer(&path, uri);
        let differs = self.load_document(&path);
        let job = self.read(work);
        self.documents = usual;
        if differs {
            let _ = ended.recv();
            self.load_document(&path);
            // The check that the exchange may have cancelled must run again.
            self.generation += 1;
        }
        job
    }

    /// Starts `work`, and hands its result to `then` on the session, unless an edit cancels it.
    pub(super) fn read_then<T: Send + 'static>(
        &mut self,
        work: impl FnOnce(&View) -> T + Send + 'static,
        then: impl FnOnce(&mut Session, T) + Send + 'static,
    ) {
        let (job, queue) = (self.read(work), self.queue.clone());
        tokio::spawn(async move { job.result().await.map(|it| queue.push(|session| then(session, it))) });
    }
}
