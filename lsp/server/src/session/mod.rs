//! The state of the server, and the checks and searches that follow a change.
//!
//! Everything reaches it as a task on one queue, so a request sees exactly the edits that came before it.

mod client;
mod files;
mod jobs;
mod queue;

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{io, mem};

use faultweave_ide::findings::{Options, Search};
use faultweave_ide::{Disk, Workspace};
use rayon::{ThreadPool, ThreadPoolBuilder};
use serde_json::Value;
use tempfile::TempPath;
use tokio::sync::watch;
use tower_lsp::Client;
use tower_lsp::lsp_types::request::{CodeLensRefresh, InlayHintRefreshRequest, SemanticTokensRefresh};
use tower_lsp::lsp_types::{MessageType, PublishDiagnosticsParams};

pub use self::queue::Queue;
use crate::Ending;
use crate::capabilities::{self, Agreement, Settings};
use crate::documents::Documents;
use crate::view::View;

/// How long after the last change a search starts.
const PAUSE: Duration = Duration::from_millis(400);

/// Passes recurse as deep as a spec nests, and decision diagrams as deep as it has bits.
pub const STACK_BYTES: usize = 64 << 20;

/// The workspace, and what the client has said of it.
pub struct Session {
    client: Client,
    queue: Queue,
    agreement: Agreement,
    workspace: Workspace,
    documents: Arc<Documents>,
    /// The paths that have changed on the disk and are not yet read.
    touched: BTreeSet<PathBuf>,
    /// What the user has been told is wrong with a `faultweave.toml`.
    project_problems: BTreeSet<String>,
    reports: Vec<TempPath>,
    diagnostics: watch::Sender<Vec<PublishDiagnosticsParams>>,
    /// Counts the changes to what is shown, to tell diagnostics that came too late.
    generation: u64,
    /// The generation for which diagnostics were last started.
    checked: u64,
    /// Does the searches one after the other.
    searcher: ThreadPool,
    /// Set to stop the pause and the searches that were started since the last change.
    interrupt: Arc<AtomicBool>,
    ending: Ending,
    is_stopped: bool,
}

impl Session {
    pub fn new(disk: Disk, client: Client, queue: Queue) -> io::Result<Self> {
        // Without a handler, a panic in a search would end the process.
        let searcher = ThreadPoolBuilder::new().num_threads(1).stack_size(STACK_BYTES).panic_handler(drop);
        let (diagnostics, latest) = watch::channel(Vec::new());
        tokio::spawn(client::publish(client.clone(), latest));
        Ok(Self {
            client,
            queue,
            agreement: Agreement::default(),
            workspace: Workspace::new(disk),
            documents: Arc::default(),
            touched: BTreeSet::new(),
            project_problems: BTreeSet::new(),
            reports: Vec::new(),
            diagnostics,
            generation: 0,
            checked: 0,
            searcher: searcher.build().map_err(io::Error::other)?,
            interrupt: Arc::default(),
            ending: Ending::Abrupt,
            is_stopped: false,
        })
    }

    /// Does tasks until [`Session::stop`]. It needs a thread of its own, since it waits for jobs and the disk.
    pub fn run(mut self, mut tasks: queue::Tasks) -> Ending {
        while !self.is_stopped
            && let Some(task) = tasks.blocking_recv()
        {
            // A panic has been printed, and the next task may well succeed.
            let _ = catch_unwind(AssertUnwindSafe(|| task(&mut self)));
            // Of changes that are already waiting, only the last is checked.
            if tasks.is_empty() {
                let _ = catch_unwind(AssertUnwindSafe(|| self.check()));
            }
        }
        self.interrupt.store(true, Ordering::Relaxed);
        self.ending
    }

    /// Takes in the parameters of `initialize`.
    pub fn initialize(&mut self, agreement: Agreement, params: &Value) {
        self.agreement = agreement;
        if let Err(why) = Settings::new(params) {
            self.show(
                MessageType::WARNING,
                format!("cannot read initializationOptions, so the defaults hold: {why}"),
            );
        }
        capabilities::folders(params).iter().for_each(|it| self.add_folder(it));
    }

    /// Follows `shutdown`, after which an editor may kill the process at any time.
    pub fn shut_down(&mut self) {
        self.ending = Ending::Orderly;
        self.reports.clear();
    }

    /// Ends [`Session::run`].
    pub fn stop(&mut self) {
        self.is_stopped = true;
    }

    /// Notes that a file, or the set of open ones, has changed.
    fn changed(&mut self) {
        mem::take(&mut self.interrupt).store(true, Ordering::Relaxed);
        self.generation += 1;
        let (queue, interrupt) = (self.queue.clone(), self.interrupt.clone());
        tokio::spawn(async move {
            tokio::time::sleep(PAUSE).await;
            if !interrupt.load(Ordering::Relaxed) {
                queue.push(Self::after_pause);
            }
        });
    }

    fn check(&mut self) {
        self.load_touched();
        let generation = self.generation;
        if mem::replace(&mut self.checked, generation) != generation {
            self.read_then(View::all_diagnostics, move |session, all| {
                if session.generation == generation {
                    session.diagnostics.send_replace(all);
                }
            });
        }
    }

    fn after_pause(&mut self) {
        // An edit in one file can change what the names in another mean.
        self.refresh::<SemanticTokensRefresh>(self.agreement.refreshes_colours);
        self.refresh::<InlayHintRefreshRequest>(self.agreement.refreshes_hints);
        if self.agreement.settings.search {
            self.refresh::<CodeLensRefresh>(self.agreement.refreshes_lenses);
            let interrupt = self.interrupt.clone();
            self.read_then(
                |view| view.snapshot.searches(),
                move |session, searches| {
                    searches.into_iter().for_each(|it| session.search(it, interrupt.clone()))
                },
            );
        }
    }

    fn search(&self, search: Search, interrupt: Arc<AtomicBool>) {
        let missing_requirements = self.agreement.settings.missing_requirements;
        // The other cores are left to the editor.
        let options =
            Options { missing_requirements, threads: Some(NonZeroUsize::MIN), ..Options::default() };
        let queue = self.queue.clone();
        let report = move |findings| {
            queue.push(|session| {
                session.workspace.record(findings);
                session.generation += 1;
                session.refresh::<CodeLensRefresh>(session.agreement.refreshes_lenses);
            })
        };
        self.searcher.spawn_fifo(move || {
            search.run(&options, Arc::new(move || interrupt.load(Ordering::Relaxed)), report)
        });
    }
}
