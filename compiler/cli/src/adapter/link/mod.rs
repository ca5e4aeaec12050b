//! Lines in both directions over a pair of byte streams, without ever blocking past a deadline.
//!
//! The other end may stop reading as well as stop writing. Unix can wait for both at once, which halves the
//! switches between threads that a step costs. Elsewhere pipes have no timeout, so a thread serves each stream.

#[cfg(unix)]
mod polled;
#[cfg(not(unix))]
mod threads;

#[cfg(unix)]
pub use polled::Link;
#[cfg(not(unix))]
pub use threads::Link;

/// The longest line that is read, so that a line without an end cannot use up the memory.
pub const MAX_LINE_BYTES: usize = 16 << 20;

/// What came from the other end.
pub enum Received {
    /// A line that is not blank.
    Line(Vec<u8>),
    /// The start of a line longer than [`MAX_LINE_BYTES`]. Nothing is read after it.
    Overlong(Vec<u8>),
    /// The stream has ended.
    Closed,
}
