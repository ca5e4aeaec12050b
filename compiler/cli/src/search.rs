//! What every command that searches has in common: its limits and its threads.

use std::num::NonZeroUsize;
use std::sync::atomic::Ordering;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use anyhow::Context;
use faultweave_search::Limits;

use crate::interrupt;
use crate::memory::free_bytes;
use crate::progress::Meter;

/// The share of the free memory that a search may take unless told otherwise.
const MEMORY_SHARE: f64 = 0.6;

/// What the process needs besides its searches, in megabytes.
const OVERHEAD_MB: u64 = 24;

/// The interpreter recurses as deep as a spec nests, and decision diagrams as deep as it has bits.
const STACK_BYTES: usize = 64 << 20;

/// When the command began. `--max-time` counts from then, for all its searches together.
pub static STARTED: LazyLock<Instant> = LazyLock::new(Instant::now);

/// The limits of a search.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Limits")]
pub struct SearchArgs {
    /// How many threads to use, and for `run` how many adapters; the result is the same for any number
    /// [default: all cores, and one adapter]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,

    /// Stop searching this long after the command began, and give what is known by then
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub max_time: Option<Duration>,

    /// Stop searching at this much memory [default: 60% of what is free]
    #[arg(long, value_name = "MB", value_parser = clap::value_parser!(u64).range(1..))]
    pub max_memory: Option<u64>,

    /// Only consider runs that inject at most this many different faults
    #[arg(long, value_name = "N")]
    pub max_faults: Option<u32>,
}

/// Reads a positive number of seconds.
pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|it| !it.is_zero()).ok_or("expected a positive number of seconds, such as 5 or 0.2")
}

/// A search under way.
pub struct Search {
    /// What it may spend.
    pub limits: Limits,
    meter: Arc<Meter>,
}

impl Search {
    /// Tells of something found on the way, on stderr, unless the search ends so soon that its result can.
    pub fn note(&self, line: String) {
        self.meter.show(Some(line), None);
    }
}

impl SearchArgs {
    /// Does `work` within these limits. Ctrl-C then ends its searches, not the process.
    pub fn run<T: Send>(&self, work: impl FnOnce(&Search) -> T + Send) -> anyhow::Result<T> {
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let threads = rayon::ThreadPoolBuilder::new()
            .num_threads(self.jobs.map_or(cores, |jobs| jobs.get().min(4 * cores)));
        let threads = threads
            .stack_size(STACK_BYTES)
            .build()
            .context("cannot start the threads; try a smaller --jobs")?;
        let meter = Arc::new(Meter::start());
        let stop = interrupt::flag();
        let megabytes = self.max_memory.unwrap_or_else(|| (free_bytes() as f64 * MEMORY_SHARE) as u64 >> 20);
        let usable = megabytes.saturating_sub(OVERHEAD_MB).max(megabytes / 4).saturating_mul(1 << 20);
        let limits = Limits {
            deadline: self.max_time.and_then(|time| STARTED.checked_add(time)),
            bytes: usize::try_from(usable).unwrap_or(usize::MAX),
            interrupted: Arc::new(move || stop.load(Ordering::Relaxed)),
            progress: Arc::new({
                let meter = Arc::clone(&meter);
                move |progress| meter.show(None, Some(progress))
            }),
        };
        let search = Search { limits, meter };
        let result = threads.install(|| work(&search));
        search.meter.finish();
        Ok(result)
    }
}
