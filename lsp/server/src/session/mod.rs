//! The state of the server, and the thread that owns it.
//!
//! Everything reaches it as a task on one queue, so a request sees exactly the edits that came before it.

mod dispatch;
mod files;
mod reports;

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use faultweave_ide::findings::{Options, Search};
use faultweave_ide::{Disk, Workspace};
use lsp_types::request::{CodeLensRefresh, InlayHintRefreshRequest, Request, SemanticTokensRefresh};
use rayon::{ThreadPool, ThreadPoolBuilder};
use salsa::{CancellationToken, Cancelled};
use serde_json::Value;

use self::reports::Reports;
use crate::Ending;
use crate::capabilities::Agreement;
use crate::documents::Documents;
use crate::outbox::Outbox;
use crate::rpc::{Error, Id};
use crate::view::View;

/// How long after the last change a search starts.
const PAUSE: Duration = Duration::from_millis(400);

/// Passes recurse as deep as a spec nests, and decision diagrams as deep as it has bits.
const STACK_BYTES: usize = 64 << 20;

/// Enough for diagnostics and a request to pass a slow one.
const READERS: usize = 3;

type Task = Box<dyn FnOnce(&mut Session) + Send>;

/// How far the talk with the client has come.
#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Uninitialized,
    Serving,
    ShutDown,
}

/// The way to the session from other threads.
#[derive(Clone)]
pub struct Queue(mpsc::Sender<Task>);

impl Queue {
    pub fn push(&self, task: impl FnOnce(&mut Session) + Send + 'static) {
        // What comes after the session has ended is of no use to anyone.
        let _ = self.0.send(Box::new(task));
    }
}

pub struct Session {
    phase: Phase,
    agreement: Agreement,
    /// The requests that are not answered yet.
    pending: HashMap<Id, CancellationToken>,
    /// Whether the client has sent its last message.
    has_left: bool,
    /// The request that asked the client to watch files.
    registration: Option<Id>,
    reports: Reports,
    workspace: Workspace,
    documents: Arc<Documents>,
    /// What the user has been told is wrong with a `faultweave.toml`.
    project_problems: BTreeSet<String>,
    queue: Queue,
    outbox: Outbox,
    readers: ThreadPool,
    searcher: ThreadPool,
    painter: ThreadPool,
    /// Counts the changes to what is shown, to tell diagnostics that came too late.
    generation: u64,
    /// The generation for which diagnostics were last started.
    checked: u64,
    search_at: Option<Instant>,
    /// Set to stop the searches that were started since the last change.
    interrupt: Arc<AtomicBool>,
}

impl Session {
    /// Starts a session on a thread of its own, which ends when the client has left and has its answers.
    pub fn start(disk: Disk, outbox: Outbox) -> io::Result<(Queue, JoinHandle<Ending>)> {
        let pool = |threads, name: &'static str| {
            let builder = ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES);
            // Without a handler, a panic in a job would end the process.
            builder.thread_name(move |_| name.into()).panic_handler(drop).build().map_err(io::Error::other)
        };
        let (sender, tasks) = mpsc::channel();
        let session = Session {
            phase: Phase::Uninitialized,
            agreement: Agreement::default(),
            pending: HashMap::new(),
            has_left: false,
            registration: None,
            reports: Reports::default(),
            workspace: Workspace::new(disk),
            documents: Arc::default(),
            project_problems: BTreeSet::new(),
            queue: Queue(sender.clone()),
            outbox,
            readers: pool(READERS, "reader")?,
            searcher: pool(1, "searcher")?,
            painter: pool(1, "painter")?,
            generation: 0,
            checked: 0,
            search_at: None,
            interrupt: Arc::default(),
        };
        let thread = std::thread::Builder::new()
            .name("session".into())
            .stack_size(STACK_BYTES)
            .spawn(move || session.run(&tasks))?;
        Ok((Queue(sender), thread))
    }

    fn run(mut self, tasks: &mpsc::Receiver<Task>) -> Ending {
        while !self.has_left || !self.pending.is_empty() {
            // Of edits that are already waiting, only the last is checked.
            let task = tasks.try_recv().unwrap_or_else(|_| {
                if self.checked != self.generation {
                    return Box::new(Self::check);
                }
                let pause =
                    self.search_at.map_or(Duration::MAX, |it| it.saturating_duration_since(Instant::now()));
                tasks.recv_timeout(pause).unwrap_or_else(|_| Box::new(Self::after_pause))
            });
            // The panic has been printed, and the next task may well succeed.
            let _ = catch_unwind(AssertUnwindSafe(|| task(&mut self)));
        }
        self.interrupt.store(true, Ordering::Relaxed);
        if self.phase == Phase::ShutDown { Ending::Orderly } else { Ending::Abrupt }
    }

    /// Does `work` on a reader with the files as they are now, and hands the result to `then` there.
    fn read<T>(
        &self,
        work: impl FnOnce(&View) -> T + Send + 'static,
        then: impl FnOnce(Result<T, Error>) + Send + 'static,
    ) -> CancellationToken {
        let (snapshot, agreement, documents) =
            (self.workspace.snapshot(), self.agreement, self.documents.clone());
        let token = snapshot.cancellation_token();
        self.readers.spawn(move || then(guarded(|| work(&View::new(snapshot, agreement, documents)))));
        token
    }

    /// Does `work` on a reader, and `then` on the session unless it was cancelled.
    fn read_and_return<T: Send + 'static>(
        &self,
        work: impl FnOnce(&View) -> T + Send + 'static,
        then: impl FnOnce(&mut Session, T) + Send + 'static,
    ) {
        let queue = self.queue.clone();
        self.read(work, move |result| {
            if let Ok(it) = result {
                queue.push(|session| then(session, it));
            }
        });
    }

    /// Notes that a file, or the set of open ones, has changed.
    fn changed(&mut self) {
        std::mem::take(&mut self.interrupt).store(true, Ordering::Relaxed);
        self.generation += 1;
        self.search_at = Some(Instant::now() + PAUSE);
    }

    fn check(&mut self) {
        let generation = self.generation;
        self.checked = generation;
        self.read_and_return(View::all_diagnostics, move |session, all| {
            if session.generation == generation {
                session.outbox.publish(all);
            }
        });
    }

    fn after_pause(&mut self) {
        self.search_at = None;
        // An edit in one file can change what the names in another mean.
        self.refresh(self.agreement.refreshes_colours, SemanticTokensRefresh::METHOD);
        self.refresh(self.agreement.refreshes_hints, InlayHintRefreshRequest::METHOD);
        if self.agreement.settings.search {
            self.refresh(self.agreement.refreshes_lenses, CodeLensRefresh::METHOD);
            let interrupt = self.interrupt.clone();
            self.read_and_return(
                |view| view.snapshot.searches(),
                move |session, searches| {
                    searches.into_iter().for_each(|it| session.search(it, interrupt.clone()))
                },
            );
        }
    }

    fn search(&self, search: Search, interrupt: Arc<AtomicBool>) {
        let missing_requirements = self.agreement.settings.missing_requirements;
        let (options, queue) = (Options { missing_requirements, ..Options::default() }, self.queue.clone());
        let report = move |findings| {
            queue.push(|session| {
                session.workspace.record(findings);
                session.generation += 1;
                session.refresh(session.agreement.refreshes_lenses, CodeLensRefresh::METHOD);
            })
        };
        self.searcher.spawn_fifo(move || {
            search.run(&options, Arc::new(move || interrupt.load(Ordering::Relaxed)), report)
        });
    }

    fn refresh(&mut self, is_supported: bool, method: &str) {
        if is_supported {
            self.outbox.request(method, Value::Null);
        }
    }
}

/// The result of `work`, unless an edit cancels it or it panics. A panic has been printed.
fn guarded<T>(work: impl FnOnce() -> T) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|it| match it.is::<Cancelled>() {
        true => Error::new(Error::CONTENT_MODIFIED, "the text has changed"),
        false => Error::new(Error::INTERNAL, "the server is at fault; its log tells more"),
    })
}
