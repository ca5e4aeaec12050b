//! What a job may spend, how it reports on its way, and why it may end without an answer.
//!
//! The engines, the decision diagrams and the analysis of fault trees all work under one [`Limits`]. It is their only
//! way to the clock, so a result that met no limit is the same on every machine.

mod doubt;

use std::sync::Arc;
use std::time::Instant;

pub use doubt::Doubt;

/// How many operations the tool follows in one step before it gives up on it. An array counts once for each scalar.
pub const MAX_STEP_WORK: u64 = 50_000_000;

/// About how many bytes one step may fill with what it sends, what it chooses and where it has been.
pub const MAX_STEP_BYTES: usize = 128 << 20;

/// How far a search has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// The explicit engine has found so many states, and expanded so many of them.
    #[allow(missing_docs)]
    States { found: u64, expanded: u64 },
    /// The symbolic engine has computed so many images, and holds so many nodes.
    #[allow(missing_docs)]
    Diagrams { images: u64, nodes: u64 },
}

/// The limits on all the work of one command. The default has none.
#[derive(Clone)]
pub struct Limits {
    /// When to stop.
    pub deadline: Option<Instant>,
    /// How much memory the work may hold.
    pub bytes: usize,
    /// Asked often whether to stop.
    pub interrupted: Arc<dyn Fn() -> bool + Send + Sync>,
    /// Told often how far the search has come.
    pub progress: Arc<dyn Fn(Progress) + Send + Sync>,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits {
            deadline: None,
            bytes: usize::MAX,
            interrupted: Arc::new(|| false),
            progress: Arc::new(|_| {}),
        }
    }
}

impl Limits {
    /// Whether work may go on.
    #[expect(clippy::disallowed_methods, reason = "a deadline needs the clock")]
    pub fn check(&self) -> Result<(), Doubt> {
        if (self.interrupted)() {
            return Err(Doubt::Interrupted);
        }
        if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            Err(Doubt::Time)
        } else {
            Ok(())
        }
    }

    /// The same with half of the time that is left, for work that must leave time for more.
    #[expect(clippy::disallowed_methods, reason = "a deadline needs the clock")]
    pub fn halved(&self) -> Limits {
        let deadline = self.deadline.map(|end| end - end.saturating_duration_since(Instant::now()) / 2);
        Limits { deadline, ..self.clone() }
    }

    /// What is left while `bytes` are held elsewhere.
    pub fn less(&self, bytes: usize) -> Limits {
        Limits { bytes: self.bytes.saturating_sub(bytes), ..self.clone() }
    }

    /// Whether work that holds `bytes` may go on.
    pub fn check_holding(&self, bytes: usize) -> Result<(), Doubt> {
        self.allow(bytes).and_then(|()| self.check())
    }

    /// [`Limits::check_holding`], at one in a few thousand turns of a loop whose turns are short.
    #[inline]
    pub fn check_at(&self, turn: usize, bytes: usize) -> Result<(), Doubt> {
        if turn % 4096 == 4095 { self.check_holding(bytes) } else { Ok(()) }
    }

    /// Whether so much memory may be held.
    #[inline]
    pub fn allow(&self, bytes: usize) -> Result<(), Doubt> {
        if bytes <= self.bytes { Ok(()) } else { Err(Doubt::Memory) }
    }

    /// Tells how far a search has come.
    pub fn report(&self, progress: Progress) {
        (self.progress)(progress);
    }
}
