//! What all jobs are done under: constants, limits and a listener.

use std::fmt::Display;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use faultweave_search::Limits;
pub use faultweave_search::Progress;

use crate::Result;
use crate::check::Diagnostics;
use crate::memory::free_bytes;

/// The share of the free memory that a search may take unless told otherwise.
const MEMORY_SHARE: f64 = 0.6;

/// What the process needs besides its searches, in megabytes.
const OVERHEAD_MB: u64 = 24;

/// The interpreter recurses as deep as a spec nests, and decision diagrams as deep as it has bits.
const STACK_BYTES: usize = 64 << 20;

/// The settings under which specs are loaded, and under which their jobs are then done.
#[derive(Clone)]
pub struct Context {
    /// Other values for constants, each as a name and a constant expression. They override the project's.
    pub constants: Vec<(String, String)>,
    /// How many threads search, and how many adapters run: by default all cores and one adapter. Results are the
    /// same for any number.
    pub jobs: Option<NonZeroUsize>,
    /// When a job stops searching, and gives what is known by then.
    pub max_time: Option<Duration>,
    /// The moment from which that time counts, if not the start of each job.
    pub since: Option<Instant>,
    /// The megabytes at which a job stops searching, if not 60% of those that are free.
    pub max_memory: Option<u64>,
    /// Asked often, and from any thread, whether to stop as at a limit.
    pub interrupted: Arc<dyn Fn() -> bool + Send + Sync>,
    /// Told of what happens on the way, from any thread.
    pub listener: Arc<dyn Fn(Notice<'_>) + Send + Sync>,
}

/// Something that happens during a job.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Notice<'a> {
    /// This file has been opened, so the result depends on it.
    Reading(&'a Path),
    /// A spec has been loaded, with these warnings or none.
    Loaded(&'a Diagnostics),
    /// A part of the job cannot be done. The status of the result says so too.
    Error(&'a str),
    /// Something may not be as the user means it.
    Warning(&'a str),
    /// Advice.
    Hint(&'a str),
    /// Text for a log, with its line breaks.
    Log(&'a str),
    /// A long search has found a part of its result.
    Found(&'a str),
    /// A search has come so far.
    Progress(Progress),
}

impl Default for Context {
    fn default() -> Context {
        Context {
            constants: Vec::new(),
            jobs: None,
            max_time: None,
            since: None,
            max_memory: None,
            interrupted: Arc::new(|| false),
            listener: Arc::new(|_| {}),
        }
    }
}

impl Context {
    pub(crate) fn tell(&self, notice: Notice<'_>) {
        (self.listener)(notice);
    }

    pub(crate) fn warn(&self, message: impl Display) {
        self.tell(Notice::Warning(&message.to_string()));
    }

    /// Does `work` on threads of its own, within these limits.
    #[doc(hidden)]
    pub fn search<T: Send>(&self, work: impl FnOnce(&Limits) -> T + Send) -> Result<T> {
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let threads = rayon::ThreadPoolBuilder::new()
            .num_threads(self.jobs.map_or(cores, |jobs| jobs.get().min(4 * cores)))
            .stack_size(STACK_BYTES)
            .build()
            .map_err(|cause| format!("cannot start the threads; try a smaller --jobs: {cause}"))?;
        let megabytes = self.max_memory.unwrap_or_else(|| (free_bytes() as f64 * MEMORY_SHARE) as u64 >> 20);
        let usable = megabytes.saturating_sub(OVERHEAD_MB).max(megabytes / 4).saturating_mul(1 << 20);
        let listener = Arc::clone(&self.listener);
        let limits = Limits {
            deadline: self
                .max_time
                .and_then(|time| self.since.unwrap_or_else(Instant::now).checked_add(time)),
            bytes: usize::try_from(usable).unwrap_or(usize::MAX),
            interrupted: Arc::clone(&self.interrupted),
            progress: Arc::new(move |progress| listener(Notice::Progress(progress))),
        };
        Ok(threads.install(|| work(&limits)))
    }
}

/// Does `work` on the caller's thread, with stack enough for the deepest spec.
pub(crate) fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(STACK_BYTES / 2, STACK_BYTES, work)
}
