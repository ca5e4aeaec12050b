//! The way to the session from other tasks and threads.

use tokio::sync::{mpsc, oneshot};
use tower_lsp::jsonrpc::{Error, Result};

use super::Session;

type Task = Box<dyn FnOnce(&mut Session) + Send>;

/// The session's end of a [`Queue`].
pub type Tasks = mpsc::UnboundedReceiver<Task>;

/// Tasks for the session, which does them in order.
#[derive(Clone)]
pub struct Queue(mpsc::UnboundedSender<Task>);

impl Queue {
    pub fn new() -> (Self, Tasks) {
        let (sender, tasks) = mpsc::unbounded_channel();
        (Self(sender), tasks)
    }

    /// Adds a task. One that comes after the session has ended is dropped.
    pub fn push(&self, task: impl FnOnce(&mut Session) + Send + 'static) {
        let _ = self.0.send(Box::new(task));
    }

    /// Adds a task, and waits for its result. There is none if it panics.
    pub async fn ask<T: Send + 'static>(
        &self,
        task: impl FnOnce(&mut Session) -> T + Send + 'static,
    ) -> Result<T> {
        let (sender, result) = oneshot::channel();
        self.push(|session| drop(sender.send(task(session))));
        result.await.map_err(|_| Error::internal_error())
    }
}
