//! What an analysis may spend.

/// Why an analysis ended before it had its answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Halt {
    /// It needed more than [`Limits::bytes`].
    #[error("the memory limit was reached")]
    Memory,
    /// [`Limits::watch`] said so, for this reason.
    #[error("{0}")]
    Asked(String),
}

/// The limits of an analysis. The default has none.
#[derive(Clone, Copy)]
pub struct Limits<'a> {
    /// How much memory its tables may hold.
    pub bytes: usize,
    /// Asked every few milliseconds of work; it gives the reason to stop, if there is one.
    pub watch: &'a dyn Fn() -> Option<String>,
}

impl Default for Limits<'_> {
    fn default() -> Self {
        Limits { bytes: usize::MAX, watch: &|| None }
    }
}

impl Limits<'_> {
    /// Whether work that holds `bytes` may go on.
    pub(crate) fn check(&self, bytes: usize) -> Result<(), Halt> {
        if bytes > self.bytes {
            return Err(Halt::Memory);
        }
        (self.watch)().map_or(Ok(()), |reason| Err(Halt::Asked(reason)))
    }

    /// [`Limits::check`], at one in a few thousand turns of a loop whose turns are short.
    pub(crate) fn check_at(&self, turn: usize, bytes: usize) -> Result<(), Halt> {
        if turn % 4096 == 4095 { self.check(bytes) } else { Ok(()) }
    }

    /// What is left while `bytes` are held elsewhere.
    pub(crate) fn less(self, bytes: usize) -> Self {
        Limits { bytes: self.bytes.saturating_sub(bytes), ..self }
    }
}
