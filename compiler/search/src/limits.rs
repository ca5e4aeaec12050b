//! What a search may spend, and how it reports on its way.

use std::sync::Arc;
use std::time::Instant;

use crate::Doubt;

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

/// The limits on all the searches of one command. The default has none.
#[derive(Clone)]
pub struct Limits {
    /// When to stop.
    pub deadline: Option<Instant>,
    /// How much memory the engines may hold together.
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
    pub fn halved(&self) -> Limits {
        let deadline = self.deadline.map(|end| end - end.saturating_duration_since(Instant::now()) / 2);
        Limits { deadline, ..self.clone() }
    }

    /// Whether so much memory may be held.
    pub fn allow(&self, bytes: usize) -> Result<(), Doubt> {
        if bytes <= self.bytes { Ok(()) } else { Err(Doubt::Memory) }
    }

    pub(crate) fn report(&self, progress: Progress) {
        (self.progress)(progress);
    }
}
